import dataclasses
import json
import os
import shutil
import subprocess

import numpy as np
import pygltflib
import pytest

from sketchpath.exports.trajectories import write_run
from sketchpath.protocol.values import Units
from tests.support.checks import positions
from tests.support.machine import lacking
from tests.support.processes import ROOT
from tests.support.rig import play, terrain_of

VALIDATE = """require("gltf-validator")
    .validateBytes(new Uint8Array(fs.readFileSync(process.argv[1])))
    .then(report => console.log(JSON.stringify(report.issues)))"""


def assert_valid(path):
    folders = filter(None, [str(ROOT / ".ci/node_modules"), os.environ.get("NODE_PATH")])
    options = {"env": os.environ | {"NODE_PATH": os.pathsep.join(folders)}, "capture_output": True}
    done = shutil.which("node") and subprocess.run(["node", "-e", VALIDATE, path], **options)
    if not done or b"Cannot find module" in done.stderr:
        lacking("needs node, and: npm install --prefix .ci --no-save gltf-validator")
    issues = json.loads(done.stdout)
    assert (issues["numErrors"], issues["numWarnings"]) == (0, 0), issues["messages"][:5]


def values(file, number):
    accessor = file.accessors[number]
    columns = {"SCALAR": 1, "MAT4": 16}.get(accessor.type) or int(accessor.type[-1])
    kind = {pygltflib.FLOAT: "<f4", pygltflib.UNSIGNED_BYTE: "u1"}.get(
        accessor.componentType, "<u4"
    )
    offset = file.bufferViews[accessor.bufferView].byteOffset + accessor.byteOffset
    return np.frombuffer(file.binary_blob(), kind, accessor.count * columns, offset).reshape(
        -1, columns
    )


def of_mesh(file, mesh, attribute):
    parts = file.meshes[mesh].primitives
    return np.vstack([values(file, getattr(part.attributes, attribute)) for part in parts])


def keys(file, name, what):
    animation = file.animations[0]
    for channel in animation.channels:
        if (file.nodes[channel.target.node].name, channel.target.path) == (name, what):
            sampler = animation.samplers[channel.sampler]
            return np.hstack([values(file, sampler.input), values(file, sampler.output)])
    raise AssertionError(f"{name} has no {what}")


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--smooth", "--cell-size", 0.5), ("--until", 0)])
def test_it_passes_the_khronos_validator(export, flags):
    assert_valid(export("a.glb", *flags))


@pytest.mark.slow
@pytest.mark.parametrize("agents", [[], [{"id": 1, "at": [0, 0]}]])
def test_so_does_a_hilly_map_in_turned_metres_on_which_nothing_happens(export, tmp_path, agents):
    terrain = terrain_of(["..T", ".@.", "..."], np.arange(9).reshape(3, 3) / 4)
    terrain = dataclasses.replace(terrain, units=Units("m", (0.05, 0.05), y_up=True, yaw_radians=1))
    write_run(play(terrain, agents, []).history, tmp_path / "run")
    file = pygltflib.GLTF2.load(path := export("a.glb", source=tmp_path / "run"))
    ground = file.meshes[0].primitives[0]
    a, b, c = values(file, ground.attributes.POSITION)[
        values(file, ground.indices).reshape(-1, 3).T
    ]
    assert (np.cross(b - a, c - a)[:, 1] > 0).all()
    assert (values(file, ground.attributes.NORMAL)[:, 1] > 0.5).all()
    assert_valid(path)


def test_each_agent_has_a_named_node_that_follows_its_track_and_faces_its_way(export, busy_run):
    file, tracks = pygltflib.GLTF2.load(export("a.glb")), busy_run[1].bodies
    names = {node.name for node in file.nodes}
    assert names == {
        "terrain",
        "obstacles",
        "fences",
        "default",
        "cart",
        *(f"agent_{agent}" for agent in tracks),
    }
    for agent, track in tracks.items():
        level = keys(file, f"agent_{agent}", "translation")[:, [0, 1, 3]]
        assert np.allclose(positions(level, track[1:-1, 0]), track[1:-1, 1:3], atol=1e-4)
    steps = np.diff(tracks[1][:, 1:3], axis=0)
    east, south = steps[np.abs(steps).max(axis=1) > 0.02 * np.diff(tracks[1][:, 0])][-1]
    _, _, sine, _, cosine = keys(file, "agent_1", "rotation")[-1]
    assert np.cos(2 * np.arctan2(sine, cosine) - np.arctan2(east, south)) == pytest.approx(1)
    assert keys(file, "agent_3", "scale")[:, :2].tolist() == [[0, 1], [1, 0]]
    assert np.allclose(keys(file, "agent_50", "scale")[:, :2], [[0, 0], [2.025, 1]])


@pytest.mark.slow
def test_a_dog_is_long_and_a_plain_figure_is_tall(export, tmp_path):
    agents = [{"id": 1, "at": [0, 0], "kind": "dog"}, {"id": 2, "at": [2, 0]}]
    write_run(play(["..."], agents, [], kinds={"dog": {"body": "dog"}}).history, tmp_path / "run")
    file = pygltflib.GLTF2.load(path := export("a.glb", source=tmp_path / "run"))
    dog, figure = (
        np.ptp(of_mesh(file, node.mesh, "POSITION"), axis=0)
        for node in file.nodes
        if node.name.startswith("agent")
    )
    assert (dog.argmax(), figure.argmax()) == (2, 1)
    assert_valid(path)
