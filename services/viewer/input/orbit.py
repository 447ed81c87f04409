"""The camera that the user steers: it looks at a point on the ground, from above and behind."""

import math
from typing import Protocol

import numpy as np
from msgspec.structs import replace

from sketchpath.maps.raycast import cast
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.values import Camera
from sketchpath.services.common.shots.cameras import FIELD_OF_VIEW_DEGREES, above_ground
from sketchpath.services.common.strokes.camera import axes, eye, rays, to_pixels
from sketchpath.services.viewer.render.view import View

OPENING_YAW_DEGREES, OPENING_PITCH_DEGREES = 18.0, 46.0
FLAT_PITCH_DEGREES = 58.0  # a grid map has no hills to show, and narrow ways to look into
LOWEST_PITCH_DEGREES = 0.0
NEAREST_CELLS, OPENING_CELLS = 8.0, 74.0
FRAMED_SHARE, WHOLE_MAP_SHARE = (0.7, 0.7), (0.92, 0.78)  # of the window: clear of the toolbar
CLEARANCE_CELLS = 3.0
LEANING_STEPS, LEANING_SHARE = 64, (0.6, 0.54)  # leaves room to circle them
SMALL_MAP_CELLS = 64  # shown whole, and square to the window
Pixel = tuple[float, float]


class Chaser(Protocol):
    """Moves the camera itself, and is told how the user would turn and zoom it."""

    def orbit(self, yaw_degrees: float, pitch_degrees: float) -> None: ...

    def zoom(self, factor: float) -> None: ...


