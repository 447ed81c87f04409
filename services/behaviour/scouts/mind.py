"""What every style works with: a scout's notes, its marks on the map, and the taking of a step.

A style chooses a direction from the notes, or gives up with one of the reasons below. Its `walk`
does so until the way is full or the walk has ended, and can be called again to go on.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Bytes, Ints, Longs
from sketchpath.services.behaviour.scouts.lines import point_on, span, xy
from sketchpath.services.common.documents.scouting import (
    BLOCKED,
    CAME_SHIFT,
    FREE,
    NOWHERE,
    ON_LINE,
    SENSED,
    VISITED,
)
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world.grid import (
    STRAIGHT_DIRECTIONS,
    Grid,
    direction_between,
    neighbour,
)

# Places in the notes.
HERE, GOAL, STATUS, STEPS, DIAGONALS, SEED = range(6)
ORIGIN, LEG = 6, 7  # where its line began, and which of its legs that is
HAND, HEADING = 8, 9  # while it follows a wall: the side that the wall is on, and its last move
BEST = 10  # the most progress that it has made
LAP = 11  # a place to know again, should it come round
NOTES = 12

WALKING, ARRIVED = 0, 1
OBSTRUCTED, CIRCLING, LOST, NO_WAY, UNLINKED = range(-1, -6, -1)
REASONS = {
    OBSTRUCTED: "an obstacle is in the straight way",
    CIRCLING: "stepping aside only leads round in a circle",
    LOST: "stepping aside at random brings it no nearer",
    NO_WAY: "no way leads to the goal",
    UNLINKED: "no waypoints link it to the goal",
}
MEMORY_BITS = 255 ^ (SENSED | ON_LINE)  # what looking at a cell again leaves as it was


class Mind(NamedTuple):
    notes: Longs
    marks: Bytes  # by cell
    sight: float


def new_notes(start: int, goal: int, seed: int) -> Longs:
    notes = np.zeros(NOTES, np.int64)
    notes[[HERE, GOAL, ORIGIN, SEED, LAP]] = start, goal, start, seed, NOWHERE
    notes[STATUS] = ARRIVED if start == goal else WALKING
    return notes


@inlined
def goes_on(mind: Mind, way: Ints, count: int) -> bool:
    return bool(count < len(way) and mind.notes[STATUS] == WALKING)


@inlined
def take(grid: Grid, mind: Mind, choice: int, way: Ints, count: int) -> int:
    """Step as chosen, or give up. Returns how many cells the way now has."""
    notes = mind.notes
    if choice < 0:
        notes[STATUS] = choice
        return count
    way[count] = notes[HERE] = neighbour(grid, notes[HERE], choice)
    notes[STEPS] += 1
    notes[DIAGONALS] += choice >= STRAIGHT_DIRECTIONS
    if notes[HERE] == notes[GOAL]:
        notes[STATUS] = ARRIVED
    return count + 1


@entry
def observe_along(grid: Grid, mind: Mind, cells: Ints) -> None:
    """Observe from each of these neighbouring cells in turn."""
    for index in range(len(cells)):
        cell, before = cells[index] + 0, cells[max(index - 1, 0)] + 0
        observe(grid, mind, cell, direction_between(grid, before, cell))


@kernel
def observe(grid: Grid, mind: Mind, cell: int, came: int) -> None:
    """Mark the cell as visited, and those in sight of it as they are."""
    marks, (x, y), reach = mind.marks, xy(grid, cell), int(mind.sight)
    if not marks[cell] & VISITED:
        marks[cell] = VISITED | came << CAME_SHIFT
    for row in range(max(y - reach, 0), min(y + reach + 1, len(marks) // grid.width)):
        for column in range(max(x - reach, 0), min(x + reach + 1, grid.width)):
            if (column - x) ** 2 + (row - y) ** 2 <= mind.sight**2:
                near = row * grid.width + column
                sensed = FREE if grid.standable[near] else BLOCKED
                marks[near] = marks[near] & MEMORY_BITS | sensed
    goal = mind.notes[GOAL]
    for index in range(1, min(reach, span(grid, cell, goal)) + 1):
        column, row = point_on(grid, cell, goal, index)
        near = row * grid.width + column
        if (column - x) ** 2 + (row - y) ** 2 > mind.sight**2 or marks[near] & BLOCKED:
            break
        marks[near] |= ON_LINE
