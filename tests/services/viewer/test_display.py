"""What the window works out before it draws."""

import itertools
import math
import subprocess
import sys

import numpy as np
import pytest

from sketchpath.maps.scenes import load_scene
from sketchpath.protocol import commands
from sketchpath.protocol.messages import Clock, Entry, Health, Stroke, Submit
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Event
from sketchpath.services.common.art import palette
from sketchpath.services.common.runtime.notices import Notices
from sketchpath.services.common.strokes.camera import eye, to_pixels
from sketchpath.services.viewer.input.orbit import OrbitCamera
from sketchpath.services.viewer.pacing import Pacer
from sketchpath.services.viewer.render.debug import held_cells
from sketchpath.services.viewer.render.poses import FigurePoses
from sketchpath.services.viewer.ui import hud
from sketchpath.services.viewer.ui.vitals import Vitals
from sketchpath.services.viewer.ui.waiting import hold_up

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
DEFICIENCIES = {
    "protan": [(0.152, 1.053, -0.205), (0.115, 0.786, 0.099), (-0.004, -0.048, 1.052)],
    "deutan": [(0.367, 0.861, -0.228), (0.280, 0.673, 0.047), (-0.012, 0.043, 0.969)],
    "tritan": [(1.256, -0.077, -0.179), (-0.078, 0.931, 0.148), (0.005, 0.691, 0.304)],
}


def walk(state, *cells):
    steps = [(10 * n, 10 * n + 10, x, y, 0, 0) for n, (x, y) in enumerate(cells)]
    state.plans.extend([0], [np.array(steps, np.int32)], 0)


@pytest.mark.parametrize(("motion", "westward"), [("grid", 39), ("natural", 40)])
def test_a_figure_turns_smoothly_to_where_it_goes_and_keeps_facing_there(field, motion, westward):
    field.motion = motion
    walk(field, *((x, 40) for x in range(47, 43, -1)), *((44, y) for y in range(39, 35, -1)))
    poses, headings = FigurePoses(), []
    for tick in range(140):
        poses.update(field, tick)
        headings.append(poses.headings[0])
    assert math.cos(headings[westward]) == pytest.approx(-1, abs=0.01)
    assert math.sin(headings[-1]) == pytest.approx(-1, abs=0.01)
    assert np.abs(np.diff(headings)).max() < math.radians(20)
    assert np.abs(np.diff(headings[30:])).sum() < math.radians(91)  # the short way round
    assert poses.strides[0] == pytest.approx(0, abs=1e-3)


def test_the_debug_view_follows_the_reservation_rule(field):
    walk(field, (47, 40), (46, 41))

    def held(tick):
        return {(x, y) for x, y in held_cells(field, tick).tolist() if x < 50 and y > 38}

    assert [held(tick) for tick in (2, 9, 12, 20)] == [
        *[{(48, 40), (47, 40)}] * 2,
        {(47, 40), (46, 40), (47, 41), (46, 41)},
        {(46, 41)},
    ]
    assert {(44, 36), (45, 37)} <= set(map(tuple, held_cells(field, 0).tolist()))


@pytest.mark.parametrize("name", ["demo", "highlands", "islands"])
@pytest.mark.parametrize("size", [(1280, 800), (500, 900)])
def test_the_opening_camera_shows_every_agent(name, size):
    stage = load_scene(name)
    rig, positions = OrbitCamera(stage.terrain, size), State(stage.snapshot()).positions(0)
    rig.open_on(positions)
    shares = to_pixels(rig.camera, positions) / size
    assert 0.1 < shares.min() < shares.max() < 0.9


def test_the_pin_of_a_place_below_the_view_is_not_hidden_by_the_toolbar(hand):
    below = hand.session.rig.on_level(np.array([(640.0, 860.0)]))[0, :2]
    hand.session.notices.say("here", hand.now, tuple(below.tolist()))
    layers = hud.message_layers(hand.session, hand.pointer.layout, "")
    (head,) = [each for each in layers if getattr(each[0], "text", "") == "!"]
    assert 600 < head.y < hand.pointer.layout.rows[-1].box.top


