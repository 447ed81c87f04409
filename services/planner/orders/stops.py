"""A stop on the way, for a group whose route runs into the group itself.

Members are planned one after another. So the first cannot come back through those who have yet to
leave, and the last cannot pass through those who have arrived. The group then gathers beside the
route in between, and goes on from there.
"""

import math
from dataclasses import dataclass

import numpy as np

from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs
from sketchpath.services.common.world.grid import Grid, cells_under
from sketchpath.services.common.world.grid_search import Searcher
from sketchpath.services.planner.conflicts.push_aside import first_true
from sketchpath.services.planner.orders.lanes import LaneFrame
from sketchpath.services.planner.orders.layout import begins_a_run

FEWEST_MEMBERS = 16  # a smaller group can be walked round
CLEAR_STATIONS = 16  # a route that is free of a crowd for so long has left it
BARRING_STATIONS = 5  # a crowd that covers fewer in a row is loose enough to pass through
STREET_SHARE = 0.1  # of the root of the group's size: what is left free on each side of the route
OVERLAPPING_SHARE = 0.2  # of the goals; if members stand on more, the first to arrive find no place
STRIDE = 4


@dataclass(frozen=True)
class Stopover:
    station: int
    places: Ints  # nearest first
    rest_of_route: Bools  # by station: what has been left free between the places


def next_stop(
    grid: Grid,
    searcher: Searcher,
    frame: LaneFrame,
    joined: Longs,
    cells: Ints,
    goals: Ints,
    taken: Ints,
) -> Stopover | None:
    """For members on these cells, who join at these stations. None if none is needed, or fits."""
    count, first = len(cells), int(joined.min())
    if count < FEWEST_MEMBERS or grid.size > 1:
        return None
    under, reach = cells_under(grid, frame.centres), math.sqrt(count)
    in_crowd, leaves = np.isin(under, cells), exit_station(grid, frame, joined, cells)
    enters = len(under) - first_true(np.hypot(*(frame.centres[::-1] - frame.centres[-1]).T) > reach)
    is_barred = begins_a_run(in_crowd, BARRING_STATIONS) | in_crowd & (frame.high - frame.low < 2)
    is_barred[-1] |= np.isin(goals, cells).mean() > OVERLAPPING_SHARE
    crossings = np.flatnonzero(begins_a_run(np.isin(under[leaves:enters], goals), BARRING_STATIONS))
    if is_barred[leaves:].any():
        stations = np.arange(leaves, min(leaves + first_true(is_barred[leaves:]), enters), STRIDE)
    elif len(crossings):
        stations = np.arange(leaves + crossings[-1] + BARRING_STATIONS, enters, STRIDE)
    else:
        return None
    if not len(stations := stations[(stations >= joined.max()) & grid.standable[under[stations]]]):
        return None
    station = _quietest(frame.centres, first, stations, reach)
    street = max(STREET_SHARE * reach, 1.0)
    route = under[first:][grid.standable[under[first:]]]
    kept = np.concatenate([searcher.flood(grid, route, within_cells=street), cells, goals, taken])
    near = searcher.flood(grid, [under[station]], most=count + len(kept), barred=goals)
    if len(places := near[~np.isin(near, kept)][:count]) < count:
        return None
    return Stopover(station, places, np.arange(len(under)) >= first)


def exit_station(grid: Grid, frame: LaneFrame, joined: Longs, cells: Ints) -> int:
    """Where the route leaves a group that joins it at these stations."""
    in_crowd = np.isin(cells_under(grid, frame.centres + (grid.size - 1) / 2), cells)
    first = int(np.median(joined))
    return first + first_true(begins_a_run(~in_crowd[first:], CLEAR_STATIONS))


def _quietest(centres: Floats, first: int, stations: Longs, reach_cells: float) -> int:
    """The last of these stations that has the least of the route within reach."""
    line = centres @ (1, 1j)
    busy = (np.abs(line[stations, None] - line[first::STRIDE]) < reach_cells).sum(axis=1)
    busy = busy + len(line) * (np.abs(line[stations, None] - line[[first, -1]]) < reach_cells).any(
        1
    )
    return int(stations[np.flatnonzero(busy <= busy.min() + 1)[-1]])
