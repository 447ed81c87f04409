"""The whole file: the scenery, and for each agent a node that one animation moves and turns."""

from itertools import groupby
from pathlib import Path

import numpy as np

from sketchpath.exports.frames import ROUNDING, directions_at, frame_rate, frames_of, positions_at
from sketchpath.exports.gltf.builder import Axes, Builder
from sketchpath.exports.gltf.cameras import add_cameras
from sketchpath.exports.gltf.figures import add_figure, can_walk, stride_keys
from sketchpath.exports.gltf.scenery import add_scenery, add_standing, linear
from sketchpath.exports.gltf.skeleton import add_body, add_skeleton
from sketchpath.exports.motion import Poses, shown_poses
from sketchpath.exports.run import Life, Run
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.files import write_atomically
from sketchpath.protocol.keyframes import NO_KEYS, TICK
from sketchpath.protocol.props import Prop
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.art import palette
from sketchpath.services.common.art.dyes import colours_of
from sketchpath.services.common.humanoid.kinematics import Bodies
from sketchpath.services.viewer.features.avatar.furniture import food_mesh, solid_mesh

TURN_SECONDS = 0.15
SQUAD, NEAR_CELLS = 24, 3.0  # so many humanoids may each have an armature; more share them
NOBODY = Bodies(np.zeros(0, np.int32), np.zeros((0, 3)), NO_KEYS, np.zeros(0), np.zeros(0))


def write_gltf(run: Run, path: Path) -> None:
    builder, axes = Builder(run.settings.from_seconds), Axes(run.units)
    paint = builder.material("paint")
    add_scenery(builder, run, axes, paint)
    _add_props(builder, run, axes, paint)
    _add_agents(builder, run, axes, paint)
    add_cameras(builder, run, axes)
    with write_atomically(path) as file:
        builder.write(file)


def _add_props(builder: Builder, run: Run, axes: Axes, paint: int) -> None:
    for number, props in groupby(run.prop_lives, lambda life: life.prop.id):
        for count, (prop, *span) in enumerate(props, 1):
            place = (*prop.at, float(run.terrain.top_at(*prop.at)))
            mesh = (
                solid_mesh([prop], run.history.terrain)
                if prop.is_solid
                else food_mesh().moved(place)
            )
            node = add_standing(builder, _name("prop", number, count), mesh, axes, paint)
            extras = {"id": number, "shape": prop.shape, "name": prop.name or prop.shape}
            builder.document.nodes[node].extras = extras
            _hide_outside(builder, node, span, run)


def _add_agents(builder: Builder, run: Run, axes: Axes, paint: int) -> None:
    fps = frame_rate(run) if run.settings.fps or run.settings.smooth else None
    poses = shown_poses(run) if any(life.is_humanoid for life in run.all_lives) else {}
    is_a_crowd = sum(life.is_humanoid for life in run.all_lives) > SQUAD
    props = [life.prop for life in run.prop_lives if life.prop.is_solid]
    kinds: dict[str, tuple[int, int]] = {}
    for agent, lives in groupby(run.lives("Animating agents"), lambda life: life.agent):
        for count, life in enumerate(lives, 1):
            if life.kind_name not in kinds:
                kinds[life.kind_name] = _add_kind(builder, run, life, paint)
            parent, mesh = kinds[life.kind_name]
            if life.is_humanoid and is_a_crowd:
                parent = _squad(builder, parent)
            extras = {"id": agent, "kind": life.kind_name or "default"}
            node = builder.node(parent, name=_name("agent", agent, count), extras=extras)
            if life.is_humanoid:
                own, exact = _during(life, poses), not is_a_crowd or _comes_near(life, props)
                # Frames, or a thinned track, would cut its corners and take it through props.
                seconds = own.bodies.keys[:, TICK] / TICKS_PER_SECOND
                is_posed = exact and len(seconds) > 0
                track = np.column_stack([seconds, own.bodies.roots]) if is_posed else life.track
                _move(builder, node, _keys(track), axes)
                add_skeleton(builder, node, mesh, own, axes, parent if is_a_crowd else None, exact)
            else:
                track = _keys(_at_frames(life.track, fps, run) if fps else life.track)
                _move(builder, node, track, axes)
                builder.document.nodes[node].mesh = mesh
                _turn(builder, node, track, axes)
                if run.settings.walk and can_walk(life.kind):
                    builder.animate(node, "weights", *stride_keys(life.track, agent), "LINEAR")
            _hide_outside(builder, node, life.track[[0, -1], 0].tolist(), run)


