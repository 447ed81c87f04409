"""Obstacle tracing: along the line of sight, and round what is on it until the line is met again.

It arrives whenever a way exists. As no corner is cut, straight steps reach all that can be reached,
so walls are followed by those, and each diagonal of the line counts with the cell beside it. The
line is then unbroken, and the rim of an obstacle must meet it beyond the place where it was left,
unless the obstacle parts the scout from the goal. In that case the scout comes right round.
"""

from sketchpath.protocol.arrays import Ints
from sketchpath.services.behaviour.scouts.lines import offset, point_on, span, xy
from sketchpath.services.behaviour.scouts.mind import (
    BEST,
    HAND,
    HEADING,
    HERE,
    LAP,
    LEG,
    NO_WAY,
    ORIGIN,
    Mind,
    goes_on,
    take,
)
from sketchpath.services.common.documents.scouting import NOWHERE
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world.grid import (
    DX,
    DY,
    NO_DIRECTION,
    STRAIGHT_DIRECTIONS,
    Grid,
    direction_of,
    may_move,
)

LEFT, NO_HAND, RIGHT = -1, 0, 1  # quarter turns, clockwise


@entry
def walk(grid: Grid, mind: Mind, legs: Ints, way: Ints) -> int:
    """To each of `legs` in turn. The last is the goal."""
    notes, count = mind.notes, 0
    while goes_on(mind, way, count):
        while notes[HERE] == legs[notes[LEG]]:
            notes[ORIGIN], notes[LEG], notes[HAND] = notes[HERE], notes[LEG] + 1, NO_HAND
        count = take(grid, mind, _choose(grid, mind, legs[notes[LEG]] + 0), way, count)
    return count


@inlined
def _choose(grid: Grid, mind: Mind, end: int) -> int:
    notes, here = mind.notes, mind.notes[HERE]
    onward = _along_line(grid, notes[ORIGIN], end, here)
    dx, dy = offset(grid, notes[ORIGIN], here)
    progress = abs(dx) + abs(dy)
    if notes[HAND] != NO_HAND and (onward == NO_DIRECTION or progress <= notes[BEST]):
        return _along_wall(grid, mind)
    notes[HAND] = NO_HAND
    if onward >= STRAIGHT_DIRECTIONS and not may_move(grid, here, onward):
        onward = direction_of(DX[onward], 0)
    if may_move(grid, here, onward):
        return onward
    notes[HAND] = _hand_for(grid, here, end, onward)
    notes[HEADING], notes[BEST], notes[LAP] = (onward - notes[HAND]) & 3, progress, NOWHERE
    return _along_wall(grid, mind)


@kernel
def _along_line(grid: Grid, origin: int, end: int, cell: int) -> int:
    """The way on from this cell, or NO_DIRECTION if it is not on the line."""
    (x, y), index = xy(grid, cell), span(grid, origin, cell)
    for step in range(max(index - 1, 0), min(index + 1, span(grid, origin, end))):
        from_x, from_y = point_on(grid, origin, end, step)
        to_x, to_y = point_on(grid, origin, end, step + 1)
        if y == from_y and (x == from_x or (x == to_x and y != to_y)):
            return direction_of(to_x - x, to_y - y)
    return NO_DIRECTION


@inlined
def _hand_for(grid: Grid, cell: int, end: int, blocked: int) -> int:
    """It turns to the side that the line leans to, if it can, and has the wall on the other."""
    right, left = (blocked + RIGHT) & 3, (blocked + LEFT) & 3
    if may_move(grid, cell, right) != may_move(grid, cell, left):
        return LEFT if may_move(grid, cell, right) else RIGHT
    dx, dy = offset(grid, cell, end)
    return LEFT if dx * DX[right] + dy * DY[right] >= 0 else RIGHT


@inlined
def _along_wall(grid: Grid, mind: Mind) -> int:
    notes, here = mind.notes, mind.notes[HERE]
    for turns in range(STRAIGHT_DIRECTIONS):
        direction: int = (notes[HEADING] + notes[HAND] * (1 - turns)) & 3
        if may_move(grid, here, direction):
            move = here * STRAIGHT_DIRECTIONS + direction
            if move == notes[LAP]:
                break
            if notes[LAP] == NOWHERE:
                notes[LAP] = move
            notes[HEADING] = direction
            return direction
    return NO_WAY
