"""A state's terrain with its edits and fences, as grids to search."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple
from numpy.typing import ArrayLike

from sketchpath.maps.placement import passable, standing_heights
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Bools, Bytes, Ints, unpack_ints
from sketchpath.protocol.props import cells_near
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Kind, Moves, TerrainFactors
from sketchpath.services.common.jit.kernels import entry
from sketchpath.services.common.world.grid import (
    CLOSED,
    DIRECTIONS,
    FENCED,
    NEVER,
    OPEN,
    Grid,
    bar,
    build_grid,
    close_off,
    may_move,
    neighbour,
)
from sketchpath.services.common.world.grid_search import Searcher

Shape = tuple[Moves, int, bool, tuple[float, ...]]  # all that decides which way a kind goes
LEVEL = astuple(TerrainFactors())
NO_PART = 0
MOST_VIEWS = 16


def shape_of(kind: Kind) -> Shape:
    return kind.moves, kind.size, kind.body == "humanoid", astuple(kind.terrain)


class Guarded(NamedTuple):
    """The ground as one team sees it: the cells of those who will not make way are walls."""

    cells: Ints  # of the reservation table
    grids: dict[Shape, Grid]
    parts: dict[Shape, Ints]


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
        self.guarded: Guarded | None = None
        self._views: dict[object, Guarded] = {}

    @cached_property
    def searcher(self) -> Searcher:
        return Searcher(self.cells)

    @contextmanager
    def guarding(self, cells: Ints, viewer: object = None) -> Iterator[None]:
        """Meanwhile grids and parts have these cells closed. The viewer's latest ones are kept."""
        self._forget_if_changed()
        before, view = self.guarded, self._views.get(viewer)
        if len(cells) and (view is None or not np.array_equal(view.cells, cells)):
            view = self._views[viewer] = Guarded(cells, {}, {})
            if len(self._views) > MOST_VIEWS:
                self._views = {viewer: view}
        self.guarded = view if len(cells) else None
        try:
            yield
        finally:
            self.guarded = before

    def layer(self, kind: Kind) -> int:
        """Fliers hold cells of their own, above everyone else's."""
        return self.cells if kind.moves == "fly" else 0

    def grid(self, kind: Kind) -> Grid:
        self._forget_if_changed()
        if (shape := self._shape(kind)) not in self._grids:
            conditions, z = self.conditions(kind.moves), self.heights(kind)
            self._grids[shape] = self._with_efforts(
                build_grid(conditions, z, kind.size, self.layer(kind)), shape[3]
            )
            if shape[2]:
                bar(self._grids[shape], self.state.barred)
        grid, view = self._grids[shape], self.guarded
        if view and shape not in view.grids:
            view.grids[shape] = grid._replace(
                standable=grid.standable.copy(), moves=grid.moves.copy()
            )
            cells = view.cells - np.int32(grid.layer)
            close_off(view.grids[shape], cells[(cells >= 0) & (cells < self.cells)])
        return view.grids[shape] if view else grid

    def heights(self, kind: Kind) -> Ints:
        """Where it stands on each cell, indexed [y, x]."""
        if (key := (kind.moves, kind.size)) not in self._heights:
            self._heights[key] = standing_heights(self.terrain, *key)
        return self._heights[key]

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
        grid, shape = self.grid(kind), self._shape(kind)
        known = self.guarded.parts if self.guarded else self._parts
        if shape not in known:
            known[shape] = parts_in(grid)
        return known[shape]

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
        is_barred = kind.body == "humanoid" and bool(len(self.state.barred))
        return kind.moves, kind.size, is_barred, astuple(kind.terrain)

    def _with_efforts(self, grid: Grid, factors: tuple[float, ...]) -> Grid:
        """A large agent goes by the mean under its footprint."""
        if factors == LEVEL:
            return grid
        by_surface = np.ones(256, np.float32)
        by_surface[: len(factors)] /= factors
        each, (height, width) = (
            np.pad(by_surface[self.terrain.surface], (0, grid.size), "edge"),
            self.terrain.surface.shape,
        )
        under = [each[y : y + height, x : x + width] for y, x in np.ndindex(grid.size, grid.size)]
        efforts = np.mean(under, axis=0, dtype=np.float32).ravel()
        least = efforts.min(where=grid.standable, initial=efforts.max())
        return grid._replace(efforts=efforts, least_effort=float(least))

    def _forget_if_changed(self) -> None:
        if self._version != self.state.ground_version:
            self._version, self._grids, self._parts = self.state.ground_version, {}, {}
            self._near = self._is_furnished = None
            self._views = {}


def parts_in(grid: Grid) -> Ints:
    """Numbered in the order of their first cells."""
    parts = np.zeros(len(grid.moves), np.int32)
    _label(grid, parts, np.empty(len(parts), np.int32))
    return parts


@entry
def _label(grid: Grid, parts: Ints, stack: Ints) -> None:
    count = NO_PART
    for first in range(len(parts)):
        if parts[first] != NO_PART or not grid.standable[first]:
            continue
        count += 1
        parts[first], stack[0], depth = count, first, 1
        while depth:
            depth -= 1
            cell = stack[depth] + 0
            for direction in range(DIRECTIONS):
                if may_move(grid, cell, direction):
                    other = neighbour(grid, cell, direction)
                    if parts[other] == NO_PART:
                        parts[other], stack[depth], depth = count, other, depth + 1
