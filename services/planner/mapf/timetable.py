"""Every agent's path, and the same by cell in an interval table."""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.services.common.jit.kernels import entry, kernel
from sketchpath.services.planner.mapf import holds
from sketchpath.services.planner.mapf.holds import (
    FOREVER,
    NOBODY,
    OWNER,
    SINCE,
    USED,
    Holds,
)
from sketchpath.services.planner.mapf.problem import costs_of

UNPLANNED = -1
# A block that doubles leaves the old ones behind, so a span can use up this many rows of the pool.
ROWS_PER_SPAN = 4


class Timetable(NamedTuple):
    table: Holds
    paths: Ints  # [agent, step] -> cell, up to the agent's cost
    costs: Longs  # agent -> the step at which it reaches its goal for good, or UNPLANNED


def new_timetable(agents: int, cells: int, steps: int, spans: int) -> Timetable:
    """For paths of fewer than `steps` steps, with room for `spans` visits to cells."""
    return Timetable(
        holds.new_holds(cells, ROWS_PER_SPAN * spans),
        np.empty((agents, steps), np.int32),
        np.full(agents, UNPLANNED, np.int64),
    )


def timetable_of(placings: Ints, cells: int, steps: int) -> Timetable:
    costs = costs_of(placings)
    visits = len(costs) + int(np.count_nonzero(placings[1:] != placings[:-1]))
    timetable = new_timetable(len(costs), cells, steps, visits)
    timetable.paths[:, : len(placings)], timetable.costs[:] = placings.T, costs
    _book_all(timetable)
    return timetable


def placings_of(timetable: Timetable) -> Ints:
    """[step, agent] -> cell."""
    costs = timetable.costs.astype(np.int32)
    steps = np.minimum(np.arange(costs.max() + 1, dtype=np.int32)[:, None], costs)
    return timetable.paths[np.arange(len(costs)), steps]


def with_room_for(timetable: Timetable, paths: int) -> Timetable:
    """The old timetable must not be used again."""
    spans = 2 * timetable.table.marks[USED] + paths * timetable.paths.shape[1]
    return timetable._replace(table=holds.repacked(timetable.table, int(ROWS_PER_SPAN * spans)))


@entry
def has_room_for(timetable: Timetable, paths: int) -> bool:
    """Whether so many paths can be booked, even if every block of the table has to grow."""
    used = timetable.table.marks[USED]
    growth = ROWS_PER_SPAN * (used + paths * timetable.paths.shape[1])
    return bool(used + growth <= len(timetable.table.spans))


@kernel
def book(timetable: Timetable, agent: int) -> None:
    """Enter the agent's path, which must be free, in the table."""
    path, cost, since = timetable.paths[agent], timetable.costs[agent], 0
    for step in range(1, cost + 2):
        if step > cost or path[step] != path[since]:
            until = FOREVER if step > cost else step
            holds.hold(timetable.table, path[since] + 0, since, until, agent)
            since = step


@kernel
def cancel(timetable: Timetable, agent: int) -> None:
    """Take the agent's path out of the table."""
    path = timetable.paths[agent]
    for step in range(timetable.costs[agent] + 1):
        if step == 0 or path[step] != path[step - 1]:
            holds.release(timetable.table, path[step] + 0, step, step + 1, agent)
    timetable.costs[agent] = UNPLANNED


@kernel
def holder(table: Holds, cell: int, step: int) -> int:
    row = holds.first_after(table, cell, step)
    if row < holds.end_of(table, cell) and table.spans[row, SINCE] <= step:
        owner: int = table.spans[row, OWNER] + 0
        return owner
    return NOBODY


@entry
def _book_all(timetable: Timetable) -> None:
    for agent in range(len(timetable.costs)):
        book(timetable, agent)
