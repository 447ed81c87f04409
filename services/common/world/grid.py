"""The ground as agents of one size and way of moving see it, and the rules of a step.

A cell is numbered y * width + x, and an agent is "on" the top left cell of its footprint.
Agents step in 8 directions and never cut a corner. A step may cover no new closed cell, so an
agent can leave a cell that closed under it. It may cover a new fenced cell only if it touches a
fence already, so an agent can walk out of a fence.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.protocol.arrays import Bools, Bytes, Ints, Singles
from sketchpath.protocol.plans import Z_PER_CELL
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.jit.kernels import entry, inlined, kernel

OPEN, FENCED, CLOSED, NEVER = range(4)  # a cell's condition; NEVER is closed in the map itself

# The four straight directions come first, and direction ^ 2 is the opposite one.
DX = np.array([1, 0, -1, 0, 1, -1, -1, 1])
DY = np.array([0, 1, 0, -1, 1, 1, -1, -1])
STRAIGHT_DIRECTIONS, DIRECTIONS = 4, 8
NO_DIRECTION = 8
DIRECTION_OF = np.array([6, 3, 7, 2, NO_DIRECTION, 0, 5, 1, 4])  # by 3 * (dy + 1) + dx + 1

SLOPE_SLOWING = 1.0  # a cell of climb or descent takes as long as this many cells of level ground


class Grid(NamedTuple):
    width: int
    size: int
    layer: int  # added to a cell's number in the reservation table
    standable: Bools
    moves: Bytes  # a bit for each direction that may be taken from here
    z: Ints
    efforts: Singles = np.zeros(0, np.float32)  # by cell, a step's time is multiplied by this
    least_effort: float = 1.0


def build_grid(conditions: Bytes, z: Ints, size: int, layer: int) -> Grid:
    """`conditions` and `z` are indexed [y, x]."""
    count = conditions.size
    standable, moves = np.zeros(count, np.bool_), np.zeros(count, np.uint8)
    grid = Grid(conditions.shape[1], size, layer, standable, moves, z.ravel())
    _fill(grid, conditions)
    return grid


def bar(grid: Grid, moves: Ints) -> None:
    """Close these (x, y, x, y) between neighbours, in both directions."""
    for source, target in (moves[:, :2], moves[:, 2:]), (moves[:, 2:], moves[:, :2]):
        dx, dy = (target - source).T
        bits = (1 << DIRECTION_OF[3 * (dy + 1) + dx + 1]).astype(np.uint8)
        np.bitwise_and.at(grid.moves, cells_at(grid, source), ~bits)


def cells_at(grid: Grid, xy: ArrayLike) -> Ints:
    x, y = np.asarray(xy).T
    return np.asarray(y * grid.width + x, np.int32)


def places_of(grid: Grid, cells: ArrayLike) -> Ints:
    y, x = np.divmod(np.asarray(cells, np.int32), grid.width)
    return np.stack([x, y], axis=-1)


def cells_under(grid: Grid, points: ArrayLike) -> Ints:
    """The cells that put an agent's centre nearest to these points, kept within the map."""
    corner = np.floor(np.asarray(points) - (grid.size - 1) / 2 + 0.5)
    most = np.maximum([grid.width - grid.size, len(grid.moves) // grid.width - grid.size], 0)
    return cells_at(grid, corner.clip(0, most))


def footprints(grid: Grid, cells: ArrayLike) -> Ints:
    """For each cell, a row of the cells that an agent on it covers."""
    offsets = np.add.outer(np.arange(grid.size) * grid.width, np.arange(grid.size)).ravel()
    return np.asarray(np.add.outer(np.asarray(cells), offsets), np.int32)


def touches(grid: Grid, cells: ArrayLike, region: ArrayLike) -> Bools:
    """For each cell, whether an agent on it covers any of the region."""
    return np.asarray(np.isin(footprints(grid, cells), region).any(axis=1))


def pace_of(speed: float) -> float:
    """Ticks for a cell of level ground."""
    return TICKS_PER_SECOND / speed


@inlined
def may_move(grid: Grid, cell: int, direction: int) -> bool:
    return bool(grid.moves[np.uint64(cell)] >> direction & 1)


@inlined
def neighbour(grid: Grid, cell: int, direction: int) -> int:
    found: int = cell + DY[np.uint64(direction)] * grid.width + DX[np.uint64(direction)]
    return found


@inlined
def direction_of(dx: int, dy: int) -> int:
    """NO_DIRECTION unless this is a step to a neighbouring cell."""
    if abs(dx) > 1 or abs(dy) > 1:
        return NO_DIRECTION
    found: int = DIRECTION_OF[3 * (dy + 1) + dx + 1]
    return found


@kernel
def direction_between(grid: Grid, source: int, target: int) -> int:
    dx = target % grid.width - source % grid.width
    return direction_of(dx, target // grid.width - source // grid.width)


@inlined
def climb_cells(grid: Grid, source: int, target: int) -> float:
    climb: float = abs(grid.z[np.uint64(target)] - grid.z[np.uint64(source)]) / Z_PER_CELL
    return climb


@inlined
def step_ticks(pace: float, direction: int, climb: float) -> int:
    length = 1.0 if direction < STRAIGHT_DIRECTIONS else math.sqrt(2)
    return math.ceil(pace * (length + SLOPE_SLOWING * climb) * (1 - 1e-7))


@inlined
def effort_between(grid: Grid, source: int, target: int) -> float:
    """A kind that is equally quick on every surface has no efforts."""
    if not len(grid.efforts):
        return 1.0
    return (float(grid.efforts[np.uint64(source)]) + float(grid.efforts[np.uint64(target)])) / 2


@inlined
def ticks_between(grid: Grid, pace: float, direction: int, source: int, target: int) -> int:
    pace *= effort_between(grid, source, target)
    return step_ticks(pace, direction, climb_cells(grid, source, target))


@entry
def close_off(grid: Grid, cells: Ints) -> None:
    """No step may cover these cells any more, or cut their corners."""
    height = len(grid.moves) // grid.width
    for cell in cells:
        for part in range(grid.size * grid.size):
            left, top = cell % grid.width - part % grid.size, cell // grid.width - part // grid.size
            if left < 0 or top < 0:
                continue
            grid.standable[top * grid.width + left] = False
            for direction in range(DIRECTIONS):
                x, y = left - DX[direction], top - DY[direction]
                if 0 <= x < grid.width and 0 <= y < height:
                    barred = 1 << direction
                    if direction < STRAIGHT_DIRECTIONS:  # and the diagonal on each side of it
                        barred |= 16 << direction | 16 << (direction + 3) % 4
                    grid.moves[y * grid.width + x] &= 255 ^ barred


@inlined
def _worst(conditions: Bytes, size: int, x: int, y: int, from_x: int, from_y: int) -> int:
    """The worst condition under the footprint at (x, y) and not under that at (from_x, from_y)."""
    if x < 0 or y < 0 or x + size > conditions.shape[1] or y + size > conditions.shape[0]:
        return NEVER
    worst = OPEN
    for row in range(y, y + size):
        for column in range(x, x + size):
            if not (0 <= column - from_x < size and 0 <= row - from_y < size):
                worst = max(worst, conditions[row, column] + 0)
    return worst


@kernel
def _touches_fence(conditions: Bytes, size: int, x: int, y: int) -> bool:
    for row in range(y, y + size):
        for column in range(x, x + size):
            if conditions[row, column] == FENCED:
                return True
    return False


@entry
def _fill(grid: Grid, conditions: Bytes) -> None:
    size = grid.size
    for y in range(conditions.shape[0]):
        for x in range(conditions.shape[1]):
            here = _worst(conditions, size, x, y, -size, -size)
            if here == NEVER:
                continue
            allowed = FENCED if here != OPEN and _touches_fence(conditions, size, x, y) else OPEN
            moves = 0
            for direction in range(DIRECTIONS):
                if direction >= STRAIGHT_DIRECTIONS:
                    across = direction_of(DX[direction], 0)
                    along = direction_of(0, DY[direction])
                    if not (moves >> across & 1 and moves >> along & 1):
                        continue
                if _worst(conditions, size, x + DX[direction], y + DY[direction], x, y) <= allowed:
                    moves |= 1 << direction
            grid.standable[y * grid.width + x] = here == OPEN
            grid.moves[y * grid.width + x] = moves
