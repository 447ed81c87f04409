"""`solve`: a first solution by Cooperative A* or the jam solver, then improvement.

The searches run in slices of work. The clock is read between slices and only ever stops a search,
so the first solution depends on nothing but the instance and the seed.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sketchpath.protocol.arrays import Bools, Ints
from sketchpath.protocol.errors import JobFailed
from sketchpath.services.planner.jam.crowd import Goals
from sketchpath.services.planner.jam.graph import grid_of
from sketchpath.services.planner.jam.lacam import IMPOSSIBLE, UNFINISHED, JamSearch
from sketchpath.services.planner.mapf.cooperative import CooperativeSearch
from sketchpath.services.planner.mapf.holds import new_holds, repacked
from sketchpath.services.planner.mapf.improvement import Improver
from sketchpath.services.planner.mapf.problem import Problem, costs_of, new_problem

SLICE_WORK = 100_000  # some 20 ms
JAM_SLICE_WORK = 10_000  # smaller, since an agent-step in a corridor looks along all of it
# Cooperative A* may expand a state for so many entries of the distance tables, or else LEAST_WORK.
ENTRIES_PER_WORK = 12
LEAST_WORK = 160_000
CHECKS = 16  # of whether it is on course to finish within that
# When the jam solver takes so many times the longest trip, the worst-off agents are tried alone.
DRAGGING_TRIPS = 16
SUSPECTS = (2, 3, 4)
# Of the time for improvement, Cooperative A* may have this much to replace the jam solver's paths.
SECOND_TRY_SHARE = 0.5
STALLED_AT = 2  # times the work at which it last had more agents planned than ever

Clock = Callable[[], float]


@dataclass(frozen=True)
class SolverSettings:
    method: str = "auto"
    seed: int = 0
    first_limit_seconds: float = 60.0  # for the first solution
    improve_seconds: float = 0.0
    total_limit_seconds: float = math.inf


@dataclass(frozen=True)
class Solution:
    points: Ints  # [step, agent] -> (x, y)
    sum_of_costs: int
    lower_bound: int
    method: str  # which found the first solution
    seconds: float

    @property
    def makespan(self) -> int:
        return len(self.points) - 1


@dataclass(frozen=True)
class Deadline:
    clock: Clock
    began: float
    seconds: float

    def has_passed(self) -> bool:
        return self.clock() - self.began >= self.seconds

    def check(self) -> None:
        if self.has_passed():
            raise JobFailed(f"no solution found within the time limit of {self.seconds:g} s")


def solve(
    free: Bools, starts: Ints, goals: Ints, settings: SolverSettings, clock: Clock
) -> Solution:
    """Starts are distinct free points, and so are goals. Raises JobFailed with the reason."""
    began = clock()
    limit = min(settings.first_limit_seconds, settings.total_limit_seconds)
    deadline = Deadline(clock, began, limit)
    grid = grid_of(free)
    problem = new_problem(grid, starts, goals, deadline.check)
    for method in METHODS[settings.method]:
        placings = method.search(problem, settings.seed, deadline)
        if placings is not None:
            break
    assert placings is not None, "the last of every list of methods solves or raises"
    if settings.improve_seconds > 0:
        now = clock()
        seconds = min(settings.improve_seconds, settings.total_limit_seconds - (now - began))
        if method is JAM and settings.method == "auto":
            second_try = Deadline(clock, now, seconds * SECOND_TRY_SHARE)
            placings = _cooperative_if_cheaper(problem, placings, settings.seed + 1, second_try)
        placings = _improved(problem, placings, settings.seed, Deadline(clock, now, seconds))
    cost, lower_bound = int(costs_of(placings).sum()), int(problem.shortest.sum())
    return Solution(grid.points[placings], cost, lower_bound, method.name, clock() - began)


def warm_up(settings: SolverSettings) -> None:
    """Compile the kernels that these settings need, or load them from the cache."""
    ends = np.array([[0, 0], [1, 1]], np.int32)
    problem = new_problem(grid_of(np.ones((2, 2), np.bool_)), ends, ends[::-1], lambda: None)
    for method in METHODS[settings.method]:
        placings = method.search(problem, 0, Deadline(lambda: 0.0, 0.0, math.inf))
    assert placings is not None
    repacked(new_holds(cells=1))
    if settings.improve_seconds > 0:
        Improver(problem, placings, 0).run(SLICE_WORK // 100)


def _cooperative_while_cheap(problem: Problem, seed: int, deadline: Deadline) -> Ints | None:
    """None as soon as the crowd is seen to make Cooperative A* slow."""
    entries = len(problem.starts) * int(np.count_nonzero(problem.graph.degrees))
    budget = max(LEAST_WORK, entries // ENTRIES_PER_WORK)
    search, work = CooperativeSearch(problem, seed), budget // CHECKS
    while not search.run(min(work, SLICE_WORK)):
        deadline.check()
        # Later agents have longer trips through fuller tables: work grows at least quadratically.
        if search.work > max(2 * work, budget * search.progress**2):
            return None
    return search.placings()


def _cooperative(problem: Problem, seed: int, deadline: Deadline) -> Ints:
    search = CooperativeSearch(problem, seed)
    while not search.run(SLICE_WORK):
        deadline.check()
    return search.placings()


def _jam(problem: Problem, seed: int, deadline: Deadline) -> Ints:
    search = JamSearch(problem.graph, problem.as_jam_goals(), problem.starts, seed, rotations=True)
    next_trial = len(problem.starts) * int(problem.shortest.max()) * DRAGGING_TRIPS
    while (outcome := search.run(JAM_SLICE_WORK)) == UNFINISHED:
        deadline.check()
        if search.work >= next_trial:
            next_trial = 2 * search.work
            _try_suspects_alone(problem, search, seed, deadline)
    if outcome == IMPOSSIBLE:
        raise JobFailed("no solution: the agents cannot get past each other, in any order of moves")
    return search.placings()


def _try_suspects_alone(problem: Problem, search: JamSearch, seed: int, deadline: Deadline) -> None:
    """A few agents that block each other even with the map to themselves prove the job hopeless.

    The whole search would find that out only after trying every placing of all the others too.
    """
    steps_astray = (search.placings() != problem.goals).sum(axis=0)
    worst_first = np.argsort(-steps_astray, kind="stable").astype(np.int32)
    for suspects in (np.sort(worst_first[:size]) for size in SUSPECTS if size < len(worst_first)):
        loose = np.zeros(len(suspects), np.bool_)
        goals = Goals(problem.tables, suspects, loose, problem.shortest[suspects])
        alone = JamSearch(problem.graph, goals, problem.starts[suspects], seed, rotations=True)
        work = search.work // (2 * len(SUSPECTS))
        while (outcome := alone.run(JAM_SLICE_WORK)) == UNFINISHED and alone.work < work:
            deadline.check()
        if outcome == IMPOSSIBLE:
            names = ", ".join(map(str, suspects.tolist()))
            raise JobFailed(f"no solution: agents {names} cannot get past each other")


def _cooperative_if_cheaper(
    problem: Problem, placings: Ints, seed: int, deadline: Deadline
) -> Ints:
    """Where Cooperative A* is slow but gets through, it beats as long a time of improving."""
    search, best_progress, work_at_best = CooperativeSearch(problem, seed), 0.0, 0
    while not search.run(SLICE_WORK):
        if search.progress > best_progress:
            best_progress, work_at_best = search.progress, search.work
        if deadline.has_passed() or search.work > STALLED_AT * work_at_best:
            return placings
    return min(placings, search.placings(), key=lambda steps: int(costs_of(steps).sum()))


def _improved(problem: Problem, placings: Ints, seed: int, deadline: Deadline) -> Ints:
    improver, lower_bound = Improver(problem, placings, seed), problem.shortest.sum()
    while improver.cost > lower_bound and not deadline.has_passed():
        improver.run(SLICE_WORK)
    return improver.placings()


@dataclass(frozen=True)
class Method:
    name: str
    search: Callable[[Problem, int, Deadline], Ints | None]


JAM = Method("jam", _jam)
# What `--method` may be, and what is then tried, in order.
METHODS = {
    "auto": (Method("cooperative", _cooperative_while_cheap), JAM),
    "cooperative": (Method("cooperative", _cooperative),),
    "jam": (JAM,),
}
