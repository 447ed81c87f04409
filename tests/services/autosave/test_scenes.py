"""Saved scenes and scripts, opened and played again."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sketchpath.maps.crowds import AddedAgents
from sketchpath.protocol import commands
from sketchpath.protocol.arrays import pack_floats, pack_ints
from sketchpath.protocol.messages import Pen, PenSample
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.stored import contents_of
from sketchpath.protocol.values import TICKS_PER_SECOND, Agent, Camera
from sketchpath.services.autosave.ledger import SaveLedger
from sketchpath.services.autosave.scenes import format_scene, scene_as_played, scene_now
from sketchpath.services.common.strokes.camera import to_pixels
from tests.support.checks import along, passes_in_order
from tests.support.rig import Rig, block_of, circle, open_ground

GROUND = open_ground(50, 30)
EIGHT = [[4, 4], [14, 4], [36, 24], [44, 14], [36, 4], [14, 24], [6, 24]]
ALL = {"t": 0, "select": "all"}


def saved(rig, make=scene_now):
    ledger = SaveLedger(rig.start)
    for entry in rig.journal:
        ledger.enter(entry)
    return json.loads(format_scene(make(ledger, Scene("test"))))


def reopened(rig, make=scene_now, **more):
    again = Rig(rig.terrain, **saved(rig, make), **more)
    assert AddedAgents(again.scene, again.terrain).misfit(again.scene.agents) is None
    return again


def ran(script, until, agents=None, ground=GROUND, **more):
    rig = Rig(ground, agents or block_of(2, 2, 3, 6), script, until=until, **more)
    rig.run()
    return rig


def facts(world):
    orders = [world.orders.get(key) for key in world.agents["order"].tolist()]
    return {
        "agents": [(agent, world.kind_of(slot)) for slot, agent in enumerate(world.ids.tolist())],
        "selection": world.selection.tolist(),
        "groups": world.groups,
        "fences": [(fence.cells, fence.outline, fence.closed) for fence in world.fences.values()],
        "edits": world.edits,
        "orders": [o and (o.route, o.area, o.remainder, o.staging) for o in orders],
        "seed": world.seed,
    }


def test_a_scene_opens_to_all_that_there_was():
    agents = [*block_of(2, 2, 2, 4), {"id": 9, "at": [2, 20], "kind": "cart"}]
    script = [
        {"t": 0, "stroke": circle(30, 20, 3)},
        {"t": 0, "stroke": [[45, 0], [45, 9]], "mode": "fence"},
        {"t": 0, "block": [[20, 10], [21, 10]]},
        {"t": 0, "select": [9]},
        {"t": 0, "store": 4},
        {"t": 0, "stroke": circle(20, 25, 3), "mode": "area"},
        {"t": 0, "select": [1, 2, 3]},
        {"t": 0, "stroke": [[3, 2], [40, 2]], "staging": {"speed_variation": 0.3}},
        {"t": 1, "stroke": circle(30, 2, 3)},
    ]
    rig = ran(script, 2, agents, kinds={"cart": {"speed": 2, "size": 2}}, seed=5)
    again = reopened(rig, until=0)
    again.run_until(lambda: again.world.controls.finished)
    assert facts(again.world) == facts(rig.world)
    assert any(order.remainder for order in again.world.orders.values())
    gaps = again.world.positions(0) - rig.world.positions(rig.world.tick)
    assert np.abs(gaps).max() <= 0.5


def test_on_a_figure_eight_each_goes_on_from_where_it_was():
    rig = ran([{"t": 0, "order": {"agents": "all", "path": EIGHT}}], 15)
    outcome = reopened(rig).run()
    for agent in range(1, 7):
        assert passes_in_order(outcome.tracks[agent], along(EIGHT[4:], 2), within=4)
        assert outcome.nearest(agent, EIGHT[1]) > 8
    assert outcome.have_gathered(range(1, 7), 6, 24)


def test_those_that_have_arrived_stay_and_those_that_wait_wait_only_the_rest():
    slow = {"agents": [2], "goal": [30, 20], "staging": {"delay": 10}}
    rig = ran([{"t": 0, "order": [{"agents": [1], "goal": [8, 2]}, slow]}], 6)
    outcome = reopened(rig).run()
    assert outcome.agents("arrived") == {2}
    assert len(np.unique(outcome.tracks[1][:, 1:3], axis=0)) == 1
    track = outcome.tracks[2]
    assert track[(track[:, 1:3] == track[0, 1:3]).all(axis=1), 0].max() == pytest.approx(4, abs=0.1)


def test_a_spread_crowd_keeps_its_lanes():
    order = {"t": 0, "stroke": [[3, 14], [45, 14]], "staging": {"keep_spread": True}}
    rig = ran([ALL, order], 3, block_of(3, 2, 1, 9, spacing=3))
    again = reopened(rig, until=0)
    again.run_until(lambda: again.world.controls.finished)
    assert np.ptp(again.world.positions(0)[:, 1]) == 24
    assert facts(again.world) == facts(rig.world)


def test_an_agent_on_cleared_ground_is_there_again_even_if_that_has_closed_since():
    script = [
        {"t": 0, "unblock": [[2, 0], [3, 0]]},
        {"t": 0, "spawn": [{"id": 2, "at": [2, 0]}, {"id": 3, "at": [3, 0]}]},
        {"t": 1, "block": [[3, 0]]},
    ]
    rig = ran(script, 1, block_of(0, 0, 1, 1), ["..@@.", "....."])
    again = reopened(rig, until=0)
    again.run_until(lambda: again.world.controls.finished)
    assert again.world.positions(0).tolist() == [[0, 0, 0], [2, 0, 0], [3, 0, 0]]
    assert again.world.edits == rig.world.edits


def test_what_the_script_had_still_to_do_happens_on_time_and_to_the_same_fence():
    fences = [{"t": 0, "fence": {"cells": [[x, 29]]}} for x in (10, 20, 30)]
    later = [{"t": 5, "lift": [3]}, {"t": 5, "order": {"agents": [1, 2], "goal": [9, 9]}}]
    rig = ran([*fences, {"t": 1, "lift": [1]}, {"t": 1, "remove": [2]}, *later], 2)
    again = reopened(rig)
    outcome = again.run()
    assert [step.t for step in again.scene.script[-2:]] == [3, 3]
    assert [fence.cells for fence in again.world.fences.values()] == [pack_ints([20, 29])]
    assert outcome.end(1) == (9, 9)


def test_saving_just_after_a_restart_loses_nothing_that_is_to_be_played_again():
    rig = Rig(GROUND, block_of(2, 2, 1, 1), clock="live")
    rig.run_until(lambda: rig.now > 2, 0.05)
    rig.submit(commands.Assign([commands.Assignment([1], pack_floats([9, 9]))]))
    rig.submit(commands.Restart())
    for make in (scene_now, scene_as_played):
        assert reopened(rig, make).run().end(1) == (9, 9)


@pytest.mark.slow
@settings(max_examples=15)
@given(st.integers(1, 8 * TICKS_PER_SECOND))
def test_a_dense_mixed_crowd_can_be_saved_at_any_moment(tick):
    agents = [*block_of(2, 2, 5, 20), *block_of(2, 8, 2, 2, first_id=50, spacing=2, kind="cart")]
    script = [ALL, {"t": 0, "stroke": [[4, 4], [14, 12], [4, 20]]}]
    kinds = {"cart": {"speed": 3, "size": 2}}
    rig = ran(script, tick / TICKS_PER_SECOND, agents, kinds=kinds)
    assert len(reopened(rig).scene.agents) == 22


def test_a_script_has_no_strokes_and_plays_the_very_same_tracks():
    script = [
        {"t": 0, "stroke": circle(3, 2.5, 3)},
        {"t": 0, "stroke": [[3, 2], [20, 5.3], [44, 5.7]], "staging": {"stagger": 2}},
        {"t": 1, "stroke": [[24, 5], [26, 12], [32, 12], [34, 5.5]]},
        {"t": 2, "stroke": [[15, 0], [15, 8]], "mode": "fence"},
        {"t": 3, "undo": True},
        {"t": 4, "stroke": circle(39, 5.5, 2)},
        {"t": 5, "redo": True},
    ]
    first = (rig := Rig(GROUND, block_of(2, 2, 3, 6), script)).run()
    assert first.gestures == ["select", "path", "edit", "fence", "delete"]
    assert "stroke" not in json.dumps(saved(rig, scene_as_played))
    second = reopened(rig, scene_as_played).run()
    assert all(np.array_equal(first.tracks[agent], second.tracks[agent]) for agent in range(1, 7))


def test_what_was_drawn_under_a_tilted_camera_plays_again_without_it():
    camera = Camera(25, 15, 0, 60, 1280, 800, 130, 40, 45)
    rig = Rig(GROUND, block_of(2, 2, 1, 1), [ALL], clock="live")
    rig.run_until(lambda: rig.now > 1, 0.05)
    line = along([[2, 2], [20, 20], [40, 6]], 1)
    pixels = to_pixels(camera, np.column_stack([line, np.zeros(len(line))])).tolist()
    samples = [PenSample(x, y, 0, n < len(line)) for n, (x, y) in enumerate(pixels, start=1)]
    rig.publish(Pen("window", camera, samples))
    rig.run_until(lambda: rig.world.orders)
    outcome = reopened(rig, scene_as_played).run()
    assert passes_in_order(outcome.tracks[1], line, within=2)


def test_what_a_client_may_send_but_a_scene_may_not_hold_is_left_out():
    rig = Rig(GROUND, block_of(2, 2, 2, 2), clock="live")
    for command in (
        commands.Select([1, 77]),
        commands.Remove([2]),
        commands.Spawn([Agent(2, (9, 9))]),
        commands.Block(pack_ints([[-1, 0], [7, 7]])),
        commands.Assign([commands.Assignment([2, 78], pack_floats([[9, 9], [3e30, 9]]))]),
        commands.Lift([5]),
    ):
        rig.submit(command)
    again = reopened(rig, scene_as_played)
    again.run_until(lambda: again.world.controls.finished)
    assert facts(again.world) == facts(rig.world)


@pytest.mark.parametrize("make", [scene_now, scene_as_played])
def test_props_behaviours_waypoints_and_steering_are_saved(make):
    sit = {"name": "sit", "stages": [{"alternatives": [{"action": {"animation": "sit"}}]}]}
    script = [
        {"t": 0, "steer": {"agent": 1, "cells": [[1, 2], [0, 3]]}},
        {"t": 1, "place": [{"shape": "door", "at": [9.5, 9], "turn": 30}]},
        {"t": 1, "unplace": [1]},
        {"t": 1, "behaviours": [sit, sit | {"name": "perch", "icon": [[[0, 0], [1, 1]]]}]},
        {"t": 1, "waypoints": {"points": [[5, 5], [9, 5]], "one_way": [["A", "B"]]}},
        {"t": 2, "behaviours": []},
        {"t": 2, "undo": True},
    ]
    rig = ran(script, 3, props=[{"shape": "pole", "at": [20, 20]}], behaviours=[sit])
    again = reopened(rig, make, until=3)
    assert again.run().end(1) == (0, 3)
    assert [prop.shape for prop in again.world.props.values()] == ["door"]
    assert again.world.props == rig.world.props
    kept = contents_of(again.world.documents)
    assert kept == contents_of(rig.world.documents)
    assert [behaviour.name for behaviour in kept["behaviours"]] == ["sit", "perch"]
