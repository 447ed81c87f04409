import copy

import numpy as np
import pytest

from sketchpath.bench.avatar_judge import judge
from sketchpath.protocol import keyframes
from sketchpath.protocol.props import NEAR_CELLS, Prop, capsules
from sketchpath.protocol.state import State
from sketchpath.services.common.humanoid import contact, gait, skeleton
from sketchpath.services.common.humanoid.kinematics import Bodies, body_capsules
from sketchpath.services.common.humanoid.shown import Display, posed, wrapped
from tests.services.avatar.layouts import humanoids, random_bodies
from tests.support.rig import Rig, open_ground

NAMES = [capsule.name for capsule in skeleton.CAPSULES]


def test_no_pose_reaches_a_prop_from_a_step_that_needs_no_keys():
    limbs = body_capsules(random_bodies(np.random.default_rng(0), 5000))
    reach = np.maximum(np.hypot(*limbs[..., :2].T), np.hypot(*limbs[..., 3:5].T)) + limbs[..., 6].T
    assert 1 < reach.max() <= skeleton.REACH < NEAR_CELLS - np.sqrt(0.5)


def test_the_joint_limits_keep_the_arms_apart_and_off_the_chest():
    limbs = body_capsules(random_bodies(np.random.default_rng(1), 5000))
    for pair in (("left_forearm", "right_forearm"), ("left_upper_arm", "left_chest")):
        assert contact.gaps(*(limbs[:, NAMES.index(name)] for name in pair)).min() > 0


def test_at_a_waypoint_it_stands_on_both_feet_at_its_full_height():
    phases = np.pi * np.arange(4)
    bodies = Bodies(np.arange(4), np.zeros((4, 3)), gait.goals(phases), phases, np.zeros(4))
    limbs = body_capsules(bodies)
    feet = limbs[:, [NAMES.index("left_foot"), NAMES.index("right_foot")]]
    assert np.abs(feet[..., 0]).max() < 1e-9
    assert feet[..., 2] - feet[..., 6] == pytest.approx(0, abs=0.01)
    assert (limbs[..., 5] + limbs[..., 6]).max() == pytest.approx(1.75)


def test_each_arm_swings_against_its_leg_without_touching_the_trunk():
    phases = np.linspace(0.1, 2 * np.pi + 0.1, 40)
    bodies = Bodies(np.arange(40), np.zeros((40, 3)), gait.goals(phases), phases, np.zeros(40))
    limbs = body_capsules(bodies)
    elbow, knee = (limbs[:, NAMES.index(name), 3] for name in ("left_upper_arm", "left_thigh"))
    assert (elbow * knee < 0).all()
    assert judge([(bodies, np.zeros((0, 7)))]).own > 0.02


def test_the_check_before_display_agrees_with_the_sampled_one():
    chance = np.random.default_rng(2)
    for _ in range(40):
        body, prop = random_bodies(chance, 1), np.r_[chance.uniform(-0.8, 1.8, 6), 0.05][None]
        if (sampled := judge([(body, prop)]).props) < 0.3 and sampled > 0:
            assert contact.clearances(body, prop)[0] == pytest.approx(sampled, abs=0.002)


@pytest.fixture(scope="module")
def round_a_corner():
    """Plain, then under a beam, then plain again round two corners."""
    cells = [*([x, 2] for x in range(2, 15)), [14, 3], [14, 4], [13, 5], [12, 5]]
    beam = {"shape": "beam", "at": [7, 2], "turn": 90, "height": 1.4}
    script = [{"t": 0, "steer": {"agent": 1, "cells": cells}}]
    rig = Rig(open_ground(16, 8), script=script, props=[beam], **humanoids([(1, 2)]))
    rig.run()
    return rig


@pytest.mark.slow
def test_nothing_jumps_between_key_frames_and_the_plain_walk(round_a_corner):
    state = State(round_a_corner.start.snapshot)
    for entry in round_a_corner.journal:
        state.apply(entry)
    poses = [posed(state, tick) for tick in np.arange(0, state.tick + 40, 0.05)]
    keys, limbs = np.vstack([p.keys for p in poses]), np.vstack([body_capsules(p) for p in poses])
    assert keys[:, skeleton.BEND].max() > 0.8
    x, y, _ = poses[-1].roots[0] - poses[-700].roots[0]
    assert wrapped(keys[-1])[skeleton.HEADING] == pytest.approx(np.arctan2(y, x), abs=0.1)
    assert np.abs(np.diff(limbs, axis=0)).max() < 0.03  # a heel moves 0.025 in this time


def test_a_display_keeps_the_heading_that_the_state_has_forgotten(round_a_corner):
    later = copy.deepcopy(round_a_corner.world)
    later.tick += 200
    state, display = State(later.snapshot()), Display()
    display.update(round_a_corner.world, state.tick - 140)
    for tick in range(state.tick - 130, state.tick, 10):
        last = display.update(round_a_corner.world, tick)
    heading = display.update(state, state.tick + 1).keys[0, skeleton.HEADING]
    assert np.cos(heading) == pytest.approx(np.cos(last.keys[0, skeleton.HEADING]), abs=0.01)
    assert np.cos(heading) < -0.9


@pytest.mark.parametrize("height", [1.6, 3.0])
def test_a_display_eases_into_late_keys_unless_that_would_touch_a_prop(height):
    state = State(Rig(open_ground(5, 5), **humanoids([(2, 2)])).start.snapshot)
    display = Display()
    display.update(state, 0)
    key = gait.goals(np.zeros(1))
    key[0, keyframes.WAIST] = 1.2, 0
    state.poses[1], state.props[1] = key, Prop("beam", (2, 2), turn=90, height=height)
    bodies = display.update(state, 1)
    assert contact.clearances(bodies, capsules(state.props.values(), state.terrain))[0] > 0
    assert (bodies.keys[0, skeleton.BEND] == 1.2) == (height == 1.6)
