"""Safe intervals, as in SIPP, where time is the number of moves that others have made.

A cell is numbered y * width + x in a window of the map, and is the top left of a footprint.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Ints
from sketchpath.services.common.jit.kernels import entry, inlined

AGENT, TO = range(2)  # columns of a move
CELL, FIRST, LAST, NEXT = range(4)  # columns of an interval
NO_INTERVAL, ENDLESS = -1, 2**30


class SafeIntervals(NamedTuple):
    """For each member of a group. Its first interval on a cell is row `member * cells + cell`."""

    rows: Ints
    cells: int


class Traffic(NamedTuple):
    """The agents that are planned already."""

    width: int
    sizes: Ints  # by agent
    starts: Ints  # by agent
    planned: Ints  # agents
    moves: Ints


def safe_intervals(traffic: Traffic, sizes: Ints, cells: int) -> SafeIntervals:
    """For members of these sizes. A cell that is covered at first begins with an empty one."""
    most_later = len(traffic.moves) * (sizes + traffic.sizes.max() - 1).sum()
    found = SafeIntervals(np.empty((len(sizes) * cells + most_later, NEXT + 1), np.int32), cells)
    _fill(found, traffic, sizes, np.empty((2, cells), np.int32), np.empty_like(traffic.starts))
    return found


@entry
def _fill(found: SafeIntervals, traffic: Traffic, sizes: Ints, scratch: Ints, here: Ints) -> None:
    rows, count = found.rows, len(sizes) * found.cells
    for member in range(len(sizes)):
        size = sizes[member] + 0
        for cell in range(found.cells):
            scratch[0, cell], scratch[1, cell] = 0, member * found.cells + cell
            _open(rows, scratch[1, cell] + 0, cell, 0 * cell)
        for agent in traffic.planned:
            here[agent] = traffic.starts[agent]
            _cover(rows, scratch, traffic, agent + 0, here[agent] + 0, size, -1 + 0 * size)
        for time in range(len(traffic.moves)):
            agent, to = traffic.moves[time, AGENT] + 0, traffic.moves[time, TO] + 0
            _cover(rows, scratch, traffic, agent, to, size, time)
            count = _uncover(rows, scratch, traffic, agent, here[agent] + 0, size, time, count)
            here[agent] = to


@inlined
def _open(rows: Ints, row: int, cell: int, time: int) -> None:
    rows[row, CELL], rows[row, FIRST] = cell, time
    rows[row, LAST], rows[row, NEXT] = ENDLESS, NO_INTERVAL


@inlined
def _cover(
    rows: Ints, scratch: Ints, traffic: Traffic, agent: int, at: int, size: int, time: int
) -> None:
    """End the interval of each cell where one of this size would overlap the agent."""
    covers, latest, width, own = scratch[0], scratch[1], traffic.width, traffic.sizes[agent]
    for y in range(max(at // width - size + 1, 0), at // width + own):
        for x in range(max(at % width - size + 1, 0), at % width + own):
            cell = y * width + x
            if covers[cell] == 0:
                rows[latest[cell], LAST] = time
            covers[cell] += 1


@inlined
def _uncover(
    rows: Ints,
    scratch: Ints,
    traffic: Traffic,
    agent: int,
    at: int,
    size: int,
    time: int,
    count: int,
) -> int:
    """Begin an interval on each cell that the agent leaves free. Returns the rows now used."""
    covers, latest, width, own = scratch[0], scratch[1], traffic.width, traffic.sizes[agent]
    for y in range(max(at // width - size + 1, 0), at // width + own):
        for x in range(max(at % width - size + 1, 0), at % width + own):
            cell = y * width + x
            covers[cell] -= 1
            if covers[cell] == 0:
                _open(rows, count, cell, time + 1)
                rows[latest[cell], NEXT], latest[cell] = count, count
                count += 1
    return count
