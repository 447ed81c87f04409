"""The interval table: for every cell, the timed spans of those who rest on it or step past it.

A cell's spans are in the order of their ends, and may overlap. They lie in one block of a shared
pool, which moves to a block of twice the size when it is full. Kernels cannot allocate, so their
caller asks `has_room` first, and goes on with `repacked` if there is none.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.services.common.jit.kernels import entry, inlined, kernel

FOREVER = 2**30
NOBODY = -1
REST = 8  # the code of a span in which the owner stands on the cell

FIRST, COUNT, CAPACITY, LONGEST = range(4)  # columns of `blocks`; LONGEST is of steps, in ticks
SINCE, UNTIL, OWNER, CODE = range(4)  # columns of `spans`
USED, PAST = range(2)  # slots of `marks`: rows of the pool given out; spans over by then may go

SMALLEST_BLOCK = 4
SMALLEST_POOL = 2**14
# A table of so many rows gets room for a thousand long plans, since moving those takes frames.
QUICKLY_MOVED_ROWS, LARGE_POOL = 2**16, 2**24


class Intervals(NamedTuple):
    blocks: Ints
    spans: Ints
    marks: Longs


def new_intervals(cells: int) -> Intervals:
    return Intervals(
        np.zeros((cells, 4), np.int32),
        np.empty((SMALLEST_POOL, 4), np.int32),
        np.zeros(2, np.int64),
    )


def has_room(table: Intervals, spans: int) -> bool:
    """Whether so many more are sure to fit. Doubling takes at most 4 rows for each span."""
    return bool(len(table.spans) >= 5 * table.marks[USED] + 4 * spans)


def repacked(table: Intervals, spans: int = 0) -> Intervals:
    """The same table without its past and its gaps, and with room for so many more spans.

    It takes over the old table's `blocks`, so the old one must not be used again. Most of the new
    pool is never touched, and so takes no memory.
    """
    rows = _drop_all_past(table)
    pool = SMALLEST_POOL + 10 * rows + 8 * spans
    if rows > QUICKLY_MOVED_ROWS:
        pool = max(pool, LARGE_POOL)
    packed = Intervals(table.blocks, np.empty((pool, 4), np.int32), table.marks)
    _move_all(table, packed)
    return packed


@inlined
def end_of(table: Intervals, cell: int) -> int:
    """One past the cell's last row of `spans`."""
    end: int = table.blocks[np.uint64(cell), FIRST] + table.blocks[np.uint64(cell), COUNT]
    return end


@inlined
def first_after(table: Intervals, cell: int, tick: int) -> int:
    """The row of the cell's first span that lasts beyond `tick`, or `end_of` the cell."""
    low: int = table.blocks[np.uint64(cell), FIRST] + 0
    count = table.blocks[np.uint64(cell), COUNT] + 0
    if count == 0 or table.spans[np.uint64(low + count - 1), UNTIL] <= tick:
        return int(low + count)
    while count > 0:
        half = count >> 1
        over = table.spans[np.uint64(low + half), UNTIL] <= tick
        low = low + half + 1 if over else low
        count = count - half - 1 if over else half
    return low


@inlined
def are_later(table: Intervals, cell: int, row: int, tick: float) -> bool:
    """Whether this span and all after it begin at `tick` or later.

    No span lies within another agent's rest, so only a step can begin before one that ends sooner.
    """
    span = np.uint64(row)
    longest = table.blocks[np.uint64(cell), LONGEST]
    return bool(table.spans[span, SINCE] >= tick and table.spans[span, UNTIL] - longest >= tick)


@inlined
def add(table: Intervals, cell: int, since: int, until: int, owner: int, code: int) -> None:
    blocks, spans = table.blocks, table.spans
    if blocks[cell, COUNT] == blocks[cell, CAPACITY]:
        _make_room(table, cell)
    row = end_of(table, cell)
    while row > blocks[cell, FIRST] and spans[np.uint64(row - 1), UNTIL] > until:
        _copy(spans, row - 1, spans, row)
        row -= 1
    spans[row, SINCE], spans[row, UNTIL] = since, until
    spans[row, OWNER], spans[row, CODE] = owner, code
    blocks[cell, COUNT] += 1
    if code != REST:
        blocks[cell, LONGEST] = max(blocks[cell, LONGEST], until - since)


@inlined
def remove(table: Intervals, cell: int, until: int, owner: int, code: int) -> None:
    """The span may have been dropped already, as past."""
    spans, end = table.spans, end_of(table, cell)
    for row in range(first_after(table, cell, until - 1), end):
        if spans[row, UNTIL] > until:
            return
        if spans[row, OWNER] == owner and spans[row, CODE] == code:
            for later in range(row + 1, end):
                _copy(spans, later, spans, later - 1)
            table.blocks[cell, COUNT] -= 1
            return


@inlined
def keeper(table: Intervals, cell: int) -> int:
    """Who rests on the cell for good, or NOBODY."""
    last = end_of(table, cell) - 1
    if table.blocks[cell, COUNT] > 0 and table.spans[last, UNTIL] == FOREVER:
        owner: int = table.spans[last, OWNER] + 0
        return owner
    return NOBODY


@inlined
def _copy(source: Ints, row: int, target: Ints, to: int) -> None:
    for column in range(4):
        target[np.uint64(to), column] = source[np.uint64(row), column]


@kernel
def _drop_past(table: Intervals, cell: int) -> None:
    first, kept = table.blocks[cell, FIRST] + 0, first_after(table, cell, table.marks[PAST])
    if kept > first:
        for row in range(kept, end_of(table, cell)):
            _copy(table.spans, row, table.spans, row - (kept - first))
        table.blocks[cell, COUNT] -= kept - first
    if table.blocks[cell, COUNT] == 0:
        table.blocks[cell, LONGEST] = 0


@kernel
def _make_room(table: Intervals, cell: int) -> None:
    _drop_past(table, cell)
    if table.blocks[cell, COUNT] == table.blocks[cell, CAPACITY]:
        _move(table, table, cell, max(SMALLEST_BLOCK, 2 * table.blocks[cell, CAPACITY]))


@kernel
def _move(source: Intervals, target: Intervals, cell: int, capacity: int) -> None:
    first, to = source.blocks[cell, FIRST], target.marks[USED]
    for offset in range(source.blocks[cell, COUNT]):
        _copy(source.spans, first + offset, target.spans, to + offset)
    target.blocks[cell, FIRST], target.blocks[cell, CAPACITY] = to, capacity
    target.marks[USED] += capacity


@kernel
def _roomy(count: int) -> int:
    return count + count // 8 + 1 if count else 0


@entry
def _drop_all_past(table: Intervals) -> int:
    """Returns the rows that the remaining spans need."""
    rows = 0
    for cell in range(len(table.blocks)):
        if table.blocks[cell, COUNT]:
            _drop_past(table, cell)
            rows += _roomy(table.blocks[cell, COUNT] + 0)
    return rows


@entry
def _move_all(source: Intervals, target: Intervals) -> None:
    target.marks[USED] = 0
    for cell in range(len(source.blocks)):
        if source.blocks[cell, CAPACITY]:
            _move(source, target, cell, _roomy(source.blocks[cell, COUNT] + 0))
