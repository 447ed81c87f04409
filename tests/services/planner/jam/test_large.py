"""The jam solver for agents of several sizes, beside an exhaustive search."""

import numpy as np
import pytest

from sketchpath.bench.puzzles import Puzzle, mixed_puzzle, puzzle, scrambled_puzzle
from sketchpath.services.common.world.grid import NEVER, OPEN, build_grid
from sketchpath.services.planner.jam.large.problem import Body
from sketchpath.services.planner.jam.large.solver import order_of_large_moves
from sketchpath.services.planner.jam.slices import finish

BUDGET = 2_000_000


def drawn(*rows):
    return np.array([[symbol != "#" for symbol in row] for row in rows])


def bodies_of(known):
    shape = known.walkable.shape
    conditions = np.where(known.walkable, OPEN, NEVER).astype(np.uint8)
    return [
        Body(
            size,
            build_grid(conditions, np.zeros(shape, np.int32), size, 0).moves.reshape(shape),
            y * shape[1] + x,
            goal and np.array([goal[1] * shape[1] + goal[0]], np.int32),
        )
        for size, (x, y), goal in zip(known.sizes, known.starts, known.goals, strict=True)
    ]


def solved(known):
    """The moves, replayed on the way out; None if there are none."""
    moves, _ = finish(order_of_large_moves(bodies_of(known), BUDGET))
    if moves is None:
        return None
    cells = list(known.starts)
    for agent, cell in moves.tolist():
        y, x = divmod(cell, known.walkable.shape[1])
        assert abs(x - cells[agent][0]) + abs(y - cells[agent][1]) == 1
        cells[agent], covers = (x, y), np.pad(~known.walkable, (0, 3), constant_values=1) * 1
        for (x, y), size in zip(cells, known.sizes, strict=True):
            covers[y : y + size, x : x + size] += 1
        assert covers.max() == 1
    assert all(goal in (None, cell) for goal, cell in zip(known.goals, cells, strict=True))
    return moves


@pytest.mark.parametrize("make", [puzzle, mixed_puzzle])
def test_it_agrees_with_an_exhaustive_search(make):
    puzzles = [make(seed) for seed in range(60)]
    verdicts = [known.is_solvable() for known in puzzles]
    assert set(verdicts) == {True, False}
    assert [solved(known) is not None for known in puzzles] == verdicts


@pytest.mark.parametrize("seed", range(6))
def test_it_undoes_random_moves(seed):
    assert solved(scrambled_puzzle(seed)) is not None


@pytest.mark.parametrize(("bay", "is_passable"), [("..", True), (".#", False)])
def test_two_carts_pass_only_where_a_bay_holds_one(bay, is_passable):
    ground = drawn(*["." * 16] * 2, *[f"##{bay}" + "#" * 12] * 2)
    known = Puzzle(ground, [2, 2], [(6, 0), (14, 0)], [(14, 0), (6, 0)])
    assert known.is_solvable() == is_passable
    assert (solved(known) is not None) == is_passable


def test_those_who_are_not_in_the_way_do_not_move():
    starts = [(0, 0), (4, 1), (4, 5), (8, 6)]
    moves = solved(Puzzle(np.ones((8, 12), bool), [3, 1, 2, 1], starts, [(9, 0), None, None, None]))
    assert set(moves[:, 0].tolist()) <= {0, 1}


def test_a_long_search_pauses_often_and_ends_with_its_budget():
    starts = [(3 * number, 0) for number in range(6)]
    known = Puzzle(np.ones((3, 90), bool), [2] * 6, starts, [(80, 0), (60, 1), *[None] * 4])
    slices = list(order_of_large_moves(bodies_of(known), 10_000))
    assert len(slices) > 5
    assert max(slices) <= 5000
    assert finish(order_of_large_moves(bodies_of(known), 10_000))[0] is None
