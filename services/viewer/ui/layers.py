"""What lies flat on the window, described without OpenGL. Pixels count from its top left."""

from collections.abc import Hashable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.values import Camera
from sketchpath.services.common.art.palette import PANEL, Colour, unit
from sketchpath.services.common.strokes.camera import to_pixels


class LayerPicture(Hashable, Protocol):
    """Equal pictures look the same, so each is painted once."""

    def paint(self, scale: float) -> Image.Image: ...


class Sprite(NamedTuple):
    """`anchor` is the point of the picture that lies at (x, y), as shares of its size."""

    picture: LayerPicture
    x: float
    y: float
    scale: float
    anchor: tuple[float, float] = (0.0, 0.0)


class Lines(NamedTuple):
    """Rows of both ends, the radius, and RGBA."""

    rows: Floats


Layer = Sprite | Lines


def segments(
    starts: Floats, ends: Floats, radius: float, colour: Colour, alpha: float = 1
) -> Lines:
    """Those with an end that is NaN, as behind the camera, are left out."""
    rows = np.empty((len(starts), 9))
    rows[:, :2], rows[:, 2:4], rows[:, 4:] = starts, ends, (radius, *unit(colour), alpha)
    return Lines(rows[np.isfinite(rows[:, 0] + rows[:, 2])])


def polyline(points: Floats, radius: float, colour: Colour, alpha: float = 1) -> Lines:
    ends = points[1:] if len(points) > 1 else points
    return segments(points[: len(ends)], ends, radius, colour, alpha)


def outlined(points: Floats, radius: float, colour: Colour) -> list[Layer]:
    """A line with a dark edge, which shows on any ground."""
    return [polyline(points, radius + 1.2, PANEL, 0.6), polyline(points, radius, colour)]


def pinned(
    picture: LayerPicture,
    camera: Camera,
    point: ArrayLike,
    scale: float = 1.0,
    anchor: tuple[float, float] = (0.5, 1.0),
) -> list[Layer]:
    """A picture at an (x, y, z) point of the world, if that is in sight."""
    x, y = to_pixels(camera, np.array([point], np.float64))[0].tolist()
    is_seen = 0 <= x < camera.width_pixels and 0 <= y < camera.height_pixels
    return [Sprite(picture, x, y, scale, anchor)] if is_seen else []
