"""The sketch service: it reads each stroke against its replica, and submits what it means.

A stroke's sender repeats it until the journal has it, so nothing here needs to survive.
"""

import math
from collections import OrderedDict
from contextlib import suppress

from sketchpath.protocol.arrays import pack_floats
from sketchpath.protocol.messages import Message, Preview, Stroke, Treated
from sketchpath.protocol.replica import LISTENS, Replica
from sketchpath.protocol.state import State
from sketchpath.services.common.tools.buttons import READERS
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.sketch.drawings import hand_over
from sketchpath.services.sketch.gestures import ignored, interpret, rule_for, selection_after
from sketchpath.services.sketch.situation import Moment, Situation

REMEMBERED_STROKES = 256  # others may finish many while one person draws one
IDLE_SECONDS = 0.1
PREVIEW_SECONDS = 0.03  # between any two: however many people draw, a finished stroke finds us free

StrokeKey = tuple[str, str, float]


class Sketch:
    listens: tuple[type[Message], ...] = (*LISTENS, Stroke)

    def __init__(self, name: str) -> None:
        self.replica = Replica(name, State)
        self._ground: Ground | None = None
        self._pen_downs: OrderedDict[StrokeKey, Moment] = OrderedDict()
        self._unfinished: dict[str, Stroke] = {}  # by source; only the latest is worth a preview
        self._previewed = -math.inf
        self._answered: tuple[Stroke, list[Message]] | None = None

    @property
    def is_ready(self) -> bool:
        return self._ground is not None

    def patience_seconds(self, now: float) -> float:
        due = self._previewed + PREVIEW_SECONDS - now
        return max(due, 0.0) if self._unfinished else IDLE_SECONDS

    def handle(self, message: Message, now: float) -> list[Message]:
        self.replica.handle(message, now)
        state = self.replica.state
        if state and (self._ground is None or self._ground.state is not state):
            self._ground = Ground(state)
            for kind in state.kinds.values():
                self._ground.parts(type(kind)(moves=kind.moves))
        if not (isinstance(message, Stroke) and state and self.replica.in_step):
            return []
        if not message.whole:
            self._pen_down(message, now)
            self._unfinished[message.source] = message
            return []
        self._unfinished.pop(message.source, None)
        if message.number <= state.applied.get(message.sender, 0):
            return []
        if self._answered is None or self._answered[0] != message:
            self._answered = message, self._answer(message, now)
        return self._answered[1]

    def poll(self, now: float) -> list[Message]:
        out = self.replica.poll(now)
        if self._unfinished and now - self._previewed >= PREVIEW_SECONDS:
            self._previewed = now
            with suppress(ValueError):  # a malformed stroke is answered once it is whole
                out += self._preview(self._unfinished.pop(next(iter(self._unfinished))), now)
        return out

    def _preview(self, stroke: Stroke, now: float) -> list[Message]:
        situation = self._situation(stroke, now)
        if stroke.tool.mode in READERS:
            return hand_over(situation)
        rule = rule_for(situation)
        agents = selection_after(rule, situation)
        return [Preview(stroke.source, stroke.number, rule.gesture, agents)]

    def _answer(self, stroke: Stroke, now: float) -> list[Message]:
        try:
            situation = self._situation(stroke, now)
        except ValueError as error:
            return [ignored(stroke, f"the stroke is malformed: {error}")]
        if stroke.tool.mode in READERS:
            nothing = ignored(stroke, "the stroke has no points")
            return hand_over(situation) or [nothing]
        submit, effect = interpret(situation)
        stages = [(name, pack_floats(points)) for name, points in effect.stages]
        return [submit, Treated(stages)] if stages else [submit]

    def _situation(self, stroke: Stroke, now: float) -> Situation:
        assert self._ground is not None
        tick = self.replica.ticks(now) if stroke.tick is None else stroke.tick
        pen_up = Moment.of(self._ground.state, tick, bool(stroke.tool.person))
        return Situation(self._ground, stroke, self._pen_downs.get(_key(stroke), pen_up), pen_up)

    def _pen_down(self, stroke: Stroke, now: float) -> None:
        if _key(stroke) not in self._pen_downs and self.replica.state:
            self._pen_downs[_key(stroke)] = Moment.of(
                self.replica.state, self.replica.ticks(now), bool(stroke.tool.person)
            )
            if len(self._pen_downs) > REMEMBERED_STROKES:
                self._pen_downs.popitem(last=False)


def _key(stroke: Stroke) -> StrokeKey:
    return stroke.sender, stroke.source, stroke.began_seconds
