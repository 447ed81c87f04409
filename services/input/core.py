"""The input service: samples from every source become strokes, which it sees into the journal."""

from collections import deque

import msgspec
import numpy as np

from protocol.arrays import unpack_floats
from protocol.messages import SCRIPT, Cue, Message, Pen, PenSample, Stroke
from protocol.replica import LISTENS, RESEND_SECONDS, Replica
from protocol.state import State
from protocol.values import FORMATION_MODES
from services.common.announcer import Announcer
from services.common.camera import SCRIPT_CAMERA, SCRIPT_PIXELS_PER_CELL
from services.input.strokes import MOST_POINTS, Ink, Pooler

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
        # One stroke is under way at a time, so that each is read in the light of the one before.
        self._waiting: deque[Stroke] = deque()
        self._numbered = 0
        self._sent: float | None = None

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
            pooler = self._poolers.setdefault(message.source, Pooler())
            self._queue(pooler.feed(message, now))
        return []

    def poll(self, now: float) -> list[Message]:
        out = self.replica.poll(now)
        out += self.announcer.poll(self.replica.state, self.replica.clock, now)
        for source, pooler in list(self._poolers.items()):
            self._queue(pooler.poll(now))
            if ink := pooler.take_preview(now):
                out.append(ink.stroke(self.replica.name, self._numbered + 1, whole=False))
            if pooler.ink is None:
                del self._poolers[source]
        state = self.replica.state
        applied = state.applied.get(self.replica.name, 0) if state else 0
        while self._waiting and self._waiting[0].number <= applied:
            self._waiting.popleft()
            self._sent = None
        if self._waiting and (self._sent is None or now - self._sent >= RESEND_SECONDS):
            self._sent = now
            out.append(self._waiting[0])
        return out

    def _admits(self, source: str) -> bool:
        return source != TABLET and (source in self._poolers or len(self._poolers) < MOST_SOURCES)

    def _queue(self, inks: list[Ink]) -> None:
        for ink in inks[: MOST_WAITING_STROKES - len(self._waiting)]:
            self._numbered += 1
            self._waiting.append(ink.stroke(self.replica.name, self._numbered, whole=True))


def _scripted(cue: Cue) -> list[Message]:
    try:
        pixels = unpack_floats(cue.points, 2) * SCRIPT_PIXELS_PER_CELL
    except ValueError:
        return []
    kept = np.linspace(0, len(pixels) - 1, min(len(pixels), MOST_POINTS)).round().astype(np.int64)
    breaks = np.searchsorted(kept, cue.breaks if cue.tool.mode in FORMATION_MODES else [])
    ink = Ink(SCRIPT, cue.tool, secondary=False, began_seconds=0.0)
    for stroke in np.split(pixels[kept], breaks):
        ink.begin_another()
        for x, y in stroke.tolist():
            ink.add(PenSample(x, y, cue.seconds, contact=True), SCRIPT_CAMERA)
    return [msgspec.structs.replace(ink.stroke(SCRIPT, cue.number, whole=True), tick=cue.tick)]
