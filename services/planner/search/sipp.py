"""Cooperative A* for one agent, over safe intervals, in a tube round its guide.

A node is a cell, the guide's row that it is beside, and one of the cell's free intervals, so
waiting costs no nodes. The row keeps apart the passes of a guide that crosses itself.

Three things keep the work in step with the guide's length, and not with the crowd's size. A step
is checked against the reservations only when it is the best one left, so an unhindered walk costs
one check a cell. The estimate is weighted. And a node far behind the best so far is put aside,
until nothing else is left: otherwise each wait at a door would send the search back to the start.
"""

import math
from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.protocol.plans import ARRIVE, DEPART, PROGRESS, X, Y, Z
from sketchpath.services.common.jit import heap
from sketchpath.services.common.jit.kernels import inlined, kernel
from sketchpath.services.common.world.clearance import Body, earliest_departure, stands_until
from sketchpath.services.common.world.grid import (
    DIRECTIONS,
    DX,
    DY,
    NO_DIRECTION,
    Grid,
    may_move,
    neighbour,
    ticks_between,
)
from sketchpath.services.common.world.grid_search import DIAGONAL, STRAIGHT
from sketchpath.services.common.world.intervals import FOREVER, Intervals
from sketchpath.services.planner.guides.rows import AT_X, AT_Y, LEFT, PASSED, cell_at

NODE_BITS, BUCKET_BITS = 18, 14
MOST_NODES = 2**NODE_BITS
NO_NODE = -1
# Columns of a node. LEAVE_BY is the end of its interval; SIBLING links expanded nodes in a bucket.
COLUMN, LINE, ROW, PARENT, HEADING, DEPARTURE, ARRIVAL, LEAVE_BY, COST, REMAINING, SIBLING = range(
    11
)
UNCHECKED = -1  # in place of LEAVE_BY
NODES, ASIDE, CHECKS, FURTHEST_ROW = range(4)  # slots of `SippMemory.counts`
# A planned row is a plan's row, then its aim, then the guide's row or the agent's slot.
AIM_X, AIM_Y, TAG = range(6, 9)
PLANNED_COLUMNS = 9

COST_PER_TICK = 8
WEIGHT = 1.25
TOLL_CELLS = 0.5  # for each step, and each cell that it lies off the guide
SWERVE_CELLS = 0.5  # for leaving the guide, and for each turn away from it
SKIP_CELLS = 1.8  # for each row that a step leaves out, so that no corner is worth cutting
WINDOW_CELLS = 6
FRUITLESS_CHECKS = 1500  # for each cell of the tube's radius; then the way counts as blocked


class SippMemory(NamedTuple):
    nodes: Ints
    buckets: Ints
    open: Longs
    aside: Longs
    counts: Longs


class Query(NamedTuple):
    row: int  # of the guide, that the agent is beside
    far_row: int  # any resting place from this row on will do, unless it is the guide's last
    tick: int
    pace: float
    radius: int  # of the tube, in cells
    most_checks: int
    may_end_short: bool
    deadline: int = FOREVER


def new_memory() -> SippMemory:
    return SippMemory(
        np.empty((MOST_NODES, SIBLING + 1), np.int32),
        np.full(2**BUCKET_BITS, NO_NODE, np.int32),
        heap.new_heap(MOST_NODES),
        np.empty(MOST_NODES, np.int64),
        np.zeros(4, np.int64),
    )


