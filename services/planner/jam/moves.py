"""The jam solver as the live planner uses it: an order of single moves on a window of the map."""

from collections.abc import Sequence

import numpy as np

from sketchpath.protocol.arrays import Bools, Ints
from sketchpath.services.planner.jam.crowd import Goals
from sketchpath.services.planner.jam.distances import distance_from, flood, new_tables, new_wave
from sketchpath.services.planner.jam.graph import NOWHERE, JamGrid, grid_of
from sketchpath.services.planner.jam.lacam import SOLVED, UNFINISHED, JamSearch
from sketchpath.services.planner.jam.sequence import single_moves
from sketchpath.services.planner.jam.slices import Sliced, finish

SLICE_AGENT_STEPS, AGENT_STEPS_PER_WORK = 16_000, 4


def order_of_moves(
    free: Bools, starts: Ints, targets: Sequence[Ints | None], seed: int, budget: int
) -> Sliced[Ints | None]:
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
    goals = _goals(grid, cells, targets)
    if goals is None:
        return None
    search = JamSearch(grid.graph, goals, cells, seed, rotations=False)
    outcome = search.run(0)
    while outcome == UNFINISHED and (before := search.work) < budget:
        outcome = search.run(min(SLICE_AGENT_STEPS, budget - before))
        yield (search.work - before) // AGENT_STEPS_PER_WORK
    if outcome != SOLVED:
        return None
    moves = single_moves(search.placings(), goals, len(grid.points))
    return np.column_stack([moves[:, 0], grid.points[moves[:, 1]]])


def warm_up() -> None:
    """Compile the kernels, or load them from the cache."""
    start, target = np.array([[0, 0]], np.int32), np.array([[1, 0]], np.int32)
    finish(order_of_moves(np.ones((1, 2), np.bool_), start, [target], seed=0, budget=10))


def _goals(grid: JamGrid, starts: Ints, targets: Sequence[Ints | None]) -> Goals | None:
    """None if an agent cannot walk to a target, or a set of targets is too small for its agents."""
    distinct = {id(points): points for points in targets}
    row_of = {key: row for row, key in enumerate(distinct)}
    rows = np.array([row_of[id(points)] for points in targets], np.int32)
    tables, wave = new_tables(grid.tiles, len(distinct)), new_wave(grid.tiles)
    room = np.full(len(distinct), len(grid.points))
    for row, points in enumerate(distinct.values()):
        if points is not None:
            cells = np.unique(grid.cells_at(points))
            cells = cells[cells != NOWHERE]
            flood(grid.tiles, cells, tables[row], wave)
            room[row] = len(cells)
    pairs = zip(rows.tolist(), starts.tolist(), strict=True)
    trips = np.array([distance_from(grid.graph, tables, *pair) for pair in pairs], np.int64)
    if (trips == NOWHERE).any() or (np.bincount(rows) > room).any():
        return None
    return Goals(tables, rows, room[rows] > 1, trips)
