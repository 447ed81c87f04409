"""Cooperative A* for one agent, over safe intervals: the quickest way through the reservations.

A node is a state and one of its free intervals, so waiting costs no nodes. Two things keep the work
in step with the route's length, not with the crowd's size. The estimate is weighted a little, which
settles ties. And a node far behind the best so far is put aside, and taken up again only if
nothing else is left: otherwise each wait at a door would send the search back to the start.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.protocol.plans import ARRIVE, COLUMNS, DEPART, PROGRESS, X, Y, Z
from sketchpath.services.common.jit import heap
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world import intervals
from sketchpath.services.common.world.grid import (
    DIRECTIONS,
    DX,
    DY,
    NO_DIRECTION,
    STRAIGHT_DIRECTIONS,
    Grid,
    climb_cells,
    step_ticks,
)
from sketchpath.services.common.world.intervals import FOREVER, OWNER, SINCE, UNTIL, Intervals
from sketchpath.services.common.world.reservations import Body, covered, frees_after, takes_after
from sketchpath.services.planner.corridor.graph import (
    COST_PER_TICK,
    NO_WAY,
    Aim,
    Graph,
    estimate,
    step_cost,
)

NODE_BITS = 19
MOST_NODES = 2**NODE_BITS
NO_NODE = -1
# Columns of a node. SIBLING links the nodes of one state; LEAVE_BY is the end of its interval.
STATE, LEAVE_BY, SIBLING, COST, ARRIVAL, DEPARTURE, PARENT, HEADING, CLOSED = range(9)
NODES, ASIDE, EXPANDED = range(3)  # slots of `SippMemory.counts`

WEIGHT = 1.04
TURN_CELLS = 0.25  # what a turn of 45 degrees counts as
STEP_TOLL = 2  # in hundredths of a step: standing still beats walking to and fro


class SippMemory(NamedTuple):
    nodes: Ints
    latest: Ints  # by state: its newest node
    open: Longs
    aside: Longs
    counts: Longs


class Query(NamedTuple):
    start: int
    start_tick: int
    pace: float
    window_cells: float
    most_expansions: int


class Sipp:
    """Owns the memory that searches reuse."""

    def __init__(self) -> None:
        self._memory = SippMemory(
            np.empty((MOST_NODES, CLOSED + 1), np.int32),
            np.zeros(0, np.int32),
            heap.new_heap(2 * MOST_NODES),
            np.empty(2 * MOST_NODES, np.int64),
            np.zeros(3, np.int64),
        )

    @property
    def expansions(self) -> int:
        """Of the latest search."""
        return int(self._memory.counts[EXPANDED])

    def find(
        self, grid: Grid, graph: Graph, table: Intervals, body: Body, aim: Aim, query: Query
    ) -> Ints | None:
        """The steps to rest at the aim for good; None if there are none, or too much work.

        In place of progress they have the graph's points.
        """
        if len(self._memory.latest) < len(graph.cell):
            latest = np.full(2 * len(graph.cell), NO_NODE, np.int32)
            self._memory = self._memory._replace(latest=latest)
        node, length = _search(grid, graph, table, body, aim, query, self._memory)
        if node == NO_NODE:
            return None
        steps = np.empty((length, COLUMNS), np.int32)
        _write_steps(grid, graph, self._memory.nodes, node, steps)
        return steps


@entry
def _search(
    grid: Grid,
    graph: Graph,
    table: Intervals,
    body: Body,
    aim: Aim,
    query: Query,
    memory: SippMemory,
) -> tuple[int, int]:
    nodes, counts = memory.nodes, memory.counts
    counts[NODES] = counts[ASIDE] = counts[EXPANDED] = 0
    heap.clear(memory.open)
    node = _node_for(memory, query.start, FOREVER + 0 * query.start)
    nodes[node, COST], nodes[node, ARRIVAL] = 0, query.start_tick
    nodes[node, PARENT], nodes[node, HEADING] = NO_NODE, NO_DIRECTION
    heap.push(memory.open, MOST_NODES - 1 - node)
    window = int(query.window_cells * query.pace * COST_PER_TICK)
    nearest, found = NO_WAY + 0 * window, NO_NODE
    while counts[EXPANDED] < query.most_expansions:
        if heap.is_empty(memory.open):
            if not counts[ASIDE]:
                break
            _take_up_again(memory)
            nearest = NO_WAY
        key = heap.pop(memory.open)
        node = MOST_NODES - 1 - (key & MOST_NODES - 1)
        if nodes[node, CLOSED]:
            continue
        if nodes[node, STATE] == aim.state and nodes[node, LEAVE_BY] == FOREVER:
            found = node
            break
        left = estimate(grid, graph, aim, nodes[node, STATE] + 0)
        nearest = min(nearest, left)
        if left > nearest + window and counts[ASIDE] < len(memory.aside):
            memory.aside[counts[ASIDE]] = key
            counts[ASIDE] += 1
            continue
        nodes[node, CLOSED] = 1
        counts[EXPANDED] += 1
        for direction in range(DIRECTIONS):
            state = graph.next[nodes[node, STATE], direction] + 0
            if state >= 0 and graph.field[state] < NO_WAY:
                _try_step(grid, graph, table, body, aim, query, memory, node, direction, state)
    for node in range(counts[NODES]):
        memory.latest[nodes[node, STATE]] = NO_NODE
    length, node = 0, found
    while node != NO_NODE and nodes[node, PARENT] != NO_NODE:
        length, node = length + 1, nodes[node, PARENT]
    return found, length


@kernel
def _take_up_again(memory: SippMemory) -> None:
    for index in range(memory.counts[ASIDE]):
        heap.push(memory.open, memory.aside[index])
    memory.counts[ASIDE] = 0


@inlined
def _try_step(
    grid: Grid,
    graph: Graph,
    table: Intervals,
    body: Body,
    aim: Aim,
    query: Query,
    memory: SippMemory,
    parent: int,
    direction: int,
    state: int,
) -> None:
    """Make a node for each free interval of the target that this step can get into."""
    nodes, pace = memory.nodes, query.pace
    source, target = graph.cell[nodes[parent, STATE]] + 0, graph.cell[state] + 0
    climb = climb_cells(grid, source, target)
    ticks = step_ticks(pace, direction, climb)
    taking, last_departure = takes_after(ticks), nodes[parent, LEAVE_BY] - frees_after(ticks)
    shortest_stay = ticks - taking + frees_after(int(pace))
    base = nodes[parent, COST] + step_cost(pace, ticks, climb, graph.toll[state] + STEP_TOLL)
    base += int(
        TURN_CELLS * COST_PER_TICK * pace * _eighths_turned(nodes[parent, HEADING], direction)
    )
    depart = nodes[parent, ARRIVAL] + 0
    while depart <= last_departure:
        since, until = _opening(
            table, body, target, depart + taking, last_departure + taking, shortest_stay
        )
        depart = since - taking
        if depart > last_departure:
            return
        if direction >= STRAIGHT_DIRECTIONS:
            clear = _opening(table, body, source + DX[direction], depart, last_departure, ticks)[0]
            clear = _opening(table, body, target - DX[direction], clear, last_departure, ticks)[0]
            if clear > depart:
                depart = clear
                continue
        cost = base + COST_PER_TICK * (depart - nodes[parent, ARRIVAL])
        node = _node_for(memory, state, until)
        if node != NO_NODE and cost < nodes[node, COST] and not nodes[node, CLOSED]:
            nodes[node, COST], nodes[node, PARENT], nodes[node, HEADING] = cost, parent, direction
            nodes[node, DEPARTURE], nodes[node, ARRIVAL] = depart, depart + ticks
            total = cost + int(WEIGHT * estimate(grid, graph, aim, state))
            heap.push(memory.open, total << NODE_BITS | MOST_NODES - 1 - node)
        if until == FOREVER:
            return
        depart = until - taking


@inlined
def _eighths_turned(before: int, after: int) -> int:
    if before in (after, NO_DIRECTION):
        return 0
    agreement: int = DX[before] * DX[after] + DY[before] * DY[after]
    return 2 - agreement


@inlined
def _opening(
    table: Intervals, body: Body, cell: int, tick: int, latest: int, ticks: int
) -> tuple[int, int]:
    """The first span of `ticks` or more, from `tick` on, in which the footprint is free.

    It gives up, with a start beyond `latest`, once there is none by then.
    """
    if body.size == 1:
        return _gap(table, body.layer + cell, body.owner, tick, latest, ticks)
    while True:
        since, until = tick, FOREVER + 0 * tick
        for part in range(body.size * body.size):
            since, free_until = _gap(
                table, covered(body, cell, part), body.owner, since, latest, ticks
            )
            until = min(until, free_until)
        if since == tick or since > latest:
            return since, until
        tick = since


@inlined
def _gap(
    table: Intervals, cell: int, owner: int, tick: int, latest: int, ticks: int
) -> tuple[int, int]:
    spans = table.spans
    for row in range(intervals.first_after(table, cell, tick), intervals.end_of(table, cell)):
        if spans[np.uint64(row), OWNER] != owner:
            if spans[np.uint64(row), SINCE] - tick >= ticks:
                return tick, spans[np.uint64(row), SINCE] + 0
            tick = spans[np.uint64(row), UNTIL]
            if tick > latest:
                break
    return tick, FOREVER


@inlined
def _node_for(memory: SippMemory, state: int, leave_by: int) -> int:
    """Found or new; NO_NODE if memory is full."""
    nodes, node = memory.nodes, memory.latest[state] + 0
    while node != NO_NODE and nodes[node, LEAVE_BY] != leave_by:
        node = nodes[node, SIBLING]
    if not heap.has_room(memory.open, 1):
        return NO_NODE
    if node == NO_NODE and memory.counts[NODES] < MOST_NODES:
        node = memory.counts[NODES]
        memory.counts[NODES] += 1
        nodes[node, STATE], nodes[node, LEAVE_BY] = state, leave_by
        nodes[node, SIBLING], memory.latest[state] = memory.latest[state], node
        nodes[node, COST], nodes[node, CLOSED] = 2**31 - 1, 0
    return int(node)


@entry
def _write_steps(grid: Grid, graph: Graph, nodes: Ints, node: int, steps: Ints) -> None:
    for row in range(len(steps) - 1, -1, -1):
        cell = graph.cell[nodes[node, STATE]]
        steps[row, DEPART], steps[row, ARRIVE] = nodes[node, DEPARTURE], nodes[node, ARRIVAL]
        steps[row, X], steps[row, Y] = cell % grid.width, cell // grid.width
        steps[row, Z], steps[row, PROGRESS] = grid.z[cell], graph.point[nodes[node, STATE]]
        node = nodes[node, PARENT]
