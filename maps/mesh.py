"""A glTF or OBJ mesh as a map: the heights of its top surface, with walls and steep ground shut.

The units are those that Blender shows for the file: x, and y towards the first row, with z up.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sketchpath.maps.heightmap import MAX_SLOPE_DEGREES, ROUNDING
from sketchpath.maps.mesh_files import read_triangles
from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.maps.units import METRES
from sketchpath.protocol.arrays import Bools, Floats, Longs
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.limits import MAX_HEIGHT_CELLS, MAX_MAP_SIDE_CELLS
from sketchpath.protocol.sources import MapOptions
from sketchpath.protocol.values import Units

SAMPLES_AT_ONCE, MOST_SAMPLES = 2**19, 2**27
KERB_CELLS = 0.25  # what may stand out of the steepest walkable slope, and be stepped over
SAMPLES_PER_CELL = 2  # along a wall's edges
INSET_CELLS = 1e-3  # a wall's face on the line between two cells belongs to the one behind it
FARTHEST = 1e9


def mesh_terrain(path: Path, name: str, options: MapOptions) -> Terrain:
    corners, cell = read_triangles(path, name), options.resolution or 1.0
    # From here on the axes are the map's: x along a row, y down the rows, and the height.
    corners = corners * (1, -1, 1) if options.up == "z" else corners[..., [0, 2, 1]]
    low, shape = _extent(corners, cell, path)
    corners = (corners - (*low, 0)) / cell - (0.5, 0.5, 0)
    a, b, c = corners.transpose(1, 0, 2)
    normals = np.cross(c - a, b - a)  # either change of axes is a mirroring
    degrees = MAX_SLOPE_DEGREES if options.max_slope is None else options.max_slope
    rise = math.tan(math.radians(degrees)) + ROUNDING
    is_steep = np.hypot(normals[:, 0], normals[:, 1]) > rise * np.abs(normals[:, 2])
    top, on_steep = _top_surface(corners, normals, is_steep, shape, path)
    if not (is_covered := np.isfinite(top)).any():
        raise BadInput(f"{path}: the mesh covers no cell's centre; check --up and --resolution")
    heights = np.where(is_covered, top, top[is_covered].min()).astype(np.float32)
    peaks = _peaks(corners[is_steep], normals[is_steep], shape, path)
    surface = np.full(shape, Surface.GRASS, np.uint8)
    surface[peaks > heights + rise / 2 + KERB_CELLS] = Surface.WALL
    surface[on_steep | ~is_covered | _above_a_drop(top, rise)] = Surface.ROCK
    level = float(heights.min())
    if options.water_level is not None:
        level = min(max(options.water_level / cell, -MAX_HEIGHT_CELLS), MAX_HEIGHT_CELLS)
        surface[heights < level] = Surface.WATER
    units = Units(METRES, (cell, cell), (-0.5, -0.5), (low[0], -low[1] + 0), y_up=True)
    return Terrain(surface, heights, level, units, about={"triangles": str(len(corners))})


def _extent(corners: Floats, cell: float, path: Path) -> tuple[list[float], tuple[int, int]]:
    """The corner of the first cell, and the numbers of rows and columns."""
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    if np.abs([low, high]).max() > FARTHEST:
        raise BadInput(f"{path}: a vertex lies more than {FARTHEST:g} units from the origin")
    across, down, _ = (high - low).tolist()
    width, height = (max(math.ceil(side / cell - ROUNDING), 1) for side in (across, down))
    reach = max(-float(low[2]), float(high[2]))
    least = max(max(across, down) / MAX_MAP_SIDE_CELLS, reach / MAX_HEIGHT_CELLS)
    if max(width, height) > MAX_MAP_SIDE_CELLS or reach / cell > MAX_HEIGHT_CELLS:
        raise BadInput(
            f"{path}: the mesh is {width} x {height} cells with heights up to {reach / cell:g}, "
            f"and the limits are {MAX_MAP_SIDE_CELLS} and {MAX_HEIGHT_CELLS:g}; "
            f"give a --resolution of at least {least * 1.01:.3g}"
        )
    return low[:2].tolist(), (height, width)


def _top_surface(
    corners: Floats, normals: Floats, is_steep: Bools, shape: tuple[int, int], path: Path
) -> tuple[Floats, Bools]:
    """The highest face over each cell's centre, or minus infinity, and whether it is steep."""
    first = np.ceil(corners[..., :2].min(axis=1) - ROUNDING).clip(0).astype(np.int64)
    last = np.floor(corners[..., :2].max(axis=1) + ROUNDING).clip(max=np.array(shape[::-1]) - 1)
    sides = (last.astype(np.int64) - first + 1).clip(0)
    counts = sides.prod(axis=1) * (np.abs(normals[:, 2]) > 1e-12)
    tops = np.full((2, *shape), -np.inf)  # of the gentle faces, and of the steep ones
    for face, number in _samples(counts, path):
        down, across = np.divmod(number, sides[face, 0])
        x, y = first[face, 0] + across, first[face, 1] + down
        own = corners[face]
        east, south = own[..., 0] - x[:, None], own[..., 1] - y[:, None]
        after, before = [1, 2, 0], [2, 0, 1]
        weights = east[:, before] * south[:, after] - east[:, after] * south[:, before]
        weights /= normals[face, 2:]
        inside, z = (weights >= -1e-7).all(axis=1), (weights * own[..., 2]).sum(axis=1)
        np.maximum.at(tops, (is_steep[face][inside] * 1, y[inside], x[inside]), z[inside])
    return tops.max(axis=0), tops[1] > tops[0] + ROUNDING


