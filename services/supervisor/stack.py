"""One run's processes: starting them, watching them, and stopping them."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from sketchpath.protocol.bus import Address, Bus
from sketchpath.protocol.commands import Finish
from sketchpath.protocol.errors import JobFailed
from sketchpath.protocol.messages import Clock, Health, Inquiry, Message, Status, Submit, Summon
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.runtime.setup import NO_WINDOW, Options, Setup
from sketchpath.services.supervisor.children import (
    GRACE_SECONDS,
    TIDY_SECONDS,
    ChildProcess,
    Process,
    ProcessTable,
    say,
)
from sketchpath.services.supervisor.hub import Hub, Listen
from sketchpath.services.supervisor.remote import RemoteServices
from sketchpath.services.supervisor.restarter import GaveUp, Restarter

WATCH_SECONDS = 0.05
LONGEST_STRIDE_SECONDS = 0.25  # a launcher that was frozen or asleep holds that against nobody
FINISH_SECONDS = 0.7  # how long the simulation gets to enter the end of an interrupted run
SCREENSHOT_SECONDS = 20.0


class ViewerFailed(JobFailed):
    """There is no screen, or no OpenGL."""


class Stack:
    """Use as a context manager: no process outlives the block."""

    def __init__(
        self, table: ProcessTable, folder: Path, options: Options, listen: Listen | None = None
    ) -> None:
        self._table, self._folder, self._options, self._listen = table, folder, options, listen
        self._restarters: dict[str, Restarter] = {}
        self._visitors, self._clock = (
            RemoteServices(),
            Clock(0, 0.0, 0.0, waiting_for=["simulation"]),
        )
        self._said_compiling = False
        self._now, self._looked = 0.0, time.monotonic()

    @property
    def guest_address(self) -> Address:
        """What goes into the join file."""
        return self._hub.guest_address

    @property
    def clock(self) -> Clock:
        """The simulation's last word."""
        return self._clock

    def __enter__(self) -> "Stack":
        with ExitStack() as cleanup:
            self._interrupted = cleanup.enter_context(catching_signals())
            self._hub = Hub(self._listen)
            cleanup.callback(self._hub.close)
            self._bus = cleanup.enter_context(
                Bus(self._hub.address, "launcher", (Health, Clock, Inquiry, Summon))
            )
            cleanup.callback(self._stop_children)
            self._take_on(lambda process: not process.on_demand)
            self._cleanup = cleanup.pop_all()
        if self._listen:
            say(f"listening at {self.guest_address.publish} and {self.guest_address.subscribe}")
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()
        if dropped := +self._hub.admission.dropped:
            counts = ", ".join(f"{count} {cause}" for cause, count in dropped.items())
            say(f"dropped messages from other programs: {counts}")

    def run(self, on_ready: Callable[[Address], None]) -> None:
        """Return when the run is over, the window is closed, or a signal asks for it.

        `on_ready` gets the address for the launcher's own use.
        """
        ready = False
        while True:
            self._listen_a_while()
            if not ready and not self._clock.waiting_for:
                ready = True
                on_ready(self._hub.address)
            if self._clock.finished or self._interrupted.is_set() or self._window_was_closed():
                break
            self._watch()
        if ready:
            self._finish()

    def _watch(self) -> None:
        try:
            for restarter in self._restarters.values():
                if news := restarter.watch(self._now):
                    say(news)
        except GaveUp:
            self._enter_ending()
            raise

    def _take_on(self, is_due: Callable[[Process], bool]) -> None:
        for process in self._table.processes:
            if is_due(process) and process.wanted(self._options):
                start = partial(self._start, process.role)
                self._restarters[process.role] = Restarter(process, start, self._now)

    def _start(self, role: str, name: str) -> ChildProcess:
        setup = Setup(role, name, self._hub.address, str(self._folder), self._options)
        return ChildProcess(self._table.launcher, setup)

    def _listen_a_while(self) -> None:
        messages, looked = self._bus.receive(WATCH_SECONDS), time.monotonic()
        self._now += min(looked - self._looked, LONGEST_STRIDE_SECONDS)
        self._looked = looked
        for message in messages:
            self._note(message)

    def _note(self, message: Message) -> None:
        match message:
            case Clock():
                if message.planner != self._clock.planner:
                    say(f"the {'remote' if message.planner else 'local'} planner takes over")
                self._clock = message
            case Health(remote=True):
                self._visitors.hear(message, self._now)
            case Health() if message.role in self._restarters:
                self._restarters[message.role].hear(message, self._now)
                if message.status == "compiling" and not self._said_compiling:
                    self._said_compiling = True
                    say("compiling the planner; only a first start does")
            case Summon(role) if role not in self._restarters:
                self._take_on(lambda process: process.on_demand and process.role == role)
            case Inquiry():
                self._bus.publish(self._status())

    def _status(self) -> Status:
        planner = self._clock.planner
        own = [
            replace(restarter.status(), active=not (role == "planner" and planner))
            for role, restarter in self._restarters.items()
        ]
        services = own + self._visitors.statuses(planner, self._now)
        seconds = round(self._clock.ticks / TICKS_PER_SECOND, 3)
        return Status(seconds, services, dict(self._hub.admission.dropped))

    def _window_was_closed(self) -> bool:
        status = (
            self._restarters["viewer"].child.exit_status() if "viewer" in self._restarters else None
        )
        if status == NO_WINDOW:
            raise ViewerFailed("no window could be opened")
        return status == 0

    def _enter_ending(self) -> None:
        """Have the journal say when the run ended."""
        deadline = time.monotonic() + FINISH_SECONDS
        while not self._clock.finished and time.monotonic() < deadline:
            self._bus.publish(Submit("launcher", 1, Finish()))
            self._listen_a_while()

    def _finish(self) -> None:
        self._enter_ending()
        if self._options.screenshot and "viewer" in self._restarters:
            self._restarters["viewer"].child.wait(SCREENSHOT_SECONDS)

    def _stop_children(self) -> None:
        """Those that tidy up go first, while the simulation can still answer them."""
        deadline = time.monotonic() + TIDY_SECONDS
        for tidies in (True, False):
            children = [w.child for w in self._restarters.values() if w.process.tidies == tidies]
            for child in children:
                child.ask_to_end()
            deadline = deadline if tidies else min(deadline, time.monotonic() + GRACE_SECONDS)
            for child in children:
                child.wait(max(deadline - time.monotonic(), 0.02))


@contextmanager
def catching_signals() -> Iterator[threading.Event]:
    """The event is set by Ctrl-C, a request to terminate, or the terminal closing."""
    caught = threading.Event()
    names = [name for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        names.remove("SIGHUP")  # under nohup
    numbers = [getattr(signal, name) for name in names]
    before = {number: signal.signal(number, lambda *_: caught.set()) for number in numbers}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
