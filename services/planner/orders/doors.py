"""Leading a group squarely through a door, whatever the slant of its route.

A diagonal step takes two of a door's files, so lanes that cross them would waste a third of it.
"""

import numpy as np

from sketchpath.protocol.arrays import Bools, Floats, Longs
from sketchpath.services.common.strokes.continuity import arc_lengths
from sketchpath.services.common.world.grid import Grid

WIDEST_DOOR_CELLS, DEEPEST_DOOR_CELLS = 8, 5
POST_CELLS = 3  # anything thinner beside a gap is a tree or a rock
STRAIGHT_CELLS = 1.5  # before and after
BENDING_CELLS = 6.0  # in which the route is rejoined


def squared_to_doors(grid: Grid, centres: Floats, half_width: float) -> Floats:
    """The same stations, moved sideways near each door that the group must squeeze through."""
    widest = min(int(half_width), WIDEST_DOOR_CELLS)
    if widest < 2 or len(centres) < 3:
        return centres
    standable, moved = grid.standable.reshape(-1, grid.width), centres.copy()
    cells = np.floor(centres + 0.5).astype(np.int64).clip(0, np.array(standable.shape[::-1]) - 1)
    arc = arc_lengths(centres)
    steps = np.abs(np.gradient(centres, axis=0))
    for along, across in (0, 1), (1, 0):
        middles = _gap_middles(
            standable.T if across else standable, cells[:, along], cells[:, across], widest
        )
        stations = np.flatnonzero(~np.isnan(middles) & (steps[:, along] >= steps[:, across]))
        for door in np.split(stations, np.flatnonzero(np.diff(stations) > 1) + 1):
            if not len(door) or np.ptp(arc[door]) > DEEPEST_DOOR_CELLS:
                continue
            away = np.maximum(arc[door[0]] - arc, arc - arc[door[-1]]) - STRAIGHT_CELLS
            (straight,) = np.nonzero(away <= 0)
            nearest = np.arange(len(arc)).clip(straight[0], straight[-1])
            shares = (away / BENDING_CELLS).clip(0, 1)
            misses = middles[door].mean() - moved[nearest, across]
            tried = moved.copy()
            tried[:, across] += misses * (1 - shares * shares * (3 - 2 * shares))
            x, y = np.floor(tried[shares < 1] + 0.5).astype(np.int64).T
            if standable[y.clip(0, len(standable) - 1), x.clip(0, grid.width - 1)].all():
                moved = tried
    return moved


def _gap_middles(lines: Bools, line: Longs, at: Longs, widest: int) -> Floats:
    """For each place on a line of cells: the middle of its gap between two posts, or NaN."""
    reach = np.arange(1, widest + POST_CELLS + 1)
    rooms, has_posts = [], lines[line, at]
    for side in -1, 1:
        is_free = lines[line[:, None], (at[:, None] + side * reach).clip(0, lines.shape[1] - 1)]
        rooms.append(room := is_free.argmin(axis=1))
        post = (room[:, None] + np.arange(POST_CELLS)).clip(max=len(reach) - 1)
        has_posts &= ~np.take_along_axis(is_free, post, 1).any(axis=1)
    is_door = has_posts & (rooms[0] + rooms[1] < widest) & (rooms[0] + rooms[1] > 0)
    return np.where(is_door, at + (rooms[1] - rooms[0]) / 2, np.nan)
