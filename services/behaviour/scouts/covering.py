"""Placing waypoints so that every cell sees one, and all that can be walked between are linked.

The middle of the roomiest place gets one first, and it takes the cells that see it; so on until
all are taken. Then wherever the cells of two waypoints touch, and no waypoint sees both, one goes
between them. That puts one in each room and one in each doorway.
"""

import numpy as np
from scipy import ndimage

from sketchpath.protocol.arrays import Bools, Ints
from sketchpath.services.behaviour.scouts.lines import sees, xy
from sketchpath.services.common.documents.scouting import NOWHERE
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world.grid import Grid

REACH_CELLS = 24  # along x or y, of the cells that a waypoint takes
LINK_CELLS = 2 * REACH_CELLS + 1  # no link that the cover counts on is longer


def cover(grid: Grid) -> Ints:
    """The waypoints' cells, row by row."""
    free = grid.standable.reshape(-1, grid.width)
    room = ndimage.distance_transform_edt(np.pad(free, 1))[1:-1, 1:-1].ravel()
    cells = np.flatnonzero(free).astype(np.int32)
    owners, chosen = np.full(free.size, NOWHERE, np.int32), np.zeros(free.size, np.bool_)
    _take_cells(grid, cells[np.argsort(-room[cells], kind="stable")], owners, chosen)

    numbers = np.arange(free.size, dtype=np.int32).reshape(free.shape)
    sides = np.concatenate([numbers[:, :-1].ravel(), numbers[:-1].ravel()])
    others = np.concatenate([numbers[:, 1:].ravel(), numbers[1:].ravel()])
    low, high = np.sort([owners[sides], owners[others]], axis=0)
    touching = np.flatnonzero((low != NOWHERE) & (low != high))
    touching = touching[np.lexsort([-room[sides[touching]], high[touching], low[touching]])]
    pairs = low[touching].astype(np.int64) * free.size + high[touching]
    firsts = np.r_[np.unique(pairs, return_index=True)[1], len(pairs)].astype(np.int32)
    _join(grid, sides[touching], others[touching], firsts, owners, chosen)
    return np.flatnonzero(chosen).astype(np.int32)


@inlined
def _around(grid: Grid, cell: int) -> tuple[int, int, int, int]:
    (x, y), height = xy(grid, cell), len(grid.moves) // grid.width
    left, top = max(x - REACH_CELLS, 0), max(y - REACH_CELLS, 0)
    return left, top, min(x + REACH_CELLS + 1, grid.width), min(y + REACH_CELLS + 1, height)


@entry
def _take_cells(grid: Grid, roomiest_first: Ints, owners: Ints, chosen: Bools) -> None:
    for waypoint in roomiest_first:
        if owners[waypoint] != NOWHERE:
            continue
        chosen[waypoint] = True
        left, top, right, bottom = _around(grid, waypoint + 0)
        for row in range(top, bottom):
            for cell in range(row * grid.width + left, row * grid.width + right):
                is_wanting = grid.standable[cell] and owners[cell] == NOWHERE
                if is_wanting and sees(grid, cell, waypoint + 0):
                    owners[cell] = waypoint


@entry
def _join(grid: Grid, sides: Ints, others: Ints, firsts: Ints, owners: Ints, chosen: Bools) -> None:
    """Each run of `firsts` is the border between two waypoints' cells, roomiest first."""
    for border in range(len(firsts) - 1):
        first = firsts[border]
        one, two = owners[sides[first]] + 0, owners[others[first]] + 0
        if sees(grid, one, two) or _is_joined(grid, chosen, sides[first] + 0, one, two):
            continue
        for index in range(2 * first, 2 * firsts[border + 1]):
            cell = (others if index & 1 else sides)[index >> 1] + 0
            if sees(grid, cell, one) and sees(grid, cell, two):
                chosen[cell] = True
                break
        else:
            chosen[sides[first]] = chosen[others[first]] = True


@kernel
def _is_joined(grid: Grid, chosen: Bools, near: int, one: int, two: int) -> bool:
    left, top, right, bottom = _around(grid, near)
    for row in range(top, bottom):
        for cell in range(row * grid.width + left, row * grid.width + right):
            if chosen[cell] and sees(grid, cell, one) and sees(grid, cell, two):
                return True
    return False
