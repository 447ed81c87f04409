"""The state of one step of the jam solver: where agents are, and which cells they have claimed."""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Bools, Ints, Longs
from sketchpath.services.common.jit.kernels import inlined
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.planner.jam.chance import new_chance
from sketchpath.services.planner.jam.distances import TARGET, code_at, slope
from sketchpath.services.planner.jam.graph import NOWHERE, JamGraph, Words


class Goals(NamedTuple):
    """An agent is satisfied on any cell that is a target in its row of the distance `tables`."""

    tables: Words
    rows: Ints  # agent -> row; agents with one row are interchangeable
    loose: Bools  # agent -> more than one cell satisfies it
    trips: Longs  # agent -> its distance at the start


class JamAgents(NamedTuple):
    graph: JamGraph
    goals: Goals
    here: Longs  # agent -> cell
    bound_for: Longs  # agent -> the cell it has claimed, or NOWHERE
    occupant: Longs  # cell -> agent, or NOBODY
    claimant: Longs
    chance: Longs
    rotations: bool  # whether a closed ring of agents may move at once


def new_crowd(graph: JamGraph, goals: Goals, seed: int, rotations: bool) -> JamAgents:
    agents, cells = len(goals.rows), len(graph.degrees)
    return JamAgents(
        graph,
        goals,
        here=np.zeros(agents, np.int64),
        bound_for=np.full(agents, NOWHERE, np.int64),
        occupant=np.full(cells, NOBODY, np.int64),
        claimant=np.full(cells, NOBODY, np.int64),
        chance=new_chance(seed),
        rotations=rotations,
    )


@inlined
def satisfies(goals: Goals, agent: int, cell: int) -> bool:
    return code_at(goals.tables, goals.rows[np.uint64(agent)] + 0, cell) == TARGET


@inlined
def detour(goals: Goals, agent: int, cell: int, neighbour: int) -> int:
    """How that step changes the agent's distance: -1, 0 or 1."""
    return slope(goals.tables, goals.rows[np.uint64(agent)] + 0, cell, neighbour)


@inlined
def place(crowd: JamAgents, cells: Ints) -> None:
    """Put the agents on `cells`, with no claims."""
    for agent in range(len(cells)):
        crowd.occupant[crowd.here[agent]] = NOBODY
        if crowd.bound_for[agent] != NOWHERE:
            crowd.claimant[crowd.bound_for[agent]] = NOBODY
    for agent in range(len(cells)):
        crowd.here[agent], crowd.bound_for[agent] = cells[agent], NOWHERE
        crowd.occupant[cells[agent]] = agent


@inlined
def claim(crowd: JamAgents, agent: int, cell: int) -> None:
    crowd.bound_for[agent], crowd.claimant[cell] = cell, agent


@inlined
def may_claim(crowd: JamAgents, agent: int, cell: int) -> bool:
    """The cell is unclaimed, and taking it makes no swap and no forbidden ring."""
    if crowd.claimant[cell] != NOBODY:
        return False
    ahead = crowd.occupant[cell]
    while ahead != NOBODY and ahead != agent and crowd.bound_for[ahead] != NOWHERE:
        ahead = crowd.occupant[crowd.bound_for[ahead]]
        if ahead == agent:
            return False
        if crowd.rotations:
            break
    return True