def _peaks(corners: Floats, normals: Floats, shape: tuple[int, int], path: Path) -> Floats:
    """How high these faces' edges reach in each cell. A thin wall passes between the centres."""
    inwards = -normals / np.linalg.norm(normals, axis=1, keepdims=True)
    middles = corners.mean(axis=1, keepdims=True) - corners
    middles /= np.linalg.norm(middles, axis=2, keepdims=True)
    corners = corners + INSET_CELLS * (inwards[:, None] + middles)
    starts, ways = corners.reshape(-1, 3), (np.roll(corners, 1, axis=1) - corners).reshape(-1, 3)
    steps = np.ceil(np.hypot(ways[:, 0], ways[:, 1]) * SAMPLES_PER_CELL).astype(np.int64).clip(1)
    peaks = np.full(shape, -np.inf)
    for edge, number in _samples(steps + 1, path):
        points = starts[edge] + ways[edge] * (number / steps[edge])[:, None]
        x, y = np.floor(points[:, :2] + 0.5).astype(np.int64).clip(0, np.array(shape[::-1]) - 1).T
        np.maximum.at(peaks, (y, x), points[:, 2])
    return peaks


def _samples(counts: Longs, path: Path) -> Iterator[tuple[Longs, Longs]]:
    """Each item so many times, with the numbers of its samples, in batches that fit in memory."""
    ends = np.cumsum(counts)
    if (total := int(counts.sum())) > MOST_SAMPLES:
        raise BadInput(
            f"{path}: the mesh's faces span {total:,} cells in all, and the limit is "
            f"{MOST_SAMPLES:,}; give a larger --resolution"
        )
    for first in range(0, total, SAMPLES_AT_ONCE):
        numbers = np.arange(first, min(first + SAMPLES_AT_ONCE, total))
        items = np.searchsorted(ends, numbers, "right")
        yield items, numbers - (ends[items] - counts[items])


def _above_a_drop(top: Floats, rise: float) -> Bools:
    """Only the upper cell of a step is shut, so that a street keeps its whole width."""
    found = np.zeros(top.shape, np.bool_)
    known = np.where(np.isfinite(top), top, np.nan)
    for grid, marks in (known, found), (known.T, found.T):
        steps = np.diff(grid, axis=0)
        marks[:-1] |= steps < -rise
        marks[1:] |= steps > rise
    return found
