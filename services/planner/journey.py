"""Planning one order for its agents of one shape: front to back, each in turn.

Everything here is a cache. What is left to do is read from the state each time, so a refused
proposal, a cut or a restart needs no path of its own.
"""

from collections import Counter
from collections.abc import Callable
from enum import Enum, auto

import numpy as np

from protocol import commands
from protocol.arrays import Ints, Longs
from protocol.state import FINISHING, UNPLANNED
from protocol.values import Kind, Order
from services.common.grid import footprints, pace_of, places_of
from services.common.grid_search import NOTHING
from services.common.intervals import NOBODY
from services.common.staging import walking_speeds
from services.common.world import World
from services.planner.corridor import NO_STATE
from services.planner.course import Course, points_reached
from services.planner.destination import destination_of
from services.planner.draft import NO_STEPS, Draft
from services.planner.gathering import Gatherer, Gathering, beyond_end, lane_of
from services.planner.legs import radius_cells
from services.planner.pilot import Obstruction, Pilot
from services.planner.search import Search
from services.planner.staging_posts import choose_post

MOST_WAITS = 30  # turns given up to other orders whose agents are in the way
MOST_ATTEMPTS = 24  # by one agent without getting further along its route
FEW_BLOCKERS = 2  # so few step aside sooner than the group goes in stages
NO_ROOM = "there is no room left at the goal"
JAMMED = "the way is blocked by agents that cannot make room"


class Result(Enum):
    SENT = auto()
    DISTURBED = auto()  # others were moved, or the plan changed: look at the group afresh
    WAITING = auto()


