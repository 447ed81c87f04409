"""Cameras, colours and a mesh's own axes, on their way into videos and glTF."""

import json

import av
import numpy as np
import pygltflib
import pytest
from scipy.spatial.transform import Rotation

from sketchpath.exports.trajectories import write_run
from sketchpath.maps.formats import read_map
from sketchpath.maps.scenes import load_scene
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.sources import MapOptions
from sketchpath.protocol.values import Kind
from sketchpath.services.common.art import palette
from sketchpath.services.common.art.dyes import NAMED, colours_of
from tests.exports.test_gltf import assert_valid, keys, values
from tests.maps.test_mesh import save, yard
from tests.support.rig import play

LOW = {"distance": 12, "yaw": 350, "pitch": 4}
CAMERAS = [
    {
        "name": "low",
        "keys": [LOW | {"t": 1, "at": [4, 6]}, LOW | {"t": 3, "at": [12, 6], "yaw": 10}],
    },
    {"name": "chase", "follow": [1]},
]
KINDS = {"red": {}, "guard": {"colour": "#00ff80"}}
AGENTS = [{"id": 1, "at": [2, 6], "kind": "red"}, {"id": 2, "at": [2, 8], "kind": "guard"}]
SCRIPT = [
    {"t": 0, "select": "all"},
    {"t": 0, "order": {"agents": "all", "path": [[3, 7], [20, 7]]}},
]


@pytest.fixture(scope="module")
def shot(tmp_path_factory):
    ground = ["W" * 24] * 2 + ["." * 24] * 12
    outcome = play(ground, AGENTS, SCRIPT, kinds=KINDS, cameras=CAMERAS)
    write_run(outcome.history, folder := tmp_path_factory.mktemp("shot"))
    return folder


def test_a_kind_has_its_own_colour_or_that_of_its_name_or_a_free_one():
    kinds = {"": Kind(), "BlueArmy": Kind(), "red": Kind(colour="#102030"), "tired": Kind()}
    assert colours_of(kinds) == [palette.KINDS[1], NAMED["blue"], (16, 32, 48), palette.KINDS[2]]


def test_gltf_has_a_parent_and_a_material_for_each_kind_and_water_of_its_own(export, shot):
    file = pygltflib.GLTF2.load(export("a.glb", source=shot))
    nodes = {node.name: node for node in file.nodes}
    assert [file.nodes[child].name for child in nodes["guard"].children] == ["agent_2"]
    material = file.materials[file.meshes[nodes["agent_2"].mesh].primitives[0].material]
    assert material.name == "guard"
    assert material.pbrMetallicRoughness.baseColorFactor == pytest.approx(
        [0, 1, 0.216, 1], abs=1e-3
    )
    water = values(file, file.meshes[nodes["water"].mesh].primitives[0].attributes.POSITION)
    assert (water[:, 2].min(), water[:, 2].max()) == (-0.5, 1.5)


def test_a_gltf_camera_eases_between_its_keys_and_turns_the_short_way(export, shot):
    file = pygltflib.GLTF2.load(export("a.glb", source=shot))
    eyes, turns = keys(file, "low", "translation"), keys(file, "low", "rotation")
    looks = Rotation.from_quat(turns[:, 1:]).apply([0, 0, -1])
    targets = eyes[:, 1:] + 12 * looks
    assert targets[[0, -1]][:, [0, 2]] == pytest.approx(np.array([(4, 6), (12, 6)]), abs=1e-3)
    assert looks[:, 2].max() < -0.95
    speeds = np.diff(targets[1:-1, 0]) / np.diff(eyes[1:-1, 0])
    assert max(speeds[0], speeds[-1]) < speeds.max() / 10


def test_a_camera_follows_its_agents(export, shot):
    file = pygltflib.GLTF2.load(export("a.glb", "--camera", "chase", source=shot))
    eyes, walk = keys(file, "chase", "translation"), keys(file, "agent_1", "translation")
    assert np.abs(eyes[:, 1] - np.interp(eyes[:, 0], walk[:, 0], walk[:, 1])).max() < 2
    assert file.cameras[0].name == "chase"


