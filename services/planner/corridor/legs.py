"""Cutting a route into legs, and the region of cells that each leg allows."""

import math

import numpy as np

from sketchpath.protocol.arrays import Floats, Ints
from sketchpath.services.common.jit.kernels import entry
from sketchpath.services.common.strokes.continuity import arc_lengths
from sketchpath.services.common.strokes.viability import Viable
from sketchpath.services.common.world.grid import Grid
from sketchpath.services.common.world.grid_search import Searcher, octile
from sketchpath.services.planner.corridor.graph import Leg

NOT_JOINED = -1  # in place of a point of the route, on the way to its start
LONE_RADIUS_CELLS = 1.42
LONE_GATE_CELLS = 1.0
LONE_FREE_CELLS = 0.8  # a lone agent goes further than this from the line only to dodge
LONE_FREE_ON_STRAIGHT_CELLS = 1.2  # with no corner to cut, it may use long runs
STRAIGHT_POINTS, STRAIGHT_CELLS = 8, 0.2  # so far before and after a leg, the route bends so little
WIDEST_RADIUS_CELLS = 6.4
LONE_TOLL = 150
EDGE_TOLL = 25  # at a corridor's edge; it keeps a group centred on the line
SHADOW = 95  # a cell this much further by foot than by air is behind a wall: another way, not ours
TURNING_BACK_CELLS = 0.3


def radius_cells(count: int, size: int = 1) -> float:
    """How far from the route a group's members may walk."""
    if count == 1:
        return LONE_RADIUS_CELLS
    return 1.5 + 0.32 * math.sqrt(count) * size + (size - 1)


def widest_radius_cells(radius: float) -> float:
    """For getting past other traffic. Up to 200 agents still pass within 10 cells of the route."""
    if radius == LONE_RADIUS_CELLS:
        return radius
    return WIDEST_RADIUS_CELLS if radius <= WIDEST_RADIUS_CELLS else 1.5 * radius


def checkpoints(points: Floats, radius: float) -> list[int]:
    """The points where legs meet: the first, the last, every tip of a hairpin, and enough more."""
    arc = arc_lengths(points)
    longest = max(min(7.0, 2 * radius + 1), radius)
    found = [0]
    while (start := found[-1]) < len(points) - 1:
        end = max(int(np.searchsorted(arc, arc[start] + longest, "right")), start + 2)
        away = np.hypot(*(points[start + 1 : end] - points[start]).T)
        turned = np.flatnonzero(np.maximum.accumulate(away) - away > TURNING_BACK_CELLS)
        found.append(start + 1 + int(away[: turned[0]].argmax()) if len(turned) else end - 1)
    return found


