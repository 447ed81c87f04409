"""Exactly one place for each agent: evenly along a figure's outline, and on a lattice inside it.

The spacing is found by bisection. The lattice can only give certain counts, so the outline, which
can give any, takes up the difference.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import shapely

from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.protocol.values import INSIDE, OUTLINE
from sketchpath.services.common.strokes.continuity import arc_lengths, close_gaps, resample
from sketchpath.services.formation.figure import DrawnFigure, is_closed
from sketchpath.services.formation.room import NoRoom, Room

# Spacings are in cells.
NEAT_SPACINGS = (math.sqrt(2), 2.0)  # a chequerboard, and every other row and column
NEAT_TOLERANCE = 0.06
LARGE_COUNT = (
    500  # a shape that is too small grows to the wider of those, or for more to the closer
)
DITHER = np.array([0.7548776662, 0.5698402910])  # thresholds that spread evenly at any density
WIDEST_SPACING = 8.0  # along the outline; agents further apart show no shape
CLOSEST_ON_OUTLINE = 1.1
HEXAGONAL_FROM = 2.2  # a finer hexagonal lattice is lost in the rounding to cells
OUTLINE_SHARE, MARGIN_SHARE = 0.75, 0.65  # of the lattice's spacing
LEAST_BAND_CELLS, WIDEST_BAND_SHARE = 2.5, 0.13  # for lines too short for a single file
GROWTH, MOST_GROWTHS = 1.1, 8
LEAST_FREE_SHARE = 0.6
BISECTIONS = 9
RANK_CELLS = 2.0


@dataclass(frozen=True)
class PlaceLayout:
    cells: Longs  # (x, y)
    roles: Longs
    lines: list[Floats]  # of the figure, as it was laid out
    spacing: float = 1.0
    is_cramped: bool = False  # the ground does not let it take its shape


def lay_out(
    figure: DrawnFigure, count: int, room: Room, behind: Floats | None = None, pitch: int = 1
) -> PlaceLayout:
    """A shape, or with `behind` a line, for agents of up to `pitch` cells a side. Raises NoRoom."""
    height, width = np.array(room.free.shape) // pitch
    blocks = room.free[: height * pitch, : width * pitch].reshape(height, pitch, width, pitch)
    if pitch > 1:
        room = Room(np.asarray(blocks.all(axis=(1, 3))))
    if np.count_nonzero(room.free) < count:
        raise NoRoom
    middle = (pitch - 1) / 2
    figure = DrawnFigure([(line - middle) / pitch for line in figure.lines])
    if behind is None:
        layout = fill(figure, count, room)
    else:
        layout = line_up(figure.lines[0], count, room, behind / pitch)
    lines = [line * pitch + middle for line in layout.lines]
    return replace(layout, cells=layout.cells * pitch, lines=lines)


def fill(figure: DrawnFigure, count: int, room: Room) -> PlaceLayout:
    """At its drawn size, if so many agents can show it so. Raises NoRoom."""
    if count == 1 or figure.ink.length < 1e-6:
        return _huddle(figure, count, room)
    scale = min(1.0, WIDEST_SPACING * count / figure.ink.length)
    if _capacity(figure, scale, 1.0) < count:
        figure, scale = _enlarged(figure, count, scale)
    first = site = _Site(figure, scale, room)
    for _ in range(MOST_GROWTHS):
        if site.count_at(1.0) >= count:
            cramped = bool(min(first.free_share, site.free_share) < LEAST_FREE_SHARE)
            return replace(site.lay_out(count), is_cramped=cramped)
        site = _Site(figure, site.scale * GROWTH, room)
    anywhere = _Site(figure, first.scale, room, heeds_ground=False)
    return replace(anywhere.lay_out(count), is_cramped=True)


def line_up(line: Floats, count: int, room: Room, towards: Floats) -> PlaceLayout:
    """Evenly along a line. Any too many form ranks on the side of the point `towards`."""
    if (length := arc_lengths(line)[-1]) < 1:
        return _huddle(DrawnFigure([line]), count, room)
    if count == 1:
        return PlaceLayout(room.snap(resample(line, 3)[1:2]), np.full(1, OUTLINE), [line])
    line = resample(line, int(length * 4) + 2)
    ahead = np.gradient(resample(resample(line, int(length / 4) + 2), len(line)), axis=0)
    sideways = ahead[:, ::-1] * (1, -1) / np.linalg.norm(ahead, axis=1, keepdims=True).clip(1e-9)
    sideways *= 1 if ((towards - line) * sideways).sum() >= 0 else -1
    files = _files(line, room)
    ranks = math.ceil(count / max(len(files), 1))
    points, left = [np.zeros((0, 2))], count
    for rank in range(2 * ranks if len(files) else 0):
        files = _files(line + rank * RANK_CELLS * sideways, room)
        if wanted := min(math.ceil(left / max(ranks - rank, 1)), len(files)):
            points.append(files[np.rint(np.linspace(0, len(files) - 1, wanted)).astype(np.int64)])
            left -= wanted
    front = len(points[1]) if points[1:] else 0
    cells = room.snap(np.concatenate([*points, resample(line, left + 2)[1:-1]]))
    roles = np.where(np.arange(count) < front, OUTLINE, INSIDE)
    spacing = max(float(length) / max(front - 1, 1), 1.0)
    return PlaceLayout(cells, roles, [line], spacing, is_cramped=left > count / 10)


def _files(line: Floats, room: Room) -> Floats:
    """The free cells along a line, in order, with no two where one diagonal step would do."""
    steps = np.concatenate([[0], np.cumsum(np.abs(np.diff(line, axis=0)).max(axis=1))])
    marks = np.linspace(0, steps[-1], round(steps[-1]) + 1)
    cells = np.floor(np.column_stack([np.interp(marks, steps, axis) for axis in line.T]) + 0.5)
    cells = cells[np.sort(np.unique(cells, axis=0, return_index=True)[1])]
    return np.asarray(cells[room.holds(cells)])


def _huddle(figure: DrawnFigure, count: int, room: Room) -> PlaceLayout:
    turns = np.arange(count) * np.pi * (3 - math.sqrt(5))
    spiral = np.sqrt(np.arange(count) / 2)[:, None] * np.column_stack(
        [np.cos(turns), np.sin(turns)]
    )
    return PlaceLayout(room.snap(figure.centre + spiral), np.full(count, OUTLINE), figure.lines)


def _capacity(figure: DrawnFigure, scale: float, spacing: float) -> float:
    """About how many stand in the figure on open ground."""
    outline = figure.ink.length * scale / _along_outline(spacing)
    margin = figure.inside.length * scale * MARGIN_SHARE * spacing
    return float(outline + max(figure.inside.area * scale**2 - margin, 0) / spacing**2)


def _enlarged(figure: DrawnFigure, count: int, scale: float) -> tuple[DrawnFigure, float]:
    """Bare lines grow bold before the figure grows large."""
    easy = NEAT_SPACINGS[count <= LARGE_COUNT]
    if (bare := figure.bare_ink.length) > figure.ink.length / 10:
        missing_area = count * easy**2 / scale**2 - figure.inside.area
        width = min(missing_area / bare, WIDEST_BAND_SHARE * figure.diagonal)
        if width > 0 and missing_area * width / bare * scale**2 >= LEAST_BAND_CELLS**2:
            figure = figure.thickened(width)
    while _capacity(figure, scale, easy) < 0.98 * count:
        scale *= 1.005
    return figure, scale


def _along_outline(spacing: float) -> float:
    return max(OUTLINE_SHARE * spacing, CLOSEST_ON_OUTLINE)


def _pattern(bounds: Floats, spacing: float) -> Floats:
    """Even points, one for each square of `spacing`, between the two corners."""
    hexagonal = spacing >= HEXAGONAL_FROM
    pitch = spacing * np.array([1.075, 0.93]) if hexagonal else np.ones(2)
    (left, top), (right, bottom) = np.floor(bounds / pitch).astype(np.int64)
    rows, columns = np.mgrid[top : bottom + 1, left : right + 1].reshape(2, -1)
    points = np.column_stack([columns + hexagonal * (rows % 2) / 2, rows]) * pitch
    if hexagonal:
        return np.asarray(points)
    spacing = next((n for n in NEAT_SPACINGS if abs(spacing / n - 1) < NEAT_TOLERANCE), spacing)
    # Between the neat patterns, a share of the cells that the closer one adds.
    quarter = np.array([[0, 2], [3, 1]])[rows % 2, columns % 2]
    return np.asarray(points[quarter + points // 2 @ DITHER % 1 < 4 / spacing**2 - 1e-9])


class _Site:
    """A figure at one scale, on the ground."""

    def __init__(
        self, figure: DrawnFigure, scale: float, room: Room, heeds_ground: bool = True
    ) -> None:
        self.scale, self._room, self._heeds_ground = scale, room, heeds_ground
        centre = figure.centre
        if scale > 1:  # what has grown over the map's edge moves in
            half = np.ptp(np.concatenate(figure.lines), axis=0) * scale / 2
            half = np.minimum(half, (room.size - 1) / 2)
            centre = centre.clip(half, room.size - 1 - half)

        def moved(points: Floats) -> Floats:
            return np.asarray((points - figure.centre) * scale + centre)

        self._centre, self._lines = np.rint(centre), [moved(line) for line in figure.lines]
        self._inside = shapely.transform(figure.inside, moved).simplify(0.15)
        self._ink = shapely.transform(figure.ink, moved).simplify(0.15)
        self._has_inner_ink = self._ink.length > 1.05 * self._inside.length
        self._pieces = [run for piece in figure.pieces for run in self._free_runs(moved(piece))]
        self._lengths = np.array([arc_lengths(piece)[-1] for piece in self._pieces])
        self.free_share = self._lengths.sum() / self._ink.length

    def count_at(self, spacing: float) -> int:
        return int(self._lengths.sum() / _along_outline(spacing)) + len(self._lattice(spacing))

    def lay_out(self, count: int) -> PlaceLayout:
        low, high = 1.0, max(2 * self._ink.length / math.sqrt(count), 2.0)
        for _ in range(BISECTIONS):
            middle = math.sqrt(low * high)
            low, high = (middle, high) if self.count_at(middle) >= count else (low, middle)
        inner = self._lattice(low)
        wanted = count - min(int(self._lengths.sum() / _along_outline(low)), count)
        if len(inner) > wanted:  # the lattice's next coarser step has too few
            coarser = self._lattice(high)
            fits = (count - len(coarser)) * CLOSEST_ON_OUTLINE <= self._lengths.sum()
            if fits and len(coarser) <= wanted:
                inner = coarser
            else:
                inner = inner[np.linspace(0, len(inner) - 1, wanted).astype(np.int64)]
        outer = self._outline(count - len(inner))
        roles = np.repeat([OUTLINE, INSIDE], [len(outer), len(inner)])
        return PlaceLayout(self._room.snap(np.concatenate([outer, inner])), roles, self._lines, low)

    def _free_runs(self, piece: Floats) -> list[Floats]:
        if not self._heeds_ground or (free := self._room.holds(piece := close_gaps(piece))).all():
            return [piece]
        edges = np.flatnonzero(np.diff(free, prepend=False, append=False)).reshape(-1, 2)
        return [piece[first:end] for first, end in edges if end - first > 1]

    def _lattice(self, spacing: float) -> Floats:
        margin = MARGIN_SHARE * spacing
        if self._has_inner_ink and spacing > NEAT_SPACINGS[0]:
            core = self._inside.difference(self._ink.buffer(margin, quad_segs=2))
        else:
            core = self._inside.buffer(-margin, quad_segs=2)
        if core.is_empty:
            return np.zeros((0, 2))
        bounds = np.reshape(core.bounds, (2, 2))
        if self._heeds_ground:
            bounds = bounds.clip(-1, self._room.size)
        points = self._centre + _pattern(bounds - self._centre, spacing)
        points = points[self._room.holds(points)] if self._heeds_ground else points
        shapely.prepare(core)
        return np.asarray(points[shapely.contains_xy(core, *points.T)])

    def _outline(self, count: int) -> Floats:
        """Corners and ends first, if there are agents enough; the others evenly between them."""
        if not count:
            return np.zeros((0, 2))
        step = self._lengths.sum() / count
        corners = self._corners(step / 2)
        if len(corners) > count:
            corners = corners[:0]
        taken_by_ends = np.minimum(self._lengths, step if len(corners) else 0)
        needs = self._lengths - taken_by_ends + 1e-9
        quotas = needs / needs.sum() * (count - len(corners))
        shares = np.floor(quotas).astype(np.int64)
        extra = np.argsort(shares - quotas, kind="stable")[: count - len(corners) - shares.sum()]
        shares[extra] += 1
        between = [
            resample(piece, share + 1)[:-1]
            if is_closed(piece) and not len(corners)
            else resample(piece, share + 2)[1:-1]
            for piece, share in zip(self._pieces, shares.tolist(), strict=True)
        ]
        return np.concatenate([corners, *between])

    def _corners(self, least_gap: float) -> Floats:
        if all(is_closed(piece) for piece in self._pieces):
            return np.zeros((0, 2))
        ends, kept = np.concatenate([piece[[0, -1]] for piece in self._pieces]), []
        while len(ends):
            kept.append(ends[0])
            ends = ends[np.hypot(*(ends - ends[0]).T) > least_gap]
        return np.array(kept)
