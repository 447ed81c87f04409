"""A corridor with its goals: all that the members of a group share, ready for their searches."""

from itertools import pairwise

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.protocol.state import UNPLANNED
from sketchpath.services.common.strokes.viability import Viable
from sketchpath.services.common.world.grid import Grid, places_of, touches
from sketchpath.services.common.world.grid_search import DIAGONAL, STRAIGHT, Searcher
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.planner.corridor.graph import COST_PER_TICK, NO_STATE, Aim, Corridor
from sketchpath.services.planner.corridor.legs import NOT_JOINED, LegBuilder, checkpoints
from sketchpath.services.planner.corridor.queue_delay import QueueDelay
from sketchpath.services.planner.goals.select import GoalSet
from sketchpath.services.planner.proposal import ProposalBuilder
from sketchpath.services.planner.search.reachability import Reachability

GOALS_AT_A_GLANCE = 64


class Course:
    """`route` is a part of the whole route, from `first_point` on; points count on the whole."""

    def __init__(
        self,
        grid: Grid,
        searcher: Searcher,
        pace: float,
        radius: float,
        route: Viable | None,
        gathering: GoalSet,
        member_cells: Ints,
        member_points: Longs,
        first_point: int = 0,
        doubtful: bool = False,
    ) -> None:
        self.grid, self.radius, self.gathering = grid, radius, gathering
        self._route, self._first_point = route, first_point
        entry, core = gathering.entry, gathering.goals[: gathering.needed]
        self._joints = checkpoints(route.points[: entry + 1], radius) if route and entry else []
        builder, legs = LegBuilder(grid, searcher, radius, doubtful), []
        on_leg = self._legs_of(member_points)
        if route and self._joints:
            legs.append(builder.approach(route.cells[0], member_cells[on_leg == 0]))
            for start, end in pairwise(self._joints):
                legs.append(builder.along(route, start, end, member_cells[on_leg == len(legs)]))
        last = member_cells[on_leg == len(legs)]
        legs.append(builder.gathering(route, entry, gathering.region, core, last))
        self._corridor = Corridor(grid, pace, legs)
        self.graph = self._corridor.graph
        self.reachability, self.queue_delay = Reachability(grid, self.graph), QueueDelay()
        self.goal_states = self._corridor.states_of(len(legs) - 1, gathering.goals)
        self._ranking = np.flatnonzero(self.goal_states != NO_STATE)
        self._goal_on = np.full(self.graph.last_leg_states + 1, len(self.goal_states))
        self._goal_on[self.goal_states[self._ranking]] = self._ranking
        self._entry = places_of(grid, route.cells[entry] if route else core[0])

    def states_of(self, cells: Ints, points: Longs) -> Ints:
        return self._corridor.states_of(self._legs_of(points), cells)

    def point_of(self, state: int) -> int:
        point = int(self.graph.point[state])
        return NOT_JOINED if point == NOT_JOINED else self._first_point + point

    def progress_at(self, points: Ints, otherwise: int) -> Ints:
        """What the graph's points stand for in a plan."""
        if self._route is None:
            return np.full(len(points), otherwise, np.int32)
        return np.where(points == NOT_JOINED, np.int32(otherwise), self._route.progress[points])

    def ranks_of(self, states: Ints) -> Longs:
        """The goal on each state, or the number of goals where there is none."""
        return self._goal_on.take(np.minimum(states, self.graph.last_leg_states))

    def goal_on(self, state: int) -> int | None:
        goal = int(self._goal_on[min(state, self.graph.last_leg_states)])
        return goal if goal < len(self.goal_states) else None

    def aim_at(self, state: int, pace: float) -> Aim:
        dx, dy = np.abs(places_of(self.grid, self.graph.cell[state]) - self._entry).tolist()
        cells = max(dx, dy) + (DIAGONAL / STRAIGHT - 1) * min(dx, dy)
        return Aim(int(state), int(cells * self.graph.pace * COST_PER_TICK), pace / self.graph.pace)

    def free_goals(self, draft: ProposalBuilder, slot: int) -> Longs:
        """In the order in which they are handed out."""
        free = draft.blockers(slot, self.gathering.goals[self._ranking]) == NOBODY
        return self._ranking.compress(free)

    def next_goal(self, draft: ProposalBuilder, slot: int) -> int | None:
        goals, patches = self.gathering.goals, self.gathering.patches
        if patches.max(initial=0) > 1:
            free = self.free_goals(draft, slot)
            if len(claimed := free[patches[free] > 0]):
                here = places_of(self.grid, draft.cells[slot])
                nearest = np.hypot(*(places_of(self.grid, goals[claimed]) - here).T).argmin()
                return int(claimed[patches[claimed] == patches[claimed[nearest]]][0])
        for first in range(0, len(self._ranking), GOALS_AT_A_GLANCE):
            glance = self._ranking[first : first + GOALS_AT_A_GLANCE]
            if len(free := glance[draft.blockers(slot, goals[glance]) == NOBODY]):
                return int(free[0])
        return self._goal_held_in_passing(draft, slot)

    def demote(self, goal: int | None = None, covering: Ints | None = None) -> None:
        """Hand out this goal last, or those that cover any of these cells."""
        if covering is None:
            late = self._ranking == goal
        else:
            late = touches(self.grid, self.gathering.goals[self._ranking], covering)
        self._ranking = np.concatenate([self._ranking[~late], self._ranking[late]])

    def retire_taken(self, draft: ProposalBuilder) -> None:
        """Move the goals that are somebody's home to the end, to keep `next_goal` quick."""
        goals = self.gathering.goals[self._ranking]
        keepers = draft.keepers(self.grid, goals)
        settled = (draft.homes[keepers] == goals) & (draft.phase[keepers] != UNPLANNED)
        late = (keepers != NOBODY) & settled
        self._ranking = np.concatenate([self._ranking[~late], self._ranking[late]])

    def _goal_held_in_passing(self, draft: ProposalBuilder, slot: int) -> int | None:
        """A goal that is kept only by a stranger whose home is elsewhere."""
        keepers = draft.blockers(slot, self.gathering.goals[self._ranking])
        away = (draft.phase[keepers] == UNPLANNED) | (draft.cells[keepers] != draft.homes[keepers])
        stranger = draft.world.agents["order"][keepers] != draft.world.agents["order"][slot]
        return int(self._ranking[(away & stranger).argmax()]) if (away & stranger).any() else None

    def _legs_of(self, points: Longs) -> Longs:
        joints = np.array(self._joints, np.int64)
        return np.searchsorted(joints, points - self._first_point, "right")
