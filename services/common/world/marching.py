"""The geometry of a march: where a formation's centre goes, how it faces, and where its ranks are.

Angles are in radians, from +x towards +y.
"""

import math
from dataclasses import dataclass

import numpy as np

from sketchpath.protocol.arrays import Floats, Ints, Longs
from sketchpath.services.common.strokes.continuity import arc_lengths, close_gaps

LEAST_SIGHT_CELLS = 4.0
LEAST_TURN_RADIANS = 0.06  # a waver of the hand turns nobody


@dataclass(frozen=True)
class Track:
    points: Floats
    headings: Floats
    progress: Longs  # how many of the route's points are behind each


def track_of(route: Floats, progress: int, centre: Floats, radius: float) -> Track:
    """From `centre` on. The route's first points are left out where they lie behind it."""
    first = min(max(progress - 1, 0), len(route) - 1)
    arc = arc_lengths(route[first:])
    gaps = np.hypot(*(route[first:][arc <= 2 * radius + LEAST_SIGHT_CELLS] - centre).T)
    if gaps.min() <= radius + 1:  # it begins within the ranks: they ease onto it
        nearest = int(gaps.argmin())
        ahead = np.searchsorted(arc, arc[nearest] + 3 * gaps[nearest])
        first += min(int(ahead), len(arc) - 1)
    approach = close_gaps(np.array([centre, route[first]]))[:-1]
    points = np.concatenate([approach, route[first:]])
    behind = np.concatenate([np.full(len(approach), progress), np.arange(first, len(route)) + 1])
    return Track(points, _headings(points, max(radius, LEAST_SIGHT_CELLS)), behind)


def turned(ranks: Ints | Longs, radians: float) -> Longs:
    """Whole offsets turned by three shears, which never put two on one cell."""
    quarters = round(radians / (math.pi / 2))
    radians -= quarters * math.pi / 2
    x, y = ranks.T.astype(np.int64)
    for _ in range(quarters % 4):
        x, y = -y, x
    if abs(radians) >= LEAST_TURN_RADIANS:
        x = x - np.rint(y * math.tan(radians / 2)).astype(np.int64)
        y = y + np.rint(x * math.sin(radians)).astype(np.int64)
        x = x - np.rint(y * math.tan(radians / 2)).astype(np.int64)
    return np.column_stack([x, y])


def pose_of(ranks: Ints | Longs, cells: Ints | Longs) -> tuple[Floats, float]:
    """The centre and the turn that lay the ranks best on these cells."""
    ours, theirs = ranks @ (1, 1j), cells @ (1, 1j)
    turn = float(np.angle(np.vdot(ours - ours.mean(), theirs - theirs.mean())))
    centre = theirs.mean() - ours.mean() * np.exp(1j * turn)
    return np.array([centre.real, centre.imag]), turn


def radius_of(ranks: Ints | Longs) -> float:
    return float(np.hypot(*ranks.T).max(initial=0))


def wrapped(radians: float, period: float = 2 * math.pi) -> float:
    return (radians + period / 2) % period - period / 2


def _headings(points: Floats, sight_cells: float) -> Floats:
    """Of the chord round each point, so that a large formation wheels gently."""
    arc, line = arc_lengths(points), points @ (1, 1j)
    chords = np.interp(arc + sight_cells, arc, line) - np.interp(arc - sight_cells, arc, line)
    return np.asarray(np.unwrap(np.angle(chords)))
