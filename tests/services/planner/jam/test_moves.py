import numpy as np
import pytest

from sketchpath.services.planner.jam.moves import order_of_moves as sliced_moves
from sketchpath.services.planner.jam.moves import warm_up
from sketchpath.services.planner.jam.slices import finish

BUDGET = 2_000_000
STEPS = ((1, 0), (-1, 0), (0, 1), (0, -1))


def order_of_moves(*problem):
    return finish(sliced_moves(*problem))[0]


def points(cells):
    return np.array(list(cells), np.int32).reshape(-1, 2)


def drawn(*rows):
    return np.array([[symbol != "#" for symbol in row] for row in rows])


def block(xs, ys):
    return points((x, y) for x in xs for y in ys)


def satisfied(cells, targets):
    return all(t is None or list(c) in t.tolist() for c, t in zip(cells, targets, strict=True))


def replay(free, starts, targets, moves):
    cells = [tuple(start) for start in starts.tolist()]
    for agent, x, y in moves.tolist():
        assert min(x, y) >= 0 and free[y, x] and (x, y) not in cells
        assert (x - cells[agent][0], y - cells[agent][1]) in STEPS
        cells[agent] = (x, y)
    assert satisfied(cells, targets)


def solved(free, starts, targets, seed=0):
    moves = order_of_moves(free, starts, targets, seed, BUDGET)
    assert moves is not None
    replay(free, starts, targets, moves)
    return moves


def solvable(free, starts, targets):
    """The reference: every placing that single moves can reach."""
    open_cells = {(x, y) for y, x in np.argwhere(free).tolist()}
    waiting = [tuple(map(tuple, starts.tolist()))]
    seen = set(waiting)
    while waiting:
        cells = waiting.pop()
        if satisfied(cells, targets):
            return True
        for agent, (x, y) in enumerate(cells):
            for cell in {(x + dx, y + dy) for dx, dy in STEPS} & open_cells - set(cells):
                after = (*cells[:agent], cell, *cells[agent + 1 :])
                if after not in seen:
                    seen.add(after)
                    waiting.append(after)
    return False


