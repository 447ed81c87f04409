"""Which agent takes which goal."""

import numpy as np

from sketchpath.protocol.arrays import Bytes, Floats, Ints, Longs
from sketchpath.services.common.jit.kernels import entry
from sketchpath.services.common.world.clearance import Body, covered
from sketchpath.services.common.world.grid import (
    DIRECTIONS,
    NO_DIRECTION,
    Grid,
    may_move,
    neighbour,
    places_of,
)
from sketchpath.services.common.world.grid_search import UNREACHED, FloodScratch, note, tidy

MOST_COMPARISONS = 4_000_000
NO_GOAL = -1


def by_rank_and_file(depths: Floats, across: Floats, lanes: Floats) -> Longs:
    """A goal for each member, front to back: the far side fills first, and the left stays left.

    In any other order early arrivals wall the rest out, and lanes cross.
    """
    bands = np.floor(depths.max() - depths + 0.01)
    goals = np.lexsort((across, bands))
    matched = np.empty(len(goals), np.int64)
    matched[np.lexsort((lanes, bands[goals]))] = goals
    return matched


def by_least_squares(grid: Grid, cells: Ints, goals: Ints) -> Longs:
    """A goal for each cell. The least sum of squared distances keeps a layout, and ways apart."""
    starts, ends = places_of(grid, cells), places_of(grid, goals)
    heading = ends.mean(axis=0) - starts.mean(axis=0)
    matched = np.empty(len(cells), np.int64)
    matched[np.argsort(starts @ heading, kind="stable")] = np.argsort(ends @ heading, kind="stable")
    _exchange(starts, ends, np.argsort(starts @ heading, kind="stable"), matched)
    return matched


@entry
def _exchange(starts: Ints, ends: Ints, order: Longs, matched: Longs) -> None:
    reach, budget, has_changed = (
        max(MOST_COMPARISONS // (8 * len(order)), 8),
        MOST_COMPARISONS,
        True,
    )
    while has_changed and budget > 0:
        has_changed = False
        for index, one in enumerate(order):
            for other in order[index + 1 : index + reach]:
                gain = 0
                for axis in range(2):
                    apart = ends[matched[one], axis] - ends[matched[other], axis]
                    gain -= (starts[one, axis] - starts[other, axis]) * apart
                if gain > 0:
                    matched[one], matched[other], has_changed = matched[other], matched[one], True
                budget -= 1


@entry
def claim_nearest(grid: Grid, work: FloodScratch, taken: Ints, marks: Bytes, goals: Ints) -> None:
    """Move each goal in turn to the nearest cell that is not taken. `marks` is left all zero."""
    body = Body(0, grid.size, 0, grid.width)
    for cell in taken:
        marks[cell] = 1
    for index in range(len(goals)):
        tidy(work)
        note(work, goals[index] + 0, 0, NO_DIRECTION)
        work.settled[0], goals[index], first, count = goals[index], NO_GOAL, 0, 1
        while first < count and goals[index] == NO_GOAL:
            cell, first, is_free = work.settled[first] + 0, first + 1, True
            for part in range(grid.size * grid.size):
                is_free = is_free and not marks[covered(body, cell, part)]
            for part in range(grid.size * grid.size * is_free):
                goals[index], marks[covered(body, cell, part)] = cell, 1
            for direction in range(DIRECTIONS * (not is_free)):
                other = neighbour(grid, cell, direction)
                if may_move(grid, cell, direction) and work.cost[other] == UNREACHED:
                    note(work, other, 0, direction)
                    work.settled[count], count = other, count + 1
    for cell in taken:
        marks[cell] = 0
    for cell in goals:
        for part in range(grid.size * grid.size * (cell != NO_GOAL)):
            marks[covered(body, cell + 0, part)] = 0
