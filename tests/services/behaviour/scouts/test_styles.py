"""Each style alone on a map, against plain references."""

import math

import numpy as np
import pytest
from scipy import ndimage

from sketchpath.services.behaviour.scouts.mind import Mind, new_notes, observe_along
from sketchpath.services.behaviour.scouts.survey import CRUMB_TRIPS, Survey
from sketchpath.services.behaviour.scouts.walker import Walker
from sketchpath.services.common.documents.scouting import BLOCKED, COST_PER_CELL, terrain_values
from tests.support.checks import walking_distances
from tests.support.scouts import STYLES, SURE, free_of, maze

CUP = free_of([".......", "..@@@..", "....@..", "....@..", "..@@@..", "......."])


def trip(survey, start, goal, **more):
    width = survey.country.grid.width
    return survey.trip(start[1] * width + start[0], goal[1] * width + goal[0], **more)


def way_of(free, style, start, goal, **more):
    cells = trip(Survey(free, style, **more), start, goal).cells
    return [(cell % free.shape[1], cell // free.shape[1]) for cell in cells.tolist()]


def walker_at(survey, start, goal, sight=1.5):
    grid = survey.country.grid
    mind = Mind(new_notes(start, goal, 0), np.zeros(len(grid.moves), np.uint8), sight)
    observe_along(grid, mind, np.array([start], np.int32))
    walker = Walker(survey.style, survey.country, mind)
    walker.plan()
    return walker


def random_cases(count, trips=6):
    for seed in range(count):
        chance = np.random.default_rng(seed)
        free = chance.random(chance.integers(1, 20, 2)) > chance.uniform(0.05, 0.45)
        if free.any():
            yield free, chance.choice(np.argwhere(free)[:, ::-1], (trips, 2)).tolist()


def legal_length(free, cells):
    y, x = np.divmod(cells, free.shape[1])
    assert free[y, x].all() and free[y[1:], x[:-1]].all() and free[y[:-1], x[1:]].all()
    assert (np.maximum(abs(np.diff(x)), abs(np.diff(y))) == 1).all()
    return np.hypot(np.diff(x), np.diff(y)).sum()


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_every_walk_is_legal_and_ends_and_the_sure_styles_arrive_just_where_a_flood_does(style):
    outcomes = set()
    for free, trips in random_cases(1500 if style == "trace" else 150):
        survey, parts = Survey(free, style), ndimage.label(free)[0]
        for start, goal in trips:
            walked = trip(survey, start, goal)
            length, has_arrived = legal_length(free, walked.cells), walked.length is not None
            assert has_arrived == (walked.cells[-1] == goal[1] * free.shape[1] + goal[0])
            assert walked.length == pytest.approx(length) if has_arrived else walked.reason
            if style in SURE:
                assert has_arrived == (parts[start[1], start[0]] == parts[goal[1], goal[0]])
            outcomes.add(has_arrived)
    assert outcomes == {True, False}


@pytest.mark.parametrize("style", STYLES)
def test_a_walk_in_single_steps_from_the_notes_and_marks_alone_is_the_same_walk(style):
    for free, trips in random_cases(25, trips=2):
        survey = Survey(free, style)
        for start, goal in np.array(trips) @ (1, free.shape[1]):
            whole = walker_at(survey, int(start), int(goal)).walk(10_000).tolist()
            walker, steps = walker_at(survey, int(start), int(goal)), []
            while len(step := walker.walk(1)):
                steps, walker.search = steps + step.tolist(), None
            assert steps == whole


def test_the_three_straight_styles_draw_their_own_lines():
    field, ends = np.ones((3, 7), bool), ((0, 0), (6, 2))
    assert [y for _, y in way_of(field, "straight", *ends)] == [0, 1, 2, 2, 2, 2, 2]
    assert [y for _, y in way_of(field, "bresenham", *ends)] == [0, 0, 1, 1, 1, 2, 2]
    assert way_of(field, "straight-4", *ends)[:6] == [
        (0, 0),
        (1, 0),
        (1, 1),
        (2, 1),
        (2, 2),
        (3, 2),
    ]
    assert way_of(CUP, "straight", (0, 2), (6, 2))[-1] == (3, 2)


def test_avoid_passes_a_rock_clockwise_and_is_caught_by_a_cup():
    rock = free_of([".....", "..@..", "....."])
    assert way_of(rock, "avoid", (0, 1), (4, 1))[:4] == [(0, 1), (1, 1), (1, 2), (2, 2)]
    assert "circle" in trip(Survey(CUP, "avoid"), (0, 2), (6, 2)).reason


def test_avoid_random_depends_on_the_seed_alone():
    ways = [way_of(CUP, "avoid-random", (0, 2), (6, 2), seed=seed) for seed in (1, 1, 2)]
    assert ways[0] == ways[1] != ways[2]


def test_trace_turns_to_the_side_that_the_line_leans_to_and_returns_to_the_line():
    wall = np.ones((11, 13), bool)
    wall[2:9, 6] = False
    for goal, side in ((12, 3), 1), ((12, 7), 9):
        way = way_of(wall, "trace", (0, 5), goal)
        assert (6, side) in way
        assert way[-4:] == way_of(np.ones_like(wall), "bresenham", (0, 5), goal)[-4:]


def test_trace_gives_up_after_one_lap_of_what_encloses_the_goal():
    ring = free_of([".....", ".@@@.", ".@.@.", ".@@@.", "....."])
    assert len(way := way_of(ring, "trace", (0, 2), (2, 2))) == 17 and way[-1] == (0, 2)


def test_the_memory_grid_has_the_lectures_values():
    free = np.ones((6, 8), bool)
    free[4, 2:6] = False
    walker = walker_at(Survey(free, "terrain"), 1 * 8 + 1, 5 * 8 + 5)
    walker.walk(2)
    assert terrain_values(walker.mind.marks).reshape(6, 8)[:, :6].tolist() == [
        [1, 1, 1, 0, 0, 0],
        [1, 2, 1, 1, 0, 0],
        [1, 1, 2, 1, 1, 0],
        [0, 1, 1, 2, 1, 0],
        [0, 0, -1, -1, -1, 0],
        [0, 0, 0, 0, 0, 0],
    ]
    on_the_line = walker_at(Survey(free, "terrain"), 1 * 8 + 1, 5 * 8 + 5).mind.marks
    assert np.flatnonzero(terrain_values(on_the_line) == 3).tolist() == [2 * 8 + 2]


def test_followers_of_breadcrumbs_leave_out_dead_ends_until_the_trail_decays():
    free, ends = maze(3, 9, 9), ((1, 1), (17, 17))
    survey, shortest = Survey(free, "breadcrumbs"), walking_distances(free, 1, 1)[17, 17]
    leader, follower = trip(survey, *ends).length, trip(survey, *ends).length
    assert leader > 1.5 * shortest and follower == pytest.approx(shortest)
    for _ in range(CRUMB_TRIPS):
        trip(survey, (1, 1), (1, 1))
    assert trip(survey, *ends).length == leader


def test_astar_is_optimal_and_logs_the_true_g_and_h_of_each_cell_that_it_closes():
    for free, trips in random_cases(40, trips=1):
        (start, goal), width = trips[0], free.shape[1]
        walked = trip(Survey(free, "astar"), start, goal, most_logged=10_000)
        distances = walking_distances(free, *start)
        if walked.length is not None:
            assert walked.length == pytest.approx(distances[goal[1], goal[0]])
        _, cells, _, g, h = walked.found.log[walked.found.log[:, 0] == 1].T
        wide, tall = abs(cells % width - goal[0]), abs(cells // width - goal[1])
        octile = np.maximum(wide, tall) + (math.sqrt(2) - 1) * np.minimum(wide, tall)
        assert np.allclose(g / COST_PER_CELL, distances.ravel()[cells], atol=0.01)
        assert np.allclose(h / COST_PER_CELL, octile, atol=0.01)
        assert (np.diff(g + h) >= 0).all()


@pytest.mark.parametrize("sight", [1.5, 4.0])
def test_each_step_of_explore_begins_a_shortest_way_over_what_it_has_seen(sight):
    for free, trips in random_cases(14, trips=1):
        (start, goal), width = trips[0], free.shape[1]
        here = start[1] * width + start[0]
        walker = walker_at(Survey(free, "explore"), here, goal[1] * width + goal[0], sight)
        while True:
            believed = (walker.mind.marks & BLOCKED == 0).reshape(free.shape)
            left = walking_distances(believed, *goal).ravel()
            if not len(step := walker.walk(1)):
                break
            cost = legal_length(free, np.array([here, step[0]]))
            assert left[here] == pytest.approx(cost + left[step[0]], abs=0.005)
            here = step[0]
        assert left[here] in (0, math.inf)


@pytest.mark.parametrize("style", ["avoid", "trace", "terrain", "breadcrumbs", "explore"])
def test_what_was_never_in_sight_makes_no_difference(style):
    for free, trips in random_cases(40, trips=1):
        way = way_of(free, style, *trips[0], sight=2.5)
        unvisited = np.ones_like(free)
        unvisited[tuple(np.transpose(way)[::-1])] = False
        unseen = ndimage.distance_transform_edt(unvisited) > 2.5
        assert way_of(free ^ unseen, style, *trips[0], sight=2.5) == way