def _squad(builder: Builder, kind: int) -> int:
    """The node for the kind's next humanoid. Blender is slow with huge armatures as well."""
    nodes = builder.document.nodes
    squads: list[int] = nodes[kind].children
    if not squads or len(nodes[squads[-1]].children) == SQUAD:
        return builder.node(kind, name=f"{nodes[kind].name}_squad_{len(squads) + 1}")
    return squads[-1]


def _comes_near(life: Life, props: list[Prop]) -> bool:
    low, high = life.track[:, 1:3].min(axis=0), life.track[:, 1:3].max(axis=0)
    gaps = (np.abs(np.clip(prop.at, low, high) - prop.at).max() - prop.length for prop in props)
    return any(gap < NEAR_CELLS for gap in gaps)


def _name(sort: str, number: int, life: int) -> str:
    return f"{sort}_{number}" + (f"_life_{life}" if life > 1 else "")


def _during(life: Life, poses: dict[int, Poses]) -> Poses:
    own = poses.get(life.agent, Poses(NOBODY, np.zeros(0, np.bool_)))
    ticks = own.bodies.keys[:, TICK]
    born, ended = np.rint(life.track[[0, -1], 0] * TICKS_PER_SECOND)
    return own.take(np.flatnonzero((born <= ticks) & (ticks <= ended)))


def _add_kind(builder: Builder, run: Run, life: Life, paint: int) -> tuple[int, int]:
    """The node that its agents stand under, and their mesh."""
    kinds, name = run.history.kinds, life.kind_name or "default"
    dye = np.array(palette.unit(colours_of(kinds)[list(kinds).index(life.kind_name)]))
    materials = builder.material(name, colour=linear(dye).tolist()), paint
    if life.is_humanoid:
        return builder.node(name=name), add_body(builder, name, materials)
    walks, cell = run.settings.walk and can_walk(life.kind), min(run.units.cell_size)
    return builder.node(name=name), add_figure(builder, name, life.kind, cell, materials, walks)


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


def _move(builder: Builder, node: int, track: Floats, axes: Axes) -> None:
    points = axes.points(track[:, 1:])
    builder.animate(node, "translation", track[:, 0], points, "LINEAR")
    builder.document.nodes[node].translation = points[0].tolist()


def _turn(builder: Builder, node: int, track: Floats, axes: Axes) -> None:
    seconds = track[:, 0]
    yaws = np.unwrap(axes.yaws(directions_at(track, seconds)))
    turns = np.flatnonzero(np.abs(np.diff(yaws)) > ROUNDING) + 1
    following = seconds[np.minimum(turns + 1, len(seconds) - 1)]
    ends = np.minimum(seconds[turns] + TURN_SECONDS, following)
    times = np.r_[seconds[0], np.column_stack([seconds[turns], ends]).ravel()]
    halves = np.r_[yaws[0], np.column_stack([yaws[turns - 1], yaws[turns]]).ravel()] / 2
    rotations = np.column_stack([0 * halves, np.sin(halves), 0 * halves, np.cos(halves)])
    if len(turns):
        builder.animate(node, "rotation", times, rotations, "LINEAR")
    builder.document.nodes[node].rotation = rotations[0].tolist()


def _hide_outside(builder: Builder, node: int, span_seconds: list[float], run: Run) -> None:
    """Core glTF has no visibility; a scale of zero stands in for it."""
    born, ended = span_seconds
    keys = [(0.0, 0.0)] * (born > run.first_seconds) + [(born, 1.0)]
    keys += [(ended, 0.0)] * (ended < run.last_seconds)
    if len(keys) > 1:
        seconds, scales = np.array(keys).T
        builder.animate(node, "scale", seconds, np.repeat(scales[:, None], 3, axis=1), "STEP")
