"""The recogniser of signs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sketchpath.bench import signs as real
from sketchpath.services.behaviour.authoring.signs import recognise
from sketchpath.services.formation.templates import rotated
from tests.support.formations import star
from tests.support.rig import circle
from tests.support.teaching import arrow, check, wave, x_in_two, x_on

AT = (0, 0)
DRAWN = [
    *(("arrow", arrow(AT, (8, 0), head)) for head in ("barbs", "hook", "apart", "three")),
    ("arrow", arrow(AT, (8, 0), "apart")[::-1]),
    ("arrow", [[(0, 0), (8, 0), (6, 1.2), (6, -1.2), (8, 0)]]),
    ("arrow", [[(0, 0), (8, 0), (6, 1.2)], [(6, -1.2), (8, 0)]]),
    ("arrow", [[(0, 0), (40, 0), (38, 1.2), (40, 0), (38, -1.2)]]),
    ("x", x_on(AT)),
    ("x", x_in_two(AT)),
    ("check", [[(-1, 0), (0, 1), (3, -2.5)]]),
    ("circle", [circle(0, 0, 3, 0.88)]),
    ("circle", [circle(0, 0, 3, 1.3)]),
    ("circle", [circle(0, 0, 3, 2)]),
    ("wander", wave(AT, waves=2)),
    ("wander", wave(AT, waves=5)),
    ("wander", [[(0, 0), (1, 3), (2, 0), (3, 3), (4, 0), (5, 3)]]),
]


def test_real_signs_by_other_writers_are_read_with_arrows_turned_and_stretched(data):
    samples = real.unseen([each for name in real.FILES for each in real.read_samples(data(name))])
    for shape in ("x", "check", "arrow", "circle"):
        right = [real.is_right(sample) for sample in samples if sample.shape == shape]
        assert len(right) >= 60
        assert np.mean(right) >= 0.97, shape


@pytest.mark.parametrize(("shape", "strokes"), DRAWN)
def test_a_sign_is_read_whatever_its_direction_size_and_proportions(shape, strokes):
    chance = np.random.default_rng(0)
    for _ in range(25):
        stretch = chance.uniform(1, 2), chance.choice([-1, 1])
        turned = rotated(np.eye(2), chance.uniform(0, 7)) * stretch
        matrix = rotated(turned, chance.uniform(0, 7)) * chance.uniform(8, 60)
        sign = recognise([np.array(stroke) @ matrix for stroke in strokes])
        assert sign is not None
        assert sign.shape == shape
        if shape == "arrow":
            off = complex(*(sign.pixels[-1] - sign.pixels[0])) / complex(*matrix[0])
            assert abs(np.angle(off, deg=True)) < 5


def test_a_wave_may_begin_and_end_anywhere_in_its_swing():
    along = np.linspace(0, 1, 90)
    for phase in np.linspace(0, 2 * np.pi, 24):
        for waves in (2.25, 2.5, 3):
            stroke = np.column_stack([200 * along, 35 * np.sin(2 * np.pi * waves * along + phase)])
            assert recognise([stroke]).shape == "wander"


@pytest.mark.parametrize("head", [[(672, 16)], [(675, 18), (675, -18), (700, 0)]])
def test_a_long_bowed_arrow_needs_only_a_small_head(head):
    assert recognise([np.array([(0, 0), (350, 25), (700, 0), *head], float)]).shape == "arrow"


def test_a_slip_of_the_pen_beside_a_sign_is_passed_over():
    strokes = [np.array(stroke) * 20 for stroke in check(AT)]
    assert recognise([np.array([(70.0, 5.0)]), *strokes]).shape == "check"


@pytest.mark.parametrize(
    "strokes",
    [
        [],
        [[(0, 0)]],
        [[(0, 0), (9, 2)]],
        [[(0, 0), (9, 0)], [(0, 3), (9, 3)]],
        [[(0, 0), (9, 0)], [(9, -3), (9, 3)]],
        [circle(0, 0, 5, 0.5)],
        [[(3, 0), (0, 0.1), (9, 0.3)]],
        [[(3, 0), (0, 0), (9, 0.2), (4, -0.1)]],
        [[(0, 0), (9, 0.5)], [(0, 0.5), (9, 0)]],
        [[(x, x * x / 4) for x in np.linspace(-5, 7, 40)]],
        star(0, 0, 5),
    ],
)
def test_dots_lines_and_other_figures_are_no_signs(strokes):
    assert recognise([np.array(stroke, float) * 10 for stroke in strokes]) is None


@pytest.mark.slow
def test_most_scribbles_are_no_signs():
    chance = np.random.default_rng(0)
    scribbles = [chance.uniform(0, 100, (chance.integers(8, 30), 2)) for _ in range(200)]
    assert np.mean([recognise([scribble]) is None for scribble in scribbles]) > 0.9


POINTS = st.tuples(st.integers(-50, 50), st.integers(-50, 50))


@pytest.mark.filterwarnings("error")
@given(st.lists(st.lists(POINTS, min_size=1, max_size=8), max_size=5))
def test_any_strokes_get_an_answer_with_a_place(strokes):
    sign = recognise([np.array(stroke, float) for stroke in strokes])
    assert sign is None or (len(sign.pixels) and np.isfinite(sign.pixels).all())


@pytest.mark.slow
def test_most_smooth_curves_are_no_x_check_arrow_or_wave():
    assert real.curves_taken_for_signs() < 0.2
