"""`route`: one agent's route for every row of a MovingAI scenario, the shortest or a scout's."""

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast, get_args

import msgspec
from typer import Argument, Option

from sketchpath.commands.flags import MapName, reads_a_map
from sketchpath.protocol.arrays import Bools
from sketchpath.protocol.documents import convert, parse_json
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_text
from sketchpath.protocol.scene import scene_from_json
from sketchpath.protocol.sources import MapOptions
from sketchpath.protocol.values import Kind, Navigation
from sketchpath.protocol.waypoints import Waypoints, name_of
from sketchpath.services.common.documents.scouting import BY_SEARCH, BY_WAYPOINTS

if TYPE_CHECKING:
    from sketchpath.maps.scenario import Scenario
    from sketchpath.services.behaviour.scouts.survey import Survey

OPTIMAL = ("jps", "astar")
METHODS = tuple(dict.fromkeys([*OPTIMAL, *get_args(Navigation)]))
MOST_TABLED, MOST_LOGGED = 702, 1_000_000  # waypoints A to ZZ; rows of an A*


def _scouting(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel="Scouts")


@reads_a_map
def route(
    map_name: MapName,
    scenario: Annotated[Path, Argument(metavar="SCEN", help="A MovingAI .scen file.")],
    reading: MapOptions,
    as_json: Annotated[bool, Option("--json", help="Print the lengths as JSON.")] = False,
    method: Annotated[
        str, Option(help=f"jps or astar for the shortest; or {', '.join(METHODS[2:])}.")
    ] = "jps",
    sight: Annotated[float, _scouting("CELLS", "How far a scout sees.")] = Kind().sight,
    seed: Annotated[int, _scouting("N", "For avoid-random.")] = 0,
    waypoints: Annotated[
        Path | None, _scouting("FILE", "Waypoints, or a scene with them. Default: automatic.")
    ] = None,
    table: Annotated[bool, _scouting("", "Print the next-hop table.", "--table")] = False,
    steps: Annotated[
        int | None, _scouting("ROW", "Print g, h and their sum at each step of this row's A*.")
    ] = None,
) -> None:
    """Print the length of an 8-connected route for each row of a scenario."""
    from sketchpath.maps.formats import locate, read_map
    from sketchpath.maps.scenario import read_scenario

    _check(method, sight, waypoints is not None, table, steps is not None)
    free = read_map(locate(map_name), reading).walkable
    rows = read_scenario(scenario, free)
    placed = _read_waypoints(waypoints, free) if waypoints else None
    if steps is not None and not 1 <= steps <= len(rows.lines):
        raise BadInput(f"--steps {steps}: {scenario} has {len(rows.lines)} rows, counted from 1")

    def survey() -> "Survey":
        from sketchpath.services.behaviour.scouts.survey import Survey

        return Survey(free, cast(Navigation, method), placed, sight, seed)

    shown = _workings(survey(), rows, table, steps, as_json) if table or steps else {}
    if method in OPTIMAL:
        from sketchpath.services.planner.mapf import octile

        octile.warm_up()
        began = time.perf_counter()
        lengths = octile.route_lengths(free, rows.starts, rows.goals, method)
    else:
        from sketchpath.services.behaviour.scouts.survey import warm_up

        warm_up([cast(Navigation, method)])
        began = time.perf_counter()
        lengths = survey().lengths(rows.starts, rows.goals)
    seconds = time.perf_counter() - began
    if as_json:
        rounded = [None if length is None else round(length, 8) for length in lengths]
        print(json.dumps({"lengths": rounded, "seconds": round(seconds, 6), **shown}))
        return
    for length in lengths:
        print("unreachable" if length is None else f"{length:.8f}")


def _check(method: str, sight: float, has_waypoints: bool, table: bool, steps: bool) -> None:
    if method not in METHODS:
        raise BadInput(f"--method: {method!r} is none of {', '.join(METHODS)}")
    for flag, is_given, methods in (
        ("--waypoints", has_waypoints, BY_WAYPOINTS),
        ("--table", table, BY_WAYPOINTS),
        ("--steps", steps, BY_SEARCH),
    ):
        if is_given and method not in methods:
            raise BadInput(f"{flag}: needs --method {' or '.join(methods)}")
    try:
        msgspec.convert({"sight": sight}, Kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`", "").partition(" - at ")[0]
        raise BadInput(f"--sight {sight}: {cause.lower()}") from None


def _read_waypoints(path: Path, free: Bools) -> Waypoints:
    document = parse_json(read_text(path), path)
    if isinstance(document, dict) and "map" in document:
        placed = scene_from_json(document, path).waypoints
    else:
        placed = convert(document, Waypoints, path, newest_format=1)
    if not (placed and placed.points):
        raise BadInput(f"{path}: has no waypoints")
    for index, (x, y) in enumerate(placed.points):
        is_on_map = 0 <= y < free.shape[0] and 0 <= x < free.shape[1]
        if not (is_on_map and free[y, x]):
            where = "in a wall" if is_on_map else "off the map"
            raise BadInput(f"{path}: at points[{index}]: {name_of(index)} ({x}, {y}) is {where}")
    return placed


def _workings(
    survey: "Survey", rows: "Scenario", table: bool, row: int | None, as_json: bool
) -> dict[str, Any]:
    """The table and the steps, as JSON has them. Without `as_json` they are printed."""
    from sketchpath.services.behaviour.scouts import worksheet

    grid, shown, lines = survey.country.grid, dict[str, Any](), list[str]()
    if table:
        if (count := len(survey.country.network.graph.cells)) > MOST_TABLED:
            raise BadInput(f"--table: there are {count} waypoints; it shows up to {MOST_TABLED}")
        shown["table"] = worksheet.table_of(survey.country.network, grid.width)
        lines += [*worksheet.table_lines(shown["table"]), ""]
    if row:
        start, goal = (int(ends[row - 1] @ (1, grid.width)) for ends in (rows.starts, rows.goals))
        found = survey.trip(start, goal, MOST_LOGGED).found if grid.standable[start] else None
        if found and not found.is_log_whole:
            raise BadInput(f"--steps {row}: that would print over {MOST_LOGGED:,} lines")
        width = grid.width if survey.style == "astar" else None
        shown["steps"] = worksheet.steps_of(found, width) if found else []
        lines += [*worksheet.step_lines(shown["steps"]), ""]
    if not as_json:
        print(*lines, sep="\n")
    return shown
