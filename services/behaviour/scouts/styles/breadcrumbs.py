"""Breadcrumbs: follow the trail of those who went before, and without one go by terrain analysis.

The scout takes the freshest crumb beside it. Where a leader went into a dead end and came out
again, the way on is fresher than the way in, so followers leave the dead end out. It follows only
trails that lead towards its own goal, and never onto a cell that it has visited, so a trail that
ends or misleads costs it only time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.services.behaviour.scouts.lines import span
from sketchpath.services.behaviour.scouts.mind import GOAL, HERE, Mind, goes_on
from sketchpath.services.behaviour.scouts.styles import terrain
from sketchpath.services.common.jit.kernels import entry, inlined
from sketchpath.services.common.world.grid import DIRECTIONS, NO_DIRECTION, Grid, neighbour

NEVER = 0
NEARER_TIMES = 3  # a trail is of use if it ends this many times nearer to the goal than the scout


class Crumbs(NamedTuple):
    """The latest crumb on each cell."""

    times: Longs  # when it was dropped, or NEVER
    goals: Ints  # where its scout was going


def no_crumbs(cells: int) -> Crumbs:
    return Crumbs(np.zeros(cells, np.int64), np.zeros(cells, np.int32))


def scatter(crumbs: Crumbs, cells: ArrayLike, times: ArrayLike, goals: ArrayLike) -> None:
    """Oldest first."""
    crumbs.times[np.asarray(cells)], crumbs.goals[np.asarray(cells)] = times, goals


@entry
def walk(grid: Grid, mind: Mind, crumbs: Crumbs, decayed: int, way: Ints) -> int:
    """Crumbs from the time `decayed` or before cannot be sensed."""
    count = 0
    while goes_on(mind, way, count):
        choice = _freshest(grid, mind, crumbs, max(decayed, NEVER))
        if choice == NO_DIRECTION:
            choice = terrain.choose(grid, mind)
        count = terrain.take_and_observe(grid, mind, choice, way, count)
    return count


@inlined
def _freshest(grid: Grid, mind: Mind, crumbs: Crumbs, latest: int) -> int:
    here, goal, best = mind.notes[HERE], mind.notes[GOAL], NO_DIRECTION
    distance = span(grid, here, goal)
    for direction in range(DIRECTIONS):
        if terrain.is_new(grid, mind, direction):
            cell = neighbour(grid, here, direction)
            if cell == goal:
                return direction
            if crumbs.times[cell] <= latest:
                continue
            if NEARER_TIMES * span(grid, crumbs.goals[cell] + 0, goal) < distance:
                best, latest = direction, crumbs.times[cell]
    return best
