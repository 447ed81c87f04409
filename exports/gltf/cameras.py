"""The scene's cameras, each as a node that the animation moves and turns."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from sketchpath.exports.frames import FPS
from sketchpath.exports.gltf.builder import Axes, Builder
from sketchpath.exports.playback import Playback, frame_seconds
from sketchpath.exports.run import Run
from sketchpath.protocol.values import Camera
from sketchpath.services.common.shots.cameras import FIELD_OF_VIEW_DEGREES, KeyedCamera
from sketchpath.services.common.strokes import camera as geometry

WIDESCREEN = 16, 9
NEAR_CELLS, FAR_CELLS = 0.2, 20_000.0


def add_cameras(builder: Builder, run: Run, axes: Axes) -> None:
    """The chosen camera comes first, since a program that imports them uses the first."""
    chosen = [run.camera] if run.camera else []
    tracks = chosen + [track for track in run.history.cameras if track not in chosen]
    if not tracks:
        return
    seconds, cell = frame_seconds(run, run.settings.fps or FPS), run.units.cell_size[0]
    state, rigs = Playback(run, seconds), [KeyedCamera(track, run.terrain) for track in tracks]
    ticks = map(state.go_to, range(len(seconds)))
    frames = [[rig.at(state, tick, WIDESCREEN) for rig in rigs] for tick in ticks]
    lens = math.radians(FIELD_OF_VIEW_DEGREES), WIDESCREEN[0] / WIDESCREEN[1]
    for track, views in zip(tracks, zip(*frames, strict=True), strict=True):
        number = builder.camera(track.name, *lens, NEAR_CELLS * cell, FAR_CELLS * cell)
        node = builder.node(name=track.name, camera=number)
        eyes = axes.points(np.array([geometry.eye(view) for view in views]))
        builder.animate_changes(node, "translation", seconds, eyes)
        builder.animate_changes(node, "rotation", seconds, _rotations(views, axes))


def _rotations(views: tuple[Camera, ...], axes: Axes) -> np.ndarray:
    """A glTF camera has +x to its right and +y up, and looks along -z."""
    ways = np.array([geometry.axes(view) for view in views]) * np.array([[1], [1], [-1]])
    columns = axes.points(ways.reshape(-1, 3)) - axes.points(np.zeros((1, 3)))
    columns /= np.linalg.norm(columns, axis=1, keepdims=True)
    return np.asarray(Rotation.from_matrix(columns.reshape(-1, 3, 3).transpose(0, 2, 1)).as_quat())
