"""Strokes that sketch hands to other services."""

import numpy as np
import pytest

from sketchpath.protocol.arrays import pack_floats, unpack_floats
from sketchpath.protocol.messages import Stroke, Summon
from sketchpath.protocol.values import Camera, Tool
from sketchpath.services.common.strokes.camera import SCRIPT_CAMERA
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.sketch.drawings import hand_over
from sketchpath.services.sketch.situation import Moment, Situation
from tests.support.rig import Rig, open_ground


def handed(mode, pixels, camera=SCRIPT_CAMERA, breaks=()):
    world = Rig(open_ground(40, 40), []).world
    points, cameras = pack_floats(pixels), [(0, camera)]
    stroke = Stroke("input", 1, "pen", points, cameras, Tool(mode), breaks=list(breaks))
    return hand_over(Situation(Ground(world), stroke, Moment.of(world, 0), Moment.of(world, 0)))


@pytest.mark.parametrize(
    ("mode", "role"),
    [("shape", "formation"), ("behaviour", "behaviour"), ("waypoints", "behaviour")],
)
def test_slowly_drawn_strokes_stay_apart_when_their_points_are_thinned(mode, role):
    upper, lower = (np.linspace((50, y), (150, y), 200) for y in (50, 150))
    summon, drawing = handed(mode, np.vstack([upper, lower]), breaks=[200])
    assert summon == Summon(role)
    assert [set(unpack_floats(each, 2)[:, 1]) for each in drawing.screen] == [{50}, {150}]


def test_a_sign_keeps_the_part_that_is_drawn_above_the_horizon():
    level = Camera(20, 20, 0, 20, 800, 600, pitch_degrees=10, field_of_view_degrees=50)
    _, drawing = handed("behaviour", np.linspace((400, 400), (400, 0), 20), level)
    assert [len(unpack_floats(each[0], 2)) for each in (drawing.screen, drawing.ground)] == [20, 20]
