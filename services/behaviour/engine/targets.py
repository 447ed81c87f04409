"""What can be perceived: agents, props and cells of a surface, each as a square on the ground."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from sketchpath.protocol.arrays import Bools, Floats, Longs
from sketchpath.protocol.behaviours import SURFACES, Percept
from sketchpath.protocol.values import Kind
from sketchpath.services.behaviour.engine.beat import Beat
from sketchpath.services.common.documents.minds import (
    A_CELL,
    A_PROP,
    AN_AGENT,
    NOTHING,
    NUMBER_MASK,
)
from sketchpath.services.common.world.ground import Ground


class Squares(NamedTuple):
    centres: Floats
    sizes: Longs
    corners: Longs  # the top left cell; for an agent, where its plan ends


class Things:
    """Those of one target type, in the order of their codes."""

    def __init__(self, codes: Longs, squares: Squares) -> None:
        self.codes, self.squares = codes, squares

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.squares.centres)

    def only(self, kept: Bools) -> "Things":
        centres, sizes, corners = self.squares
        return Things(self.codes[kept], Squares(centres[kept], sizes[kept], corners[kept]))

    def places_of(self, codes: Longs) -> Longs:
        """NOTHING for those that are not among them."""
        places = np.searchsorted(self.codes, codes)
        return np.where(np.append(self.codes, NOTHING - 1)[places] == codes, places, NOTHING)


class Surfaces:
    """The edges of each surface, which are all that is nearest to an agent who is not on it."""

    def __init__(self, ground: Ground) -> None:
        self._surface = ground.terrain.surface
        self._edges: dict[int, Things] = {}

    def edges(self, name: str) -> Things:
        if (number := SURFACES.index(name)) not in self._edges:
            covered = self._surface == number
            inner = ndimage.binary_erosion(covered, np.ones((3, 3)), border_value=1)
            cells = np.flatnonzero(covered & ~inner)
            self._edges[number] = Things(A_CELL + cells, _cells(cells, covered.shape[1]))
        return self._edges[number]


class Targets:
    """Everything at one beat. Things are sorted by type when first asked for."""

    def __init__(self, beat: Beat, surfaces: Surfaces) -> None:
        self._beat, self._surfaces, state = beat, surfaces, beat.state
        self._props = [state.props[key] for key in sorted(state.props)]
        most = state.terrain.width - 1, state.terrain.height - 1
        # A prop counts as the cell that it lies in, so that a neighbour touches it.
        cells = np.rint([prop.at for prop in self._props]).reshape(-1, 2).clip(0, most)
        props = A_PROP + np.array(sorted(state.props), np.int64)
        self._bodies = Things(
            np.concatenate([AN_AGENT + state.ids, props]),
            Squares(
                np.concatenate([beat.centres, cells]),
                np.concatenate([beat.sizes, np.ones(len(cells), np.int64)]),
                np.concatenate([beat.ends, cells.astype(np.int64)]),
            ),
        )
        self._named: dict[str, Things] = {}

    def of(self, percept: Percept) -> Things:
        name = percept.target.casefold()
        if percept.type == "terrain":
            return self._surfaces.edges(name)
        if name not in self._named:
            state = self._beat.state
            kinds = np.array([kind.casefold() == name for kind in state.kinds])
            props = [name in (p.shape, p.name and p.name.casefold()) for p in self._props]
            kept = np.concatenate([kinds[state.agents["kind"]], np.array(props, np.bool_)])
            self._named[name] = self._bodies.only(kept)
        return self._named[name]

    def underfoot(self, percept: Percept, slots: Longs) -> Longs:
        """The cell of each agent that is on the percept's surface."""
        terrain, (x, y) = self._beat.ground.terrain, np.rint(self._beat.centres[slots]).T
        cells = (y * terrain.width + x).astype(np.int64)
        is_on = terrain.surface.take(cells) == SURFACES.index(percept.target.casefold())
        return np.where(is_on, A_CELL + cells, NOTHING)

    def squares(self, codes: Longs) -> Squares:
        """Of targets that exist."""
        found = _cells(codes & NUMBER_MASK, self._beat.state.terrain.width)
        places = self._bodies.places_of(codes[codes < A_CELL])
        for column, known in zip(found, self._bodies.squares, strict=True):
            column[codes < A_CELL] = known[places]
        return found

    def within_reach(self, things: Things, kind: Kind, part: int) -> Things:
        """Those that an agent in this connected part of the ground can come to touch."""
        cells, is_valid = docks(self._beat.ground, kind, things.squares)
        return things.only((is_valid & (self._beat.ground.parts(kind)[cells] == part)).any(axis=1))


def docks(ground: Ground, kind: Kind, squares: Squares) -> tuple[Longs, Bools]:
    """For each square a row of the cells on which an agent touches it, and which of them count."""
    span = np.arange(-kind.size, squares.sizes.max(initial=1) + 1)
    east, south = (axis.ravel() for axis in np.meshgrid(span, span))
    x, y = squares.corners[:, :1] + east, squares.corners[:, 1:] + south
    width, height = ground.terrain.width, ground.terrain.height
    is_valid = (np.maximum(east, south) <= squares.sizes[:, None]) & (x >= 0) & (y >= 0)
    is_valid &= (x < width) & (y < height)
    return np.where(is_valid, y * width + x, 0), is_valid


def gaps_between(offsets: Floats, sizes: Longs) -> Floats:
    """From edge to edge, for the offsets between centres and the sums of both sizes."""
    apart = (np.abs(offsets) - sizes[..., None] / 2).clip(0)
    return np.asarray(np.hypot(apart[..., 0], apart[..., 1]))


def _cells(numbers: Longs, width: int) -> Squares:
    corners = np.column_stack(np.divmod(numbers, width)[::-1])
    return Squares(corners.astype(np.float64), np.ones(len(numbers), np.int64), corners)
