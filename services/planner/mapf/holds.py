"""The standard problem's reservations: for every cell, who holds it when.

A cell's spans are half-open [since, until), disjoint and in time order. They lie in one block of a
shared pool, which moves to a block of twice the size when it is full. A kernel that runs out of
pool reports NO_ROOM; its caller goes on with `repacked`.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.services.common.jit.kernels import entry, inlined, kernel

FOREVER = 2**30
NOBODY = -1

FIRST, COUNT, CAPACITY = range(3)  # columns of `blocks`
SINCE, UNTIL, OWNER = range(3)  # columns of `spans`
USED, PAST = range(2)  # slots of `marks`: rows of the pool given out; spans over by then may go
HELD, CONFLICT, NO_ROOM = range(3)  # what `hold` answers

SMALLEST_BLOCK = 4
SMALLEST_POOL = 2**14


class Holds(NamedTuple):
    blocks: Ints
    spans: Ints
    marks: Longs


def new_holds(cells: int, pool: int = SMALLEST_POOL) -> Holds:
    return Holds(
        np.zeros((cells, 3), np.int32), np.empty((pool, 3), np.int32), np.zeros(2, np.int64)
    )


def repacked(table: Holds, spare: int = 0) -> Holds:
    """The same table without its past and its gaps, in a pool with room to grow.

    It takes over the old table's `blocks`, so the old one must not be used again.
    """
    pool = max(SMALLEST_POOL, 3 * _drop_all_past(table) + spare)
    packed = Holds(table.blocks, np.empty((pool, 3), np.int32), table.marks)
    _move_all(table, packed)
    return packed


@inlined
def end_of(table: Holds, cell: int) -> int:
    """One past the cell's last row of `spans`."""
    end: int = table.blocks[cell, FIRST] + table.blocks[cell, COUNT]
    return end


@inlined
def first_after(table: Holds, cell: int, tick: int) -> int:
    """The row of the cell's first span that lasts beyond `tick`, or `end_of` the cell."""
    low: int = table.blocks[cell, FIRST] + 0
    count = table.blocks[cell, COUNT] + 0
    while count > 0:
        half = count >> 1
        over = table.spans[np.uint64(low + half), UNTIL] <= tick
        low = low + half + 1 if over else low
        count = count - half - 1 if over else half
    return low


@kernel
def hold(table: Holds, cell: int, since: int, until: int, owner: int) -> int:
    """Add a span, joining it to those of the same owner that it touches."""
    spans, end = table.spans, end_of(table, cell)
    first = first_after(table, cell, since - 1)
    if first < end and spans[first, UNTIL] == since and spans[first, OWNER] != owner:
        first += 1
    last = first
    while last < end and spans[last, SINCE] <= until:
        if spans[last, OWNER] != owner:
            if spans[last, SINCE] < until:
                return CONFLICT
            break
        last += 1
    if last > first:
        spans[first, SINCE] = min(since, spans[first, SINCE])
        spans[first, UNTIL] = max(until, spans[last - 1, UNTIL])
        _delete(table, cell, first + 1, last)
        return HELD
    if table.blocks[cell, COUNT] == table.blocks[cell, CAPACITY]:
        if not _make_room(table, cell):
            return NO_ROOM
        first, end = first_after(table, cell, since), end_of(table, cell)
    for row in range(end, first, -1):
        _copy(spans, row - 1, spans, row)
    spans[first, SINCE], spans[first, UNTIL], spans[first, OWNER] = since, until, owner
    table.blocks[cell, COUNT] += 1
    return HELD


@kernel
def release(table: Holds, cell: int, since: int, until: int, owner: int) -> None:
    """Give up the owner's spans that meet [since, until), from `since` to their end."""
    row = first_after(table, cell, since)
    while row < end_of(table, cell) and table.spans[row, SINCE] < until:
        if table.spans[row, OWNER] != owner:
            row += 1
        elif table.spans[row, SINCE] < since:
            table.spans[row, UNTIL] = since
            row += 1
        else:
            _delete(table, cell, row, row + 1)


@inlined
def keeper(table: Holds, cell: int) -> int:
    """Who holds the cell for good, or NOBODY."""
    last = end_of(table, cell) - 1
    if table.blocks[cell, COUNT] > 0 and table.spans[last, UNTIL] == FOREVER:
        owner: int = table.spans[last, OWNER] + 0
        return owner
    return NOBODY


@inlined
def _copy(source: Ints, row: int, target: Ints, to: int) -> None:
    for column in range(3):
        target[np.uint64(to), column] = source[np.uint64(row), column]


@kernel
def _delete(table: Holds, cell: int, first: int, last: int) -> None:
    if last > first:
        for row in range(last, end_of(table, cell)):
            _copy(table.spans, row, table.spans, row - (last - first))
        table.blocks[cell, COUNT] -= last - first


@kernel
def _drop_past(table: Holds, cell: int) -> None:
    _delete(table, cell, table.blocks[cell, FIRST] + 0, first_after(table, cell, table.marks[PAST]))


@kernel
def _make_room(table: Holds, cell: int) -> bool:
    _drop_past(table, cell)
    if table.blocks[cell, COUNT] < table.blocks[cell, CAPACITY]:
        return True
    capacity = max(SMALLEST_BLOCK, 2 * table.blocks[cell, CAPACITY])
    if table.marks[USED] + capacity > len(table.spans):
        return False
    _move(table, table, cell, capacity)
    return True


@kernel
def _move(source: Holds, target: Holds, cell: int, capacity: int) -> None:
    first, to = source.blocks[cell, FIRST], target.marks[USED]
    for offset in range(source.blocks[cell, COUNT]):
        _copy(source.spans, first + offset, target.spans, to + offset)
    target.blocks[cell, FIRST], target.blocks[cell, CAPACITY] = to, capacity
    target.marks[USED] += capacity


@kernel
def _roomy(count: int) -> int:
    return count + count // 2 + 1 if count else 0


@entry
def _drop_all_past(table: Holds) -> int:
    """Returns the rows that the remaining spans need."""
    rows = 0
    for cell in range(len(table.blocks)):
        if table.blocks[cell, COUNT]:
            _drop_past(table, cell)
            rows += _roomy(table.blocks[cell, COUNT] + 0)
    return rows


@entry
def _move_all(source: Holds, target: Holds) -> None:
    target.marks[USED] = 0
    for cell in range(len(source.blocks)):
        if source.blocks[cell, CAPACITY]:
            _move(source, target, cell, _roomy(source.blocks[cell, COUNT] + 0))
