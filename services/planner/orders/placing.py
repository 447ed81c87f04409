"""Taking each of some agents to a cell of its own.

Whoever stands in an agent's way and has yet to leave goes first. If only members who are already
in place shut it out, they all move up by one, and so trade places. Either way one more place is
filled, so this ends, and nobody is locked out.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.state import IDLE, UNPLANNED
from sketchpath.services.common.world.grid import footprints
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.planner.conflicts.escalation import JAMMED, Result
from sketchpath.services.planner.corridor.course import Course
from sketchpath.services.planner.corridor.graph import NO_STATE
from sketchpath.services.planner.proposal import NO_STEPS, ProposalBuilder
from sketchpath.services.planner.search.agent import AgentPlanner, Obstruction
from sketchpath.services.planner.search.sipp import Sipp

MOST_ATTEMPTS = 8
STRAIGHT_WAY_STATES = 32  # a search that saw no more went more or less straight through a stage


class PlacePlanner:
    """By id, `targets` is where each member is to go, and `laid_for` where the course has it start.

    `trade` hears of two that exchange their targets.
    """

    def __init__(
        self,
        search: Sipp,
        course: Course,
        targets: dict[int, int],
        outcome: int,
        trade: Callable[[int, int], None],
        laid_for: dict[int, int],
    ) -> None:
        self.in_step = False  # this is a short stage of a march
        self.unseated = laid_for.keys() - targets.keys()
        self.course, self.targets, self._outcome = course, targets, outcome
        self._search, self._trade, self._laid_for = search, trade, laid_for
        goals = course.gathering.goals.tolist()
        self._state_on = dict(zip(goals, course.goal_states.tolist(), strict=True))
        self._attempts: Counter[int] = Counter()

    def send(
        self,
        draft: ProposalBuilder,
        slot: int,
        planner_for: Callable[[int], AgentPlanner],
        waits: bool,
    ) -> Result:
        """This one, after any who must go before it. With `waits`, strangers may yet leave."""
        stack = [slot]
        while stack and not (draft.is_spent and not draft.is_empty):
            if not self.is_due(draft, slot := stack[-1]):
                stack.pop()
            elif (agent_planner := planner_for(slot)).state == NO_STATE:
                agent = int(draft.world.ids[slot])
                if self._laid_for.get(agent) != draft.cells[slot]:
                    return Result.NO_GOAL
                self._strand(draft, slot)  # a new course would do no better
            elif (first := self._try(draft, agent_planner, stack, waits)) is None:
                return Result.WAITING
            elif first != slot:
                stack.append(first)
        return Result.SENT

    def is_due(self, draft: ProposalBuilder, slot: int) -> bool:
        target = self._target(draft, slot)
        if target is None or draft.phase[slot] != UNPLANNED:
            return False
        return self._outcome == commands.SETTLED or bool(draft.cells[slot] != target)

    def outcome_for(self, draft: ProposalBuilder, slot: int) -> int:
        """Of an agent that has had to make way."""
        ours = self._target(draft, slot) is not None and draft.phase[slot] != IDLE
        return commands.UNDER_WAY if ours or draft.phase[slot] == UNPLANNED else commands.ASIDE

    def _has_way(self, agent_planner: AgentPlanner, goal: int) -> bool:
        """In step, a long way round the others is none: all would wait for this one."""
        if not agent_planner.can_reach(goal):
            return False
        if not self.in_step or self.course.reachability.states_seen <= STRAIGHT_WAY_STATES:
            return True
        found = agent_planner.obstruction(goal)
        return found is None or not len(found.slots)

    def _has_settled_on(self, draft: ProposalBuilder, slot: int, cell: int) -> bool:
        is_member = self._target(draft, slot) not in (None, cell)
        return is_member and draft.phase[slot] != UNPLANNED and draft.homes[slot] == cell

    def _target(self, draft: ProposalBuilder, slot: int) -> int | None:
        return self.targets.get(int(draft.world.ids[slot]))

    def _try(
        self, draft: ProposalBuilder, agent_planner: AgentPlanner, stack: list[int], waits: bool
    ) -> int | None:
        """Returns the slot to see to next, or None to wait for strangers."""
        slot, target = agent_planner.slot, self.targets[int(draft.world.ids[agent_planner.slot])]
        goal, keeper = self._state_on[target], int(draft.blockers(slot, target))
        if keeper != NOBODY and self.is_due(draft, keeper):
            if keeper not in stack:
                return keeper
            if draft.cells[keeper] == target:  # a ring of agents that each want the next one's cell
                self._exchange(draft, slot, keeper)
                return slot
        elif keeper != NOBODY and self._has_settled_on(draft, keeper, target):
            self._exchange(draft, slot, keeper)  # a proposal in which they traded was refused
            return slot
        if goal != NO_STATE and keeper == NOBODY and self._has_way(agent_planner, goal):
            agent_planner.go(goal, self._outcome)
            return slot
        if goal == NO_STATE or (found := agent_planner.obstruction(goal)) is None:
            self._strand(draft, slot)
            return slot
        blockers = found.blockers[found.blockers != NOBODY].tolist()
        for other in reversed(blockers):
            if other not in stack and self.is_due(draft, other):
                return int(other)
        strangers = [other for other in blockers if self._target(draft, other) is None]
        if waits and (draft.phase[strangers] == UNPLANNED).any():
            return None
        self._get_through(draft, agent_planner, found, among_members=not strangers)
        return slot

    def _get_through(
        self,
        draft: ProposalBuilder,
        agent_planner: AgentPlanner,
        found: Obstruction,
        among_members: bool,
    ) -> None:
        agent, grid = int(draft.world.ids[agent_planner.slot]), self.course.grid
        chain = np.append(found.cells[found.first :], np.unique(found.cells[: found.first]))
        in_file = grid.size == 1 and len(np.unique(chain)) == len(chain)
        if among_members and in_file and found.blockers[-1] == NOBODY:
            self._move_up(draft, agent_planner, found)
            return
        self._attempts[agent] += 1
        avoid: Ints = footprints(grid, self.course.gathering.goals).ravel()
        if self._attempts[agent] > MOST_ATTEMPTS:
            self._strand(draft, agent_planner.slot)
        elif agent_planner.slip_past(found, self._outcome):
            return
        elif agent_planner.clear(found, avoid):
            agent_planner.go(int(found.way[-1]), self._outcome)
        elif (again := agent_planner.obstruction(int(found.way[-1]))) and len(again.slots):
            agent_planner.force(again)

    def _move_up(
        self, draft: ProposalBuilder, agent_planner: AgentPlanner, found: Obstruction
    ) -> None:
        """Each in the way takes the cell and the part of the one before it."""
        places = np.flatnonzero(found.blockers != NOBODY)
        file = [agent_planner.slot, *found.blockers[places].tolist()]
        progress = int(draft.progress[file].max())
        for slot, first, last in zip(
            file[:0:-1], places[::-1], [len(found.cells) - 1, *places[:0:-1]], strict=True
        ):
            self._exchange(draft, agent_planner.slot, slot)
            steps = draft.walk(slot, found.cells[first + 1 : last + 1])
            is_there = self._target(draft, slot) == found.cells[last]
            draft.add(slot, steps, self._outcome if is_there else commands.UNDER_WAY)
            draft.note_progress(slot, progress)
        is_there = self._target(draft, agent_planner.slot) == found.cells[found.first]
        agent_planner.go(
            int(found.way[found.first]), self._outcome if is_there else commands.UNDER_WAY
        )

    def _exchange(self, draft: ProposalBuilder, slot: int, other: int) -> None:
        a, b = draft.world.ids[[slot, other]].tolist()
        self.targets[a], self.targets[b] = self.targets[b], self.targets[a]
        self._trade(a, b)

    def _strand(self, draft: ProposalBuilder, slot: int) -> None:
        if self._outcome != commands.SETTLED:  # on a march it may yet catch up
            del self.targets[int(draft.world.ids[slot])]
            return
        draft.add(slot, NO_STEPS, commands.SHORT)
        draft.report("stuck", [slot], JAMMED)
