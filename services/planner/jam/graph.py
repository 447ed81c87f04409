"""The free cells of a grid as a 4-connected graph.

Cells are numbered tile by tile, so that a tile of 8 x 8 is one machine word with a bit per cell
and neighbours lie close in memory. Tiles without a free cell are left out; a wall in any other
tile has a number, but no neighbours.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sketchpath.protocol.arrays import Bools, Ints
from sketchpath.services.common.jit.kernels import entry

Words: TypeAlias = NDArray[np.uint64]

NOWHERE = -1
SIDES = 4
WEST, EAST, NORTH, SOUTH = range(SIDES)
TILE_SIDE = 8
TILE_CELLS = TILE_SIDE * TILE_SIDE


class JamGraph(NamedTuple):
    neighbours: Ints  # [cell, index], for indices below `degrees[cell]`
    degrees: Ints


class GraphTiles(NamedTuple):
    """Tile 0 is all wall, and stands for every tile that is left out."""

    free: Words
    beside: NDArray[np.uint32]  # [tile, side] -> tile


class JamGrid(NamedTuple):
    graph: JamGraph
    tiles: GraphTiles
    numbers: Ints  # [y, x] -> cell, or NOWHERE
    points: Ints  # cell -> (x, y)

    def cells_at(self, points: Ints) -> Ints:
        """NOWHERE for a point in a wall or off the grid."""
        x, y = points[:, 0], points[:, 1]
        height, width = self.numbers.shape
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        cells = np.full(len(points), NOWHERE, np.int32)
        cells[inside] = self.numbers[y[inside], x[inside]]
        return cells


def grid_of(free: Bools) -> JamGrid:
    tiles, tile_numbers = _tiles_of(free)
    y, x = np.nonzero(free)
    cells = tile_numbers[y // TILE_SIDE, x // TILE_SIDE] * TILE_CELLS
    cells += y % TILE_SIDE * TILE_SIDE + x % TILE_SIDE
    count = len(tiles.free) * TILE_CELLS
    numbers, points = np.full(free.shape, NOWHERE, np.int32), np.zeros((count, 2), np.int32)
    numbers[y, x], points[cells, 0], points[cells, 1] = cells, x, y
    graph = JamGraph(np.zeros((count, SIDES), np.int32), np.zeros(count, np.int32))
    _link(graph, np.ascontiguousarray(np.pad(numbers, 1, constant_values=NOWHERE)))
    return JamGrid(graph, tiles, numbers, points)


def _tiles_of(free: Bools) -> tuple[GraphTiles, NDArray[np.intp]]:
    """The tiles, and their numbers by row and column."""
    padded = np.pad(free, [(0, -size % TILE_SIDE) for size in free.shape])
    strips = np.packbits(padded, axis=1, bitorder="little")
    by_tile = strips.reshape(-1, TILE_SIDE, strips.shape[1]).transpose(0, 2, 1)
    words = np.ascontiguousarray(by_tile).view("<u8")[:, :, 0]
    row, column = np.nonzero(words)
    numbers = np.zeros((words.shape[0] + 1, words.shape[1] + 1), np.intp)  # -1 wraps to the zeros
    numbers[row, column] = np.arange(1, len(row) + 1)
    tiles = GraphTiles(
        np.zeros(len(row) + 1, np.uint64), np.zeros((len(row) + 1, SIDES), np.uint32)
    )
    tiles.free[1:] = words[row, column]
    for side, down, across in (WEST, 0, -1), (EAST, 0, 1), (NORTH, -1, 0), (SOUTH, 1, 0):
        tiles.beside[1:, side] = numbers[row + down, column + across]
    return tiles, numbers


@entry
def _link(graph: JamGraph, numbers: Ints) -> None:
    """`numbers` has a border of walls."""
    for y in range(1, numbers.shape[0] - 1):
        for x in range(1, numbers.shape[1] - 1):
            cell = numbers[y, x]
            for other in numbers[y, x - 1], numbers[y, x + 1], numbers[y - 1, x], numbers[y + 1, x]:
                if cell != NOWHERE and other != NOWHERE:
                    graph.neighbours[cell, graph.degrees[cell]] = other
                    graph.degrees[cell] += 1
