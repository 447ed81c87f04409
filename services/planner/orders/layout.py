"""Where a group's members join their route, and the lane and the goal that each gets."""

import math
from dataclasses import dataclass

import numpy as np

from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs
from sketchpath.services.common.strokes.viability import Viable
from sketchpath.services.common.world.grid import Grid, cells_under, footprints, places_of, touches
from sketchpath.services.common.world.grid_search import STRAIGHT, Searcher
from sketchpath.services.planner.conflicts.push_aside import first_true
from sketchpath.services.planner.goals.filling import FilingIn
from sketchpath.services.planner.goals.matching import by_rank_and_file
from sketchpath.services.planner.orders.lanes import (
    STATION_CELLS,
    Lane,
    LaneFrame,
    beside,
    joining_stations,
    normals_of,
    stations_of,
)

LOOSEST, TIGHTEST = 0.8, 0.45  # a group's half width, over the root of its size
FOLLOWING_CELLS, FOLLOWING_AGENTS = 9.0, 200  # so many are promised to pass within 10 cells
CRAMPED = 1.1  # times the mean squared distance from the end that goals have on open ground
ROUNDABOUT = 1.6  # times the distance by air; a longer route is not yet heading for its end
BESIDE_CELLS = 4.0  # a route this far outside a group is still joined where it passes


def widest_half_cells(count: int, size: int) -> float:
    half = LOOSEST * math.sqrt(count) * size if count > 1 else 0.0
    return min(half, FOLLOWING_CELLS) if count <= FOLLOWING_AGENTS else half


