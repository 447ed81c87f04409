"""The terrain's surface: one grid patch for each tile in sight, as fine as the zoom needs."""

import math

import numpy as np

from sketchpath.maps.picture import DEEPS, bridge_spans, paint_ground
from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol.arrays import Floats
from sketchpath.services.common.art.meshes import SQUARE, Mesh, join, quads
from sketchpath.services.common.art.palette import unit
from sketchpath.services.viewer.render import gl
from sketchpath.services.viewer.render.marks import Marks
from sketchpath.services.viewer.render.view import Tiles, View

PATCH_QUADS = 16
SOFTWARE_QUAD_PIXELS, QUAD_PIXELS = 16.0, 4.0  # a quad in the view's middle is at least this wide
SOFTWARE_PICTURE_PIXELS, PICTURE_PIXELS, MOST_PIXELS_PER_CELL = 1536, 2048, 16
FLAT_STEP_CELLS = 16
UNDER_DECK_CELLS = 0.1
EARTH, EARTH_CELLS = (122, 94, 70), 3.0


class GroundRenderer:
    def __init__(self, terrain: Terrain, software: bool) -> None:
        self._terrain = terrain
        under_bridges = np.minimum(terrain.top, terrain.water_level)
        self._heights = np.where(bridge_spans(terrain), under_bridges, terrain.top)
        self._heights[terrain.surface == Surface.BRIDGE] -= UNDER_DECK_CELLS
        self._is_flat = self._heights.min() == self._heights.max()
        self._quad_pixels = SOFTWARE_QUAD_PIXELS if software else QUAD_PIXELS
        side = SOFTWARE_PICTURE_PIXELS if software else PICTURE_PIXELS
        scale = min(max(side // max(terrain.width, terrain.height), 1), MOST_PIXELS_PER_CELL)
        picture = paint_ground(terrain, scale)
        if (excess := math.ceil(max(picture.size) / gl.largest_texture_pixels())) > 1:
            picture = picture.reduce(excess)
        self._picture = gl.Texture(np.asarray(picture), smooth=True)
        self._height_field, self._marks = gl.Texture(self._heights), gl.Texture()
        self._marks_box: tuple[float, ...] | None = None
        ripples = [] if software else ["RIPPLES"]
        self._plain = gl.Program("ground", defines=ripples)
        self._marked = gl.Program("ground", defines=[*ripples, "MARKS"])
        self._patch = _patch()
        self._tiles: dict[int, Tiles] = {}

    def mark(self, marks: Marks | None) -> None:
        self._marks_box = None
        if marks:
            self._marks.write(marks.texels)
            self._marks_box = (*marks.corner, *marks.texels.shape[1::-1])

    def step_cells(self, view: View) -> int:
        """The cells between the grid's knots: a power of two."""
        step = 1 << max(0, math.ceil(math.log2(self._quad_pixels / view.pixels_per_cell)))
        if self._is_flat:
            return max(step, FLAT_STEP_CELLS)
        return min(step, max(2, max(self._heights.shape) // 32))

    def draw(self, view: View, seconds: float, hurried: bool = False) -> None:
        """`hurried` leaves the picture unsmoothed, which does not show while the camera moves."""
        self._picture.blend_texels(not hurried)
        self.draw_with(self._marked if self._marks_box else self._plain, view, seconds)
        self._picture.blend_texels(True)

    def draw_with(self, program: gl.Program, view: View, seconds: float) -> None:
        step = self.step_cells(view)
        if step not in self._tiles:
            # The first knot lies before the map, and is drawn in to its edge.
            self._tiles[step] = Tiles(self._heights, step * PATCH_QUADS, first_cell=-step)
        corners = self._tiles[step].corners[self._tiles[step].in_sight(view)]
        program.use(
            **view.uniforms,
            picture=self._picture.bind(0),
            heights=self._height_field.bind(1),
            marks=self._marks.bind(2),
            marks_box=self._marks_box or (0, 0, 1, 1),
            map_size=(self._terrain.width, self._terrain.height),
            seconds=float(seconds),
        )
        self._patch.draw_each(np.column_stack([corners, np.full(len(corners), float(step))]))

    def cut_sides(self, step: int) -> Mesh:
        """The earth that shows at the map's four edges, meeting the grid of this step."""
        height, width = self._heights.shape
        x, y = (np.arange(-step, size + step, step) for size in (width, height))
        edges = (x[::-1], y[0]), (x[0], y), (x, y[-1]), (x[-1], y[::-1])
        return join(
            *(self._cut_side(np.column_stack(np.broadcast_arrays(*e))[::-1]) for e in edges)
        )

    def _cut_side(self, knots: Floats) -> Mesh:
        last = np.array(self._heights.shape[::-1]) - 1
        x, y = knots.clip(0, last).T
        top = np.column_stack([knots.clip(-0.5, last + 0.5), self._heights[y, x]])
        bottom = top.copy()
        bottom[:, 2] = self._terrain.top_range[0] - EARTH_CELLS
        wet = self._terrain.surface[y, x] == Surface.WATER
        paint = np.where((wet[:-1] & wet[1:])[:, None], unit(DEEPS), unit(EARTH))
        return quads(np.stack([bottom[:-1], bottom[1:], top[1:], top[:-1]], axis=1), paint)

    def release(self) -> None:
        for held in (self._picture, self._height_field, self._marks, self._patch):
            held.release()


def _patch() -> gl.Batch:
    side = PATCH_QUADS + 1
    knots = np.arange(side * side).reshape(side, side)
    corners = np.stack([knots[:-1, :-1], knots[:-1, 1:], knots[1:, 1:], knots[1:, :-1]], axis=-1)
    vertices = np.column_stack([knots.ravel() % side, knots.ravel() // side])
    return gl.Batch(vertices, corners[..., SQUARE], (2,), (3,))
