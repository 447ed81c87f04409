"""Waypoints on one grid: their links, and the next-hop table."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.sparse import csgraph, csr_array
from scipy.spatial import KDTree

from sketchpath.protocol.arrays import Bools, Ints
from sketchpath.protocol.waypoints import MAX_WAYPOINTS, Link, Waypoints, index_of
from sketchpath.services.behaviour.scouts import covering
from sketchpath.services.behaviour.scouts.lines import see_each
from sketchpath.services.behaviour.scouts.styles.astar import AstarGraph
from sketchpath.services.common.documents.scouting import NOWHERE
from sketchpath.services.common.world.grid import Grid, cells_at, places_of

HOP_CELLS = 1e-6  # of equally long ways, the table has the one by fewer waypoints
MOST_KEPT_HOPS = 2**24  # entries of the table, whose columns are worked out when first needed


class Network:
    """With no waypoints given, they are placed automatically."""

    def __init__(self, grid: Grid, waypoints: Waypoints | None) -> None:
        self._grid, given = grid, waypoints or Waypoints()
        self._parts = ndimage.label(grid.standable.reshape(-1, grid.width))[0].ravel()
        self.is_automatic = not given.points
        self.is_by_sight_alone = given.links is None and not given.one_way and not given.unlinked
        cells = covering.cover(grid) if self.is_automatic else self._usable(given)
        self._places = places_of(grid, cells)
        self._columns: dict[int, Ints] = {}
        self.links = self._links(cells, given)  # (from, to), sorted
        first = np.searchsorted(self.links[:, 0], np.arange(len(cells) + 1)).astype(np.int32)
        self.graph = AstarGraph(cells, first, self.links[:, 1].copy())

    def sees(self, cell: int, other: int) -> bool:
        return bool(self._see(cell, other)[0])

    def nearest(self, cell: int) -> int:
        """The nearest waypoint in sight; failing that, the nearest that can be walked to."""
        cells = self.graph.cells
        nodes = np.flatnonzero((cells != NOWHERE) & (self._parts[cells] == self._parts[cell]))
        distances = np.square(self._places[nodes] - places_of(self._grid, cell)).sum(axis=1)
        nodes = nodes[np.argsort(distances, kind="stable")]
        return int(nodes[self._see(cell, cells[nodes]).argmax()]) if len(nodes) else NOWHERE

    def next_hops(self, destination: int) -> Ints:
        """A column of the table: from each waypoint, the first on the shortest way there."""
        if destination not in self._columns:
            if len(self._columns) * len(self.graph.cells) > MOST_KEPT_HOPS:
                self._columns.clear()
            _, hops = csgraph.dijkstra(self._reversed, True, destination, return_predecessors=True)
            self._columns[destination] = np.maximum(hops, NOWHERE)
        return self._columns[destination]

    def table(self) -> list[list[int]]:
        """[from][to]; NOWHERE on the diagonal, and where there is no way."""
        columns = [self.next_hops(node).tolist() for node in range(len(self.graph.cells))]
        return [list(row) for row in zip(*columns, strict=True)]

    @cached_property
    def _reversed(self) -> csr_array:
        source, target = self.links.T
        lengths = np.hypot(*(self._places[source] - self._places[target]).T) + HOP_CELLS
        return csr_array((lengths, (target, source)), shape=(len(self._places),) * 2)

    def _usable(self, given: Waypoints) -> Ints:
        grid, points = self._grid, np.array(given.points)
        size = grid.width, len(grid.moves) // grid.width
        on_map = np.asarray(((points >= 0) & (points < size)).all(axis=1))
        cells = cells_at(grid, points * on_map[:, None])
        return np.where(on_map & grid.standable[cells], cells, NOWHERE).astype(np.int32)

    def _links(self, cells: Ints, given: Waypoints) -> Ints:
        def codes(pairs: Ints) -> Ints:
            return np.asarray(pairs @ np.array([len(cells), 1], np.int64))

        pairs = self._in_sight(cells) if given.links is None else _indices(given.links)
        one_way, unlinked = _indices(given.one_way), _indices(given.unlinked)
        wanted = codes(np.concatenate([pairs, pairs[:, ::-1]]))
        wanted = np.union1d(np.setdiff1d(wanted, codes(one_way[:, ::-1])), codes(one_way))
        wanted = np.setdiff1d(wanted, codes(np.concatenate([unlinked, unlinked[:, ::-1]])))
        links = np.column_stack(np.divmod(wanted, max(len(cells), 1))).astype(np.int32)
        source, target = cells[links].T
        usable = (source != NOWHERE) & (target != NOWHERE)
        return np.asarray(links[usable & (self._parts[source] == self._parts[target])])

    def _in_sight(self, cells: Ints) -> Ints:
        nodes = np.flatnonzero(cells != NOWHERE).astype(np.int32)
        # Trying every pair takes time by the square of their number.
        reach = np.inf if len(nodes) <= MAX_WAYPOINTS else covering.LINK_CELLS
        near = KDTree(self._places[nodes]).query_pairs(reach, np.inf, output_type="ndarray")
        pairs = nodes[near]
        return np.asarray(pairs[self._see(*cells[pairs].T)])

    def _see(self, sources: ArrayLike, targets: ArrayLike) -> Bools:
        ends = [np.array(end, np.int32, ndmin=1) for end in np.broadcast_arrays(sources, targets)]
        seen = np.zeros(len(ends[0]), np.bool_)
        see_each(self._grid, ends[0], ends[1], seen)
        return seen


def _indices(links: list[Link]) -> Ints:
    return np.array([[index_of(name) for name in link] for link in links], np.int32).reshape(-1, 2)
