"""A state's terrain with its edits and fences, as grids to search."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.maps.placement import passable, standing_heights
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Bools, Bytes, Ints, unpack_ints
from sketchpath.protocol.props import cells_near
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Kind, Moves
from sketchpath.services.common.world.grid import (
    CLOSED,
    DIRECTIONS,
    DX,
    DY,
    FENCED,
    NEVER,
    OPEN,
    Grid,
    bar,
    build_grid,
    cells_at,
)
from sketchpath.services.common.world.grid_search import Searcher

Shape = tuple[Moves, int, bool]  # all that decides where a kind can go
NO_PART = 0


def shape_of(kind: Kind) -> Shape:
    return kind.moves, kind.size, kind.body == "humanoid"


class Ground:
    """Grids are made when first asked for, and again after the ground has changed."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.terrain = Terrain.from_data(state.terrain)
        self.cells = self.terrain.width * self.terrain.height
        self._version = state.ground_version
        self._heights: dict[tuple[Moves, int], Ints] = {}
        self._near: Bools | None = None
        self._is_furnished: bool | None = None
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
        if (shape := self._shape(kind)) not in self._grids:
            if shape[:2] not in self._heights:
                self._heights[shape[:2]] = standing_heights(self.terrain, *shape[:2])
            conditions, z = self.conditions(kind.moves), self._heights[shape[:2]]
            self._grids[shape] = build_grid(conditions, z, kind.size, self.layer(kind))
            if shape[2]:
                bar(self._grids[shape], self.state.barred)
        return self._grids[shape]

    def near_props(self) -> Bools:
        """For each cell, whether a humanoid needs poses to enter or leave it."""
        self._forget_if_changed()
        if self._near is None:
            self._near = cells_near(self.state.props.values(), self.state.terrain).ravel()
        return self._near

    def needs_poses(self) -> bool:
        """Whether there are both humanoids and props that they could touch."""
        self._forget_if_changed()
        if self._is_furnished is None:
            self._is_furnished = any(prop.is_solid for prop in self.state.props.values())
        return self._is_furnished and bool(len(self.state.humanoids))

    def parts(self, kind: Kind) -> Ints:
        """For each cell, the number of its connected part; NO_PART where one cannot stand."""
        from scipy import ndimage  # slow to import, and the simulation never needs it

        grid, shape = self.grid(kind), self._shape(kind)
        if shape not in self._parts and shape[2]:
            self._parts[shape] = _parts_round_bars(grid, self.state.barred)
        elif shape not in self._parts:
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

    def _shape(self, kind: Kind) -> Shape:
        """Humanoids share the others' grid for as long as nothing is barred."""
        return kind.moves, kind.size, kind.body == "humanoid" and bool(len(self.state.barred))

    def _forget_if_changed(self) -> None:
        if self._version != self.state.ground_version:
            self._version, self._grids, self._parts = self.state.ground_version, {}, {}
            self._near = self._is_furnished = None


def _parts_round_bars(grid: Grid, barred: Ints) -> Ints:
    """Each end of a barred move begins as a part of its own, and the moves left join them up."""
    from scipy import ndimage, sparse

    ends = np.unique(cells_at(grid, barred.reshape(-1, 2)))
    ends, plain = ends[grid.standable[ends]], grid.standable.copy()
    plain[ends] = False
    labels, count = ndimage.label(plain.reshape(-1, grid.width))
    labels = labels.ravel()
    labels[ends] = count + 1 + np.arange(len(ends))
    offsets = DY * grid.width + DX
    # A diagonal between two plain cells may pass between two ends, so neighbours count too.
    sources = np.unique(np.add.outer(ends, np.r_[0, offsets]).clip(0, len(labels) - 1))
    sources = sources[grid.standable[sources]]
    rows, directions = np.nonzero(grid.moves[sources, None] >> np.arange(DIRECTIONS) & 1)
    links = labels[sources[rows]], labels[sources[rows] + offsets[directions]]
    graph = sparse.coo_array((np.ones(len(rows)), links), shape=(count + len(ends) + 1,) * 2)
    _, joined = sparse.csgraph.connected_components(graph, directed=False)
    return np.where(grid.standable, joined[labels] + 1, NO_PART).astype(np.int32)
