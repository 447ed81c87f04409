"""A traveller that has stopped making progress, and what its resolution asks about the world."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Bools, Ints, Longs
from sketchpath.protocol.state import FINISHING, UNPLANNED
from sketchpath.protocol.values import Kind
from sketchpath.services.common.world.grid import Grid, footprints, places_of
from sketchpath.services.common.world.ground import NO_PART
from sketchpath.services.planner.conflicts.deadlock import Jam
from sketchpath.services.planner.joint.attempts import Attempts
from sketchpath.services.planner.joint.travellers import (
    FOLLOWING,
    RESTING,
    ROLE,
    Travellers,
)
from sketchpath.services.planner.proposal import ProposalBuilder

SMALL_GROUND_CELLS = 1500


@dataclass
class History:
    """By id, since the latest command."""

    arrived: set[int] = field(default_factory=set)
    reopened: Counter[int] = field(default_factory=Counter)  # how often each got another goal

    def clear(self) -> None:
        self.arrived.clear()
        self.reopened.clear()


class Stall:
    """As one batch sees it."""

    def __init__(
        self,
        draft: ProposalBuilder,
        travellers: Travellers,
        history: History,
        attempts: Attempts,
        slot: int,
    ) -> None:
        self.draft, self.travellers, self.attempts, self.slot = draft, travellers, attempts, slot
        self.table, self.row, self._history = travellers.table, travellers.table[slot], history

    def untangle(self, name: str, jam: Jam) -> bool:
        """The name tells this attempt from the others of the stall."""
        return self.attempts.untangle(self.draft, self.slot, name, jam)

    def strand(self, reason: str) -> None:
        x, y = places_of(self.grid, self.cell).tolist()
        self.draft.conclude(self.slot, commands.SHORT)
        self.draft.report("stuck", self.slot, reason, (x, y))
        if self.row[ROLE] != FOLLOWING:
            self.row[ROLE] = RESTING

    def may_reopen(self, most: int) -> bool:
        """Whether its order may give it another goal, which counts as one of so many."""
        agent, reopened = int(self.draft.world.ids[self.slot]), self._history.reopened
        reopened[agent] += 1
        return reopened[agent] <= most

    @property
    def grid(self) -> Grid:
        return self.draft.grid(self.slot)

    @property
    def cell(self) -> int:
        return int(self.draft.cells[self.slot])

    def gaps(self) -> Ints:
        """By slot, how far each is from it along the longer axis."""
        places = places_of(self.grid, self.draft.cells)
        return np.asarray(np.abs(places - places[self.slot]).max(axis=1))

    def is_taken(self, cell: int, by_followers: bool) -> bool:
        """Whether it would stand there on another's home."""
        draft = self.draft
        rivals = (draft.phase != UNPLANNED) & ((self.table[:, ROLE] != FOLLOWING) | by_followers)
        rivals[self.slot] = False
        homes = draft.covered(self.grid, rivals, draft.homes)
        return bool(np.isin(footprints(self.grid, cell), homes).any())

    def are_owed(self, slots: Longs | int) -> Bools:
        """Whether each has been told, or is about to be, that it has arrived."""
        has_arrived = np.isin(self.draft.world.ids[slots], list(self._history.arrived))
        return np.asarray(has_arrived | (self.draft.phase[slots] == FINISHING))

    def sharing(self) -> Longs:
        """Those of any size who are on its ground."""
        world, slot = self.draft.world, self.slot
        layers, parts = world.layers(), world.ground.parts(self._plain())[self.draft.cells]
        return np.flatnonzero(
            (layers == layers[slot]) & (parts == parts[slot]) & (parts != NO_PART)
        )

    def small_span(self) -> int:
        """How many cells its ground reaches across, or 0 if that ground is not small."""
        ground = self.draft.world.ground
        grid = ground.grid(self._plain())
        near = ground.searcher.flood(grid, [self.cell], most=SMALL_GROUND_CELLS)
        span = int(np.ptp(places_of(grid, near), axis=0).max()) + 1
        return span if len(near) < SMALL_GROUND_CELLS else 0

    def _plain(self) -> Kind:
        """Its way of moving, in one cell. Whoever can meet it is on that kind's ground."""
        return Kind(moves=self.draft.world.kind_of(self.slot).moves)
