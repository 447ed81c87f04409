"""Straight at the goal, until something is in the way."""

from sketchpath.protocol.arrays import Ints
from sketchpath.services.behaviour.scouts.lines import offset, sign, step_on
from sketchpath.services.behaviour.scouts.mind import (
    GOAL,
    HERE,
    OBSTRUCTED,
    ORIGIN,
    STEPS,
    Mind,
    goes_on,
    take,
)
from sketchpath.services.common.jit.kernels import entry, inlined
from sketchpath.services.common.world.grid import Grid, direction_of, may_move

WITH_DIAGONALS, WITHOUT_DIAGONALS, BRESENHAM = range(3)


@entry
def walk(grid: Grid, mind: Mind, manner: int, way: Ints) -> int:
    count = 0
    while goes_on(mind, way, count):
        direction = _choose(grid, mind, manner)
        is_free = may_move(grid, mind.notes[HERE], direction)
        count = take(grid, mind, direction if is_free else OBSTRUCTED, way, count)
    return count


@inlined
def towards(grid: Grid, cell: int, goal: int) -> int:
    """One nearer in x, and one nearer in y."""
    dx, dy = offset(grid, cell, goal)
    return direction_of(sign(dx), sign(dy))


@inlined
def _choose(grid: Grid, mind: Mind, manner: int) -> int:
    notes = mind.notes
    if manner == BRESENHAM:
        return step_on(grid, notes[ORIGIN], notes[GOAL], notes[STEPS])
    dx, dy = offset(grid, notes[HERE], notes[GOAL])
    if manner == WITHOUT_DIAGONALS and dx and dy:  # x and y take turns
        return direction_of(0, sign(dy)) if notes[STEPS] & 1 else direction_of(sign(dx), 0)
    return towards(grid, notes[HERE], notes[GOAL])
