"""The behaviour service: it answers drawings, and has behaving agents and scouts think.

All that they know is in documents, and they only ever ask for errands. So it can be killed at any
moment, and nothing that it does can cause a collision.
"""

from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from sketchpath.maps.stock_kinds import STOCK_KINDS
from sketchpath.protocol.changes import Restarted
from sketchpath.protocol.commands import Act, Store
from sketchpath.protocol.messages import Done, Drawing, Message, Preview, Submit, Turn
from sketchpath.protocol.replica import LISTENS, Replica
from sketchpath.protocol.state import State
from sketchpath.protocol.stored import OWNER
from sketchpath.protocol.values import BEHAVIOUR_MODES, TICKS_PER_SECOND
from sketchpath.services.behaviour.authoring import Author
from sketchpath.services.behaviour.engine import Engine
from sketchpath.services.behaviour.scouts import Scouts
from sketchpath.services.behaviour.scouts import warm_up as warm_up_scouts
from sketchpath.services.common.world.ground import Ground

IDLE_SECONDS = 0.1
PAUSE_TICKS = TICKS_PER_SECOND  # after a refusal, which the same thought would only meet again


@dataclass(frozen=True)
class Parts:
    state: State
    author: Author
    scouts: Scouts
    engine: Engine

    @classmethod
    def of(cls, state: State) -> "Parts":
        ground = Ground(state)
        if any(
            kind.navigation and kind != STOCK_KINDS.get(name) for name, kind in state.kinds.items()
        ):
            warm_up_scouts()  # the clock waits for this at the start, and not in mid-race
        return cls(state, Author(ground), Scouts(ground), Engine(ground))

    def think(self, tick: int) -> Act | None:
        act = self.scouts.think(tick) or self.engine.think(tick)
        return act and replace(act, follows=self.state.last_order, seen=(self.state.sequence, tick))

    def wake_tick(self, tick: int) -> int | None:
        wakes = self.scouts.wake_tick(tick), self.engine.wake_tick(tick)
        return min((max(wake, tick + 1) for wake in wakes if wake is not None), default=None)

    def answer(self, drawing: Drawing, tick: int) -> Submit | Preview:
        reader = self.author if drawing.tool.mode == "behaviour" else self.scouts
        answer, seen = reader.answer(drawing, tick), (self.state.sequence, tick)
        if isinstance(answer, Submit):
            answer = replace(answer, person=drawing.tool.person)
        match answer:
            case Submit(command=Act() as act):
                return replace(answer, command=replace(act, seen=seen))
            case Submit(command=Store(documents, act)):
                return replace(answer, command=Store(documents, replace(act or Act(), seen=seen)))
        return answer


class Behaviours:
    listens: tuple[type[Message], ...] = (*LISTENS, Drawing, Turn)

    def __init__(self, name: str) -> None:
        self.replica = Replica(name, State)
        self._parts: Parts | None = None
        self._unfinished: dict[str, Drawing] = {}  # by source; only the latest is previewed
        self._answered: tuple[Drawing, Submit | Preview] | None = None
        self._turn: Turn | None = None
        self._thought_at = -1  # the journal position at which nothing was left to do
        self._wake_tick: int | None = None
        self._paused = range(0)  # ticks

    @property
    def is_ready(self) -> bool:
        return self._parts is not None

    def patience_seconds(self, now: float) -> float:
        clock = self.replica.clock
        if self._wake_tick is None or not (clock and clock.rate) or self.replica.is_submitting:
            return IDLE_SECONDS
        seconds = (self._wake_tick - self.replica.ticks(now)) / (clock.rate * TICKS_PER_SECOND)
        return min(max(seconds, 0.001), IDLE_SECONDS)

    def handle(self, message: Message, now: float) -> list[Message]:
        for entry in self.replica.handle(message, now):
            if entry.refusal and entry.submit and entry.submit.sender == self.replica.name:
                self._paused = range(entry.tick, entry.tick + PAUSE_TICKS)
            if any(isinstance(change, Restarted) for change in entry.changes):
                self._parts, self._paused = None, range(0)
        state = self.replica.state
        if state and (self._parts is None or self._parts.state is not state):
            self._parts, self._thought_at = Parts.of(state), -1
        if isinstance(message, Turn) and message.role == OWNER:
            self._turn = message
        if isinstance(message, Drawing) and message.tool.mode in BEHAVIOUR_MODES:
            self._unfinished.pop(message.source, None)
            if not message.whole:
                self._unfinished[message.source] = message
            elif self._parts and self.replica.in_step:  # or else it comes again
                return self._answer(self._parts, message, now)
        return []

    def poll(self, now: float) -> list[Message]:
        out = self.replica.poll(now)
        if not (self._parts and self.replica.in_step and (clock := self.replica.clock)):
            return out
        parts, turn, sequence = self._parts, self._turn, self._parts.state.sequence
        drawings, self._unfinished = self._unfinished.values(), {}
        for drawing in drawings:
            with suppress(Exception):  # half a drawing may be no sign at all
                out += self._answer(parts, drawing, now)
        if self.replica.is_submitting:
            return out
        if not clock.stepped:
            tick = int(self.replica.ticks(now))
            is_woken = self._wake_tick is not None and self._wake_tick <= tick
            if (is_woken or self._thought_at != sequence) and not clock.waiting_for:
                self._think(parts, tick)
        elif turn and turn.sequence == sequence:
            self._turn = None
            if not self._think(parts, turn.tick):
                out.append(Done(sequence, OWNER, self._wake_tick))
        return out + self.replica.poll(now)

    def _think(self, parts: Parts, tick: int) -> bool:
        """Submits what is due, and says if anything was."""
        if tick in self._paused:
            self._wake_tick = self._paused.stop
        elif act := parts.think(tick):
            self.replica.submit(act)
            return True
        else:
            self._wake_tick = parts.wake_tick(tick)
        self._thought_at = parts.state.sequence
        return False

    def _answer(self, parts: Parts, drawing: Drawing, now: float) -> list[Message]:
        if drawing.number <= parts.state.applied.get(drawing.sender, 0):
            return []
        tick = int(self.replica.ticks(now)) if drawing.tick is None else drawing.tick
        if not drawing.whole:
            return [parts.answer(drawing, tick)]
        if self._answered is None or self._answered[0] != drawing:
            self._answered = drawing, parts.answer(drawing, tick)
        return [self._answered[1]]
