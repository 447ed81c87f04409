"""What the joint planner knows of each agent that it is taking somewhere."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.protocol.arrays import Bools, Ints, Longs
from sketchpath.protocol.plans import spread
from sketchpath.services.planner.guides.rows import new_guide

# An agent's role. Those from SEEKING on have a goal that they may push others aside for.
RESTING, RETURNING, FOLLOWING, SEEKING, IN_LANE = range(5)
NO_RECORD, NO_CELL, THOUSAND = 2**40, -1, 1000

(
    ROLE,
    GOAL,  # a cell
    ON_ARRIVAL,  # the outcome there
    PACE,  # in thousandths of a tick
    TRADES,  # how often it may still exchange goals with a fellow who is in its way
    FIRST,  # its guide is these rows of the pool; with none, one is made
    END,
    BESIDE,  # the row of its guide
    KEPT_ABOVE,  # if not 0: with more than this left to walk, it goes back to its guide
    RECORD,  # the least that it has ever had left to walk
    RECORD_TICK,  # when it set that, or when one that it waits for did
    IS_STALLED,
    ROUND,  # the latest in which it had a turn
    LEADER,  # an id
    WITHIN,  # of its leader, or of its lane's end where it may trade; in thousandths of a cell
    AIMED_AT,  # the leader's cell for which its goal was chosen
    PUSHES,  # that a follower has made near its leader, since that last walked of its own accord
) = range(17)
COLUMNS = PUSHES + 1
SPARE_ROWS = 2**16


class Team(NamedTuple):
    """The travellers as kernels see them. `ours` make way: the same shape and team, and no hold."""

    table: Longs
    pool: Ints
    used: Longs  # one number: the rows of the pool that are given out
    ours: Bools


class Travellers:
    """`table` has a row for each slot."""

    def __init__(self, ids: Ints) -> None:
        self.table: Longs = np.zeros((len(ids), COLUMNS), np.int64)
        self.pool, self.used, self._ids = new_guide(2 * SPARE_ROWS), np.zeros(1, np.int64), ids

    def align(self, ids: Ints) -> None:
        """Agents may have come or gone."""
        if ids is not self._ids:
            _, new, old = np.intersect1d(ids, self._ids, assume_unique=True, return_indices=True)
            table = np.zeros((len(ids), COLUMNS), np.int64)
            table[new] = self.table[old]
            self.table, self._ids = table, ids

    def enlist(
        self, slots: ArrayLike, role: int, goals: ArrayLike, paces: ArrayLike, tick: int
    ) -> None:
        table, rows = self.table, np.asarray(slots)
        table[rows] = 0
        table[rows, ROLE], table[rows, GOAL], table[rows, AIMED_AT] = role, goals, NO_CELL
        table[rows, PACE] = np.ceil(np.multiply(paces, THOUSAND) - 1e-6)
        table[rows, RECORD], table[rows, RECORD_TICK] = NO_RECORD, tick

    def guide_of(self, slot: int) -> Ints:
        return self.pool[self.table[slot, FIRST] : self.table[slot, END]]

    def set_guide(self, slot: int, guide: Ints) -> None:
        self.make_room(len(guide))
        first, end = int(self.used[0]), int(self.used[0]) + len(guide)
        self.pool[first:end], self.used[0] = guide, end
        self.table[slot, [FIRST, END, BESIDE]] = first, end, 0

    def make_room(self, rows: int = SPARE_ROWS) -> None:
        if self.used[0] + rows > len(self.pool):
            table = self.table
            lengths = (table[:, END] - table[:, FIRST]) * (table[:, ROLE] != RESTING)
            kept = self.pool[spread(table[:, FIRST], table[:, FIRST] + lengths)]
            self.pool = new_guide(2 * (len(kept) + rows))
            self.pool[: len(kept)], self.used[0] = kept, len(kept)
            table[:, END] = np.cumsum(lengths)
            table[:, FIRST] = table[:, END] - lengths
