"""A camera's geometry: pixels to rays, points to pixels, and the matrix that draws the same."""

import math

import numpy as np

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.limits import MAX_HEIGHT_CELLS
from sketchpath.protocol.values import Camera

SCRIPT_PIXELS_PER_CELL = 10.0
ORTHOGRAPHIC_EYE_CELLS = 3 * MAX_HEIGHT_CELLS  # how far back parallel rays start

# Straight above, with pixel (0, 0) on cell (0, 0): the view that scripted strokes are drawn in.
SCRIPT_CAMERA = Camera(50.0, 50.0, 0.0, 100.0, 1000.0, 1000.0)


def axes(camera: Camera) -> tuple[Floats, Floats, Floats]:
    """Unit vectors in the world: the screen's right, the screen's up, and the way it looks."""
    yaw, pitch = math.radians(camera.yaw_degrees), math.radians(camera.pitch_degrees)
    level = 0.0 if camera.pitch_degrees == 90 else math.cos(pitch)
    ahead, sky = np.array([math.sin(yaw), -math.cos(yaw), 0.0]), np.array([0.0, 0.0, 1.0])
    right = np.array([math.cos(yaw), math.sin(yaw), 0.0])
    return right, ahead * math.sin(pitch) + sky * level, ahead * level - sky * math.sin(pitch)


def eye(camera: Camera) -> Floats:
    back = camera.distance if camera.field_of_view_degrees else ORTHOGRAPHIC_EYE_CELLS
    return np.asarray([camera.x, camera.y, camera.z] - axes(camera)[2] * back)


def rays(camera: Camera, pixels: Floats) -> tuple[Floats, Floats]:
    """The origin and the unit direction of the ray through each pixel."""
    right, up, forward = axes(camera)
    centred = (pixels - _middle(camera)) / _focal_pixels(camera)
    sideways = centred[:, :1] * right - centred[:, 1:] * up
    if not camera.field_of_view_degrees:
        return eye(camera) + sideways, np.tile(forward, (len(pixels), 1))
    directions = forward + sideways
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return np.tile(eye(camera), (len(pixels), 1)), directions


def to_pixels(camera: Camera, points: Floats) -> Floats:
    """Where (x, y, z) points appear. Those behind the camera get NaN."""
    right, up, forward = axes(camera)
    offsets = points - eye(camera)
    flat = np.stack([offsets @ right, -(offsets @ up)], axis=1)
    if camera.field_of_view_degrees:
        depth = offsets @ forward
        flat /= np.where(depth > 1e-6, depth, np.nan)[:, None]
    return np.asarray(flat * _focal_pixels(camera) + _middle(camera))


def clip_matrix(camera: Camera, near_cells: float, far_cells: float) -> Floats:
    """World to OpenGL's clip space, for column vectors. Depths count from `eye`."""
    right, up, forward = axes(camera)
    view = np.eye(4)
    view[:3, :3] = right, up, forward
    view[:3, 3] = -view[:3, :3] @ eye(camera)
    lens, depth = np.zeros((4, 4)), far_cells - near_cells
    lens[0, 0], lens[1, 1] = _focal_pixels(camera) / _middle(camera)
    if camera.field_of_view_degrees:
        lens[2, 2:] = (far_cells + near_cells) / depth, -2 * far_cells * near_cells / depth
        lens[3, 2] = 1
    else:
        lens[2, 2:] = 2 / depth, -(far_cells + near_cells) / depth
        lens[3, 3] = 1
    return np.asarray(lens @ view)


def _middle(camera: Camera) -> Floats:
    return np.array([camera.width_pixels / 2, camera.height_pixels / 2])


def _focal_pixels(camera: Camera) -> float:
    """Pixels for a cell: at a depth of one cell, or at any depth if orthographic."""
    if not camera.field_of_view_degrees:
        return camera.height_pixels / camera.distance
    return camera.height_pixels / 2 / math.tan(math.radians(camera.field_of_view_degrees) / 2)
