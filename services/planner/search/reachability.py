"""Whether an agent can get through once everyone else has come to rest, and who is in the way.

An agent keeps its own cell for as long as it likes, so it can outwait anyone who moves. Its timed
search can therefore fail only on agents at rest, and this far cheaper search tells beforehand.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Bools, Ints, Longs
from sketchpath.services.common.jit import heap
from sketchpath.services.common.jit.kernels import entry
from sketchpath.services.common.world.grid import STRAIGHT_DIRECTIONS, Grid
from sketchpath.services.common.world.intervals import NOBODY, Intervals
from sketchpath.services.common.world.reservations import Body, keeper_of
from sketchpath.services.planner.corridor.graph import (
    COST_PER_TICK,
    NO_STATE,
    NO_WAY,
    STATE_BITS,
    Aim,
    Graph,
    estimate,
)

PUSH_CELLS = 8  # going this much further is as bad as having one agent make way


class SearchTree(NamedTuple):
    before: Ints  # by state
    cost: Ints  # by state; NO_WAY where the search has not been
    seen: Ints  # the count, then the states
    queue: Longs


class Reachability:
    """Searches one graph, by straight steps only: a diagonal needs its corners free anyway."""

    def __init__(self, grid: Grid, graph: Graph) -> None:
        count = len(graph.cell)
        self._grid, self._graph = grid, graph
        self._trail = SearchTree(
            np.empty(count, np.int32),
            np.full(count, NO_WAY, np.int32),
            np.zeros(count + 1, np.int32),
            heap.new_heap(STRAIGHT_DIRECTIONS * count),
        )

    @property
    def states_seen(self) -> int:
        return int(self._trail.seen[0])

    def is_open(self, table: Intervals, body: Body, start: int, aim: Aim) -> bool:
        """After a False, `reached` tells where the agent can go."""
        return _search(self._grid, self._graph, table, body, start, aim, False, self._trail)

    def reached(self, states: Ints) -> Bools:
        return self._trail.cost[states] < NO_WAY

    def way(
        self, table: Intervals, body: Body, start: int, aim: Aim, may_push: bool
    ) -> Ints | None:
        """The states of a way that disturbs few agents, or none, with both its ends."""
        if not _search(self._grid, self._graph, table, body, start, aim, may_push, self._trail):
            return None
        states = [aim.state]
        while states[-1] != start:
            states.append(int(self._trail.before[states[-1]]))
        return np.array(states[::-1], np.int32)


@entry
def _search(
    grid: Grid,
    graph: Graph,
    table: Intervals,
    body: Body,
    start: int,
    aim: Aim,
    may_push: bool,
    trail: SearchTree,
) -> bool:
    for index in range(1, trail.seen[0] + 1):
        trail.cost[trail.seen[index]] = NO_WAY
    trail.seen[0], trail.seen[1], trail.cost[start] = 1, start, 0
    heap.clear(trail.queue)
    heap.push(trail.queue, start)
    # Where any way will do, steps cost nothing and the search runs straight down the field.
    stride = int(COST_PER_TICK * graph.pace * aim.scale) if may_push else 0
    while not heap.is_empty(trail.queue):
        state = heap.pop(trail.queue) & (1 << STATE_BITS) - 1
        if state == aim.state:
            return True
        for direction in range(STRAIGHT_DIRECTIONS):
            other = graph.next[state, direction] + 0
            cost = trail.cost[state] + stride
            if other == NO_STATE or cost >= trail.cost[other] or graph.field[other] == NO_WAY:
                continue
            if keeper_of(table, body, graph.cell[other] + 0) != NOBODY:
                cost += PUSH_CELLS * stride
                if not may_push or cost >= trail.cost[other]:
                    continue
            if trail.cost[other] == NO_WAY:
                trail.seen[0] += 1
                trail.seen[trail.seen[0]] = other
            trail.cost[other], trail.before[other] = cost, state
            if heap.has_room(trail.queue, 1):
                total = cost + estimate(grid, graph, aim, other)
                heap.push(trail.queue, total << STATE_BITS | other)
    return False