def test_from_leaves_out_what_is_earlier(export, shot):
    whole, late = (
        np.loadtxt(export("a.csv", *flags, source=shot), delimiter=",", skiprows=1)
        for flags in ((), ("--from", 2))
    )
    assert late[:, :6] == pytest.approx(whole[whole[:, 2] >= 2, :6], abs=1e-5)
    file = pygltflib.GLTF2.load(export("a.glb", "--from", 2, source=shot))
    assert keys(file, "agent_1", "translation")[0, :2] == pytest.approx([0, late[0, 3]], abs=1e-4)


@pytest.mark.slow
def test_figures_can_walk(export, shot):
    file = pygltflib.GLTF2.load(path := export("a.glb", "--walk", source=shot))
    animation = file.animations[0]
    strides = next(c for c in animation.channels if c.target.path == "weights")
    weights = values(file, animation.samplers[strides.sampler].output).reshape(-1, 2)
    assert not weights[[0, -1]].any()
    assert all(8 <= steps <= 12 for steps in weights.sum(axis=0))
    assert_valid(path)


def test_motion_lands_on_the_mesh_that_the_map_came_from(export, tmp_path):
    terrain = read_map(save(yard(), tmp_path / "yard.glb"), MapOptions(resolution=0.5))
    script = [{"t": 0, "order": {"agents": "all", "goal": [36, 21]}}]
    write_run(play(terrain, [{"id": 1, "at": [1, 2]}], script).history, tmp_path / "run")
    walk = keys(
        pygltflib.GLTF2.load(export("a.glb", source=tmp_path / "run")), "agent_1", "translation"
    )
    ends = np.array([(100.75, 2, -4.75), (118.25, 4.125, 4.75)])
    assert walk[[0, -1], 1:] == pytest.approx(ends, abs=2e-3)


@pytest.mark.slow
def test_a_clean_video_from_a_low_camera_has_a_sky_and_no_rings(export, shot):
    def first_frame(*flags):
        words = "--camera", "low", "--from", 0.5, "--until", 0.6, "--size", "320x180", *flags
        with av.open(export("a.mp4", *words, source=shot)) as video:
            frames = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode()]
        assert len(frames) == 4
        return frames[0]

    def count(frame, colour):
        return (np.abs(frame - colour).max(axis=2) < 45).sum()

    plain, clean = first_frame(), first_frame("--clean")
    assert count(clean, palette.SELECTED) == 0 < count(plain, palette.SELECTED)
    assert count(clean, NAMED["red"]) > 20
    assert count(clean[:1], palette.ZENITH) == 320


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--camera", "high"), "it has low, chase"),
        (("--from", 99), "the run ends at"),
        (("--view", "1,2,3"), "--view 1,2,3: give X,Y"),
    ],
)
def test_a_shot_that_is_not_there_is_refused(export, shot, capsys, flags, cause):
    assert not export("a.glb", *flags, source=shot, status=2).exists()
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"cameras": [{"name": "a"}]}, "or else follows agents"),
        ({"cameras": [{"name": "a", "follow": [9]}]}, "no agent with the id 9"),
        ({"cameras": [{"name": "a", "keys": [{"at": [1, 1]}] * 2}]}, "two keys at 0 s"),
        ({"cameras": [CAMERAS[0]] * 2}, "two have the name 'low'"),
        ({"kinds": {"a": {"colour": "red"}}}, "colour"),
    ],
)
def test_a_scene_with_a_bad_camera_or_colour_is_refused(tmp_path, more, cause):
    (tmp_path / "a.json").write_text(json.dumps({"map": "valley"} | more))
    with pytest.raises(BadInput, match=cause):
        load_scene(str(tmp_path / "a.json"))
