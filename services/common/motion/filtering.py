"""Where each body wants to be: the mean of its plan's recent past.

Every track is filtered by the same kernel in time, so a column keeps its spacing and a block its
shape. The kernel looks only at the past, which no cut can change. So a new order or a stop blends
from the present velocity by itself, and every reader of the journal gets the same answer. The
price is that a body is about a third of a second behind its plan.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sketchpath.protocol.arrays import Floats, Ints, Longs
from sketchpath.protocol.plans import AIMS_PER_CELL, ARRIVE, DEPART, X, Y
from sketchpath.services.common.jit.kernels import inlined

# An agent that comes to rest off its cell's centre stands so long, and then takes so long to it.
HOLD_TICKS, SETTLE_TICKS = 8, 16


class Tracks(NamedTuple):
    """A pool of plans."""

    rows: Ints
    aims: NDArray[np.int8]
    first: Longs
    end: Longs


def ramp_response(lag: int) -> Floats:
    """By ticks since it began: what the filter makes of a walk of one cell a tick.

    The kernel is a trapezoid, 2 * lag ticks long. Its flat top gives the least peak acceleration.
    """
    edge = max(lag // 2, 1)
    weights = np.convolve(np.ones(2 * lag + 2 - edge), np.ones(edge))
    return np.concatenate([[0], np.cumsum(np.cumsum(weights / weights.sum()))])


@inlined
def _ramp(response: Floats, ticks: int) -> float:
    last = len(response) - 1
    if ticks <= 0:
        return 0.0
    return float(response[np.uint64(ticks)] if ticks <= last else response[last] + ticks - last)


@inlined
def latest_row(tracks: Tracks, slot: int, tick: int) -> int:
    """That of the agent's last step to depart before `tick`, or its first row."""
    low: int = tracks.first[slot]
    count = tracks.end[slot] - low
    if tracks.rows[low + count - 1, DEPART] < tick:
        return int(low + count - 1)
    while count > 1:
        half = count >> 1
        low += half * (tracks.rows[np.uint64(low + half), DEPART] < tick)
        count -= half
    return low


@inlined
def planned(tracks: Tracks, slot: int, row: int, tick: int) -> tuple[float, float]:
    """The plan itself, at a tick no later than the end of this row's step or rest."""
    rows = tracks.rows
    while row > tracks.first[slot] and rows[np.uint64(row), DEPART] >= tick:
        row -= 1
    x, y = float(rows[np.uint64(row), X]), float(rows[np.uint64(row), Y])
    if row > tracks.first[slot] and tick < rows[np.uint64(row), ARRIVE]:
        left = (rows[row, ARRIVE] - tick) / (rows[row, ARRIVE] - rows[row, DEPART])
        x, y = x + left * (rows[row - 1, X] - x), y + left * (rows[row - 1, Y] - y)
    return x, y


@inlined
def filtered(
    tracks: Tracks, response: Floats, slot: int, last: int, tick: int
) -> tuple[float, float]:
    """Of the line through the aims of the rows up to `last`, which is all that is known."""
    rows, aims, row = tracks.rows, tracks.aims, last
    while row > tracks.first[slot] and rows[np.uint64(row), ARRIVE] > tick - len(response):
        row -= 1
    aim_x, aim_y = aims[row, 0] / AIMS_PER_CELL, aims[row, 1] / AIMS_PER_CELL
    x, y = rows[row, X] + aim_x, rows[row, Y] + aim_y
    while True:
        begins = rows[np.uint64(row), ARRIVE] + HOLD_TICKS
        ends = begins + SETTLE_TICKS
        ends = ends if row == last else min(ends, rows[np.uint64(row + 1), DEPART])
        if ends > begins:
            shown = (_ramp(response, tick - begins) - _ramp(response, tick - ends)) / SETTLE_TICKS
            x, y, kept = x - aim_x * shown, y - aim_y * shown, 1 - (ends - begins) / SETTLE_TICKS
            aim_x, aim_y = aim_x * kept, aim_y * kept
        if row == last:
            return x, y
        row += 1
        depart, arrive = rows[np.uint64(row), DEPART] + 0, rows[np.uint64(row), ARRIVE] + 0
        shown = (_ramp(response, tick - depart) - _ramp(response, tick - arrive)) / (
            arrive - depart
        )
        next_x, next_y = aims[row, 0] / AIMS_PER_CELL, aims[row, 1] / AIMS_PER_CELL
        x += (rows[row, X] - rows[row - 1, X] + next_x - aim_x) * shown
        y += (rows[row, Y] - rows[row - 1, Y] + next_y - aim_y) * shown
        aim_x, aim_y = next_x, next_y
