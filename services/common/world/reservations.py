"""The reservation table of Cooperative A*: which agent holds which cell when.

For a step of d ticks an agent takes the target at floor(0.3 d) and frees the source at
ceil(0.7 d); on a diagonal it holds both corner cells throughout. It holds the cell where its plan
ends for good. While no two agents hold a cell at once, no two centres come within 0.7 cell.
Handing over at the midpoint would not keep that; holding both cells for the whole step would, but
costs about a third of the flow through a gap.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.plans import ARRIVE, DEPART, X, Y
from sketchpath.services.common.jit.kernels import entry, inlined
from sketchpath.services.common.world import intervals
from sketchpath.services.common.world.intervals import (
    FOREVER,
    HELD,
    NO_ROOM,
    NOBODY,
    PAST,
    Intervals,
)


class Body(NamedTuple):
    """Whose holds, and how they map to the table's cells."""

    owner: int
    size: int
    layer: int
    width: int


class Reservations:
    """A plan here is a row where the agent rests, then any steps from there."""

    def __init__(self, cells: int) -> None:
        self.table = intervals.new_intervals(cells)

    def forget_before(self, tick: int) -> None:
        self.table.marks[PAST] = tick

    def occupy(self, body: Body, plan: Ints) -> bool:
        """Hold what the plan needs, or nothing if another agent is in the way."""
        while (answer := _occupy(self.table, body, plan)) != HELD:
            self.vacate(body, plan)
            if answer != NO_ROOM:
                return False
            self.table = intervals.repacked(self.table, spare=16 * len(plan) * body.size**2)
        return True

    def vacate(self, body: Body, plan: Ints) -> None:
        """Give up everything from the arrival in the plan's first row on."""
        _vacate(self.table, body, plan)

    def extend(self, body: Body, plan: Ints) -> bool:
        """Change a rest into a plan that starts from it, unless another agent is in the way."""
        self.vacate(body, plan[:1])
        if self.occupy(body, plan):
            return True
        self.occupy(body, plan[:1])
        return False

    def shorten(self, body: Body, plan: Ints) -> None:
        """The reverse of `extend`."""
        self.vacate(body, plan)
        self.occupy(body, plan[:1])

    def keepers(self, cells: ArrayLike) -> Ints:
        """The agent that rests for good on each of the table's cells, or NOBODY."""
        found = np.array(cells, np.int32)
        _keepers(self.table, found.reshape(-1))
        return found


@inlined
def takes_after(ticks: int) -> int:
    return 3 * ticks // 10


@inlined
def frees_after(ticks: int) -> int:
    return (7 * ticks + 9) // 10


@inlined
def covered(body: Body, cell: int, part: int) -> int:
    """The table's number for one of the size * size cells of a footprint."""
    return body.layer + cell + (part // body.size * body.width + part % body.size if part else 0)


@inlined
def cell_of(body: Body, plan: Ints, row: int) -> int:
    cell: int = plan[row, Y] * body.width + plan[row, X]
    return cell


@inlined
def needed_by(body: Body, plan: Ints, row: int, which: int) -> tuple[int, int]:
    """The cell and the first tick of a step's holds: 0 its target, 1 and 2 a diagonal's corners."""
    depart = plan[row, DEPART] + 0
    if which == 0:
        return cell_of(body, plan, row), depart + takes_after(plan[row, ARRIVE] - depart)
    return plan[row - 2 + which, Y] * body.width + plan[row + 1 - which, X], depart


@inlined
def holds_of(plan: Ints, row: int) -> int:
    """How many cells a step needs."""
    return 3 if plan[row, X] != plan[row - 1, X] and plan[row, Y] != plan[row - 1, Y] else 1


@inlined
def keeper_of(table: Intervals, body: Body, cell: int) -> int:
    """Another agent that rests for good under this footprint, or NOBODY."""
    for part in range(body.size * body.size):
        keeper = intervals.keeper(table, covered(body, cell, part))
        if keeper != NOBODY and keeper != body.owner:
            return keeper
    return NOBODY


@inlined
def _left_at(plan: Ints, row: int) -> int:
    if row + 1 == len(plan):
        return FOREVER
    depart: int = plan[row + 1, DEPART] + 0
    return depart + frees_after(plan[row + 1, ARRIVE] - depart)


@inlined
def _hold_of(body: Body, plan: Ints, row: int, which: int) -> tuple[int, int, int]:
    if row == 0:
        return cell_of(body, plan, row), plan[0, ARRIVE] + 0, _left_at(plan, row)
    cell, since = needed_by(body, plan, row, which)
    return cell, since, plan[row, ARRIVE] + 0 if which else _left_at(plan, row)


@entry
def _occupy(table: Intervals, body: Body, plan: Ints) -> int:
    for row in range(len(plan)):
        for which in range(holds_of(plan, row) if row else 1):
            cell, since, until = _hold_of(body, plan, row, which)
            for part in range(body.size * body.size):
                answer = intervals.hold(table, covered(body, cell, part), since, until, body.owner)
                if answer != HELD:
                    return answer
    return HELD


@entry
def _vacate(table: Intervals, body: Body, plan: Ints) -> None:
    for row in range(len(plan)):
        for which in range(holds_of(plan, row) if row else 1):
            cell, since, until = _hold_of(body, plan, row, which)
            since = max(since, plan[0, ARRIVE])
            for part in range(body.size * body.size):
                intervals.release(table, covered(body, cell, part), since, until, body.owner)


@entry
def _keepers(table: Intervals, cells: Ints) -> None:
    for index in range(len(cells)):
        cells[index] = intervals.keeper(table, cells[index] + 0)
