"""Straight lines over cells. A line has the same cells from either end, so sight is mutual."""

from sketchpath.protocol.arrays import Bools, Ints
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world.grid import Grid, direction_of, may_move


@inlined
def xy(grid: Grid, cell: int) -> tuple[int, int]:
    y = cell // grid.width
    return cell - y * grid.width, y


@inlined
def offset(grid: Grid, source: int, target: int) -> tuple[int, int]:
    (x, y), (to_x, to_y) = xy(grid, source), xy(grid, target)
    return to_x - x, to_y - y


@inlined
def span(grid: Grid, source: int, target: int) -> int:
    """The number of steps of the line between two cells."""
    dx, dy = offset(grid, source, target)
    return max(abs(dx), abs(dy))


@inlined
def sign(number: int) -> int:
    return int(number > 0) - int(number < 0)


@inlined
def point_on(grid: Grid, source: int, target: int, index: int) -> tuple[int, int]:
    """The (x, y) after so many steps of Bresenham's line: the nearest cell, in whole numbers."""
    (x, y), (dx, dy) = xy(grid, source), offset(grid, source, target)
    steps = max(abs(dx), abs(dy), 1)
    return x + (2 * dx * index + steps) // (2 * steps), y + (2 * dy * index + steps) // (2 * steps)


@inlined
def step_on(grid: Grid, source: int, target: int, index: int) -> int:
    """The direction of the line's step from its cell with this index."""
    x, y = point_on(grid, source, target, index)
    next_x, next_y = point_on(grid, source, target, index + 1)
    return direction_of(next_x - x, next_y - y)


@kernel
def sees(grid: Grid, source: int, target: int) -> bool:
    """Whether the line between two cells can be walked."""
    x, y = xy(grid, source)
    for index in range(1, span(grid, source, target) + 1):
        next_x, next_y = point_on(grid, source, target, index)
        if not may_move(grid, y * grid.width + x, direction_of(next_x - x, next_y - y)):
            return False
        x, y = next_x, next_y
    return True


@entry
def see_each(grid: Grid, sources: Ints, targets: Ints, seen: Bools) -> None:
    for index in range(len(seen)):
        seen[index] = sees(grid, sources[index] + 0, targets[index] + 0)
