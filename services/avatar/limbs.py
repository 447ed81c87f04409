"""Forward kinematics for kernels, and bounds on how fast each part of the body can move.

This is the body of `services.common.humanoid`, one part at a time; a test holds the two together.
"""

import math
from typing import NamedTuple

from sketchpath.services.avatar.geometry import Vector, along, mixed
from sketchpath.services.common.humanoid import gait
from sketchpath.services.common.humanoid import skeleton as body
from sketchpath.services.common.jit.kernels import inlined

Angles = tuple[float, float, float, float]  # an arm's, or the waist's two and two zeros
UP = (0.0, 0.0, 1.0)
LEG = body.THIGH + body.SHIN
TRUNK_CAPSULES = 5
LEG_SPREAD = 0.75  # no part of a leg is further than this from the root, seen from above


class Stance(NamedTuple):
    """All but the arms."""

    ground: Vector
    heading: float
    phase: float
    bend: float
    twist: float


class Trunk(NamedTuple):
    waist: Vector
    forward: Vector
    right: Vector
    up: Vector


@inlined
def hips_of(stance: Stance) -> Vector:
    sunk = LEG * (1 - math.cos(_crouch(stance))) + gait.BOB_CELLS * math.sin(stance.phase) ** 2
    return along(stance.ground, UP, body.HIP_HEIGHT - sunk)


@inlined
def level_axes(radians: float) -> tuple[Vector, Vector]:
    """Forward and right."""
    cos, sin = math.cos(radians), math.sin(radians)
    return (cos, sin, 0.0), (-sin, cos, 0.0)


@inlined
def trunk_of(stance: Stance) -> Trunk:
    ahead, right = level_axes(stance.heading + stance.twist)
    cos, sin = math.cos(stance.bend), math.sin(stance.bend)
    waist = along(hips_of(stance), UP, body.WAIST_RISE)
    return Trunk(waist, mixed(ahead, cos, UP, -sin), right, mixed(ahead, sin, UP, cos))


@inlined
def on_trunk(trunk: Trunk, right: float, up: float) -> Vector:
    return along(along(trunk.waist, trunk.right, right), trunk.up, up)


@inlined
def trunk_capsule(trunk: Trunk, which: int) -> tuple[Vector, Vector, float]:
    """The head, the shoulders, each half of the chest, and the neck."""
    if which == 0:
        low, high = on_trunk(trunk, 0.0, body.HEAD_BOTTOM), on_trunk(trunk, 0.0, body.HEAD_TOP)
        return low, high, body.HEAD_RADIUS
    if which == 1:
        left = on_trunk(trunk, -body.SHOULDER_SIDE, body.SHOULDER_RISE)
        return left, along(left, trunk.right, 2 * body.SHOULDER_SIDE), body.SHOULDER_RADIUS
    if which == 4:
        low, high = on_trunk(trunk, 0.0, body.SHOULDER_RISE), on_trunk(trunk, 0.0, body.HEAD_BOTTOM)
        return low, high, body.NECK_RADIUS
    side = body.CHEST_SIDE if which == 2 else -body.CHEST_SIDE
    low, high = on_trunk(trunk, side, body.CHEST_BOTTOM), on_trunk(trunk, side, body.CHEST_TOP)
    return low, high, body.CHEST_RADIUS


@inlined
def arm_of(trunk: Trunk, side: int, angles: Angles) -> tuple[Vector, Vector, Vector]:
    """The shoulder, the elbow and the hand."""
    swing, lift, roll, elbow = angles
    cos, sin = math.cos(swing), math.sin(swing)
    front, down = (
        mixed(trunk.forward, cos, trunk.up, sin),
        mixed(trunk.forward, sin, trunk.up, -cos),
    )
    cos, sin = math.cos(lift), math.sin(lift)
    upper, inward = (
        mixed(down, cos, trunk.right, side * sin),
        mixed(down, sin, trunk.right, -side * cos),
    )
    bent = mixed(front, math.cos(roll), inward, math.sin(roll))
    shoulder = on_trunk(trunk, side * body.SHOULDER_SIDE, body.SHOULDER_RISE)
    joint = along(shoulder, upper, body.UPPER_ARM)
    fore = mixed(upper, math.cos(elbow), bent, math.sin(elbow))
    return shoulder, joint, along(joint, fore, body.FOREARM)


@inlined
def leg_of(
    stance: Stance, hip: Vector, ahead: Vector, side: int, course: float
) -> tuple[Vector, Vector]:
    """The knee and the ankle."""
    swung = side * math.sin(stance.phase)
    coming = side * math.cos(stance.phase) * math.cos(stance.heading - course)
    heel = gait.HEEL_RADIANS * max(-swung, 0.0) * (1 + coming) / 2
    thigh = gait.STRIDE_RADIANS * swung + _crouch(stance)
    shin = gait.STRIDE_RADIANS * swung - _crouch(stance) - heel
    knee = along(hip, mixed(ahead, math.sin(thigh), UP, -math.cos(thigh)), body.THIGH)
    return knee, along(knee, mixed(ahead, math.sin(shin), UP, -math.cos(shin)), body.SHIN)


# Each bound is on the speed of any point of a part's axes, in cells for the whole of an even change
# from one pose to another, leaving out the root's own straight motion.


@inlined
def leg_speed(before: Stance, after: Stance) -> float:
    stride, turn = abs(after.phase - before.phase), abs(after.heading - before.heading)
    swing = gait.STRIDE_RADIANS * stride + _crouching(before, after)
    heel = gait.HEEL_RADIANS * (stride + turn / 4)
    return _sinking(before, after) + LEG * swing + body.SHIN * heel + LEG_SPREAD * turn


@inlined
def trunk_speed(before: Stance, after: Stance, limb: float) -> float:
    """With a limb of this length held still on the shoulder."""
    lean = math.sin(max(abs(before.bend), abs(after.bend)))
    wide = max(
        body.HEAD_TOP * lean, math.hypot(body.SHOULDER_SIDE, body.SHOULDER_RISE * lean) + limb
    )
    turn = abs(after.heading + after.twist - before.heading - before.twist)
    bend = abs(after.bend - before.bend) * max(body.HEAD_TOP, body.SHOULDER_RISE + limb)
    return _sinking(before, after) + bend + turn * wide


@inlined
def arm_speeds(before: Angles, after: Angles) -> tuple[float, float]:
    """Of the upper arm and the forearm, seen from the trunk."""
    shoulder = math.hypot(after[0] - before[0], after[1] - before[1])  # their axes are square
    elbow = math.hypot(after[2] - before[2], after[3] - before[3])
    upper = body.UPPER_ARM * shoulder
    return upper, upper + body.FOREARM * (shoulder + elbow)


@inlined
def pelvis_speed(before: Stance, after: Stance) -> float:
    """Seen from the trunk."""
    turn = math.hypot(after.bend - before.bend, after.twist - before.twist)
    return turn * (body.WAIST_RISE + body.PELVIS_SIDE)


@inlined
def _crouch(stance: Stance) -> float:
    return gait.CROUCH_PER_BEND * max(stance.bend, 0.0)


@inlined
def _crouching(before: Stance, after: Stance) -> float:
    return gait.CROUCH_PER_BEND * abs(after.bend - before.bend)


@inlined
def _sinking(before: Stance, after: Stance) -> float:
    steepest = math.sin(max(_crouch(before), _crouch(after)))
    return LEG * steepest * _crouching(before, after) + gait.BOB_CELLS * abs(
        after.phase - before.phase
    )
