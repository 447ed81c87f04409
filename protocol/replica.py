"""A reader's copy of the state, kept up from the journal, and its commands on their way there.

There is no socket or clock here: messages and the time come in, and messages go out.
"""

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec

from .codec import BadMessage, unpack
from .commands import Command
from .messages import Clock, Entry, Message, SnapshotChunk, SnapshotRequest, Submit
from .state import Snapshot, State
from .values import TICKS_PER_SECOND

S = TypeVar("S", bound=State)

LISTENS: tuple[type[Message], ...] = (Entry, Clock, SnapshotChunk)
RESEND_SECONDS = 0.25
REQUEST_SECONDS = 1.0
COAST_SECONDS = 0.5  # how long time runs on without word from the simulation
MOST_WAITING_ENTRIES = 4096


class Replica(Generic[S]):
    """`state` is None until the first snapshot, and a new object after each later one."""

    def __init__(self, name: str, open_state: Callable[[Snapshot], S]) -> None:
        self.name = name
        self.state: S | None = None
        self.clock: Clock | None = None
        self.in_step = False  # false while the state is known to be behind the journal
        self._open_state = open_state
        self._clock_heard = 0.0
        self._requested = -REQUEST_SECONDS
        self._chunks: list[bytes] = []
        self._waiting: deque[Entry] = deque(maxlen=MOST_WAITING_ENTRIES)
        self._outbox: deque[Submit] = deque()
        self._numbered = 0
        self._sent: float | None = None

    def ticks(self, now: float) -> float:
        """The simulation's time, estimated from its last word."""
        journalled = self.state.tick if self.state else 0
        if self.clock is None:
            return journalled
        coasted = min(now - self._clock_heard, COAST_SECONDS) * self.clock.rate
        return max(journalled, self.clock.ticks + coasted * TICKS_PER_SECOND)

    @property
    def is_submitting(self) -> bool:
        return bool(self._outbox)

    def submit(self, command: Command) -> int:
        """Queue a command for `poll` to send until it is in the journal. Returns its number."""
        self._numbered += 1
        self._outbox.append(Submit(self.name, self._numbered, command))
        return self._numbered

    def handle(self, message: Message, now: float) -> list[Entry]:
        """Returns the entries that this message caused to be applied."""
        match message:
            case Clock():
                self.clock, self._clock_heard = message, now
                if self.state is None or message.sequence > self.state.sequence:
                    self.in_step = False
            case Entry():
                self._waiting.append(message)
                return self._catch_up()
            case SnapshotChunk() if message.receiver == self.name and not self.in_step:
                self._requested = now
                if self._collect(message):
                    return self._catch_up()
        return []

    def poll(self, now: float) -> list[Message]:
        """What there is to send."""
        out: list[Message] = []
        if not self.in_step and self.clock and now - self._requested >= REQUEST_SECONDS:
            self._requested = now
            out.append(SnapshotRequest(self.name, self.state.terrain_hash if self.state else ""))
        applied = self.state.applied.get(self.name, 0) if self.state else 0
        while self._outbox and self._outbox[0].number <= applied:
            self._outbox.popleft()
            self._sent = None
        if self._outbox and (self._sent is None or now - self._sent >= RESEND_SECONDS):
            self._sent = now
            out.append(self._outbox[0])
        return out

    def _collect(self, chunk: SnapshotChunk) -> bool:
        """Returns whether a whole snapshot has now been taken up."""
        if chunk.index == 0:
            self._chunks = []
        if chunk.index == len(self._chunks):
            self._chunks.append(chunk.data)
        if len(self._chunks) != chunk.count:
            return False
        data, self._chunks = b"".join(self._chunks), []
        try:
            snapshot = unpack(data, Snapshot)
        except BadMessage:
            return False
        if self.state and snapshot.sequence < self.state.sequence:
            return False
        if self.state and snapshot.terrain is None:
            snapshot = msgspec.structs.replace(snapshot, terrain=self.state.terrain)
        self.state, self.in_step = self._open_state(snapshot), True
        self._requested = -REQUEST_SECONDS
        return True

    def _catch_up(self) -> list[Entry]:
        applied = []
        while self.state and self._waiting:
            if self._waiting[0].sequence > self.state.sequence + 1:
                self.in_step = False
                break
            entry = self._waiting.popleft()
            if entry.sequence > self.state.sequence:
                self.state.apply(entry)
                applied.append(entry)
        return applied
