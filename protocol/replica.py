"""A reader's copy of the state, kept up from the journal, and its commands on their way there.

There is no socket or clock here: messages and the time come in, and messages go out.
"""

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec

from .chunks import Collector
from .codec import BadMessage, unpack
from .commands import Command
from .messages import Clock, Entry, Message, SnapshotChunk, SnapshotRequest, Stroke, Submit
from .state import Snapshot, State
from .values import TICKS_PER_SECOND

S = TypeVar("S", bound=State)

LISTENS: tuple[type[Message], ...] = (Entry, Clock, SnapshotChunk)
RESEND_SECONDS = 0.25
REQUEST_SECONDS = 1.0
COAST_SECONDS = 0.5  # how long time runs on without word from the simulation
MOST_WAITING_ENTRIES = 4096


class Sequencer:
    """Puts entries in the journal's order, each once, and knows whether some are missing."""

    def __init__(self) -> None:
        self.latest = 0  # the highest sequence heard of
        self._waiting: dict[int, Entry] = {}

    def hear(self, message: Entry | Clock) -> None:
        self.latest = max(self.latest, message.sequence)
        if isinstance(message, Entry):
            self._waiting[message.sequence] = message
            if len(self._waiting) > MOST_WAITING_ENTRIES:
                del self._waiting[next(iter(self._waiting))]

    def take_after(self, sequence: int) -> list[Entry]:
        entries = []
        while entry := self._waiting.get(sequence + 1):
            entries.append(entry)
            sequence += 1
        self._waiting = {key: entry for key, entry in self._waiting.items() if key > sequence}
        return entries


class Replica(Generic[S]):
    """`state` is None until the first snapshot, and a new object after each later one."""

    def __init__(self, name: str, open_state: Callable[[Snapshot], S]) -> None:
        self.name = name
        self.state: S | None = None
        self.clock: Clock | None = None
        self.clock_heard = 0.0
        self._coasted_ticks = 0.0  # where time stood here when the last clock came
        self._open_state = open_state
        self._requested = -REQUEST_SECONDS
        self._collector, self._sequencer = Collector(), Sequencer()
        self._outbox: deque[Submit | Stroke] = deque()
        self._numbered = 0
        self._sent: float | None = None

    @property
    def in_step(self) -> bool:
        """False while the state is known to be behind the journal."""
        return self.state is not None and self.state.sequence >= self._sequencer.latest

    def ticks(self, now: float) -> float:
        """The simulation's time, estimated from its last word."""
        journalled = self.state.tick if self.state else 0
        if self.clock is None:
            return journalled
        coasted = min(now - self.clock_heard, COAST_SECONDS) * self.clock.rate
        return max(journalled, self._coasted_ticks, self.clock.ticks + coasted * TICKS_PER_SECOND)

    @property
    def is_submitting(self) -> bool:
        return bool(self._outbox)

    def submit(self, command: Command) -> int:
        """Queue a command for `poll` to send until it is in the journal. Returns its number."""
        return self.send(Submit(self.name, 0, command))

    def send(self, message: Submit | Stroke) -> int:
        """As `submit`, for a whole message, which gets this sender's next number."""
        self._numbered += 1
        self._outbox.append(msgspec.structs.replace(message, number=self._numbered))
        return self._numbered

    def handle(self, message: Message, now: float) -> list[Entry]:
        """Returns the entries that this message caused to be applied."""
        match message:
            case Clock():
                # A word that was held up on its way must not set a running clock back.
                last = self.clock
                runs_on = last and 0 < message.rate == last.rate and message.ticks > last.ticks
                self._coasted_ticks = self.ticks(now) if runs_on else 0.0
                self.clock, self.clock_heard = message, now
                self._sequencer.hear(message)
            case Entry():
                self._sequencer.hear(message)
                return self._catch_up()
            case SnapshotChunk() if message.receiver == self.name and not self.in_step:
                self._requested = now
                if data := self._collector.add(message):
                    self._take_up(data)
                    return self._catch_up()
        return []

    def poll(self, now: float) -> list[Message]:
        """What there is to send."""
        out: list[Message] = []
        state = self.state
        if self.in_step:
            self._requested = -REQUEST_SECONDS
        elif self.clock and now - self._requested >= REQUEST_SECONDS:
            self._requested = now
            have = (state.terrain_hash, state.sequence) if state else ("", None)
            out.append(SnapshotRequest(self.name, *have))
        applied = state.applied.get(self.name, 0) if state else 0
        while self._outbox and self._outbox[0].number <= applied:
            self._outbox.popleft()
            self._sent = None
        if self._outbox and (self._sent is None or now - self._sent >= RESEND_SECONDS):
            self._sent = now
            out.append(self._outbox[0])
        return out

    def _take_up(self, data: bytes) -> None:
        try:
            snapshot = unpack(data, Snapshot)
        except BadMessage:
            return
        if self.state and snapshot.sequence < self.state.sequence:
            return
        if self.state and snapshot.terrain is None:
            snapshot = msgspec.structs.replace(snapshot, terrain=self.state.terrain)
        self.state, self._requested = self._open_state(snapshot), -REQUEST_SECONDS

    def _catch_up(self) -> list[Entry]:
        if self.state is None:
            return []
        entries = self._sequencer.take_after(self.state.sequence)
        for entry in entries:
            self.state.apply(entry)
        return entries