def keeps_near(centres: Floats, offsets: Floats) -> bool:
    """Whether those who walk the route at these offsets pass near enough to every part of it."""
    line, away = centres[::3] @ (1, 1j), offsets @ (1, 1j)
    reach, rows = int(2 * np.abs(away).max() / (3 * STATION_CELLS)) + 1, np.arange(len(line))
    near = line[(rows[:, None] + np.arange(-reach, reach + 1)).clip(0, len(line) - 1)]
    chords = (near - line[:, None])[reach // 2 : len(line) - reach // 2]
    outer = away[np.abs(away) > FOLLOWING_CELLS]
    return all(
        np.abs(chords + offset).min(axis=1).max(initial=0) <= FOLLOWING_CELLS + 0.4
        for offset in outer
    )


def are_together(places: Ints | Floats, size: int) -> Bools:
    """Those that are not apart from the rest."""
    gaps = np.hypot(*(places - np.median(places, axis=0)).T)
    limit = min(2.5 * np.median(gaps), 3 * math.sqrt(len(gaps)) * size) + BESIDE_CELLS
    return np.asarray(gaps <= max(limit, gaps.min()))


@dataclass(frozen=True)
class Joining:
    """By member. Depths are in cells along the route, and offsets in cells across it."""

    stations: Longs
    depths: Floats
    offsets: Floats
    is_apart: Bools
    half_width: float


def joining_of(
    grid: Grid, route: Viable, cells: Ints, progress: Ints, group_size: int, keeps_spread: bool
) -> Joining:
    centres, passed = stations_of(route, grid.size)
    places = places_of(grid, cells).astype(np.float64)
    together = are_together(places, grid.size)
    middle = places[together].mean(axis=0)
    radius = float(np.hypot(*(places[together] - middle).T).max()) + BESIDE_CELLS
    widest = widest_half_cells(group_size, grid.size)
    radius = radius if keeps_spread else min(radius, 2 * widest + BESIDE_CELLS)
    stations, gaps = joining_stations(centres, passed, places, progress, radius)
    # Where the route passes through the group or beside it, none goes back to its start.
    (joint,), (gap,) = joining_stations(
        centres, passed, middle[None], np.zeros(1, np.int32), radius
    )
    is_fresh = progress == 0
    if gap <= radius:
        first, end = (max(joint + side * int(2 * radius / STATION_CELLS), 0) for side in (-1, 1))
        strays = is_fresh & ((together & (stations > end)) | (gaps > radius))
        stations[strays] = first + nearest_stations(centres[first : end + 1], places[strays])
    else:
        stations[is_fresh & together] = 0
    normals, _ = normals_of(centres, min(widest, 6.0) + 1)
    away = places - centres[stations]
    offsets = (away * normals[stations]).sum(axis=1)
    depths = stations * STATION_CELLS + (away * normals[stations, ::-1] * (1, -1)).sum(axis=1)
    gaps = np.hypot(*away.T)
    is_apart = gaps > radius + (gap <= radius) * radius / 2
    depths = np.where(is_apart, stations * STATION_CELLS - gaps, depths)
    half = float(np.ptp(offsets[together])) / 2
    if not keeps_spread:
        half = min(
            max(
                half,
                TIGHTEST
                * math.sqrt(group_size)
                * grid.size
                * (len(cells) < group_size or is_apart.any()),
            ),
            widest,
        )
    return Joining(stations, depths, offsets, is_apart, max(half, 0.5) if group_size > 1 else 0.0)


def nearest_stations(centres: Floats, places: Floats) -> Longs:
    gaps = places @ (-2 * centres.T) + (centres**2).sum(axis=1)
    return np.asarray(gaps.argmin(axis=1))


def lanes_across(offsets: Floats, half_width: float) -> tuple[Floats, Floats]:
    """Each member's place and rank across the group. Those of one file fan out a little."""
    low, high = (
        np.percentile(offsets, (2, 98)) if len(offsets) > 50 else (offsets.min(), offsets.max())
    )
    middle = (np.median(offsets) + (low + high) / 2) / 2 if len(offsets) > 50 else (low + high) / 2
    half = max(half_width, (high - low) / 2, 1e-9)
    mixed = offsets + 0.2 * np.sin(np.arange(len(offsets)) * 2.4)
    ranks = (2 * mixed.argsort(kind="stable").argsort() + 1) / len(offsets) - 1
    return ((offsets - middle) / half).clip(-1.1, 1.1), ranks


def past_own_crowd(grid: Grid, frame: LaneFrame, first: int, cells: Ints, goals: Ints) -> LaneFrame:
    """Lanes draw together where the route passes those who have arrived, or have yet to leave."""
    for station, resting in (first, cells), (len(frame.centres) - 1, goals):
        places, radius = places_of(grid, resting), _packed_radius(grid, len(resting))
        if len(places) > 1 and np.sqrt(places.var(axis=0).sum()) < radius + 1:  # none gets between
            frame = beside(
                frame, places, _loops_near(frame, station, 3.5 * radius + frame.half_width)
            )
    return frame


def _packed_radius(grid: Grid, count: int) -> float:
    return math.sqrt(count / math.pi) * grid.size


def _loops_near(frame: LaneFrame, station: int, cells: float) -> Bools:
    """The stations that are so near to this one by air, but much further along the route."""
    along = np.abs(np.arange(len(frame.centres)) - station) * STATION_CELLS
    away = np.hypot(*(frame.centres - frame.centres[station]).T)
    return np.asarray((along > ROUNDABOUT * away + BESIDE_CELLS) & (away < cells))


def filing_in(
    grid: Grid, searcher: Searcher, frame: LaneFrame, goals: Ints, entry: int
) -> tuple[FilingIn, LaneFrame] | None:
    """For a group whose places lie behind a door, among walls, or round a curl of its route."""
    if not len(goals) or frame.half_width < 1:
        return None
    first, radius = _first_near_end(grid, frame, len(goals)), _packed_radius(grid, len(goals))
    spread = ((places_of(grid, goals) - frame.centres[-1]) ** 2).sum(axis=1).mean()
    is_cramped = spread > CRAMPED * (radius**2 / 2 + grid.size**2)
    has_door = (frame.high - frame.low)[first:].min() < 1
    if not (
        is_cramped or has_door or _loops_near(frame, len(frame.centres) - 1, 0.8 * radius).any()
    ):
        return None
    offsets = np.linspace(frame.low, frame.high, 4)[:, first:, None] * frame.normals[first:]
    points = (
        frame.centres[first:] + np.concatenate([0 * offsets[:1], offsets]) + (grid.size - 1) / 2
    )
    is_goal = touches(grid, cells_under(grid, points).ravel(), footprints(grid, goals).ravel())
    on_route, *in_lanes = is_goal.reshape(len(points), -1)
    # Before the entry, the route has been left free but for a corner here and there.
    on_route[: max(entry - first, 0)] &= begins_a_run(on_route, 5)[: max(entry - first, 0)]
    last, is_crowded = (
        min(max(first + first_true(on_route) - 2, 0), entry),
        np.zeros(len(frame.low), np.bool_),
    )
    is_crowded[first:last] = np.any(in_lanes, axis=0)[: max(last - first, 0)]
    frame = beside(frame, places_of(grid, goals), is_crowded)
    return file_from(grid, searcher, frame, last, goals), frame


def file_from(
    grid: Grid, searcher: Searcher, frame: LaneFrame, station: int, goals: Ints
) -> FilingIn:
    low, high = frame.low[station], frame.high[station]
    offsets = np.linspace(low, high, int(high - low) + 2)[:, None]
    middle = frame.centres[station] + (grid.size - 1) / 2
    abreast = cells_under(grid, middle + offsets * frame.normals[station])
    near = searcher.flood(grid, [cells_under(grid, middle)], within_cells=1.2 * max(high, -low) + 1)
    sources = np.r_[near[:1], np.intersect1d(abreast, near)]
    return FilingIn(grid, station, goals, searcher.costs_to(grid, sources, goals) / STRAIGHT)


def begins_a_run(marks: Bools, length: int) -> Bools:
    sums = np.cumsum(np.r_[0, marks, np.zeros(length - 1)])
    return np.asarray(sums[length:] - sums[:-length] == length)


def _first_near_end(grid: Grid, frame: LaneFrame, count: int) -> int:
    back = int((3 * math.sqrt(count) * grid.size + 2) / STATION_CELLS)
    return max(len(frame.centres) - 1 - back, 0)


def matched_goals(
    grid: Grid, searcher: Searcher, frame: LaneFrame, goals: Ints, ranks: Floats
) -> tuple[Longs, Floats]:
    """Each member's goal, as an index, and how deep in it lies. Members go in the order given."""
    first = _first_near_end(grid, frame, len(goals))
    away = np.hypot(*(frame.centres[first:] - frame.centres[-1]).T)
    source = cells_under(grid, frame.centres[first + away.argmax()] + (grid.size - 1) / 2)
    costs = searcher.costs_to(grid, [source], goals)
    offsets = places_of(grid, goals) - frame.centres[-1]
    # The last to come cross the near rim, and on a curve they head another way than its end does.
    back = int(math.sqrt(len(goals)) * grid.size / STATION_CELLS)
    rim = max(len(frame.centres) - 1 - back, 0)
    ahead, air = offsets @ frame.tangents[rim], places_of(grid, goals) - places_of(grid, source)
    # A goal behind a wall is deeper in by as much as the way round is longer.
    short, long = np.sort(np.abs(air), axis=1).T
    detours = (costs / STRAIGHT - long - 0.42 * short).clip(0, 1000)
    depths = (ahead + detours * (detours > 1)) / grid.size
    matched = by_rank_and_file(depths, offsets @ frame.normals[rim], ranks)
    return matched, depths[matched]


def lanes_to(
    frame: LaneFrame, stations: Longs, places: Floats, ranks: Floats, goals: Floats, entry: int
) -> list[Lane]:
    """Each leaves its lane beside its goal, but not before the station `entry`."""
    lasts = entry + nearest_stations(frame.centres[entry:], goals)
    rows = zip(stations.tolist(), lasts.tolist(), places.tolist(), ranks.tolist(), strict=True)
    return [Lane(*row) for row in rows]
