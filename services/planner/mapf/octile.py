"""Shortest routes for one agent: eight directions, diagonals of sqrt 2, and no corner cutting.

Both methods are one A* over a table of how far a step goes in each direction. Plain A* always
goes one cell. Jump point search goes on to the next cell where a shortest route may have to turn,
and leaves out the directions that another route of the same length covers (Harabor and Grastien,
"Improving Jump Point Search", 2014).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs
from sketchpath.services.common.jit import heap
from sketchpath.services.common.jit.kernels import entry, inlined

# Clockwise from east, so the odd directions are the diagonals.
DIRECTIONS = 8
ACROSS = np.array([1, 1, 0, -1, -1, -1, 0, 1])
DOWN = np.array([0, 1, 1, 1, 0, -1, -1, -1])
AT_START = DIRECTIONS  # in place of the direction by which a cell was reached
DIAGONAL = math.sqrt(2)

# A heap key is the least possible length in fixed point, then the cell.
CELL_BITS, KEY_UNITS = 25, 2**13
CELL_MASK = 2**CELL_BITS - 1
BATCH = 128  # queries a call: a kernel cannot be interrupted
QUERY, HEADING = range(2)  # columns of `labels`


class Field(NamedTuple):
    """The map with a border of walls, flattened."""

    free: Bools
    width: int
    # [cell, direction] -> cells to the next stop; if there is none, minus the cells to the wall.
    reach: NDArray[np.int16]
    jumps: bool


class OctileSearch(NamedTuple):
    frontier: Longs
    lengths: Floats  # cell -> the shortest way found to it
    labels: Ints  # cell -> the query that last reached it, and in which direction
    closed: Ints  # cell -> the query that last expanded it


METHODS = {"jps": True, "astar": False}  # name -> whether it jumps


def route_lengths(free: Bools, starts: Ints, goals: Ints, method: str) -> list[float | None]:
    """None where the start or the goal is a wall, or walls part them."""
    bordered = np.pad(free, 1)
    cells, width = bordered.size, bordered.shape[1]
    field = Field(bordered.ravel(), width, np.zeros((cells, DIRECTIONS), np.int16), METHODS[method])
    _measure_reach(field)
    # No corner may be cut, so a diagonal joins nothing that straight steps do not.
    parts = ndimage.label(bordered)[0].ravel()
    search = OctileSearch(
        heap.new_heap(DIRECTIONS * int(free.sum())),
        np.empty(cells),
        np.zeros((cells, 2), np.int32),
        np.zeros(cells, np.int32),
    )
    ends = (np.stack([starts, goals], axis=1).astype(np.int64) + 1) @ np.array([1, width])
    joined = (parts[ends[:, 0]] == parts[ends[:, 1]]) & (parts[ends[:, 0]] != 0)
    queries, lengths = np.flatnonzero(joined), np.full(len(ends), np.nan)
    for first in range(0, len(queries), BATCH):
        _answer(field, search, ends, queries[first : first + BATCH], lengths)
    return [None if math.isnan(length) else length for length in lengths.tolist()]


def warm_up() -> None:
    point = np.zeros((1, 2), np.int32)
    route_lengths(np.ones((1, 1), np.bool_), point, point, "jps")


@entry
def _measure_reach(field: Field) -> None:
    cells = len(field.free)
    for direction in 0, 2, 4, 6, 1, 3, 5, 7:  # diagonals depend on the straight directions
        offset = _offset(field, direction)
        for index in range(cells):
            cell = cells - 1 - index if offset > 0 else index
            if field.free[cell] and _may_step(field, cell, direction):
                beyond = field.reach[cell + offset, direction]
                if not field.jumps or _is_stop(field, cell + offset, direction):
                    field.reach[cell, direction] = 1
                else:
                    field.reach[cell, direction] = beyond + 1 if beyond > 0 else beyond - 1


@inlined
def _offset(field: Field, direction: int) -> int:
    offset: int = DOWN[direction & 7] * field.width + ACROSS[direction & 7]
    return offset


@inlined
def _may_step(field: Field, cell: int, direction: int) -> bool:
    across, down = ACROSS[direction], DOWN[direction] * field.width
    free = field.free
    return bool(free[cell + across] and free[cell + down] and free[cell + across + down])


@inlined
def _is_stop(field: Field, cell: int, direction: int) -> bool:
    if direction & 1:
        reach = field.reach
        return bool(reach[cell, direction - 1] > 0 or reach[cell, (direction + 1) & 7] > 0)
    return _opens(field, cell, direction, direction - 2) or _opens(
        field, cell, direction, direction + 2
    )


@inlined
def _opens(field: Field, cell: int, heading: int, side: int) -> bool:
    """Whether a wall on that side has just ended."""
    beside = cell + _offset(field, side)
    return bool(field.free[beside] and not field.free[beside - _offset(field, heading)])


@entry
def _answer(
    field: Field, search: OctileSearch, ends: Longs, queries: Longs, lengths: Floats
) -> None:
    for index in range(len(queries)):
        row = queries[index]
        lengths[row] = _shortest(field, search, ends[row, 0], ends[row, 1], row + 1)


@inlined
def _shortest(field: Field, search: OctileSearch, start: int, goal: int, query: int) -> float:
    search.lengths[start] = 0
    search.labels[start, QUERY], search.labels[start, HEADING] = query, AT_START
    heap.clear(search.frontier)
    heap.push(search.frontier, start)
    while not heap.is_empty(search.frontier):
        cell = heap.pop(search.frontier) & CELL_MASK
        if cell == goal:
            break
        if search.closed[cell] != query:
            search.closed[cell] = query
            _expand(field, search, cell, goal, query)
    length: float = search.lengths[goal]
    return length


@inlined
def _turns(field: Field, cell: int, heading: int) -> tuple[int, int]:
    """The first and the last direction worth trying."""
    if heading == AT_START or not field.jumps:
        return 0, DIRECTIONS - 1
    if heading & 1:
        return heading - 1, heading + 1
    left, right = heading - 2, heading + 2
    return (
        left if _opens(field, cell, heading, left) else heading,
        right if _opens(field, cell, heading, right) else heading,
    )


@inlined
def _expand(field: Field, search: OctileSearch, cell: int, goal: int, query: int) -> None:
    across = goal % field.width - cell % field.width
    down = goal // field.width - cell // field.width
    first, last = _turns(field, cell, search.labels[cell, HEADING] + 0)
    for turn in range(first, last + 1):
        direction = turn & 7
        cells = _stride(field.reach[cell, direction] + 0, direction, across, down)
        if cells <= 0:
            continue
        target = cell + cells * _offset(field, direction)
        length = search.lengths[cell] + cells * (DIAGONAL if direction & 1 else 1.0)
        if search.labels[target, QUERY] != query or length < search.lengths[target] - 1 / KEY_UNITS:
            search.lengths[target] = length
            search.labels[target, QUERY], search.labels[target, HEADING] = query, direction
            wide, tall = (
                abs(across - cells * ACROSS[direction]),
                abs(down - cells * DOWN[direction]),
            )
            least = length + max(wide, tall) + (DIAGONAL - 1) * min(wide, tall)
            heap.push(search.frontier, int(least * KEY_UNITS) << CELL_BITS | target)


@inlined
def _stride(reach: int, direction: int, across: int, down: int) -> int:
    """How far to go: to the next stop, but not past the goal or, diagonally, its row or column."""
    along_x, along_y = across * ACROSS[direction], down * DOWN[direction]
    if direction & 1:
        level = min(along_x, along_y)
    else:
        level = along_x + along_y if along_x + along_y == abs(across) + abs(down) else 0
    return int(level) if 0 < level <= abs(reach) else reach
