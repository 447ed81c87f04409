"""Lines through points."""

import numpy as np

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Floats


def distances_along(points: Floats) -> Floats:
    return np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])


def resampled(points: Floats, spacing: float, most: int) -> Floats:
    along = distances_along(points)
    marks = np.linspace(0, along[-1], min(most, int(along[-1] / spacing) + 2))
    return np.column_stack([np.interp(marks, along, column) for column in points.T])


def circle(x: float, y: float, radius: float, pieces: int = 28) -> Floats:
    turn = np.linspace(0, 2 * np.pi, pieces + 1)
    return np.column_stack([x + radius * np.cos(turn), y + radius * np.sin(turn)])


def on_ground(terrain: Terrain, points: Floats) -> Floats:
    return np.column_stack([points, terrain.top_at(points[:, 0], points[:, 1])])
