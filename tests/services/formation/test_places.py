"""From strokes to places, and from places to agents."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from sketchpath.protocol.values import INSIDE, OUTLINE
from sketchpath.services.formation.assignment import NO_WISH, assign
from sketchpath.services.formation.figure import DrawnFigure, figure_of, line_of
from sketchpath.services.formation.places import lay_out
from sketchpath.services.formation.room import NoRoom, Room
from sketchpath.services.formation.templates import arrays
from tests.support.formations import disc, letter_h, ring, star
from tests.support.rig import circle

OPEN = Room(np.ones((400, 400), bool))
SHAPES = {"star": star, "ring": ring, "disc": disc, "letter": letter_h}


def placed(strokes, count, room=OPEN, **how):
    return lay_out(figure_of(arrays(strokes), **how), count, room)


def radii(cells):
    return np.hypot(*(cells - 200).T)


def lined_up(stroke, count, room=OPEN):
    return lay_out(
        DrawnFigure([line_of(np.array(stroke, float))]), count, room, np.array([0.0, 0.0])
    )


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_there_is_exactly_one_place_for_each_agent(shape):
    for count in (*range(1, 40), 97, 300, 501, 1234, 10_000):
        cells = placed(shape(200, 200, 15), count).cells
        assert len(cells) == len(np.unique(cells, axis=0)) == count


@pytest.mark.slow
@settings(max_examples=80)
@given(st.integers(0, 10**6), st.integers(1, 900), st.floats(0, 0.5), st.booleans())
def test_any_scribble_on_any_ground_gives_each_agent_a_free_cell(seed, count, blocked, is_line):
    chance = np.random.default_rng(seed)
    room, size = Room(chance.random((60, 70)) >= blocked), chance.choice([1, 10, 90])
    strokes = [
        chance.uniform(0, size, (chance.integers(1, 12), 2)) for _ in range(chance.integers(1, 4))
    ]
    cells = (lined_up(strokes[0], count, room) if is_line else placed(strokes, count, room)).cells
    assert len(cells) == len(np.unique(cells, axis=0)) == count
    assert room.holds(cells).all()


@pytest.mark.parametrize("count", [30, 100, 300, 700])
def test_a_shaky_circle_is_round_evenly_filled_and_as_large_as_drawn(count):
    shaky = np.array(disc(200, 200, 18)[0]) + np.random.default_rng(0).normal(0, 0.3, (48, 2))
    layout = placed([shaky], count)
    assert np.abs(radii(layout.cells[layout.roles == OUTLINE]) - 18).max() < 1.3
    assert radii(layout.cells[layout.roles == INSIDE]).max() < 18
    ground = np.argwhere(np.hypot(*np.mgrid[-200:200, -200:200]) < 18)
    assert KDTree(layout.cells).query(ground)[0].max() <= 1.1 * np.sqrt(len(ground) / count) + 0.5


def test_a_shape_grows_for_many_and_shrinks_for_few():
    assert radii(placed(disc(200, 200, 5), 1000).cells).max() > 17
    assert radii(placed(disc(200, 200, 90), 12).cells).max() < 17


def test_a_ring_keeps_its_hole_and_a_pentagram_has_none():
    assert radii(placed(ring(200, 200, 20), 300).cells).min() > 10
    pentagram = [np.array(star(200, 200, 20)[0])[[0, 4, 8, 2, 6, 0]]]
    assert radii(placed(pentagram, 300).cells).min() < 2


def test_several_parts_share_the_agents():
    cells = placed([*disc(170, 200, 10), *disc(230, 200, 10)], 200).cells
    assert (cells[:, 0] < 182).sum() == pytest.approx(100, abs=5)
    assert (np.abs(cells[:, 0] - 200) > 18).all()


def test_a_nearly_closed_shape_is_filled_and_a_half_open_one_on_request():
    def is_filled(strokes, **how):
        return radii(placed(strokes, 60, **how).cells).min() < 5

    sides = [[(186, 185), (214, 185)], [(215, 186), (215, 214)], [(214, 215), (186, 215)]]
    assert is_filled([circle(200, 200, 15, 0.92)])
    assert is_filled([*sides, [(185, 214), (185, 186)]])
    assert not is_filled([circle(200, 200, 15, 0.7)])
    assert is_filled([circle(200, 200, 15, 0.7)], close=True)


def test_detail_says_how_much_shake_is_kept():
    x = np.linspace(0, 100, 400)
    wavy = [np.column_stack([x, np.sin(x)])]
    smooth, exact = (figure_of(wavy, detail).lines[0][20:-20, 1] for detail in (0, 1))
    assert np.abs(smooth).max() < 0.2 < 0.9 < np.abs(exact).max()


def test_too_little_room_is_said():
    free = np.zeros((400, 400), bool)
    free[197:203, 150:250] = True
    assert placed(disc(200, 200, 15), 300, Room(free)).is_cramped
    with pytest.raises(NoRoom):
        placed(disc(200, 200, 15), 601, Room(free))


@pytest.mark.parametrize("count", [2, 7, 20, 41, 150])
def test_a_line_is_the_same_drawn_backwards(count):
    stroke = [(100, 100), (117.3, 108.5), (140, 104.5)]
    assert (lined_up(stroke, count).cells == lined_up(stroke[::-1], count).cells).all()


def test_a_line_is_even_and_extra_agents_form_ranks_on_their_own_side():
    assert lined_up([(10, 50), (50, 50)], 11).cells.tolist() == [[x, 50] for x in range(10, 51, 4)]
    rows, counts = np.unique(lined_up([(10, 50), (30, 50)], 60).cells[:, 1], return_counts=True)
    assert (rows.tolist(), counts.tolist()) == ([46, 48, 50], [20, 20, 20])


def test_the_assignment_is_the_best_there_is():
    agents, places = np.random.default_rng(1).uniform(0, 50, (2, 7, 2)) * [[[1]], [[3]]]
    costs, rows = cdist(agents, places, "sqeuclidean"), np.arange(7)
    best = min(costs[rows, order].sum() for order in itertools.permutations(rows))
    assert costs[rows, assign(agents, places)].sum() == pytest.approx(best)


@pytest.mark.slow
def test_two_thousand_are_assigned_within_5_percent_of_the_best():
    agents = np.argwhere(np.ones((40, 50))) * 1.5
    places = placed(disc(200, 200, 38), 2000).cells.astype(float)
    costs = cdist(agents - agents.mean(axis=0), places - places.mean(axis=0), "sqeuclidean")
    chosen = assign(agents, places)
    assert len(set(chosen)) == 2000
    assert costs[np.arange(2000), chosen].sum() <= 1.05 * costs[linear_sum_assignment(costs)].sum()


@pytest.mark.parametrize("count", [100, 1500])
def test_those_that_prefer_a_role_get_it(count):
    layout = placed(disc(200, 200, 15), count)
    wishes = np.where(np.arange(count) < 30, OUTLINE, NO_WISH)
    agents = np.random.default_rng(2).uniform(0, 50, (count, 2))
    chosen = assign(agents, layout.cells.astype(float), wishes, layout.roles)
    assert (layout.roles[chosen[:30]] == OUTLINE).all()