class LegBuilder:
    """Lays out the legs of one route for one group.

    A leg's edge can cut a pocket off from the rest. If `doubtful`, each member gets a way in.
    """

    def __init__(self, grid: Grid, searcher: Searcher, radius: float, doubtful: bool) -> None:
        self._doubtful = doubtful
        self._grid, self._searcher, self._radius = grid, searcher, radius

    def approach(self, gate_cell: int, members: Ints) -> Leg:
        """From wherever the members are to the start of the route."""
        cells = self._widened(self._around([gate_cell]), members, [gate_cell])
        nothing = np.zeros(len(cells), np.int32)
        return Leg(cells, nothing, nothing + NOT_JOINED, self._gate(gate_cell))

    def along(self, route: Viable, start: int, end: int, members: Ints) -> Leg:
        line, points = route.cells[start : end + 1], route.points[start : end + 1]
        near = self._around(line)
        walk = self._searcher.cost_of(near)
        nearest, offset, by_air = _measured(self._grid, near, line, points)
        keep = (offset <= self._radius) & (walk - by_air < SHADOW)
        cells, nearest, offset = near[keep], nearest[keep], offset[keep]
        if len(wider := self._widened(cells, members, line[-1:])) > len(cells):
            cells = wider
            nearest, offset, _ = _measured(self._grid, cells, line, points)
        beside = np.minimum(start + nearest, end - 1)
        around = route.points[max(start - STRAIGHT_POINTS, 0) : end + STRAIGHT_POINTS]
        straight = self._radius == LONE_RADIUS_CELLS and _is_straight(around)
        gate = self._around(line[-1:]) if straight else self._gate(line[-1])
        return Leg(cells, self._toll(offset, straight), beside, gate)

    def gathering(
        self, route: Viable | None, entry: int, region: Ints, goals: Ints, members: Ints
    ) -> Leg:
        """The last leg: the route from `entry` on, and the ground where the group rests."""
        line = route.cells[entry:] if route else region[:0]
        cells = self._widened(self._around(np.concatenate([region, line])), members, goals)
        beside = np.zeros(len(cells), np.int32)
        if route:
            stride = len(line) // 32 + 1
            sparse = np.ascontiguousarray(line[::stride]), route.points[entry::stride]
            beside = entry + stride * _measured(self._grid, cells, *sparse)[0]
        return Leg(cells, np.zeros(len(cells), np.int32), beside, goals)

    def _gate(self, cell: int) -> Ints:
        radius = LONE_GATE_CELLS if self._radius == LONE_RADIUS_CELLS else self._radius
        return self._searcher.flood(self._grid, [cell], within_cells=radius, backward=True)

    def _around(self, cells: Ints | list[int], radius: float = 0.0) -> Ints:
        radius = max(radius, self._radius)
        return self._searcher.flood(self._grid, cells, within_cells=radius, backward=True)

    def _widened(self, cells: Ints, members: Ints, towards: Ints | list[int]) -> Ints:
        """The cells, and room for the members outside them to come in by their best ways."""
        if len(members) and not self._doubtful:
            members = members[~np.isin(members, cells)]
        if not len(members):
            return cells
        self._searcher.flood(self._grid, towards, until=members, natural=True, backward=True)
        ways = self._searcher.trace_all(self._grid, members)
        return np.union1d(cells, self._around(ways, 3.0))

    def _toll(self, offset: Floats, straight: bool) -> Ints:
        if self._radius == LONE_RADIUS_CELLS:
            free_cells = LONE_FREE_ON_STRAIGHT_CELLS if straight else LONE_FREE_CELLS
            return np.where(offset > free_cells, np.int32(LONE_TOLL), np.int32(0))
        return np.asarray(EDGE_TOLL * np.minimum(offset / self._radius, 1) ** 2, np.int32)


def _is_straight(points: Floats) -> bool:
    (dx, dy), length = points[-1] - points[0], arc_lengths(points)[-1]
    sideways = np.abs((points - points[0]) @ (dy, -dx)).max()
    return bool(np.hypot(dx, dy) > 0.95 * length and sideways <= STRAIGHT_CELLS * length)


def _measured(grid: Grid, cells: Ints, line: Ints, points: Floats) -> tuple[Ints, Floats, Ints]:
    """For each cell: the nearest point, the distance to it, and the octile cost to the line."""
    nearest, by_air = np.empty((2, len(cells)), np.int32)
    offset = np.empty(len(cells))
    _measure(grid, cells, line, np.ascontiguousarray(points), nearest, offset, by_air)
    return nearest, offset, by_air


@entry
def _measure(
    grid: Grid, cells: Ints, line: Ints, points: Floats, nearest: Ints, offset: Floats, by_air: Ints
) -> None:
    middle = (grid.size - 1) / 2
    for index, cell in enumerate(cells):
        x, y = cell % grid.width + middle, cell // grid.width + middle
        least, best = np.inf, 0
        for point in range(len(points)):
            squared = (points[point, 0] - x) ** 2 + (points[point, 1] - y) ** 2
            if squared < least:
                least, best = squared, point
        nearest[index], offset[index] = best, math.sqrt(least)
        cost = octile(grid, cell + 0, line[best] + 0)
        reach = 2 + int(2 * offset[index])  # the octile nearest may be this many points away
        for point in range(max(best - reach, 0), min(best + reach + 1, len(line)), 1 + reach // 8):
            cost = min(cost, octile(grid, cell + 0, line[point] + 0))
        by_air[index] = cost
