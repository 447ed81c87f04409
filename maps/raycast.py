"""Where rays first meet the terrain, found by marching them over the height field."""

import math
from collections.abc import Callable

import numpy as np

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Floats, Singles

STRIDE_CELLS = 0.25  # over the ground; a crest thinner than this along the ray can be missed
HALVINGS = 14
MARGIN_CELLS = 0.01

March = Callable[[Singles, Floats, Floats, Floats, Floats], None]


def march(top: Singles, origins: Floats, directions: Floats, near: Floats, far: Floats) -> None:
    """Make each `near` the distance to its ray's first hit before `far`, or NaN.

    It stands alone and uses only scalars, so that a service with many rays can compile it.
    """
    rows, columns = top.shape

    def is_under(ray: int, distance: float) -> bool:
        x = min(max(origins[ray, 0] + directions[ray, 0] * distance, 0.0), columns - 1.0)
        y = min(max(origins[ray, 1] + directions[ray, 1] * distance, 0.0), rows - 1.0)
        left, upper = int(x), int(y)
        right, lower = min(left + 1, columns - 1), min(upper + 1, rows - 1)
        above = top[upper, left] + (top[upper, right] - top[upper, left]) * (x - left)
        below = top[lower, left] + (top[lower, right] - top[lower, left]) * (x - left)
        ground = above + (below - above) * (y - upper)
        return bool(origins[ray, 2] + directions[ray, 2] * distance < ground)

    for ray in range(len(near)):
        over, near[ray] = near[ray], math.nan
        # A ray that comes in under the surface has met the map's cut side, not its ground.
        if over > far[ray] or is_under(ray, over):
            continue
        stride = STRIDE_CELLS / max(math.hypot(directions[ray, 0], directions[ray, 1]), 1e-9)
        while over < far[ray] and not is_under(ray, min(over + stride, far[ray])):
            over += stride
        if over < far[ray]:
            under = min(over + stride, far[ray])
            for _ in range(HALVINGS):
                middle = (over + under) / 2
                over, under = (over, middle) if is_under(ray, middle) else (middle, under)
            near[ray] = under


def cast(terrain: Terrain, origins: Floats, directions: Floats, marcher: March = march) -> Floats:
    """The nearest (x, y, z) hit of each ray; NaN for the sky and for beyond the map's edge."""
    distances, far = _span_in_bounds(terrain, origins, directions)
    marcher(terrain.top, origins, directions, distances, far)
    hits: Floats = origins + directions * distances[:, None]
    met = ~np.isnan(distances)
    hits[met, 2] = terrain.top_at(hits[met, 0], hits[met, 1])
    return hits


def _span_in_bounds(terrain: Terrain, origins: Floats, directions: Floats) -> tuple[Floats, Floats]:
    """The distances at which each ray enters and leaves the terrain's bounding box."""
    lowest, highest = terrain.top_range
    low = np.array([[-0.5], [-0.5], [lowest - MARGIN_CELLS]])
    high = np.array([[terrain.width - 0.5], [terrain.height - 0.5], [highest + MARGIN_CELLS]])
    start, along = origins.T.copy(), directions.T.copy()
    along[np.abs(along) < 1e-12] = 1e-12
    first, second = (low - start) / along, (high - start) / along
    return np.minimum(first, second).max(axis=0).clip(0), np.maximum(first, second).min(axis=0)