def two_rooms(side, corridor):
    free = np.ones((side, 2 * side + corridor), bool)
    free[:, side : side + corridor] = False
    free[side // 2] = True
    return free


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("shared", [True, False])
def test_groups_pass_head_on_in_a_corridor(shared, seed):
    left, right = block(range(5), range(10)), block(range(27, 32), range(10))
    starts = np.vstack([left, right])
    targets = [right] * 50 + [left] * 50 if shared else [p[None] for p in np.vstack([right, left])]
    solved(two_rooms(10, 12), starts, targets, seed)


@pytest.mark.parametrize("seed", range(5))
def test_agents_pass_at_a_single_bay(seed):
    free = drawn("#########.#####", "...............")
    starts = points([(0, 1), (1, 1), (14, 1)])
    solved(free, starts, [points([cell]) for cell in [(13, 1), (14, 1), (0, 1)]], seed)


@pytest.mark.parametrize("seed", range(5))
def test_agents_reverse_their_order_in_a_dead_end(seed):
    free = drawn("...........", *["#####.#####"] * 5)
    starts = block([5], range(2, 6))
    solved(free, starts, [cell[None] for cell in starts[::-1]], seed)


@pytest.mark.parametrize("seed", range(5))
def test_idle_agents_clear_a_dead_end(seed):
    free = drawn("....########", "............", "....########")
    starts = points([(0, 1), *block(range(6, 12), [1])])
    solved(free, starts, [points([(9, 1)])] + [None] * 6, seed)


@pytest.mark.parametrize("seed", range(5))
def test_one_agent_gets_through_a_dense_crowd(seed):
    cells = np.random.default_rng(seed).permutation(block(range(18), range(18))[1:])
    starts = np.vstack([points([(0, 0)]), cells[:300]])
    moves = solved(np.ones((18, 18), bool), starts, [points([(17, 17)])] + [None] * 300, seed)
    assert len(moves) < 250


def test_a_group_fills_a_target_area_exactly():
    area = block(range(20, 30), range(10))
    solved(np.ones((10, 30), bool), block(range(10), range(10)), [area] * 100)


def test_agents_that_are_not_in_the_way_stay_still():
    starts = points([(0, 0), (3, 0), (3, 2), (5, 2)])
    targets = [points([(6, 0)]), None, None, points([(5, 2)])]
    moves = solved(np.ones((3, 7), bool), starts, targets)
    assert np.bincount(moves[:, 0], minlength=4).tolist() == [6, 1, 0, 0]


def test_nobody_leaves_a_cell_only_to_return_with_nobody_let_by():
    starts = block([5], range(2, 6))
    free = drawn("...........", *["#####.#####"] * 5)
    last_user = {tuple(cell): agent for agent, cell in enumerate(starts.tolist())}
    for agent, x, y in solved(free, starts, [cell[None] for cell in starts[::-1]]).tolist():
        assert last_user.get((x, y)) != agent
        last_user[x, y] = agent


def test_a_full_ring_cannot_turn():
    ring = points([(0, 0), (1, 0), (1, 1), (0, 1)])
    targets = [cell[None] for cell in np.roll(ring, 1, axis=0)]
    assert order_of_moves(np.ones((2, 2), bool), ring, targets, 0, BUDGET) is None


@pytest.mark.parametrize("target", [[(3, 0)], [(2, 0)], [(9, 9)], [], [(1, 0)]])
def test_targets_out_of_reach_or_too_few_give_no_moves(target):
    starts = points([(0, 0), (1, 0)])
    assert order_of_moves(drawn("..#."), starts, [points(target)] * 2, 0, 2**60) is None


def test_a_spent_budget_gives_no_moves():
    assert order_of_moves(drawn("." * 9), points([(0, 0)]), [points([(8, 0)])], 0, 4) is None


def test_nothing_to_do_gives_an_empty_list():
    warm_up()
    assert order_of_moves(drawn(".."), points([]), [], 0, 0).shape == (0, 3)
    assert order_of_moves(drawn(".."), points([(0, 0)]), [None], 0, 0).shape == (0, 3)


def test_the_same_seed_gives_the_same_moves():
    starts = block(range(3), range(3))
    job = two_rooms(4, 3), starts, [block(range(8, 11), range(3))] * 9
    assert np.array_equal(solved(*job, seed=7), solved(*job, seed=7))


@pytest.mark.slow
def test_it_solves_exactly_the_small_puzzles_that_have_a_solution():
    random, verdicts = np.random.default_rng(0), set()
    for seed in range(300):
        free = random.random((3, 4)) < 0.7
        cells = points(np.argwhere(free)[:, ::-1])
        starts, goals = random.permutation(cells)[:3], random.permutation(cells)
        kinds = [None, goals[:2], goals[:1], goals[1:2], goals[2:3], goals[3:4]]
        targets = [kinds[kind] for kind in random.permutation(6)[: len(starts)]]
        moves = order_of_moves(free, starts, targets, seed, 2**60)
        assert (moves is not None) == solvable(free, starts, targets), seed
        verdicts.add(moves is None)
        if moves is not None:
            replay(free, starts, targets, moves)
    assert verdicts == {True, False}


@pytest.mark.parametrize("seed", range(5))
def test_two_files_inside_a_corridor_change_places(seed):
    starts = block(range(8, 28), [4])
    solved(two_rooms(8, 20), starts, [cell[None] for cell in np.roll(starts, 10, axis=0)], seed)


def test_a_search_that_fills_its_memory_starts_again_until_the_budget_is_spent(monkeypatch):
    monkeypatch.setattr("sketchpath.services.planner.jam.lacam.MEMORY_BYTES", 0)
    starts = points([(0, 0), (59, 0)])
    targets = [cell[None] for cell in starts[::-1]]
    assert order_of_moves(drawn("." * 60), starts, targets, 0, 100_000) is None
