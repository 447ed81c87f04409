"""`solve` on the MovingAI benchmark, beside lacam0: `./run bench solve --lacam0 PATH`."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sketchpath.bench.report import Figure, find_data, report
from sketchpath.maps.formats import read_map
from sketchpath.maps.scenario import read_agents
from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.errors import JobFailed
from sketchpath.services.planner.mapf.solver import Solution, SolverSettings, solve, warm_up
from sketchpath.services.planner.mapf.validator import Point, checked_cost
from sketchpath.services.planner.mapf.visualizer import parse_steps

REPEATS = 3  # a time is the median of these
LEAST_TARGET_SECONDS, TIMES_LACAM0 = 0.1, 1.5
TARGET_IMPROVE_SECONDS, PEER_LIMIT_SECONDS = 10.0, 20


@dataclass(frozen=True)
class Case:
    """Costs are multiples of the lower bound. The target after improvement is for scenario 1."""

    map_name: str
    agents: int
    improved_cost: float | None = None
    first_cost: float | None = None


CASES = (
    Case("random-32-32-20", 100, 1.074),
    Case("random-32-32-20", 400, 2.67),
    Case("room-64-64-8", 300, 1.61),
    Case("warehouse-10-20-10-2-1", 500, 1.30),
    Case("den520d", 100, 1.001, first_cost=1.05),
    Case("den520d", 1000, 1.02, first_cost=1.05),
    Case("Paris_1_256", 1000, 1.013, first_cost=1.05),
)
OTHER_CASES = (
    Case("maze-32-32-2", 100),
    Case("maze-32-32-2", 300),
    Case("random-64-64-20", 1000),
    Case("room-64-64-8", 1000),
    Case("warehouse-10-20-10-2-1", 1000),
    Case("ost003d", 400),
    Case("ost003d", 1000),
)


class Instance:
    """Runs solvers, and has the validator check and price whatever they answer."""

    def __init__(self, map_path: Path, scenario_path: Path, agents: int) -> None:
        self._files = map_path, scenario_path
        self._free = read_map(map_path).walkable
        self._agents = read_agents(scenario_path, self._free, agents)

    def ours(self, settings: SolverSettings) -> Solution:
        agents = self._agents
        solution = solve(self._free, agents.starts, agents.goals, settings, time.process_time)
        if self._cost([_points(placing) for placing in solution.points]) != solution.sum_of_costs:
            raise AssertionError("the solver and the validator disagree about the cost")
        return solution

    def lacam0(self, binary: Path) -> tuple[float, int] | None:
        """Its own figure for the seconds, which leaves out reading and checking, and the cost."""
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder) / "result.txt"
            options = ["-N", str(len(self._agents.lines)), "-t", str(PEER_LIMIT_SECONDS)]
            files = ["-m", str(self._files[0]), "-i", str(self._files[1]), "-o", str(out)]
            command = [str(binary.resolve()), *files, *options, "--no_dist_table_init"]
            subprocess.run(command, check=True, capture_output=True)
            text = out.read_text()
        facts = dict(line.split("=", 1) for line in text.splitlines() if "=" in line)
        if facts["solved"] != "1":
            return None
        return float(facts["comp_time"]) / 1000, self._cost(parse_steps(text))

    def _cost(self, steps: list[list[Point]]) -> int:
        starts, goals = _points(self._agents.starts), _points(self._agents.goals)
        return checked_cost(self._free, starts, goals, steps)


def _points(array: Ints) -> list[Point]:
    return [(x, y) for x, y in array.tolist()]


def _first_solution(case: Case, instance: Instance, lacam0: Path | None) -> Iterator[Figure]:
    name = f"{case.map_name}, {case.agents}"
    runs = [instance.ours(SolverSettings()) for _ in range(REPEATS)]
    seconds, first = statistics.median(run.seconds for run in runs), runs[0]
    peers = [peer for _ in range(REPEATS) if lacam0 and (peer := instance.lacam0(lacam0))]
    what, measured = f"{name}: first solution ({first.method})", f"{seconds:.3f} s"
    if peers:
        peer_seconds = statistics.median(seconds for seconds, _ in peers)
        limit = max(LEAST_TARGET_SECONDS, TIMES_LACAM0 * peer_seconds)
        baseline = f"lacam0 {peer_seconds:.3f} s"
        yield Figure(what, measured, baseline, f"{limit:.3f} s", seconds <= limit)
    else:
        yield Figure(what, measured, "lacam0 failed" if lacam0 else "")
    baseline = f"lacam0 {peers[0][1] / first.lower_bound:.4f}" if peers else ""
    yield _cost_figure("  its cost", first, baseline, case.first_cost)


def _cost_figure(what: str, solution: Solution, baseline: str, target: float | None) -> Figure:
    cost = solution.sum_of_costs / solution.lower_bound
    if target is None:
        return Figure(what, f"{cost:.4f}", baseline)
    return Figure(what, f"{cost:.4f}", baseline, f"{target}", cost <= target)


def _figures(case: Case, options: argparse.Namespace) -> Iterator[Figure]:
    map_path = find_data(f"movingai/mapf/{case.map_name}.map")
    scenario_path = find_data(f"movingai/mapf/{case.map_name}-random-{options.scenario}.scen")
    if map_path is None or scenario_path is None:
        return
    instance = Instance(map_path, scenario_path, case.agents)
    try:
        yield from _first_solution(case, instance, options.lacam0)
        if options.improve > 0:
            improved = instance.ours(SolverSettings(improve_seconds=options.improve))
            judged = options.scenario == 1 and options.improve == TARGET_IMPROVE_SECONDS
            target = case.improved_cost if judged else None
            yield _cost_figure(f"  cost after {options.improve:g} s", improved, "", target)
    except JobFailed as failure:
        yield Figure(f"{case.map_name}, {case.agents}", str(failure), "", "solved", False)


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(prog="./run bench solve", description=__doc__)
    parser.add_argument("--lacam0", type=Path, help="the path of lacam0's binary")
    parser.add_argument("--scenario", type=int, default=1, help="which random scenario")
    parser.add_argument("--improve", type=float, default=TARGET_IMPROVE_SECONDS, help="seconds")
    parser.add_argument("--others", action="store_true", help="the cases without cost targets")
    options = parser.parse_args(arguments)
    if options.lacam0 is None:
        print("skipped: lacam0 and the time targets, which need --lacam0 PATH")
    elif not options.lacam0.is_file():
        parser.error(f"--lacam0: {options.lacam0} is not a file")
    warm_up(SolverSettings(improve_seconds=options.improve))
    cases = OTHER_CASES if options.others else CASES
    title = f"solve, scenario random-{options.scenario}: CPU seconds, and cost over the lower bound"
    report(title, [figure for case in cases for figure in _figures(case, options)])


if __name__ == "__main__":
    main(sys.argv[1:])
