"""Bringing back those who have made way, once no order is waiting for its plans."""

from collections import Counter

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Longs
from sketchpath.protocol.state import FINISHING, STUCK, UNPLANNED
from sketchpath.services.common.world.grid import pace_of
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.common.world.scout_orders import led_slots
from sketchpath.services.planner.conflicts.deadlock import untangle
from sketchpath.services.planner.corridor.course import Course
from sketchpath.services.planner.corridor.graph import NO_STATE
from sketchpath.services.planner.goals.select import GoalSet
from sketchpath.services.planner.proposal import NO_STEPS, ProposalBuilder
from sketchpath.services.planner.search.agent import AgentPlanner
from sketchpath.services.planner.search.sipp import Sipp

RADIUS_CELLS = 3.0
NEIGHBOURHOOD_CELLS = 8
MOST_ATTEMPTS = 4  # at a home that others wall in; then the agent stays where it is


def away_from_home(draft: ProposalBuilder) -> Longs:
    """Without those whom an errand gives a new home, or on whose home a scout has paused."""
    away = (draft.phase != UNPLANNED) & (draft.cells != draft.homes)
    away[draft.world.slots(list(draft.world.errands))] = False
    away &= ~np.isin(draft.homes, draft.cells[led_slots(draft.world)])
    return np.flatnonzero(away)


class ReturnHome:
    def __init__(self, search: Sipp) -> None:
        self._search = search
        self._attempts: Counter[tuple[int, int]] = Counter()

    def forget(self) -> None:
        self._attempts.clear()

    def advance(self, draft: ProposalBuilder) -> None:
        while len(away := away_from_home(draft)) and not draft.is_spent:
            # Those who moved last go back first, which undoes a chain of pushes.
            slots, sent = sorted(away.tolist(), key=lambda slot: -draft.ready_tick(slot)), False
            for slot in slots:
                sent |= self._send(draft, slot)
                if sent and draft.is_spent:
                    return
            if not sent:
                self._force(draft, slots[0])

    def _send(self, draft: ProposalBuilder, slot: int) -> bool:
        if draft.blockers(slot, draft.homes[slot]) != NOBODY:
            return False
        if (flight := self._agent_planner(draft, slot)) is None:
            self._stay(draft, slot)
            return True
        agent_planner, home = flight
        if can_go := agent_planner.can_reach(home):
            agent_planner.go(home, commands.ASIDE)
        return can_go

    def _force(self, draft: ProposalBuilder, slot: int) -> None:
        """Nobody can get home round the others."""
        attempt = int(draft.world.ids[slot]), int(draft.homes[slot])
        self._attempts[attempt] += 1
        flight = self._agent_planner(draft, slot)
        found = flight[0].obstruction(flight[1]) if flight else None
        rivals = (draft.homes == draft.homes[slot]) & (
            draft.world.layers() == draft.grid(slot).layer
        )
        if not flight or not found or rivals.sum() > 1 or self._attempts[attempt] > MOST_ATTEMPTS:
            self._stay(draft, slot)
        elif self._attempts[attempt] > 1 and self._rearrange(draft, slot):
            return
        elif flight[0].clear(found, draft.homes[away_from_home(draft)]):
            flight[0].go(flight[1], commands.ASIDE)

    def _rearrange(self, draft: ProposalBuilder, slot: int) -> bool:
        """Have the jam solver send everyone nearby home at once."""
        grid = draft.grid(slot)
        ends = [draft.cells[slot], draft.homes[slot]]
        near = draft.world.ground.searcher.flood(grid, ends, within_cells=NEIGHBOURHOOD_CELLS)
        keepers = draft.keepers(grid, near)
        slots = np.unique(keepers[keepers != NOBODY]).tolist()
        targets = {
            other: draft.homes[other : other + 1] for other in slots if draft.grid(other) is grid
        }
        return grid.size == 1 and untangle(draft, grid, targets, lambda _: commands.ASIDE)

    def _agent_planner(self, draft: ProposalBuilder, slot: int) -> tuple[AgentPlanner, int] | None:
        """A agent_planner for the way home and the home's state, if the ground has a way."""
        grid, world = draft.grid(slot), draft.world
        home, cell = draft.homes[slot : slot + 1].copy(), draft.cells[slot : slot + 1]
        if not grid.standable[home[0]]:
            return None
        gathering = GoalSet.of(home)
        pace, reached = pace_of(world.kind_of(slot).speed), np.zeros(1, np.int64)
        radius = RADIUS_CELLS + grid.size - 1
        course = Course(grid, world.ground.searcher, pace, radius, None, gathering, cell, reached)
        draft.work += len(course.graph.cell) + 1000
        state = int(course.states_of(cell, reached)[0])
        if state == NO_STATE:
            return None
        agent_planner = AgentPlanner(
            draft, self._search, course, slot, state, pace, lambda _: commands.ASIDE
        )
        return agent_planner, int(course.goal_states[0])

    @staticmethod
    def _stay(draft: ProposalBuilder, slot: int) -> None:
        """Give up the old home. An agent that had not yet arrived there looks for another goal."""
        outcomes = {FINISHING: commands.UNDER_WAY, STUCK: commands.SHORT}
        draft.add(slot, NO_STEPS, outcomes.get(int(draft.phase[slot]), commands.SETTLED))
