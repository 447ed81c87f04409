from collections import deque

import numpy as np
import pytest

from sketchpath.services.planner.jam.distances import distance_from, flood, new_tables, new_wave
from sketchpath.services.planner.jam.graph import NOWHERE, grid_of


def plain_distances(free, targets):
    distances, queue = dict.fromkeys(targets, 0), deque(targets)
    open_points = {(x, y) for y, x in np.argwhere(free).tolist()}
    while queue:
        x, y = queue.popleft()
        for point in (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1):
            if point in open_points and point not in distances:
                distances[point] = distances[x, y] + 1
                queue.append(point)
    return distances


@pytest.mark.parametrize("shape", [(1, 30), (30, 1), (8, 8), (16, 24), (27, 41)])
@pytest.mark.parametrize("targets", [1, 5])
def test_distances_agree_with_a_plain_search(shape, targets):
    random = np.random.default_rng(targets)
    free = random.random(shape) < 0.7
    free[8:16, 8:16] = False
    grid, points = grid_of(free), np.argwhere(free)[:, ::-1]
    tables, wave = new_tables(grid.tiles, 3), new_wave(grid.tiles)
    for row in range(3):
        chosen = random.permutation(points)[:targets]
        flood(grid.tiles, grid.cells_at(chosen), tables[row], wave)
        expected = plain_distances(free, list(map(tuple, chosen.tolist())))
        for (x, y), cell in zip(points.tolist(), grid.cells_at(points).tolist(), strict=True):
            assert distance_from(grid.graph, tables, row, cell) == expected.get((x, y), NOWHERE)


def test_the_order_of_a_map_in_memory_makes_no_difference():
    free = np.random.default_rng(0).random((20, 13)) < 0.7
    by_rows, by_columns = grid_of(free), grid_of(np.asfortranarray(free))
    assert np.array_equal(by_rows.tiles.free, by_columns.tiles.free)
    assert np.array_equal(by_rows.graph.neighbours, by_columns.graph.neighbours)
