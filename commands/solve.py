"""`solve`: standard multi-agent pathfinding on a map and a MovingAI scenario."""

import json
import math
import time
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sketchpath.commands.flags import MapName, reads_a_map
from sketchpath.protocol._inputs import noting_inputs
from sketchpath.protocol._overwriting import Output, check_outputs
from sketchpath.protocol.errors import BadInput, JobFailed
from sketchpath.protocol.files import write_atomically
from sketchpath.protocol.sources import MapOptions

if TYPE_CHECKING:
    from sketchpath.services.planner.mapf.solver import Solution, SolverSettings

NO_FIGURES = dict.fromkeys(["sum_of_costs", "lower_bound", "makespan"])


@reads_a_map
def solve(
    map_name: MapName,
    scenario: Annotated[Path, Argument(metavar="SCEN", help="A MovingAI .scen file.")],
    reading: MapOptions,
    count: Annotated[
        int | None, Option("-n", "--agents", min=1, help="Take the first N rows. Default: all.")
    ] = None,
    out: Annotated[Path | None, Option(help="Write the paths as mapf-visualizer's text.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    time_limit: Annotated[
        float | None,
        Option(help="Seconds for the whole job. Default: 60 for the first solution."),
    ] = None,
    improve: Annotated[float, Option(help="Seconds to spend on lowering the cost.")] = 0.0,
    seed: Annotated[int, Option(help="The same seed gives the same first solution.")] = 0,
    method: Annotated[str, Option(help="auto, cooperative or jam.")] = "auto",
) -> None:
    """Plan collision-free 4-connected paths for the agents of a scenario."""
    from sketchpath.maps.formats import locate, read_map
    from sketchpath.maps.scenario import read_agents
    from sketchpath.services.planner.mapf import solver
    from sketchpath.services.planner.mapf.visualizer import format_steps

    settings = _settings(method, seed, time_limit, improve)
    with noting_inputs() as inputs:
        free = read_map(locate(map_name), reading).walkable
        agents = read_agents(scenario, free, count)
    check_outputs([Output(out, "the paths")] if out else [], inputs)
    with write_atomically(out) if out else nullcontext() as file:
        solver.warm_up(settings)
        began = time.perf_counter()
        try:
            solution = solver.solve(free, agents.starts, agents.goals, settings, time.perf_counter)
        except JobFailed as failure:
            if as_json:
                facts = {"seconds": round(time.perf_counter() - began, 6), "reason": str(failure)}
                print(json.dumps({"solved": False} | facts | NO_FIGURES))
            raise JobFailed(f"{scenario}: {failure}") from None
        if file is not None:
            file.writelines(line.encode() for line in format_steps(solution.points))
    print(_as_json(solution) if as_json else _in_words(solution))


def _settings(method: str, seed: int, time_limit: float | None, improve: float) -> "SolverSettings":
    from sketchpath.services.planner.mapf.solver import METHODS, SolverSettings

    if method not in METHODS:
        raise BadInput(f"--method: {method!r} is none of {', '.join(METHODS)}")
    if not 0 <= improve < math.inf:
        raise BadInput(f"--improve: {improve:g} is not a number of seconds, 0 or more")
    if time_limit is None:
        return SolverSettings(method, seed, improve_seconds=improve)
    if not 0 < time_limit < math.inf:
        raise BadInput(f"--time-limit: {time_limit:g} is not a number of seconds above 0")
    return SolverSettings(method, seed, time_limit, improve, time_limit)


def _as_json(solution: "Solution") -> str:
    return json.dumps(
        {
            "solved": True,
            "seconds": round(solution.seconds, 6),
            "sum_of_costs": solution.sum_of_costs,
            "lower_bound": solution.lower_bound,
            "makespan": solution.makespan,
            "method": solution.method,
        }
    )


def _in_words(solution: "Solution") -> str:
    return (
        f"solved in {solution.seconds:.3f} s by the {solution.method} method: "
        f"sum of costs {solution.sum_of_costs} (lower bound {solution.lower_bound}), "
        f"makespan {solution.makespan}"
    )
