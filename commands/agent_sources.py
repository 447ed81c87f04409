"""Who takes part in a `run`: agents from a table, a scattered crowd, or a MAPF scenario's."""

import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from msgspec.structs import replace
from typer import Option

from sketchpath.commands.check import read_valid_solution
from sketchpath.commands.export_button import exporting
from sketchpath.commands.flags import with_flags
from sketchpath.protocol._inputs import noting_inputs
from sketchpath.protocol._overwriting import Output, check_outputs
from sketchpath.protocol.errors import BadInput, JobFailed
from sketchpath.protocol.limits import MAX_AGENTS
from sketchpath.protocol.sources import MapOptions
from sketchpath.services.common.runtime.setup import Options
from sketchpath.services.supervisor.children import ProcessTable
from sketchpath.services.supervisor.stack import Stack

if TYPE_CHECKING:
    from sketchpath.exports.trajectories import RunHistory
    from sketchpath.protocol.arrays import Bools, Ints


@dataclass(frozen=True)
class AgentSources:
    table: Path | None = None
    scatter: int | None = None
    scenario: Path | None = None
    count: int | None = None
    solution: Path | None = None


def _option(*names: str, metavar: str, text: str, **limits: Any) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel="Agents", **limits)


def agent_source_flags(
    agents: Annotated[
        Path | None, _option(metavar="FILE.csv", text="Add agents at its columns x and y.")
    ] = None,
    scatter: Annotated[
        int | None, _option(metavar="N", text="Add N on random free cells.", min=1, max=MAX_AGENTS)
    ] = None,
    scen: Annotated[
        Path | None, _option(metavar="FILE", text="Solve this MovingAI scenario, and play that.")
    ] = None,
    count: Annotated[
        int | None, _option("-n", metavar="N", text="Take its first N rows. Default: all.", min=1)
    ] = None,
    solution: Annotated[
        Path | None, _option(metavar="FILE", text="Play this solution of it in place of ours.")
    ] = None,
) -> AgentSources:
    if scen is None and (count or solution):
        raise BadInput(f"{'--solution' if solution else '-n'} needs --scen FILE")
    if scen and (agents or scatter):
        raise BadInput("--scen gives all the agents, so it takes no --agents or --scatter")
    return AgentSources(agents, scatter, scen, count, solution)


takes_agent_sources = with_flags("sources", agent_source_flags)


def play_solution(
    table: ProcessTable,
    map_name: str,
    reading: MapOptions,
    sources: AgentSources,
    options: Options,
    outputs: list[Output],
) -> tuple["RunHistory", list[str]]:
    """Returns the run, and the files that it was made from."""
    from sketchpath.exports.solution import solution_run, write_recording
    from sketchpath.exports.trajectories import RunHistory
    from sketchpath.maps.formats import locate, read_map, users_files
    from sketchpath.protocol.values import TICKS_PER_SECOND

    with noting_inputs() as inputs:
        terrain, until = read_map(locate(map_name), reading), options.until_seconds
    inputs += filter(None, (sources.scenario, sources.solution))
    check_outputs(outputs, inputs)
    last_tick = None if until is None else round(until * TICKS_PER_SECOND)
    start, entries = solution_run(terrain, _paths(terrain.walkable, sources), last_tick)
    if options.window:
        with tempfile.TemporaryDirectory(
            prefix="sketchpath-", ignore_cleanup_errors=True
        ) as folder:
            write_recording(start, entries, recording := Path(folder) / "solution.mcap")
            with (
                Stack(table, Path(folder), replace(options, replay=str(recording))) as stack,
                exporting(table.launcher, options.title, lambda *_: recording) as offer_exports,
            ):
                stack.run(offer_exports)
    return RunHistory(start, entries), users_files(inputs)


def _paths(free: "Bools", sources: AgentSources) -> "Ints":
    assert sources.scenario is not None
    if sources.solution:
        return read_valid_solution(free, sources.scenario, sources.solution, sources.count)[1]
    from sketchpath.maps.scenario import read_agents
    from sketchpath.services.planner.mapf import solver

    agents, settings = (
        read_agents(sources.scenario, free, sources.count),
        solver.SolverSettings("auto", 0),
    )
    solver.warm_up(settings)
    try:
        return solver.solve(free, agents.starts, agents.goals, settings, time.perf_counter).points
    except JobFailed as failure:
        raise JobFailed(f"{sources.scenario}: {failure}") from None
