import heapq
import math
from itertools import product

import numpy as np
import pytest

from sketchpath.maps.formats import read_map
from sketchpath.maps.scenario import read_scenario
from sketchpath.services.planner.mapf.octile import METHODS, route_lengths


def plain_lengths(free, start):
    """The reference: Dijkstra's algorithm."""
    open_points = {(x, y) for y, x in np.argwhere(free).tolist()}
    lengths, frontier = {}, [(0.0, start)] if start in open_points else []
    while frontier:
        length, (x, y) = heapq.heappop(frontier)
        if (x, y) not in lengths:
            lengths[x, y] = length
            for a, b in product((-1, 0, 1), repeat=2):
                if {(x + a, y), (x, y + b), (x + a, y + b)} <= open_points:
                    heapq.heappush(frontier, (length + math.hypot(a, b), (x + a, y + b)))
    return lengths


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("walls", [0, 0.05, 0.2, 0.4, 1])
def test_lengths_agree_with_dijkstra_and_are_none_where_it_finds_no_way(method, walls):
    random = np.random.default_rng(0)
    for _ in range(20):
        free = random.random(random.integers(1, 25, 2)) >= walls
        goals = np.argwhere(np.ones_like(free))[:, ::-1].astype(np.int32)
        start = random.choice(goals)
        expected = plain_lengths(free, tuple(start.tolist()))
        lengths = route_lengths(free, np.tile(start, (len(goals), 1)), goals, method)
        assert lengths == pytest.approx([expected.get((x, y)) for x, y in goals.tolist()])


@pytest.mark.parametrize("name", ["arena", "brc202d", "Aftershock", "AR0011SR"])
def test_benchmark_routes_are_optimal(data, name):
    free = read_map(data(f"movingai/single/{name}.map")).walkable
    rows = read_scenario(data(f"movingai/single/{name}.map.scen"), free)
    lengths = route_lengths(free, rows.starts, rows.goals, "jps")
    assert lengths == pytest.approx(rows.lengths.tolist(), abs=0.02)
