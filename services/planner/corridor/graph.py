"""The graph that a group's searches run on: (cell, leg) states along a route.

A route is cut into legs, each with a region of cells round it. An agent passes from one leg to the
next at a gate, and never back. Without legs it would skip every loop in the route. One backward
Dijkstra gives all of the group the true cost from each state to the goals.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.services.common.jit import heap
from sketchpath.services.common.jit.kernels import entry, inlined
from sketchpath.services.common.world.grid import (
    DIRECTIONS,
    Grid,
    climb_cells,
    may_move,
    neighbour,
    step_ticks,
)
from sketchpath.services.common.world.grid_search import SLOPE_DISLIKE, STRAIGHT, octile

COST_PER_TICK = 8
NO_STATE = -1
NO_WAY = 2**30
STATE_BITS = 28


@dataclass(frozen=True)
class Leg:
    cells: Ints
    toll: Ints  # for stepping onto each cell, in hundredths of a level step
    point: Ints  # of the route, that each cell is beside
    exits: Ints  # the gate to the next leg; for the last leg, the goals


class Graph(NamedTuple):
    """By state. The last leg's states come first."""

    cell: Ints
    toll: Ints
    point: Ints
    next: Ints  # by direction
    field: Ints  # the cost to the nearest goal, at `pace`
    pace: float
    last_leg_states: int


class Aim(NamedTuple):
    """One agent's goal. The field leads to the goals as a whole; this adds the way to that one."""

    state: int
    last_leg_cost: int  # an estimate of it, for states of earlier legs
    scale: float  # the agent's pace over the graph's


class Corridor:
    def __init__(self, grid: Grid, pace: float, legs: list[Leg]) -> None:
        total = sum(len(leg.cells) for leg in legs)
        cell, toll, point, field = np.empty((4, total), np.int32)
        links = np.empty((total, DIRECTIONS), np.int32)
        graph = Graph(cell, toll, point, links, field, pace, len(legs[-1].cells))
        landing = np.zeros(len(grid.moves), np.int32)
        queue = heap.new_heap(DIRECTIONS * max(len(leg.cells) for leg in legs))
        keys, states, count, later = [], [], 0, np.zeros(0, np.int32)
        for number, leg in reversed(list(enumerate(legs))):
            landed = np.empty(len(leg.cells), np.int32)
            first = count
            count = _place(graph, count, landing, later, leg.cells, leg.exits, landed)
            new = landed >= first
            toll[first:count], point[first:count] = leg.toll[new], leg.point[new]
            _link(grid, graph, first, count, landing, leg.exits, queue)
            keys.append(leg.cells + np.int64(number * len(grid.moves)))
            states.append(landed)
            later = leg.cells
        self.grid = grid
        self.graph = graph._replace(cell=cell[:count])
        order = np.argsort(all_keys := np.concatenate(keys))
        self._keys: Longs = all_keys[order]
        self._states: Ints = np.concatenate(states)[order]

    def states_of(self, legs: ArrayLike, cells: ArrayLike) -> Ints:
        """The state of an agent on each cell and leg; NO_STATE where that leads nowhere."""
        keys = np.asarray(legs, np.int64) * len(self.grid.moves) + np.asarray(cells)
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        states = self._states[places]
        found = (self._keys[places] == keys) & (self.graph.field[states] < NO_WAY)
        return np.where(found, states, np.int32(NO_STATE))


@inlined
def step_cost(pace: float, ticks: int, climb: float, toll: int) -> int:
    return int(COST_PER_TICK * (ticks + pace * (SLOPE_DISLIKE * climb + toll / STRAIGHT)))


@inlined
def estimate(grid: Grid, graph: Graph, aim: Aim, state: int) -> int:
    """The cost from a state to the aim."""
    cost = graph.field[np.uint64(state)] + 0
    if aim.state >= graph.last_leg_states:
        cost = abs(cost - graph.field[aim.state])
    elif state >= graph.last_leg_states:
        cost += aim.last_leg_cost
    else:
        direct = octile(grid, graph.cell[state] + 0, graph.cell[aim.state] + 0)
        cost = max(cost, int(direct * graph.pace * COST_PER_TICK / STRAIGHT))
    return int(cost * aim.scale)


@entry
def _place(
    graph: Graph, count: int, landing: Ints, later: Ints, cells: Ints, exits: Ints, landed: Ints
) -> int:
    """Give a leg's cells their states, which for a gate's cells are those of the later leg.

    `landing` holds 1 + the state that a step onto each cell leads to: on entry for the later leg,
    and on return for this one.
    """
    for cell in exits:
        landing[cell] = -abs(landing[cell])
    for index, cell in enumerate(cells):
        if landing[cell] < 0:
            landed[index] = -landing[cell] - 1
        else:
            landed[index], graph.cell[count], graph.field[count] = count, cell, NO_WAY
            count += 1
    for cell in later:
        landing[cell] = 0
    for index, cell in enumerate(cells):
        landing[cell] = landed[index] + 1
    return count


@entry
def _link(
    grid: Grid, graph: Graph, first: int, end: int, landing: Ints, exits: Ints, queue: Longs
) -> None:
    """Join a leg's states to their neighbours, and spread the field back from its exits."""
    for state in range(first, end):
        cell = graph.cell[state] + 0
        for direction in range(DIRECTIONS):
            legal = may_move(grid, cell, direction)
            graph.next[state, direction] = (
                landing[neighbour(grid, cell, direction)] - 1 if legal else NO_STATE
            )
    for cell in exits:
        state = landing[cell] - 1
        if first == 0 and state >= 0:
            graph.field[state] = 0
        if state >= 0 and graph.field[state] < NO_WAY:
            heap.push(queue, np.int64(graph.field[state]) << STATE_BITS | state)
    while not heap.is_empty(queue):
        key = heap.pop(queue)
        state = key & (1 << STATE_BITS) - 1
        if key >> STATE_BITS == graph.field[state]:
            _relax_into(grid, graph, first, landing, state, queue)


@inlined
def _relax_into(
    grid: Grid, graph: Graph, first: int, landing: Ints, state: int, queue: Longs
) -> None:
    cell = graph.cell[state] + 0
    for direction in range(DIRECTIONS):
        source = neighbour(grid, cell, direction ^ 2)
        before = landing[source] - 1 if 0 <= source < len(landing) else NO_STATE
        if before >= first and graph.next[before, direction] == state:
            climb = climb_cells(grid, source, cell)
            ticks = step_ticks(graph.pace, direction, climb)
            cost = graph.field[state] + step_cost(graph.pace, ticks, climb, graph.toll[state] + 0)
            if cost < graph.field[before] and heap.has_room(queue, 1):
                graph.field[before] = cost
                heap.push(queue, cost << STATE_BITS | before)
