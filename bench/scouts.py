"""The scouts' styles on the MovingAI maps, beside A*: `./run bench scouts`."""

import argparse
import sys
import time
from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np

from sketchpath.bench.report import Figure, find_data, report
from sketchpath.maps.formats import read_map
from sketchpath.maps.scenario import read_scenario
from sketchpath.protocol.arrays import Bools, Floats, Ints
from sketchpath.protocol.values import Navigation
from sketchpath.services.behaviour.scouts.survey import DEFAULT_SIGHT, Survey, warm_up

SCENARIOS = {
    "arena": "single/arena.map.scen",
    "brc202d": "single/brc202d.map.scen",
    "Aftershock": "single/Aftershock.map.scen",
    "AR0011SR": "single/AR0011SR.map.scen",
    "maze-32-32-2": "mapf/maze-32-32-2-random-1.scen",
    "room-64-64-8": "mapf/room-64-64-8-random-1.scen",
    "random-64-64-20": "mapf/random-64-64-20-random-1.scen",
}
STYLES: tuple[Navigation, ...] = get_args(Navigation)
MAY_FAIL = ("straight", "straight-4", "bresenham", "avoid", "avoid-random")


def _run(free: Bools, style: Navigation, ends: Ints, sight: float) -> tuple[Floats, float]:
    """Lengths, NaN where it gave up, and CPU seconds with the making of grids and waypoints."""
    began = time.process_time()
    lengths = Survey(free, style, sight=sight).lengths(ends[0], ends[1])
    return np.array(lengths, np.float64), time.process_time() - began


def _figures(name: str, most_rows: int, sight: float) -> Iterator[Figure]:
    folder = SCENARIOS[name].partition("/")[0]
    map_path = find_data(f"movingai/{folder}/{name}.map")
    scenario_path = find_data(f"movingai/{SCENARIOS[name]}")
    if map_path is None or scenario_path is None:
        return
    free = read_map(map_path).walkable
    rows = read_scenario(scenario_path, free)
    # The files run from short routes to long ones.
    chosen = np.unique(np.linspace(0, len(rows.lines) - 1, most_rows).astype(int))
    ends = np.stack([rows.starts[chosen], rows.goals[chosen]])
    results = {style: _run(free, style, ends, sight) for style in STYLES}
    optimal, baseline_seconds = results["astar"]
    for style, (lengths, seconds) in results.items():
        arrived, is_sure = ~np.isnan(lengths), style not in MAY_FAIL
        excess = lengths[arrived].sum() / (optimal[arrived].sum() or np.nan)
        yield Figure(
            f"{name}, {len(chosen)} routes, {style}",
            f"{arrived.mean():4.0%} arrive, {excess:5.2f} x, {seconds:.3f} s",
            f"A* {baseline_seconds:.3f} s",
            "all arrive" if is_sure else "",
            bool((arrived == ~np.isnan(optimal)).all()) if is_sure else None,
        )


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser("./run bench scouts", description=__doc__)
    parser.add_argument("--rows", type=int, default=200, help="of each scenario, evenly spread")
    parser.add_argument("--sight", type=float, default=DEFAULT_SIGHT)
    options = parser.parse_args(arguments)
    warm_up()
    figures = [each for name in SCENARIOS for each in _figures(name, options.rows, options.sight)]
    report("scouts: success, length over the optimum where they arrive, and CPU seconds", figures)


if __name__ == "__main__":
    main(sys.argv[1:])
