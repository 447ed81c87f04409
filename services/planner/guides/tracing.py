"""From a curve to a guide: the cells nearest to it, and a way round what is not walkable."""

import math

from sketchpath.protocol.arrays import Floats, Ints
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world.grid import (
    NO_DIRECTION,
    Grid,
    direction_of,
    may_move,
    neighbour,
)
from sketchpath.services.common.world.grid_search import UNREACHED
from sketchpath.services.planner.guides.rows import AT_X, AT_Y, PASSED, cell_at, finish, put
from sketchpath.services.planner.guides.shortest import (
    LONGEST_STRING_CELLS,
    NO_WAY,
    WayFinder,
    append_way,
)

RUN_UP_ROWS, RUN_OUT_POINTS = 2, 4  # a way round leaves the curve early, and rejoins it late
BRIDGE_EXPANSIONS = 150  # and as many again for each point that is left out


@entry
def trace(
    grid: Grid, finder: WayFinder, points: Floats, passed: Ints, passes: int, guide: Ints
) -> int:
    """Returns the guide's length, or NO_WAY. The first and last points are on walkable cells."""
    x, y = _nearest(points[0, 0]), _nearest(points[0, 1])
    put(guide, 0, x, y, passed[0] + 0, points[0, 0] - x, points[0, 1] - y)
    count, kept, point, last = 1, 1, 1, len(points) - 1
    while count + LONGEST_STRING_CELLS < len(guide):
        point, x, y, off_x, off_y = next_cell(points, point, x, y)
        if point > last:
            break
        longer = _append_step(grid, guide, count, x, y)
        if longer != NO_WAY:
            count = longer
            put(guide, count - 1, x, y, passed[point] + 0, off_x, off_y)
            continue
        count, point = _bridge(grid, finder, points, point, guide, max(count - RUN_UP_ROWS, kept))
        if count == NO_WAY:
            return NO_WAY
        x, y, kept = guide[count - 1, AT_X] + 0, guide[count - 1, AT_Y] + 0, count
        guide[count - 1, PASSED], point = passed[point], point + 1
    x, y = _nearest(points[last, 0]), _nearest(points[last, 1])
    count = append_way(grid, finder, guide, count, y * grid.width + x, UNREACHED + 0 * x)
    if count != NO_WAY and cell_at(grid, guide, count - 1) == y * grid.width + x:
        put(guide, count - 1, x, y, passed[last] + 0, points[last, 0] - x, points[last, 1] - y)
        finish(grid, guide[:count], passes)
        return count
    return NO_WAY


@kernel
def next_cell(points: Floats, point: int, x: int, y: int) -> tuple[int, int, int, float, float]:
    """Where the curve, from this point on, is first a whole row or column away from a cell.

    Returns the point after that place, its cell, and the offset from the cell to the curve.
    """
    while point < len(points):
        to_x, to_y = points[point, 0] - x, points[point, 1] - y
        if max(abs(to_x), abs(to_y)) >= 1 - 1e-6:
            dx, dy = (
                points[point, 0] - points[point - 1, 0],
                points[point, 1] - points[point - 1, 1],
            )
            back = min(max(_overshoot(to_x, dx), _overshoot(to_y, dy)), 1.0)
            at_x, at_y = to_x - back * dx, to_y - back * dy
            step_x, step_y = min(max(_nearest(at_x), -1), 1), min(max(_nearest(at_y), -1), 1)
            across = ((at_y - step_y) * dx - (at_x - step_x) * dy) / max(dx * dx + dy * dy, 1e-12)
            return point, x + step_x, y + step_y, -across * dy, across * dx
        point += 1
    return point, x, y, 0.0, 0.0


@inlined
def _overshoot(offset: float, change: float) -> float:
    """The share of a segment that lies beyond one cell's distance, along one axis."""
    return (abs(offset) - 1) / abs(change) if abs(offset) > 1 and offset * change > 0 else 0.0


@inlined
def _nearest(value: float) -> int:
    return math.floor(value + 0.5)


@kernel
def _append_step(grid: Grid, guide: Ints, count: int, x: int, y: int) -> int:
    """The guide's length with a last row for this cell, which is left to be filled; or NO_WAY."""
    cell = cell_at(grid, guide, count - 1)
    dx, dy = x - guide[count - 1, AT_X], y - guide[count - 1, AT_Y]
    if direction_of(dx, dy) != NO_DIRECTION and may_move(grid, cell, direction_of(dx, dy)):
        return count + 1
    for across in range(2 if dx and dy else 0):
        first_x, first_y = dx * across, dy * (1 - across)
        first, second = direction_of(first_x, first_y), direction_of(dx - first_x, dy - first_y)
        if may_move(grid, cell, first) and may_move(grid, neighbour(grid, cell, first), second):
            passed = guide[count - 1, PASSED] + 0
            put(guide, count, x - dx + first_x, y - dy + first_y, passed, 0.0, 0.0)
            return count + 2
    return NO_WAY


@kernel
def _bridge(
    grid: Grid, finder: WayFinder, points: Floats, point: int, guide: Ints, count: int
) -> tuple[int, int]:
    """To the next point of the curve that is near by foot. Returns the length, and that point."""
    last, height, calm, first = len(points) - 1, len(grid.moves) // grid.width, 0, point
    while True:
        x, y = _nearest(points[point, 0]), _nearest(points[point, 1])
        is_free = 0 <= x < grid.width and 0 <= y < height and grid.standable[y * grid.width + x]
        calm = calm + 1 if is_free else 0
        if calm > RUN_OUT_POINTS or point == last:
            most = UNREACHED if point == last else BRIDGE_EXPANSIONS * (1 + point - first)
            longer = append_way(grid, finder, guide, count, y * grid.width + x, most)
            if longer != NO_WAY or point == last:
                return longer, point
            calm = 0
        point += 1
