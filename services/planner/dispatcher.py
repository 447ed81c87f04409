"""Sharing the planner among the unfinished orders, a bounded batch of work at a time."""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol import changes
from sketchpath.protocol.arrays import Bools, Ints, Longs, pack_ints, unpack_ints
from sketchpath.protocol.commands import SHORT, Propose
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.state import UNPLANNED
from sketchpath.services.common.world.grid import footprints
from sketchpath.services.common.world.grid_search import NOTHING
from sketchpath.services.common.world.ground import NO_PART, Shape, shape_of
from sketchpath.services.common.world.scout_orders import led_slots
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.planner.conflicts.escalation import Patience
from sketchpath.services.planner.conflicts.return_home import ReturnHome, away_from_home
from sketchpath.services.planner.goals.select import lane_of
from sketchpath.services.planner.orders.errands import WORK_PER_ERRAND, ErrandPlanner
from sketchpath.services.planner.orders.formation import FormationPlanner
from sketchpath.services.planner.orders.group import GroupPlanner
from sketchpath.services.planner.proposal import NO_STEPS, ProposalBuilder
from sketchpath.services.planner.search.sipp import Sipp

# An order's first batch is small, so that its first agents set off at once. The later ones stay
# small enough for a newer order never to wait long.
FIRST_BUDGET, FULL_BUDGET = 4_000, 80_000
POSE_LEAD_TICKS = 6  # between a plan and its first step, for the `avatar` service to pose it
ENCLOSED = "the ground has closed all round"


class Key(NamedTuple):
    order: int
    shape: Shape
    part: int  # the connected part of the ground


