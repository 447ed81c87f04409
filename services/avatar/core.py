"""The avatar service: it plans while some humanoid lacks key frames, and is otherwise idle."""

import math

from sketchpath.protocol.changes import Restarted
from sketchpath.protocol.messages import Done, Entry, Message, Turn
from sketchpath.protocol.replica import LISTENS, Replica
from sketchpath.protocol.state import State
from sketchpath.services.avatar.crowd import Humanoids
from sketchpath.services.avatar.keyqueue import KeyQueue, QueueSettings
from sketchpath.services.common.world.ground import Ground

ROLE = "avatar"
IDLE_SECONDS = 0.1
TRANSIT_TICKS = 3  # on the live clock, keys nearer than this may be shown before an answer arrives


class Avatar:
    listens: tuple[type[Message], ...] = (*LISTENS, Turn)

    def __init__(self, name: str, queue: KeyQueue | None = None) -> None:
        self.replica, self._queue = Replica(name, State), queue or KeyQueue(QueueSettings())
        self._crowd: Humanoids | None = None
        self._turn: Turn | None = None
        self._idle_at = -1  # the journal position at which there was nothing to do

    @property
    def is_ready(self) -> bool:
        return self._crowd is not None

    def patience_seconds(self, now: float) -> float:
        return IDLE_SECONDS

    def handle(self, message: Message, now: float) -> list[Message]:
        entries = self.replica.handle(message, now)
        state = self.replica.state
        is_new = self._crowd is None or self._crowd.ground.state is not state
        if state and (is_new or any(_restarts(entry) for entry in entries)):
            self._crowd, self._idle_at = Humanoids(Ground(state), self._queue), -1
        if isinstance(message, Turn) and message.role == ROLE:
            self._turn = message
        return []

    def poll(self, now: float) -> list[Message]:
        out = self.replica.poll(now)
        clock, crowd, turn = self.replica.clock, self._crowd, self._turn
        if not (clock and crowd and self.replica.in_step) or self.replica.is_submitting:
            return out
        sequence = crowd.ground.state.sequence
        if not clock.stepped:
            tick = self.replica.ticks(now)
            self._plan(crowd, math.floor(tick), math.ceil(tick + TRANSIT_TICKS * clock.rate))
        elif turn and turn.sequence == sequence and not self._plan(crowd, turn.tick, turn.tick):
            out, self._turn = [*out, Done(sequence, ROLE)], None
        return out + self.replica.poll(now)

    def _plan(self, crowd: Humanoids, tick: int, soon: int) -> bool:
        """Submits a batch, and says if there was one."""
        sequence = crowd.ground.state.sequence
        if self._idle_at != sequence and (pose := crowd.pose(tick, soon)):
            self.replica.submit(pose)
            return True
        self._idle_at = sequence
        return False


def _restarts(entry: Entry) -> bool:
    return any(isinstance(change, Restarted) for change in entry.changes)
