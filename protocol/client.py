"""The Python client of a running stack."""

import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Self

from .arrays import pack_floats
from .bus import Bus
from .commands import Assign, Assignment, Command
from .errors import JobFailed
from .joining import read_join_file
from .messages import Entry
from .replica import LISTENS, Replica
from .state import State

POLL_SECONDS = 0.02


class Client:
    def __init__(self, join_file: Path, timeout: float) -> None:
        name = f"client.{secrets.token_hex(6)}"
        self._timeout, self._replica = timeout, Replica(name, State)
        self._refusal = ""
        self._bus = Bus(read_join_file(join_file), name, LISTENS)
        try:
            self._bus.join(timeout)
            self._wait(lambda: self._replica.in_step, timeout, "the state")
        except BaseException:
            self.close()
            raise

    @property
    def state(self) -> State:
        self._pump(0)
        assert self._replica.state is not None
        return self._replica.state

    def order(self, ids: Iterable[int], *, path: Sequence[tuple[float, float]]) -> None:
        """Send these agents along a path."""
        self.submit(Assign([Assignment(list(ids), pack_floats(path))]))

    def submit(self, command: Command) -> None:
        """Returns once the command is applied. Raises JobFailed if it was refused."""
        self._refusal = ""
        self._replica.submit(command)
        self._wait(lambda: not self._replica.is_submitting, self._timeout, "an acknowledgement")
        if self._refusal:
            raise JobFailed(self._refusal)

    def positions(self) -> dict[int, tuple[float, float, float]]:
        state = self.state
        places = state.positions(self._replica.ticks(time.monotonic())).tolist()
        return dict(zip(state.ids.tolist(), map(tuple, places), strict=True))

    def wait_until_idle(self, timeout: float = 60.0) -> None:
        """Returns when everyone is at rest. Raises TimeoutError otherwise."""
        self._wait(
            lambda: self.state.is_idle(self._replica.ticks(time.monotonic())), timeout, "rest"
        )

    def close(self) -> None:
        self._bus.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _wait(self, condition: Callable[[], bool], timeout: float, what: str) -> None:
        deadline = time.monotonic() + timeout
        self._pump(0)
        while not condition():
            if time.monotonic() > deadline:
                raise TimeoutError(f"waited {timeout:g} s for {what}")
            self._pump(POLL_SECONDS)

    def _pump(self, seconds: float) -> None:
        for message in self._bus.receive(seconds):
            for entry in self._replica.handle(message, time.monotonic()):
                self._note(entry)
        self._bus.publish(*self._replica.poll(time.monotonic()))

    def _note(self, entry: Entry) -> None:
        if entry.submit and entry.submit.sender == self._replica.name:
            self._refusal = entry.refusal


def connect(join_file: str | PathLike[str], timeout: float = 30.0) -> Client:
    """Join the stack that wrote this file with `run --join-file`."""
    return Client(Path(join_file), timeout)
