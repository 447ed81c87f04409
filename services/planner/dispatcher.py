"""Sharing the planner among the unfinished orders, a bounded batch of work at a time."""

from functools import partial
from itertools import takewhile
from typing import TypeGuard

import numpy as np

from sketchpath.protocol import changes
from sketchpath.protocol._targets import Places, target_of
from sketchpath.protocol.arrays import Bools, Ints, Longs, pack_ints, unpack_ints
from sketchpath.protocol.commands import Propose, is_unasked
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.state import IDLE, UNPLANNED
from sketchpath.protocol.values import TICKS_PER_SECOND, Kind
from sketchpath.services.common.world.grid import Grid, footprints
from sketchpath.services.common.world.scout_orders import led_slots
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.planner.allocation import Allocation, Key
from sketchpath.services.planner.joint.planner import JointPlanner
from sketchpath.services.planner.joint.travellers import FOLLOWING, RESTING, RETURNING
from sketchpath.services.planner.ledger import WORK_PER_STEP
from sketchpath.services.planner.orders import own_goals
from sketchpath.services.planner.orders.block import FEWEST_STEPS
from sketchpath.services.planner.orders.driving import Drivers
from sketchpath.services.planner.orders.errands import WORK_PER_ERRAND, plan_errands
from sketchpath.services.planner.orders.formation import FormationPlanner
from sketchpath.services.planner.orders.group import GroupPlanner
from sketchpath.services.planner.orders.layout import nearest_stations
from sketchpath.services.planner.orders.sending import Patience
from sketchpath.services.planner.orders.streams import Stream
from sketchpath.services.planner.proposal import ProposalBuilder
from sketchpath.services.planner.workspace import SearchWorkspace

# An order's first batch is small, so that its first agents set off at once. The later ones stay
# small enough for a newer order never to wait long.
FIRST_BUDGET, FULL_BUDGET = 8_000, 160_000
POSE_LEAD_TICKS = 6  # between a plan and its first step, for the `avatar` service to pose it
CALM_TICKS = 120


