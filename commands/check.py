"""`check`: validating and scoring any solver's solution."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sketchpath.commands.flags import AsJson, MapName, reads_a_map
from sketchpath.protocol.errors import BadInput, JobFailed
from sketchpath.protocol.sources import MapOptions

if TYPE_CHECKING:
    from sketchpath.maps.scenario import Scenario
    from sketchpath.protocol.arrays import Bools, Ints


@reads_a_map
def check(
    map_name: MapName,
    scenario: Annotated[Path, Argument(metavar="SCEN", help="A MovingAI .scen file.")],
    solution: Annotated[Path, Argument(help="The paths, by step or by agent.")],
    reading: MapOptions,
    count: Annotated[
        int | None, Option("-n", "--agents", min=1, help="Insist on this many agents.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Validate a solution by the standard MAPF rules, and score it."""
    from sketchpath.maps.formats import locate, read_map
    from sketchpath.services.planner.jam.graph import grid_of
    from sketchpath.services.planner.mapf.problem import costs_of, new_problem

    free = read_map(locate(map_name), reading).walkable
    try:
        agents, points = read_valid_solution(free, scenario, solution, count)
    except JobFailed as failure:
        if as_json:
            print(json.dumps({"valid": False, "reason": str(failure)}))
        raise
    grid = grid_of(free)
    costs = costs_of(points[..., 1] * free.shape[1] + points[..., 0])
    bound = new_problem(grid, agents.starts, agents.goals, lambda: None).shortest.sum()
    figures = {
        "agents": len(costs),
        "sum_of_costs": int(costs.sum()),
        "lower_bound": int(bound),
        "makespan": int(costs.max()),
    }
    words = "valid: {agents} agents, sum of costs {sum_of_costs} (lower bound {lower_bound}), "
    words += "makespan {makespan}"
    print(json.dumps({"valid": True} | figures) if as_json else words.format(**figures))


def read_valid_solution(
    free: "Bools", scenario: Path, solution: Path, count: int | None
) -> tuple["Scenario", "Ints"]:
    """The agents, and (x, y) by step and agent. Raises JobFailed with the first broken rule."""
    from sketchpath.maps.scenario import read_agents
    from sketchpath.maps.solutions import read_solution
    from sketchpath.services.planner.mapf.validator import InvalidSolution, checked_cost

    points = read_solution(solution)
    if count not in (None, points.shape[1]):
        raise BadInput(f"{solution}: has {points.shape[1]} agents, but -n asks for {count}")
    agents = read_agents(scenario, free, points.shape[1])
    if (points[0] != agents.starts).any() and (points[0, :, ::-1] == agents.starts).all():
        raise BadInput(
            f"{solution}: step 0: x and y are swapped; a line for each step takes (x, y), "
            "and a line for each agent (row, column)"
        )
    starts, goals, *steps = (
        [(x, y) for x, y in placing.tolist()] for placing in (agents.starts, agents.goals, *points)
    )
    try:
        checked_cost(free, starts, goals, steps)
    except InvalidSolution as error:
        raise JobFailed(f"{solution}: not valid: {error}") from None
    return agents, points
