"""Weighted A* over the placings of a group, one move at a time, among those planned before it.

A node gives each member a safe interval. It is reached again only at an earlier time, so the
search runs out of nodes if there is no solution.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Bytes, Ints, Longs
from sketchpath.services.common.jit import heap
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world.grid import DX, DY, STRAIGHT_DIRECTIONS
from sketchpath.services.planner.jam.chance import scramble
from sketchpath.services.planner.jam.large.intervals import (
    CELL,
    ENDLESS,
    FIRST,
    LAST,
    NEXT,
    NO_INTERVAL,
    SafeIntervals,
)

PARENT, TIME, COST, MOVER, MEMBERS = range(5)  # columns of a node; from the last on, intervals
NO_NODE, UNFINISHED = -1, -2
UNREACHED = 2**20
NODE_BITS = 24
NODE_MASK = 2**NODE_BITS - 1
GROWTH = 4
WEIGHT = 3  # of the distances that are left


class Group(NamedTuple):
    """Each array has a row for each member."""

    width: int
    sizes: Ints
    starts: Ints
    exits: Bytes  # by cell, a bit for each straight direction that may be taken
    distances: Ints  # by cell, to where it may end
    tolls: Bytes  # by cell, what a move there costs beyond 1


class Nodes(NamedTuple):
    rows: Ints
    buckets: Ints  # open addressing; the earliest node with these intervals
    waiting: Longs


class GroupSearch:
    def __init__(self, group: Group, intervals: SafeIntervals) -> None:
        self._group, self._intervals = group, intervals
        self.nodes, self._last = 1, UNFINISHED
        root = np.zeros((1, MEMBERS + len(group.sizes)), np.int32)
        root[0, MEMBERS:] = np.arange(len(group.sizes)) * intervals.cells + group.starts
        self._nodes = Nodes(root, np.zeros(0, np.int32), heap.new_heap(1))
        self._nodes.waiting[:2] = 1, NODE_MASK  # one key, the root's

    @property
    def has_ended(self) -> bool:
        return self._last != UNFINISHED

    def run(self, more: int) -> int:
        """Make up to so many more nodes, and return how many that was."""
        before = self.nodes
        if before + more > len(self._nodes.rows):
            self._grow(GROWTH * before + more)
        self._last, self.nodes = _search(
            self._group, self._intervals, self._nodes, before, before + more
        )
        return self.nodes - before

    def moves(self) -> Ints | None:
        """Rows of (time, member, cell), if it has found a solution."""
        if self._last < 0:
            return None
        way, node = [], self._last
        while node:
            way.append(node)
            node = int(self._nodes.rows[node, PARENT])
        rows = self._nodes.rows[way[::-1]]
        entered = rows[np.arange(len(rows)), MEMBERS + rows[:, MOVER]]
        return np.column_stack([rows[:, TIME], rows[:, MOVER], self._intervals.rows[entered, CELL]])

    def _grow(self, count: int) -> None:
        old = self._nodes
        self._nodes = Nodes(
            np.empty((count, old.rows.shape[1]), np.int32),
            np.full(2 << count.bit_length(), NO_NODE, np.int32),
            heap.new_heap(count + 1),
        )
        self._nodes.rows[: len(old.rows)] = old.rows
        self._nodes.waiting[: len(old.waiting)] = old.waiting
        _index(self._nodes, self.nodes)


@entry
def fill_distances(exits: Bytes, width: int, targets: Ints, distances: Ints, queue: Ints) -> None:
    """By breadth-first search from the targets, since every move can be taken back."""
    distances[:], count = UNREACHED, len(targets)
    for index in range(count):
        distances[targets[index]], queue[index] = 0, targets[index]
    taken = 0
    while taken < count:
        cell, taken = queue[taken], taken + 1
        for direction in range(STRAIGHT_DIRECTIONS):
            other = cell + DY[direction] * width + DX[direction]
            if exits[cell] >> direction & 1 and distances[other] == UNREACHED:
                distances[other], queue[count], count = distances[cell] + 1, other, count + 1


@entry
def _search(
    group: Group, intervals: SafeIntervals, nodes: Nodes, count: int, most: int
) -> tuple[int, int]:
    """The last node of a solution, NO_NODE or UNFINISHED. Also the count of nodes."""
    rows, safe, members = nodes.rows, intervals.rows, len(group.sizes)
    while not heap.is_empty(nodes.waiting):
        key = heap.pop(nodes.waiting)
        node = ~key & NODE_MASK
        if _left(group, safe, rows[node]) == 0:
            return node, count
        deadline = ENDLESS
        for member in range(members):
            deadline = min(deadline, safe[rows[node, MEMBERS + member], LAST])
        for member in range(members):
            cell = safe[rows[node, MEMBERS + member], CELL]
            for direction in range(STRAIGHT_DIRECTIONS):
                to = cell + DY[direction] * group.width + DX[direction]
                is_open = group.exits[member, cell] >> direction & 1
                if not is_open or _meets_a_member(group, safe, rows[node], member, to):
                    continue
                interval = member * intervals.cells + to
                while interval != NO_INTERVAL and safe[interval, FIRST] <= deadline:
                    if safe[interval, LAST] >= rows[node, TIME]:
                        if count == most:
                            heap.push(nodes.waiting, key)
                            return UNFINISHED, count
                        _step(group, safe, rows, node, count, member, interval)
                        count = _keep(group, safe, nodes, count)
                    interval = safe[interval, NEXT]
    return NO_NODE, count


@inlined
def _left(group: Group, safe: Ints, row: Ints) -> int:
    """No more than the moves that are still needed, and 0 only if there are none."""
    total = 0
    for member in range(len(group.sizes)):
        interval = row[MEMBERS + member]
        must_leave = int(safe[interval, LAST] < ENDLESS)
        total += max(group.distances[member, safe[interval, CELL]] + 0, must_leave)
    return total


@inlined
def _meets_a_member(group: Group, safe: Ints, row: Ints, member: int, to: int) -> bool:
    x, y, size = to % group.width, to // group.width, group.sizes[member]
    for other in range(len(group.sizes)):
        cell, its_size = safe[row[MEMBERS + other], CELL], group.sizes[other]
        is_level = -size < y - cell // group.width < its_size
        if other != member and is_level and -size < x - cell % group.width < its_size:
            return True
    return False


@inlined
def _step(
    group: Group, safe: Ints, rows: Ints, parent: int, node: int, member: int, interval: int
) -> None:
    for column in range(MEMBERS, rows.shape[1]):
        rows[node, column] = rows[parent, column]
    rows[node, PARENT], rows[node, MOVER], rows[node, MEMBERS + member] = parent, member, interval
    rows[node, TIME] = max(rows[parent, TIME], safe[interval, FIRST])
    rows[node, COST] = rows[parent, COST] + 1 + group.tolls[member, safe[interval, CELL]]


@kernel
def _keep(group: Group, safe: Ints, nodes: Nodes, node: int) -> int:
    """Queue the newest node, unless its placing was reached no later. Returns the count."""
    rows, buckets, bucket = nodes.rows, nodes.buckets, _bucket_of(nodes, node)
    if buckets[bucket] != NO_NODE and rows[buckets[bucket], TIME] <= rows[node, TIME]:
        return node
    buckets[bucket] = node
    estimate = rows[node, COST] + WEIGHT * _left(group, safe, rows[node])
    heap.push(nodes.waiting, estimate << NODE_BITS | ~node & NODE_MASK)  # newest first
    return node + 1


@entry
def _index(nodes: Nodes, count: int) -> None:
    for node in range(count):
        nodes.buckets[_bucket_of(nodes, node)] = node


@inlined
def _bucket_of(nodes: Nodes, node: int) -> int:
    """That of a node with the same intervals, or else an empty one."""
    rows, buckets, bucket = nodes.rows, nodes.buckets, 0
    for column in range(MEMBERS, rows.shape[1]):
        bucket = scramble(bucket + rows[node, column])
    bucket &= len(buckets) - 1
    while buckets[bucket] != NO_NODE and not _are_alike(rows[buckets[bucket]], rows[node]):
        bucket = (bucket + 1) & (len(buckets) - 1)
    return bucket


@inlined
def _are_alike(one: Ints, other: Ints) -> bool:
    column = MEMBERS
    while column < len(one) and one[column] == other[column]:
        column += 1
    return column == len(one)
