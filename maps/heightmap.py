"""Height maps: a grid of heights, with water, a steepest slope and a mask of obstacles."""

import math
from pathlib import Path

import numpy as np

from sketchpath.maps.floorplan import obstacles
from sketchpath.maps.rasters import NPY, Picture, read_array, read_picture
from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.maps.units import picture_units
from sketchpath.protocol.arrays import Bools, Singles
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_bytes
from sketchpath.protocol.limits import MAX_HEIGHT_CELLS
from sketchpath.protocol.sources import MapOptions

MAX_SLOPE_DEGREES = 45.0
WHITE_SHARE_OF_SIDE = 0.1  # so that a landscape has the same slopes at any size
BAND_ROWS = 64  # worked on at once, to stay in the processor's cache
ROUNDING = 1e-4  # a slope of exactly the limit is walkable


def picture_heights(picture: Picture, options: MapOptions, path: Path) -> Terrain:
    side = max(picture.greys.shape) * (options.resolution or 1)
    scale = options.height_scale or side * WHITE_SHARE_OF_SIDE
    return _terrain(np.divide(picture.greys, picture.white, dtype=np.float32), scale, options, path)


def array_heights(path: Path, options: MapOptions) -> Terrain:
    return _terrain(read_array(path), options.height_scale or 1.0, options, path)


def _terrain(values: Singles, scale: float, options: MapOptions, path: Path) -> Terrain:
    cell = options.resolution or 1.0
    reach = max(-float(values.min()), float(values.max())) * scale / cell
    if reach > MAX_HEIGHT_CELLS:
        raise BadInput(
            f"{path}: heights reach {reach:g} cells, and the limit is {MAX_HEIGHT_CELLS:g}; "
            "give a smaller --height-scale"
        )
    heights = np.multiply(values, np.float32(scale / cell), out=values)
    surface = np.full(heights.shape, Surface.GRASS, np.uint8)
    degrees = MAX_SLOPE_DEGREES if options.max_slope is None else options.max_slope
    surface[_too_steep(heights, math.tan(math.radians(degrees)))] = Surface.ROCK
    level = float(heights.min())
    if options.water_level is not None:
        level = min(max(options.water_level / cell, -MAX_HEIGHT_CELLS), MAX_HEIGHT_CELLS)
        surface[heights < level] = Surface.WATER
    if options.mask is not None:
        surface[_mask(Path(options.mask), heights.shape, options.invert)] = Surface.WALL
    return Terrain(surface, heights, level, picture_units(len(heights), 1, options.resolution))


def _too_steep(heights: Singles, rise: float) -> Bools:
    """The cells with a greater step than this to one of their four neighbours."""
    steep = np.zeros(heights.shape, np.bool_)
    for top in range(0, len(heights), BAND_ROWS):
        band = np.s_[top : top + BAND_ROWS + 1]
        for grid, marks in (heights[band], steep[band]), (heights[band].T, steep[band].T):
            over = np.abs(np.diff(grid, axis=0)) > rise + ROUNDING
            marks[:-1] |= over
            marks[1:] |= over
    return steep


def _mask(path: Path, shape: tuple[int, ...], invert: bool | None) -> Bools:
    if read_bytes(path, len(NPY)) == NPY:
        blocked: Bools = (read_array(path) != 0) ^ bool(invert)
    else:
        blocked = obstacles(read_picture(path), invert)
    if blocked.shape != shape:
        hint = "; are x and y swapped?" if blocked.shape == shape[::-1] else ""
        raise BadInput(
            f"{path}: the mask is {blocked.shape[1]} x {blocked.shape[0]}, "
            f"but the map is {shape[1]} x {shape[0]}{hint}"
        )
    return blocked
