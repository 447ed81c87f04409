"""The line under the pen. It stays on the ground if the camera moves in mid-stroke."""

from itertools import groupby

import numpy as np

from sketchpath.maps.raycast import cast
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.values import Camera
from sketchpath.services.common.strokes.camera import rays, to_pixels

LEAST_STEP_PIXELS = 3.0
MOST_RAYS = 48
MOST_POINTS = 4000  # beyond this the older part is thinned


class Ink:
    def __init__(self, terrain: Terrain) -> None:
        self._terrain = terrain
        self._pixels: Floats = np.zeros((0, 2))
        self._cameras: list[Camera] = []
        self._ground: Floats = np.zeros((0, 3))  # of the first points, cast when first needed
        self._tip: Floats = np.zeros((0, 2))

    def add(self, x: float, y: float, camera: Camera) -> None:
        self._tip = np.array([(x, y)], np.float64)
        same_view = bool(self._cameras) and self._cameras[-1] == camera
        if same_view and np.hypot(*(self._pixels[-1] - (x, y))) < LEAST_STEP_PIXELS:
            return
        if len(self._cameras) >= MOST_POINTS:
            self._pixels, self._ground = self._pixels[::2], self._ground[::2]
            self._cameras = self._cameras[::2]
        self._pixels = np.concatenate([self._pixels, self._tip])
        self._cameras.append(camera)

    def ground(self) -> Floats:
        """(x, y, z) under each point; NaN where there is none."""
        for camera, run in groupby(self._cameras[len(self._ground) :]):
            pixels = self._pixels[len(self._ground) :][: len(list(run))]
            self._ground = np.concatenate([self._ground, self._under(camera, pixels)])
        return self._ground

    def _under(self, camera: Camera, pixels: Floats) -> Floats:
        """Only some rays are cast; the others go as far as their neighbours, to save time."""
        origins, directions = rays(camera, pixels)
        some = np.unique(np.linspace(0, len(pixels) - 1, MOST_RAYS).astype(np.int64))
        hits = cast(self._terrain, origins[some], directions[some])
        distances = np.linalg.norm(hits - origins[some], axis=1)
        found: Floats = (
            origins + directions * np.interp(range(len(pixels)), some, distances)[:, None]
        )
        return found

    def pixels(self, camera: Camera) -> Floats:
        if self._cameras[0] == camera == self._cameras[-1]:
            return np.concatenate([self._pixels, self._tip])
        return to_pixels(camera, self.ground())
