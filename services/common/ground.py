"""A state's terrain with its edits and fences, as grids to search."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from maps.placement import passable, standing_heights
from maps.terrain import Terrain
from protocol.arrays import Bytes, Ints, unpack_ints
from protocol.state import State
from protocol.values import Kind, Moves
from services.common.grid import CLOSED, FENCED, NEVER, OPEN, Grid, build_grid
from services.common.grid_search import Searcher

Shape = tuple[Moves, int]
NO_PART = 0


class Ground:
    """Grids are made when first asked for, and again after the ground has changed."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.terrain = Terrain.from_data(state.terrain)
        self.cells = self.terrain.width * self.terrain.height
        self._version = state.ground_version
        self._heights: dict[Shape, Ints] = {}
        self._grids: dict[Shape, Grid] = {}
        self._parts: dict[Shape, Ints] = {}

    @cached_property
    def searcher(self) -> Searcher:
        return Searcher(self.cells)

    def layer(self, kind: Kind) -> int:
        """Fliers hold cells of their own, above everyone else's."""
        return self.cells if kind.moves == "fly" else 0

    def grid(self, kind: Kind) -> Grid:
        self._forget_if_changed()
        shape = kind.moves, kind.size
        if shape not in self._heights:
            self._heights[shape] = standing_heights(self.terrain, *shape)
        if shape not in self._grids:
            conditions, z = self.conditions(kind.moves), self._heights[shape]
            self._grids[shape] = build_grid(conditions, z, kind.size, self.layer(kind))
        return self._grids[shape]

    def parts(self, kind: Kind) -> Ints:
        """For each cell, the number of its connected part; NO_PART where one cannot stand."""
        from scipy import ndimage  # slow to import, and the simulation never needs it

        grid, shape = self.grid(kind), (kind.moves, kind.size)
        if shape not in self._parts:
            labels, _ = ndimage.label(grid.standable.reshape(-1, grid.width))
            self._parts[shape] = labels.ravel()
        return self._parts[shape]

    def parts_of(self, kind: Kind, cells: ArrayLike) -> Ints:
        """The part that an agent on each cell is in, or would walk out into."""
        parts, cells = self.parts(kind), np.asarray(cells)
        found = parts.take(cells)
        if (caught := found == NO_PART).any():
            grid = self.grid(kind)
            sources = np.flatnonzero(grid.standable)
            self.searcher.flood(grid, sources, until=cells[caught], backward=True)
            freed = caught & (self.searcher.cost_of(cells) < np.iinfo(np.int32).max)
            found[freed] = parts[self.searcher.sources_of(grid, cells[freed])]
        return found

    def conditions(self, moves: Moves) -> Bytes:
        """Each cell's condition, indexed [y, x]. Edits change the ground that walkers use."""
        conditions = np.where(passable(self.terrain, moves), np.uint8(OPEN), np.uint8(NEVER))
        if self.state.edits and moves != "fly":
            x, y = np.array(list(self.state.edits)).T
            closed = np.array(list(self.state.edits.values()))
            opened = OPEN if moves == "walk" else conditions[y, x]
            conditions[y, x] = np.where(closed, CLOSED, opened)
        for fence in self.state.fences.values():
            x, y = unpack_ints(fence.cells, 2).T
            conditions[y, x] = np.maximum(conditions[y, x], FENCED)
        return conditions

    def _forget_if_changed(self) -> None:
        if self._version != self.state.ground_version:
            self._version, self._grids, self._parts = self.state.ground_version, {}, {}
