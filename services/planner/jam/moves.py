"""The jam solver as the live planner uses it: an order of single moves on a window of the map."""

from collections.abc import Sequence

import numpy as np

from protocol.arrays import Bools, Ints
from services.planner.jam.crowd import Goals
from services.planner.jam.graph import NOWHERE, UNREACHED, Grid, flood, grid_of, new_queue
from services.planner.jam.lacam import SOLVED, JamSearch
from services.planner.jam.sequence import single_moves


def order_of_moves(
    free: Bools, starts: Ints, targets: Sequence[Ints | None], seed: int, budget: int
) -> Ints | None:
    """Rows of (agent, x, y), each a move into an empty neighbouring cell, that satisfy all agents.

    An agent is satisfied on any of its `targets`, or anywhere if that is None. Targets that are
    not free cells are ignored, and agents with the same array share a distance table. `budget` is
    in agent-steps. None if there is no solution, or none within the budget.
    """
    if len(starts) == 0:
        return np.empty((0, 3), np.int32)
    grid = grid_of(free)
    cells = grid.cells_at(starts)
    if (cells == NOWHERE).any() or len(np.unique(cells)) != len(targets):
        raise ValueError("every agent needs a free cell of its own, and an entry in `targets`")
    goals = _goals(grid, targets)
    if not _within_reach(goals, cells):
        return None
    search = JamSearch(grid.graph, goals, cells, seed, rotations=False)
    if search.run(budget) != SOLVED:
        return None
    moves = single_moves(search.placings(), goals)
    return np.column_stack([moves[:, 0], grid.points[moves[:, 1]]])


def warm_up() -> None:
    """Compile the kernels, or load them from the cache."""
    start, target = np.array([[0, 0]], np.int32), np.array([[1, 0]], np.int32)
    order_of_moves(np.ones((1, 2), np.bool_), start, [target], seed=0, budget=10)


def _goals(grid: Grid, targets: Sequence[Ints | None]) -> Goals:
    distinct = {id(points): points for points in targets}
    row_of = {key: row for row, key in enumerate(distinct)}
    tables = np.zeros((len(distinct), len(grid.points)), np.uint16)
    loose, queue = np.ones(len(distinct), np.bool_), new_queue(grid.graph)
    for row, points in enumerate(distinct.values()):
        if points is not None:
            cells = np.unique(grid.cells_at(points))
            cells = cells[cells != NOWHERE]
            flood(grid.graph, cells, tables[row], queue, 0)
            loose[row] = len(cells) > 1
    rows = np.array([row_of[id(points)] for points in targets], np.int32)
    return Goals(tables, rows, loose[rows])


def _within_reach(goals: Goals, starts: Ints) -> bool:
    """Every agent can walk to a target, and no set of targets is too small for its agents."""
    room = np.count_nonzero(goals.tables == 0, axis=1)
    walks = goals.tables[goals.rows, starts]
    return bool((walks != UNREACHED).all() and (np.bincount(goals.rows) <= room).all())
