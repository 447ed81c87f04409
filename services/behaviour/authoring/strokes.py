"""Strokes as they lie both on the screen, where they are read, and on the ground."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sketchpath.protocol.arrays import Floats, unpack_floats
from sketchpath.protocol.behaviours import MAX_ICON_STROKES
from sketchpath.protocol.messages import Drawing
from sketchpath.services.common.documents.sentence import Line, Loose
from sketchpath.services.common.strokes.continuity import arc_lengths, resample

TAP_PIXELS = 8.0
KEPT_POINTS, FINE_POINTS = 48, 256
ICON_SIDE = 100


@dataclass(frozen=True)
class Strokes:
    """Each is rows of x and y in pixels, and x and y in cells."""

    each: list[Floats]

    @classmethod
    def of(cls, drawing: Drawing) -> Self:
        """Raises ValueError if its arrays are malformed."""
        pairs = zip(drawing.screen, drawing.ground, strict=True)
        return cls([np.hstack([unpack_floats(a, 2), unpack_floats(b, 2)]) for a, b in pairs if a])

    @classmethod
    def left_in(cls, loose: Loose) -> Self:
        return cls([np.hstack(pair) for pair in zip(loose.screen, loose.ground, strict=True)])

    @property
    def screen(self) -> list[Floats]:
        return [stroke[:, :2] for stroke in self.each]

    @property
    def ink(self) -> list[Line]:
        return [points_of(stroke[:, 2:]) for stroke in self.each]

    @property
    def size_pixels(self) -> float:
        return float(np.hypot(*np.ptp(np.concatenate(self.screen), axis=0)))

    @property
    def are_taps(self) -> bool:
        return all(np.hypot(*np.ptp(stroke, axis=0)) <= TAP_PIXELS for stroke in self.screen)

    def on_ground(self, pixels: Floats) -> Floats:
        """The cells under points that lie on the strokes."""
        fine = np.concatenate([resample(stroke, FINE_POINTS) for stroke in self.each])
        return np.asarray(fine[np.linalg.norm(pixels[:, None] - fine[:, :2], axis=2).argmin(1), 2:])

    def as_loose(self, tick: float, icon: str | None) -> Loose:
        return Loose([points_of(stroke) for stroke in self.screen], self.ink, tick, icon)

    def as_icon(self) -> list[Line]:
        """In a square, with the proportions as drawn."""
        longest = sorted(self.screen, key=lambda stroke: -arc_lengths(stroke)[-1])
        points = np.concatenate(kept := longest[:MAX_ICON_STROKES])
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        scale = ICON_SIDE / max(float(np.ptp(points, axis=0).max()), 1.0)
        return [points_of((stroke - middle) * scale + ICON_SIDE / 2, 0) for stroke in kept]


def points_of(line: Floats, decimals: int = 2) -> Line:
    """Few and short enough for a document that is journalled at every gesture."""
    few = resample(line, KEPT_POINTS) if len(line) > KEPT_POINTS else line
    return [(x, y) for x, y in few.round(decimals).tolist()]