class Dispatcher:
    def __init__(self, world: WorldState, search: Sipp) -> None:
        self.world, self._search = world, search
        self._planners: dict[Key, GroupPlanner | FormationPlanner] = {}
        self._served: dict[Key, tuple[int, int]] = {}  # when last, and how often
        self._return_home = ReturnHome(search)
        self._ground_version = world.ground_version
        self._batches = 0
        self._errands = ErrandPlanner(search, world.ground.cells)
        self._ran_errands = False  # in the latest batch

    def note(self, entry: Entry) -> None:
        """Drop what an applied entry has outdated."""
        world = self.world
        if entry.submit and entry.submit.is_proposal:
            return
        for agents in filter(None, map(_unsettled_by, entry.changes)):
            touched = set(world.agents["order"][world.slots(unpack_ints(agents))].tolist())
            self._planners = {k: v for k, v in self._planners.items() if k.order not in touched}
            self._served = {k: v for k, v in self._served.items() if k.order not in touched}
            self._return_home.forget()

    def has_work(self) -> bool:
        world = self.world
        unplanned = (world.agents["phase"] == UNPLANNED) & ~self._left_to_others()
        if unplanned.any() or world.errands:
            return True
        return bool(len(away_from_home(ProposalBuilder(world, world.tick, 0))))

    def _left_to_others(self) -> Bools:
        """Scouts, and agents whose order waits for its document's owner to give them places."""
        orders = self.world.orders.values()
        waiting = [order.id for order in orders if order.placement and not order.placement.places]
        found = np.isin(self.world.agents["order"], waiting)
        found[led_slots(self.world)] = True
        return found

    def prepare(self) -> bool:
        """Lay out the next course, if it is not yet. That is slow, and fixes no start time."""
        draft = ProposalBuilder(self.world, self.world.tick, 0)
        groups = self._groups(draft)
        if not groups or (key := next(iter(groups))).part == NO_PART:
            return False
        planner = self._planner(key)
        if unprepared := planner.course is None:
            planner.prepare(draft, groups[key])
        return unprepared

    def next_budget(self) -> int:
        draft = ProposalBuilder(self.world, self.world.tick, 0)
        if self._are_errands_next(draft, groups := self._groups(draft)):
            return min(FIRST_BUDGET + WORK_PER_ERRAND * len(self.world.errands), FULL_BUDGET)
        batches = self._served.get(next(iter(groups)), (0, 0))[1] if groups else 2
        return min(FIRST_BUDGET << min(batches, 16), FULL_BUDGET)

    def propose(self, start_tick: int, budget: int) -> Propose | None:
        """No step starts before `start_tick`. None if this batch's work came to no steps yet."""
        start_tick += POSE_LEAD_TICKS * self.world.ground.needs_poses()
        draft = ProposalBuilder(self.world, start_tick, budget)
        self._batches += 1
        groups = self._groups(draft)
        self._ran_errands = self._are_errands_next(draft, groups)
        if self._ran_errands:
            self._errands.advance(draft)
            return draft.close()
        for patience in reversed(Patience):
            for key, slots in groups.items():
                self._served[key] = self._batches, self._served.get(key, (0, 0))[1] + 1
                if self._serve(draft, key, slots, patience) or not draft.is_empty:
                    return draft.close()
        self._return_home.advance(draft)
        return draft.close()

    def _are_errands_next(self, draft: ProposalBuilder, groups: dict[Key, Longs]) -> bool:
        """They take turns with all other work, except that a new order goes first."""
        if not self.world.errands or any(key not in self._served for key in groups):
            return False
        return not (self._ran_errands and (groups or len(away_from_home(draft))))

    def _serve(self, draft: ProposalBuilder, key: Key, slots: Longs, patience: Patience) -> bool:
        if key.part != NO_PART:
            return self._planner(key).advance(draft, slots, patience)
        for slot in slots:
            draft.add(slot, NO_STEPS, SHORT)
        draft.report("stuck", slots, ENCLOSED)
        return True

    def _planner(self, key: Key) -> GroupPlanner | FormationPlanner:
        if key not in self._planners:
            world = self.world
            kind = next(kind for kind in world.kind_list if shape_of(kind) == key.shape)
            order = world.orders[key.order]
            self._planners[key] = (
                FormationPlanner(world, order, kind, key.part, self._search)
                if order.placement
                else GroupPlanner(world, order, kind, key.part, self._search, self._claims)
            )
        return self._planners[key]

    def _groups(self, draft: ProposalBuilder) -> dict[Key, Longs]:
        """The unplanned agents by planner: first those kept waiting longest, then large bodies."""
        world, groups = self.world, dict[Key, Longs]()
        if self._ground_version != world.ground_version:
            self._ground_version, self._planners = world.ground_version, {}
        unplanned = np.flatnonzero((draft.phase == UNPLANNED) & ~self._left_to_others())
        for number in np.unique(world.agents["kind"][unplanned]):
            kind, slots = (
                world.kind_list[number],
                unplanned[world.agents["kind"][unplanned] == number],
            )
            parts = world.ground.parts_of(kind, draft.cells[slots])
            codes = world.agents["order"][slots].astype(np.int64) << 32 | parts
            for code in np.unique(codes).tolist():
                key = Key(code >> 32, shape_of(kind), code & 0xFFFFFFFF)
                groups[key] = np.union1d(groups.get(key, slots[:0]), slots[codes == code])
        busy = {key.order for key in groups}
        self._planners = {k: v for k, v in self._planners.items() if k.order in busy}
        self._served = {key: value for key, value in self._served.items() if key.order in busy}

        def urgency(key: Key) -> tuple[int, int, int]:
            return self._served.get(key, (0, 0))[0], -key.shape[1], len(groups[key])

        return {key: groups[key] for key in sorted(groups, key=urgency)}

    def _claims(self, asker: GroupPlanner) -> tuple[Ints, Ints]:
        """What `asker` should not park on, and what it must leave to its larger members."""
        lanes, places = [NOTHING], [NOTHING]
        for other in self._planners.values():
            if other is asker or other.grid.layer != asker.grid.layer:
                continue
            if other.destination.route:
                lanes.append(lane_of(other.grid, other.destination.route.cells))
            if other.course:
                gathering = other.course.gathering
                goals = footprints(other.grid, gathering.goals[: gathering.needed]).ravel()
                larger = (
                    other.order.group == asker.order.group and other.grid.size > asker.grid.size
                )
                (places if larger else lanes).append(goals)
        return np.concatenate(lanes), np.concatenate(places)


def _unsettled_by(change: changes.Change) -> bytes:
    """The agents that need planning anew after this change."""
    match change:
        case changes.Cut(agents) | changes.Rebased(agents):
            return agents
        case changes.Updated("phase", agents, values) if values == pack_ints(UNPLANNED):
            return agents
    return b""
