"""Resolving the stalls one at a time, each over as many batches as its searches take.

The other travellers go on meanwhile, unless their moves have outdated a solution for this stall.
"""

import numpy as np

from sketchpath.protocol.arrays import Longs
from sketchpath.services.planner.joint.attempts import Attempts, PausedError
from sketchpath.services.planner.joint.progress import is_shut_out, make_progress
from sketchpath.services.planner.joint.returning import bring_home
from sketchpath.services.planner.joint.stall import History, Stall
from sketchpath.services.planner.joint.travellers import (
    GOAL,
    IS_STALLED,
    RESTING,
    RETURNING,
    ROLE,
    SEEKING,
    Travellers,
)
from sketchpath.services.planner.proposal import ProposalBuilder


class Stalls:
    def __init__(self, travellers: Travellers) -> None:
        self._travellers, self.history = travellers, History()
        self._attempts, self._has_given_way = Attempts(), False
        self._paused: tuple[int, ...] | None = None  # the task that those attempts are for

    @property
    def slots(self) -> Longs:
        table = self._travellers.table
        return np.flatnonzero(table[:, IS_STALLED] & (table[:, ROLE] != RESTING))

    def gives_way(self) -> bool:
        """Whether a round that is due has this batch. It never has two in a row."""
        may = self._paused is not None and not self._attempts.outdated
        self._has_given_way = may and not self._has_given_way
        return self._has_given_way

    def drop(self) -> None:
        self._paused = None

    def resolve(self, draft: ProposalBuilder, tick: int) -> None:
        slots, table, self._has_given_way = self.slots, self._travellers.table, False
        if self._paused:
            ours = slots[draft.world.ids[slots] == self._paused[0]]
            slots = ours if len(ours) else slots
        slot = int(slots[table[slots, ROLE].argmax()])
        task = int(draft.world.ids[slot]), *table[slot, [ROLE, GOAL]], draft.world.ground_version
        if task != self._paused:
            self._attempts, self._paused = Attempts(), task
        try:
            self._attempts.go_on(draft)
            _resolve(Stall(draft, self._travellers, self.history, self._attempts, slot), tick)
        except PausedError:
            return
        table[slot, IS_STALLED], self._paused = 0, None


def _resolve(stall: Stall, tick: int) -> None:
    draft, movers = stall.draft, np.array([stall.slot])
    with draft.seen_by(movers):
        if stall.row[ROLE] >= SEEKING and is_shut_out(stall):
            stall.row[ROLE] = RESTING  # its order takes it to where it can wait
            return
    with draft.seen_by(movers, all_stand=True):
        if stall.row[ROLE] == RETURNING:
            bring_home(stall, tick)
        else:
            make_progress(stall)