class Journey:
    """`claims` gives the cells that other journeys mean to walk on, and to rest on."""

    def __init__(
        self,
        world: World,
        order: Order,
        kind: Kind,
        part: int,
        search: Search,
        claims: Callable[["Journey"], tuple[Ints, Ints]],
    ) -> None:
        self.order, self.grid = order, world.ground.grid(kind)
        self.destination = destination_of(world, order, kind, part)
        self.course: Course | None = None
        self._world, self._search, self._claims = world, search, claims
        ours = world.agents["order"] == order.id
        top_speeds = np.array([kind.speed for kind in world.kind_list])[world.agents["kind"][ours]]
        speeds = walking_speeds(order, world.seed, world.ids[ours], top_speeds)
        self._paces = dict(
            zip(world.ids[ours].tolist(), map(pace_of, speeds.tolist()), strict=True)
        )
        kin = [key for key, other in world.orders.items() if other.group == order.group]
        group = np.isin(world.agents["order"], kin)
        self._group_size = int(group.sum())
        self._radius = radius_cells(self._group_size, kind.size)
        self._post: int | None = None  # the route's point where this stage ends
        self._staged_to = -1
        self._first_point = 0  # of the route, in the course
        self._roster = NOTHING, NOTHING, np.zeros(0, np.int64)  # ids, progress, points reached
        self._cleared = NOTHING  # cells that agents have stepped off for this group
        self._displaced: set[int] = set()
        self._attempts: Counter[tuple[int, int]] = Counter()
        self._waits = 0
        self._jammed = self._course_is_new = False

    def prepare(self, draft: Draft, slots: Longs) -> Course:
        """Lay out the course for these members, from where they will stand."""
        world, grid, route = self._world, self.grid, self.destination.route
        cells, reached = draft.cells[slots], np.zeros(len(slots), np.int64)
        if route:
            reached = points_reached(grid, route, cells, draft.progress[slots], self._radius)
            if self._post is not None:
                reached = np.minimum(reached, self._post)
            self._first_point = max(int(reached.min()), 0)
            route = route.between(self._first_point, self._post and self._post + 1)
        self._roster = world.ids[slots], draft.progress[slots].copy(), reached
        gathering = self._gather(draft, slots)
        if gathering is None:
            self._post = None
            return self.prepare(draft, slots)
        pace = min(self._paces[agent] for agent in world.ids[slots].tolist())
        searcher, reached = world.ground.searcher, reached - self._first_point
        course = Course(grid, searcher, pace, self._radius, route, gathering, cells, reached)
        course.demote(covering=self._cleared)
        self.course, self._course_is_new = course, True
        draft.work += len(course.graph.cell)
        return course

    def advance(self, draft: Draft, members: Callable[[], Longs], patient: bool) -> bool:
        """Plan members until the draft is spent. Returns False if it can only wait for others."""
        if self.course:
            self.course.retire_taken(draft)
        patient = patient and self._waits < MOST_WAITS
        while len(slots := members()) and not draft.is_spent:
            course = self.course or self.prepare(draft, slots)
            result = self._check_goals(draft, course, slots, patient)
            if result is Result.SENT:
                result = self._send_all(draft, course, slots, patient)
            if result is Result.WAITING:
                self._waits += 1
                return False
        return True

    def _gather(self, draft: Draft, slots: Longs) -> Gathering | None:
        """None if the staging post has too little room after all."""
        world, route, cells = self._world, self.destination.route, draft.cells[slots]
        lanes, claimed = self._claims(self)
        homes = self._covered(draft, draft.phase != UNPLANNED, draft.homes)
        if self.order.remainder and route:
            claimed = np.union1d(claimed, beyond_end(self.grid, route, self._group_size))
        gatherer = Gatherer(self.grid, world.ground.searcher, np.union1d(homes, claimed))
        if route is None:
            return gatherer.in_area(self.destination.inside, cells)
        ahead = route.between(self._first_point, None)
        if self._post is None:
            return gatherer.round_end(ahead, cells, self._group_size)
        strangers = draft.phase == UNPLANNED
        strangers[slots] = False
        others = self._covered(draft, strangers, draft.cells)
        lanes = np.union1d(lanes, lane_of(self.grid, ahead.cells))
        stage = route.between(self._first_point, self._post + 1)
        gathering = gatherer.park(stage, cells, lanes, others)
        return gathering if gathering.needed == len(slots) else None

    def _covered(self, draft: Draft, chosen: np.typing.NDArray[np.bool_], cells: Ints) -> Ints:
        world = self._world
        chosen = chosen & (world.layers() == self.grid.layer)
        found = [NOTHING]
        for number in np.unique(world.agents["kind"][chosen]):
            grid = world.ground.grid(world.kind_list[number])
            found.append(footprints(grid, cells[chosen & (world.agents["kind"] == number)]).ravel())
        return np.concatenate(found)

    def _reached(self, draft: Draft, slots: Longs) -> Longs:
        ids, progress, reached = self._roster
        places = np.searchsorted(ids, self._world.ids[slots]).clip(max=len(ids) - 1)
        same = (ids[places] == self._world.ids[slots]) & (progress[places] == draft.progress[slots])
        found = reached[places]
        if self.destination.route and len(moved := slots[~same]):
            found[~same] = points_reached(
                self.grid, self.destination.route, draft.cells[moved], draft.progress[moved], 0
            )
        return found

    def _states(self, draft: Draft, course: Course, slots: Longs) -> Ints:
        reached = self._reached(draft, slots) - self._first_point
        return course.states_of(draft.cells[slots], reached)

    def _check_goals(self, draft: Draft, course: Course, slots: Longs, patient: bool) -> Result:
        """A new course waits, or is cut into stages, if agents yet to leave stand on its goals."""
        route = self.destination.route
        if not self._course_is_new or self._post is not None or not course.gathering.needed:
            return Result.SENT
        core = course.gathering.goals[: course.gathering.needed]
        keepers = np.unique(draft.keepers(self.grid, footprints(self.grid, core)))
        squatters = keepers[(keepers != NOBODY) & (draft.phase[keepers] == UNPLANNED)]
        states = self._states(draft, course, slots)
        squatters = np.setdiff1d(squatters, slots[states < course.graph.last_leg_states])
        if patient and not np.isin(squatters, slots).all():
            return Result.WAITING
        alone = len(slots) == 1 and np.array_equal(squatters, slots)
        if (
            len(squatters)
            and not alone
            and route
            and self._stage(draft, slots, len(route.cells) - 1)
        ):
            return Result.DISTURBED
        return Result.SENT

    def _stage(self, draft: Draft, slots: Longs, before_point: int) -> bool:
        route = self.destination.route
        if route is None or self._post is not None:
            return False
        between = max(int(self._reached(draft, slots).max()), self._staged_to, 0), before_point
        unplanned = self._covered(draft, draft.phase == UNPLANNED, draft.cells)
        forbidden = np.concatenate(
            [*self._claims(self), lane_of(self.grid, route.cells), unplanned]
        )
        searcher = self._world.ground.searcher
        post = choose_post(self.grid, searcher, route, between, len(slots), unplanned, forbidden)
        if post is not None:
            self._post, self._staged_to, self.course = post, post, None
        return post is not None

    def _send_all(self, draft: Draft, course: Course, slots: Longs, patient: bool) -> Result:
        states, is_new = self._states(draft, course, slots), self._course_is_new
        self._course_is_new = False
        ranks = np.full(len(course.graph.cell) + 1, len(course.goal_states))
        ranks[course.goal_states] = np.arange(len(course.goal_states))
        on_goal = (ranks[states] < len(course.goal_states)) & (states != NO_STATE)
        waiting = ~on_goal if self._post is not None else np.ones(len(slots), np.bool_)
        held_back = np.isin(self._world.ids[slots], list(self._displaced))
        ready = waiting & (states != NO_STATE)
        if not waiting.any():
            self._post = self.course = None
            return Result.DISTURBED
        if not (ready & ~held_back).any() and (waiting & ~ready).any():
            if is_new:
                self._strand(draft, slots[waiting & ~ready], NO_ROOM)
            self.course = None  # some have been pushed off it
            return Result.DISTURBED
        order = np.lexsort((ranks[states], course.graph.field[states], held_back))
        queue = order[ready[order]]
        if (ready & ~held_back).any():
            queue = queue[~held_back[queue]]
        for place, index in enumerate(queue):
            sent = self._send(draft, course, slots, index, int(states[index]), patient, is_new)
            if sent is not Result.SENT or draft.is_spent:
                return sent
            self._waits = 0 if place else self._waits
        return Result.SENT

    def _send(
        self,
        draft: Draft,
        course: Course,
        slots: Longs,
        index: int,
        state: int,
        patient: bool,
        course_is_new: bool,
    ) -> Result:
        slot = int(slots[index])
        agent = int(self._world.ids[slot])
        pilot = Pilot(
            draft, self._search, course, slot, state, self._paces[agent], self._displacer(draft)
        )
        goal = course.goal_on(state) if agent in self._displaced else None
        if goal is None:
            goal = course.next_goal(draft, slot)
        if goal is None:
            goal = course.goal_held_in_passing(draft, slot)
        if goal is None:
            if course_is_new:
                self._strand(draft, [slot], NO_ROOM)
            self.course = None
            return Result.DISTURBED
        if not pilot.can_reach(int(course.goal_states[goal])):
            free = course.free_goals(draft, slot)
            free = free[course.passage.reached(course.goal_states[free])]
            enough = len(free) >= (draft.phase[slots] == UNPLANNED).sum()
            if not len(free) or not (enough or course.goal_on(state) is not None):
                return self._get_through(draft, course, slots, pilot, slot, goal, patient)
            course.demote(goal)
            goal = int(free[0])
        pilot.go(int(course.goal_states[goal]), self._outcome(draft, course, slot, goal))
        return Result.SENT

    def _get_through(
        self,
        draft: Draft,
        course: Course,
        slots: Longs,
        pilot: Pilot,
        slot: int,
        goal: int,
        patient: bool,
    ) -> Result:
        """Agents at rest leave this one no way to its goal."""
        found = pilot.obstruction(int(course.goal_states[goal]))
        if found is None:
            self._strand(draft, [slot], JAMMED)
            return Result.DISTURBED
        unplanned = found.slots[draft.phase[found.slots] == UNPLANNED]
        if patient and not np.isin(unplanned, slots).all():
            return Result.WAITING
        if len(unplanned) > FEW_BLOCKERS:
            state = found.way[np.isin(found.blockers, unplanned).argmax()]
            assert course.route or self.destination.route is None
            point = self._point_of(int(course.graph.progress[state]))
            if self._stage(draft, slots[draft.phase[slots] == UNPLANNED], point):
                return Result.DISTURBED
        attempt = int(self._world.ids[slot]), int(draft.progress[slot])
        self._attempts[attempt] += 1
        if self._attempts[attempt] > MOST_ATTEMPTS:
            self._strand(draft, [slot], JAMMED)
        elif not self._jammed and pilot.slip_past(found, self._quiet_outcome(course, goal)):
            self._outcome(draft, course, slot, goal)
            return Result.SENT
        elif self._is_own_queue(draft, course, found):
            state = pilot.move_queue_up(found)
            pilot.go(state, commands.UNDER_WAY)
            self._displaced.add(attempt[0])
        elif not self._make_way(draft, course, pilot, found, slot, goal):
            self._jammed = True
            if (found := pilot.obstruction(int(course.goal_states[goal]))) and len(found.slots):
                pilot.approach(found)
            self._strand(draft, [slot], JAMMED)
        return Result.DISTURBED

    def _make_way(
        self, draft: Draft, course: Course, pilot: Pilot, found: Obstruction, slot: int, goal: int
    ) -> bool:
        if self._jammed:
            return False
        target, swept = int(course.goal_states[goal]), pilot.swept(found)
        core = course.gathering.goals[: course.gathering.needed]
        if pilot.clear(found, np.union1d(self._cleared, footprints(self.grid, core))):
            lane = found.cells[found.way >= course.graph.last_leg_states]
            self._cleared = np.union1d(
                self._cleared, np.intersect1d(swept, footprints(self.grid, lane))
            )
            course.demote(covering=self._cleared)
            pilot.go(target, self._outcome(draft, course, slot, goal))
            return True
        again = pilot.obstruction(target)
        return again is not None and (not len(again.slots) or pilot.force(again))

    def _is_own_queue(self, draft: Draft, course: Course, found: Obstruction) -> bool:
        """Whether only members on their goals are in the way: they can swap goals."""
        places = np.flatnonzero(found.blockers != NOBODY)
        return bool(
            self.grid.size == 1
            and found.blockers[-1] == NOBODY
            and len(np.unique(found.cells[found.first :])) == len(found.cells) - found.first
            and all(course.goal_on(state) is not None for state in found.way[places].tolist())
            and all(draft.grid(slot) is self.grid for slot in found.slots)
            and (self._world.agents["order"][found.slots] == self.order.id).all()
            and np.isin(draft.phase[found.slots], (UNPLANNED, FINISHING)).all()
        )

    def _displacer(self, draft: Draft) -> Callable[[int], int]:
        def outcome_for(slot: int) -> int:
            if (
                draft.phase[slot] == FINISHING
                and self._world.agents["order"][slot] == self.order.id
            ):
                self._displaced.add(int(self._world.ids[slot]))  # any goal will do for a member
                return commands.UNDER_WAY
            return commands.UNDER_WAY if draft.phase[slot] == UNPLANNED else commands.ASIDE

        return outcome_for

    def _quiet_outcome(self, course: Course, goal: int) -> int:
        if self._post is not None:
            return commands.UNDER_WAY
        arrives = course.gathering.counts[goal] and not self.destination.shortfall
        return commands.SETTLED if arrives else commands.SHORT

    def _outcome(self, draft: Draft, course: Course, slot: int, goal: int) -> int:
        """The outcome of resting on this goal, with whatever the user is to be told of it."""
        outcome, destination = self._quiet_outcome(course, goal), self.destination
        if outcome == commands.SHORT:
            draft.report("stuck", [slot], destination.shortfall or NO_ROOM, destination.at)
        elif destination.diversion:
            draft.report("rerouted", [slot], destination.diversion)
        return outcome

    def _strand(self, draft: Draft, slots: Longs | list[int], reason: str) -> None:
        x, y = places_of(self.grid, draft.cells[slots[0]]).tolist()
        for slot in slots:
            draft.add(slot, NO_STEPS, commands.SHORT)
        draft.report("stuck", slots, self.destination.shortfall or reason, (x, y))

    def _point_of(self, progress: int) -> int:
        route = self.destination.route
        return (
            min(int(np.searchsorted(route.progress, progress)), len(route.cells) - 1)
            if route
            else 0
        )
