"""Between cells and a map's own units and axes."""

import math

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.values import Units

METRES = "m"


def axes_of(units: Units) -> Floats:
    """The 2 x 2 matrix that takes a step in cells to a step in these units."""
    cos, sin = math.cos(units.yaw_radians), math.sin(units.yaw_radians)
    width, height = units.cell_size
    return np.asarray(
        np.array([[cos, -sin], [sin, cos]]) * (width, -height if units.y_up else height)
    )


def to_units(units: Units, cells: Floats) -> Floats:
    """Rows of (x, y) or of (x, y, z)."""
    level = (cells[:, :2] - units.anchor) @ axes_of(units).T + units.origin
    return np.hstack([level, cells[:, 2:] * units.cell_size[0]])


def to_cells(units: Units, points: Floats) -> Floats:
    return np.asarray((points - units.origin) @ np.linalg.inv(axes_of(units)).T + units.anchor)


def in_metres(units: Units, cell_metres: float) -> Units:
    """The same origin and axes, with cells of this size."""
    return replace(units, name=METRES, cell_size=(cell_metres, cell_metres))


def picture_units(rows: int, pixels_per_cell: int, pixel_metres: float | None) -> Units:
    """As ROS has it: the origin at the picture's lower left corner, and y upwards."""
    if pixel_metres is None:
        return Units()
    size = pixel_metres * pixels_per_cell
    return Units(METRES, (size, size), (-0.5, rows / pixels_per_cell - 0.5), y_up=True)
