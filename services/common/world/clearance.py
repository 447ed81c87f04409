"""When two agents' timed steps conflict.

1. Their centres may not come within 0.8 cell, at any instant. That leaves room for the bodies,
   which keep 0.7.
2. Only one at a time is within half a cell of a cell's centre, so a column keeps a cell apart. If
   it were denser than a crowd at rest, it could not stop without its head walking on to make room.

Any step that comes so near to another shares a cell with it, counting the corners of a diagonal.
So each step is entered under its 2 or 4 cells, and a check reads no others.
"""

import math
from typing import NamedTuple

import numpy as np

from sketchpath.services.common.jit.kernels import inlined, kernel
from sketchpath.services.common.world import intervals
from sketchpath.services.common.world.grid import DX, DY, STRAIGHT_DIRECTIONS
from sketchpath.services.common.world.intervals import (
    CODE,
    FOREVER,
    NOBODY,
    OWNER,
    REST,
    SINCE,
    UNTIL,
    Intervals,
)

# No two steps come exactly this near, so the answer does not depend on rounding.
CLEARANCE_CELLS = 0.79996073
SQUARED = CLEARANCE_CELLS**2

# What a cell is to a step. A span's code is its role, and then its direction.
SOURCE, TARGET, BESIDE_X, BESIDE_Y = range(4)
ROLE_SHIFT, DIRECTION_MASK = 4, 15
STEP_X, STEP_Y = np.append(DX, 0), np.append(DY, 0)  # by direction, or REST
STRAIGHT_SHARE, DIAGONAL_SHARE = CLEARANCE_CELLS, CLEARANCE_CELLS / math.sqrt(2)
CORNER_SHARE = math.sqrt((SQUARED - 0.5) / 2)  # of a diagonal, on each side of its middle


class Body(NamedTuple):
    """Whose steps, and how they map to the table's cells."""

    owner: int
    size: int
    layer: int
    width: int


