"""A lane for each member of a group: its own parallel of the route.

The lanes share a frame: the route, and at each station along it the width that the group has.
That is less where the ground narrows, inside a tight bend, and beside an oncoming stream.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.strokes.continuity import arc_lengths
from sketchpath.services.common.strokes.viability import Viable
from sketchpath.services.common.world.grid import DIRECTIONS, Grid, cells_under, neighbour
from sketchpath.services.common.world.grid_search import STRAIGHT, Searcher
from sketchpath.services.planner.orders.doors import squared_to_doors

STATION_CELLS = 0.5
FUNNEL_SLOPE, FUNNEL_NECK_CELLS = 0.4, 2.0
SLANT_CELLS = 6.0  # along the route; sides that are further apart than this make no door
WIDEST_OBSTACLE_CELLS = 2  # lanes pass on both sides of anything no wider
DETOUR_CELLS = 1.5  # ground that is this much further by foot than by air is another way, not ours
EASING = 3.0  # a member takes this many cells to move one cell sideways onto its lane
SHORTEST_EASING_CELLS = 4.0
U_TURN_RADIANS = 2.8
# A search may cut the tip off a lane's corner, and must still pass within 10 cells of the route's.
CORNER_RADIUS_CELLS, INSIDE_CORNER_CELLS = 10.0, 6.0


class LaneFrame(NamedTuple):
    """By station. Points are of a footprint's top left, and offsets count along the normals."""

    centres: Floats
    normals: Floats
    passed: Ints
    low: Floats
    high: Floats
    half_width: float  # of the group, on open ground

    @property
    def tangents(self) -> Floats:
        return np.asarray(self.normals[:, ::-1] * (1, -1))


class Lane(NamedTuple):
    """`place` and `rank` go from -1 to 1 across the group, by distance and by count."""

    first: int  # stations
    last: int
    place: float
    rank: float


def stations_of(route: Viable, size: int) -> tuple[Floats, Ints]:
    """Points at even distances, and how many of the order's points lie behind each."""
    arc = arc_lengths(route.points)
    marks = np.linspace(0, arc[-1], max(round(arc[-1] / STATION_CELLS), 1) + 1)
    points = np.column_stack([np.interp(marks, arc, axis) for axis in route.points.T])
    behind = np.searchsorted(arc, marks + 1e-9, "right") - 1
    return points - (size - 1) / 2, route.progress[behind]


def normals_of(centres: Floats, smoothing_cells: Floats | float) -> tuple[Floats, Floats]:
    """And the curvature. A U-turn turns so that the side on which streams keep is the outer one."""
    steps = np.diff(centres, axis=0)
    angles = np.arctan2(steps[:, 1], steps[:, 0])
    turns = (
        (np.diff(angles) + 2 * np.pi - U_TURN_RADIANS) % (2 * np.pi) + U_TURN_RADIANS - 2 * np.pi
    )
    headings = angles[0] + np.concatenate([[0], np.cumsum(turns), [turns.sum()]])
    headings = smoothed(headings, smoothing_cells)
    return np.column_stack([-np.sin(headings), np.cos(headings)]), np.gradient(
        headings
    ) / STATION_CELLS


def smoothed(values: Floats, cells: Floats | float) -> Floats:
    """Twice the mean over so many cells on each side of a station."""
    reach = np.rint(np.divide(cells, STATION_CELLS)).astype(np.int64)
    here = np.arange(len(values))
    low, high = np.maximum(here - reach, 0), np.minimum(here + reach + 1, len(values))
    for _ in range(2):
        sums = np.concatenate([[0], np.cumsum(values)])
        values = (sums[high] - sums[low]) / (high - low)
    return values


