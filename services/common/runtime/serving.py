"""The loop that joins a service's core to the bus and the wall clock."""

import gc
import os
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, Protocol

from sketchpath.protocol.bus import Bus
from sketchpath.protocol.messages import Drawing, Health, Message, Pen, Stroke, Submit
from sketchpath.protocol.values import Event
from sketchpath.services.common.jit.compiling import HAS_BEGUN
from sketchpath.services.common.runtime.setup import Setup

HEARTBEAT_SECONDS = 0.5
Status = Literal["compiling", "starting", "ready"]


class Core(Protocol):
    """A service without its sockets and clock. `now` is in seconds, from any origin."""

    listens: tuple[type[Message], ...]

    @property
    def is_ready(self) -> bool: ...

    def handle(self, message: Message, now: float) -> list[Message]: ...

    def poll(self, now: float) -> list[Message]:
        """Do a bounded amount of whatever is due."""

    def patience_seconds(self, now: float) -> float:
        """How long `poll` can wait if no message comes."""


class Heartbeat:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._status: Status | None = None
        self._sent = 0.0

    def poll(self, status: Status, now: float) -> list[Message]:
        if status == self._status and now - self._sent < HEARTBEAT_SECONDS:
            return []
        self._status, self._sent = status, now
        setup = self._setup
        return [Health(setup.name, setup.role, os.getpid(), status, setup.remote)]


def serve(
    setup: Setup, build: Callable[[], Core], is_over: Callable[[float], bool] = lambda now: False
) -> None:
    """Run a service. `build` may compile for a long time; the heartbeat says so meanwhile."""
    heartbeat = Heartbeat(setup)
    core = _build_aloud(setup, build, heartbeat)
    gc.freeze()  # or each full collection walks all of numba, and an order waits for it
    with Bus(setup.address, setup.name, core.listens) as bus:
        bus.join()
        while not is_over(time.monotonic()):
            patience = min(core.patience_seconds(time.monotonic()), HEARTBEAT_SECONDS / 4)
            for message in bus.receive(patience):
                bus.publish(*_handle(core, message))
            bus.publish(*core.poll(time.monotonic()))
            bus.publish(*heartbeat.poll("ready" if core.is_ready else "starting", time.monotonic()))


def _handle(core: Core, message: Message) -> list[Message]:
    try:
        return core.handle(message, time.monotonic())
    except Exception as error:
        # Drawings come from anyone and change no replica. A crash would only meet them again.
        if not isinstance(message, Pen | Stroke | Drawing):
            raise
        traceback.print_exc()
        if isinstance(message, Pen) or not message.whole:
            return []
        notice = Event("notice", reason=f"the stroke could not be read: {error!r:.200}")
        return [
            Submit(message.sender, message.number, None, "ignored", [notice], message.tool.person)
        ]


def _build_aloud(setup: Setup, build: Callable[[], Core], heartbeat: Heartbeat) -> Core:
    with Bus(setup.address, setup.name, ()) as bus, ThreadPoolExecutor(1) as pool:
        building = pool.submit(build)
        while True:
            status: Status = "compiling" if HAS_BEGUN.is_set() else "starting"
            bus.publish(*heartbeat.poll(status, time.monotonic()))
            try:
                return building.result(HEARTBEAT_SECONDS / 4)
            except TimeoutError:
                continue
