"""A stop on the way, for a group whose route runs into the group itself.

Members are planned one after another. So the first cannot come back through those who have yet to
leave, and the last cannot pass through those who have arrived. The group then gathers beside the
route in between, and goes on from there.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs
from sketchpath.services.common.world.grid import Grid, cells_under, places_of
from sketchpath.services.common.world.grid_search import STRAIGHT, Searcher
from sketchpath.services.planner.conflicts.push_aside import first_true
from sketchpath.services.planner.orders.lanes import STATION_CELLS, Frame, beside
from sketchpath.services.planner.orders.layout import Joining

FEWEST_MEMBERS = 16  # a smaller group can be walked round
CLEAR_STATIONS = 16  # a route that is free of a crowd for so long has left it
BARRING_STATIONS = 5  # a crowd that covers fewer in a row is loose enough to pass through
STREET_SHARE = 0.1  # of the root of the group's size: what is left free on each side of the route
STRIDE = 4


@dataclass(frozen=True)
class Stop:
    station: int
    places: Ints  # nearest first
    frame: Frame  # with its lanes drawn together beside the places


def next_stop(
    grid: Grid, searcher: Searcher, frame: Frame, joined: Longs, cells: Ints, goals: Ints, taken: Ints
) -> Stop | None:
    """For members on these cells, who join at these stations. None if none is needed, or fits."""
    count, first = len(cells), int(joined.min())
    if count < FEWEST_MEMBERS or grid.size > 1:
        return None
    under = cells_under(grid, frame.centres)
    in_crowd, in_goal = np.isin(under, cells), np.isin(under, goals)
    leaves = _first_clear(in_crowd, int(np.median(joined)))
    enters = len(under) - _first_clear(in_goal[::-1], 0)
    is_barred = _begins_a_run(in_crowd, BARRING_STATIONS) | in_crowd & (frame.high - frame.low < 2)
    if is_barred[leaves:].any():
        stations = np.arange(leaves, min(leaves + first_true(is_barred[leaves:]), enters), STRIDE)
    elif len(crossings := np.flatnonzero(_begins_a_run(in_goal[leaves:enters], BARRING_STATIONS))):
        stations = np.arange(leaves + crossings[-1] + BARRING_STATIONS, enters, STRIDE)
    else:
        return None
    if not len(stations := stations[(stations >= joined.max()) & grid.standable[under[stations]]]):
        return None
    station = _quietest(frame.centres, first, stations, math.sqrt(count))
    street = max(STREET_SHARE * math.sqrt(count), 1.0)
    route = under[first:][grid.standable[under[first:]]]
    kept = np.concatenate([searcher.flood(grid, route, within_cells=street), cells, goals, taken])
    near = searcher.flood(grid, [under[station]], most=count + len(kept), barred=goals)
    if len(places := near[~np.isin(near, kept)][:count]) < count:
        return None
    return Stop(station, places, beside(frame, places_of(grid, places), np.arange(len(under)) >= first))


def filing_out(
    grid: Grid, searcher: Searcher, frame: Frame, joining: Joining, cells: Ints, station: int
) -> Joining:
    """Those not yet past this station take the shortest way to it, the nearest first.

    Then none of them has to pass another who waits, whatever the walls.
    """
    source = cells_under(grid, frame.centres[station] + (grid.size - 1) / 2)
    searcher.flood(grid, [source], until=cells, most=400 * len(cells) + 4000)
    files, depths = joining.stations <= station, station * STATION_CELLS - searcher.cost_of(cells) / STRAIGHT
    return replace(
        joining,
        stations=np.maximum(joining.stations, station),
        depths=np.where(files, depths, joining.depths),
        is_apart=joining.is_apart | files,
    )


def exit_behind_doors(grid: Grid, frame: Frame, joined: Longs, cells: Ints) -> int | None:
    """Where the route leaves a group that stands in rooms; None on other ground."""
    if len(cells) < FEWEST_MEMBERS or frame.half_width < 1:
        return None
    under = cells_under(grid, frame.centres + (grid.size - 1) / 2)
    leaves = _first_clear(np.isin(under, cells), int(np.median(joined)))
    widths = (frame.high - frame.low)[int(joined.min()) : leaves + CLEAR_STATIONS]
    return leaves if leaves < len(under) and grid.standable[under[leaves]] and widths.min() < 1 else None


def _begins_a_run(marks: Bools, length: int) -> Bools:
    sums = np.cumsum(np.r_[0, marks, np.zeros(length - 1)])
    return np.asarray(sums[length:] - sums[:-length] == length)


def _first_clear(is_covered: Bools, first: int) -> int:
    return first + first_true(_begins_a_run(~is_covered[first:], CLEAR_STATIONS))


def _quietest(centres: Floats, first: int, stations: Longs, reach_cells: float) -> int:
    """The last of these stations that has the least of the route within reach."""
    line = centres @ (1, 1j)
    busy = (np.abs(line[stations, None] - line[first::STRIDE]) < reach_cells).sum(axis=1)
    busy = busy + len(line) * (np.abs(line[stations, None] - line[[first, -1]]) < reach_cells).any(1)
    return int(stations[np.flatnonzero(busy <= busy.min() + 1)[-1]])
