"""Where a group comes to rest, and in what order the places are handed out.

The far side is filled first. In any other order early arrivals wall the rest out.
"""

from dataclasses import dataclass

import numpy as np

from sketchpath.protocol.arrays import Bools, Ints
from sketchpath.services.common.strokes.continuity import arc_lengths
from sketchpath.services.common.strokes.viability import Viable
from sketchpath.services.common.world.grid import Grid, cells_under, footprints, places_of, touches
from sketchpath.services.common.world.grid_search import NOTHING, STRAIGHT, Searcher

SPARE_SHARE = 0.8  # of the group's size; an agent has arrived on any of the 2N nearest free cells
PARK_ENTRY_CELLS = 3  # all pass this near to where they park, so none skips any of the route
VERGE_CELLS = 2
WINDING = 1.25  # a last stretch this much longer than the shortest way is a curl, to be walked


@dataclass(frozen=True)
class GoalSet:
    goals: Ints  # in the order in which they are handed out; the first `needed` are enough
    needed: int
    counts: Bools  # for each goal: whether resting there is arriving
    patches: Ints  # for each goal: the connected patch of goals that it is in
    region: Ints  # the ground that leads to them
    entry: int = 0  # the route's point from which agents make straight for their goals

    @classmethod
    def of(cls, cells: Ints, counts: bool = True) -> "GoalSet":
        return cls(cells, len(cells), np.full(len(cells), counts), np.zeros_like(cells), cells)


class GoalSelector:
    """`taken` are cells that nobody of the group may cover in the end."""

    def __init__(self, grid: Grid, searcher: Searcher, taken: Ints) -> None:
        self._grid, self._searcher, self._taken = grid, searcher, taken

    def round_end(self, route: Viable, members: Ints, group_size: int) -> GoalSet:
        """On the free cells nearest the end, leaving open any earlier part of the route there."""
        count, end = len(members), route.cells[-1]
        region, places = self._nearest(end, count + int(SPARE_SHARE * group_size), self._taken)
        reach = self._searcher.cost_of(places[:count]).max(initial=0)
        entry = self._entry(route, region, reach)
        in_lane = touches(self._grid, places, lane_of(self._grid, route.cells[:entry]))
        places = np.concatenate([places[~in_lane], places[in_lane]])
        return self._ranked(places, count, region, route, entry, members)

    def park(
        self, route: Viable, members: Ints, own_lane: Ints, lanes: Ints, others: Ints
    ) -> GoalSet:
        """Near the end, off every lane, and on this side of the cells of `others`."""
        end, wanted = route.cells[-1], 2 * len(members)
        forbidden = np.concatenate([self._taken, own_lane, lanes, others])
        region, places = self._nearest(end, wanted, forbidden, others)
        if len(near := np.intersect1d(lanes, region)):  # others pass sooner by a wide lane
            verge = self._searcher.flood(self._grid, near, within_cells=VERGE_CELLS)
            wide = self._nearest(end, wanted, np.concatenate([forbidden, verge]), others)
            if len(wide[1]) == len(places) and len(wide[0]) < 2 * len(region):
                region, places = wide
        self._searcher.flood(self._grid, route.cells[-1:], until=region)
        entry = self._entry(route, region, PARK_ENTRY_CELLS * STRAIGHT)
        return self._ranked(places, len(members), region, route, entry, members)

    def in_area(self, inside: Ints, members: Ints) -> GoalSet:
        """Each member near where its shortest way enters the area; any too many, just outside."""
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
        taken = np.union1d(self._taken, footprints(grid, places))
        extra = self._nearest(entries[0], len(members) - len(places), taken)[1]
        searcher.flood(grid, members, until=np.concatenate([places, extra]))
        places = places[np.argsort(-searcher.cost_of(places), kind="stable")]
        extra = extra[np.argsort(-searcher.cost_of(extra), kind="stable")]
        region = searcher.trace_all(grid, np.concatenate([places, extra]))
        near = searcher.flood(grid, places, within_cells=2)
        spare = near[
            np.isin(near, inside) & ~touches(self._grid, near, taken) & ~np.isin(near, extra)
        ]
        goals = np.concatenate([places, extra, spare])
        arrives = ~np.isin(goals, extra)
        patches = np.concatenate([self._patches(places), np.full(len(goals) - len(places), -1)])
        return GoalSet(goals, len(places) + len(extra), arrives, patches, np.union1d(region, goals))

    def _ranked(
        self, places: Ints, count: int, region: Ints, route: Viable, entry: int, members: Ints
    ) -> GoalSet:
        source = route.cells[entry]
        if entry == 0:  # the route is all within the gathering: they come from where they stand
            offsets = places_of(self._grid, members) - places_of(self._grid, route.cells[-1])
            source = members[np.abs(offsets).sum(axis=1).argmax()]
        core = places[:count]
        self._searcher.flood(self._grid, [source], until=np.append(core, source))
        core = core[np.argsort(-self._searcher.cost_of(core), kind="stable")]
        goals = np.concatenate([core, places[count:]])
        everything = np.ones(len(goals), np.bool_)
        return GoalSet(goals, len(core), everything, np.zeros_like(goals), region, entry)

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
        barred: Ints = NOTHING,
        among: Ints | None = None,
    ) -> tuple[Ints, Ints]:
        """The ground out to the `count` nearest places that do not overlap, and those places."""
        grid, most = self._grid, 2 * count * self._grid.size**2 + 16
        until = NOTHING if among is None else among
        while True:
            near = self._searcher.flood(grid, [source], most=most, barred=barred, until=until)
            usable = ~touches(self._grid, near, taken) & (among is None or np.isin(near, among))
            chosen = _apart(grid, near, usable, count)
            if len(chosen) == count or len(near) < most:
                return near[: chosen.max(initial=0) + 1], near[chosen]
            most *= 3

    def _patches(self, places: Ints) -> Ints:
        from scipy import ndimage

        if not len(places):
            return NOTHING
        xy = places_of(self._grid, places)
        x, y = ((xy - xy.min(axis=0)) // self._grid.size).T
        mask = np.zeros((y.max() + 1, x.max() + 1), np.bool_)
        mask[y, x] = True
        return np.asarray(ndimage.label(mask, np.ones((3, 3)))[0][y, x], np.int32)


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
