"""Seeing each member of a group to a goal, and what the group remembers of obstructions."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import partial

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.protocol.state import FINISHING, UNPLANNED
from sketchpath.services.common.world.grid import footprints, places_of
from sketchpath.services.common.world.grid_search import NOTHING
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.planner.corridor.course import Course
from sketchpath.services.planner.corridor.graph import NO_STATE, NO_WAY
from sketchpath.services.planner.orders.destination import Destination
from sketchpath.services.planner.orders.members import Members
from sketchpath.services.planner.proposal import NO_STEPS, ProposalBuilder
from sketchpath.services.planner.search.agent import AgentPlanner, Obstruction
from sketchpath.services.planner.search.sipp import Sipp

MOST_ATTEMPTS = 24  # by one agent at one point of its route; this is why planning always ends
FEW_BLOCKERS = 2  # so few step aside sooner than the group goes in stages
NO_ROOM = "there is no room left at the goal"
SQUEEZING = "agents in the way cannot step aside; working a way past them"
JAMMED = "the way is blocked by agents that cannot make room"


class Patience(IntEnum):
    """What a group waits for, where agents of another order have yet to leave."""

    NONE = 0
    GOALS = 1
    WAY_AND_GOALS = 2


class Result(Enum):
    SENT = auto()
    DISTURBED = auto()  # others were moved, or the course changed: look at the group afresh
    WAITING = auto()  # for agents of another order, who may yet leave
    NO_GOAL = auto()
    BLOCKED = auto()  # and it was not to disturb anyone


@dataclass(frozen=True)
class Round:
    """One pass over the members that have no plan yet."""

    draft: ProposalBuilder
    course: Course
    slots: Longs
    patience: Patience
    is_stage: bool
    stage_before: Callable[[int], bool]  # tries to cut the route short of this point


class Escalation:
    def __init__(self, order: int, destination: Destination, party: Members, search: Sipp) -> None:
        self._order, self._destination = order, destination
        self._members, self._search = party, search
        self.cleared = NOTHING  # cells that agents have stepped off for this group
        self.displaced: set[int] = set()  # members pushed off their goals: any goal will do now
        self._attempts: Counter[tuple[int, int]] = Counter()
        self._hopeless: set[int] = set()  # cells whose agents could not be got past

    def send(self, this: Round, slot: int, state: int, may_disturb: bool) -> Result:
        draft, course, slots = this.draft, this.course, np.array([slot])
        goal = course.goal_on(state) if draft.world.ids[slot] in self.displaced else None
        if goal is None and (goal := course.next_goal(draft, slot)) is None:
            return Result.NO_GOAL
        agent_planner = self._agent_planner(draft, course, slot, state)
        if not agent_planner.can_reach(int(course.goal_states[goal])):
            if not may_disturb:
                return Result.BLOCKED
            goal, reachable = self._reconsider(this, slot, state, goal)
        else:
            reachable = True
        if reachable:
            agent_planner.go(int(course.goal_states[goal]), self._outcome(this, goal))
        result = Result.SENT if reachable else self._get_through(this, agent_planner, goal)
        if agent_planner.state != state:
            self._members.note(draft, slots, course.point_of(agent_planner.state))
        if agent_planner.state == course.goal_states[goal]:
            self._report(this, slot, goal)
        return result

    def delay_ticks(
        self, draft: ProposalBuilder, course: Course, slots: Longs, states: Ints
    ) -> int:
        """How long the other agents would hold up the front member."""
        front = int(np.where(states == NO_STATE, NO_WAY, course.graph.field[states]).argmin())
        slot, state = int(slots[front]), int(states[front])
        if state == NO_STATE or (goal := course.next_goal(draft, slot)) is None:
            return 0
        return self._agent_planner(draft, course, slot, state).delay_ticks(
            int(course.goal_states[goal])
        )

    def strand(self, draft: ProposalBuilder, slots: Longs, reason: str) -> None:
        x, y = places_of(draft.grid(slots[0]), draft.cells[slots[0]]).tolist()
        for slot in slots:
            draft.add(slot, NO_STEPS, commands.SHORT)
        draft.report("stuck", slots, self._destination.shortfall or reason, (x, y))

    def _agent_planner(
        self, draft: ProposalBuilder, course: Course, slot: int, state: int
    ) -> AgentPlanner:
        pace = float(self._members.paces(np.array([slot]))[0])
        return AgentPlanner(
            draft, self._search, course, slot, state, pace, partial(self._moved, draft)
        )

    @staticmethod
    def _reconsider(this: Round, slot: int, state: int, goal: int) -> tuple[int, bool]:
        """A walled-in goal is passed over if there are enough others. Also says if it was."""
        course = this.course
        free = course.free_goals(this.draft, slot)
        free = free[course.reachability.reached(course.goal_states[free])]
        enough = len(free) >= (this.draft.phase[this.slots] == UNPLANNED).sum()
        if not len(free) or not (enough or course.goal_on(state) is not None):
            return goal, False
        course.demote(goal)
        return int(free[0]), True

    def _get_through(self, this: Round, agent_planner: AgentPlanner, goal: int) -> Result:
        """Agents at rest leave this one no way to its goal."""
        draft, course, slot = this.draft, this.course, agent_planner.slot
        target = int(course.goal_states[goal])
        found = agent_planner.obstruction(target)
        unplanned = found.slots[draft.phase[found.slots] == UNPLANNED] if found else NOTHING
        if this.patience is Patience.WAY_AND_GOALS and not np.isin(unplanned, this.slots).all():
            return Result.WAITING
        if found and len(unplanned) > FEW_BLOCKERS:
            first = found.way[np.isin(found.blockers, unplanned).argmax()]
            if this.stage_before(course.point_of(first)):
                return Result.DISTURBED
        attempt = int(draft.world.ids[slot]), course.point_of(agent_planner.state)
        self._attempts[attempt] += 1
        if found and self._attempts[attempt] <= MOST_ATTEMPTS:
            if agent_planner.slip_past(found, self._outcome(this, goal)):
                return Result.SENT
            if self._make_way(this, agent_planner, found, goal):
                return Result.DISTURBED
        if (found := agent_planner.obstruction(target)) and len(found.slots):
            agent_planner.approach(found)
            self._hopeless |= {int(found.cells[found.first]), int(draft.cells[slot])}
        self.strand(draft, np.array([slot]), JAMMED)
        return Result.DISTURBED

    def _make_way(
        self, this: Round, agent_planner: AgentPlanner, found: Obstruction, goal: int
    ) -> bool:
        course, target = this.course, int(found.way[-1])
        if self._is_own_queue(this, found):
            agent_planner.go(agent_planner.move_queue_up(found), commands.UNDER_WAY)
            self.displaced.add(int(this.draft.world.ids[agent_planner.slot]))
            return True
        core = footprints(course.grid, course.gathering.goals[: course.gathering.needed])
        if agent_planner.clear(found, np.union1d(self.cleared, core)):
            lane = found.cells[found.way >= course.graph.last_leg_states]
            self.cleared = np.union1d(self.cleared, footprints(course.grid, lane))
            course.demote(covering=self.cleared)
            agent_planner.go(target, self._outcome(this, goal))
            return True
        again = agent_planner.obstruction(target)
        if again is None or not len(again.slots):
            return again is not None
        if again.cells[again.first] in self._hopeless or not agent_planner.force(again):
            return False
        this.draft.report("rerouted", [agent_planner.slot], SQUEEZING)
        return True

    def _is_own_queue(self, this: Round, found: Obstruction) -> bool:
        """Whether only members on their goals are in the way: they can move up to other goals."""
        draft, course = this.draft, this.course
        blocked = found.way[found.blockers != NOBODY].tolist()
        chain = np.append(found.cells[found.first :], np.unique(found.cells[: found.first]))
        return bool(
            course.grid.size == 1
            and found.blockers[-1] == NOBODY
            and len(np.unique(chain)) == len(chain)
            and all(course.goal_on(state) is not None for state in blocked)
            and all(draft.grid(slot) is course.grid for slot in found.slots)
            and (draft.world.agents["order"][found.slots] == self._order).all()
            and np.isin(draft.phase[found.slots], (UNPLANNED, FINISHING)).all()
        )

    def _moved(self, draft: ProposalBuilder, slot: int) -> int:
        """The outcome for an agent that has made way."""
        if draft.phase[slot] == FINISHING and draft.world.agents["order"][slot] == self._order:
            self.displaced.add(int(draft.world.ids[slot]))
            return commands.UNDER_WAY
        return commands.UNDER_WAY if draft.phase[slot] == UNPLANNED else commands.ASIDE

    def _outcome(self, this: Round, goal: int) -> int:
        if this.is_stage:
            return commands.UNDER_WAY
        arrives = this.course.gathering.counts[goal] and not self._destination.shortfall
        return commands.SETTLED if arrives else commands.SHORT

    def _report(self, this: Round, slot: int, goal: int) -> None:
        destination = self._destination
        if self._outcome(this, goal) == commands.SHORT:
            this.draft.report("stuck", [slot], destination.shortfall or NO_ROOM, destination.at)
        elif destination.diversion:
            this.draft.report("rerouted", [slot], destination.diversion)
