"""From angles to joints and capsules, for many bodies at once."""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Floats, Ints, Longs
from sketchpath.services.common.humanoid import gait
from sketchpath.services.common.humanoid.skeleton import (
    ARM,
    BEND,
    CAPSULES,
    HEADING,
    HIP,
    JOINTS,
    PELVIS,
    SHOULDER,
    TWIST,
    WAIST,
)

ABOUT_X, ABOUT_Y, ABOUT_Z = range(3)
_OWNERS = [capsule.joint for capsule in CAPSULES]
_ENDS = np.array([(capsule.start, capsule.end) for capsule in CAPSULES], np.float64)
_RADII = np.array([capsule.radius for capsule in CAPSULES])


class Bodies(NamedTuple):
    """Whole poses, a row for each."""

    ids: Ints
    roots: Floats  # (x, y, z) of the ground under the hips
    keys: Floats  # a key frame's columns
    phases: Floats  # of the gait
    courses: Floats  # the direction of the step, in radians from +x towards +y

    @classmethod
    def joined(cls, several: list["Bodies"]) -> "Bodies":
        return cls(*map(np.concatenate, zip(*several, strict=True)))

    def take(self, rows: Longs) -> "Bodies":
        return Bodies(self.ids[rows], *(column[rows] for column in self[1:]))


def pelvis_positions(bodies: Bodies) -> Floats:
    found = bodies.roots.copy()
    found[:, 2] += gait.hip_height(bodies.phases, bodies.keys[:, BEND])
    return found


def local_rotations(bodies: Bodies) -> Floats:
    """[body, joint, 3, 3]: each joint's rotation in its parent's frame, or in the world."""
    keys = bodies.keys
    found = np.tile(np.eye(3), (len(keys), len(JOINTS), 1, 1))
    found[:, PELVIS] = _turn(ABOUT_Z, keys[:, HEADING])
    found[:, WAIST] = _turn(ABOUT_Z, keys[:, TWIST]) @ _turn(ABOUT_Y, keys[:, BEND])
    forward = np.cos(keys[:, HEADING] - bodies.courses)
    for side, arm in ARM.items():
        swing, lift, roll, elbow = keys[:, arm : arm + 4].T
        raised = _turn(ABOUT_Y, -swing) @ _turn(ABOUT_X, side * lift)
        found[:, SHOULDER[side]] = raised @ _turn(ABOUT_Z, -side * roll)
        found[:, SHOULDER[side] + 1] = _turn(ABOUT_Y, -elbow)
        thigh, shin = gait.leg(side, bodies.phases, forward, keys[:, BEND])
        for joint, angle in enumerate((-thigh, thigh - shin, shin), HIP[side]):  # feet stay level
            found[:, joint] = _turn(ABOUT_Y, angle)
    return found


def joint_frames(bodies: Bodies) -> tuple[Floats, Floats]:
    """Each joint's place [body, joint, 3] and rotation [body, joint, 3, 3] in the world."""
    rotations = local_rotations(bodies)
    places = np.empty((len(rotations), len(JOINTS), 3))
    places[:, PELVIS] = pelvis_positions(bodies)
    for index, joint in enumerate(JOINTS[1:], 1):
        parent = rotations[:, joint.parent]
        places[:, index] = places[:, joint.parent] + parent @ np.array(joint.offset)
        rotations[:, index] = parent @ rotations[:, index]
    return places, rotations


def body_capsules(bodies: Bodies) -> Floats:
    """[body, capsule, 7]: both ends in the world, and the radius, in the order of CAPSULES."""
    places, rotations = joint_frames(bodies)
    ends = places[:, _OWNERS, None] + _ENDS @ rotations[:, _OWNERS].swapaxes(-1, -2)
    radii = np.broadcast_to(_RADII[:, None], (len(ends), len(CAPSULES), 1))
    return np.concatenate([ends.reshape(len(ends), len(CAPSULES), 6), radii], axis=-1)


def _turn(axis: int, angles: Floats) -> Floats:
    first, second = (axis + 1) % 3, (axis + 2) % 3
    found = np.zeros((len(angles), 3, 3))
    found[:, axis, axis] = 1
    found[:, first, first] = found[:, second, second] = np.cos(angles)
    found[:, second, first] = np.sin(angles)
    found[:, first, second] = -found[:, second, first]
    return found
