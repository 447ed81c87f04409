"""A corridor with its goals: all that the members of a group share, ready for their searches."""

import math

import numpy as np

from protocol.arrays import Floats, Ints, Longs
from protocol.state import UNPLANNED
from services.common.continuity import arc_lengths
from services.common.grid import Grid, footprints, places_of
from services.common.grid_search import STRAIGHT, Searcher
from services.common.intervals import NOBODY
from services.common.viability import Viable
from services.planner.corridor import COST_PER_TICK, NO_STATE, Aim, Corridor
from services.planner.draft import Draft
from services.planner.gathering import Gathering
from services.planner.legs import Surveyor, checkpoints
from services.planner.passage import Passage

NOT_JOINED = -1
GOALS_AT_A_GLANCE = 64


def points_reached(grid: Grid, route: Viable, cells: Ints, progress: Ints, radius: float) -> Longs:
    """For each member, the route's point that it goes on from, or NOT_JOINED.

    Where a route starts within its group, members join it beside themselves: the front does not
    walk back through the rest to the stroke's first point.
    """
    places = places_of(grid, cells) + (grid.size - 1) / 2
    high = np.searchsorted(route.progress, progress, "right")
    low = np.searchsorted(route.progress, route.progress[np.maximum(high - 1, 0)])
    fresh = (progress == 0) | (high == 0)
    low[fresh], high[fresh] = 0, _points_within_group(route, places[fresh], radius)
    reached = high - 1
    for first, end in set(zip(low[high - low > 1], high[high - low > 1], strict=True)):
        ours, stride = (low == first) & (high == end), (end - first) // 48 + 1
        gaps = np.linalg.norm(places[ours, None] - route.points[first:end:stride], axis=2)
        reached[ours] = first + stride * gaps.argmin(axis=1)
    reached[fresh & (reached == 0)] = NOT_JOINED
    return reached


def _points_within_group(route: Viable, places: Floats, radius: float) -> int:
    arc = arc_lengths(route.points)
    span = route.points[: np.searchsorted(arc, 2 * math.sqrt(len(places) / math.pi))]
    stride = len(span) // 48 + 1
    gaps = np.linalg.norm(span[::stride, None] - places, axis=2).min(axis=1, initial=np.inf)
    straight = np.hypot(*(span[::stride] - route.points[0]).T) >= arc[: len(span) : stride] * 0.7
    return min(stride * int(np.append((gaps <= radius) & straight, False).argmin()), len(span))


class Course:
    def __init__(
        self,
        grid: Grid,
        searcher: Searcher,
        pace: float,
        radius: float,
        route: Viable | None,
        gathering: Gathering,
        members: Ints,
        reached: Longs,
    ) -> None:
        """`members` are cells, and `reached` their points of the route."""
        self.grid, self.route, self.radius, self.gathering = grid, route, radius, gathering
        surveyor, legs = Surveyor(grid, searcher, radius), []
        self._joints = (
            checkpoints(route.points[: gathering.entry + 1], radius)
            if route and gathering.entry
            else []
        )
        on_leg = self._legs_of(reached)
        if route and self._joints:
            legs.append(surveyor.approach(route.cells[0], members[on_leg == 0]))
            for start, end in zip(self._joints, self._joints[1:], strict=False):
                legs.append(surveyor.along(route, start, end, members[on_leg == len(legs)]))
        core = gathering.goals[: gathering.needed]
        last = members[on_leg == len(legs)]
        legs.append(surveyor.gathering(route, gathering.entry, gathering.region, core, last))
        self.corridor = Corridor(grid, pace, legs)
        self.graph = self.corridor.graph
        self.passage = Passage(grid, self.graph)
        self.goal_states = self.corridor.states_of(self.corridor.last_leg, gathering.goals)
        self._ranking = np.flatnonzero(self.goal_states != NO_STATE)
        self._goal_on = {int(self.goal_states[goal]): int(goal) for goal in self._ranking}
        self._entry = places_of(grid, route.cells[gathering.entry] if route else core[0])

    def states_of(self, cells: Ints, reached: Longs) -> Ints:
        return self.corridor.states_of(self._legs_of(reached), cells)

    def goal_on(self, state: int) -> int | None:
        return self._goal_on.get(state)

    def aim_at(self, state: int, pace: float) -> Aim:
        dx, dy = np.abs(places_of(self.grid, self.graph.cell[state]) - self._entry).tolist()
        cells = max(dx, dy) + 41 * min(dx, dy) / STRAIGHT
        return Aim(int(state), int(cells * self.graph.pace * COST_PER_TICK), pace / self.graph.pace)

    def free_goals(self, draft: Draft, slot: int) -> Longs:
        """In the order in which they are handed out."""
        return self._ranking[draft.blockers(slot, self.gathering.goals[self._ranking]) == NOBODY]

    def next_goal(self, draft: Draft, slot: int) -> int | None:
        goals, patches = self.gathering.goals, self.gathering.patches
        if patches.max(initial=0) > 1:
            free = self.free_goals(draft, slot)
            if len(claimed := free[patches[free] > 0]):
                offsets = places_of(self.grid, goals[claimed]) - places_of(
                    self.grid, draft.cells[slot]
                )
                patch = patches[claimed[np.hypot(*offsets.T).argmin()]]
                return int(claimed[patches[claimed] == patch][0])
        for first in range(0, len(self._ranking), GOALS_AT_A_GLANCE):
            glance = self._ranking[first : first + GOALS_AT_A_GLANCE]
            if len(free := glance[draft.blockers(slot, goals[glance]) == NOBODY]):
                return int(free[0])
        return None

    def goal_held_in_passing(self, draft: Draft, slot: int) -> int | None:
        """A goal that is kept only by an agent whose home is elsewhere."""
        keepers = draft.blockers(slot, self.gathering.goals[self._ranking])
        away = (draft.phase[keepers] == UNPLANNED) | (draft.cells[keepers] != draft.homes[keepers])
        stranger = draft.world.agents["order"][keepers] != draft.world.agents["order"][slot]
        return int(self._ranking[(away & stranger).argmax()]) if (away & stranger).any() else None

    def demote(self, goal: int | None = None, covering: Ints | None = None) -> None:
        """Hand out this goal last, or those that cover any of these cells."""
        if covering is None:
            late = self._ranking == goal
        else:
            under = footprints(self.grid, self.gathering.goals[self._ranking])
            late = np.isin(under, covering).any(axis=1)
        self._ranking = np.concatenate([self._ranking[~late], self._ranking[late]])

    def retire_taken(self, draft: Draft) -> None:
        """Move the goals that are somebody's home to the end, to keep `next_goal` quick."""
        goals = self.gathering.goals[self._ranking]
        keepers = draft.keepers(self.grid, goals)
        settled = (draft.homes[keepers] == goals) & (draft.phase[keepers] != UNPLANNED)
        late = (keepers != NOBODY) & settled
        self._ranking = np.concatenate([self._ranking[~late], self._ranking[late]])

    def _legs_of(self, reached: Longs) -> Longs:
        return np.searchsorted(np.array(self._joints, np.int64), reached, "right")
