"""The cells where a group comes to rest."""

import numpy as np

from sketchpath.protocol.arrays import Bools, Ints
from sketchpath.services.common.strokes.continuity import arc_lengths
from sketchpath.services.common.strokes.viability import Viable
from sketchpath.services.common.world.grid import Grid, cells_under, footprints, touches
from sketchpath.services.common.world.grid_search import NOTHING, STRAIGHT, Searcher

SPARE_SHARE = 0.8  # of the group's size; an agent has arrived on any of the 2N nearest free cells
WINDING = 1.25  # a last stretch this much longer than the shortest way is a curl, to be walked


class GoalSelector:
    """`taken` are cells that nobody of the group may cover in the end."""

    def __init__(self, grid: Grid, searcher: Searcher, taken: Ints) -> None:
        self._grid, self._searcher, self._taken = grid, searcher, taken

    def round_end(self, route: Viable, count: int, group_size: int) -> tuple[Ints, int]:
        """The free cells nearest the end, and then some spare; any earlier part of the route last.

        Also the route's point from which it heads straight for them.
        """
        region, places = self._nearest(route.cells[-1], count + group_size, self._taken)
        entry = self._entry(route, region, self._searcher.cost_of(places[:count]).max(initial=0))
        near = count + int(SPARE_SHARE * group_size)
        in_lane = touches(self._grid, places[:near], lane_of(self._grid, route.cells[:entry]))
        return np.concatenate(
            [places[:near][~in_lane], places[:near][in_lane], places[near:]]
        ), entry

    def in_area(self, inside: Ints, members: Ints) -> tuple[Ints, Ints]:
        """Cells near where the members' shortest ways enter; and for any too many, just outside."""
        grid, searcher = self._grid, self._searcher
        free = inside[~touches(self._grid, inside, self._taken)]
        searcher.flood(
            grid, free if len(free) else inside, until=members, natural=True, backward=True
        )
        entries, counts = np.unique(searcher.sources_of(grid, members), return_counts=True)
        taken, claimed = self._taken, [NOTHING]
        there = np.isin(entries, members) & np.isin(entries, free)  # these keep their own cells
        claimed.append(entries[there])
        taken = np.union1d(taken, footprints(grid, entries[there]))
        for entry, count in zip(entries, counts - there, strict=True):
            if count and len(free := free[~touches(self._grid, free, taken)]):
                claimed.append(self._nearest(entry, count, taken, among=free)[1])
                taken = footprints(grid, claimed[-1]).ravel()
                free = free[~touches(self._grid, free, taken)]
        places = np.concatenate(claimed)
        if len(places) < len(members) and grid.size > 1:  # row by row, they may pack more tightly
            rows = np.sort(inside)
            packed = rows[_apart(grid, rows, ~touches(grid, rows, self._taken), len(members))]
            places = max(places, packed, key=len)
        taken = np.union1d(self._taken, footprints(grid, places))
        extra = self._nearest(entries[0], len(members) - len(places), taken)[1]
        return places, extra

    def _entry(self, route: Viable, region: Ints, reach: int) -> int:
        """From here on the route is within the gathering, and heads for its end."""
        arc = arc_lengths(route.points)
        distance = self._searcher.cost_of(route.cells)
        direct = arc[-1] - arc <= WINDING * distance / STRAIGHT + 1.5
        within = np.isin(route.cells, region) & (distance <= reach + STRAIGHT // 2) & direct
        outside = np.flatnonzero(~within)
        return min(int(outside[-1]) + 1, len(arc) - 1) if len(outside) else 0

    def _nearest(
        self,
        source: int,
        count: int,
        taken: Ints,
        among: Ints | None = None,
    ) -> tuple[Ints, Ints]:
        """The ground out to the `count` nearest places that do not overlap, and those places."""
        grid, most = self._grid, 2 * count * self._grid.size**2 + 16
        until = NOTHING if among is None else among
        while True:
            near = self._searcher.flood(grid, [source], most=most, until=until)
            usable = ~touches(self._grid, near, taken) & (among is None or np.isin(near, among))
            chosen = _apart(grid, near, usable, count)
            if len(chosen) == count or len(near) < most:
                return near[: chosen.max(initial=0) + 1], near[chosen]
            most *= 3


def lane_of(grid: Grid, line: Ints) -> Ints:
    """The cells that one agent needs to walk a line by straight steps."""
    corners = line[:-1] - line[:-1] % grid.width + line[1:] % grid.width
    return np.unique(footprints(grid, np.concatenate([line, corners])))


def beyond_end(grid: Grid, route: Viable, count: int) -> Ints:
    """The cells past a route's end that a group of this many could otherwise spill onto."""
    arc, reach = arc_lengths(route.points), int(np.sqrt(count) * grid.size) + 2
    heading = route.points[-1] - route.points[max(np.searchsorted(arc, arc[-1] - 2) - 1, 0)]
    offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    ahead = offsets[offsets @ heading > 0.3 * np.hypot(*heading) * grid.size**2]
    return cells_under(grid, route.points[-1] + ahead)


def _apart(grid: Grid, cells: Ints, usable: Bools, count: int) -> Ints:
    """The first `count` usable cells whose footprints do not overlap, as indices."""
    candidates = np.flatnonzero(usable).astype(np.int32)
    if grid.size == 1:
        return candidates[:count]
    covered: set[int] = set()
    chosen: list[int] = []
    for index, under in zip(candidates, footprints(grid, cells[candidates]).tolist(), strict=True):
        if len(chosen) < count and covered.isdisjoint(under):
            covered.update(under)
            chosen.append(int(index))
    return np.array(chosen, np.int32)
