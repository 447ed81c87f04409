"""From the places that an order asks for to cells that can be had."""

import numpy as np

from sketchpath.protocol.arrays import Bools, Ints, Longs
from sketchpath.services.common.world.grid import Grid, cells_at, footprints, places_of
from sketchpath.services.common.world.grid_search import Searcher
from sketchpath.services.planner.orders.march import on_map

NO_CELL = -1
FURTHEST_CELLS = 64  # from the place that was asked for


def seats(grid: Grid, ground: Bools, wanted: Longs, taken: Ints) -> Ints:
    """For each (x, y) that cell, or the nearest of `ground` that is not taken, or NO_CELL."""
    ground = ground.reshape(-1, grid.width)
    inside = wanted.clip(0, np.array(ground.shape[::-1]) - grid.size)
    cells, covered = cells_at(grid, inside), np.zeros(ground.size, np.bool_)
    covered[taken] = True
    usable = on_map(grid, wanted) & ground.ravel()[cells]
    usable &= ~covered[footprints(grid, cells)].any(axis=1)
    chosen = np.full(len(cells), NO_CELL, np.int32)
    if grid.size == 1:
        first = np.flatnonzero(usable)[np.unique(cells[usable], return_index=True)[1]]
        chosen[first], covered[cells[first]] = cells[first], True
    for index in sorted(np.flatnonzero(chosen == NO_CELL), key=lambda index: not usable[index]):
        chosen[index] = _nearest(grid, ground, covered, inside[index])
        covered[footprints(grid, chosen[index])] |= chosen[index] != NO_CELL
    return chosen


def far_side_first(grid: Grid, searcher: Searcher, cells: Ints, goals: Ints) -> Longs:
    """An order in which no place is walled in by those filled before it."""
    searcher.flood(grid, cells, until=goals)
    return np.lexsort((front_first(grid, cells, goals).argsort(), -searcher.cost_of(goals)))


def front_first(grid: Grid, cells: Ints, goals: Ints) -> Longs:
    starts = places_of(grid, cells)
    moves = places_of(grid, goals) - starts
    return np.argsort(-((starts - starts.mean(axis=0)) * moves).sum(axis=1), kind="stable")


def _nearest(grid: Grid, ground: Bools, covered: Bools, place: Longs) -> int:
    reach = 2
    while reach <= FURTHEST_CELLS:
        left, top = np.maximum(place - reach, 0)
        window = ground[top : place[1] + reach + 1, left : place[0] + reach + 1]
        xy = np.argwhere(window)[:, ::-1] + (left, top)
        xy = xy[~covered[footprints(grid, cells_at(grid, xy))].any(axis=1)]
        if len(xy):
            return int(cells_at(grid, xy[np.hypot(*(xy - place).T).argmin()]))
        reach *= 2
    return NO_CELL