class OrbitCamera:
    def __init__(self, terrain: Terrain, size: tuple[int, int]) -> None:
        self.terrain = terrain
        self.chase: Chaser | None = None
        self._longest_side = max(terrain.width, terrain.height)
        self._farthest_cells = max(2 * OPENING_CELLS, 4.0 * self._longest_side)
        self._is_small = self._longest_side <= SMALL_MAP_CELLS
        yaw = 0.0 if self._is_small else OPENING_YAW_DEGREES
        is_flat = terrain.top_range[1] - terrain.top_range[0] < 1
        pitch = FLAT_PITCH_DEGREES if is_flat else OPENING_PITCH_DEGREES
        self.camera = Camera(0, 0, 0, OPENING_CELLS, *size, yaw, pitch, FIELD_OF_VIEW_DEGREES)

    @property
    def pixels_per_cell(self) -> float:
        """Where it looks."""
        return View(self.camera).pixels_per_cell

    def resize(self, size: tuple[int, int]) -> None:
        self.camera = replace(self.camera, width_pixels=size[0], height_pixels=size[1])

    def frame(self, points: Floats, least_cells: float = OPENING_CELLS) -> None:
        """Look at these (x, y, z) points, from far enough to see them all."""
        share = FRAMED_SHARE
        if not len(points) or self._is_small:
            right, bottom = self.terrain.width - 1, self.terrain.height - 1
            corners = [(x, y, self.terrain.top[y, x]) for x in (0, right) for y in (0, bottom)]
            points, least_cells = np.array(corners, np.float64), 3 * NEAREST_CELLS
            share = WHOLE_MAP_SHARE
        x, y, z = ((points.min(axis=0) + points.max(axis=0)) / 2).tolist()
        self.camera = replace(self.camera, x=x, y=y, z=z, distance=least_cells)
        while self.camera.distance < self._farthest_cells and not _frames(
            self.camera, points, share
        ):
            self.camera = replace(self.camera, distance=self.camera.distance * 1.05)
        self._settle()

    def open_on(self, points: Floats) -> None:
        """Frame the points, and lean towards the map's middle, where there is room to draw."""
        self.frame(points)
        if self._is_small:
            return
        start, middle = self.camera, ((self.terrain.width - 1) / 2, (self.terrain.height - 1) / 2)
        for x, y in np.linspace((start.x, start.y), middle, LEANING_STEPS).tolist():
            if not _frames(leaning := replace(start, x=x, y=y), points, LEANING_SHARE):
                break
            self.camera = leaning
        self._settle()

    def look_at(self, x: float, y: float) -> None:
        self.camera = replace(self.camera, x=x, y=y, z=float(self.terrain.top_at(x, y)))
        self._settle()

    def pan(self, right: float, ahead: float) -> None:
        """By shares of the camera's distance, so that it feels the same at any zoom."""
        east, south, _ = (axes(self.camera)[0] * self.camera.distance).tolist()
        self._shift(east * right + south * ahead, south * right - east * ahead)

    def drag(self, start: Pixel, end: Pixel) -> None:
        """Slide the ground from one pixel to another."""
        before, after = self.on_level(np.array([start, end]))
        self._shift(*(before - after)[:2].tolist())

    def orbit(self, yaw_degrees: float, pitch_degrees: float = 0.0) -> None:
        if self.chase:
            self.chase.orbit(yaw_degrees, pitch_degrees)
            return
        self._anchor()
        pitch = min(max(self.camera.pitch_degrees + pitch_degrees, LOWEST_PITCH_DEGREES), 90.0)
        yaw = (self.camera.yaw_degrees + yaw_degrees) % 360
        self.camera = replace(self.camera, yaw_degrees=yaw, pitch_degrees=pitch)
        self._settle()

    def zoom(self, factor: float, about: Pixel | None = None) -> None:
        """Above 1 moves closer. The ground under the pixel stays under it."""
        if self.chase:
            self.chase.zoom(factor)
            return
        self._anchor()
        camera = self.camera
        distance = min(max(camera.distance / factor, NEAREST_CELLS), self._farthest_cells)
        focus = np.array([camera.x, camera.y, camera.z])
        pixel = about or (camera.width_pixels / 2, camera.height_pixels / 2)
        fixed = self.pick(pixel)
        if fixed is None:
            fixed = self.on_level(np.array([pixel]))[0]
        x, y, z = (fixed + (focus - fixed) * distance / camera.distance).tolist()
        self.camera = replace(camera, x=x, y=y, z=z, distance=distance)
        self._settle()

    def pick(self, pixel: Pixel) -> Floats | None:
        """The ground under a pixel, as the sketch service will find it."""
        hit: Floats = cast(self.terrain, *rays(self.camera, np.array([pixel], np.float64)))[0]
        return None if math.isnan(hit[0]) else hit

    def on_level(self, pixels: Floats) -> Floats:
        """Where pixels meet the level plane through the point that the camera looks at."""
        origins, directions = rays(self.camera, pixels)
        reach = (self.camera.z - origins[:, 2]) / np.minimum(directions[:, 2], -0.05)
        return np.asarray(origins + directions * reach[:, None])

    def _shift(self, east: float, south: float) -> None:
        if self.chase:
            return
        self.camera = replace(self.camera, x=self.camera.x + east, y=self.camera.y + south)
        self._settle()

    def _anchor(self) -> None:
        """Panning keeps the eye level; turning and zooming are about the ground in the middle."""
        camera = self.camera
        if abs(camera.z - float(self.terrain.top_at(camera.x, camera.y))) < CLEARANCE_CELLS:
            return
        hit = self.pick((camera.width_pixels / 2, camera.height_pixels / 2))
        if hit is not None and (distance := math.dist(hit, eye(camera))) >= NEAREST_CELLS:
            x, y, z = hit.tolist()
            self.camera = replace(camera, x=x, y=y, z=z, distance=distance)

    def _settle(self) -> None:
        """Keep looking at the map, and keep the eye out of the hills."""
        x = min(max(self.camera.x, 0.0), self.terrain.width - 1.0)
        y = min(max(self.camera.y, 0.0), self.terrain.height - 1.0)
        self.camera = above_ground(replace(self.camera, x=x, y=y), self.terrain)


def _frames(camera: Camera, points: Floats, share: tuple[float, float]) -> bool:
    half = np.array([camera.width_pixels, camera.height_pixels]) / 2
    return bool((np.abs(to_pixels(camera, points) - half) <= half * share).all())
