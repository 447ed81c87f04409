"""Where rays first meet the terrain, found by marching them over the height field."""

import numpy as np

from maps.terrain import Terrain
from protocol.arrays import Floats

STRIDE_CELLS = 0.25  # over the ground; a crest thinner than this along the ray can be missed
STRIDES_AT_ONCE = 24
HALVINGS = 12
MARGIN_CELLS = 0.01


def cast(terrain: Terrain, origins: Floats, directions: Floats) -> Floats:
    """The nearest (x, y, z) hit of each ray; NaN for the sky and for beyond the map's edge."""
    near, far = _span_in_bounds(terrain, origins, directions)
    hits = np.full(origins.shape, np.nan)
    rays = np.flatnonzero(near <= far)
    # A ray that comes in under the surface has met the map's cut side, not its ground.
    rays = rays[_clearance(terrain, origins[rays], directions[rays], near[rays]) >= 0]
    start, along, above = origins[rays], directions[rays], near[rays]
    below = _march(terrain, start, along, above, far[rays])
    met = ~np.isnan(below)
    start, along, above, below = start[met], along[met], above[met], below[met]
    for _ in range(HALVINGS):
        middle = (above + below) / 2
        under = _clearance(terrain, start, along, middle) < 0
        above, below = np.where(under, above, middle), np.where(under, middle, below)
    found = start + along * below[:, None]
    found[:, 2] = terrain.top_at(found[:, 0], found[:, 1])
    hits[rays[met]] = found
    return hits


def _march(terrain: Terrain, start: Floats, along: Floats, above: Floats, far: Floats) -> Floats:
    """Advance `above` to each ray's last stride over the ground; return its first stride under."""
    over_ground = np.maximum(np.hypot(along[:, 0], along[:, 1]), 1e-9)
    stride = np.minimum(STRIDE_CELLS / over_ground, far - above)
    below = np.full(len(start), np.nan)
    going = np.arange(len(start))
    while len(going):
        count = min(STRIDES_AT_ONCE, 1 + int(((far - above)[going] * over_ground[going]).max() * 4))
        marks = above[going, None] + stride[going, None] * np.arange(count + 1)
        marks = np.minimum(marks, far[going, None])
        under = _clearance(terrain, start[going, None], along[going, None], marks[:, 1:]) < 0
        met, rows = under.any(axis=1), np.arange(len(going))
        last_above = np.where(met, under.argmax(axis=1), count)
        above[going] = marks[rows, last_above]
        below[going[met]] = marks[rows[met], last_above[met] + 1]
        going = going[~met & (marks[:, -1] < far[going] - 1e-9)]
    return below


def _clearance(terrain: Terrain, start: Floats, along: Floats, distance: Floats) -> Floats:
    x, y, z = (start[..., axis] + along[..., axis] * distance for axis in range(3))
    return z - terrain.top_at(x, y)


def _span_in_bounds(terrain: Terrain, origins: Floats, directions: Floats) -> tuple[Floats, Floats]:
    """The distances at which each ray enters and leaves the terrain's bounding box."""
    lowest, highest = terrain.top_range
    low = np.array([-0.5, -0.5, lowest - MARGIN_CELLS])
    high = np.array([terrain.width - 0.5, terrain.height - 0.5, highest + MARGIN_CELLS])
    safe = np.where(np.abs(directions) < 1e-12, 1e-12, directions)
    first, second = (low - origins) / safe, (high - origins) / safe
    return np.minimum(first, second).max(axis=1).clip(0), np.maximum(first, second).min(axis=1)
