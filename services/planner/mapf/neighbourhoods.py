"""Choosing a few agents whose paths are worth planning again together."""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.services.common.jit.kernels import inlined, kernel
from sketchpath.services.planner.jam.chance import random_below, random_bits
from sketchpath.services.planner.jam.distances import slope
from sketchpath.services.planner.mapf.holds import NOBODY, OWNER, SINCE, end_of, first_after
from sketchpath.services.planner.mapf.problem import Problem, downhill
from sketchpath.services.planner.mapf.timetable import Timetable, holder

BLOCKERS, BYSTANDERS = KINDS = range(2)
WALKS = 8
DRAWS = 64  # attempts at drawing a delayed agent
NEAR_STEPS = 8


class Neighbourhood(NamedTuple):
    members: Ints  # the first is a delayed agent, and the rest were chosen for its sake
    filled: Longs  # one slot: how many members there are
    chance: Longs


def new_group(largest: int, chance: Longs) -> Neighbourhood:
    return Neighbourhood(np.empty(largest, np.int32), np.zeros(1, np.int64), chance)


@kernel
def choose(
    problem: Problem, timetable: Timetable, group: Neighbourhood, kind: int, size: int
) -> None:
    group.members[0], group.filled[0] = _delayed_agent(problem, timetable, group.chance), 1
    agent = group.members[0] + 0
    for _ in range(WALKS):
        if kind == BLOCKERS:
            _add_blockers(problem, timetable, group, agent, size)
        else:
            _add_bystanders(problem, timetable, group, agent, size)
        if group.filled[0] == size:
            break
        agent = group.members[random_below(group.chance, group.filled[0])] + 0


@inlined
def _delayed_agent(problem: Problem, timetable: Timetable, chance: Longs) -> int:
    for _ in range(DRAWS):
        agent = random_below(chance, len(problem.shortest))
        if timetable.costs[agent] > problem.shortest[agent]:
            break
    return agent


@kernel
def _add(group: Neighbourhood, agent: int, size: int) -> None:
    count = group.filled[0]
    for index in range(count):
        if group.members[index] == agent:
            return
    if agent != NOBODY and count < size:
        group.members[count], group.filled[0] = agent, count + 1


@inlined
def _add_blockers(
    problem: Problem, timetable: Timetable, group: Neighbourhood, agent: int, size: int
) -> None:
    """Those who cross the agent's goal late, and those met on a random way that would be faster."""
    table, path, cost = timetable.table, timetable.paths[agent], timetable.costs[agent]
    goal, left = problem.goals[agent] + 0, problem.shortest[agent]
    if cost > left:
        late = left + random_below(group.chance, cost - left)
        for row in range(end_of(table, goal) - 1, first_after(table, goal, late) - 1, -1):
            _add(group, table.spans[row, OWNER] + 0, size)
    fork = random_below(group.chance, cost) * (random_bits(group.chance) & 1)
    for step in range(fork):
        if path[step] != path[step + 1]:
            left += slope(problem.tables, agent, path[step] + 0, path[step + 1] + 0)
    cell = path[fork] + 0
    for step in range(fork + 1, cost + 1):
        if left == 0 or group.filled[0] == size:
            break
        before, cell = cell, downhill(problem, group.chance, agent, cell)
        left -= 1
        _add(group, holder(table, cell, step), size)
        oncoming = holder(table, cell, step - 1)
        if oncoming != NOBODY and oncoming == holder(table, before, step):
            _add(group, oncoming, size)


@inlined
def _add_bystanders(
    problem: Problem, timetable: Timetable, group: Neighbourhood, agent: int, size: int
) -> None:
    """Those who are close to the agent at about one random moment."""
    table, graph = timetable.table, problem.graph
    step = random_below(group.chance, timetable.costs[agent] + 1)
    cell = timetable.paths[agent, step] + 0
    for _ in range(size):
        row = first_after(table, cell, step - random_bits(group.chance) % NEAR_STEPS)
        if row < end_of(table, cell) and table.spans[row, SINCE] < step + NEAR_STEPS:
            _add(group, table.spans[row, OWNER] + 0, size)
        if graph.degrees[cell]:
            cell = graph.neighbours[cell, random_below(group.chance, graph.degrees[cell] + 0)] + 0
