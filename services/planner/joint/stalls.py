"""Resolving the stalls one at a time, each over as many batches as its searches take.

The other travellers go on meanwhile. If that outdates a search, they wait during the next one. If
that is outdated too, the third runs without a pause. So some stall is always resolved.
"""

import numpy as np

from sketchpath.protocol.arrays import Longs
from sketchpath.services.planner.jam.slices import Sliced
from sketchpath.services.planner.joint.progress import is_shut_out, make_progress
from sketchpath.services.planner.joint.returning import bring_home
from sketchpath.services.planner.joint.stall import History, OutdatedError, Stall
from sketchpath.services.planner.joint.travellers import (
    IS_STALLED,
    RESTING,
    RETURNING,
    ROLE,
    SEEKING,
    Travellers,
)
from sketchpath.services.planner.proposal import ProposalBuilder

MOST_OUTDATED = 2


class Stalls:
    def __init__(self, travellers: Travellers) -> None:
        self._travellers, self.history = travellers, History()
        self._paused: tuple[Stall, Sliced[None]] | None = None
        self._outdated = 0  # resolutions in a row
        self._has_given_way = False

    @property
    def slots(self) -> Longs:
        table = self._travellers.table
        return np.flatnonzero(table[:, IS_STALLED] & (table[:, ROLE] != RESTING))

    def gives_way(self) -> bool:
        """Whether a round that is due has this batch. It never has two in a row."""
        self._has_given_way = not (self._has_given_way or self._paused is None or self._outdated)
        return self._has_given_way

    def drop(self) -> None:
        """Nobody is stalled any more."""
        self._paused, self._outdated = None, 0

    def resolve(self, draft: ProposalBuilder, tick: int) -> None:
        self._has_given_way = False
        if self._paused is None:
            slots, roles = self.slots, self._travellers.table[:, ROLE]
            stall = Stall(draft, self._travellers, self.history, int(slots[roles[slots].argmax()]))
            resolution = bring_home if stall.row[ROLE] == RETURNING else make_progress
            self._paused = stall, resolution(stall)
        stall, steps = self._paused
        try:
            stall.resume(draft, tick)
            if _has_ended(stall, steps, may_pause=self._outdated < MOST_OUTDATED):
                stall.row[IS_STALLED] = 0
                self.drop()
        except OutdatedError:
            self._paused, self._outdated = None, self._outdated + 1


def _has_ended(stall: Stall, steps: Sliced[None], may_pause: bool) -> bool:
    draft, movers = stall.draft, np.array([stall.slot])
    with draft.seen_by(movers):
        if stall.row[ROLE] >= SEEKING and is_shut_out(stall):
            stall.row[ROLE] = RESTING  # its order takes it to where it can wait
            return True
    with draft.seen_by(movers, all_stand=True):
        for work in steps:
            draft.spend(work)
            if may_pause and draft.is_spent:
                return False
    return True
