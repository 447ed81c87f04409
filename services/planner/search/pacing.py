"""Turning waits into slower walking.

The search hurries to each obstacle and waits there. People see it coming, and slow down. So the
delay is spread evenly over the steps before it, as far back as the reservations allow. No cell is
left later than the search chose where that matters, so nobody arrives later.
"""

from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.plans import ARRIVE, DEPART
from sketchpath.services.common.jit.kernels import inlined, kernel
from sketchpath.services.common.world.clearance import Body, earliest_departure
from sketchpath.services.common.world.intervals import Intervals
from sketchpath.services.common.world.reservations import cell_of, direction_into

SLOWEST = 4  # times as long as at its own pace; beyond that it looks better to stand
BRISK_STEPS = 1  # take no delay from further on, so that an order is seen to be obeyed
WALKED, DELAY, PENDING = range(3)  # columns of the notes: ticks up to a row, and a stack of rows


@kernel
def spread_waits(table: Intervals, body: Body, plan: Ints, notes: Ints) -> None:
    last = len(plan) - 1
    notes[0, WALKED] = notes[0, DELAY] = 0
    for row in range(1, last + 1):
        notes[row, WALKED] = notes[row - 1, WALKED] + plan[row, ARRIVE] - plan[row, DEPART]
        leaves = plan[row + 1, DEPART] if row < last else plan[row, ARRIVE]
        notes[row, DELAY] = leaves - plan[1, DEPART] - notes[row, WALKED]
    first, depth, began = 0, 1, plan[1, DEPART] + 0
    notes[0, PENDING] = last
    if last > BRISK_STEPS:
        notes[1, PENDING], depth = BRISK_STEPS, 2
    while depth:
        end = notes[depth - 1, PENDING] + 0
        split = _most_delayed(notes, first, end)
        if split == end and notes[end, DELAY] > notes[first, DELAY]:
            split = _try_evenly(table, body, plan, notes, began, first, end)
        if split < end:
            notes[depth, PENDING], depth = split, depth + 1
        else:
            first, depth = end, depth - 1


@inlined
def _even_delay(notes: Ints, first: int, end: int, row: int) -> int:
    gained, walked = (
        notes[end, DELAY] - notes[first, DELAY],
        notes[end, WALKED] - notes[first, WALKED],
    )
    ahead = gained * (notes[row, WALKED] - notes[first, WALKED])
    return int(notes[first, DELAY] + (ahead + walked - 1) // walked)


@inlined
def _most_delayed(notes: Ints, first: int, end: int) -> int:
    """The row that an even pace would leave the most too early, or `end` if there is none."""
    found, most = end, 0
    for row in range(first + 1, end):
        early = notes[row, DELAY] - _even_delay(notes, first, end, row)
        if early > most:
            found, most = row, early
    return found


@inlined
def _try_evenly(
    table: Intervals, body: Body, plan: Ints, notes: Ints, began: int, first: int, end: int
) -> int:
    """Retime these steps and return `end`, or return a row at which to divide them."""
    gained, walked = (
        notes[end, DELAY] - notes[first, DELAY],
        notes[end, WALKED] - notes[first, WALKED],
    )
    if gained > (SLOWEST - 1) * walked:
        return end
    for is_checked in range(2):
        depart = began + notes[first, WALKED] + notes[first, DELAY]
        for row in range(first + 1, end + 1):
            arrive = began + notes[row, WALKED] + _even_delay(notes, first, end, row)
            if is_checked:
                plan[row, DEPART], plan[row, ARRIVE] = depart, arrive
            else:
                cell, direction = cell_of(body, plan, row - 1), direction_into(plan, row)
                ticks = arrive - depart
                if earliest_departure(table, body, cell, direction, ticks, depart, depart) > depart:
                    return row if row < end else (first + end + 1) // 2
            depart = arrive
    return end
