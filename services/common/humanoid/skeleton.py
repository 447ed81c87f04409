"""The body's measurements, joints and limits. A cell is a metre.

In the body's own frame x is forward, y is to its right and z is up. At rest it stands upright with
its arms hanging, and every joint's rotation is the identity.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.values import TICKS_PER_SECOND

LEFT, RIGHT = -1, 1  # the sign of y

HIP_HEIGHT, HIP_SIDE = 0.95, 0.085
THIGH, SHIN, FOOT = 0.45, 0.45, 0.14
THIGH_RADIUS, SHIN_RADIUS, FOOT_RADIUS = 0.07, 0.052, 0.045
PELVIS_SIDE, PELVIS_RADIUS = 0.05, 0.1
WAIST_RISE = 0.1  # above the hips; the rest of the upper body is measured from the waist
CHEST_SIDE, CHEST_BOTTOM, CHEST_TOP, CHEST_RADIUS = 0.04, 0.04, 0.33, 0.095
SHOULDER_RISE, SHOULDER_SIDE, SHOULDER_RADIUS = 0.37, 0.2, 0.055
NECK_RISE, NECK_RADIUS = 0.45, 0.045
HEAD_BOTTOM, HEAD_TOP, HEAD_RADIUS = 0.56, 0.605, 0.095
UPPER_ARM, FOREARM = 0.29, 0.29  # the second includes the hand
UPPER_ARM_RADIUS, FOREARM_RADIUS = 0.042, 0.038
HEIGHT = HIP_HEIGHT + WAIST_RISE + HEAD_TOP + HEAD_RADIUS
REACH = 1.05  # no part is ever further than this from the root, seen from above

Offset = tuple[float, float, float]


class Joint(NamedTuple):
    name: str
    parent: int  # an earlier place in JOINTS, or -1
    offset: Offset  # in its parent's frame


class Capsule(NamedTuple):
    name: str
    joint: int
    start: Offset  # in its joint's frame
    end: Offset
    radius: float


PELVIS, WAIST, HEAD = 0, 1, 2
# The first joint of each limb. The others follow it.
SHOULDER = {LEFT: 3, RIGHT: 5}
HIP = {LEFT: 7, RIGHT: 10}
SIDES = {LEFT: "left", RIGHT: "right"}


def _arm_joints(side: int) -> list[Joint]:
    return [
        Joint(f"{SIDES[side]}_shoulder", WAIST, (0, side * SHOULDER_SIDE, SHOULDER_RISE)),
        Joint(f"{SIDES[side]}_elbow", SHOULDER[side], (0, 0, -UPPER_ARM)),
    ]


def _leg_joints(side: int) -> list[Joint]:
    return [
        Joint(f"{SIDES[side]}_hip", PELVIS, (0, side * HIP_SIDE, 0)),
        Joint(f"{SIDES[side]}_knee", HIP[side], (0, 0, -THIGH)),
        Joint(f"{SIDES[side]}_ankle", HIP[side] + 1, (0, 0, -SHIN)),
    ]


def _side_capsules(side: int) -> list[Capsule]:
    name, shoulder, hip, here = SIDES[side], SHOULDER[side], HIP[side], (0, 0, 0)
    y = side * CHEST_SIDE
    return [
        Capsule(f"{name}_chest", WAIST, (0, y, CHEST_BOTTOM), (0, y, CHEST_TOP), CHEST_RADIUS),
        Capsule(f"{name}_upper_arm", shoulder, here, (0, 0, -UPPER_ARM), UPPER_ARM_RADIUS),
        Capsule(f"{name}_forearm", shoulder + 1, here, (0, 0, -FOREARM), FOREARM_RADIUS),
        Capsule(f"{name}_thigh", hip, here, (0, 0, -THIGH), THIGH_RADIUS),
        Capsule(f"{name}_shin", hip + 1, here, (0, 0, -SHIN), SHIN_RADIUS),
        Capsule(f"{name}_foot", hip + 2, here, (FOOT, 0, 0), FOOT_RADIUS),
    ]


JOINTS = (
    Joint("pelvis", -1, (0, 0, HIP_HEIGHT)),
    Joint("waist", PELVIS, (0, 0, WAIST_RISE)),
    Joint("head", WAIST, (0, 0, NECK_RISE)),
    *_arm_joints(LEFT),
    *_arm_joints(RIGHT),
    *_leg_joints(LEFT),
    *_leg_joints(RIGHT),
)
CAPSULES = (
    Capsule("pelvis", PELVIS, (0, -PELVIS_SIDE, 0), (0, PELVIS_SIDE, 0), PELVIS_RADIUS),
    Capsule(
        "shoulders",
        WAIST,
        (0, -SHOULDER_SIDE, SHOULDER_RISE),
        (0, SHOULDER_SIDE, SHOULDER_RISE),
        SHOULDER_RADIUS,
    ),
    Capsule("neck", WAIST, (0, 0, SHOULDER_RISE), (0, 0, HEAD_BOTTOM), NECK_RADIUS),
    Capsule(
        "head", HEAD, (0, 0, HEAD_BOTTOM - NECK_RISE), (0, 0, HEAD_TOP - NECK_RISE), HEAD_RADIUS
    ),
    *_side_capsules(LEFT),
    *_side_capsules(RIGHT),
)

# With the root's x and y, a key frame's columns after its tick are the 13 degrees of freedom.
# The waist twists to the right about the vertical, then bends forward. A shoulder swings forward,
# lifts outward and rolls inward. The limits keep an upper arm off the chest, and a hand on its own
# side of the body.
HEADING, BEND, TWIST = 1, 2, 3
ARM = {LEFT: 4, RIGHT: 8}
SWING, LIFT, ROLL, ELBOW = range(4)  # from an arm's first column

# Rows of (least, most, radians a second), by a key frame's column.
_ARM_LIMITS = [(-1.1, 3.0, 6.0), (0.0, 1.5, 5.0), (-1.0, 0.55, 6.0), (0.0, 2.4, 7.0)]
_LIMITS = np.array(
    [(-np.inf, np.inf, np.inf), (-np.inf, np.inf, 9.0), (-0.3, 1.45, 3.6), (-1.5, 1.5, 4.4)]
    + _ARM_LIMITS * 2
)
LEAST, MOST = _LIMITS[:, 0].copy(), _LIMITS[:, 1].copy()
RADIANS_PER_TICK = _LIMITS[:, 2] / TICKS_PER_SECOND