@pytest.mark.parametrize("words", [5, 14, 18, 30])
def test_the_hint_never_covers_the_clock(hand, words):
    clock, hint = hud.message_layers(hand.session, hand.pointer.layout, "word " * words)[:2]
    first, second = (each.picture.paint(each.scale) for each in (clock, hint))
    assert hint.x - second.width / 2 >= clock.x + first.width or hint.y >= clock.y + first.height


def test_the_camera_stays_over_the_map_and_out_of_the_hills():
    terrain, random = load_scene("highlands").terrain, np.random.default_rng(0)
    rig = OrbitCamera(terrain, (1280, 800))
    for _ in range(200):
        rig.pan(*random.normal(size=2))
        rig.orbit(*random.normal(size=2) * 40)
        rig.zoom(random.lognormal(0.3, 1), tuple(random.uniform(0, 800, 2)))
        x, y, z = eye(rig.camera)
        assert terrain.contains(rig.camera.x, rig.camera.y)
        assert z > terrain.top_at(x, y) + 1


def test_notices_add_up_name_the_cause_and_pass():
    notices = Notices()
    for agent in (1, 2, 3, 3):
        notices.hear(
            Entry(1, 0, events=[Event("stuck", [agent], reason="fenced off", at=(4, 5))]), 0
        )
    notices.hear(Entry(2, 0, Submit("a", 1, commands.Undo()), "there is nothing to undo"), 0)
    notices.hear(Entry(3, 0, Submit("planner", 1, commands.Propose(b"", b"")), "too late"), 0)
    notices.hear(Entry(4, 0, events=[Event("gesture", [1], "select"), Event("arrived", [7])]), 0)
    assert [(notice.text, notice.event.at) for notice in notices.current(1)] == [
        ("3 agents cannot reach the goal: fenced off", (4, 5)),
        ("There is nothing to undo", None),
        ("1 agent has arrived", None),
    ]
    assert notices.current(10) == []


def test_health_and_latency_are_read_off_the_traffic():
    vitals, order = Vitals(), Submit("sketch", 1, commands.Assign([]), "path")
    vitals.hear(Health("planner.1", "planner", 1, "compiling"), 0)
    assert hold_up(vitals, None, 0).startswith("Compiling the planner")
    vitals.hear(Health("planner.1", "planner", 1, "ready"), 1)
    assert hold_up(vitals, Clock(0, 0, 1), 1) == ""
    assert hold_up(vitals, Clock(0, 0, 1), 9) == "Waiting for the planner to answer"
    vitals.hear(Stroke("input", 1, "window", b"", []), 10)
    vitals.hear(order, 11)
    vitals.hear(Entry(1, 0, order), 13)
    vitals.hear(Entry(2, 0, Submit("planner", 1, commands.Propose(b"", b""))), 16)
    assert vitals.latency_seconds == {"sketch": 1, "simulation": 2, "planner": 3}


def test_software_drawing_leaves_time_for_the_other_services():
    pacer = Pacer(software=True)
    pacer.drew(10.0, 10.03)
    assert pacer.next_frame_at(lively=True, pen_up_at=0) == pytest.approx(10.06)
    assert pacer.next_frame_at(lively=False, pen_up_at=0) >= 10.2
    assert pacer.next_frame_at(lively=True, pen_up_at=10.05) > 10.1


@pytest.mark.parametrize("deficiency", DEFICIENCIES)
def test_colours_that_must_be_told_apart_can_be_without_one_kind_of_cone(deficiency):
    def seen(colour):
        linear = (np.array(colour) / 255) ** 2.2
        return (np.array(DEFICIENCIES[deficiency]) @ linear).clip(0, 1) ** (1 / 2.2) * 255

    grass = (128, 180, 88)
    rings = palette.SELECTED, palette.HIGHLIGHTED, palette.TROUBLE, grass
    for colours in (rings, (palette.AREA, palette.FENCE, grass), palette.KINDS, palette.STAGES):
        for one, other in itertools.combinations(colours, 2):
            assert np.linalg.norm(seen(one) - seen(other)) > 45, (one, other)


@pytest.mark.slow
def test_the_viewer_starts_without_the_slow_libraries():
    code = "import sys, sketchpath.services.viewer.service as _; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sketchpath.services.viewer.core" in loaded
    assert not {"numba", "scipy"} & set(loaded)