class Dispatcher:
    def __init__(self, world: WorldState) -> None:
        self.world, self._workspace = world, SearchWorkspace(world.ground.searcher)
        self._joint, self._drivers = JointPlanner(world), Drivers(world)
        self._planners: dict[Key, GroupPlanner | FormationPlanner] = {}
        self._members: dict[Key, Longs] = {}  # their slots
        self._served: dict[Key, tuple[int, int]] = {}  # when last, and how often
        self._streams: dict[Key, Stream] = {}  # kept for as long as their agents walk
        self._ground_version, self._ids = world.ground_version, world.ids
        self._calm_tick = 0  # by then no agent has come or gone for a while
        self._batches = self.work = 0  # the work is of the latest batch
        self._turn = 0  # whose is next: the groups', the joint planner's or the errands'

    def note(self, entry: Entry) -> None:
        """Drop what an applied entry has outdated."""
        world, command = self.world, entry.submit and entry.submit.command
        is_proposal = isinstance(command, Propose)
        if world.ground_version != self._ground_version or (is_proposal and entry.refusal):
            self._ground_version, self._streams = world.ground_version, {}
            self._drop_planners(set(self._planners))
            self._joint.release(slice(None))
        if world.ids is not self._ids:
            self._ids, self._calm_tick = world.ids, world.tick + CALM_TICKS * (world.tick > 0)
            self._drop_planners(set(self._planners))
        if command and entry.changes and not is_unasked(command):
            self._joint.note_command()
        released = {each.agents for each in entry.changes if isinstance(each, changes.Rebased)}
        for change in entry.changes:
            match change:
                case changes.Cut(agents) | changes.Updated(_, agents) if agents in released:
                    continue
                case changes.Cut(agents):
                    self._joint.interrupt(slots := world.slots(unpack_ints(agents)))
                case changes.Rebased(agents) | changes.Updated("order" | "speed" | "team", agents):
                    self._joint.release(slots := world.slots(unpack_ints(agents)))
                case changes.Updated("phase", agents, values) if (
                    not is_proposal and values == pack_ints(UNPLANNED)
                ):
                    slots = world.slots(unpack_ints(agents))
                    self._joint.release(slots[self._joint.roles[slots] == RETURNING])
                case changes.Sent(errands):
                    self._joint.release(world.slots(unpack_ints(errands.heads, 4)[:, 0]))
                    continue
                case _:
                    continue
            if self._planners:
                self._drop_planners_of(slots)

    def _drop_planners_of(self, slots: Longs) -> None:
        orders = set(self.world.agents["order"][slots].tolist())
        is_named = np.zeros(len(self.world.ids), np.bool_)
        is_named[slots] = True
        members = self._members.items()
        self._drop_planners(
            {key for key, ours in members if key.order in orders or is_named[ours].any()}
        )

    def wake_tick(self) -> int | None:
        """When there is next something to plan, if nothing happens first. It may have passed."""
        world = self.world
        if self._planners or world.errands or self._newcomers().any():
            return 0
        if len(
            self._joint.away_from_home(
                world.resting_cells(), world.home_cells(), world.agents["phase"]
            )
        ):
            return 0
        ticks = self._joint.wake_tick(), self._drivers.wake_tick()
        return min((tick for tick in ticks if tick is not None), default=None)

    def ahead_tick(self, tick: int) -> int | None:
        """For planning every order to its end at once: the later tick to plan for next."""
        if self._joint.has_goals_left():
            return self._joint.wake_tick()
        self._joint.end_planning_ahead(tick)
        return None

    def next_budget(self) -> int:
        if self._planners:
            batches = min(self._served.get(key, (0, 0))[1] for key in self._planners)
            if batches < 5 and (batches == 0 or not self.world.errands):
                return max(FIRST_BUDGET << batches, self._least_work())
            return FULL_BUDGET
        if self._newcomers().any():
            return FIRST_BUDGET
        agents = len(self.world.errands) + np.count_nonzero(self._joint.roles) // 4
        return min(FIRST_BUDGET + WORK_PER_ERRAND * int(agents), FULL_BUDGET)

    def _least_work(self) -> int:
        """A block's members all take their steps in the same batch."""
        sizes = (len(self._members[key]) for key, each in self._planners.items() if _is_block(each))
        return FEWEST_STEPS * WORK_PER_STEP * max(sizes, default=0)

    def propose(self, start_tick: int, budget: int, ahead_tick: int = 0) -> Propose | None:
        """No step starts before `start_tick`. None if this batch's work came to no steps yet.

        With `ahead_tick`, the joint planner does now what it would do at that later tick.
        """
        start_tick += POSE_LEAD_TICKS * self.world.ground.needs_poses()
        draft = ProposalBuilder(self.world, self._workspace, start_tick, budget)
        self._batches += 1
        if self._drivers.advance(draft):  # a player waits for nobody's batch
            self.work = draft.work
            return draft.close()
        self._take_on(draft)
        tick, is_new = (
            max(start_tick, ahead_tick),
            any(key not in self._served for key in self._planners),
        )
        if not self._planners:
            self._joint.send_home(draft)
        wake = self._joint.wake_tick()
        ready = [bool(self._planners), wake is not None and wake <= tick, bool(self.world.errands)]
        turns = [turn for turn in (*range(self._turn, 3), *range(self._turn)) if ready[turn]]
        for turn in [0] if is_new else turns[:1]:
            self._turn = (turn + 1) % 3
            if turn == 0:
                self._serve_groups(draft)
            elif turn == 1:
                self._joint.advance(draft, tick)
            else:
                plan_errands(draft)
        self._joint.note_arrivals(draft)
        self.work = draft.work
        return draft.close()

    def _serve_groups(self, draft: ProposalBuilder) -> None:
        """First those kept waiting longest, then large bodies."""

        def urgency(key: Key) -> tuple[int, int, int]:
            served = (
                max(last for each, (last, _) in self._served.items() if each.order == key.order)
                if key in self._served
                else 0
            )
            return served, -key.shape[1], len(self._members[key])

        is_pending = np.zeros(len(draft.cells), np.bool_)
        is_pending[np.concatenate(list(self._members.values()))] = True
        is_pending &= draft.phase == UNPLANNED
        for patience in Patience.WAIT, Patience.STAGE, Patience.PUSH:
            for key in sorted(self._planners, key=urgency):
                planner = self._planners[key]
                if not (planner.is_laid_out or draft.is_spent):
                    taken = self._taken(draft, planner.grid)
                    planner.prepare(draft, taken, self._streams_now(draft))
                if draft.is_spent and key not in self._served:
                    return  # a large group's layout is a batch's work by itself
                self._served[key] = self._batches, self._served.get(key, (0, 0))[1] + 1
                defers = patience is Patience.WAIT and self._is_behind_a_block(key)
                has_worked = planner.is_done or planner.advance(
                    draft, is_pending, Patience.DEFER if defers else patience
                )
                if planner.is_done:
                    self._drop_planners({key})
                if has_worked:
                    return

    def _is_behind_a_block(self, key: Key) -> bool:
        older = (self._planners[each] for each in takewhile(key.__ne__, self._planners))
        blocks = filter(_is_block, older)
        stream = self._planners[key].stream
        return stream is not None and any(stream.may_touch(each.stream) for each in blocks)

    def _drop_planners(self, keys: set[Key]) -> None:
        for key in keys:
            del self._planners[key], self._members[key]
            self._served.pop(key, None)

    def _newcomers(self) -> Bools:
        """Unplanned agents that no planner has, but for scouts and those awaiting places."""
        world = self.world
        found: Bools = (world.agents["phase"] == UNPLANNED) & (self._joint.roles <= RETURNING)
        if len(followers := world.followers()[0]):  # also those at rest, who may have to go on
            found[followers] = self._joint.roles[followers] != FOLLOWING
        for slots in self._members.values():
            found[slots] = False
        if found.any():
            found[led_slots(world)] = False
            for key in set(world.agents["order"][found].tolist()) if world.documents else ():
                if (
                    isinstance(target := target_of(world.orders[key]), Places)
                    and not target.are_given
                ):
                    found &= world.agents["order"] != key
        return found

    def _take_on(self, draft: ProposalBuilder) -> None:
        """Give each newcomer to a planner."""
        world = self.world
        newcomers = np.flatnonzero(self._newcomers())
        if not len(newcomers):
            return
        self._joint.release(newcomers)
        is_calm, taken = world.tick >= self._calm_tick, partial(self._taken, draft)
        allocation = Allocation(draft, self._joint, is_calm, self._streams.values(), taken)
        teams = world.agents["team"][newcomers]
        for team in sorted(set(teams.tolist())):
            with draft.seen_by(ours := newcomers[teams == team]):
                for key, kind, slots in allocation.groups_among(ours, team):
                    self._add_planner(draft, key, kind, slots)

    def _add_planner(self, draft: ProposalBuilder, key: Key, kind: Kind, slots: Longs) -> None:
        if key in self._planners:
            ours = self._members[key]
            is_left = (draft.phase[ours] == UNPLANNED) & (self._joint.roles[ours] == RESTING)
            slots = np.union1d(slots, ours[is_left])
        order = self.world.orders[key.order]
        make = FormationPlanner if isinstance(target_of(order), Places) else GroupPlanner
        planner = make(draft, order, kind, key.part, slots, self._joint.travellers)
        self._planners[key], self._members[key] = planner, slots
        if planner.stream and key not in self._streams:
            planner.stream.is_new = True
        if planner.stream and (
            key not in self._streams or 2 * len(slots) > len(self._streams[key].ids)
        ):
            self._streams[key] = planner.stream

    def _taken(self, draft: ProposalBuilder, grid: Grid) -> Ints:
        """The cells where others rest, or are to."""
        planners = (each for each in self._planners.values() if each.grid.layer == grid.layer)
        claims = [footprints(each.grid, each.goals).ravel() for each in planners]
        return np.concatenate([own_goals.taken_cells(draft, self._joint.travellers, grid), *claims])

    def _streams_now(self, draft: ProposalBuilder) -> list[Stream]:
        """Those that still have agents walking, each with where its front and its rear are."""
        world, places = self.world, None
        for key, stream in list(self._streams.items()):
            slots = world.slots(stream.ids)
            slots = slots[
                (world.agents["order"][slots] == key.order) & (draft.phase[slots] != IDLE)
            ]
            if not len(slots):
                del self._streams[key]
            elif (
                stream.is_laid_out
                or draft.ready_ticks(slots).max() > draft.start_tick + TICKS_PER_SECOND
            ):
                places = world.positions(draft.start_tick)[:, :2] if places is None else places
                stations = nearest_stations(stream.centres, places[slots[:: len(slots) // 64 + 1]])
                stream.rear, stream.front = int(stations.min()), int(stations.max())
        return list(self._streams.values())


def _is_block(planner: GroupPlanner | FormationPlanner) -> TypeGuard[GroupPlanner]:
    return isinstance(planner, GroupPlanner) and planner.is_block
