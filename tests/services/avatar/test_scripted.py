import msgspec
import numpy as np
import pytest

from sketchpath.bench.avatar_judge import judge, shown
from sketchpath.maps.scenes import load_scene
from sketchpath.protocol.arrays import unpack_ints
from sketchpath.protocol.changes import Cut
from sketchpath.protocol.commands import Pose
from sketchpath.protocol.state import tracks_of
from sketchpath.services.avatar.core import Avatar
from sketchpath.services.common.humanoid.shown import posed
from sketchpath.services.common.humanoid.skeleton import (
    BEND,
    HEADING,
    LEAST,
    MOST,
    RADIANS_PER_TICK,
)
from sketchpath.services.common.motion.shown import lag_ticks
from tests.services.avatar.layouts import humanoids, random_rig
from tests.support.rig import Rig, open_ground

FIELD = open_ground(24, 15)
RANKS = [(1 + n // 4, 5 + n % 4) for n in range(12)]


def beam(x, height, length=30):
    return {"shape": "beam", "at": [x, 7], "turn": 90, "length": length, "height": height}


def steer(seconds, columns, **more):
    return {"t": seconds, "steer": {"agent": 1, "cells": [[x, 7] for x in columns], **more}}


def goal(x):
    return {"t": 0, "order": {"agents": "all", "goal": [x, 7]}}


def poses_of(rig):
    commands = (entry.submit.command for entry in rig.journal if entry.submit)
    return [command for command in commands if isinstance(command, Pose)]


def run_clear(rig, per_tick=1, since=0):
    """The outcome and the last poses shown, none of which may touch anything."""
    outcome = rig.run()
    frames = list(shown(rig.start.snapshot, rig.journal, per_tick))
    assert judge(frames[since * per_tick :]).is_clear
    return outcome, frames[-1][0].keys


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("steered", [False, True])
def test_among_random_props_on_hills_nothing_touches_and_joints_keep_their_limits(seed, steered):
    rig = random_rig(seed, steered, crowd=3)
    run_clear(rig)
    tracks = [keys for pose in poses_of(rig) for keys in tracks_of(pose).values()]
    assert tracks
    for keys in tracks:
        assert ((keys >= LEAST - 1e-9) & (keys <= MOST + 1e-9)).all()
        changes = np.abs(np.diff(keys, axis=0))
        assert (changes[:, 1:] <= changes[:, :1] * RADIANS_PER_TICK[1:] + 1e-9).all()


@pytest.mark.slow
@pytest.mark.parametrize("speed", [1.4, 4])
def test_steered_a_cell_at_a_time_it_passes_the_playground_without_faltering(speed):
    stage, step_ticks = load_scene("playground"), int(np.ceil(40 / speed))
    script = [
        {
            "t": max(n * step_ticks - 4, 0) / 40,
            "steer": {"agent": 1, "cells": [[x, 10], [x + 1, 10]]},
        }
        for n, x in enumerate(range(6, 32))
    ]
    props = msgspec.to_builtins(stage.scene.props)
    rig = Rig(stage.terrain, script=script, props=props, **humanoids([(6, 10)], speed=speed))
    outcome, _ = run_clear(rig)
    assert outcome.end(1) == (32, 10)
    assert outcome.seconds * 40 <= 26 * step_ticks + 6


def test_a_drawn_crowd_ducks_under_a_beam_and_twists_through_a_door():
    rows = ["." * 16 + ("." if y == 7 else "@") + "." * 9 for y in range(15)]
    door = {"shape": "door", "at": [16, 7], "turn": 90, "length": 0.52, "height": 2}
    script = [{"t": 0, "select": "all"}, {"t": 0, "stroke": [[4, 7], [22, 7]]}]
    rig = Rig(rows, script=script, props=[beam(9, 1.4), door], **humanoids(RANKS))
    outcome, last = run_clear(rig)
    assert outcome.agents("arrived") == set(range(1, 13))
    assert min(outcome.end(agent)[0] for agent in range(1, 13)) > 16
    assert np.abs(last[:, BEND]).max() < 0.05


def test_it_goes_round_a_beam_that_is_too_low_after_one_try():
    rig = Rig(FIELD, script=[goal(20)], props=[beam(11, 0.8, 9)], **humanoids([(2, 7)]))
    outcome, _ = run_clear(rig)
    assert outcome.end(1) == (20, 7)
    assert ["no pose" in event.reason for event in outcome.events("rerouted")] == [True]
    assert sum(bool(pose.barred) for pose in poses_of(rig)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("height", [0.3, 1.0])
def test_with_no_way_round_it_is_told_as_stuck(height):
    rig = Rig(FIELD, script=[goal(20)], props=[beam(11.5, height)], **humanoids([(2, 7)]))
    outcome, _ = run_clear(rig)
    assert outcome.agents("stuck") == {1} and outcome.end(1)[0] < 12


def test_one_that_is_steered_at_a_beam_that_is_too_low_walks_up_to_it_and_stays():
    props = [beam(11, 0.8, 3)]
    rig = Rig(FIELD, script=[steer(0, range(3, 14))], props=props, **humanoids([(2, 7)]))
    outcome, _ = run_clear(rig)
    assert outcome.end(1) == (10, 7)
    assert [event.at for event in outcome.events("notice")] == [(11, 7)]


def test_one_that_starts_close_to_a_beam_is_held_to_duck_and_nothing_is_closed():
    rig = Rig(FIELD, script=[steer(1, (6, 7, 8))], props=[beam(5.6, 1.3)], **humanoids([(5, 7)]))
    outcome, _ = run_clear(rig)
    assert outcome.end(1) == (8, 7)
    assert any(len(unpack_ints(pose.held, 4)) for pose in poses_of(rig))
    assert not len(rig.world.barred)


def test_stopped_under_a_beam_it_stays_ducked_and_can_turn_back():
    script = [steer(0, range(3, 9)), steer(3, (7, 6, 5))]
    rig = Rig(FIELD, script=script, props=[beam(8, 1.35)], **humanoids([(2, 7)]))
    rig.run_until(lambda: rig.world.tick >= 60)
    assert posed(rig.world, 110).keys[0, BEND] > 0.5
    outcome, last = run_clear(rig, 2)
    assert outcome.end(1) == (5, 7) and np.cos(last[0, HEADING]) == pytest.approx(-1)


@pytest.mark.parametrize("props", [[], [beam(8, 1.4)]])
def test_it_walks_backwards_facing_the_way_it_came(props):
    script = [steer(0, range(11, 3, -1), backwards=True)]
    rig = Rig(FIELD, script=script, props=props, **humanoids([(12, 7)]))
    outcome, _ = run_clear(rig, 2)
    keys = np.vstack([tracks_of(pose)[1] for pose in poses_of(rig)])
    assert outcome.end(1) == (4, 7) and np.cos(keys[:, HEADING]) == pytest.approx(1)


def test_one_that_starts_or_is_spawned_under_a_beam_is_given_a_pose_that_fits():
    script = [{"t": 1, "spawn": [{"id": 2, "at": [5, 3], "kind": "h"}]}]
    rig = Rig(FIELD, script=script, props=[beam(5, 1.4)], **humanoids([(5, 7)]))
    _, last = run_clear(rig)
    assert len(last) == 2 and (last[:, BEND] != 0).all()


def test_one_that_a_scene_puts_inside_a_pole_is_told_and_walks_out():
    pole = {"shape": "pole", "at": [5, 7], "height": 2}
    rig = Rig(FIELD, script=[goal(12) | {"t": 1}], props=[pole], **humanoids([(5, 7)]))
    outcome, _ = run_clear(rig, since=60 + lag_ticks(rig.world))
    assert outcome.end(1) == (12, 7)
    assert ["no pose fits" in event.reason for event in outcome.events("notice")] == [True]


def test_a_beam_placed_across_its_way_is_ducked_under():
    script = [goal(22), {"t": 1, "place": [beam(14, 1.4)]}]
    rig = Rig(FIELD, script=script, props=[beam(6, 1.6)], **humanoids([(2, 7)]))
    assert run_clear(rig)[0].end(1) == (22, 7)


def test_a_service_that_is_killed_again_and_again_gives_the_same_keys():
    def keys(is_killed):
        rig, lives = random_rig(3, steered=False), 0
        while not rig.world.controls.finished:
            rig.turn()
            if is_killed and len(poses_of(rig)) > lives:
                lives = len(poses_of(rig))
                rig.cores["avatar"] = Avatar(f"avatar.again.{lives}")
        return [(pose.tracks, pose.keys, pose.barred, pose.held) for pose in poses_of(rig)]

    assert len(first := keys(False)) > 3 and keys(True) == first


@pytest.mark.slow
def test_on_the_live_clock_over_a_slow_link_a_crowd_is_never_stopped_for_want_of_poses():
    rig = Rig(
        FIELD,
        script=[goal(18) | {"t": 0.5}],
        props=[beam(4, 1.5)],
        clock="live",
        until=9,
        network=lambda message, role: [0.02 * (role == "avatar")],
        **humanoids(RANKS),
    )
    outcome, _ = run_clear(rig)
    assert outcome.agents("arrived") == set(range(1, 13))
    unasked = [change for entry in rig.journal if not entry.submit for change in entry.changes]
    assert not any(isinstance(change, Cut) for change in unasked)
