"""The input service: samples from every source become strokes, which it sees into the journal."""

import msgspec
import numpy as np

from sketchpath.protocol.arrays import unpack_floats
from sketchpath.protocol.messages import SCRIPT, Cue, Message, Pen, PenSample
from sketchpath.protocol.replica import LISTENS, Replica
from sketchpath.protocol.state import State
from sketchpath.protocol.values import BEHAVIOUR_MODES, FORMATION_MODES, Tool
from sketchpath.services.common.documents.sentence import takes_more
from sketchpath.services.common.runtime.announcer import Announcer
from sketchpath.services.common.strokes.camera import SCRIPT_CAMERA, SCRIPT_PIXELS_PER_CELL
from sketchpath.services.input.strokes import MOST_POINTS, Pooler, StrokeInProgress

TABLET = "tablet"  # its samples are not in pixels yet: the viewer maps them, and sends them again
MOST_SOURCES = 64
MOST_WAITING_STROKES = 256
IDLE_SECONDS = 0.1


class Input:
    listens: tuple[type[Message], ...] = (*LISTENS, Pen, Cue)

    def __init__(self, name: str) -> None:
        self.replica = Replica(name, State)
        self.announcer = Announcer(f"{name}.notices")
        self._poolers: dict[str, Pooler] = {}
        self._numbered = 0  # of the latest whole stroke

    @property
    def is_ready(self) -> bool:
        return self.replica.state is not None

    def patience_seconds(self, now: float) -> float:
        waits = (pooler.patience_seconds(now) for pooler in self._poolers.values())
        return max(min(waits, default=IDLE_SECONDS), 0.0)

    def handle(self, message: Message, now: float) -> list[Message]:
        self.replica.handle(message, now)
        if isinstance(message, Cue):
            return _scripted(message)
        if isinstance(message, Pen) and self._admits(message.source):
            pooler = self._poolers.setdefault(message.source, Pooler(self._takes_more))
            self._queue(pooler.feed(message, now))
        return []

    def poll(self, now: float) -> list[Message]:
        out = self.announcer.poll(self.replica.state, self.replica.clock, now)
        for source, pooler in list(self._poolers.items()):
            self._queue(pooler.poll(now))
            if ink := pooler.take_preview(now):
                out.append(ink.stroke(self.replica.name, self._numbered + 1, whole=False))
            if pooler.ink is None:
                del self._poolers[source]
        return out + self.replica.poll(now)

    def _takes_more(self, tool: Tool) -> bool:
        return takes_more(tool, self.replica.state)

    def _admits(self, source: str) -> bool:
        return source != TABLET and (source in self._poolers or len(self._poolers) < MOST_SOURCES)

    def _queue(self, inks: list[StrokeInProgress]) -> None:
        """The replica sends one at a time, so that each is read in the light of the one before."""
        state, name = self.replica.state, self.replica.name
        waiting = self._numbered - (state.applied.get(name, 0) if state else 0)
        for ink in inks[: max(MOST_WAITING_STROKES - waiting, 0)]:
            self._numbered = self.replica.send(ink.stroke(name, 0, whole=True))


def _scripted(cue: Cue) -> list[Message]:
    try:
        pixels = unpack_floats(cue.points, 2) * SCRIPT_PIXELS_PER_CELL
    except ValueError:
        return []
    kept = np.linspace(0, len(pixels) - 1, min(len(pixels), MOST_POINTS)).round().astype(np.int64)
    keeps_breaks = cue.tool.mode in (*FORMATION_MODES, *BEHAVIOUR_MODES)
    breaks = np.searchsorted(kept, cue.breaks if keeps_breaks else [])
    ink = StrokeInProgress(SCRIPT, cue.tool, secondary=False, began_seconds=0.0)
    for stroke in np.split(pixels[kept], breaks):
        ink.begin_another()
        for x, y in stroke.tolist():
            ink.add(PenSample(x, y, cue.seconds, contact=True), SCRIPT_CAMERA)
    return [msgspec.structs.replace(ink.stroke(SCRIPT, cue.number, whole=True), tick=cue.tick)]
