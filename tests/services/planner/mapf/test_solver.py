from itertools import combinations, count, product

import numpy as np
import pytest
from scipy import ndimage

from sketchpath.maps.formats import read_map
from sketchpath.maps.scenario import read_agents
from sketchpath.protocol.errors import JobFailed
from sketchpath.services.planner.jam.graph import grid_of
from sketchpath.services.planner.mapf.cooperative import CooperativeSearch
from sketchpath.services.planner.mapf.problem import costs_of, new_problem
from sketchpath.services.planner.mapf.solver import METHODS, SolverSettings, solve
from sketchpath.services.planner.mapf.validator import checked_cost

STEPS = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))


def pairs(array):
    return list(map(tuple, np.asarray(array).tolist()))


def drawn(*rows):
    return np.array([[symbol != "#" for symbol in row] for row in rows])


def random_job(seed, side, agents, walls=0.2):
    random = np.random.default_rng(seed)
    parts = ndimage.label(random.random((side, side)) >= walls)[0]
    free = parts == np.bincount(parts[parts > 0]).argmax()
    points = np.argwhere(free)[:, ::-1]
    return free, random.permutation(points)[:agents], random.permutation(points)[:agents]


def solved(free, starts, goals, **settings):
    """The clock gains a millisecond whenever it is read, so no test depends on the machine."""
    ticks = count()
    job = free, np.array(starts, np.int32), np.array(goals, np.int32)
    solution = solve(*job, SolverSettings(**settings), lambda: next(ticks) / 1000)
    cost = checked_cost(free, pairs(starts), pairs(goals), list(map(pairs, solution.points)))
    assert solution.sum_of_costs == cost >= solution.lower_bound
    return solution


def moves_from(free, point):
    x, y = point
    inside = [(x + a, y + b) for a, b in STEPS if 0 <= x + a < free.shape[1]]
    return [(x, y) for x, y in inside if 0 <= y < len(free) and free[y, x]]


def solvable(free, starts, goals):
    """The reference: every placing that legal steps can reach."""
    waiting = [tuple(starts)]
    seen = set(waiting)
    while waiting:
        before = waiting.pop()
        for after in set(product(*(moves_from(free, point) for point in before))) - seen:
            moves = zip(before, after, strict=True)
            swap = any(one == other[::-1] for one, other in combinations(moves, 2))
            if len(set(after)) == len(after) and not swap:
                seen.add(after)
                waiting.append(after)
    return tuple(goals) in seen


def earliest_arrival(free, start, goal, others):
    """The reference: a breadth-first search through time, past the others' [step] -> points."""
    reached, step = {start}, 0
    while goal not in reached or any(goal in placing for placing in others[step:]):
        before, after = (others[min(t, len(others) - 1)] for t in (step, step + 1))
        oncoming = set(zip(after, before, strict=True))
        moves = {(point, target) for point in reached for target in moves_from(free, point)}
        reached = {target for _, target in moves - oncoming if target not in after}
        step += 1
    return step


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(5))
def test_every_method_gives_a_valid_solution(method, seed):
    solved(*random_job(seed, 20, 30), method=method, seed=seed)


def test_the_agent_that_plans_last_arrives_as_early_as_it_can():
    delays = 0
    for seed in range(60):
        free, starts, goals = random_job(seed, 9, 14, walls=0.1)
        grid = grid_of(free)
        problem = new_problem(grid, starts, goals, lambda: None)
        search, waiting = CooperativeSearch(problem, seed), []
        while not search.run(1):
            waiting = np.flatnonzero(search._timetable.costs < 0).tolist()
        last, points = waiting[-1], grid.points[search.placings()]
        others = list(map(pairs, np.delete(points, last, axis=1)))
        expected = earliest_arrival(free, pairs(starts)[last], pairs(goals)[last], others)
        assert costs_of(search.placings())[last] == expected
        delays += expected > problem.shortest[last]
    assert delays > 10


def test_cooperative_search_plans_open_ground_and_the_jam_solver_a_crowd():
    assert solved(*random_job(0, 30, 40)).method == "cooperative"
    assert solved(*random_job(0, 30, 400, walls=0.1)).method == "jam"


def test_an_agent_that_is_shut_out_makes_the_other_plan_again():
    job = drawn("##.###", "......"), [(3, 1), (0, 1)], [(4, 1), (5, 1)]
    solved(*job, method="cooperative")


