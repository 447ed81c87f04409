"""The free cells of a grid as a 4-connected graph, and walking distances on it."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from protocol.arrays import Bools, Ints
from services.common.jit import entry

Distances: TypeAlias = NDArray[np.uint16]

NOWHERE = -1
SIDES = 4
UNREACHED = 2**16 - 1
FARTHEST = UNREACHED - 1  # longer walks are recorded as this, which is still a lower bound


class Graph(NamedTuple):
    """Cells are the free ones only, numbered in reading order."""

    neighbours: Ints  # [cell, side]; the sides from `degrees[cell]` on hold the cell itself
    degrees: Ints


class Grid(NamedTuple):
    graph: Graph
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


def grid_of(free: Bools) -> Grid:
    points = np.ascontiguousarray(np.argwhere(free)[:, ::-1], np.int32)
    numbers = np.full(free.shape, NOWHERE, np.int32)
    numbers[free] = np.arange(len(points))
    graph = Graph(np.empty((len(points), SIDES), np.int32), np.zeros(len(points), np.int32))
    _link(graph, np.pad(numbers, 1, constant_values=NOWHERE), points)
    return Grid(graph, numbers, points)


def new_queue(graph: Graph) -> Ints:
    return np.empty(len(graph.degrees) + 1, np.int32)


@entry
def flood(graph: Graph, targets: Ints, table: Distances, queue: Ints, start: int) -> int:
    """Fill `table` with the steps to the nearest of the distinct `targets`.

    Returns the exact distance from `start`, or NOWHERE if there is no way.
    """
    table[:] = UNREACHED
    for index in range(len(targets)):
        queue[index] = targets[index]
        table[targets[index]] = 0
    head, tail, level, distance = 0, len(targets), 0, NOWHERE
    while head < tail:
        if distance == NOWHERE and table[start] != UNREACHED:
            distance = level
        level += 1
        recorded, level_end = np.uint16(min(level, FARTHEST)), tail
        for index in range(head, level_end):
            cell = np.uint32(queue[np.uint64(index)])
            # Without branches, since whether a neighbour is new cannot be predicted.
            for side in range(SIDES):
                neighbour = np.uint32(graph.neighbours[cell, side])
                known = table[neighbour]
                queue[np.uint64(tail)] = neighbour
                tail += known == UNREACHED
                table[neighbour] = min(known, recorded)
        head = level_end
    return distance


@entry
def _link(graph: Graph, bordered: Ints, points: Ints) -> None:
    for cell in range(len(points)):
        x, y = points[cell, 0] + 1, points[cell, 1] + 1
        for side in range(SIDES):
            graph.neighbours[cell, side] = cell
        for other in bordered[y, x - 1], bordered[y, x + 1], bordered[y - 1, x], bordered[y + 1, x]:
            if other != NOWHERE:
                graph.neighbours[cell, graph.degrees[cell]] = other
                graph.degrees[cell] += 1
