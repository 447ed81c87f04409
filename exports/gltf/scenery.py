"""The ground as a textured mesh, with the trees, walls and fences that the window shows."""

import io

import numpy as np
from scipy.ndimage import maximum_filter

from sketchpath.exports.gltf.builder import Axes, Builder
from sketchpath.exports.progress import tell
from sketchpath.exports.run import Run
from sketchpath.maps.picture import paint_map
from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol.arrays import Floats, Singles, unpack_floats
from sketchpath.services.common.art import models, palette
from sketchpath.services.common.art.meshes import PAINT, POINT, SQUARE, Mesh, join
from sketchpath.services.viewer.render.props import BOULDER, Plot, build_fence, build_props

MOST_GROUND_CELLS = 512  # a side; a larger map's mesh is coarser, and has nothing standing on it
TEXTURE_PIXELS, MOST_PIXELS_PER_CELL = 2048, 8
MOST_FINE_TREES = 4000
WATER, WATER_ROUGHNESS, LEAST_DEPTH_CELLS = (66, 142, 196), 0.15, 0.05


def add_scenery(builder: Builder, run: Run, axes: Axes, paint: int) -> None:
    terrain = run.terrain
    _add_ground(builder, edited := run.edited_terrain(), axes)
    _add_water(builder, edited, axes)
    fences = [
        build_fence(terrain, unpack_floats(fence.outline, 2), fence.closed)
        for fence in run.history.fences.values()
        if fence.outline
    ]
    for name, mesh in ("obstacles", _obstacles(run)), ("fences", join(*fences)):
        if len(mesh.triangles):
            add_standing(builder, name, mesh, axes, paint)


def add_standing(builder: Builder, name: str, mesh: Mesh, axes: Axes, paint: int) -> int:
    """A node for a mesh that is in its place on the map."""
    points, colours = axes.points(mesh.vertices[:, POINT]), linear(mesh.vertices[:, PAINT])
    # The change of axes is a mirroring, so triangles go round the other way.
    number = builder.mesh(name, paint, mesh.triangles[:, ::-1], POSITION=points, COLOR_0=colours)
    return builder.node(name=name, mesh=number)


def linear(colours: Floats) -> Floats:
    """From sRGB, in which the window's colours are given."""
    shown = colours.clip(0, 1)
    return np.asarray(np.where(shown <= 0.04045, shown / 12.92, ((shown + 0.055) / 1.055) ** 2.4))


def _obstacles(run: Run) -> Mesh:
    side = max(run.terrain.width, run.terrain.height)
    if side > MOST_GROUND_CELLS:
        tell(
            f"the map is over {MOST_GROUND_CELLS} cells a side, so trees and walls are only painted"
        )
        return join()
    surface = run.edited_terrain(closed=BOULDER).surface
    grade = models.PLAIN if (surface == Surface.TREE).sum() <= MOST_FINE_TREES else models.COARSE
    return build_props(Plot(run.terrain, surface, (0, 0), side), grade)


def _add_ground(builder: Builder, terrain: Terrain, axes: Axes) -> None:
    bed = Terrain(np.zeros_like(terrain.surface), _bed_heights(terrain))
    is_flat = bed.top_range[0] == bed.top_range[1]
    x, y = np.meshgrid(*(_lines(side, is_flat) for side in (terrain.width, terrain.height)))
    points = axes.points(np.column_stack([x.ravel(), y.ravel(), bed.top_at(x, y).ravel()]))
    grid = points.reshape(*x.shape, 3)
    normals = np.cross(np.gradient(grid, axis=0), np.gradient(grid, axis=1)).reshape(-1, 3)
    numbers, row = np.arange(x.size).reshape(x.shape)[:-1, :-1], x.shape[1]
    triangles = numbers.reshape(-1, 1) + np.array([0, row, row + 1, 0, row + 1, 1])
    mesh = builder.mesh(
        "terrain",
        builder.material("ground", _texture(terrain)),
        triangles,
        POSITION=points,
        NORMAL=normals / np.linalg.norm(normals, axis=1, keepdims=True),
        TEXCOORD_0=(np.column_stack([x.ravel(), y.ravel()]) + 0.5)
        / (terrain.width, terrain.height),
    )
    builder.node(name="terrain", mesh=mesh)


def _bed_heights(terrain: Terrain) -> Singles:
    under = np.minimum(terrain.heights, terrain.top - np.float32(LEAST_DEPTH_CELLS))
    return np.where(terrain.surface == Surface.WATER, under, terrain.heights)


def _add_water(builder: Builder, terrain: Terrain, axes: Axes) -> None:
    """A level strip for each run of wet cells in a row. It reaches on under the banks."""
    wet = terrain.surface == Surface.WATER
    if not wet.any():
        return
    levels = maximum_filter(np.where(wet, terrain.top, -np.inf), 3)
    levels[~wet & (terrain.heights <= levels)] = -np.inf
    padded = np.pad(levels, ((0, 0), (1, 1)), constant_values=-np.inf)
    rows, edges = np.nonzero(padded[:, 1:] != padded[:, :-1])
    starts = np.flatnonzero(np.isfinite(padded[rows, edges + 1]))
    y, left, right = rows[starts], edges[starts], edges[starts + 1]
    corners = [(left, y), (left, y + 1), (right, y + 1), (right, y)]
    cells = np.stack(
        [np.column_stack([x - 0.5, row - 0.5, levels[y, left]]) for x, row in corners], 1
    )
    triangles = 4 * np.arange(len(y))[:, None, None] + SQUARE
    colour = linear(np.array(palette.unit(WATER))).tolist()
    material = builder.material("water", colour=colour, roughness=WATER_ROUGHNESS)
    mesh = builder.mesh("water", material, triangles, POSITION=axes.points(cells.reshape(-1, 3)))
    builder.node(name="water", mesh=mesh)


def _lines(cells: int, is_flat: bool) -> Floats:
    """Through the centres of cells, and along both edges of the map."""
    centres = np.linspace(0, cells - 1, 0 if is_flat else min(cells, MOST_GROUND_CELLS))
    return np.asarray(np.r_[-0.5, centres, cells - 0.5])


def _texture(terrain: Terrain) -> bytes:
    scale = TEXTURE_PIXELS // max(terrain.width, terrain.height)
    png = io.BytesIO()
    paint_map(terrain, min(max(scale, 1), MOST_PIXELS_PER_CELL)).save(png, "PNG", compress_level=3)
    return png.getvalue()
