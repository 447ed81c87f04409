"""Terrain analysis: the scout fills in a grid as it goes, and chooses its steps from that.

It prefers the neighbour on its line of sight (3), then the empty one (1) nearest to the goal. Only
with neither does it go onto a visited cell (2), and then back the way that it came: taking the
largest value would have it pace its own trail for ever. So it tries every cell, if it has to.
"""

from sketchpath.protocol.arrays import Ints
from sketchpath.services.behaviour.scouts.lines import offset
from sketchpath.services.behaviour.scouts.mind import (
    GOAL,
    HERE,
    NO_WAY,
    Mind,
    goes_on,
    observe,
    take,
)
from sketchpath.services.common.documents.scouting import CAME_SHIFT, ON_LINE, VISITED
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world.grid import (
    DIRECTIONS,
    DX,
    DY,
    NO_DIRECTION,
    Grid,
    may_move,
    neighbour,
)


@entry
def walk(grid: Grid, mind: Mind, way: Ints) -> int:
    count = 0
    while goes_on(mind, way, count):
        count = take_and_observe(grid, mind, choose(grid, mind), way, count)
    return count


@inlined
def take_and_observe(grid: Grid, mind: Mind, choice: int, way: Ints, count: int) -> int:
    count = take(grid, mind, choice, way, count)
    if choice >= 0:
        observe(grid, mind, mind.notes[HERE], choice)
    return count


@inlined
def is_new(grid: Grid, mind: Mind, direction: int) -> bool:
    """Whether the scout can step that way, onto a cell that it has not visited."""
    here = mind.notes[HERE]
    if not may_move(grid, here, direction):
        return False
    return not mind.marks[neighbour(grid, here, direction)] & VISITED


@kernel
def choose(grid: Grid, mind: Mind) -> int:
    here = mind.notes[HERE]
    dx, dy = offset(grid, here, mind.notes[GOAL])
    best, least = NO_DIRECTION, 0
    for direction in range(DIRECTIONS):
        if is_new(grid, mind, direction):
            if mind.marks[neighbour(grid, here, direction)] & ON_LINE:
                return direction
            distance = (dx - DX[direction]) ** 2 + (dy - DY[direction]) ** 2
            if best == NO_DIRECTION or distance < least:
                best, least = direction, distance
    if best != NO_DIRECTION:
        return best
    came: int = mind.marks[here] >> CAME_SHIFT
    return came ^ 2 if came != NO_DIRECTION and may_move(grid, here, came ^ 2) else NO_WAY
