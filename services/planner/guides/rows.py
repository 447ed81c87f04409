"""A guide's rows. Each cell is a legal step from the one before it.

The cells stand for a curve. A row's aim is the offset from its cell to that curve.
"""

import numpy as np

from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.plans import AIMS_PER_CELL
from sketchpath.services.common.jit.kernels import inlined, kernel
from sketchpath.services.common.world.grid import (
    DIRECTIONS,
    DX,
    DY,
    SLOPE_SLOWING,
    STRAIGHT_DIRECTIONS,
    Grid,
    climb_cells,
    direction_of,
    effort_between,
    may_move,
)
from sketchpath.services.common.world.grid_search import DIAGONAL, STRAIGHT

# LEFT is what remains to walk, in hundredths of a level cell. PASSED is as a plan's progress.
AT_X, AT_Y, LEFT, PASSED, OFF_X, OFF_Y = range(6)
GUIDE_COLUMNS = 6

MOST_AIM = int(0.6 * AIMS_PER_CELL)
MOST_AIM_NEAR_A_WALL = int(0.25 * AIMS_PER_CELL)  # a body must round a corner when its plan does
MOST_AIM_AT_A_WALL = int(0.05 * AIMS_PER_CELL)


def new_guide(rows: int) -> Ints:
    return np.empty((rows, GUIDE_COLUMNS), np.int32)


def cells_of(grid: Grid, guide: Ints) -> Ints:
    return np.asarray(guide[:, AT_Y] * grid.width + guide[:, AT_X])


@inlined
def cell_at(grid: Grid, guide: Ints, row: int) -> int:
    cell: int = guide[row, AT_Y] * grid.width + guide[row, AT_X]
    return cell


@inlined
def direction_from(guide: Ints, row: int) -> int:
    return direction_of(
        guide[row + 1, AT_X] - guide[row, AT_X], guide[row + 1, AT_Y] - guide[row, AT_Y]
    )


@inlined
def put(guide: Ints, row: int, x: int, y: int, passed: int, off_x: float, off_y: float) -> None:
    guide[row, AT_X], guide[row, AT_Y], guide[row, PASSED] = x, y, passed
    guide[row, OFF_X], guide[row, OFF_Y] = int(off_x * AIMS_PER_CELL), int(off_y * AIMS_PER_CELL)


@kernel
def finish(grid: Grid, guide: Ints, passes: int) -> None:
    """Fill in what is left to walk, and round the curve by so many passes of smoothing."""
    last = len(guide) - 1
    guide[last, LEFT] = 0
    for row in range(last - 1, -1, -1):
        length = STRAIGHT if direction_from(guide, row) < STRAIGHT_DIRECTIONS else DIAGONAL
        climb = climb_cells(grid, cell_at(grid, guide, row), cell_at(grid, guide, row + 1))
        effort = effort_between(grid, cell_at(grid, guide, row), cell_at(grid, guide, row + 1))
        guide[row, LEFT] = guide[row + 1, LEFT] + int(
            effort * (length + STRAIGHT * SLOPE_SLOWING * climb)
        )
    for _ in range(passes):
        before_x, before_y = _point(guide, 0 * last)
        for row in range(1, last):
            (x, y), (after_x, after_y) = _point(guide, row), _point(guide, row + 1)
            back = guide[row - 1, LEFT] - guide[row, LEFT]
            share = back / (guide[row - 1, LEFT] - guide[row + 1, LEFT])
            guide[row, OFF_X], guide[row, OFF_Y] = bounded(
                grid,
                cell_at(grid, guide, row),
                guide[row, OFF_X] + int((before_x + share * (after_x - before_x) - x) / 2),
                guide[row, OFF_Y] + int((before_y + share * (after_y - before_y) - y) / 2),
            )
            before_x, before_y = x, y


@inlined
def bounded(grid: Grid, cell: int, x: int, y: int) -> tuple[int, int]:
    """An aim, kept near its cell and off the walls beside it."""
    x, y = min(max(x, -MOST_AIM), MOST_AIM), min(max(y, -MOST_AIM), MOST_AIM)
    if grid.moves[np.uint64(cell)] == 255:
        return x, y
    most = MOST_AIM_NEAR_A_WALL
    x, y = min(max(x, -most), most), min(max(y, -most), most)
    for direction in range(DIRECTIONS):
        over_x = x * DX[direction] - MOST_AIM_AT_A_WALL
        over_y = y * DY[direction] - MOST_AIM_AT_A_WALL
        if not may_move(grid, cell, direction):
            if over_x > 0 and (DY[direction] == 0 or over_x <= over_y):
                x -= over_x * DX[direction]
            elif over_y > 0 and (DX[direction] == 0 or over_y < over_x):
                y -= over_y * DY[direction]
    return x, y


@inlined
def _point(guide: Ints, row: int) -> tuple[int, int]:
    x = guide[row, AT_X] * AIMS_PER_CELL + guide[row, OFF_X]
    return x, guide[row, AT_Y] * AIMS_PER_CELL + guide[row, OFF_Y]
