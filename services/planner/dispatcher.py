"""Sharing the planner among the unfinished orders, a bounded batch of work at a time."""

import numpy as np

from protocol import changes
from protocol.arrays import Bools, Ints, Longs, pack_ints, unpack_ints
from protocol.commands import SHORT, Propose
from protocol.messages import Entry
from protocol.state import UNPLANNED
from services.common.grid import footprints
from services.common.grid_search import NOTHING
from services.common.ground import NO_PART
from services.common.world import World
from services.planner.draft import NO_STEPS, Draft
from services.planner.escort import Patience
from services.planner.gathering import lane_of
from services.planner.homing import Homing
from services.planner.journey import Journey
from services.planner.parade import Parade
from services.planner.search import Search

# An order's first batch is small, so that its first agents set off at once. The later ones stay
# small enough for a newer order never to wait long.
FIRST_BUDGET, FULL_BUDGET = 4_000, 80_000
ENCLOSED = "the ground has closed all round"

Key = tuple[int, str, int, int]  # order, way of moving, size, connected part of the ground


class Dispatcher:
    def __init__(self, world: World, search: Search) -> None:
        self.world, self._search = world, search
        self._journeys: dict[Key, Journey | Parade] = {}
        self._served: dict[Key, tuple[int, int]] = {}  # when last, and how often
        self._homing = Homing(search)
        self._ground_version = world.ground_version
        self._batches = 0

    def note(self, entry: Entry) -> None:
        """Drop what an applied entry has outdated."""
        world = self.world
        if entry.submit and entry.submit.is_proposal:
            return
        for agents in filter(None, map(_unsettled_by, entry.changes)):
            touched = set(world.agents["order"][world.slots(unpack_ints(agents))].tolist())
            self._journeys = {k: v for k, v in self._journeys.items() if k[0] not in touched}
            self._served = {k: v for k, v in self._served.items() if k[0] not in touched}
            self._homing.forget()

    def has_work(self) -> bool:
        world = self.world
        unplanned = (world.agents["phase"] == UNPLANNED) & ~self._without_places()
        away = (world.resting_cells() != world.home_cells()) & (world.agents["phase"] != UNPLANNED)
        return bool(unplanned.any() or away.any())

    def _without_places(self) -> Bools:
        """The agents whose order waits for its document's owner to give them places."""
        orders = self.world.orders.values()
        waiting = [order.id for order in orders if order.placement and not order.placement.places]
        return np.isin(self.world.agents["order"], waiting)

    def prepare(self) -> bool:
        """Lay out the next course, if it is not yet. That is slow, and fixes no start time."""
        draft = Draft(self.world, self.world.tick, 0)
        groups = self._groups(draft)
        if not groups or (key := next(iter(groups)))[3] == NO_PART:
            return False
        journey = self._journey(key)
        if unprepared := journey.course is None:
            journey.prepare(draft, groups[key])
        return unprepared

    def next_budget(self) -> int:
        groups = self._groups(Draft(self.world, self.world.tick, 0))
        batches = self._served.get(next(iter(groups)), (0, 0))[1] if groups else 2
        return min(FIRST_BUDGET << min(batches, 16), FULL_BUDGET)

    def propose(self, start_tick: int, budget: int) -> Propose | None:
        """No step starts before `start_tick`. None if this batch's work came to no steps yet."""
        draft = Draft(self.world, start_tick, budget)
        self._batches += 1
        groups = self._groups(draft)
        for patience in reversed(Patience):
            for key, slots in groups.items():
                self._served[key] = self._batches, self._served.get(key, (0, 0))[1] + 1
                if self._serve(draft, key, slots, patience) or not draft.is_empty:
                    return draft.close()
        self._homing.advance(draft)
        return draft.close()

    def _serve(self, draft: Draft, key: Key, slots: Longs, patience: Patience) -> bool:
        if key[3] != NO_PART:
            return self._journey(key).advance(draft, slots, patience)
        for slot in slots:
            draft.add(slot, NO_STEPS, SHORT)
        draft.report("stuck", slots, ENCLOSED)
        return True

    def _journey(self, key: Key) -> Journey | Parade:
        if key not in self._journeys:
            world = self.world
            kind = next(kind for kind in world.kind_list if (kind.moves, kind.size) == key[1:3])
            order = world.orders[key[0]]
            self._journeys[key] = (
                Parade(world, order, kind, key[3], self._search)
                if order.placement
                else Journey(world, order, kind, key[3], self._search, self._claims)
            )
        return self._journeys[key]

    def _groups(self, draft: Draft) -> dict[Key, Longs]:
        """The unplanned agents by journey: first those kept waiting longest, then large bodies."""
        world, groups = self.world, dict[Key, Longs]()
        if self._ground_version != world.ground_version:
            self._ground_version, self._journeys = world.ground_version, {}
        unplanned = np.flatnonzero((draft.phase == UNPLANNED) & ~self._without_places())
        for number in np.unique(world.agents["kind"][unplanned]):
            kind, slots = (
                world.kind_list[number],
                unplanned[world.agents["kind"][unplanned] == number],
            )
            parts = world.ground.parts_of(kind, draft.cells[slots])
            codes = world.agents["order"][slots].astype(np.int64) << 32 | parts
            for code in np.unique(codes).tolist():
                key = code >> 32, kind.moves, kind.size, code & 0xFFFFFFFF
                groups[key] = np.union1d(groups.get(key, slots[:0]), slots[codes == code])
        busy = {key[0] for key in groups}
        self._journeys = {key: value for key, value in self._journeys.items() if key[0] in busy}
        self._served = {key: value for key, value in self._served.items() if key[0] in busy}

        def urgency(key: Key) -> tuple[int, int, int]:
            return self._served.get(key, (0, 0))[0], -key[2], len(groups[key])

        return {key: groups[key] for key in sorted(groups, key=urgency)}

    def _claims(self, asker: Journey) -> tuple[Ints, Ints]:
        """What `asker` should not park on, and what it must leave to its larger members."""
        lanes, places = [NOTHING], [NOTHING]
        for other in self._journeys.values():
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