def free_ground(
    grid: Grid, searcher: Searcher, route: Viable, half_width: float, reach_cells: float
) -> LaneFrame:
    """A frame whose width is all the ground beside the route, up to the reach."""
    centres, passed = stations_of(route, grid.size)
    centres = squared_to_doors(grid, centres, half_width)
    sources = np.union1d(route.cells, cells_under(grid, centres + (grid.size - 1) / 2))
    searcher.flood(
        grid, sources[grid.standable[sources]], within_cells=1.1 * reach_cells + DETOUR_CELLS + 1
    )
    low, high = np.empty((2, len(centres)))
    found = np.empty((WIDEST_OBSTACLE_CELLS + grid.size) ** 2 - 2, np.int32)
    sight: Floats | float = min(half_width, 3.0) + 1
    for _ in range(1 + (half_width > 3)):  # in a winding valley the normals must wind with it
        normals, _ = normals_of(centres, sight)
        _cast_rays(grid, searcher.scratch.cost, centres, normals, reach_cells, low, high, found)
        sight = smoothed(((high - low) / 2).clip(4, max(half_width, 4)), half_width)
    return LaneFrame(centres, normals, passed, *_with_funnels(low, high), half_width)


def fitted(free: LaneFrame, most_shift_cells: float) -> LaneFrame:
    """The group's own width within the free one, as near the route as it fits, with funnels."""
    half, low, high = free.half_width, free.low, free.high
    if half > 1:
        angles = np.unwrap(np.arctan2(free.normals[:, 1], free.normals[:, 0]))
        bends = np.gradient(angles) / STATION_CELLS
        inner = 0.9 / np.maximum(np.abs(bends), 1e-9)
        inner = np.where(inner < CORNER_RADIUS_CELLS, inner.clip(max=INSIDE_CORNER_CELLS), inner)
        high = np.where(bends > 0, np.minimum(high, np.maximum(inner, low + 1)), high)
        low = np.where(bends < 0, np.maximum(low, np.minimum(-inner, high - 1)), low)
    bottom, top = _with_funnels(low, high, 0.0)
    shift = np.where(
        top - bottom < 2 * half, (top + bottom) / 2, np.clip(0, bottom + half, top - half)
    )
    shift = shift.clip(
        -most_shift_cells + np.minimum(top, 0), most_shift_cells + np.maximum(bottom, 0)
    )
    low, high = np.maximum(shift - half, bottom), np.minimum(shift + half, top)
    return free._replace(low=smoothed(low, 1.0), high=smoothed(high, 1.0))


def within(frame: LaneFrame, cells: Floats | float) -> LaneFrame:
    """No further from the route than this, whatever funnels and other lanes would have."""
    inner = np.maximum(cells - 2, 0)
    return frame._replace(low=frame.low.clip(-cells, inner), high=frame.high.clip(-inner, cells))


