"""One run's processes: starting them, watching them, and stopping them."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from protocol.bus import Address, Bus
from protocol.commands import Finish
from protocol.errors import JobFailed
from protocol.messages import Clock, Health, Message, Submit
from services.common.setup import NO_WINDOW, Options, Setup
from services.supervisor.children import Child, ProcessTable
from services.supervisor.hub import Hub

WATCH_SECONDS = 0.05
FINISH_SECONDS = 1.0  # how long the simulation gets to enter the end of an interrupted run
SCREENSHOT_SECONDS = 20.0


class NoWindow(JobFailed):
    """There is no screen, or no OpenGL."""


class Stack:
    """Use as a context manager: no process outlives the block."""

    def __init__(self, table: ProcessTable, folder: Path, options: Options) -> None:
        self._table, self._folder, self._options = table, folder, options
        self._children: dict[str, Child] = {}
        self._interrupted = self._finished = self._said_compiling = False

    def __enter__(self) -> "Stack":
        self._hub = Hub()
        self._bus = Bus(self._hub.address, "launcher", (Health, Clock))
        for process in self._table.processes:
            if self._options.window or not process.needs_window:
                name = f"{process.role}.1"
                setup = Setup(
                    process.role, name, self._hub.address, str(self._folder), self._options
                )
                self._children[process.role] = Child(self._table.launcher, setup)
        return self

    def __exit__(self, *_: object) -> None:
        for child in self._children.values():
            child.ask_to_end()
        for child in self._children.values():
            child.wait()
        self._bus.close()
        self._hub.close()

    def run(self, on_ready: Callable[[Address], None]) -> None:
        """Return when the run is over, the window is closed, or a signal asks for it."""
        ready = False
        with self._catching_signals():
            while not (self._finished or self._interrupted or self._window_was_closed()):
                for message in self._bus.receive(WATCH_SECONDS):
                    self._note(message)
                    if isinstance(message, Clock) and not message.waiting_for and not ready:
                        ready = True
                        on_ready(self._hub.address)
                self._check_children()
            if ready:
                self._finish()

    def _note(self, message: Message) -> None:
        if isinstance(message, Clock) and message.finished:
            self._finished = True
        if (
            isinstance(message, Health)
            and message.status == "compiling"
            and not self._said_compiling
        ):
            self._said_compiling = True
            print("sketchpath: compiling the planner; only a first start does", file=sys.stderr)

    def _window_was_closed(self) -> bool:
        viewer = self._children.get("viewer")
        return viewer is not None and viewer.exit_status() == 0

    def _check_children(self) -> None:
        for role, child in self._children.items():
            status = child.exit_status()
            if status is None or (role == "viewer" and status == 0):
                continue
            if role == "viewer" and status == NO_WINDOW:
                raise NoWindow("no window could be opened")
            last_words = child.last_lines[-1] if child.last_lines else "it said nothing"
            raise JobFailed(f"the {role} service ended with status {status}: {last_words}")

    def _finish(self) -> None:
        """Have the journal say when the run ended, and let the window save its picture."""
        deadline = time.monotonic() + FINISH_SECONDS
        while not self._finished and time.monotonic() < deadline:
            self._bus.publish(Submit("launcher", 1, Finish()))
            for message in self._bus.receive(WATCH_SECONDS):
                self._note(message)
        if self._options.screenshot and "viewer" in self._children:
            self._children["viewer"].wait(SCREENSHOT_SECONDS)

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        def interrupt(*_: object) -> None:
            self._interrupted = True

        before = {
            number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)
        }
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
