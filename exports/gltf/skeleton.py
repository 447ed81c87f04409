"""A humanoid as a skin: named joints, and a rotation channel for each."""

import numpy as np
from scipy.spatial.transform import Rotation

from sketchpath.exports.frames import ROUNDING
from sketchpath.exports.gltf.builder import Axes, Builder, telling_rows, the_short_way
from sketchpath.exports.gltf.figures import add_dyed
from sketchpath.exports.motion import Poses
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.keyframes import TICK
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.art.meshes import NORMAL, POINT, join
from sketchpath.services.common.art.models import FINE
from sketchpath.services.common.humanoid.kinematics import Bodies, local_rotations, pelvis_positions
from sketchpath.services.common.humanoid.skeleton import JOINTS, PELVIS
from sketchpath.services.viewer.features.avatar.figure import joint_meshes

# From forward, right and up to glTF's left, up and forward. It mirrors, as `Axes` does.
TO_GLTF = np.array([(0.0, -1.0, 0.0), (0.0, 0.0, 1.0), (1.0, 0.0, 0.0)])
LOOSE = 0.025  # in cells, or of a quaternion's parts: about 3 degrees


def add_body(builder: Builder, name: str, materials: tuple[int, int]) -> int:
    """The mesh, at rest. Each vertex follows one joint."""
    parts = [
        mesh.moved(place)
        for mesh, place in zip(joint_meshes(FINE), _rest_places().tolist(), strict=True)
    ]
    mesh, owners = join(*parts), np.repeat(range(len(parts)), [len(p.vertices) for p in parts])
    first_only = np.array([1, 0, 0, 0])
    return add_dyed(
        builder,
        name,
        mesh._replace(triangles=mesh.triangles[:, ::-1]),
        materials,
        [],
        POSITION=mesh.vertices[:, POINT] @ TO_GLTF.T,
        NORMAL=mesh.vertices[:, NORMAL] @ TO_GLTF.T,
        JOINTS_0=np.outer(owners, first_only).astype(np.uint8),
        WEIGHTS_0=np.tile(first_only * 1.0, (len(owners), 1)),
    )


def add_skeleton(
    builder: Builder, root: int, mesh: int, poses: Poses, axes: Axes, crowd: int | None, exact: bool
) -> None:
    """Below `root`, which carries it along. The heading is the pelvis's.

    Skins with one `crowd` as their skeleton become one armature in Blender. For each armature it
    evaluates the whole scene twice, so its time grows with the square of their number.
    """
    name, (along, across) = builder.document.nodes[root].name, axes.units.cell_size
    half_yaw = float(axes.yaws(np.array([(1.0, 0.0)]))[0]) / 2
    rig = builder.node(
        root,
        name=f"{name}_rig",
        rotation=[0.0, np.sin(half_yaw).item(), 0.0, np.cos(half_yaw).item()],
        scale=[float(across), float(along), float(along)],
    )
    joints: list[int] = []
    for joint in JOINTS:
        parent = joints[joint.parent] if joints else rig
        offset = (TO_GLTF @ joint.offset).tolist()
        joints.append(
            builder.node(
                parent,
                name=joint.name if crowd is None else f"{name}_{joint.name}",
                translation=offset,
            )
        )
    unbind = np.tile(np.eye(4), (len(JOINTS), 1, 1))
    unbind[:, 3, :3] = -_rest_places() @ TO_GLTF.T  # glTF stores a matrix column by column
    skin = builder.skin(name, joints, unbind, joints[0] if crowd is None else crowd)
    builder.node(name=f"{name}_body", mesh=mesh, skin=skin)
    if len(poses.bodies.ids):
        _animate(builder, joints, poses.bodies, exact)
    if poses.touching.any():
        _hide_while_touching(builder, joints[PELVIS], poses)


def _hide_while_touching(builder: Builder, pelvis: int, poses: Poses) -> None:
    """From the sample before, since the touch begins somewhere between the two."""
    is_hidden = poses.touching | np.r_[poses.touching[1:], False]
    changes = np.r_[True, is_hidden[1:] != is_hidden[:-1]]
    seconds = poses.bodies.keys[changes, TICK] / TICKS_PER_SECOND
    builder.animate(pelvis, "scale", seconds, np.outer(~is_hidden[changes], np.ones(3)), "STEP")


def _animate(builder: Builder, joints: list[int], poses: Bodies, exact: bool) -> None:
    seconds = poses.keys[:, TICK] / TICKS_PER_SECOND
    hips = (pelvis_positions(poses) - poses.roots) @ TO_GLTF.T
    _add_channel(builder, joints[PELVIS], "translation", seconds, hips, exact)
    rotations = TO_GLTF @ local_rotations(poses) @ TO_GLTF.T
    for number, node in enumerate(joints):
        turns = the_short_way(Rotation.from_matrix(rotations[:, number]).as_quat())
        _add_channel(builder, node, "rotation", seconds, turns, exact)


def _add_channel(
    builder: Builder, node: int, what: str, seconds: Floats, values: Floats, exact: bool
) -> None:
    """Without the keys in the middle of a rest. Unless `exact`, without any that hardly show."""
    if not exact:
        rows = telling_rows(seconds, values, LOOSE)
        builder.animate_changes(node, what, seconds[rows], values[rows])
        return
    kept = np.ones(len(values), np.bool_)
    changes = np.abs(np.diff(values, axis=0)).max(axis=1) > ROUNDING
    kept[1:-1] = changes[1:] | changes[:-1]
    builder.animate(node, what, seconds[kept], values[kept], "LINEAR")


def _rest_places() -> Floats:
    places = np.array([joint.offset for joint in JOINTS], np.float64)
    for number, joint in enumerate(JOINTS[1:], 1):
        places[number] += places[joint.parent]
    return places
