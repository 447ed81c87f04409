"""Cooperative A*: agents plan one after another, each around the paths of those before it.

The shortest trips go first, so that hardly anyone has to wait for its goal to be left alone. An
agent that finds no path takes its shortest one, and those in its way plan again.
"""

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.services.common.jit.kernels import entry, kernel
from sketchpath.services.planner.jam.chance import new_chance
from sketchpath.services.planner.mapf import holds, sipp
from sketchpath.services.planner.mapf.holds import NOBODY, OWNER
from sketchpath.services.planner.mapf.problem import Problem, downhill
from sketchpath.services.planner.mapf.timetable import (
    UNPLANNED,
    Timetable,
    book,
    cancel,
    has_room_for,
    holder,
    new_timetable,
    placings_of,
    with_room_for,
)

START_HOLD_STEPS = 5  # an agent that has yet to plan keeps its start so long, to get away
SPARE_STEPS = 64
DONE, PAUSED, NO_ROOM = range(3)


class CooperativeSearch:
    """A search that runs in slices of work, counted in expanded states."""

    def __init__(self, problem: Problem, seed: int) -> None:
        agents, cells = len(problem.starts), len(problem.graph.degrees)
        steps = 2 * int(problem.shortest.max()) + SPARE_STEPS
        spans = 3 * (int(problem.shortest.sum()) + agents + steps)
        self._problem = problem
        self._timetable = new_timetable(agents, cells, steps, spans)
        self._search = sipp.new_search(self._timetable, new_chance(seed))
        self._order = np.argsort(problem.shortest, kind="stable")
        _hold_starts(problem, self._timetable, 0, START_HOLD_STEPS)

    @property
    def work(self) -> int:
        return int(self._search.marks[sipp.WORK])

    @property
    def progress(self) -> float:
        """The share of the agents that have a path."""
        return float(np.mean(self._timetable.costs != UNPLANNED))

    def run(self, work: int) -> bool:
        """Go on for about `work` more. True when every agent has a path."""
        until = self.work + work
        while True:
            outcome = _plan_all(self._problem, self._timetable, self._search, self._order, until)
            if outcome != NO_ROOM:
                return outcome == DONE
            self._timetable = with_room_for(self._timetable, 1)
            self._search = sipp.refitted(self._search, self._timetable)

    def placings(self) -> Ints:
        return placings_of(self._timetable)


@entry
def _hold_starts(problem: Problem, timetable: Timetable, since: int, until: int) -> None:
    for agent in range(len(problem.starts)):
        holds.hold(timetable.table, problem.starts[agent] + 0, since, until, agent)


@entry
def _plan_all(
    problem: Problem, timetable: Timetable, search: sipp.UnitSipp, order: Longs, until_work: int
) -> int:
    rank = 0
    while rank < len(order):
        agent = order[rank]
        rank += 1
        if timetable.costs[agent] != UNPLANNED:
            continue
        if search.marks[sipp.WORK] >= until_work:
            return PAUSED
        if not has_room_for(timetable, 1):
            return NO_ROOM
        _evict(problem, timetable, agent)
        if not sipp.plan(problem, timetable, search, agent, timetable.paths.shape[1]):
            _force_way(problem, timetable, search.chance, agent)
            rank = 0
        book(timetable, agent)
        search.marks[sipp.WORK] += 1 + timetable.costs[agent]
    return DONE


@kernel
def _evict(problem: Problem, timetable: Timetable, agent: int) -> None:
    """Take out the agent's path, or the hold on its start."""
    if agent != NOBODY:
        cancel(timetable, agent)
        holds.release(timetable.table, problem.starts[agent] + 0, 0, 1, agent)


@kernel
def _force_way(problem: Problem, timetable: Timetable, chance: Longs, agent: int) -> None:
    """Write down a shortest path, and evict everyone whom it meets."""
    table, path, cost = timetable.table, timetable.paths[agent], problem.shortest[agent]
    path[0] = problem.starts[agent]
    for step in range(1, cost + 1):
        before = path[step - 1] + 0
        cell = downhill(problem, chance, agent, before)
        path[step] = cell
        _evict(problem, timetable, holder(table, cell, step))
        oncoming = holder(table, cell, step - 1)
        if oncoming == holder(table, before, step):
            _evict(problem, timetable, oncoming)
    goal = path[cost] + 0
    while holds.first_after(table, goal, cost) < holds.end_of(table, goal):
        _evict(problem, timetable, table.spans[holds.end_of(table, goal) - 1, OWNER] + 0)
    timetable.costs[agent] = cost
