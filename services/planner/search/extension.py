"""Extending one agent's plan along a guide: search, pace, aim, and enter it in the proposal."""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.plans import AIMS_PER_CELL, X, Y
from sketchpath.services.common.jit.kernels import entry, kernel
from sketchpath.services.common.world.grid import Grid
from sketchpath.services.common.world.intervals import Intervals
from sketchpath.services.common.world.reservations import body_of
from sketchpath.services.planner.guides.rows import OFF_X, OFF_Y, bounded
from sketchpath.services.planner.ledger import WORK, Ledger, commit, copy_row
from sketchpath.services.planner.search.pacing import spread_waits
from sketchpath.services.planner.search.sipp import (
    AIM_X,
    AIM_Y,
    CHECKS,
    PLANNED_COLUMNS,
    TAG,
    Query,
    SippMemory,
    new_memory,
    search,
    squared_gap,
)

SMOOTHING_PASSES, SMOOTHED_ROWS = 6, 3  # round each step that is off the guide


class SearchSpace(NamedTuple):
    memory: SippMemory
    plan: Ints
    notes: Ints


def new_space(most_steps: int) -> SearchSpace:
    plan = np.empty((most_steps, PLANNED_COLUMNS), np.int32)
    return SearchSpace(new_memory(), plan, np.empty((most_steps, 3), np.int32))


@entry
def extend_along(
    grid: Grid,
    table: Intervals,
    ledger: Ledger,
    space: SearchSpace,
    slot: int,
    guide: Ints,
    query: Query,
) -> tuple[int, bool]:
    """Returns the guide's row that the agent ends beside, and whether that is as far as asked."""
    return extend(grid, table, ledger, space, slot, guide, query)


@kernel
def extend(
    grid: Grid,
    table: Intervals,
    ledger: Ledger,
    space: SearchSpace,
    slot: int,
    guide: Ints,
    query: Query,
) -> tuple[int, bool]:
    body = body_of(ledger.bodies, slot)
    copy_row(ledger.last, slot, space.plan, 0 * slot)
    room = space.plan[: 2 * len(guide) + 64]
    length, is_found = search(grid, table, body, guide, query, space.memory, room)
    ledger.counts[WORK] += space.memory.counts[CHECKS]
    plan = space.plan[:length]
    row = plan[length - 1, TAG] + 0
    if length > 1:
        spread_waits(table, body, plan, space.notes)
        _aim(grid, guide, plan, space.notes)
        commit(table, ledger, slot, plan)
    return row, is_found


@kernel
def _aim(grid: Grid, guide: Ints, plan: Ints, notes: Ints) -> None:
    """At the guide's curve. Where the plan leaves the guide, at a smooth line through its cells."""
    last, strays = len(plan) - 1, False
    for row in range(last + 1):
        notes[row, 0] = 0
    for row in range(1, last + 1):
        beside, cell = plan[row, TAG] + 0, plan[row, Y] * grid.width + plan[row, X]
        if squared_gap(guide, beside, plan[row, X] + 0, plan[row, Y] + 0) == 0:
            aim = bounded(grid, cell, guide[beside, OFF_X] + 0, guide[beside, OFF_Y] + 0)
            plan[row, AIM_X], plan[row, AIM_Y] = aim
        else:
            plan[row, AIM_X], plan[row, AIM_Y], strays = 0, 0, True
            for near in range(max(row - SMOOTHED_ROWS, 1), min(row + SMOOTHED_ROWS + 1, last)):
                notes[near, 0] = 1
    for _ in range(SMOOTHING_PASSES * strays):
        for row in range(1, last):
            if notes[row, 0]:
                cell = plan[row, Y] * grid.width + plan[row, X]
                x, y = _middle(plan, row, X + 0 * row), _middle(plan, row, Y + 0 * row)
                plan[row, AIM_X], plan[row, AIM_Y] = bounded(grid, cell, x, y)


@kernel
def _middle(plan: Ints, row: int, axis: int) -> int:
    """The aim, along one axis, that is half way to the middle of the two rows next to it."""
    aim = axis - X + AIM_X
    bend = (plan[row - 1, axis] + plan[row + 1, axis] - 2 * plan[row, axis]) * AIMS_PER_CELL
    return int((bend + plan[row - 1, aim] + plan[row + 1, aim] + 2 * plan[row, aim]) / 4)
