"""Where agents can stand on a terrain, and at what height."""

import numpy as np

from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol.arrays import Bools, Ints
from sketchpath.protocol.plans import Z_PER_CELL
from sketchpath.protocol.values import Moves

FLYING_HEIGHT_CELLS = 2.5
GROUP_REACH_CELLS = 256  # how far from its middle a group's place is looked for


def passable(terrain: Terrain, moves: Moves) -> Bools:
    match moves:
        case "walk":
            return terrain.walkable
        case "swim":
            return np.asarray(terrain.surface == Surface.WATER)
        case "fly":
            return np.ones(terrain.surface.shape, np.bool_)


def standing_heights(terrain: Terrain, moves: Moves, size: int) -> Ints:
    """A plan's Z for each top left cell of a footprint: the mean over its cells."""
    padded = np.pad(terrain.top, (0, size - 1), mode="edge")
    total = np.zeros(terrain.top.shape, np.float64)
    for y, x in np.ndindex(size, size):
        total += padded[y : y + terrain.height, x : x + terrain.width]
    lift = FLYING_HEIGHT_CELLS if moves == "fly" else 0.0
    return np.rint((total / size**2 + lift) * Z_PER_CELL).astype(np.int32)


def largest_part(free: Bools) -> Bools:
    from scipy import ndimage  # slow to import, and most scenes place their agents themselves

    labels, parts = ndimage.label(free)
    sizes = np.zeros(parts + 1, np.int64)
    for rows in np.array_split(labels, 16):  # bincount copies what it is given to 64 bits
        sizes += np.bincount(rows.ravel(), minlength=parts + 1)
    return np.asarray(labels == 1 + sizes[1:].argmax()) if parts else free.copy()


def loose_group(terrain: Terrain, count: int) -> list[tuple[int, int]]:
    """Cells near the first player's start, or else in the open middle of the largest part.

    A small map gets fewer, so that they have room to move.
    """
    from scipy import ndimage

    starts = [(x, y) for x, y in terrain.starts if terrain.holds(x, y) and terrain.walkable[y, x]]
    if starts:
        (column, row), labels = starts[0], ndimage.label(terrain.walkable)[0]
        part = labels == labels[row, column]
    else:
        part = largest_part(terrain.walkable)
        row = _median(part.sum(axis=1))
        column = _median(part[row])
    left, top = max(0, column - GROUP_REACH_CELLS), max(0, row - GROUP_REACH_CELLS)
    part = part[top : row + GROUP_REACH_CELLS, left : column + GROUP_REACH_CELLS]
    y, x = np.nonzero(part)
    if not starts:
        room = ndimage.distance_transform_cdt(np.pad(part, 1))[1:-1, 1:-1][y, x]
        off_centre = np.hypot(x - x.mean(), y - y.mean()) / max(part.shape)
        middle = (np.minimum(room, np.sqrt(count) + 1) - off_centre).argmax()
        column, row = x[middle] + left, y[middle] + top
    x, y = x + left, y + top
    distance = np.hypot(x - column, y - row) + np.where((x + y) % 2, 1e6, 0)
    nearest = np.argsort(distance, kind="stable")[: max(1, min(count, len(x) // 8))]
    return list(zip(x[nearest].tolist(), y[nearest].tolist(), strict=True))


def _median(weights: Ints) -> int:
    return int(np.searchsorted(np.cumsum(weights), weights.sum() / 2))
