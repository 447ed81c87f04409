"""Straight at the goal, stepping aside where that cell is taken: clockwise, or at random.

Neither remembers the map, so neither can tell a dead end. The clockwise scout gives up once it is
back on a cell, since it would only do the same again. The other gives up when it gets no nearer.
"""

import numpy as np

from sketchpath.protocol.arrays import Ints
from sketchpath.services.behaviour.scouts.lines import offset
from sketchpath.services.behaviour.scouts.mind import (
    BEST,
    CIRCLING,
    GOAL,
    HERE,
    LAP,
    LOST,
    NO_WAY,
    SEED,
    STEPS,
    Mind,
    goes_on,
    take,
)
from sketchpath.services.behaviour.scouts.styles.straight import towards
from sketchpath.services.common.jit.kernels import entry, inlined
from sketchpath.services.common.world.grid import DIRECTIONS, Grid, may_move

NEXT_CLOCKWISE = np.array([4, 5, 6, 7, 1, 2, 3, 0])  # by direction, seen from above
PATIENCE_STEPS = 120


@entry
def walk(grid: Grid, mind: Mind, at_random: bool, way: Ints) -> int:
    count = 0
    while goes_on(mind, way, count):
        if not grid.moves[mind.notes[HERE]]:
            choice = NO_WAY
        else:
            choice = _at_random(grid, mind) if at_random else _clockwise(grid, mind)
        count = take(grid, mind, choice, way, count)
    return count


@inlined
def _clockwise(grid: Grid, mind: Mind) -> int:
    notes, here = mind.notes, mind.notes[HERE]
    if here == notes[LAP]:
        return CIRCLING
    # Brent's way to notice a cycle: remember one cell, and renew it at doubling intervals. They
    # count from its nearest approach, so that a long walk does not earn a long dither.
    since = _steps_since_nearest(grid, mind)
    if not since & (since - 1):
        notes[LAP] = here
    direction = towards(grid, here, notes[GOAL])
    while not may_move(grid, here, direction):
        direction = NEXT_CLOCKWISE[direction]
    return direction


@inlined
def _at_random(grid: Grid, mind: Mind) -> int:
    notes, here = mind.notes, mind.notes[HERE]
    if _steps_since_nearest(grid, mind) > PATIENCE_STEPS:
        return LOST
    direction, chance = towards(grid, here, notes[GOAL]), _mixed(notes[SEED]) + notes[STEPS]
    while not may_move(grid, here, direction):
        chance = _mixed(chance)
        direction = chance >> 32 & DIRECTIONS - 1
    return direction


@inlined
def _steps_since_nearest(grid: Grid, mind: Mind) -> int:
    """BEST holds the least squared distance so far, above the step at which it was reached."""
    notes = mind.notes
    dx, dy = offset(grid, notes[HERE], notes[GOAL])
    if not notes[BEST] or dx * dx + dy * dy < notes[BEST] >> 32:
        notes[BEST] = (dx * dx + dy * dy) << 32 | notes[STEPS]
    since: int = notes[STEPS] - (notes[BEST] & 2**32 - 1)
    return since


@inlined
def _mixed(number: int) -> int:
    """A multiply-and-shift hash. It wraps round at 64 bits."""
    number = (number + 0x1E3779B97F4A7C15) * 0x3F58476D1CE4E5B9
    return (number ^ (number >> 29 & 2**35 - 1)) * 0x14D049BB133111EB
