"""The cells that objects, and the collision shapes of tiles, reach into."""

from typing import Any

import numpy as np
import shapely
from shapely import affinity

from sketchpath.maps.tiled.document import Corner, Shape
from sketchpath.maps.tiled.tiles import FLIP_ACROSS, FLIP_DIAGONAL, FLIP_DOWN
from sketchpath.maps.tiled.tilesets import TileFacts
from sketchpath.protocol.arrays import Bools

GRAZE_CELLS = 1e-3  # a shape that ends on a cell's edge leaves that cell open
EDGE_STEP_CELLS = 0.1
LINE_PIXELS = 0.25  # half the width of a line in a tile
STRAY_SHARE = 0.25  # of a tile's shorter side
MOST_REACH_CELLS = 64  # of a tile's shapes, from its own cell
FLIPS = (  # in the order in which Tiled applies them
    (FLIP_DIAGONAL, [0, 1, 1, 0, 0, 0]),
    (FLIP_ACROSS, [-1, 0, 0, 1, 1, 0]),
    (FLIP_DOWN, [1, 0, 0, -1, 0, 1]),
)


def outline(shape: Shape, isometric: bool = False, tile: TileFacts | None = None) -> Any:
    """In the layer's pixels. Points and text are markers, and cover nothing."""
    width, height = abs(shape.width), abs(shape.height)
    corners = [(corner.x, corner.y) for corner in shape.polygon or shape.polyline or []]
    if tile:
        figure = _tile_object(shape, tile, isometric)
    elif shape.polygon and len(corners) > 2:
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
    else:
        figure = shapely.box(0, 0, width, height)
    turned = affinity.rotate(figure, shape.rotation, origin=(0, 0))
    return affinity.translate(turned, shape.x, shape.y)


def footprint(
    gid: int, tile: TileFacts, cell_width: float, cell_height: float
) -> list[tuple[int, int]]:
    """The cells that a tile's shapes reach into. Its picture stands on its cell's lower left."""
    is_fitted = tile.tileset.tilerendersize == "grid" or not all(tile.size)
    width, height = (cell_width, cell_height) if is_fitted else tile.size
    if gid & FLIP_DIAGONAL and not is_fitted:
        width, height = height, width
    offset, reach = tile.tileset.tileoffset or Corner(0, 0), MOST_REACH_CELLS
    x, y = offset.x / cell_width + reach, (offset.y - height) / cell_height + reach + 1
    around = np.zeros((2 * reach + 1,) * 2, np.bool_)
    figure = _in_unit_square(gid, tile, (width, height))
    mark(around, figure, [width / cell_width, 0, 0, height / cell_height, x, y])
    return [(x - reach, y - reach) for y, x in np.argwhere(around).tolist()]


def _in_unit_square(gid: int, tile: TileFacts, usual_size: tuple[float, float]) -> Any:
    """A tile's shapes, flipped as it is, with its picture reaching from 0 to 1."""
    width, height = tile.size if all(tile.size) else usual_size
    figures = (outline(shape) for shape in tile.shapes)
    figure = shapely.union_all([f if f.area else f.buffer(LINE_PIXELS) for f in figures])
    # Shapes are drawn by hand, and one that strays a little over the edge means no neighbour.
    picture = shapely.box(0, 0, width, height)
    rim = picture.buffer(STRAY_SHARE * min(width, height), join_style="mitre") - picture
    figure = affinity.scale(figure - rim, 1 / width, 1 / height, origin=(0, 0))
    for flag, matrix in FLIPS:
        figure = affinity.affine_transform(figure, matrix) if gid & flag else figure
    return figure


def _tile_object(shape: Shape, tile: TileFacts, isometric: bool) -> Any:
    """Around its position. On an isometric map it stands there, on a square as high as itself."""
    width, height = abs(shape.width) or tile.size[0], abs(shape.height) or tile.size[1]
    if isometric or not (width and height):
        return shapely.box(-height, -height, 0, 0) if width and height else shapely.Polygon()
    alignment, offset = tile.tileset.objectalignment, tile.tileset.tileoffset or Corner(0, 0)
    alignment = "bottomleft" if alignment == "unspecified" else alignment
    left = 0 if "left" in alignment else 1 if "right" in alignment else 0.5
    top = 0 if "top" in alignment else 1 if "bottom" in alignment else 0.5
    figure = shapely.box(0, 0, 1, 1)
    if tile.shapes:
        figure = _in_unit_square(shape.gid, tile, (width, height))
    place = offset.x - left * width, offset.y - top * height
    return affinity.affine_transform(figure, [width, 0, 0, height, *place])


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
