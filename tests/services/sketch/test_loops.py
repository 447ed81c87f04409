import json

import numpy as np
import pytest

from sketchpath.services.common.strokes.loop_detection import loop_in
from tests.support.cases import sweep
from tests.support.rig import circle

OPEN_SHAPES = ("bracket", "brace", "caret")


@pytest.fixture
def drawings(data):
    lines = map(json.loads, data("strokes/unistroke.jsonl").read_text().splitlines())
    return [(line["label"], np.array(line["strokes"][0], float)[:, :2]) for line in lines]


def share_of_loops(strokes):
    return np.mean([loop_in(stroke) is not None for stroke in strokes])


def test_real_circles_are_loops(drawings):
    assert share_of_loops(stroke for label, stroke in drawings if label == "circle") >= 0.99


@pytest.mark.parametrize("degrees", sweep(range(0, 180, 15), quick=3))
def test_real_circles_squeezed_five_to_one_are_loops(drawings, degrees):
    axis = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    squeeze = np.eye(2) - 0.8 * np.outer(axis, axis)
    circles = [(stroke @ squeeze).round() for label, stroke in drawings if label == "circle"]
    assert share_of_loops(circles) >= 0.95


def test_real_open_shapes_are_not(drawings):
    shapes = [s for label, s in drawings if label == "v" or label.endswith(OPEN_SHAPES)]
    assert len(shapes) == 900
    assert share_of_loops(shapes) < 0.01


@pytest.mark.parametrize(
    "stroke",
    [
        pytest.param([[0, 0], [0, 100], [80, 100], [80, 0]], id="an open U"),
        pytest.param([[0, 0], [50, 0], [100, 0], [0, 0]], id="there and back"),
        pytest.param([[0, 0], [100, 100], [100, 0], [0, 100], [0, 0]], id="a figure eight"),
        pytest.param(circle(0, 0, 50, turns=0.6), id="an arc"),
        pytest.param([[3, 3]] * 9, id="a point"),
    ],
)
def test_these_are_no_loops(stroke):
    assert loop_in(np.array(stroke, float)) is None


def test_a_triangle_given_by_its_corners_alone_is_a_loop():
    assert loop_in(np.array([[0, 0], [100, 0], [40, 90], [0, 0]], float)) == slice(0, 4)
