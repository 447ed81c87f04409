"""Humanoids and props in glTF, read back as another program would."""

import dataclasses

import numpy as np
import pygltflib
import pytest
from scipy.spatial.transform import Rotation

from sketchpath.exports.gltf.builder import Axes
from sketchpath.exports.trajectories import write_run
from sketchpath.protocol.props import capsules
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND, Units
from sketchpath.services.common.humanoid.kinematics import joint_frames
from sketchpath.services.common.humanoid.shown import Display
from sketchpath.services.common.humanoid.skeleton import JOINTS
from sketchpath.services.common.motion.shown import natural_lag_ticks
from tests.exports.test_gltf import assert_valid, keys, of_mesh, values
from tests.support.processes import sketchpath, write_scene
from tests.support.rig import block_of, open_ground, play, terrain_of

pytestmark = pytest.mark.slow

KINDS = {"person": {"body": "humanoid", "speed": 1.4}}
AGENTS = [{"id": 1, "at": [1, 3], "kind": "person"}, {"id": 2, "at": [1, 6]}]
PROPS = [
    {"id": 1, "shape": "beam", "at": [5, 3], "turn": 90, "length": 3, "height": 1.4},
    {"id": 2, "shape": "food", "at": [3, 6]},
]
WALK = [[x, 3] for x in range(2, 7)] + [[7, 4], [8, 4], [9, 4]]
SCRIPT = [{"t": 1.5, "steer": {"agent": 1, "cells": WALK}}, {"t": 2, "unplace": [2]}]


class Player:
    """Plays a file's animation by the glTF specification."""

    def __init__(self, path):
        self.file = file = pygltflib.GLTF2.load(path)
        self.parents = {child: n for n, node in enumerate(file.nodes) for child in node.children}
        animation, self.channels = file.animations[0], {}
        for channel in animation.channels:
            sampler = animation.samplers[channel.sampler]
            keyed = values(file, sampler.input)[:, 0], values(file, sampler.output)
            self.channels[channel.target.node, channel.target.path] = keyed
        (body,) = (node for node in file.nodes if node.skin is not None)
        self.skin, self.points = file.skins[body.skin], of_mesh(file, body.mesh, "POSITION")
        self.owners = of_mesh(file, body.mesh, "JOINTS_0")[:, 0]

    def matrix(self, node, seconds):
        def current(what, default):
            if (node, what) not in self.channels:
                return getattr(self.file.nodes[node], what) or default
            times, rows = self.channels[node, what]
            return [np.interp(seconds, times, column) for column in rows.T]

        local = np.eye(4)
        turn = Rotation.from_quat(current("rotation", (0, 0, 0, 1))).as_matrix()
        local[:3, :3], local[:3, 3] = turn * current("scale", (1, 1, 1)), current("translation", 0)
        return self.matrix(self.parents[node], seconds) @ local if node in self.parents else local

    def joints(self, seconds):
        return np.array([self.matrix(joint, seconds) for joint in self.skin.joints])

    def skinned(self, seconds):
        unbind = values(self.file, self.skin.inverseBindMatrices).reshape(-1, 4, 4).swapaxes(1, 2)
        moves = (self.joints(seconds) @ unbind)[self.owners]
        return np.einsum("nij,nj->ni", moves[:, :3, :3], self.points) + moves[:, :3, 3]


def ducking(folder, units=None):
    terrain = dataclasses.replace(terrain_of(open_ground(12, 8)), units=units or Units())
    history = play(terrain, AGENTS, SCRIPT, kinds=KINDS, props=PROPS).history
    write_run(history, folder)
    return history


@pytest.mark.parametrize("units", [Units(), Units("m", (0.5, 0.5), y_up=True, yaw_radians=1)])
def test_the_skeleton_takes_the_poses_that_the_window_shows(export, tmp_path, units):
    history = ducking(tmp_path / "run", units)
    player = Player(path := export("a.glb", source=tmp_path / "run"))
    assert [player.file.nodes[n].name for n in player.skin.joints] == [j.name for j in JOINTS]
    state, display, entries = State(history.start), Display(), list(history.journal)
    for tick in range(history.tick + 1):
        while entries and entries[0].tick <= tick:
            state.apply(entries.pop(0))
        shown = Axes(units).points(joint_frames(display.update(state, tick))[0][0])
        if tick % 5 == 0:
            found = player.joints(tick / TICKS_PER_SECOND)[:, :3, 3]
            assert np.abs(found - shown).max() < 1e-4
    assert_valid(path)


@pytest.mark.parametrize("flags", [(), ("--smooth", "--fps", 2)])
def test_the_skin_ducks_and_clears_the_beam_between_keys_too(export, tmp_path, flags):
    history = ducking(tmp_path / "run")
    player = Player(export("a.glb", *flags, source=tmp_path / "run"))
    ((*ends, radius),) = capsules(history.props.values(), history.terrain)
    start, end = np.reshape(ends, (2, 3))[:, [0, 2, 1]]
    gaps, tops = [], []
    for seconds in np.arange(3, history.tick / TICKS_PER_SECOND, 0.017):
        points = player.skinned(seconds)
        gaps.append(np.linalg.norm(points - points.clip(start, end), axis=1).min() - radius)
        tops.append(points[:, 1].max())
    assert 0 < min(gaps) < 0.3
    assert min(tops) < 1.6 < max(tops) < 1.8
    assert keys(player.file, "prop_2", "scale")[:, :2].tolist() == [[0, 1], [2, 0]]


def test_a_body_that_starts_inside_a_pole_is_left_out_until_it_is_clear(export, tmp_path):
    pole = {"shape": "pole", "at": AGENTS[0]["at"], "height": 2}
    history = play(open_ground(12, 8), AGENTS, SCRIPT[:1], kinds=KINDS, props=[pole]).history
    write_run(history, tmp_path / "run")
    path = export("a.glb", source=tmp_path / "run")
    scales = keys(pygltflib.GLTF2.load(path), "pelvis", "scale")
    assert scales[0].tolist() == [0, 0, 0, 0] and scales[-1, 1] == 1
    assert 1.5 < scales[-1, 0] - natural_lag_ticks(history) / TICKS_PER_SECOND < 2.5
    assert_valid(path)


def test_a_recording_gives_the_same_skeleton_as_a_folder(export, tmp_path):
    scene = write_scene(tmp_path, ["." * 12] * 8, AGENTS, SCRIPT, kinds=KINDS, props=PROPS)
    done = sketchpath(
        "run", scene, "--headless", "--out", "run", "--record", "a.mcap", cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    folder, recording = (export(f"{n}.glb", source=tmp_path / n) for n in ("run", "a.mcap"))
    assert folder.read_bytes() == recording.read_bytes()
    assert np.abs(keys(pygltflib.GLTF2.load(folder), "waist", "rotation")[:, 1]).max() > 0.3


@pytest.mark.slow
def test_a_crowd_of_humanoids_shares_a_few_skeleton_roots(export, tmp_path):
    script = [{"t": 0, "order": {"agents": "all", "goal": [9, 3]}}]
    agents = block_of(1, 1, 5, 25, kind="person")
    write_run(play(open_ground(14, 8), agents, script, kinds=KINDS).history, tmp_path / "run")
    file = pygltflib.GLTF2.load(path := export("a.glb", "--until", 2, source=tmp_path / "run"))
    assert [file.nodes[skin.skeleton].name for skin in file.skins] == ["person_squad_1"] * 24 + [
        "person_squad_2"
    ]
    assert len({node.name for node in file.nodes}) == len(file.nodes)
    assert_valid(path)
