"""The cells that the objects of an object layer reach into."""

from typing import Any

import numpy as np
import shapely
from shapely import affinity

from sketchpath.maps.tiled.document import Shape
from sketchpath.protocol.arrays import Bools

GRAZE_CELLS = 1e-3  # a shape that ends on a cell's edge leaves that cell open
EDGE_STEP_CELLS = 0.1


def outline(shape: Shape, isometric: bool) -> Any:
    """In the layer's pixels. Points and text are markers, and cover nothing."""
    width, height = abs(shape.width), abs(shape.height)
    corners = [(corner.x, corner.y) for corner in shape.polygon or shape.polyline or []]
    if shape.polygon and len(corners) > 2:
        figure = shapely.make_valid(shapely.Polygon(corners), method="structure")
    elif len(corners) > 1:
        figure = shapely.LineString(corners)
    elif shape.point or shape.text or not (width and height):
        return shapely.Polygon()
    elif shape.ellipse:
        disc = shapely.Point(0.5, 0.5).buffer(0.5)
        figure = affinity.scale(disc, width, height, origin=(0, 0))
    elif shape.capsule:
        radius = min(width, height) / 2
        ends = [(radius, radius), (width - radius, height - radius)]
        figure = shapely.LineString(ends).buffer(radius)
    elif shape.gid:  # a tile stands on its position
        figure = (
            shapely.box(-height, -height, 0, 0) if isometric else shapely.box(0, -height, width, 0)
        )
    else:
        figure = shapely.box(0, 0, width, height)
    turned = affinity.rotate(figure, shape.rotation, origin=(0, 0))
    return affinity.translate(turned, shape.x, shape.y)


def mark(blocked: Bools, figure: Any, to_cells: list[float]) -> None:
    """`to_cells` is shapely's affine matrix from pixels to cells, counted from the map's corner."""
    height, width = blocked.shape
    figure = affinity.affine_transform(figure, to_cells)
    if figure.area:
        figure = figure.buffer(-GRAZE_CELLS)
    figure = figure.intersection(shapely.box(0, 0, width - GRAZE_CELLS, height - GRAZE_CELLS))
    if figure.is_empty:
        return
    left, top, right, bottom = (int(bound) for bound in figure.bounds)
    box = blocked[top : bottom + 1, left : right + 1]
    if figure.area and figure.equals(figure.envelope):
        box[:] = True
        return
    x, y = shapely.get_coordinates(shapely.segmentize(figure, EDGE_STEP_CELLS)).astype(int).T
    blocked[y, x] = True
    if figure.area:
        shapely.prepare(figure)
        columns, rows = np.arange(left, right + 1) + 0.5, np.arange(top, bottom + 1) + 0.5
        box |= shapely.intersects_xy(figure, columns, rows[:, None])
