from pathlib import Path

import pytest

from sketchpath import World
from sketchpath.maps.scenes import load_scene
from sketchpath.protocol.arrays import unpack_ints
from sketchpath.protocol.documents import parse_json
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.scene import ACTIONS, scene_from_json
from sketchpath.protocol.stored import contents_of
from tests.support.rig import Rig

SAMPLE = Path(__file__).parent / "every_step.json"
REST = {"name": "rest", "stages": [{"alternatives": [{}]}]}
FURNISHED = Path(__file__).parent / "furnished.json"
GAME = Path(__file__).parent / "game_steps.json"


def test_the_samples_of_format_1_use_every_step():
    scripts = [load_scene(str(sample)).scene.script for sample in (SAMPLE, FURNISHED, GAME)]
    assert {step.actions[0] for script in scripts for step in script} == set(ACTIONS)


def test_the_sample_with_props_behaviours_and_waypoints_plays_as_written():
    stage, document = load_scene(str(FURNISHED)), parse_json(FURNISHED.read_text(), FURNISHED)
    rig = Rig(stage.terrain, **document)
    outcome, world = rig.run(), rig.world
    assert [entry.refusal for entry in rig.journal if entry.refusal] == []
    assert [outcome.end(agent) for agent in (1, 2)] == [(5, 2), (12, 6)]
    assert {key: prop.shape for key, prop in world.props.items()} == {1: "beam", 9: "door"}
    assert contents_of(world.documents)["behaviours"] == []
    assert contents_of(world.documents)["waypoints"].points == [(2, 6), (12, 6), (12, 9)]


def test_the_sample_of_format_1_plays_as_written():
    stage, document = load_scene(str(SAMPLE)), parse_json(SAMPLE.read_text(), SAMPLE)
    rig = Rig(stage.terrain, **document)
    outcome, world = rig.run(), rig.world
    assert [entry.refusal for entry in rig.journal if entry.refusal] == []
    assert outcome.gestures == ["select", "path", "goto", "fence"]
    assert [outcome.end(agent) for agent in (1, 4, 5)] == [(20, 2), (29, 15), (22, 14)]
    assert outcome.end(2)[0] < 15  # it had arrived, so it stayed
    assert outcome.end(3) in {(6.5, 8.5), (6.5, 9.5), (7.5, 8.5), (7.5, 9.5)}
    sizes = {key: len(unpack_ints(fence.cells, 2)) for key, fence in world.fences.items()}
    assert sizes == {2: 9, 3: 5, 4: 3}
    assert world.edits == {(10, 0): True, (20, 15): False}
    assert world.selection.tolist() == [1]


@pytest.mark.parametrize(
    ("step", "complaint"),
    [
        ({"fence": {}}, r"fence: a fence has a loop or a line"),
        ({"fence": {"loop": [[0, 0]], "line": [[0, 0]]}}, r"fence: a fence has a loop or a line"),
        ({"fence": {"cells": [[0, 0, 4096]] * 300}}, r"fence.cells: there can be no more than"),
        ({"fence": {"cells": [[0]]}}, r"fence.cells\[0\]: expected"),
        ({"store": 10}, r"store: expected"),
        ({"order": {"agents": [1]}}, r"order: an order has one of"),
        ({"order": [{"agents": [9], "goal": [1, 1]}]}, r"order\[0\]: there is no agent .* 9"),
        ({"order": {"agents": "all", "goal": [1, 1], "wait": [1]}}, r"order: .* list of agents"),
        ({"order": {"agents": [1], "goal": [1, 1], "progress": []}}, r"order.progress: give a"),
        ({"order": {"agents": [1], "goal": [1, 1], "arrived": [2]}}, r"order.arrived: 2 is not"),
        ({"steer": {"agent": 9}}, r"steer: there is no agent .* 9"),
        ({"place": [{"shape": "pole", "at": [1, 1], "id": 2}] * 2}, r"place: two props .* id 2"),
        ({"place": [{"shape": "tree", "at": [1, 1]}]}, r"place\[0\].shape: invalid"),
        ({"behaviours": [REST | {"kind": "cat"}]}, r"behaviours\[0\]: the kind 'cat' is not"),
        ({"behaviours": [REST, REST]}, r"behaviours\[1\]: its kind already has a 'rest'"),
    ],
)
def test_a_bad_step_is_refused_with_its_place(step, complaint):
    document = {"map": "m", "agents": [{"id": 1, "at": [0, 0]}], "script": [{"t": 0, **step}]}
    with pytest.raises(BadInput, match=rf"s.json: at script\[0\].{complaint}"):
        scene_from_json(document, Path("s.json"))


def test_progress_beyond_the_path_means_its_end():
    order = {"agents": [1], "path": [[0, 0], [0, 5], [5, 5]], "progress": [2**31 - 1]}
    outcome = Rig(["." * 8] * 8, [{"id": 1, "at": [5, 0]}], [{"t": 0, "order": order}]).run()
    assert outcome.end(1) == (5, 5)
    assert outcome.nearest(1, (0, 5)) > 4


def test_the_sample_with_a_games_steps_plays_as_written():
    with World(GAME) as world:
        world.step(20)
        assert (world.teams.tolist(), world.state.speeds.tolist()) == ([1, 2], [5, 2])
        assert (*world.xy[1], round(world.heading[1])) == (12, 8, 90)
