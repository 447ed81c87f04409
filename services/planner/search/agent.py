"""Taking one agent over a course, by the least drastic means that will do.

1. Cooperative A*, round everyone at rest.
2. If those at rest leave no way, they step aside.
3. If they have nowhere to step, the jam solver rearranges them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.protocol.plans import ARRIVE, PROGRESS
from sketchpath.services.common.world.intervals import FOREVER, NOBODY
from sketchpath.services.planner.conflicts.deadlock import untangle
from sketchpath.services.planner.conflicts.push_aside import PushAside
from sketchpath.services.planner.corridor.course import Course
from sketchpath.services.planner.corridor.graph import COST_PER_TICK
from sketchpath.services.planner.proposal import ProposalBuilder
from sketchpath.services.planner.search.sipp import Query, Sipp

MOST_EXPANSIONS = 400_000
GAMBLE_EXPANSIONS = 20_000  # for slipping past an agent before it comes to rest
WINDOW_CELLS = 8
RUN_UP_CELLS = 5  # how near an agent walks to a jam before the jam solver takes it on
DIAGONAL_SAVING = 0.7  # a way of straight steps can be walked in this share of its length


@dataclass(frozen=True)
class Obstruction:
    way: Ints  # states, from the agent's own to its aim
    cells: Ints
    blockers: Longs  # for each of those, the slot of an agent at rest there, or NOBODY

    @property
    def first(self) -> int:
        return int((self.blockers != NOBODY).argmax())

    @property
    def slots(self) -> Longs:
        return np.unique(self.blockers[self.blockers != NOBODY])


class AgentPlanner:
    """`outcome_for` gives the outcome of the extension of an agent that has had to make way."""

    def __init__(
        self,
        draft: ProposalBuilder,
        search: Sipp,
        course: Course,
        slot: int,
        state: int,
        pace: float,
        outcome_for: Callable[[int], int],
        not_before: int = 0,
    ) -> None:
        self._draft, self._search, self._course = draft, search, course
        self.slot, self.state, self._pace = slot, state, pace
        self._outcome_for, self._body = outcome_for, draft.world.body(slot)
        self._earliest = max(int(draft.world.agents["earliest"][slot]), not_before)

    def can_reach(self, state: int) -> bool:
        reachability, aim = self._course.reachability, self._course.aim_at(state, self._pace)
        found = reachability.is_open(
            self._draft.world.reservations.table, self._body, self.state, aim
        )
        self._draft.work += reachability.states_seen // 4
        return found

    def obstruction(self, state: int, may_push: bool = True) -> Obstruction | None:
        reachability, aim = self._course.reachability, self._course.aim_at(state, self._pace)
        table = self._draft.world.reservations.table
        way = reachability.way(table, self._body, self.state, aim, may_push)
        self._draft.work += reachability.states_seen // 3 + 300
        if way is None:
            return None
        cells = self._course.graph.cell[way]
        return Obstruction(way, cells, self._draft.blockers(self.slot, cells))

    def go(self, state: int, outcome: int) -> None:
        """The state must be within reach."""
        steps = self._find(state, MOST_EXPANSIONS)
        if steps is None:
            # Waiting until each cell is free for good is slow to walk, but needs no search.
            found = self.obstruction(state, may_push=False)
            assert found is not None
            steps = self._draft.walk(self.slot, found.cells[1:], self._earliest, self._pace)
            steps[:, PROGRESS] = self._course.graph.point[found.way[1:]]
        self._take(steps, state, outcome)

    def delay_ticks(self, state: int) -> int:
        """How much later than on empty ground it would arrive; FOREVER if not found soon."""
        steps = self._find(state, GAMBLE_EXPANSIONS)
        if steps is None:
            return FOREVER
        return int(steps[-1, ARRIVE]) - self._unhindered_tick(state) if len(steps) else 0

    def slip_past(self, found: Obstruction, outcome: int) -> bool:
        """Try to be through before those in the way have come to rest."""
        draft, needed = self._draft, self._needed_ticks(found)
        places = np.flatnonzero(found.blockers != NOBODY)
        if found.blockers[-1] != NOBODY or any(
            draft.ready_tick(found.blockers[place]) <= needed[place] for place in places
        ):
            return False
        steps = self._find(int(found.way[-1]), GAMBLE_EXPANSIONS)
        if steps is not None:
            self._take(steps, int(found.way[-1]), outcome)
        return steps is not None

    def clear(self, found: Obstruction, avoid: Ints) -> bool:
        pusher = PushAside(self._draft, self._outcome_for)
        cleared = pusher.clear(self.slot, found.cells, avoid, self._needed_ticks(found))
        return cleared == len(found.cells)

    def move_queue_up(self, found: Obstruction) -> int:
        """Have those in the way move up along it to its end. Returns the state that this frees."""
        pusher = PushAside(self._draft, self._outcome_for)
        pusher.shift(self._course.grid, found.cells[found.first :])
        return int(found.way[found.first])

    def approach(self, found: Obstruction, gap_cells: int = 0) -> int:
        """Go up to the first agent in the way. Returns how far along the way that is."""
        place = max(found.first - 1 - gap_cells, 0)
        if place:
            self.go(int(found.way[place]), self._outcome_for(self.slot))
        return place

    def force(self, found: Obstruction) -> bool:
        """Get past the first knot of agents, or at least to the next leg."""
        if self._course.grid.size > 1:
            return False
        draft, course = self._draft, self._course
        start = self.approach(found, RUN_UP_CELLS)
        place, seen = start, set(found.cells[start : start + 1].tolist())
        while place + 1 < len(found.way) and found.cells[place + 1] not in seen:
            place += 1  # it stops at the tip where the way doubles back, which must not be cut off
            seen.add(int(found.cells[place]))
            if place > found.first and found.blockers[place] == NOBODY:
                break
        targets = {self.slot: found.cells[place : place + 1]}
        if not untangle(draft, self._course.grid, targets, self._outcome_for):
            return False
        self.state = int(found.way[place])
        reached = course.progress_at(course.graph.point[[self.state]], draft.progress[self.slot])
        draft.note_progress(self.slot, int(reached[0]))
        return True

    def _take(self, steps: Ints, state: int, outcome: int) -> None:
        so_far = self._draft.progress[self.slot]
        steps[:, PROGRESS] = self._course.progress_at(steps[:, PROGRESS], so_far)
        self._draft.add(self.slot, steps, outcome)
        self.state = state

    def _find(self, state: int, most_expansions: int) -> Ints | None:
        course, draft = self._course, self._draft
        window_cells = WINDOW_CELLS + course.radius
        table, aim = draft.world.reservations.table, course.aim_at(state, self._pace)
        unhindered = self._unhindered_tick(state)
        start_tick = self._start_tick() + course.queue_delay.wait_ticks(unhindered)
        query = Query(self.state, start_tick, self._pace, window_cells, most_expansions)
        steps = self._search.find(course.grid, course.graph, table, self._body, aim, query)
        draft.work += self._search.expansions
        if steps is not None and len(steps):
            course.queue_delay.note(unhindered, int(steps[-1, ARRIVE]))
        return steps

    def _unhindered_tick(self, state: int) -> int:
        graph = self._course.graph
        cost = (graph.field[self.state] - graph.field[state]) * self._pace / graph.pace
        return self._start_tick() + int(cost / COST_PER_TICK)

    def _start_tick(self) -> int:
        return max(self._draft.ready_tick(self.slot), self._earliest)

    def _needed_ticks(self, found: Obstruction) -> Ints:
        """The soonest that the agent could be on each cell of the way."""
        walked = np.arange(len(found.way)) * self._pace * DIAGONAL_SAVING
        return np.asarray(self._start_tick() + walked, np.int32)
