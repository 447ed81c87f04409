"""Simultaneous steps as a sequence of single moves, without the needless ones."""

import numpy as np

from sketchpath.protocol.arrays import Ints
from sketchpath.services.common.jit.kernels import entry, kernel
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.planner.jam.crowd import Goals, satisfies

# Columns of a visit: who comes to which cell, and the visits before it, of the agent and the cell.
AGENT, CELL, AGENT_BEFORE, CELL_BEFORE = range(4)
NO_VISIT = -1


def single_moves(placings: Ints, goals: Goals, cells: int) -> Ints:
    """Rows of (agent, cell). No step of `placings` may turn a closed ring of agents."""
    agents = placings.shape[1]
    visits = np.empty((agents + np.count_nonzero(np.diff(placings, axis=0)), 4), np.int32)
    visits[:agents, AGENT], visits[:agents, CELL] = np.arange(agents), placings[0]
    _unroll(placings, visits, np.full(cells, NOBODY, np.int32), np.full(cells, NOBODY, np.int32))
    while True:
        latest_of_agent = np.full(agents, NO_VISIT, np.int32)
        latest_of_cell = np.full(cells, NO_VISIT, np.int32)
        _drop_round_trips(visits, latest_of_agent, latest_of_cell)
        _drop_idle_endings(visits, latest_of_agent, latest_of_cell, goals)
        kept = visits[:, AGENT] != NOBODY
        if kept.all():
            return visits[agents:, : CELL + 1]
        visits = visits[kept]


@entry
def _unroll(placings: Ints, visits: Ints, occupant: Ints, follower: Ints) -> None:
    """In each step, a file of agents moves head first. `follower` is who enters a cell next."""
    steps, agents = placings.shape
    count = agents
    for step in range(1, steps):
        before, after = placings[step - 1], placings[step]
        for agent in range(agents):
            occupant[before[agent]] = follower[after[agent]] = agent
        for head in range(agents):
            mover = head if occupant[after[head]] == NOBODY else NOBODY
            while mover != NOBODY:
                visits[count, AGENT], visits[count, CELL] = mover, after[mover]
                count += 1
                mover = follower[before[mover]]
        for agent in range(agents):
            occupant[before[agent]] = follower[after[agent]] = NOBODY


@entry
def _drop_round_trips(visits: Ints, latest_of_agent: Ints, latest_of_cell: Ints) -> None:
    """An agent that returns to a cell which nobody used meanwhile could have stayed there."""
    for visit in range(len(visits)):
        agent, cell = visits[visit, AGENT], visits[visit, CELL] + 0
        last = _last_visit(visits, latest_of_cell, cell)
        if last != NO_VISIT and visits[last, AGENT] == agent:
            visits[visit, AGENT] = NOBODY
            while latest_of_agent[agent] != last:
                visits[latest_of_agent[agent], AGENT] = NOBODY
                latest_of_agent[agent] = visits[latest_of_agent[agent], AGENT_BEFORE]
        else:
            visits[visit, AGENT_BEFORE], visits[visit, CELL_BEFORE] = latest_of_agent[agent], last
            latest_of_agent[agent] = latest_of_cell[cell] = visit


@entry
def _drop_idle_endings(
    visits: Ints, latest_of_agent: Ints, latest_of_cell: Ints, goals: Goals
) -> None:
    """An agent can end on the first cell that satisfies it and that nobody needs afterwards."""
    for agent in range(len(latest_of_agent)):
        visit = ending = latest_of_agent[agent] + 0
        while visit != NO_VISIT:
            cell = visits[visit, CELL] + 0
            last = _last_visit(visits, latest_of_cell, cell)
            if last == visit and satisfies(goals, agent, cell):
                ending = visit
            visit = visits[visit, AGENT_BEFORE]
        visit = latest_of_agent[agent]
        while visit != ending:
            visits[visit, AGENT] = NOBODY
            visit = visits[visit, AGENT_BEFORE]


@kernel
def _last_visit(visits: Ints, latest_of_cell: Ints, cell: int) -> int:
    """The latest visit to the cell that has not been dropped."""
    visit: int = latest_of_cell[cell] + 0
    while visit != NO_VISIT and visits[visit, AGENT] == NOBODY:
        visit = visits[visit, CELL_BEFORE]
    latest_of_cell[cell] = visit
    return visit
