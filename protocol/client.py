"""The Python client of a running stack."""

import math
import secrets
import time
from collections.abc import Callable
from os import PathLike
from pathlib import Path

from . import commands, requests
from . import plans as plans
from ._arguments import CommandRefused
from ._calls import IDLE_STEP_SECONDS, Calls
from ._calls import REMEMBERED_EVENTS as REMEMBERED_EVENTS
from ._calls import Happening as Happening
from ._calls import Position as Position
from ._calls import Waypoint as Waypoint
from .arrays import pack_ints as pack_ints
from .behaviours import Behaviour as Behaviour
from .bus import MOST_AT_ONCE, QUEUE_MESSAGES
from .chunks import Collector
from .codec import unpack
from .commands import Command as Command
from .errors import BadInput as BadInput
from .errors import JobFailed
from .joining import JOIN_SECONDS, join
from .limits import MAX_SECONDS as MAX_SECONDS
from .messages import Clock, Entry, SnapshotChunk, SnapshotRequest, Stroke, Submit
from .opening import Opening
from .props import Prop as Prop
from .replica import LISTENS, REQUEST_SECONDS, Replica
from .requests import Cells as Cells
from .requests import Points as Points
from .state import State
from .stored import documents_of as documents_of
from .values import TICKS_PER_SECOND as TICKS_PER_SECOND
from .values import Agent as Agent
from .values import Mode as Mode
from .values import Staging as Staging

POLL_SECONDS = 0.02
LONGEST_STEP_TICKS = 2**20
_FOR_SAVING = ".save"  # a second name, so that the replica leaves these chunks alone


class Client(Calls):
    """Calls return once they are applied. For one thread at a time.

    They raise BadInput for a malformed argument, JobFailed if the simulation refuses or the run
    is over, and TimeoutError if it does not answer; then the command may still be applied later.
    """

    def __init__(self, join_file: Path, timeout: float) -> None:
        super().__init__(name := f"client.{secrets.token_hex(6)}")
        self._timeout, self._replica = timeout, Replica(name, State)
        self._answer: Entry | None = None
        self._overhear: Callable[[SnapshotChunk], None] | None = None
        self._bus = join(join_file, name, LISTENS, min(timeout, JOIN_SECONDS))
        try:
            self._wait(lambda: self._replica.in_step, "the state")
        except BaseException:
            self.close()
            raise

    @property
    def state(self) -> State:
        """The client's own copy. Read it; do not change it."""
        self._pump(0)
        assert self._replica.state is not None
        return self._replica.state

    def close(self) -> None:
        self._bus.close()

    @property
    def _clock(self) -> Clock:
        assert self._replica.clock is not None
        return self._replica.clock

    def _clock_ticks(self) -> float:
        return self._replica.ticks(time.monotonic())

    def _drives_time(self) -> bool:
        return self._clock.external and not self._clock.finished

    def _advance(self, ticks: int) -> None:
        if not self._clock.external:
            raise JobFailed("step needs a run that was started with --clock external")
        for left in range(ticks, 0, -LONGEST_STEP_TICKS) or [0]:
            self._command(commands.Pace(step_ticks=min(left, LONGEST_STEP_TICKS)))
            self._wait(self._has_stepped, "the step", math.inf)

    def _pass_time(self, most_seconds: float) -> None:
        if self._clock.external:
            self.step(IDLE_STEP_SECONDS)
        else:
            self._wait(self.is_idle, "everyone to come to rest", most_seconds)

    def _opening(self) -> Opening:
        collector, found, asked = Collector(), list[bytes](), -math.inf

        def overhear(chunk: SnapshotChunk) -> None:
            nonlocal asked
            if chunk.receiver == receiver:
                asked = time.monotonic()
                found.extend(filter(None, [collector.add(chunk)]))

        def has_come() -> bool:
            nonlocal asked
            if not found and time.monotonic() - asked >= REQUEST_SECONDS:
                asked = time.monotonic()
                self._bus.publish(SnapshotRequest(receiver, opening=True))
            return bool(found)

        receiver, self._overhear = self._name + _FOR_SAVING, overhear
        try:
            self._wait(has_come, "the scene")
        finally:
            self._overhear = None
        return unpack(found[0], Opening, trusted=True)

    def _has_stepped(self) -> bool:
        clock, answered = self._clock, self._answer.sequence if self._answer else 0
        over = clock.finished or not clock.stepping
        return over and clock.sequence >= answered and self._replica.in_step

    def _send(self, message: Submit | Stroke) -> Entry | None:
        requests.check(message)
        self._answer = None
        number = self._replica.send(message)
        self._wait(lambda: not self._replica.is_submitting, "an acknowledgement")
        answer: Entry | None = self._answer
        if not (answer and answer.submit and answer.submit.number == number):
            return None
        if answer.refusal:
            raise CommandRefused(answer.refusal)
        return answer

    def _wait(self, condition: Callable[[], bool], what: str, seconds: float | None = None) -> None:
        began, seconds = time.monotonic(), self._timeout if seconds is None else seconds
        self._pump(0)
        while not condition():
            now, replica = time.monotonic(), self._replica
            if replica.clock and replica.clock.finished and replica.in_step:
                raise JobFailed(f"the run ended while this client waited for {what}")
            if now - began > seconds or now - max(began, replica.clock_heard) > self._timeout:
                raise TimeoutError(f"waited {now - began:.1f} s for {what}")
            self._pump(POLL_SECONDS)

    def _pump(self, seconds: float) -> None:
        heard, batch = 0, MOST_AT_ONCE
        while batch == MOST_AT_ONCE:
            messages = self._bus.receive(0 if heard else seconds)
            heard += (batch := len(messages))
            for message in messages:
                if isinstance(message, SnapshotChunk) and self._overhear:
                    self._overhear(message)
                for entry in self._replica.handle(message, time.monotonic()):
                    self._note(entry)
        self._bus.publish(*self._replica.poll(time.monotonic()))
        if heard >= QUEUE_MESSAGES:  # after a long pause the queue held only the oldest news
            since, replica = time.monotonic(), self._replica
            self._wait(lambda: replica.clock_heard > since and replica.in_step, "the state")

    def _note(self, entry: Entry) -> None:
        super()._note(entry)
        if entry.submit and entry.submit.sender == self._replica.name:
            self._answer = entry


def connect(join_file: str | PathLike[str], timeout: float = 30.0) -> Client:
    """Join the stack that wrote this file with `run --join-file`.

    `timeout` is how many seconds any call waits for a simulation that does not answer.
    """
    return Client(Path(join_file), timeout)
