"""`route` on the single-agent benchmark, beside w9-pathfinding: `./run bench route`."""

import argparse
import importlib.util
import math
import sys
import time
from collections.abc import Iterator, Sequence

import numpy as np

from sketchpath.bench.report import Figure, find_data, report
from sketchpath.maps.formats import read_map
from sketchpath.maps.scenario import Scenario, read_scenario
from sketchpath.protocol.arrays import Bools
from sketchpath.services.planner.mapf import octile

MAPS = ("arena", "brc202d", "Aftershock", "AR0011SR")
TOLERANCE_CELLS, TIMES_W9 = 0.02, 3
DEFAULT_METHOD = "jps"


def _w9_seconds(free: Bools, rows: Scenario) -> float:
    """Its searches alone: building its grid is not counted, though our own tables are."""
    from w9_pathfinding.envs import DiagonalMovement, Grid
    from w9_pathfinding.pf import AStar

    grid = Grid(
        np.where(free, 1, -1).tolist(),
        diagonal_movement=DiagonalMovement.only_when_no_obstacle,
        diagonal_movement_cost_multiplier=math.sqrt(2),
    )
    finder, pairs = AStar(grid), list(zip(rows.starts.tolist(), rows.goals.tolist(), strict=True))
    began = time.process_time()
    for start, goal in pairs:
        finder.find_path(tuple(start), tuple(goal))
    return time.process_time() - began


def _figures(name: str, with_w9: bool) -> Iterator[Figure]:
    map_path = find_data(f"movingai/single/{name}.map")
    scenario_path = find_data(f"movingai/single/{name}.map.scen")
    if map_path is None or scenario_path is None:
        return
    free = read_map(map_path).walkable
    rows = read_scenario(scenario_path, free)
    peer_seconds = _w9_seconds(free, rows) if with_w9 else None
    for method in octile.METHODS:
        began = time.process_time()
        lengths = octile.route_lengths(free, rows.starts, rows.goals, method)
        seconds = time.process_time() - began
        what, measured = f"{name}, {len(lengths)} routes, {method}", f"{seconds:.4f} s"
        baseline, target, met = "", "", None
        if peer_seconds is not None:
            baseline = f"w9 AStar {peer_seconds:.4f} s"
            if method == DEFAULT_METHOD:
                target, met = f"{peer_seconds / TIMES_W9:.4f} s", seconds * TIMES_W9 <= peer_seconds
        yield Figure(what, measured, baseline, target, met)
        error = float(np.abs(np.array(lengths, np.float64) - rows.lengths).max())
        within = error <= TOLERANCE_CELLS
        yield Figure("  largest error", f"{error:.4f}", "", f"{TOLERANCE_CELLS}", within)


def main(arguments: Sequence[str] = ()) -> None:
    argparse.ArgumentParser("./run bench route", description=__doc__).parse_args(arguments)
    with_w9 = importlib.util.find_spec("w9_pathfinding") is not None
    if not with_w9:
        print("skipped: w9-pathfinding and the time targets, which need the `bench` extra")
    octile.warm_up()
    figures = [figure for name in MAPS for figure in _figures(name, with_w9)]
    report("route: CPU seconds, and cells off the scenario's optimal length", figures)


if __name__ == "__main__":
    main(sys.argv[1:])