def test_a_full_ring_turns_at_once():
    ring = [(0, 0), (1, 0), (1, 1), (0, 1)]
    assert solved(drawn("..", ".."), ring, ring[1:] + ring[:1], method="jam").makespan == 1


@pytest.mark.parametrize("method", METHODS)
def test_agents_on_their_goals_cost_nothing(method):
    points = [(0, 0), (2, 0)]
    solution = solved(drawn(".#."), points, points, method=method, improve_seconds=1000)
    assert (solution.sum_of_costs, solution.makespan) == (0, 0)


@pytest.mark.parametrize("agents", [40, 120])
def test_improvement_lowers_the_cost(agents):
    job = random_job(1, 20, agents)
    first, improved = solved(*job), solved(*job, improve_seconds=0.01)
    assert improved.sum_of_costs < first.sum_of_costs


def test_improvement_gives_cooperative_search_the_time_that_it_lacked(monkeypatch):
    monkeypatch.setattr(
        "sketchpath.services.planner.mapf.solver._improved", lambda _, placings, *__: placings
    )
    monkeypatch.setattr("sketchpath.services.planner.mapf.solver.LEAST_WORK", 0)
    job = random_job(0, 40, 330, walls=0.1)
    first, improved = solved(*job), solved(*job, improve_seconds=1)
    assert first.method == "jam" and improved.sum_of_costs < 0.9 * first.sum_of_costs


def test_the_total_limit_cuts_improvement_short():
    solution = solved(*random_job(1, 12, 30), improve_seconds=1000, total_limit_seconds=0.05)
    assert solution.seconds < 0.06


def test_the_seed_decides_the_solution():
    job = random_job(2, 20, 120)
    first, again, other = (solved(*job, seed=seed).points for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.slow
def test_it_solves_exactly_the_small_puzzles_that_have_a_solution():
    verdicts = set()
    for seed in range(40):
        free, starts, goals = random_job(seed, 3, 3, walls=0.3)
        verdicts.add(possible := solvable(free, pairs(starts), pairs(goals)))
        if possible:
            solved(free, starts, goals, improve_seconds=0.002)
        else:
            with pytest.raises(JobFailed, match="cannot get past each other"):
                solved(free, starts, goals)
    assert verdicts == {True, False}


def test_a_goal_behind_walls_is_named():
    with pytest.raises(JobFailed, match=r"start \(1, 0\) of agent 1 from its goal \(3, 0\)"):
        solved(drawn("..#."), [(0, 0), (1, 0)], [(1, 0), (3, 0)])


def test_a_hopeless_pair_is_named_among_many_agents():
    _, starts, goals = random_job(0, 12, 30, walls=0)
    free = drawn(*["." * 12] * 12, "#" * 12, "." * 12)
    pair = [(0, 13), (11, 13)]
    with pytest.raises(JobFailed, match="agents 30, 31 cannot get past each other"):
        solved(free, pairs(starts) + pair, pairs(goals) + pair[::-1])


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_a_search_that_cannot_finish_ends_at_the_time_limit(method):
    line = [(x, 0) for x in range(0, 2000, 100)]
    with pytest.raises(JobFailed, match=r"time limit of 0\.04 s"):
        solved(drawn("." * 2000), line, line[::-1], method=method, first_limit_seconds=0.04)


def test_tables_beyond_the_memory_limit_are_refused(monkeypatch):
    monkeypatch.setattr("sketchpath.services.planner.mapf.problem.TABLE_BYTES", 100)
    with pytest.raises(JobFailed, match="distance tables"):
        solved(*random_job(0, 20, 30))


@pytest.mark.parametrize(
    ("name", "agents", "lower_bound", "highest_cost"),
    [("den520d", 1000, 167_907, 1.05), ("random-32-32-20", 400, 8944, 2.97)],
)
def test_benchmark_instances_are_solved_cheaply(data, name, agents, lower_bound, highest_cost):
    free = read_map(data(f"movingai/mapf/{name}.map")).walkable
    rows = read_agents(data(f"movingai/mapf/{name}-random-1.scen"), free, agents)
    solution = solved(free, rows.starts, rows.goals)
    assert solution.lower_bound == lower_bound
    assert solution.sum_of_costs <= highest_cost * lower_bound
