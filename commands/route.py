"""`route`: the shortest octile route for every row of a MovingAI scenario."""

import json
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from commands.flags import MapName, reads_a_map
from protocol.errors import BadInput
from protocol.sources import MapOptions


@reads_a_map
def route(
    map_name: MapName,
    scenario: Annotated[Path, Argument(metavar="SCEN", help="A MovingAI .scen file.")],
    reading: MapOptions,
    as_json: Annotated[bool, Option("--json", help="Print the lengths as JSON.")] = False,
    method: Annotated[str, Option(help="jps (jump point search) or astar.")] = "jps",
) -> None:
    """Print the length of the shortest 8-connected route for each row of a scenario."""
    from maps.formats import locate, read_map
    from maps.scenario import read_scenario
    from services.planner.mapf import octile

    if method not in octile.METHODS:
        raise BadInput(f"--method: {method!r} is none of {', '.join(octile.METHODS)}")
    free = read_map(locate(map_name), reading).walkable
    rows = read_scenario(scenario, free)
    octile.warm_up()
    began = time.perf_counter()
    lengths = octile.route_lengths(free, rows.starts, rows.goals, method)
    seconds = time.perf_counter() - began
    if as_json:
        rounded = [None if length is None else round(length, 8) for length in lengths]
        print(json.dumps({"lengths": rounded, "seconds": round(seconds, 6)}))
        return
    for length in lengths:
        print("unreachable" if length is None else f"{length:.8f}")