@inlined
def covered(body: Body, cell: int, part: int) -> int:
    """The table's number for one of the size * size cells of a footprint."""
    return body.layer + cell + (part // body.size * body.width + part % body.size if part else 0)


@inlined
def roles_of(direction: int) -> int:
    """How many cells a step is entered under."""
    return 2 if direction < STRAIGHT_DIRECTIONS else 4


@inlined
def offset_of(role: int, direction: int) -> tuple[int, int]:
    """From a step's source to its cell of this role."""
    x = STEP_X[np.uint64(direction)] if role in (TARGET, BESIDE_X) else 0
    y = STEP_Y[np.uint64(direction)] if role in (TARGET, BESIDE_Y) else 0
    return x, y


@inlined
def keeper_of(table: Intervals, body: Body, cell: int) -> int:
    """Another agent that rests for good under this footprint, or NOBODY."""
    for part in range(body.size * body.size):
        keeper = intervals.keeper(table, covered(body, cell, part))
        if keeper != NOBODY and keeper != body.owner:
            return keeper
    return NOBODY


@inlined
def danger_of(table: Intervals, row: int) -> tuple[float, float]:
    """From when to when a span is too near for anyone to stand on its cell."""
    span = np.uint64(row)
    since, until = float(table.spans[span, SINCE]), float(table.spans[span, UNTIL])
    code = table.spans[span, CODE]
    if code == REST:
        return since, until
    role, ticks = code >> ROLE_SHIFT, until - since
    if role >= BESIDE_X:
        return since + (0.5 - CORNER_SHARE) * ticks, since + (0.5 + CORNER_SHARE) * ticks
    near = ticks * (STRAIGHT_SHARE if code & DIRECTION_MASK < 4 else DIAGONAL_SHARE)
    return (since, since + near) if role == SOURCE else (until - near, until)


@inlined
def stands_until(table: Intervals, body: Body, cell: int, tick: int) -> int:
    """The last tick to which it can stand there from `tick` on: FOREVER, or under `tick`."""
    least = float(FOREVER)
    for part in range(body.size * body.size):
        under = covered(body, cell, part)
        for row in range(intervals.first_after(table, under, tick), intervals.end_of(table, under)):
            if table.spans[np.uint64(row), OWNER] != body.owner:
                if intervals.are_later(table, under, row, least):
                    break
                begins, ends = danger_of(table, row)
                if ends > tick:
                    least = min(least, begins)
    return int(least)


@kernel
def clear_from(table: Intervals, body: Body, cell: int, tick: int) -> int:
    """The first tick, from this one on, after which nobody else comes near the cell."""
    for part in range(body.size * body.size):
        under = covered(body, cell, part)
        for row in range(intervals.first_after(table, under, tick), intervals.end_of(table, under)):
            if table.spans[row, OWNER] != body.owner:
                tick = max(tick, math.ceil(danger_of(table, row)[1]))
    return tick


@kernel
def earliest_departure(
    table: Intervals, body: Body, cell: int, direction: int, ticks: int, depart: int, latest: int
) -> int:
    """The first tick from `depart` on at which a step meets nobody; over `latest` if none does."""
    roles, calm, index = roles_of(direction), 0, 0
    places = roles * body.size * body.size
    while calm < places:
        role = (index + 1) & (roles - 1)  # the target first, since it is the likeliest to be busy
        x, y = offset_of(role, direction)
        under = covered(body, cell + y * body.width + x, index >> (roles >> 1))
        calm += 1
        row, end = intervals.first_after(table, under, depart), intervals.end_of(table, under)
        while row < end:
            if table.spans[np.uint64(row), OWNER] != body.owner:
                if intervals.are_later(table, under, row, depart + ticks):
                    break
                later = _past(table, row, role, direction, ticks, depart)
                if later > latest:
                    return later
                if later > depart:
                    depart, calm = later, 0
            row += 1
        index = index + 1 if index + 1 < places else 0
    return depart


@inlined
def _past(table: Intervals, row: int, role: int, direction: int, ticks: int, depart: int) -> int:
    """`depart`, or the end of the run of departures from there on that conflict with a span."""
    span = np.uint64(row)
    since, until = table.spans[span, SINCE] + 0, table.spans[span, UNTIL] + 0
    if since >= depart + ticks or until <= depart:
        return depart
    code = table.spans[span, CODE] + 0
    if code == REST:
        if until == FOREVER and _meet(role, direction, ticks, depart, code, since, until):
            return FOREVER
    elif role <= TARGET and code >> ROLE_SHIFT <= TARGET:
        # In sixths of a tick, so that nothing is rounded.
        held = (until - since) * _share_on_a_cell(code & DIRECTION_MASK)
        begins = 6 * until - held if code >> ROLE_SHIFT == TARGET else 6 * since
        ours = ticks * _share_on_a_cell(direction)
        lead = 6 * ticks - ours if role == TARGET else 0
        if 6 * depart + lead < begins + held and begins < 6 * depart + lead + ours:
            return int(begins + held - lead + 5) // 6
    if not _meet(role, direction, ticks, depart, code, since, until):
        return depart
    # The departures that conflict form one interval, since distance is convex in both times.
    low, high = depart, until
    while high - low > 1:
        middle = (low + high) >> 1
        if _meet(role, direction, ticks, middle, code, since, until):
            low = middle
        else:
            high = middle
    return int(high)


@inlined
def _share_on_a_cell(direction: int) -> int:
    """Of a step, in sixths: the part that is within about half a cell of one of its ends.

    A diagonal's part is rounded down, or one who turns off would delay the file behind by a tick.
    """
    return 3 if direction < STRAIGHT_DIRECTIONS else 2


@inlined
def _meet(
    role: int, direction: int, ticks: int, depart: int, code: int, since: int, until: int
) -> bool:
    """Whether a step and a span that share a cell come too near, while both last."""
    begins, ends = max(depart, since), min(depart + ticks, until)
    if begins >= ends:
        return False
    theirs = np.uint64(code & DIRECTION_MASK)
    our_x, our_y = offset_of(role, direction)
    their_x, their_y = offset_of(code >> ROLE_SHIFT, code & DIRECTION_MASK)
    our_rate, their_rate = 1.0 / ticks, 1.0 / (until - since)
    ux, uy = STEP_X[np.uint64(direction)] * our_rate, STEP_Y[np.uint64(direction)] * our_rate
    wx, wy = STEP_X[theirs] * their_rate, STEP_Y[theirs] * their_rate
    x = their_x - our_x + ux * (begins - depart) - wx * (begins - since)
    y = their_y - our_y + uy * (begins - depart) - wy * (begins - since)
    vx, vy = ux - wx, uy - wy
    closing = -(x * vx + y * vy)
    if closing > 0:
        nearest = min(closing / (vx * vx + vy * vy), float(ends - begins))
        x, y = x + vx * nearest, y + vy * nearest
    return bool(x * x + y * y < SQUARED)
