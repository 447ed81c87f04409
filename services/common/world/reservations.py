"""The reservation table of Cooperative A*: every agent's steps and rests, by cell.

A plan here is a row where the agent rests, then any steps from there. After its last row the
agent rests for good. `clearance.py` says which entries conflict.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.protocol.plans import ARRIVE, DEPART, X, Y
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world import intervals
from sketchpath.services.common.world.clearance import (
    ROLE_SHIFT,
    Body,
    covered,
    earliest_departure,
    offset_of,
    roles_of,
    stands_until,
)
from sketchpath.services.common.world.grid import NO_DIRECTION, direction_of
from sketchpath.services.common.world.intervals import FOREVER, PAST, REST, USED, Intervals

SPANS_PER_STEP = 5  # at most, for each cell of a footprint


class Footprints(NamedTuple):
    """Every agent's `Body`, by slot."""

    ids: Ints
    sizes: Ints
    layers: Ints
    width: int


class Pieces(NamedTuple):
    """Plans in a pool: that of `slots[i]` is `rows[first[i]:end[i]]`."""

    slots: Longs
    rows: Ints
    first: Longs
    end: Longs

    def starts(self) -> "Pieces":
        return self._replace(end=self.first + 1)


class Reservations:
    def __init__(self, cells: int) -> None:
        self.table = intervals.new_intervals(cells)

    def __getstate__(self) -> tuple[Intervals, int]:
        """A copy takes only the part of the pool that is in use."""
        spans = self.table.spans
        return self.table._replace(spans=spans[: self.table.marks[USED]]), len(spans)

    def __setstate__(self, state: tuple[Intervals, int]) -> None:
        table, rows = state
        self.table = table._replace(spans=np.empty((rows, 4), np.int32))
        self.table.spans[: len(table.spans)] = table.spans

    def forget_before(self, tick: int) -> None:
        self.table.marks[PAST] = tick

    def make_room(self, unit_steps: int) -> None:
        """For so many more steps of one cell of a footprint."""
        if not intervals.has_room(self.table, SPANS_PER_STEP * unit_steps):
            self.table = intervals.repacked(self.table, SPANS_PER_STEP * unit_steps)

    def occupy(self, bodies: Footprints, pieces: Pieces) -> None:
        """Nothing is checked."""
        self.make_room(int((pieces.end - pieces.first) @ bodies.sizes[pieces.slots] ** 2))
        _enter_all(self.table, bodies, pieces, 1)

    def vacate(self, bodies: Footprints, pieces: Pieces) -> None:
        """Give up everything from the arrival in each first row on."""
        _enter_all(self.table, bodies, pieces, -1)

    def extend(self, bodies: Footprints, pieces: Pieces) -> None:
        """Change rests into plans that start from them."""
        self.vacate(bodies, pieces.starts())
        self.occupy(bodies, pieces)

    def shorten(self, bodies: Footprints, pieces: Pieces) -> None:
        """The reverse of `extend`."""
        self.vacate(bodies, pieces)
        self.occupy(bodies, pieces.starts())

    def conflict(self, bodies: Footprints, pieces: Pieces) -> bool:
        """Whether any of these plans, which stand in the table, conflicts with another."""
        return _any_conflict(self.table, bodies, pieces)

    def keepers(self, cells: ArrayLike) -> Ints:
        """The agent that rests for good on each of the table's cells, or NOBODY."""
        found = np.array(cells, np.int32)
        _keepers(self.table, found.reshape(-1))
        return found


@inlined
def body_of(bodies: Footprints, slot: int) -> Body:
    size, layer = bodies.sizes[slot] + 0, bodies.layers[slot] + 0
    return Body(bodies.ids[slot] + 0, size, layer, bodies.width)


@inlined
def slot_of(bodies: Footprints, agent: int) -> int:
    low, count = 0, len(bodies.ids)
    while count > 1:
        half = count >> 1
        low += half * (bodies.ids[low + half] <= agent)
        count -= half
    return low


@inlined
def cell_of(body: Body, rows: Ints, row: int) -> int:
    cell: int = rows[row, Y] * body.width + rows[row, X]
    return cell


@inlined
def direction_into(rows: Ints, row: int) -> int:
    return direction_of(rows[row, X] - rows[row - 1, X], rows[row, Y] - rows[row - 1, Y])


@kernel
def enter(table: Intervals, body: Body, rows: Ints, first: int, end: int, sign: int) -> None:
    """Add a plan's spans to the table or, with a negative sign, take them out."""
    for index in range(first, end):
        # Backwards when taking out, so that each span is near the end of its block.
        row = index if sign > 0 else first + end - 1 - index
        cell, arrive = cell_of(body, rows, row), rows[row, ARRIVE] + 0
        leaves = rows[row + 1, DEPART] + 0 if row + 1 < end else FOREVER
        direction = direction_into(rows, row) if row > first else NO_DIRECTION
        roles = roles_of(direction) if direction != NO_DIRECTION else 0
        for role in range(roles + (leaves > arrive)):
            place, since, until, code = cell, arrive, leaves, REST
            if role < roles:
                x, y = offset_of(role, direction)
                place = cell_of(body, rows, row - 1) + y * body.width + x
                since, until, code = rows[row, DEPART] + 0, arrive, role << ROLE_SHIFT | direction
            for part in range(body.size * body.size):
                if sign > 0:
                    intervals.add(table, covered(body, place, part), since, until, body.owner, code)
                else:
                    intervals.remove(table, covered(body, place, part), until, body.owner, code)


@kernel
def first_conflict(table: Intervals, body: Body, rows: Ints, first: int, end: int) -> int:
    """The first row whose step, or the wait before it, meets another agent; else `end`."""
    for row in range(first + 1, end):
        cell, since = cell_of(body, rows, row - 1), rows[row - 1, ARRIVE] + 0
        depart, ticks = rows[row, DEPART] + 0, rows[row, ARRIVE] - rows[row, DEPART]
        since = max(since, table.marks[PAST])
        if depart > since and stands_until(table, body, cell, since) < depart:
            return row
        direction = direction_into(rows, row)
        if earliest_departure(table, body, cell, direction, ticks, depart, depart) > depart:
            return row
    return end


@entry
def _enter_all(table: Intervals, bodies: Footprints, pieces: Pieces, sign: int) -> None:
    count = len(pieces.slots)
    for step in range(count):
        index = step if sign > 0 else count - 1 - step
        body = body_of(bodies, pieces.slots[index])
        enter(table, body, pieces.rows, pieces.first[index], pieces.end[index], sign)


@entry
def _any_conflict(table: Intervals, bodies: Footprints, pieces: Pieces) -> bool:
    rows = pieces.rows
    for index, slot in enumerate(pieces.slots):
        body, first, end = body_of(bodies, slot), pieces.first[index], pieces.end[index]
        if end - first > 1 and (
            first_conflict(table, body, rows, first, end) < end
            or stands_until(table, body, cell_of(body, rows, end - 1), rows[end - 1, ARRIVE] + 0)
            < FOREVER
        ):
            return True
    return False


@entry
def _keepers(table: Intervals, cells: Ints) -> None:
    for index in range(len(cells)):
        cells[index] = intervals.keeper(table, cells[index] + 0)
