"""An order's agents: how fast each walks, and how far along the route each has been planned."""

import numpy as np

from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.protocol.values import TICKS_PER_SECOND, Order
from sketchpath.services.common.strokes.continuity import arc_lengths
from sketchpath.services.common.strokes.viability import Viable
from sketchpath.services.common.world.grid import Grid, places_of
from sketchpath.services.common.world.staging import walking_speeds
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.planner.corridor.legs import NOT_JOINED, radius_cells
from sketchpath.services.planner.proposal import ProposalBuilder

MOST_COMPARED_POINTS = 48
STRAIGHTNESS = 0.7


class Members:
    def __init__(self, world: WorldState, order: Order, grid: Grid, route: Viable | None) -> None:
        self._world, self._grid, self._route = world, grid, route
        ours = world.agents["order"] == order.id
        self._ids = world.ids[ours]
        top_speeds = np.array([kind.speed for kind in world.kind_list])[world.agents["kind"][ours]]
        self._paces = TICKS_PER_SECOND / walking_speeds(order, world.seed, self._ids, top_speeds)
        kin = [key for key, other in world.orders.items() if other.group == order.group]
        self.group_size = int(np.isin(world.agents["order"], kin).sum())
        self.radius = radius_cells(self.group_size, grid.size)
        # A plan's progress does not tell the points of a detour apart, so the exact one is kept.
        self._points = np.zeros(len(self._ids), np.int64)
        self._progress = np.full(len(self._ids), -1)

    def paces(self, slots: Longs) -> Floats:
        return np.asarray(self._paces[self._places(slots)])

    def points(self, draft: ProposalBuilder, slots: Longs) -> Longs:
        """For each, the route's point that it goes on from, or NOT_JOINED."""
        places = self._places(slots)
        stale = self._progress[places] != draft.progress[slots]
        if self._route and stale.any():
            self.note(draft, slots[stale], self._estimate(self._route, draft, slots[stale]))
        return np.asarray(self._points[places])

    def note(self, draft: ProposalBuilder, slots: Longs, points: Longs | int) -> None:
        places = self._places(slots)
        self._points[places], self._progress[places] = points, draft.progress[slots]

    def _places(self, slots: Longs) -> Longs:
        return np.searchsorted(self._ids, self._world.ids[slots])

    def _estimate(self, route: Viable, draft: ProposalBuilder, slots: Longs) -> Longs:
        centres = places_of(self._grid, draft.cells[slots]) + (self._grid.size - 1) / 2
        high = np.searchsorted(route.progress, draft.progress[slots], "right")
        low = np.searchsorted(route.progress, route.progress[np.maximum(high - 1, 0)])
        fresh = (draft.progress[slots] == 0) | (high == 0)
        low[fresh], high[fresh] = 0, self._points_within(route, centres[fresh])
        points, unsure = np.maximum(high - 1, 0), high - low > 1
        for first, end in set(zip(low[unsure], high[unsure], strict=True)):
            ours, stride = (low == first) & (high == end), (end - first) // MOST_COMPARED_POINTS + 1
            gaps = _squared_gaps(centres[ours], route.points[first:end:stride])
            points[ours] = first + stride * gaps.argmin(axis=1)
        return np.where(fresh & (points == 0), NOT_JOINED, points)

    def _points_within(self, route: Viable, centres: Floats) -> int:
        """How many of the route's first points lead out through the group itself.

        Members join those beside themselves: the front does not walk back through the rest.
        """
        arc = arc_lengths(route.points)
        count = int(np.searchsorted(arc, 2 * np.sqrt(len(centres) / np.pi)))
        stride = count // MOST_COMPARED_POINTS + 1
        span = route.points[:count:stride]
        gaps = np.sqrt(_squared_gaps(span, centres).min(axis=1, initial=np.inf).clip(0))
        outward = np.hypot(*(span - route.points[0]).T) >= STRAIGHTNESS * arc[:count:stride]
        return min(stride * int(np.append((gaps <= self.radius) & outward, False).argmin()), count)


def _squared_gaps(these: Floats, those: Floats) -> Floats:
    """A row for each of these. As a matrix product it is far quicker than by differences."""
    gaps: Floats = these @ (-2 * those.T)
    gaps += (these**2).sum(axis=1)[:, None]
    gaps += (those**2).sum(axis=1)
    return gaps
