"""Sketch projection (thesis 5.4): from the screen to the ground."""

import numpy as np

from sketchpath.maps.raycast import cast, march
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.values import Camera
from sketchpath.services.common.jit.kernels import entry
from sketchpath.services.common.strokes.camera import rays

COMPILED_MARCH = entry(march)


def stroke_rays(pixels: Floats, cameras: list[tuple[int, Camera]]) -> tuple[Floats, Floats]:
    """Each point's ray, by the camera that it was drawn under."""
    origins, directions = np.zeros((2, len(pixels), 3))
    ends = [first for first, _ in cameras[1:]] + [len(pixels)]
    for (first, camera), end in zip(cameras, ends, strict=True):
        origins[first:end], directions[first:end] = rays(camera, pixels[first:end])
    return origins, directions


def project(terrain: Terrain, pixels: Floats, cameras: list[tuple[int, Camera]]) -> Floats:
    """The nearest (x, y, z) of the terrain under each point; NaN in the sky and off the map."""
    return cast(terrain, *stroke_rays(pixels, cameras), COMPILED_MARCH)


def project_beyond(terrain: Terrain, pixels: Floats, cameras: list[tuple[int, Camera]]) -> Floats:
    """The same, with level ground beyond the map's edge, so that a loop can take in a corner."""
    origins, directions = stroke_rays(pixels, cameras)
    hits = cast(terrain, origins, directions, COMPILED_MARCH)
    missed = np.isnan(hits[:, 0])
    level = np.median(hits[~missed, 2]) if not missed.all() else terrain.top_range[0]
    falling = missed & (directions[:, 2] < -1e-3)
    distance = (level - origins[falling, 2]) / directions[falling, 2]
    hits[falling] = origins[falling] + directions[falling] * distance[:, None]
    return hits


def known(points: Floats) -> Floats:
    """Without the points that are NaN."""
    return points[~np.isnan(points[:, 0])]