@kernel
def search(
    grid: Grid,
    table: Intervals,
    body: Body,
    guide: Ints,
    query: Query,
    memory: SippMemory,
    plan: Ints,
) -> tuple[int, bool]:
    """From the plan's first row, to a cell that it can keep for good.

    Returns the plan's length, and whether it gets as far as was asked.
    """
    nodes, counts, last = memory.nodes, memory.counts, len(guide) - 1
    counts[NODES], counts[ASIDE], counts[CHECKS] = 1, 0, 0
    nodes[0, COLUMN], nodes[0, LINE], nodes[0, ROW] = plan[0, X], plan[0, Y], query.row
    nodes[0, PARENT], nodes[0, HEADING], nodes[0, COST] = NO_NODE, NO_DIRECTION, 0
    nodes[0, ARRIVAL], nodes[0, LEAVE_BY] = query.tick, FOREVER
    nodes[0, REMAINING] = remaining(guide, query.row, plan[0, X] + 0, plan[0, Y] + 0)
    heap.clear(memory.open)
    _queue(memory, query, 0 * last)
    nearest, best, is_found = FOREVER, 0, False
    record, most = FOREVER, query.most_checks
    while counts[CHECKS] < most and counts[NODES] + DIRECTIONS + 2 < MOST_NODES:
        if heap.is_empty(memory.open):
            if not counts[ASIDE]:
                break
            for index in range(counts[ASIDE]):
                heap.push(memory.open, memory.aside[index])
            counts[ASIDE], nearest = 0, FOREVER
        key = heap.pop(memory.open)
        node = MOST_NODES - 1 - (key & MOST_NODES - 1)
        if nodes[node, REMAINING] > nearest + WINDOW_CELLS * STRAIGHT:
            memory.aside[counts[ASIDE]] = key
            counts[ASIDE] += 1
            continue
        if nodes[node, LEAVE_BY] == UNCHECKED and not _check(
            grid, table, body, query, memory, node
        ):
            continue
        if not _close(memory, node):
            continue
        nearest = min(nearest, nodes[node, REMAINING] + 0)
        if nearest < record:
            fruitless, counts[FURTHEST_ROW] = FRUITLESS_CHECKS * query.radius, nodes[node, ROW]
            fruitless = fruitless if fruitless else query.most_checks
            record, most = nearest, min(counts[CHECKS] + fruitless, query.most_checks)
        if nodes[node, LEAVE_BY] == FOREVER:
            is_far = query.far_row < last and nodes[node, ROW] >= query.far_row
            is_found = is_far or nodes[node, REMAINING] == 0
            if is_found or nodes[node, REMAINING] < nodes[best, REMAINING]:
                best = node
            if is_found:
                break
        _expand(grid, guide, query, memory, node)
    for node in range(counts[NODES]):
        memory.buckets[_bucket_of(nodes, node)] = NO_NODE
    best = best if is_found or query.may_end_short else 0
    length = _write(grid, guide, nodes, best, plan)
    return max(length, 1), is_found and length > 0


@inlined
def remaining(guide: Ints, row: int, x: int, y: int) -> int:
    """From a cell beside this row to the guide's end, in hundredths of a level cell."""
    if x == guide[row, AT_X] and y == guide[row, AT_Y]:
        return int(guide[row, LEFT])
    row = min(row + 1, len(guide) - 1)
    dx, dy = abs(x - guide[row, AT_X]), abs(y - guide[row, AT_Y])
    return int(guide[row, LEFT] + STRAIGHT * max(dx, dy) + (DIAGONAL - STRAIGHT) * min(dx, dy))


@inlined
def squared_gap(guide: Ints, row: int, x: int, y: int) -> int:
    dx, dy = x - guide[np.uint64(row), AT_X], y - guide[np.uint64(row), AT_Y]
    return int(dx * dx + dy * dy)


@inlined
def row_beside(guide: Ints, row: int, x: int, y: int) -> int:
    """It moves on one row at a time, and so never skips a loop or a hairpin."""
    while row + 1 < len(guide) and squared_gap(guide, row + 1, x, y) <= squared_gap(
        guide, row, x, y
    ):
        row += 1
    return row


@inlined
def _queue(memory: SippMemory, query: Query, node: int) -> None:
    ahead = memory.nodes[node, REMAINING] * query.pace * (WEIGHT * COST_PER_TICK / STRAIGHT)
    total = memory.nodes[node, COST] + int(ahead)
    heap.push(memory.open, total << NODE_BITS | MOST_NODES - 1 - node)


@inlined
def _expand(grid: Grid, guide: Ints, query: Query, memory: SippMemory, parent: int) -> None:
    """A node for each step, as if nobody were in its way."""
    nodes, tube = memory.nodes, query.radius * (query.radius + 1)
    left, top, row = nodes[parent, COLUMN] + 0, nodes[parent, LINE] + 0, nodes[parent, ROW] + 0
    cell, was_on_guide = top * grid.width + left, squared_gap(guide, row, left, top) == 0
    for direction in range(DIRECTIONS):
        if not may_move(grid, cell, direction):
            continue
        x, y = left + DX[direction], top + DY[direction]
        beside = row_beside(guide, row, x, y)
        gap = squared_gap(guide, beside, x, y)
        if gap > tube or (not tube and beside != row + 1):
            continue
        target = neighbour(grid, cell, direction)
        ticks = ticks_between(grid, query.pace, direction, cell, target)
        swerves = gap > 0 and (was_on_guide or direction != nodes[parent, HEADING])
        toll = query.pace * (TOLL_CELLS * math.sqrt(gap) + SWERVE_CELLS * swerves)
        toll += query.pace * SKIP_CELLS * max(beside - row - 1, 0)
        if gap and len(grid.efforts):  # a road beside the guide is no reason to leave it
            saved = grid.efforts[cell_at(grid, guide, beside)] - grid.efforts[target]
            toll += 2 * query.pace * max(saved, 0.0)
        node = memory.counts[NODES]
        memory.counts[NODES] += 1
        nodes[node, COLUMN], nodes[node, LINE], nodes[node, ROW] = x, y, beside
        nodes[node, PARENT], nodes[node, HEADING], nodes[node, LEAVE_BY] = (
            parent,
            direction,
            UNCHECKED,
        )
        nodes[node, DEPARTURE] = nodes[parent, ARRIVAL]
        nodes[node, ARRIVAL] = nodes[parent, ARRIVAL] + ticks
        nodes[node, COST] = nodes[parent, COST] + int(COST_PER_TICK * (ticks + toll))
        nodes[node, REMAINING] = remaining(guide, beside, x, y)
        _queue(memory, query, node)


