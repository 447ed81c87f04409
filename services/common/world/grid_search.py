"""Shortest ways over a grid that has no agents on it: Dijkstra's flood, and A* for one target."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.protocol.arrays import Bytes, Ints, Longs
from sketchpath.services.common.jit import heap
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world.grid import (
    DIRECTIONS,
    NO_DIRECTION,
    SLOPE_SLOWING,
    STRAIGHT_DIRECTIONS,
    Grid,
    climb_cells,
    may_move,
    neighbour,
)

STRAIGHT, DIAGONAL = 100, 141  # the cost of a step
SLOPE_DISLIKE = 1.0  # on top of the time that it takes, a cell of climb counts as this many cells
TURN = 3  # enough to choose, of equal ways, the one with long straight runs
UNREACHED = 2**31 - 1
CELLS_PER_MEMBER, SPARE_CELLS = 400, 4000  # that a flood to a crowd reaches at most

CELL_BITS = 25
BARRED, WANTED, SETTLED = 1, 2, 4  # bits of `FloodScratch.marks`
NOTHING = np.zeros(0, np.int32)


class FloodScratch(NamedTuple):
    cost: Ints
    came: Bytes  # the direction in which the flood moved to get here
    marks: Bytes
    seen: Ints  # every cell given a cost, so that the next flood can tidy up
    settled: Ints
    heap: Longs


class FloodRule(NamedTuple):
    limit: int
    most: int
    directions: int
    natural: bool
    backward: bool


class Searcher:
    """Floods grids of one map. `cost_of` and `trace` speak of the latest flood."""

    def __init__(self, cells: int) -> None:
        self.scratch = FloodScratch(
            np.full(cells, UNREACHED, np.int32),
            np.empty(cells, np.uint8),
            np.zeros(cells, np.uint8),
            np.zeros(cells + 1, np.int32),
            np.empty(cells, np.int32),
            heap.new_heap(3 * cells + 64),
        )

    def __reduce__(self) -> tuple[type["Searcher"], tuple[int]]:
        """A copy needs none of the scratch memory's contents."""
        return Searcher, (len(self.scratch.cost),)

    def flood(
        self,
        grid: Grid,
        sources: ArrayLike,
        *,
        within_cells: float = np.inf,
        most: int = UNREACHED,
        until: ArrayLike = NOTHING,
        barred: ArrayLike = NOTHING,
        straight_only: bool = False,
        natural: bool = False,
        backward: bool = False,
    ) -> Ints:
        """The cells reached, nearest first. It ends early once it has all the `until` cells.

        A natural flood prefers level ground and straight runs; any other measures distance alone.
        A backward flood finds the ways to the sources, and not from them.
        """
        limit = int(min(within_cells * STRAIGHT, UNREACHED - 1))
        directions = STRAIGHT_DIRECTIONS if straight_only else DIRECTIONS
        rule = FloodRule(limit, int(most), directions, natural, backward)
        count = _flood(grid, self.scratch, rule, _flat(sources), _flat(until), _flat(barred))
        return self.scratch.settled[:count].copy()

    def costs_to(self, grid: Grid, sources: ArrayLike, crowd: Ints) -> Ints:
        """To the cells of a crowd near the sources. One that is a long way round is UNREACHED."""
        self.flood(grid, sources, until=crowd, most=CELLS_PER_MEMBER * len(crowd) + SPARE_CELLS)
        return self.cost_of(crowd)

    def cost_of(self, cells: ArrayLike) -> Ints:
        """In hundredths of a cell; final only for the cells that the flood returned."""
        return self.scratch.cost.take(np.asarray(cells, np.int32))

    def trace(self, grid: Grid, cell: int) -> Ints:
        """The cells from this one back to the flood's source."""
        way = np.empty(int(self.scratch.cost[cell]) // STRAIGHT + 1, np.int32)
        return way[: _trace(grid, self.scratch, int(cell), way)]

    def sources_of(self, grid: Grid, cells: ArrayLike) -> Ints:
        """The source that each of these cells was reached from."""
        return np.array([self.trace(grid, cell)[-1] for cell in _flat(cells)], np.int32)

    def way(self, grid: Grid, source: int, target: int) -> Ints | None:
        """The best natural way, with both its ends."""
        if self.flood(grid, [source], until=[target], natural=True)[-1] != target:
            return None
        return self.trace(grid, target)[::-1]


def _flat(cells: ArrayLike) -> Ints:
    return np.array(cells, np.int32).ravel()


@inlined
def octile(grid: Grid, source: int, target: int) -> int:
    """The cost between two cells on open, level ground."""
    dx = abs(source % grid.width - target % grid.width)
    dy = abs(source // grid.width - target // grid.width)
    return STRAIGHT * max(dx, dy) + (DIAGONAL - STRAIGHT) * min(dx, dy)


@kernel
def tidy(work: FloodScratch) -> None:
    """Forget the latest search."""
    for index in range(1, work.seen[0] + 1):
        work.cost[work.seen[index]], work.marks[work.seen[index]] = UNREACHED, 0
    work.seen[0] = 0
    heap.clear(work.heap)


@inlined
def note(work: FloodScratch, cell: int, cost: int, direction: int) -> None:
    """The cell was reached at this cost, by a move in this direction."""
    if work.cost[cell] == UNREACHED:
        work.seen[0] += 1
        work.seen[work.seen[0]] = cell
    work.cost[cell], work.came[cell] = cost, direction


@entry
def _flood(
    grid: Grid, work: FloodScratch, rule: FloodRule, sources: Ints, until: Ints, barred: Ints
) -> int:
    tidy(work)
    wanted = 0
    for cell in until:
        wanted += not work.marks[cell]
        work.marks[cell] = WANTED
    for cell in barred:
        work.marks[cell] |= BARRED
    target = until[0] + 0 if wanted == 1 and rule.natural else -1
    for cell in sources:
        if work.cost[cell]:
            _reach(grid, work, cell + 0, cell - cell, NO_DIRECTION, target)
    count = 0
    while count < rule.most and not heap.is_empty(work.heap):
        cell = heap.pop(work.heap) & (1 << CELL_BITS) - 1
        if work.marks[cell] & SETTLED:
            continue
        work.marks[cell] |= SETTLED
        work.settled[count] = cell
        count += 1
        if work.marks[cell] & WANTED:
            wanted -= 1
            if wanted == 0:
                break
        _expand(grid, work, rule, cell, target)
    for cell in until:
        work.marks[cell] = 0
    for cell in barred:
        work.marks[cell] = 0
    return count


@inlined
def _expand(grid: Grid, work: FloodScratch, rule: FloodRule, cell: int, target: int) -> None:
    for direction in range(rule.directions):
        other = neighbour(grid, cell, direction)
        if rule.backward:
            # An index that wraps round a row's end is harmless: nothing may move off the map.
            if not (0 <= other < len(grid.moves) and may_move(grid, other, direction ^ 2)):
                continue
        elif not may_move(grid, cell, direction):
            continue
        if work.marks[np.uint64(other)] & (BARRED | SETTLED):
            continue
        cost = work.cost[cell] + (STRAIGHT if direction < STRAIGHT_DIRECTIONS else DIAGONAL)
        if rule.natural:
            cost += int(STRAIGHT * (SLOPE_SLOWING + SLOPE_DISLIKE) * climb_cells(grid, cell, other))
            cost += TURN * (work.came[cell] != direction)
        if cost < work.cost[np.uint64(other)] and cost <= rule.limit:
            _reach(grid, work, other, cost, direction, target)


@inlined
def _reach(
    grid: Grid, work: FloodScratch, cell: int, cost: int, direction: int, target: int
) -> None:
    if not heap.has_room(work.heap, 1):
        return
    note(work, cell, cost, direction)
    estimate = cost + (octile(grid, cell, target) if target >= 0 else 0)
    heap.push(work.heap, estimate << CELL_BITS | cell)


@entry
def _trace(grid: Grid, work: FloodScratch, cell: int, way: Ints) -> int:
    way[0], count = cell, 1
    while work.came[cell] != NO_DIRECTION:
        cell = neighbour(grid, cell, work.came[cell] ^ 2)
        way[count] = cell
        count += 1
    return count
