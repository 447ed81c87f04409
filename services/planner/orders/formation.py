"""Planning an order that has a place for each agent: straight there, or marching in stages.

As for a group, everything here is a cache. A stage counts as over only once the state shows it.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs, unpack_ints
from sketchpath.protocol.plans import AIMS_PER_CELL
from sketchpath.protocol.state import UNPLANNED
from sketchpath.protocol.values import Kind, Order
from sketchpath.services.common.world.grid import places_of
from sketchpath.services.common.world.grid_search import NOTHING
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.common.world.marching import pose_of, radius_of, track_of
from sketchpath.services.planner.goals import snap
from sketchpath.services.planner.guides.rows import PASSED
from sketchpath.services.planner.joint.travellers import Travellers
from sketchpath.services.planner.orders import own_goals
from sketchpath.services.planner.orders.destination import Destination, destination_of
from sketchpath.services.planner.orders.lanes import fitted, free_ground
from sketchpath.services.planner.orders.layout import (
    joining_of,
    lanes_across,
    lanes_to,
    matched_goals,
)
from sketchpath.services.planner.orders.march import STAGE_CELLS, March, MarchStage
from sketchpath.services.planner.orders.members import paces_of
from sketchpath.services.planner.orders.sending import (
    Member,
    Patience,
    Sender,
    SendResult,
    blend_aims,
)
from sketchpath.services.planner.orders.streams import Stream
from sketchpath.services.planner.proposal import ProposalBuilder
from sketchpath.services.planner.search.sipp import AIM_X, AIM_Y

CUT_OFF = "no way leads to its place"
SLOWEST_SHARE = 2.0  # those on the inside of a turn walk up to this many times slower
WHEELING_CELLS = 0.3  # members' ways through a stage differ in length by more than this
LAGGARD_PERCENTILE, LAG_CELLS = 80, 1.5  # the next stage waits for all but the last few
NEAR_ROWS = 64
WORK_PER_STAGE = 500


class FormationPlanner:
    stream = None

    def __init__(
        self,
        draft: ProposalBuilder,
        order: Order,
        kind: Kind,
        part: int,
        slots: Longs,
        travellers: Travellers,
    ) -> None:
        assert order.placement is not None
        world = self._world = draft.world
        self.order, self.grid, self._travellers = order, world.ground.grid(kind), travellers
        nowhere = Destination(None, NOTHING)
        self.destination = destination_of(world, order, kind, part) if order.route else nowhere
        self._placement, self._kind, self._slots = order.placement, kind, slots
        self._ground = world.ground.parts(kind) == part
        table = unpack_ints(order.placement.places, 4)
        self._places, self._ranks = table[:, 1:3], unpack_ints(order.placement.ranks, 2)
        self._row_of = {agent: row for row, agent in enumerate(table[:, 0].tolist())}
        self._stages: Iterator[MarchStage | None] = iter(())
        self._stage: MarchStage | None = None  # None for the last
        self._sender = Sender(self.grid, None, NOTHING)
        self._waiting: dict[int, Member] = {}  # by slot, in the order in which they go
        self._by_route = False  # this stage keeps to the route, and not to the straight line
        self._wheels = self._halts = self.is_laid_out = self.is_done = False
        self._start_tick, self._taken, self.goals = 0, NOTHING, NOTHING

    def prepare(self, draft: ProposalBuilder, taken: Ints, streams: Iterable[Stream]) -> None:
        self._halts = bool(self.destination.shortfall) and not self._was_there(draft)
        self._stages, self._taken, self.is_laid_out = self._march(draft, self._slots), taken, True
        self._begin_stage(draft)

    def advance(self, draft: ProposalBuilder, is_pending: Bools, patience: Patience) -> bool:
        """Plan until the draft is spent. False if it only waits for others that are pending."""
        is_waiting, has_sent = np.zeros(len(is_pending), np.bool_), False
        is_waiting[list(self._waiting)] = True
        is_stranger = is_pending & (self._world.agents["order"] != self.order.id)
        while self._waiting and not (has_sent and draft.is_spent):
            slot, guide = self._sender.next_to_go(draft, self._waiting, is_waiting, NEAR_ROWS)
            if (
                patience
                and not self._stage
                and self._sender.first_among(draft, slot, guide, is_stranger)[0] != NOBODY
            ):
                return has_sent
            has_sent, keeper = True, int(draft.blockers(slot, self._waiting[slot].goal))
            if (
                keeper in self._waiting
                and draft.cells[keeper] == self._waiting[slot].goal != self._waiting[keeper].goal
            ):
                self._trade(slot, keeper)  # a ring of agents that each want the next one's cell
                is_waiting[slot] = True
            else:
                self._go(draft, slot, self._waiting.pop(slot), guide)
        if not self._waiting:
            self.is_done = self._stage is None
            if not self.is_done:
                self._begin_stage(draft)
        return True

    def _go(self, draft: ProposalBuilder, slot: int, member: Member, guide: Ints) -> None:
        stage, sender, slots = self._stage, self._sender, np.array([slot])
        if not len(guide):
            own_goals.strand(draft, slots[: stage is None], CUT_OFF)
            return
        if member.lane is None:
            aim = np.multiply(stage.aim if stage else (0, 0), AIMS_PER_CELL)
            blend_aims(guide, draft.last[slot, AIM_X : AIM_Y + 1], aim)
        if stage:
            # One that cannot get to its place in this stage may yet catch up in the next.
            guide[:, PASSED], guide[-1, PASSED] = draft.progress[slot], stage.progress
            if not draft.follow(slot, guide, member.pace, 2, self._start_tick):
                radius = 5 if member.lane else 2
                draft.follow(slot, guide, member.pace, radius, self._start_tick, may_end_short=True)
        elif (
            sent := sender.send(draft, slot, member, guide, (), self._start_tick)
        ) is SendResult.NOT_YET:
            self._waiting = {slot: member} | self._waiting
        elif sent is SendResult.GONE:
            draft.conclude(slots, commands.SETTLED)
        else:
            draft.follow(slot, guide, member.pace, 2, self._start_tick, may_end_short=True)
            goals, paces = np.array([member.goal], np.int32), np.array([member.pace])
            own_goals.seek(draft, self._travellers, slots, goals, paces)

    def _was_there(self, draft: ProposalBuilder) -> bool:
        """Whether the formation had got to the route's end when the ground there closed."""
        world = self._world
        members = places_of(self.grid, draft.cells[world.agents["order"] == self.order.id])
        away = np.hypot(*(members.mean(axis=0) - self._places.mean(axis=0)))
        return self.order.ground_version != world.ground_version and bool(away <= STAGE_CELLS)

    def _march(self, draft: ProposalBuilder, slots: Longs) -> Iterator[MarchStage | None]:
        route, ids = self.destination.route, self._world.ids[slots]
        if route is None or not len(self._ranks):
            return iter(())
        progress = int(np.percentile(draft.progress[slots], 100 - LAGGARD_PERCENTILE))
        last = draft.progress[slots] <= progress
        ranks = self._ranks[[self._row_of[agent] for agent in ids[last].tolist()]]
        centre, turn = pose_of(ranks, places_of(self.grid, draft.cells[slots[last]]))
        point = int(np.searchsorted(route.progress, progress, "right"))
        track = track_of(route.points, point, centre, radius_of(self._ranks))
        track.progress[:] = np.append(0, route.progress)[track.progress]
        march = March(self.grid, self._world.ground.searcher, self._ranks, self._placement.facing)
        return march.stages(track, turn, self._halts)

    def _begin_stage(self, draft: ProposalBuilder) -> None:
        slots, no_more = self._slots, MarchStage(np.zeros((0, 2), np.int64), 0, False)
        while True:
            stage = next(self._stages, no_more)
            self._by_route = stage is None or stage.follows_obstacle
            self._stage = None if stage is no_more else stage
            if not self._stage or (draft.progress[slots] <= self._stage.progress).any():
                break
        slots = slots[draft.progress[slots] <= self._stage.progress] if self._stage else slots
        goals = self._goals(draft, slots)
        if len(unseated := slots[goals == snap.NO_CELL]) and not self._stage:
            draft.conclude(unseated, commands.SHORT)
            draft.report(
                "stuck", unseated, self.destination.shortfall or CUT_OFF, self.destination.at
            )
        slots, self.goals = slots[goals != snap.NO_CELL], goals[goals != snap.NO_CELL]
        draft.spend(WORK_PER_STAGE + len(slots))
        self._start_tick = 0
        if len(slots) and not (self._by_route and self._go_by_route(draft, slots)):
            self._go_straight(draft, slots)

    def _go_straight(self, draft: ProposalBuilder, slots: Longs) -> None:
        grid, cells, goals = self.grid, draft.cells[slots], self.goals
        paces = paces_of(self._world, self.order, slots)
        if self.destination.route is not None and not self._by_route:
            queue, paces = snap.front_first(grid, cells, goals), self._in_step(draft, slots, paces)
        else:
            queue = snap.far_side_first(grid, self._world.ground.searcher, cells, goals)
        self._sender = Sender(grid, None, goals)
        rows = zip(slots[queue].tolist(), goals[queue].tolist(), paces[queue].tolist(), strict=True)
        self._waiting = {slot: Member(goal, pace) for slot, goal, pace in rows}

    def _go_by_route(self, draft: ProposalBuilder, slots: Longs) -> bool:
        """Past an obstacle they go as a crowd does, and take the places as they arrive."""
        grid, searcher, route = self.grid, self._world.ground.searcher, self.destination.route
        if route is None:
            return False
        last = self._stage.progress if self._stage else route.progress[-1]
        route = route.between(0, max(int(np.searchsorted(route.progress, last, "right")), 1))
        if len(route.points) < 2:
            return False
        joining = joining_of(
            grid, route, draft.cells[slots], draft.progress[slots], len(slots), True
        )
        frame = fitted(
            free_ground(grid, searcher, route, joining.half_width, joining.half_width + 2), 0
        )
        queue = np.argsort(-joining.depths, kind="stable")
        places, ranks = (each[queue] for each in lanes_across(joining.offsets, frame.half_width))
        matched, _ = matched_goals(grid, searcher, frame, self.goals, ranks)
        ids = self._world.ids[slots]
        rows = [self._row_of[agent] for agent in ids[matched].tolist()]
        self._row_of.update(zip(ids[queue].tolist(), rows, strict=True))
        goals, paces = self.goals[matched], paces_of(self._world, self.order, slots)[queue]
        entry = max(len(frame.centres) - int(4 * radius_of(self._ranks)) - 4, 0)
        lanes = lanes_to(
            frame,
            joining.stations[queue],
            places,
            ranks,
            places_of(grid, goals).astype(np.float64),
            entry,
        )
        self._sender = Sender(grid, frame, goals)
        members = map(Member, goals.tolist(), paces.tolist(), lanes)
        self._waiting = dict(zip(slots[queue].tolist(), members, strict=True))
        return True

    def _goals(self, draft: ProposalBuilder, slots: Longs) -> Ints:
        """Each one's own place; where another has it, one that is left over, or a cell nearby."""
        rows = np.array([self._row_of[agent] for agent in self._world.ids[slots].tolist()])
        taken = own_goals.taken_cells(draft, self._travellers, self.grid)
        taken = taken if self._stage else np.union1d(taken, self._taken)
        if self._stage:
            return snap.seats(self.grid, self._ground, self._stage.cells[rows], taken)
        if self._halts:
            return np.full(len(slots), snap.NO_CELL, np.int32)
        numbers = self._places @ (1, self.grid.width)
        spare = np.setdiff1d(np.flatnonzero(~np.isin(numbers, taken)), self._rows_to_come(draft))
        for index in np.flatnonzero(np.isin(numbers[rows], taken))[: len(spare)]:
            nearest = np.hypot(*(self._places[spare] - self._places[rows[index]]).T).argmin()
            rows[index], spare = spare[nearest], np.delete(spare, nearest)
        wanted = self._places[rows].astype(np.int64)
        goals = snap.seats(self.grid, self._ground, wanted, taken)
        elsewhere = self._world.ground.parts(self._kind)[numbers[rows]] != 0
        return np.where(elsewhere & ~self._ground[numbers[rows]], np.int32(snap.NO_CELL), goals)

    def _rows_to_come(self, draft: ProposalBuilder) -> list[int]:
        ours = (self._world.agents["order"] == self.order.id) & (draft.phase == UNPLANNED)
        return [self._row_of[agent] for agent in self._world.ids[ours].tolist()]

    def _in_step(self, draft: ProposalBuilder, slots: Longs, paces: Floats) -> Floats:
        """All set off together, at paces that bring them there together."""
        moves = np.abs(places_of(self.grid, self.goals) - places_of(self.grid, draft.cells[slots]))
        lengths = np.maximum(moves.max(axis=1) + 0.5 * moves.min(axis=1), 1)
        paces = paces * (np.percentile(lengths, 90) / lengths).clip(1, SLOWEST_SHARE)
        # A wheel leaves some behind, who could never catch up: the ranks are dressed after it.
        wheeled, self._wheels = self._wheels, bool(lengths.std() > WHEELING_CELLS)
        lag = 0 if wheeled and not self._wheels else LAG_CELLS * paces.min()
        self._start_tick = int(np.percentile(draft.ready_ticks(slots), LAGGARD_PERCENTILE) - lag)
        return np.asarray(paces)

    def _trade(self, slot: int, other: int) -> None:
        (one, two), first, second = (
            self._world.ids[[slot, other]].tolist(),
            self._waiting[slot],
            self._waiting[other],
        )
        self._row_of[one], self._row_of[two] = self._row_of[two], self._row_of[one]
        first.goal, second.goal = second.goal, first.goal
