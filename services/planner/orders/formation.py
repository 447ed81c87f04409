"""Planning an order that has a place for each agent: straight there, or marching in stages.

As in a planner, everything here is a cache. A stage counts as over only once the state shows it.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Ints, Longs, unpack_ints
from sketchpath.protocol.state import STUCK, UNPLANNED
from sketchpath.protocol.values import Kind, Order
from sketchpath.services.common.world.grid import places_of
from sketchpath.services.common.world.marching import pose_of, radius_of, track_of
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.planner.conflicts.escalation import Patience, Result
from sketchpath.services.planner.corridor.course import Course
from sketchpath.services.planner.corridor.graph import NO_STATE
from sketchpath.services.planner.goals import snap
from sketchpath.services.planner.orders.destination import Destination, destination_of
from sketchpath.services.planner.orders.group import MOST_WAITS
from sketchpath.services.planner.orders.march import STAGE_CELLS, March, MarchStage
from sketchpath.services.planner.orders.members import Members
from sketchpath.services.planner.orders.placing import PlacePlanner
from sketchpath.services.planner.proposal import NO_STEPS, ProposalBuilder
from sketchpath.services.planner.search.agent import AgentPlanner
from sketchpath.services.planner.search.sipp import Sipp

CUT_OFF = "no way leads to its place"
MARGIN_CELLS = 3.0
SLOWEST_SHARE = 2.0  # those on the inside of a turn walk up to this many times slower
WHEELING_CELLS = 0.3  # members' ways through a stage differ in length by more than this
LAGGARD_PERCENTILE, LAG_CELLS = 80, 1.5  # the next stage waits for all but the last few


class FormationPlanner:
    def __init__(
        self, world: WorldState, order: Order, kind: Kind, part: int, search: Sipp
    ) -> None:
        assert order.placement is not None
        self.order, self.grid = order, world.ground.grid(kind)
        nowhere = Destination(None, np.zeros(0, np.int32))
        self.destination = destination_of(world, order, kind, part) if order.route else nowhere
        self._world, self._search, self._placement = world, search, order.placement
        self._ground = world.ground.parts(kind) == part
        self._members, self._kind = Members(world, order, self.grid, None), kind
        table = unpack_ints(order.placement.places, 4)
        self._places, self._ranks = table[:, 1:3], unpack_ints(order.placement.ranks, 2)
        self._row_of = {agent: row for row, agent in enumerate(table[:, 0].tolist())}
        self._stages: Iterator[MarchStage | None] | None = None
        self._stage: MarchStage | None = None  # None for the last
        self._placing: PlacePlanner | None = None
        self._queue: list[int] = []  # ids
        self._by_route = False  # this stage keeps to the route, and not to the straight line
        self._wheels = self._halts = False
        self._start_tick = self._waits = 0
        self._paces: dict[int, float] = {}

    @property
    def course(self) -> Course | None:
        return self._placing.course if self._placing else None

    def prepare(self, draft: ProposalBuilder, slots: Longs) -> None:
        """Lay out the course of the present stage."""
        if self._stages is None:
            self._halts = bool(self.destination.shortfall) and not self._was_there(draft)
            self._stages = self._march(draft, slots)
            self._next_stage()
        while self._stage and not len(
            behind := slots[draft.progress[slots] <= self._stage.progress]
        ):
            self._next_stage()
        self._lay_out(draft, behind if self._stage else slots)

    def advance(self, draft: ProposalBuilder, slots: Longs, patience: Patience) -> bool:
        """Plan members until the draft is spent. Returns False if it can only wait for others."""
        if self._placing is None:
            self.prepare(draft, slots)
        placing = self._placing
        assert placing is not None
        planner_for = partial(self._agent_planner, draft, placing)
        waits, sent = bool(patience) and self._waits < MOST_WAITS, False
        for slot in self._world.slots(self._queue).tolist():
            if placing.is_due(draft, slot):
                result, sent = placing.send(draft, slot, planner_for, waits), True
                if result is Result.WAITING:
                    self._waits += 1
                    return False
                if result is Result.NO_GOAL:  # it was pushed off the course
                    self._placing = None
                if self._placing is None or draft.is_spent:
                    break
        if self._stage:
            self._note_progress(draft, placing, self._stage)
        if not sent:
            self._end_stage(draft, placing, slots)
        return True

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

    def _next_stage(self) -> None:
        assert self._stages is not None
        no_more = MarchStage(np.zeros((0, 2), np.int64), 0, False)
        stage = next(self._stages, no_more)
        self._by_route = stage is None or stage.follows_obstacle
        self._stage = None if stage is no_more else stage

    def _end_stage(self, draft: ProposalBuilder, placing: PlacePlanner, slots: Longs) -> None:
        if self._stage:
            self._next_stage()
        else:  # whoever is left has no cell to go to
            left = [slot for slot in slots if self._world.ids[slot] in placing.unseated]
            for slot in left:
                draft.add(slot, NO_STEPS, commands.SHORT)
            if left:
                reason = self.destination.shortfall or CUT_OFF
                draft.report("stuck", left, reason, self.destination.at)
        self._placing = None

    def _lay_out(self, draft: ProposalBuilder, slots: Longs) -> None:
        world, grid, searcher = self._world, self.grid, self._world.ground.searcher
        goals = self._goals(draft, slots)
        seated = goals != snap.NO_CELL
        targets = dict(zip(world.ids[slots[seated]].tolist(), goals[seated].tolist(), strict=True))
        cells, goals = draft.cells[slots], np.where(seated, goals, draft.cells[slots])
        in_step = self.destination.route is not None and not self._by_route
        queue = (
            snap.front_first(grid, cells, goals)
            if in_step
            else snap.far_side_first(grid, searcher, cells, goals)
        )
        self._set_time(draft, slots, goals, in_step)
        targets |= self._those_in_place(draft)
        self._queue = [*world.ids[slots[queue]].tolist(), *(targets.keys() - set(world.ids[slots]))]
        course = self._course(
            draft, slots, np.union1d(goals, np.fromiter(targets.values(), np.int32))
        )
        draft.work += len(course.graph.cell)
        outcome = commands.UNDER_WAY if self._stage else commands.SETTLED
        starts = dict(zip(world.ids[slots].tolist(), cells.tolist(), strict=True))
        self._placing = PlacePlanner(self._search, course, targets, outcome, self._trade, starts)
        self._placing.in_step = in_step

    def _goals(self, draft: ProposalBuilder, slots: Longs) -> Ints:
        """Each one's own place; where another has it, one that is left over, or a cell nearby."""
        rows = np.array([self._row_of[agent] for agent in self._world.ids[slots].tolist()])
        taken = draft.covered(self.grid, draft.phase != UNPLANNED, draft.homes)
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

    def _those_in_place(self, draft: ProposalBuilder) -> dict[int, int]:
        """Members of this shape that have their places already. They may have to move up."""
        world = self._world
        ours = (world.agents["order"] == self.order.id) & (draft.cells == draft.homes)
        ours &= (draft.phase != UNPLANNED) & (draft.phase != STUCK) & self._ground[draft.cells]
        slots = [slot for slot in np.flatnonzero(ours).tolist() if draft.grid(slot) is self.grid]
        return {} if self._stage else {int(world.ids[s]): int(draft.cells[s]) for s in slots}

    def _course(self, draft: ProposalBuilder, slots: Longs, goals: Ints) -> Course:
        grid, cells, route = self.grid, draft.cells[slots], self.destination.route
        searcher = self._world.ground.searcher
        pace, radius, entry = (
            float(self._members.paces(slots).min()),
            MARGIN_CELLS + grid.size - 1,
            0,
        )
        progress = int(draft.progress[slots].min())
        if route and self._by_route:
            last = self._stage.progress if self._stage else route.progress[-1]
            first, end = np.searchsorted(route.progress, [progress, last], "right")
            route = route.between(max(min(first, end) - 1, 0), max(end, 1))
            radius = max(radius, self._members.radius, radius_of(self._ranks))
            ends = np.hypot(*(route.points - route.points[0]).T) > radius
            route = route.between(int(ends.argmax()) if ends.any() else len(ends) - 1, None)
            far = np.flatnonzero(np.hypot(*(route.points - route.points[-1]).T) > radius)
            entry = int(far[-1]) if len(far) else 0
        route = route if entry else None
        members = route.cells[-1:] if route else cells
        gathering = snap.gathering_on(grid, searcher, self._ground, goals, members, entry)
        unjoined = np.full(len(cells), -1)
        return Course(grid, searcher, pace, radius, route, gathering, cells, unjoined)

    def _set_time(self, draft: ProposalBuilder, slots: Longs, goals: Ints, in_step: bool) -> None:
        """In step, all set off together, at paces that bring them there together."""
        paces, self._start_tick = self._members.paces(slots), 0
        if in_step:
            moves = np.abs(places_of(self.grid, goals) - places_of(self.grid, draft.cells[slots]))
            lengths = np.maximum(moves.max(axis=1) + 0.42 * moves.min(axis=1), 1)
            paces = paces * (np.percentile(lengths, 90) / lengths).clip(1, SLOWEST_SHARE)
            ready = [draft.ready_tick(slot) for slot in slots]
            # A wheel leaves some behind, who could never catch up: the ranks are dressed after it.
            wheeled, self._wheels = self._wheels, bool(lengths.std() > WHEELING_CELLS)
            lag = 0 if wheeled and not self._wheels else LAG_CELLS * paces.min()
            self._start_tick = int(np.percentile(ready, LAGGARD_PERCENTILE) - lag)
        self._paces = dict(zip(self._world.ids[slots].tolist(), paces.tolist(), strict=True))

    def _agent_planner(
        self, draft: ProposalBuilder, placing: PlacePlanner, slot: int
    ) -> AgentPlanner:
        course, here = placing.course, draft.cells[slot : slot + 1]
        state = int(course.states_of(here, np.array([-1]))[0])
        if state == NO_STATE:  # it has been moved on, to the last leg
            state = int(course.states_of(here, np.array([2**30]))[0])
        pace = (
            self._paces.get(int(self._world.ids[slot])) or self._members.paces(np.array([slot]))[0]
        )
        moved = partial(placing.outcome_for, draft)
        return AgentPlanner(
            draft, self._search, course, slot, state, float(pace), moved, self._start_tick
        )

    def _note_progress(
        self, draft: ProposalBuilder, placing: PlacePlanner, stage: MarchStage
    ) -> None:
        for slot in draft.extended:
            if placing.targets.get(int(self._world.ids[slot])) == draft.cells[slot]:
                draft.note_progress(slot, stage.progress)

    def _trade(self, agent: int, other: int) -> None:
        self._row_of[agent], self._row_of[other] = self._row_of[other], self._row_of[agent]
