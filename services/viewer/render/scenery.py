"""All that stands still: the ground, its marks, and its props, built as they come in sight."""

from collections.abc import Hashable, Sequence

import numpy as np

from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol.arrays import unpack_floats
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Order
from sketchpath.services.common.art.meshes import Mesh, join
from sketchpath.services.viewer.render import gl
from sketchpath.services.viewer.render.ground import GroundRenderer
from sketchpath.services.viewer.render.marks import find_marks
from sketchpath.services.viewer.render.props import BOULDER, Plot, build_fence, build_props
from sketchpath.services.viewer.render.view import Tiles, View

TILE_CELLS = 32
GRADE_PIXELS, SOFTWARE_GRADE_PIXELS = (7.0, 3.5), (15.0, 8.0)  # a cell's, for fine and plain props
MOST_TILES, SOFTWARE_MOST_TILES = 300, 110  # with more in sight, the ground's paint must do
MOST_BUILT_TILES = 1500


class Scenery:
    def __init__(self, terrain: Terrain, software: bool) -> None:
        self.terrain, self.ground = terrain, GroundRenderer(terrain, software)
        self.version = 0  # rises whenever it would look different
        self._grade_pixels = np.array(SOFTWARE_GRADE_PIXELS if software else GRADE_PIXELS)
        self._most_tiles = SOFTWARE_MOST_TILES if software else MOST_TILES
        self._program, self._tiles = gl.Program("prop"), Tiles(terrain.top, TILE_CELLS)
        self._surface = terrain.surface.copy()
        self._edits: dict[tuple[int, int], bool] = {}
        self._props: dict[tuple[int, int, int], gl.Batch | None] = {}
        self._cut_sides: dict[int, gl.Batch | None] = {}
        self._fences: gl.Batch | None = None
        self._shown: Hashable = None

    def update(self, state: State, areas: Sequence[Order], bands: bool) -> None:
        if (shown := (state.ground_version, tuple(areas), bands)) == self._shown:
            return
        self._shown, self.version = shown, self.version + 1
        self.ground.mark(find_marks(state, self.terrain, areas, bands))
        self._take_edits(state.edits)
        _release(self._fences)
        fences = [
            build_fence(self.terrain, unpack_floats(fence.outline, 2), fence.closed)
            for fence in state.fences.values()
            if fence.outline
        ]
        self._fences = _upload(join(*fences))

    def draw(self, view: View, seconds: float, hurried: bool) -> None:
        step = self.ground.step_cells(view)
        if step not in self._cut_sides:
            self._cut_sides[step] = _upload(self.ground.cut_sides(step))
        batches = [*self._props_in_sight(view), self._fences, self._cut_sides[step]]
        self.ground.draw(view, seconds, hurried)
        self._program.use(**view.uniforms)
        for batch in batches:
            if batch:
                batch.draw()

    def release(self) -> None:
        self.ground.release()
        _release(self._fences, *self._props.values(), *self._cut_sides.values())

    def _props_in_sight(self, view: View) -> list[gl.Batch | None]:
        if len(self._props) > MOST_BUILT_TILES:
            _release(*self._props.values())
            self._props.clear()
        seen = self._tiles.in_sight(view)
        pixels = view.pixels_per_cell_at(self._tiles.centres[seen])
        if len(pixels) > self._most_tiles:  # all or none: a line where the trees end would show
            return []
        grades = (pixels[:, None] < self._grade_pixels).sum(axis=1)
        wanted = np.column_stack([self._tiles.corners[seen], grades])
        return [self._props_of(x, y, grade) for x, y, grade in wanted.tolist()]

    def _props_of(self, x: int, y: int, grade: int) -> gl.Batch | None:
        if (x, y, grade) not in self._props:
            plot = Plot(self.terrain, self._surface, (x, y), TILE_CELLS)
            self._props[x, y, grade] = _upload(build_props(plot, grade))
        return self._props[x, y, grade]

    def _take_edits(self, edits: dict[tuple[int, int], bool]) -> None:
        stale = set()
        for (x, y), _ in edits.items() ^ self._edits.items():
            self._surface[y, x] = _edited(int(self.terrain.surface[y, x]), edits.get((x, y)))
            for beside_x in (x - 1, x + 1):  # a wall's faces depend on its neighbours
                stale |= {(beside_x // TILE_CELLS, (y + step) // TILE_CELLS) for step in (-1, 1)}
        self._edits = dict(edits)
        for key in list(self._props):
            if (key[0] // TILE_CELLS, key[1] // TILE_CELLS) in stale:
                _release(self._props.pop(key))


def _edited(surface: int, closed: bool | None) -> int:
    if closed is None or closed != (surface <= Surface.BRIDGE):
        return surface
    return BOULDER if closed else Surface.ROAD


def _upload(mesh: Mesh) -> gl.Batch | None:
    return gl.Batch(mesh.lit(), mesh.triangles, (3, 3)) if len(mesh.triangles) else None


def _release(*batches: gl.Batch | None) -> None:
    for batch in batches:
        if batch:
            batch.release()