def beside(frame: LaneFrame, resting: Ints, stations: Bools) -> LaneFrame:
    """At these stations the lanes draw together, so as to pass between agents at rest."""
    if not (stations.any() and len(resting)):
        return frame
    limits = np.full(len(stations), np.abs([frame.low, frame.high]).max() + 2)
    line, others = frame.centres[stations] @ (1, 1j), resting[:: len(resting) // 512 + 1] @ (1, 1j)
    limits[stations] = (np.abs(line[:, None] - others).min(axis=1) - 0.5).clip(0.5)
    return within(frame, _funnelled(limits, 0.0))


def _with_funnels(
    low: Floats, high: Floats, neck_cells: float = FUNNEL_NECK_CELLS
) -> tuple[Floats, Floats]:
    """Where two funnels cross, as in a slalom, the width stays that of the narrowest place."""
    top, bottom = _funnelled(high, neck_cells), -_funnelled(-low, neck_cells)
    widths = _apertures(low, high)
    half = np.minimum(_funnelled(widths, neck_cells), widths.min() + 2) / 2
    middle = ((top + bottom) / 2).clip(low + half, high - half)
    return np.minimum(bottom, middle - half), np.maximum(top, middle + half)


def _apertures(low: Floats, high: Floats) -> Floats:
    """The least distance from one side to the other. A slanting door's posts are not abreast."""
    reach = int(SLANT_CELLS / STATION_CELLS)
    along = np.arange(-reach, reach + 1) * STATION_CELLS
    lows = sliding_window_view(np.pad(low, reach, "edge"), len(along))
    return np.asarray(np.sqrt(((high[:, None] - lows) ** 2 + along**2).min(axis=1)))


def _funnelled(limits: Floats, neck_cells: float) -> Floats:
    """No higher than any limit nearby, plus a slope away from it."""
    neck = int(neck_cells / STATION_CELLS)
    ramp = np.arange(len(limits)) * (FUNNEL_SLOPE * STATION_CELLS)
    before = np.minimum.accumulate(limits - ramp) + ramp
    after = np.minimum.accumulate((limits + ramp)[::-1])[::-1] - ramp
    padded = np.pad(np.minimum(before, after), neck, "edge")
    return np.asarray(np.minimum.reduce([padded[i : i + len(limits)] for i in range(2 * neck + 1)]))


def joining_stations(
    centres: Floats, passed: Ints, points: Floats, progress: Ints, radius: float
) -> tuple[Longs, Floats]:
    """Where each joins the route, and how far it is from there.

    One that has walked some of it joins near that part. Any other joins where the route first
    passes within the radius of it, or else at the start.
    """
    back = int(radius / STATION_CELLS)
    if len(falls := np.flatnonzero(np.diff(passed) < 0)):  # a patrol's way back comes first
        progress = np.where(progress >= passed[0], -1, progress)
        passed = np.where(np.arange(len(passed)) <= falls[0], -1, passed)
    first = np.searchsorted(passed, progress).clip(max=len(passed) - 1)
    last = np.maximum(np.searchsorted(passed, progress, "right"), first + 1)
    is_fresh = progress == 0
    ranges = np.column_stack(
        [(first - back).clip(0), (last + back).clip(max=len(passed)), is_fresh]
    )
    ranges[is_fresh, 0], ranges[is_fresh, 1] = 0, len(passed)
    stations, gaps = first.astype(np.int64), np.empty(len(points))
    _join(centres, np.ascontiguousarray(points, np.float64), ranges, float(radius), stations, gaps)
    return stations, gaps


@entry
def _join(
    centres: Floats, points: Floats, ranges: Longs, radius: float, stations: Longs, gaps: Floats
) -> None:
    for index in range(len(points)):
        x, y, likely, is_fresh = (
            points[index, 0],
            points[index, 1],
            stations[index],
            ranges[index, 2],
        )
        best, least = ranges[index, 0], math.inf
        for station in range(ranges[index, 0], ranges[index, 1]):
            gap = math.hypot(centres[station, 0] - x, centres[station, 1] - y)
            if is_fresh and least <= radius and gap > least + 0.5:
                break
            gap += 0.0 if is_fresh else 0.01 * abs(station - likely)
            if gap < least - 1e-9:
                best, least = station, gap
        # A stroke that only ends near the group is to be walked from its start.
        is_at_the_end = (len(centres) - best) * STATION_CELLS < radius < best * STATION_CELLS / 2
        best = 0 if is_fresh and (least > radius or is_at_the_end) else best
        stations[index], gaps[index] = best, math.hypot(centres[best, 0] - x, centres[best, 1] - y)


@entry
def _cast_rays(
    grid: Grid,
    costs: Ints,
    centres: Floats,
    normals: Floats,
    reach: float,
    low: Floats,
    high: Floats,
    found: Ints,
) -> None:
    height = len(grid.moves) // grid.width
    for station in range(len(centres)):
        for side in (-1.0, 1.0):
            free, away = 0.0, 0.125
            while away <= reach + 0.25 and away - free <= WIDEST_OBSTACLE_CELLS + grid.size:
                x = math.floor(centres[station, 0] + side * away * normals[station, 0] + 0.5)
                y = math.floor(centres[station, 1] + side * away * normals[station, 1] + 0.5)
                if not (0 <= x < grid.width and 0 <= y < height):
                    break
                if costs[y * grid.width + x] <= STRAIGHT * (1.1 * away + DETOUR_CELLS):
                    free = away
                elif not grid.standable[y * grid.width + x] and _is_wall(
                    grid, y * grid.width + x, found
                ):
                    break
                away += 0.25
            (low if side < 0 else high)[station] = side * free


@kernel
def _is_wall(grid: Grid, cell: int, found: Ints) -> bool:
    """Whether this cell is part of more than a tree or a rock."""
    found[0], count, taken = cell, 1, 0
    while taken < count:
        for direction in range(DIRECTIONS):
            other = neighbour(grid, found[taken] + 0, direction)
            is_new = 0 <= other < len(grid.moves) and not grid.standable[other]
            for index in range(count):
                is_new = is_new and found[index] != other
            if is_new and count == len(found):
                return True
            if is_new:
                found[count], count = other, count + 1
        taken += 1
    return False


@entry
def lane_points(frame: LaneFrame, lane: Lane, ends: Floats, points: Floats, passed: Ints) -> int:
    """The curve from `ends[0]` onto the lane, along it, and off it to `ends[1]`.

    Returns its length. If `ends[1]` is not a number, the curve ends on the lane.
    """
    first, last = lane.first, lane.last
    start, goal = _off_lane(frame, lane, first, ends[0]), _off_lane(frame, lane, last, ends[1])
    has_goal = not math.isnan(goal)
    goal = goal if has_goal else 0.0
    length = max(last - first, 1) * STATION_CELLS
    easing_in = min(max(EASING * abs(start), SHORTEST_EASING_CELLS), length)
    easing_out = min(max(EASING * abs(goal), SHORTEST_EASING_CELLS), length)
    points[0, 0], points[0, 1], passed[0], count = ends[0, 0], ends[0, 1], frame.passed[first], 1
    for station in range(first, last + 1 + has_goal):
        x, y, at = ends[1, 0], ends[1, 1], min(station, last)
        if station <= last:
            offset = _offset(frame, lane, station)
            offset += start * _fading((station - first) * STATION_CELLS / easing_in)
            offset += goal * _fading((last - station) * STATION_CELLS / easing_out)
            x = frame.centres[station, 0] + offset * frame.normals[station, 0]
            y = frame.centres[station, 1] + offset * frame.normals[station, 1]
        from_x, from_y = points[count - 1, 0], points[count - 1, 1]
        pieces = min(
            int(math.hypot(x - from_x, y - from_y) / STATION_CELLS + 0.5), len(points) // 4
        )
        for piece in range(1, max(pieces, 1) + 1):
            if count == len(points):
                count -= 1
            share = piece / max(pieces, 1)
            points[count, 0] = from_x + share * (x - from_x)
            points[count, 1] = from_y + share * (y - from_y)
            passed[count], count = frame.passed[at], count + 1
    return count


@inlined
def _offset(frame: LaneFrame, lane: Lane, station: int) -> float:
    """Squeezed lanes are spread by count, so that each part of a door gets its share."""
    middle = (frame.high[station] + frame.low[station]) / 2
    half = (frame.high[station] - frame.low[station]) / 2
    squeeze = min(max(2 - 2 * half / max(frame.half_width, 1e-9), 0.0), 1.0)
    return float(middle + half * (lane.place + squeeze * (lane.rank - lane.place)))


@inlined
def _off_lane(frame: LaneFrame, lane: Lane, station: int, point: Floats) -> float:
    x, y = point[0] - frame.centres[station, 0], point[1] - frame.centres[station, 1]
    across = x * frame.normals[station, 0] + y * frame.normals[station, 1]
    return float(across - _offset(frame, lane, station))


@inlined
def _fading(share: float) -> float:
    return 1 - share * share * (3 - 2 * share) if share < 1 else 0.0
