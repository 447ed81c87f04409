"""What one camera sees, worked out once for all who draw under it."""

import math

import numpy as np

from sketchpath.maps.picture import SUN
from sketchpath.protocol.arrays import Bools, Floats, Singles
from sketchpath.protocol.values import Camera
from sketchpath.services.common.strokes.camera import clip_matrix, eye

NEAR_SHARE, FAR_SHARE, LEAST_FAR_CELLS = 0.04, 12.0, 600.0  # shares of the camera's distance


class View:
    """The camera must have a field of view."""

    def __init__(self, camera: Camera) -> None:
        self.camera, self.eye = camera, eye(camera)
        far = max(camera.distance * FAR_SHARE, LEAST_FAR_CELLS)
        clip = clip_matrix(camera, camera.distance * NEAR_SHARE, far)
        planes = np.concatenate([clip[3] + clip[:3], clip[3] - clip[:3]])
        self._planes = planes / np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        half_angle = math.radians(camera.field_of_view_degrees) / 2
        self._focal_pixels = camera.height_pixels / 2 / math.tan(half_angle)
        self.pixels_per_cell = self._focal_pixels / camera.distance  # where it looks
        self.uniforms: dict[str, float | tuple[float, ...]] = {
            "clip": tuple(clip.ravel().tolist()),
            "eye": tuple(self.eye.tolist()),
            "sun": SUN,
            "cells_per_pixel": 1 / self._focal_pixels,
        }

    def sees(self, centres: Floats, half_sizes: Floats) -> Bools:
        """Which boxes may be in sight."""
        normals = self._planes[:, :3]
        reach = np.abs(normals) @ np.atleast_2d(half_sizes).T + self._planes[:, 3:]
        return np.asarray((normals @ centres.T + reach > 0).all(axis=0))

    def pixels_per_cell_at(self, points: Floats) -> Floats:
        return np.asarray(self._focal_pixels / np.linalg.norm(points - self.eye, axis=1).clip(1e-3))


class Tiles:
    """A map cut into squares, each with the box that holds its ground and what stands there."""

    def __init__(self, heights: Singles, side_cells: int, first_cell: int = 0) -> None:
        rows, columns = (np.arange(first_cell, size, side_cells) for size in heights.shape)
        low, high = (
            how.reduceat(how.reduceat(heights, rows.clip(0), axis=0), columns.clip(0), axis=1)
            for how in (np.minimum, np.maximum)
        )
        x, y = np.meshgrid(columns, rows)
        self.corners = np.stack([x.ravel(), y.ravel()], axis=1)
        self.centres = np.column_stack([self.corners + side_cells / 2, (low + high).ravel() / 2])
        self._half_sizes = np.full(self.centres.shape, side_cells / 2 + 2)
        # The margin holds trees, and the slope up to the next tile's first cells.
        self._half_sizes[:, 2] = (high - low).ravel() / 2 + 4

    def in_sight(self, view: View) -> Bools:
        return view.sees(self.centres, self._half_sizes)
