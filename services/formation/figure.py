"""From strokes to a figure: lines without the hand's shake, and the ground that they enclose.

Whatever cannot be reached from outside without crossing ink is inside. A part that lies within
another without touching it is a hole, so two circles make a ring and a pentagram stays whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist

from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.services.common.strokes.continuity import arc_lengths, resample

# Lengths are shares of the drawing's diagonal.
SAMPLE = 1 / 150
MOST_SAMPLES = 3000
MOST_BLUR = 0.03  # at detail 0
LOOP_GAP, LONGEST_TAIL = 0.25, 0.18  # of the stroke's own diagonal; a longer tail is meant
JOINT_GAP = 0.1
CORNER_REACH, CORNER_RADIANS = 0.035, 0.8
LEAST_FACE = 0.002  # of the diagonal's square: less is a slip of the pen


@dataclass(frozen=True)
class DrawnFigure:
    lines: list[Floats]  # a closed one ends on its first point

    @cached_property
    def diagonal(self) -> float:
        return diagonal_of(np.concatenate(self.lines))

    @cached_property
    def centre(self) -> Floats:
        points = np.concatenate(self.lines)
        return np.asarray((points.min(axis=0) + points.max(axis=0)) / 2)

    @cached_property
    def ink(self) -> Any:
        return shapely.MultiLineString([line for line in self.lines if len(line) > 1])

    @cached_property
    def inside(self) -> Any:
        faces = shapely.get_parts(shapely.polygonize([shapely.union_all(self.ink)]))
        faces = faces[shapely.area(faces) > LEAST_FACE * self.diagonal**2]
        shells = shapely.polygons(shapely.get_exterior_ring(faces))
        parts: list[Any] = []
        for shell in shells:  # faces that share ink are one part
            joined = [part for part in parts if part.boundary.intersects(shell.boundary)]
            parts = [part for part in parts if not any(part is other for other in joined)]
            parts.append(shapely.union_all([shell, *joined]))
        return reduce(shapely.symmetric_difference, parts, shapely.Polygon())

    @cached_property
    def pieces(self) -> list[Floats]:
        """The lines, cut at their corners and where they meet."""
        reach = CORNER_REACH * self.diagonal
        stretches = shapely.get_parts(shapely.line_merge(shapely.union_all(self.ink)))
        lines = map(shapely.get_coordinates, stretches)
        return [piece for line in lines for piece in _cut_at_corners(line, reach)]

    @cached_property
    def bare_ink(self) -> Any:
        """The lines that enclose nothing."""
        return self.ink.difference(self.inside.buffer(self.diagonal * SAMPLE))

    def thickened(self, width: float) -> "DrawnFigure":
        band = self.bare_ink.simplify(width / 20).buffer(width / 2, cap_style="square")
        return DrawnFigure(rings_of(shapely.union(band, self.inside)))


def figure_of(strokes: Sequence[Floats], detail: float = 0.5, close: bool = False) -> DrawnFigure:
    """`detail` runs from 0, very smooth, to 1, as drawn. With `close`, loose ends are joined."""
    size = max(diagonal_of(np.concatenate(strokes)), 1e-6)
    step = max(size * SAMPLE, sum(arc_lengths(stroke)[-1] for stroke in strokes) / MOST_SAMPLES)
    dash = np.array([[-step / 2, 0], [step / 2, 0]])  # a dot has no length, and would get no place
    strokes = [stroke if diagonal_of(stroke) else stroke[0] + dash for stroke in strokes]
    lines = [resample(stroke, int(arc_lengths(stroke)[-1] / step) + 2) for stroke in strokes]
    blur_samples = MOST_BLUR * (1 - detail) * size / step
    lines = [_smoothed(_looped(line), blur_samples) for line in lines]
    return DrawnFigure(_joined(lines, JOINT_GAP * size, close))


def line_of(stroke: Floats, detail: float = 0.5) -> Floats:
    """One open line, which is the same whichever end it was drawn from."""
    stroke = stroke[::-1] if stroke[::-1].tolist() < stroke.tolist() else stroke
    return _smoothed(resample(stroke, round(1 / SAMPLE)), MOST_BLUR * (1 - detail) / SAMPLE)


def rings_of(region: Any) -> list[Floats]:
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(region))]


def diagonal_of(points: Floats) -> float:
    return float(np.hypot(*np.ptp(points, axis=0)))


def is_closed(line: Floats) -> bool:
    return len(line) > 3 and bool((line[0] == line[-1]).all())


def _looped(line: Floats) -> Floats:
    """Closed, and without its tails, if its ends nearly meet."""
    quarter, size = len(line) // 4, diagonal_of(line)
    if quarter < 2 or arc_lengths(line)[-1] < 1.8 * size:
        return line
    gaps = cdist(line[:quarter], line[-quarter:])
    # Of pairs about as near, the one that cuts off least.
    cut_off = np.add.outer(np.arange(quarter), np.arange(quarter)[::-1]) / len(line)
    first, last = np.unravel_index((gaps + 0.3 * size * cut_off).argmin(), gaps.shape)
    loop = np.concatenate([line[first : len(line) - quarter + last + 1], line[first : first + 1]])
    overhang = cdist(line[[0, -1]], loop).min(axis=1).max()
    if gaps[first, last] > LOOP_GAP * size or overhang > LONGEST_TAIL * size:
        return line
    return resample(loop, len(loop))


def _smoothed(line: Floats, blur_samples: float) -> Floats:
    """Adding back the blur of what blurring took away keeps curves from shrinking."""
    if (blur_samples := min(blur_samples, len(line) / 16)) < 0.3:
        return line
    closed, margin = is_closed(line), ((len(line), len(line)), (0, 0))
    padded = line[:-1] if closed else np.pad(line, margin, "reflect", reflect_type="odd")
    blurred = gaussian_filter1d(padded, blur_samples, axis=0, mode="wrap")
    blurred += gaussian_filter1d(padded - blurred, blur_samples, axis=0, mode="wrap")
    return np.concatenate([blurred, blurred[:1]]) if closed else blurred[len(line) : -len(line)]


def _joined(lines: list[Floats], gap: float, close: bool) -> list[Floats]:
    """With a bridge from each end to ink that it nearly touches."""
    bridges: list[Floats] = []
    loose = []
    for index, line in enumerate(lines):
        if is_closed(line) or (arc := arc_lengths(line))[-1] < gap:
            continue
        for end, own in ((line[0], line[arc > 3 * gap]), (line[-1], line[arc < arc[-1] - 3 * gap])):
            others = np.concatenate([own, *lines[:index], *lines[index + 1 :]])
            gaps = np.hypot(*(others - end).T)
            if gaps.min(initial=np.inf) > gap:
                loose.append(end)
            elif gaps.min() > 0:
                bridges.append(np.array([end, others[gaps.argmin()]]))
    while close and len(loose) > 1:
        end = loose.pop()
        bridges.append(np.array([end, loose.pop(int(cdist([end], loose).argmin()))]))
    unique = {np.sort(bridge, axis=0).tobytes(): bridge for bridge in bridges}
    return [*lines, *unique.values()]


def _cut_at_corners(line: Floats, reach: float) -> list[Floats]:
    closed, span = is_closed(line), 4
    if (length := arc_lengths(line)[-1]) < 3 * reach or not reach:
        return [line]
    line = resample(line, min(int(length / reach * span), MOST_SAMPLES) + 1)
    points = (line[:-1] if closed else line) @ (1, 1j)
    turns = np.abs(
        np.angle((np.roll(points, -span) - points) * (points - np.roll(points, span)).conj())
    )
    if not closed:
        turns[:span] = turns[-span:] = 0
    corners = _peaks(turns, span)
    if closed and len(corners):
        line = np.concatenate([line[corners[0] : -1], line[: corners[0] + 1]])
        corners = corners[1:] - corners[0]
    ends = [0, *corners.tolist(), len(line) - 1]
    return [line[first : last + 1] for first, last in pairwise(ends)]


def _peaks(turns: Floats, span: int) -> Longs:
    turns = turns + np.arange(len(turns)) * 1e-9  # no two are equal
    around = np.max([np.roll(turns, shift) for shift in range(-span, span + 1)], axis=0)
    return np.flatnonzero((turns == around) & (turns > CORNER_RADIANS))
