"""The procedural legs, and the goal functions: what the upper body does when nothing is in its way.

The gait's phase follows from the step alone: a straight step is one footfall and a diagonal two.
So the feet are together at every waypoint, and a plan can be cut at any of them.
"""

import numpy as np

from sketchpath.protocol import keyframes
from sketchpath.protocol.arrays import Floats, Ints, Longs
from sketchpath.protocol.plans import X, Y
from sketchpath.services.common.humanoid.skeleton import (
    ARM,
    ELBOW,
    HIP_HEIGHT,
    LIFT,
    SHIN,
    SWING,
    THIGH,
)

STRIDE_RADIANS = 0.45  # of a thigh, each way
HEEL_RADIANS = 1.5  # the most that the trailing knee could bend
CROUCH_PER_BEND = 0.5  # the knees give as the waist bends forward
BOB_CELLS = 0.04  # by which the hips sink at full stride
ARM_SWING_RADIANS, ARM_LIFT_RADIANS = 0.45, 0.12
ELBOW_RADIANS, ELBOW_SWING_RADIANS = 0.3, 0.2
HANG_PER_BEND = 0.35  # arms fall forward of a bent trunk


def phases(agents: Ints | int, sources: Ints, targets: Ints, done: Floats) -> Floats:
    """Radians of the gait's cycle, at this share of the way between two rows of a plan."""
    footfalls = np.abs(targets[:, X] - sources[:, X]) + np.abs(targets[:, Y] - sources[:, Y])
    leading: Longs = (sources[:, X] + sources[:, Y] + agents) % 2
    return np.asarray(np.pi * (leading + footfalls * done))


def crouch(bend: Floats) -> Floats:
    return CROUCH_PER_BEND * np.maximum(bend, 0)


def hip_height(phase: Floats, bend: Floats) -> Floats:
    sunk = (THIGH + SHIN) * (1 - np.cos(crouch(bend))) + BOB_CELLS * np.sin(phase) ** 2
    return np.asarray(HIP_HEIGHT - sunk)


def leg(side: int, phase: Floats, forward: Floats, bend: Floats) -> tuple[Floats, Floats]:
    """How far the thigh and the shin point forward of straight down.

    `forward` is the cosine of the angle between the heading and the way it moves.
    """
    ahead, coming = side * np.sin(phase), side * np.cos(phase) * forward
    heel = HEEL_RADIANS * np.maximum(-ahead, 0) * (1 + coming) / 2
    return STRIDE_RADIANS * ahead + crouch(bend), STRIDE_RADIANS * ahead - crouch(bend) - heel


def goals(phase: Floats) -> Floats:
    """Key frames without tick or heading: the waist upright, each arm swinging against its leg."""
    keys = np.zeros((len(phase), keyframes.COLUMNS))
    for side, arm in ARM.items():
        ahead = -side * np.sin(phase)
        keys[:, arm + SWING] = ARM_SWING_RADIANS * ahead
        keys[:, arm + LIFT] = ARM_LIFT_RADIANS
        keys[:, arm + ELBOW] = ELBOW_RADIANS + ELBOW_SWING_RADIANS * ahead
    return keys
