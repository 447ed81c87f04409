"""One agent's earliest arrival past all booked paths: A* over safe intervals (SIPP).

A state is a gap between two spans of a cell. Reaching a gap sooner is never worse, since the
agent can wait in it.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.services.common.jit import heap
from sketchpath.services.common.jit.kernels import inlined, kernel
from sketchpath.services.planner.jam.chance import random_bits
from sketchpath.services.planner.jam.distances import slope
from sketchpath.services.planner.mapf.holds import (
    FIRST,
    FOREVER,
    OWNER,
    SINCE,
    UNTIL,
    end_of,
    first_after,
)
from sketchpath.services.planner.mapf.problem import Problem
from sketchpath.services.planner.mapf.timetable import Timetable

# Columns of `nodes`. ROW is the span that ends the gap, LEFT the distance to the goal.
CELL, ROW, ARRIVAL, LEFT, PARENT = range(5)
NODES, STAMP, WORK, EARLIEST, LATEST = range(5)  # slots of `marks`
NO_NODE = -1

# A heap key: the least possible cost, then the distance left, then the newest node first.
NODE_BITS, LEFT_BITS, STEP_BITS = 21, 20, 25
MAX_NODES = 2**NODE_BITS
NODE_MASK = MAX_NODES - 1
TURN_ONE_IN = 16  # how often the side that wins ties changes, so that repeated searches differ


class UnitSipp(NamedTuple):
    frontier: Longs
    nodes: Ints
    reached: Longs  # gap -> the search's stamp minus the best arrival; older searches read less
    marks: Longs
    chance: Longs


def new_search(timetable: Timetable, chance: Longs) -> UnitSipp:
    return UnitSipp(
        heap.new_heap(MAX_NODES),
        np.empty((MAX_NODES, PARENT + 1), np.int32),
        _none_reached(timetable),
        np.zeros(LATEST + 1, np.int64),
        chance,
    )


def refitted(search: UnitSipp, timetable: Timetable) -> UnitSipp:
    """The search, for a timetable that has been given more room."""
    return search._replace(reached=_none_reached(timetable))


def _none_reached(timetable: Timetable) -> Longs:
    return np.zeros(len(timetable.table.blocks) + len(timetable.table.spans), np.int64)


@kernel
def plan(problem: Problem, timetable: Timetable, search: UnitSipp, agent: int, latest: int) -> bool:
    """Write down the unbooked agent's best path, if one arrives by step `latest`."""
    table, nodes, marks = timetable.table, search.nodes, search.marks
    start, goal = problem.starts[agent] + 0, problem.goals[agent] + 0
    last_row = end_of(table, goal)
    marks[EARLIEST] = (
        table.spans[last_row - 1, UNTIL] if last_row > table.blocks[goal, FIRST] else 0
    )
    marks[LATEST] = min(latest, timetable.paths.shape[1] - 1)
    if max(marks[EARLIEST], problem.shortest[agent]) > marks[LATEST]:
        return False
    marks[NODES], marks[STAMP] = 1, marks[STAMP] + 2**STEP_BITS
    nodes[0, CELL], nodes[0, ROW] = start, table.blocks[start, FIRST]
    nodes[0, ARRIVAL], nodes[0, LEFT], nodes[0, PARENT] = 0, problem.shortest[agent], NO_NODE
    search.reached[_gap(timetable, start, nodes[0, ROW] + 0)] = marks[STAMP]
    heap.clear(search.frontier)
    heap.push(search.frontier, NODE_MASK)
    backwards = random_bits(search.chance) & 1
    while not heap.is_empty(search.frontier):
        node = NODE_MASK - (heap.pop(search.frontier) & NODE_MASK)
        cell, row = nodes[node, CELL] + 0, nodes[node, ROW] + 0
        if cell == goal and row == last_row:
            _write_path(timetable, nodes, agent, node)
            return True
        if search.reached[_gap(timetable, cell, row)] == marks[STAMP] - nodes[node, ARRIVAL]:
            backwards ^= random_bits(search.chance) % TURN_ONE_IN == 0
            _expand(problem, timetable, search, agent, node, backwards)
    return False


@inlined
def _gap(timetable: Timetable, cell: int, row: int) -> int:
    table = timetable.table
    return cell if row == end_of(table, cell) else len(table.blocks) + row


@inlined
def _expand(
    problem: Problem, timetable: Timetable, search: UnitSipp, agent: int, node: int, backwards: int
) -> None:
    table, spans, marks = timetable.table, timetable.table.spans, search.marks
    cell, own_row = search.nodes[node, CELL] + 0, search.nodes[node, ROW]
    soonest = search.nodes[node, ARRIVAL] + 1
    gone_by = spans[own_row, SINCE] if own_row < end_of(table, cell) else FOREVER
    sides = problem.graph.degrees[cell]
    marks[WORK] += 1
    for side in range(sides):
        beside = problem.graph.neighbours[cell, sides - 1 - side if backwards else side] + 0
        left = search.nodes[node, LEFT] + slope(problem.tables, agent, cell, beside)
        last = min(gone_by, marks[LATEST] - left)
        if soonest > last:
            continue
        row, end, arrival = first_after(table, beside, soonest), end_of(table, beside), soonest
        while arrival <= last:
            if row == end or spans[row, SINCE] > arrival:
                # Whoever ends our gap may be coming out of that very cell.
                swaps = (
                    arrival == gone_by
                    and row > table.blocks[beside, FIRST]
                    and spans[row - 1, UNTIL] == arrival
                    and spans[row - 1, OWNER] == spans[own_row, OWNER]
                )
                gap = beside if row == end else len(table.blocks) + row
                if not swaps and search.reached[gap] < marks[STAMP] - arrival:
                    search.reached[gap] = marks[STAMP] - arrival
                    _add_node(search, beside, row, arrival, node, left)
                if row == end:
                    break
            arrival = spans[row, UNTIL] + 0
            row += 1


@inlined
def _add_node(search: UnitSipp, cell: int, row: int, arrival: int, parent: int, left: int) -> None:
    node = search.marks[NODES]
    if node < MAX_NODES:
        search.marks[NODES] += 1
        search.nodes[node, CELL], search.nodes[node, ROW] = cell, row
        search.nodes[node, ARRIVAL], search.nodes[node, PARENT] = arrival, parent
        search.nodes[node, LEFT] = left
        least = max(arrival + left, search.marks[EARLIEST])
        heap.push(search.frontier, ((least << LEFT_BITS | left) << NODE_BITS) + NODE_MASK - node)


@inlined
def _write_path(timetable: Timetable, nodes: Ints, agent: int, node: int) -> None:
    timetable.costs[agent] = nodes[node, ARRIVAL]
    until = nodes[node, ARRIVAL] + 1
    while node != NO_NODE:
        for step in range(nodes[node, ARRIVAL], until):
            timetable.paths[agent, step] = nodes[node, CELL]
        until, node = nodes[node, ARRIVAL] + 0, nodes[node, PARENT] + 0
