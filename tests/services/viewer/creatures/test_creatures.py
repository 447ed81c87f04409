import itertools

import numpy as np
import pytest

from sketchpath.protocol.behaviours import ANIMATIONS, Percept
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Camera
from sketchpath.services.common.documents.minds import HOP_CELLS
from sketchpath.services.viewer.features.creatures.fans import rim_of
from sketchpath.services.viewer.features.creatures.feature import CreaturesFeature
from sketchpath.services.viewer.features.creatures.motion import (
    HEADING,
    LIFT,
    WEIGHTS,
    CreatureMotion,
)
from sketchpath.services.viewer.render.accents import Accents
from sketchpath.services.viewer.render.poses import FigurePoses
from tests.services.viewer.conftest import Hand
from tests.support.behaviours import behaviour, cast, does, food, forage, run_to, sees
from tests.support.rig import Rig, open_ground

SIZE = (320, 200)


def rig_of(agents, kinds, *behaviours, **more):
    return Rig(open_ground(24, 24), agents, until=99, kinds=kinds, behaviours=behaviours, **more)


def films(rig, seconds):
    """The first agent's row of motion, at every other tick."""
    motion, poses, rows = CreatureMotion(), FigurePoses(), []
    for tick in range(0, round(40 * seconds), 2):
        run_to(rig, max(tick, 1) / 40)
        poses.update(rig.world, tick)
        motion.update(rig.world, tick, poses, rig.terrain)
        rows.append(motion.rows[0].copy())
    return np.array(rows)


def shown(rows):
    return [ANIMATIONS[n] for n, _ in itertools.groupby(rows[:, WEIGHTS:].argmax(axis=1))]


def picture(state, camera, accents=None, thrifty=False):
    from sketchpath.services.viewer.render import gl
    from sketchpath.services.viewer.render.renderer import Renderer

    renderer = Renderer(thrifty)
    renderer.begin(SIZE)
    renderer.draw_world(state, camera, state.tick, accents)
    assert gl.last_error() == 0
    return np.asarray(renderer.picture()).astype(int)


def test_a_forager_blends_from_walking_to_eating_and_faces_its_food():
    rows = films(rig_of(cast(p=[(2, 2)]), {"p": {}}, forage("p"), props=food((2, 7))), 3.2)
    assert shown(rows) == ["walk", "eat"]
    assert np.abs(np.diff(rows[:, WEIGHTS:], axis=0)).max() < 0.4
    assert rows[-1, HEADING] % (2 * np.pi) == pytest.approx(np.pi / 2, abs=0.02)


def test_a_walker_that_flees_by_flying_is_airborne_and_lands_again():
    flee = behaviour("p", "flee", does("run", sees("d", 3), means="fly", steering="flight"))
    rows = films(rig_of(cast(p=[(12, 12)], d=[(10, 12)]), {"p": {}, "d": {}}, flee), 3.5)
    assert shown(rows) == ["fly", "stand"]
    assert rows[:, LIFT].max() == pytest.approx(HOP_CELLS) and rows[-1, LIFT] < 0.05


def test_a_flier_comes_down_to_sit():
    rows = films(
        rig_of(cast(p=[(9, 9)]), {"p": {"moves": "fly"}}, behaviour("p", "s", does("sit"))), 1
    )
    assert rows[-1, LIFT] == pytest.approx(-2.5)


def test_the_subject_of_a_sentence_rests_and_shows_what_it_was_told():
    wander = behaviour("p", "wander", does("walk", steering="wander"), threshold=90)
    taps = [{"t": 0, "mode": "behaviour", "stroke": [[9, 9]]}] * 2
    script = [*taps, {"t": 0.5, "animation": "sit", "stroke": [[9, 9]]}]
    rig = rig_of(cast(p=[(9, 9)]), {"p": {}}, wander, script=script)
    assert shown(films(rig, 4))[-1] == "sit"
    assert rig.world.positions(160)[0, :2].tolist() == [9, 9]


@pytest.mark.parametrize("body", ["pigeon", "dog", "fish", "figure"])
def test_each_body_looks_different_in_each_animation(gl_context, body):
    from sketchpath.services.viewer.render.renderer import Renderer

    renderer, pictures = Renderer(thrifty=True), []
    renderer.begin(SIZE)
    for animation in ANIMATIONS:
        rig = rig_of(cast(p=[(9, 9)]), {"p": {"body": body}}, behaviour("p", "a", does(animation)))
        run_to(rig, 0.25)
        for ticks in (99, 10):  # after a leap back, the pose is taken at once
            renderer.draw_world(rig.world, Camera(9, 9, 1, 7, *SIZE, 0, 30, 30), ticks)
        pictures.append(np.asarray(renderer.picture()))
    for first, second in itertools.combinations(pictures, 2):
        assert (first != second).any(axis=2).sum() > 30


def test_the_selected_agent_s_mind_is_shown_in_a_panel_and_its_fan_on_the_ground(gl_context):
    flee = behaviour("p", "flee", does("run", sees("p", 3), steering="flight"))
    script = [{"t": 0, "select": [1]}]
    rig = rig_of(cast(p=[(4, 4)]), {"p": {}}, forage("p"), flee, props=food((9, 9)), script=script)
    run_to(rig, 1)
    hand = Hand(state := State(rig.world.snapshot()))
    feature = next(each for each in hand.pointer.features if isinstance(each, CreaturesFeature))
    (sprite,) = feature.layers(layout := hand.pointer.layout)
    panel = sprite.picture
    assert (panel.title, panel.doing, panel.detail) == (
        "p 1",
        "stage 1 of 2: forage",
        "walk to food",
    )
    assert [(want.name, want.is_active) for want in panel.wants] == [
        ("forage", True),
        ("flee", False),
    ]
    assert panel.paint(1).size == (240, panel.height)
    assert feature.covers(layout, sprite.x + 9, sprite.y + 9)
    assert not feature.covers(layout, sprite.x + 9, sprite.y + panel.height + 9)
    camera = Camera(12, 12, 0, 30, *SIZE, 0, 80, 30)
    tinted = picture(state, camera, Accents(features=[feature])) - picture(state, camera)
    assert (tinted[..., 0] > 10).mean() > 0.5


def test_a_fan_s_rim_is_where_the_gap_between_the_edges_is_its_radius():
    rim = rim_of(Percept("target", "food", 3, 90, 90), np.array([10.0, 10.0]), 0.0, 1)
    assert rim[len(rim) // 2] == pytest.approx((10, 14), abs=1e-3)
    assert rim[0] == pytest.approx((11 + 3 / 2**0.5,) * 2, abs=1e-3)
