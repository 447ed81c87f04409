"""Path viability (thesis 5.5.2): a route goes round what is not walkable, and rejoins itself."""

from dataclasses import dataclass, replace

import numpy as np

from sketchpath.protocol.arrays import Floats, Ints
from sketchpath.protocol.values import Kind
from sketchpath.services.common.world.grid import (
    DIRECTION_OF,
    NO_DIRECTION,
    Grid,
    cells_under,
    places_of,
)
from sketchpath.services.common.world.ground import NO_PART, Ground

NEAR_ENOUGH_CELLS = 1.6  # an end on a tree or a wall counts as reached from the cell beside it


@dataclass(frozen=True)
class Viable:
    """A route that can be walked: each cell is the one before, or a legal step from it."""

    points: Floats  # of the agent's centre
    cells: Ints
    progress: Ints  # for each point, how many of the given route's points are behind it
    detours: int
    reaches_end: bool

    def between(self, first: int, end: int | None) -> "Viable":
        part = slice(first, end)
        return replace(
            self, points=self.points[part], cells=self.cells[part], progress=self.progress[part]
        )


def make_viable(
    ground: Ground, kind: Kind, part: int, route: Floats, *, approach_end: bool = True
) -> Viable:
    """`route` has no gaps, and `part` is the connected part of the ground that the agents are in.

    Where the end is out of reach, the route stops at its last reachable point, or with
    `approach_end` goes on to the reachable cell nearest to the end.
    """
    grid, parts = ground.grid(kind), ground.parts(kind)
    cells = cells_under(grid, route)
    kept = np.flatnonzero(parts[cells] == part)
    points, progress, reaches_end = route[kept], kept + 1, bool(parts[cells[-1]] == part)
    if not reaches_end:
        # Of cells equally near, the one on the side that the route comes from.
        back = points[-1] - route[-1] if len(kept) else np.zeros(2)
        nearest = _nearest_cell(grid, parts, part, route[-1] + back / (np.hypot(*back) + 1) / 100)
        centre = _centres(grid, np.array([nearest]))
        beside = np.hypot(*(centre[0] - route[-1])) <= NEAR_ENOUGH_CELLS + (grid.size - 1) / 2
        reaches_end = bool(beside and parts[cells[-1]] == NO_PART)
        if approach_end or reaches_end or not len(kept):
            points = np.concatenate([points, centre])
            progress = np.append(progress, progress[-1] if len(kept) else 0)
    return _bridged(ground, grid, points, progress.astype(np.int32), reaches_end)


def breaks_in(grid: Grid, cells: Ints) -> Ints:
    """The places i where one cannot go straight from cells[i] to cells[i + 1]."""
    dx, dy = np.diff(places_of(grid, cells), axis=0).T
    adjacent = (abs(dx) <= 1) & (abs(dy) <= 1)
    direction = DIRECTION_OF[np.where(adjacent, 3 * (dy + 1) + dx + 1, 4)]
    legal = (direction == NO_DIRECTION) | (grid.moves[cells[:-1]] >> direction & 1 == 1)
    return np.flatnonzero(~(adjacent & legal)).astype(np.int32)


def _bridged(
    ground: Ground, grid: Grid, points: Floats, progress: Ints, reaches_end: bool
) -> Viable:
    cells = cells_under(grid, points)
    breaks = breaks_in(grid, cells)
    places, added = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
    for index in breaks:
        way = ground.searcher.way(grid, cells[index], cells[index + 1])
        assert way is not None, "both cells are in one connected part"
        added.append(way[1:-1])
        places.append(np.full(len(way) - 2, index + 1))
    at, detour = np.concatenate(places), np.concatenate(added)
    return Viable(
        np.insert(points, at, _centres(grid, detour), axis=0),
        np.insert(cells, at, detour),
        np.insert(progress, at, progress[at - 1]),
        len(breaks),
        reaches_end,
    )


def _centres(grid: Grid, cells: Ints) -> Floats:
    return np.asarray(places_of(grid, cells) + (grid.size - 1) / 2)


def _nearest_cell(grid: Grid, parts: Ints, part: int, point: Floats) -> int:
    """Looks in ever larger squares, since the answer is nearly always close by."""
    table = parts.reshape(-1, grid.width)
    middle_x, middle_y = places_of(grid, cells_under(grid, point)).tolist()
    reach = 4
    while True:
        left, top = max(middle_x - reach, 0), max(middle_y - reach, 0)
        y, x = np.nonzero(table[top : middle_y + reach + 1, left : middle_x + reach + 1] == part)
        cells = ((y + top) * grid.width + x + left).astype(np.int32)
        distances = np.hypot(*(_centres(grid, cells) - point).T)
        if distances.min(initial=np.inf) < reach or reach > max(table.shape):
            return int(cells[distances.argmin()])
        reach *= 4
