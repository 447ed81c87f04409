"""What lies inside a drawn loop."""

import numpy as np
import shapely

from sketchpath.protocol.arrays import Bools, Floats, Ints


def inside(loop: Floats, points: Floats) -> Bools:
    """Which points the loop winds round: concave loops work, and so does circling twice."""
    found = np.zeros(len(points), np.bool_)
    if len(loop) < 3:
        return found
    ring = shapely.LineString(np.concatenate([loop, loop[:1]]))
    if ring.is_simple:
        faces = [shapely.Polygon(loop)]
    else:
        pieces = shapely.get_parts(shapely.polygonize([shapely.node(ring)]))
        marks = shapely.get_coordinates(shapely.point_on_surface(pieces))
        faces = [face for face, mark in zip(pieces, marks, strict=True) if _winding(loop, mark)]
    for face in faces:
        shapely.prepare(face)
        found |= shapely.intersects_xy(face, points[:, 0], points[:, 1])
    return found


def cells_inside(loop: Floats, width: int, height: int) -> Ints:
    """The (x, y) of the map's cells whose centres are inside."""
    low = np.ceil(loop.min(axis=0)).clip(0, [width, height]).astype(np.int32)
    high = np.floor(loop.max(axis=0)).clip(-1, [width - 1, height - 1]).astype(np.int32)
    y, x = np.mgrid[low[1] : max(high[1] + 1, low[1]), low[0] : max(high[0] + 1, low[0])]
    cells = np.stack([x.ravel(), y.ravel()], axis=1).astype(np.int32)
    return cells[inside(loop, cells.astype(np.float64))]


def _winding(loop: Floats, point: Floats) -> int:
    angles = np.arctan2(*(np.concatenate([loop, loop[:1]]) - point).T)
    return round(float(((np.diff(angles) + np.pi) % (2 * np.pi) - np.pi).sum()) / (2 * np.pi))
