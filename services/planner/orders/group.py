"""Planning one order for its agents of one shape: front to back, each in turn.

Everything here is a cache. What is left to do is read from the state each time, so a refused
proposal, a cut or a restart needs no path of its own.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.protocol.plans import ARRIVE
from sketchpath.protocol.state import UNPLANNED
from sketchpath.protocol.values import TICKS_PER_SECOND, Kind, Order
from sketchpath.services.common.world.grid import footprints
from sketchpath.services.common.world.intervals import FOREVER, NOBODY
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.planner.conflicts.escalation import (
    NO_ROOM,
    Escalation,
    Patience,
    Result,
    Round,
)
from sketchpath.services.planner.corridor.course import Course
from sketchpath.services.planner.corridor.graph import NO_STATE
from sketchpath.services.planner.corridor.legs import widest_radius_cells
from sketchpath.services.planner.goals.intermediate import choose_post
from sketchpath.services.planner.goals.select import GoalSelector, GoalSet, beyond_end, lane_of
from sketchpath.services.planner.orders.destination import destination_of
from sketchpath.services.planner.orders.members import Members
from sketchpath.services.planner.proposal import ProposalBuilder
from sketchpath.services.planner.search.sipp import Sipp

MOST_WAITS = 30  # turns given up to other orders whose agents are in the way
NOTABLE_DELAY_TICKS, LONG_DELAY_TICKS = 3 * TICKS_PER_SECOND, 10 * TICKS_PER_SECOND
MOST_PASSED_OVER = 16  # fast members that are hemmed in, before the front one goes first


class GroupPlanner:
    """`claims` gives the cells that other journeys mean to walk on, and to rest on."""

    def __init__(
        self,
        world: WorldState,
        order: Order,
        kind: Kind,
        part: int,
        search: Sipp,
        claims: Callable[["GroupPlanner"], tuple[Ints, Ints]],
    ) -> None:
        self.order, self.grid = order, world.ground.grid(kind)
        self.destination = destination_of(world, order, kind, part)
        self.course: Course | None = None
        self._world, self._claims, self._route = world, claims, self.destination.route
        self._members = Members(world, order, self.grid, self._route)
        self._escalation = Escalation(order.id, self.destination, self._members, search)
        self._post: int | None = None  # the route's point where this stage ends
        self._staged_to = 0
        self._laid_for: dict[int, int] = {}  # the cell of each agent when the course was laid
        self._waits = 0
        self._goals_checked = self._had_no_goal = self._doubtful = False
        self._traffic_checked = False

    def prepare(self, draft: ProposalBuilder, slots: Longs) -> Course:
        """Lay out the course for these members, from where they will stand."""
        party, cells = self._members, draft.cells[slots]
        points = self._points(draft, slots)
        first = max(int(points.min()), 0)
        gathering = self._gather(draft, slots, first)
        if gathering.needed < len(slots) and self._post is not None:
            self._post = None  # too little room there after all
            return self.prepare(draft, slots)
        route = self._route and self._route.between(first, self._post and self._post + 1)
        if not gathering.needed:
            route, gathering = None, GoalSet.of(cells, counts=False)
        pace, searcher = float(party.paces(slots).min()), self._world.ground.searcher
        self.course = Course(
            self.grid,
            searcher,
            pace,
            party.radius,
            route,
            gathering,
            cells,
            points,
            first,
            self._doubtful,
        )
        self.course.demote(covering=self._escalation.cleared)
        self._laid_for = dict(zip(self._world.ids[slots].tolist(), cells.tolist(), strict=True))
        self._goals_checked = False
        draft.work += len(self.course.graph.cell)
        return self.course

    def advance(self, draft: ProposalBuilder, slots: Longs, patience: Patience) -> bool:
        """Plan members until the draft is spent. Returns False if it can only wait for others."""
        if self.course:
            self.course.retire_taken(draft)
        patience = patience if self._waits < MOST_WAITS else Patience.NONE
        while len(slots := slots[draft.phase[slots] == UNPLANNED]) and not draft.is_spent:
            course, stage = (
                self.course or self.prepare(draft, slots),
                partial(self._stage, draft, slots),
            )
            this = Round(draft, course, slots, patience, self._post is not None, stage)
            result = self._check_goals(this) or self._check_traffic(this) or self._send_all(this)
            if result is Result.WAITING:
                self._waits += 1
                return False
        return True

    def _points(self, draft: ProposalBuilder, slots: Longs) -> Longs:
        points = self._members.points(draft, slots)
        return points if self._post is None else np.minimum(points, self._post)

    def _gather(self, draft: ProposalBuilder, slots: Longs, first_point: int) -> GoalSet:
        route, cells, group_size = self._route, draft.cells[slots], self._members.group_size
        lanes, taken = self._claims(self)
        taken = np.union1d(taken, draft.covered(self.grid, draft.phase != UNPLANNED, draft.homes))
        if self.order.remainder and route:
            taken = np.union1d(taken, beyond_end(self.grid, route, group_size))
        selector = GoalSelector(self.grid, self._world.ground.searcher, taken)
        if route is None:
            return selector.in_area(self.destination.inside, cells)
        ahead = route.between(first_point, None)
        if self._post is None:
            return selector.round_end(ahead, cells, group_size)
        strangers = draft.phase == UNPLANNED
        strangers[slots] = False
        stage = route.between(first_point, self._post + 1)
        others = draft.covered(self.grid, strangers, draft.cells)
        return selector.park(stage, cells, lane_of(self.grid, ahead.cells), lanes, others)

    def _check_goals(self, this: Round) -> Result | None:
        """A new course waits, or is cut into stages, if agents yet to leave stand on its goals."""
        draft, course, slots = this.draft, this.course, this.slots
        if self._goals_checked or this.is_stage:
            return None
        core = course.gathering.goals[: course.gathering.needed]
        keepers = np.unique(draft.keepers(self.grid, footprints(self.grid, core)))
        squatters = keepers[(keepers != NOBODY) & (draft.phase[keepers] == UNPLANNED)]
        states = course.states_of(draft.cells[slots], self._points(draft, slots))
        gathering = (states < course.graph.last_leg_states) | (len(slots) == 1)
        squatters = np.setdiff1d(squatters, slots[gathering])
        if this.patience and not np.isin(squatters, slots).all():
            return Result.WAITING
        self._goals_checked = True
        if len(squatters) and self._route and this.stage_before(len(self._route.cells) - 1):
            return Result.DISTURBED
        return None

    def _check_traffic(self, this: Round) -> Result | None:
        """Where another group's stream fills the corridor, a wider one may lead past it."""
        draft, slots, world, party = this.draft, this.slots, self._world, self._members
        if self._traffic_checked:
            return None
        self._traffic_checked = True
        ours = world.agents["order"] == self.order.id
        moving = world.plans.last_rows()[:, ARRIVE] > draft.start_tick + NOTABLE_DELAY_TICKS
        if not moving.any() or (moving & ours).any():
            return None
        delay, narrow = self._delay_ticks(draft, this.course, slots), party.radius
        if delay > NOTABLE_DELAY_TICKS and (wide := widest_radius_cells(narrow)) > narrow:
            party.radius = wide
            wide_delay = self._delay_ticks(draft, self.prepare(draft, slots), slots)
            if wide_delay > delay - NOTABLE_DELAY_TICKS / 2:
                party.radius, self.course = narrow, None
            delay = min(delay, wide_delay)
        if LONG_DELAY_TICKS < delay < FOREVER:
            draft.report("notice", slots, "waiting for other agents to pass")
        return Result.DISTURBED

    def _delay_ticks(self, draft: ProposalBuilder, course: Course, slots: Longs) -> int:
        states = course.states_of(draft.cells[slots], self._points(draft, slots))
        return self._escalation.delay_ticks(draft, course, slots, states)

    def _stage(self, draft: ProposalBuilder, slots: Longs, before_point: int) -> bool:
        route, slots = self._route, slots[draft.phase[slots] == UNPLANNED]
        if route is None or self._post is not None:
            return False
        between = max(int(self._points(draft, slots).max()), self._staged_to), before_point
        unplanned = draft.covered(self.grid, draft.phase == UNPLANNED, draft.cells)
        forbidden = np.concatenate(
            [*self._claims(self), lane_of(self.grid, route.cells), unplanned]
        )
        searcher = self._world.ground.searcher
        post = choose_post(self.grid, searcher, route, between, len(slots), unplanned, forbidden)
        if post is not None:
            self._post, self._staged_to, self.course = post, post, None
        return post is not None

    def _send_all(self, this: Round) -> Result:
        draft, course, slots = this.draft, this.course, this.slots
        states = course.states_of(draft.cells[slots], self._points(draft, slots))
        lost, ranks = states == NO_STATE, course.ranks_of(states)
        waiting = (ranks == len(course.goal_states)) | (not this.is_stage)
        # Those who have made way for the rest do not go back until the rest are through.
        eager = waiting & ~lost & ~np.isin(self._world.ids[slots], list(self._escalation.displaced))
        if not waiting.any():
            self._post = self.course = None
            return Result.DISTURBED
        if not eager.any() and lost.any():
            return self._lay_again(draft, slots[lost])
        queue = np.flatnonzero(eager if eager.any() else waiting)
        queue = queue[np.lexsort((ranks[queue], course.graph.field[states[queue]]))]
        return self._send_in_turn(this, slots[queue], states[queue])

    def _send_in_turn(self, this: Round, slots: Longs, states: Ints) -> Result:
        """Front to back, except that a faster member that would arrive sooner goes first."""
        due = this.course.graph.field[states] * self._members.paces(slots)
        sent, front, passed_over = np.zeros(len(slots), np.bool_), 0, 0
        for index in np.argsort(due, kind="stable"):
            result = self._escalation.send(
                this, int(slots[index]), int(states[index]), index == front
            )
            if result is Result.BLOCKED and (passed_over := passed_over + 1) <= MOST_PASSED_OVER:
                continue
            if result is Result.BLOCKED:
                index = front
                result = self._escalation.send(this, int(slots[front]), int(states[front]), True)
            if result is Result.NO_GOAL:
                return self._find_room(this.draft, slots[index : index + 1])
            if result is not Result.SENT or this.draft.is_spent or passed_over > MOST_PASSED_OVER:
                return result
            sent[index], self._waits, self._had_no_goal = True, 0, False
            front += int(sent[front:].argmin())
        return Result.SENT

    def _lay_again(self, draft: ProposalBuilder, lost: Longs) -> Result:
        """Some have been pushed off the course. Any that a new one could not take in stay."""
        laid = [self._laid_for.get(agent) for agent in self._world.ids[lost].tolist()]
        if len(hopeless := lost[draft.cells[lost] == laid]):
            if self._doubtful:
                self._escalation.strand(draft, hopeless, NO_ROOM)
            self._doubtful = True
        self.course = None
        return Result.DISTURBED

    def _find_room(self, draft: ProposalBuilder, slots: Longs) -> Result:
        if self._had_no_goal:
            self._escalation.strand(draft, slots, NO_ROOM)
        self._had_no_goal, self.course = True, None
        return Result.DISTURBED
