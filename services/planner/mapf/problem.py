"""An instance as the kernels see it, with a table of true distances for every agent."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.protocol.errors import JobFailed
from sketchpath.services.common.jit.kernels import inlined
from sketchpath.services.planner.jam.chance import random_below
from sketchpath.services.planner.jam.crowd import Goals
from sketchpath.services.planner.jam.distances import (
    distance_from,
    flood,
    new_tables,
    new_wave,
    slope,
)
from sketchpath.services.planner.jam.graph import NOWHERE, JamGraph, JamGrid, Words

TABLE_BYTES = 2**32


class Problem(NamedTuple):
    graph: JamGraph
    tables: Words  # a row of distances per agent
    starts: Ints
    goals: Ints
    shortest: Longs  # agent -> steps to its goal with nobody in the way

    def as_jam_goals(self) -> Goals:
        rows = np.arange(len(self.starts), dtype=np.int32)
        return Goals(self.tables, rows, np.zeros(len(rows), np.bool_), self.shortest)


def new_problem(
    grid: JamGrid, starts: Ints, goals: Ints, check_time: Callable[[], None]
) -> Problem:
    """`starts` and `goals` are free points. `check_time` raises when the time is up."""
    agents = len(starts)
    if (size := agents * new_tables(grid.tiles, 1).nbytes) > TABLE_BYTES:
        raise JobFailed(
            f"{agents} agents on this map need {size / 2**30:.1f} GiB of distance "
            f"tables; the limit is {TABLE_BYTES / 2**30:.0f} GiB"
        )
    tables, shortest = new_tables(grid.tiles, agents), np.empty(agents, np.int64)
    problem = Problem(grid.graph, tables, grid.cells_at(starts), grid.cells_at(goals), shortest)
    wave = new_wave(grid.tiles)
    for agent, start in enumerate(problem.starts.tolist()):
        check_time()
        flood(grid.tiles, problem.goals[agent : agent + 1], tables[agent], wave)
        shortest[agent] = distance_from(grid.graph, tables, agent, start)
        if shortest[agent] == NOWHERE:
            raise JobFailed(
                f"no solution: walls part the start {tuple(starts[agent].tolist())} of agent "
                f"{agent} from its goal {tuple(goals[agent].tolist())}"
            )
    return problem


def costs_of(placings: Ints) -> Longs:
    """For every agent, the step from which it stays on its last cell."""
    away = placings != placings[-1]
    return np.where(away.any(axis=0), len(placings) - away[::-1].argmax(axis=0), 0)


@inlined
def downhill(problem: Problem, chance: Longs, agent: int, cell: int) -> int:
    """A random neighbour that is nearer to the agent's goal."""
    sides, best = problem.graph.degrees[cell] + 0, cell
    first = random_below(chance, sides)
    for side in range(sides):
        beside = problem.graph.neighbours[cell, (first + side) % sides] + 0
        if slope(problem.tables, agent, cell, beside) < 0:
            best = beside
    return best