@inlined
def _check(
    grid: Grid, table: Intervals, body: Body, query: Query, memory: SippMemory, node: int
) -> bool:
    """Whether the step fits as it is. If it fits later, it is queued again for then."""
    nodes, parent = memory.nodes, memory.nodes[node, PARENT] + 0
    source, direction = (
        nodes[parent, LINE] * grid.width + nodes[parent, COLUMN],
        nodes[node, HEADING] + 0,
    )
    wanted, ticks = nodes[node, DEPARTURE] + 0, nodes[node, ARRIVAL] - nodes[node, DEPARTURE]
    if _is_outdone(memory, node):
        return False
    memory.counts[CHECKS] += 1
    latest = min(nodes[parent, LEAVE_BY] + 0, query.deadline - ticks - 1)
    depart = earliest_departure(table, body, source, direction, ticks, wanted, latest)
    if depart > latest:
        return False
    _delay(nodes, node, depart - wanted)
    until = stands_until(table, body, neighbour(grid, source, direction), depart + ticks)
    if until < FOREVER and until + 1 - ticks <= latest:
        later = memory.counts[NODES]
        memory.counts[NODES] += 1
        for column in range(SIBLING):
            nodes[later, column] = nodes[node, column]
        _delay(nodes, later, max(until + 1 - ticks - depart, 1))
        _queue(memory, query, later)
    nodes[node, LEAVE_BY] = until
    if depart > wanted:
        _queue(memory, query, node)
    return bool(depart == wanted)


@inlined
def _delay(nodes: Ints, node: int, ticks: int) -> None:
    nodes[node, DEPARTURE] += ticks
    nodes[node, ARRIVAL] += ticks
    nodes[node, COST] += COST_PER_TICK * ticks


@inlined
def _bucket_of(nodes: Ints, node: int) -> int:
    mixed: int = nodes[node, COLUMN] * 73 + nodes[node, LINE] * 1931 + nodes[node, ROW] * 11
    return mixed & (1 << BUCKET_BITS) - 1


@inlined
def _is_same_place(nodes: Ints, node: int, other: int) -> bool:
    return bool(
        nodes[other, COLUMN] == nodes[node, COLUMN]
        and nodes[other, LINE] == nodes[node, LINE]
        and nodes[other, ROW] == nodes[node, ROW]
    )


@inlined
def _is_outdone(memory: SippMemory, node: int) -> bool:
    """Whether an expanded node can stand there from the step's arrival on, for good."""
    nodes, other = memory.nodes, memory.buckets[_bucket_of(memory.nodes, node)] + 0
    while other != NO_NODE:
        is_sooner = nodes[other, ARRIVAL] <= nodes[node, ARRIVAL]
        if is_sooner and nodes[other, LEAVE_BY] == FOREVER and _is_same_place(nodes, node, other):
            return True
        other = nodes[other, SIBLING] + 0
    return False


@inlined
def _close(memory: SippMemory, node: int) -> bool:
    """False if that interval of that place has been expanded already."""
    nodes, bucket = memory.nodes, _bucket_of(memory.nodes, node)
    other = memory.buckets[bucket] + 0
    while other != NO_NODE:
        if nodes[other, LEAVE_BY] == nodes[node, LEAVE_BY] and _is_same_place(nodes, node, other):
            return False
        other = nodes[other, SIBLING] + 0
    nodes[node, SIBLING], memory.buckets[bucket] = memory.buckets[bucket], node
    return True


@kernel
def _write(grid: Grid, guide: Ints, nodes: Ints, node: int, plan: Ints) -> int:
    """Returns the plan's length, or 0 if there is no room for it."""
    length, earlier = 1, node
    while nodes[earlier, PARENT] != NO_NODE:
        length, earlier = length + 1, nodes[earlier, PARENT] + 0
    plan[0, TAG] = nodes[0, ROW]
    if length > len(plan):
        return 0
    for row in range(length - 1, 0, -1):
        x, y, beside = nodes[node, COLUMN], nodes[node, LINE], nodes[node, ROW]
        plan[row, DEPART], plan[row, ARRIVE] = nodes[node, DEPARTURE], nodes[node, ARRIVAL]
        plan[row, X], plan[row, Y], plan[row, Z] = x, y, grid.z[y * grid.width + x]
        plan[row, PROGRESS], plan[row, TAG] = guide[beside, PASSED], beside
        node = nodes[node, PARENT] + 0
    return length
