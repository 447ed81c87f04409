"""`solve`: standard multi-agent pathfinding, from arrays to arrays."""

import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.engine.grids import walkable_of
from sketchpath.protocol._arguments import duration, numbers, typed
from sketchpath.protocol.arrays import Bools, Ints
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.limits import MAX_AGENTS, MAX_SECONDS
from sketchpath.services.planner.mapf import solver


@dataclass(frozen=True, eq=False)
class Solved:
    paths: Ints  # [agent, step] is (x, y); an agent that has arrived stays on its goal
    sum_of_costs: int
    lower_bound: int  # the sum of the shortest paths, each with the map to itself
    makespan: int
    method: str  # which found the first solution
    seconds: float


def solve(
    walkable: ArrayLike,
    starts: ArrayLike,
    goals: ArrayLike,
    improve: float = 0,
    seed: int = 0,
    *,
    time_limit: float | None = None,
    method: str = "auto",
) -> Solved:
    """Collision-free 4-connected paths on a map indexed [y, x], between cells given as (x, y).

    `improve` is the seconds to spend on lowering the cost. `time_limit` is for the whole job;
    without it, the first solution may take 60 s. Raises JobFailed, with the reason, if there is
    no solution or none was found in time.
    """
    free = walkable_of(walkable)
    firsts, lasts = _cells(starts, "starts", free), _cells(goals, "goals", free)
    if len(firsts) != len(lasts):
        raise BadInput(f"goals: there are {len(lasts)} for {len(firsts)} starts")
    if typed(method, str, "method") not in solver.METHODS:
        raise BadInput(f"method: {method!r} is none of {', '.join(solver.METHODS)}")
    seed, improve = typed(seed, int, "seed"), duration(improve, "improve", MAX_SECONDS)
    settings = solver.SolverSettings(str(method), seed, improve_seconds=improve)
    if time_limit is not None:
        limit = duration(time_limit, "time_limit", MAX_SECONDS)
        settings = solver.SolverSettings(str(method), seed, limit, improve, limit)
    if not len(firsts):
        return Solved(np.zeros((0, 1, 2), np.int32), 0, 0, 0, settings.method, 0.0)
    solver.warm_up(settings)  # so that compiling does not count against the time limit
    found = solver.solve(free, firsts, lasts, settings, time.perf_counter)
    paths, costs = found.points.swapaxes(0, 1).copy(), (found.sum_of_costs, found.lower_bound)
    return Solved(paths, *costs, found.makespan, found.method, found.seconds)


def _cells(given: ArrayLike, what: str, free: Bools) -> Ints:
    try:
        found = numbers(given)
    except (ValueError, TypeError, OverflowError):
        found = np.zeros(1)
    if not found.size:
        return np.zeros((0, 2), np.int32)
    if found.shape[1:] != (2,) or len(found) > MAX_AGENTS or (found != np.floor(found)).any():
        raise BadInput(f"{what}: give up to {MAX_AGENTS} cells, each two whole numbers (x, y)")

    def refuse(wrong: Bools | np.bool_, cause: str) -> None:
        if wrong.any():
            x, y = found[agent := int(wrong.argmax())]
            raise BadInput(f"{what}[{agent}]: the cell ({x:g}, {y:g}) {cause}")

    height, width = free.shape
    refuse(((found < 0) | (found >= (width, height))).any(1), f"is off the {width} x {height} map")
    cells, repeated = np.array(found, np.int32, order="C"), np.ones(len(found), np.bool_)
    refuse(~free[cells[:, 1], cells[:, 0]], "is not walkable; cells are (x, y), and the map [y, x]")
    repeated[np.unique(cells, axis=0, return_index=True)[1]] = False
    refuse(repeated, "is also an earlier agent's")
    return cells
