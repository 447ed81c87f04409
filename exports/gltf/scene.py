"""The whole file: the scenery, and for each agent a node that one animation moves and turns."""

from itertools import groupby
from pathlib import Path

import numpy as np

from exports.frames import ROUNDING, directions_at, frame_rate, frames_of, positions_at
from exports.gltf.builder import Axes, Builder
from exports.gltf.scenery import add_scenery, linear
from exports.run import Life, Run
from protocol.arrays import Floats
from protocol.files import write_atomically
from services.viewer import models, palette
from services.viewer.meshes import DYE, PAINT, POINT

TURN_SECONDS = 0.15


def write_gltf(run: Run, path: Path) -> None:
    builder, axes = Builder(), Axes(run.units)
    paint = builder.material("paint")
    add_scenery(builder, run, axes, paint)
    fps = frame_rate(run) if run.settings.fps or run.settings.smooth else None
    figures: dict[str, int] = {}
    for agent, lives in groupby(run.lives("Animating agents"), lambda life: life.agent):
        for number, life in enumerate(lives, 1):
            if life.kind_name not in figures:
                figures[life.kind_name] = _add_figure(builder, run, life, paint)
            name = f"agent_{agent}" + (f"_life_{number}" if number > 1 else "")
            track = life.track if fps is None else _at_frames(life.track, fps, run)
            extras = {"id": agent, "kind": life.kind_name or "default"}
            node = builder.node(name=name, mesh=figures[life.kind_name], extras=extras)
            _animate(builder, node, _keys(track), axes)
            _hide_outside_its_life(builder, node, life.track, run)
    with write_atomically(path) as file:
        builder.write(file)


def _add_figure(builder: Builder, run: Run, life: Life, paint: int) -> int:
    name = models.model_name(life.kind)
    vertices, triangles = models.figure(name, models.FINE)
    dye = palette.KINDS[list(run.history.kinds).index(life.kind_name) % len(palette.KINDS)]
    colours = np.where(vertices[:, [DYE]] > 0, palette.unit(dye), vertices[:, PAINT])
    points = vertices[:, POINT][:, [1, 2, 0]] * life.kind.size * min(run.units.cell_size)
    return builder.mesh(
        life.kind_name or name, paint, triangles, POSITION=points, COLOR_0=linear(colours)
    )


def _at_frames(track: Floats, fps: float, run: Run) -> Floats:
    seconds = frames_of(track, fps, run) / fps
    return np.column_stack([seconds, positions_at(track, seconds)]) if len(seconds) else track[:1]


def _keys(track: Floats) -> Floats:
    """Without the rows in the middle of a straight, even walk or of a rest."""
    if len(track) < 3:
        return track
    velocities = np.diff(track[:, 1:], axis=0) / np.diff(track[:, :1], axis=0)
    changes = np.abs(np.diff(velocities, axis=0)).max(axis=1) > ROUNDING
    return np.asarray(track[np.r_[True, changes, True]])


def _animate(builder: Builder, node: int, track: Floats, axes: Axes) -> None:
    seconds, points = track[:, 0], axes.points(track[:, 1:])
    builder.animate(node, "translation", seconds, points, "LINEAR")
    yaws = np.unwrap(axes.yaws(directions_at(track, seconds)))
    turns = np.flatnonzero(np.abs(np.diff(yaws)) > ROUNDING) + 1
    following = seconds[np.minimum(turns + 1, len(seconds) - 1)]
    ends = np.minimum(seconds[turns] + TURN_SECONDS, following)
    times = np.r_[seconds[0], np.column_stack([seconds[turns], ends]).ravel()]
    halves = np.r_[yaws[0], np.column_stack([yaws[turns - 1], yaws[turns]]).ravel()] / 2
    rotations = np.column_stack([0 * halves, np.sin(halves), 0 * halves, np.cos(halves)])
    if len(turns):
        builder.animate(node, "rotation", times, rotations, "LINEAR")
    fields = builder.document.nodes[node]
    fields.translation, fields.rotation = points[0].tolist(), rotations[0].tolist()


def _hide_outside_its_life(builder: Builder, node: int, track: Floats, run: Run) -> None:
    """Core glTF has no visibility; a scale of zero stands in for it."""
    born, ended = track[[0, -1], 0].tolist()
    keys = [(0.0, 0.0)] * (born > run.first_seconds) + [(born, 1.0)]
    keys += [(ended, 0.0)] * (ended < run.last_seconds)
    if len(keys) > 1:
        seconds, scales = np.array(keys).T
        builder.animate(node, "scale", seconds, np.repeat(scales[:, None], 3, axis=1), "STEP")
