"""Where agents can stand on a terrain, and at what height."""

import numpy as np

from maps.terrain import Surface, Terrain
from protocol.arrays import Bools, Ints
from protocol.plans import Z_PER_CELL
from protocol.values import Moves

FLYING_HEIGHT_CELLS = 2.5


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


def scatter(terrain: Terrain, count: int) -> list[tuple[int, int]]:
    """Cells for a loose group, in open ground near the middle of the largest walkable part.

    A small map gets fewer, so that they have room to move.
    """
    from scipy import ndimage  # slow to import, and only a bare map needs it

    labels, _ = ndimage.label(terrain.walkable)
    largest = labels == np.bincount(labels[labels > 0]).argmax()
    y, x = np.nonzero(largest)
    room = ndimage.distance_transform_cdt(np.pad(largest, 1))[1:-1, 1:-1][y, x]
    off_centre = np.hypot(x - x.mean(), y - y.mean()) / max(terrain.width, terrain.height)
    middle = (np.minimum(room, np.sqrt(count) + 1) - off_centre).argmax()
    distance = np.hypot(x - x[middle], y - y[middle]) + np.where((x + y) % 2, 1e6, 0)
    nearest = np.argsort(distance, kind="stable")[: max(1, min(count, len(x) // 8))]
    return list(zip(x[nearest].tolist(), y[nearest].tolist(), strict=True))
