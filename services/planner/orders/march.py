"""Cutting a march into short stages, at the end of each of which the formation is in shape.

Where the ground would break the ranks up, no stage ends: the agents get through as a crowd does,
and form up again beyond.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs
from sketchpath.services.common.world.grid import Grid, cells_at, places_of
from sketchpath.services.common.world.grid_search import STRAIGHT, Searcher
from sketchpath.services.common.world.marching import Track, radius_of, turned, wrapped

STAGE_CELLS = 5.0  # that the outermost agent walks
LEAST_CLEAR_SHARE = 0.85  # of the ranks
DETOUR_CELLS = 2.5  # a place that is this much further by foot than by air is behind something


@dataclass(frozen=True)
class MarchStage:
    cells: Longs  # (x, y) for each rank; they may be blocked, or off the map
    progress: int
    follows_obstacle: bool
    aim: tuple[float, float] = (0.0, 0.0)  # from the cells to where the ranks truly are


class March:
    def __init__(self, grid: Grid, searcher: Searcher, ranks: Ints, facing: float) -> None:
        self._grid, self._searcher, self._ranks, self._facing = grid, searcher, ranks, facing

    def stages(self, track: Track, turn_now: float, halts: bool) -> Iterator[MarchStage | None]:
        """All but the last, which is to the order's places. None if an obstacle comes before it.

        With `halts` the track ends short of those places, and the stages end near its end.
        """
        turns = track.headings - self._facing
        turns = np.append(turn_now, turns - turns[0] + turn_now + wrapped(turns[0] - turn_now))
        points = np.concatenate([track.points[:1], track.points])
        progress = np.append(track.progress[0], track.progress)
        walked = np.abs(np.diff(points, axis=0)).max(axis=1)
        effort = np.cumsum(np.append(0, walked + np.abs(np.diff(turns)) * radius_of(self._ranks)))
        obstructed, reached = False, 0.0
        for mark in np.arange(STAGE_CELLS, effort[-1] - STAGE_CELLS / 2, STAGE_CELLS):
            centre = np.array([np.interp(mark, effort, axis) for axis in points.T])
            offsets = turned(self._ranks, float(np.interp(mark, effort, turns)))
            cells = np.rint(centre).astype(np.int64) + offsets
            if self._is_clear(centre, cells):
                x, y = (centre - np.rint(centre)).tolist()
                yield MarchStage(cells, int(np.interp(mark, effort, progress)), obstructed, (x, y))
                obstructed, reached = False, float(mark)
            else:
                obstructed = True
        if halts and effort[-1] - reached > radius_of(self._ranks) + 2 * STAGE_CELLS:
            cells = np.rint(points[-1]).astype(np.int64) + turned(self._ranks, float(turns[-1]))
            yield MarchStage(cells, int(progress[-1]), obstructed)
        elif halts and not reached:  # it has halted already, but its ranks may have changed
            cells = np.rint(points[0]).astype(np.int64) + turned(self._ranks, turn_now)
            yield MarchStage(cells, int(progress[-1]), False)
        elif obstructed:
            yield None

    def _is_clear(self, centre: Floats, places: Longs) -> bool:
        grid = self._grid
        cells = cells_at(grid, places[on_map(grid, places)])
        if len(cells := cells[grid.standable[cells]]) < LEAST_CLEAR_SHARE * len(places):
            return False
        xy = places_of(grid, cells)
        middle = np.hypot(*(xy - centre).T).argmin()
        shorter, longer = np.sort(np.abs(xy - xy[middle]), axis=1).T
        allowed = 1.1 * (longer + 0.42 * shorter) + DETOUR_CELLS
        self._searcher.flood(grid, [cells[middle]], within_cells=allowed.max() + 1, until=cells)
        near = self._searcher.cost_of(cells) <= allowed * STRAIGHT
        return bool(near.sum() >= LEAST_CLEAR_SHARE * len(places))


def on_map(grid: Grid, places: Longs) -> Bools:
    size = grid.width, len(grid.moves) // grid.width
    return np.asarray(((places >= 0) & (places < size)).all(axis=1))
