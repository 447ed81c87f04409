"""The swept collision check: whether a part of the body is clear throughout a span between frames.

A sample gives each capsule's gap. The gap cannot close faster than the part moves, so the sample
also clears a stretch of time on both sides of itself. What is left of the span is halved until
nothing is. A clear span therefore has a gap of at least half the margin at every instant.
"""

import math
from typing import NamedTuple

from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.services.avatar import limbs
from sketchpath.services.avatar.geometry import TINY, Vector, along, between, dot, mixed
from sketchpath.services.avatar.limbs import TRUNK_CAPSULES, UP, Angles, Stance, Trunk
from sketchpath.services.avatar.surroundings import (
    ARMS,
    COURSE,
    LEGS,
    PHASE,
    TRUNK,
    WalkTrack,
    ground_at,
    prop_of,
)
from sketchpath.services.common.humanoid import skeleton as body
from sketchpath.services.common.jit.kernels import inlined, kernel

KEY_MARGIN_CELLS = 0.02  # wider, so that a key frame is a start from which the body can move
SWEPT_MARGIN_CELLS = 0.01
CENTRE = 0  # the part with the waist: trunk, head and legs. The arms are their sides, -1 and 1
TOUCHES = -1.0


class LimbMotion(NamedTuple):
    """One part over one span."""

    span: int
    part: int
    before: Stance
    after: Stance
    arm_before: Angles
    arm_after: Angles


class SweepProbe(NamedTuple):
    props: Floats
    near: Longs
    travel: Vector  # of the root, over the span
    margin: float


@inlined
def stance_at(track: WalkTrack, frame: int, waist: Angles) -> Stance:
    heading, phase = track.keys[frame, body.HEADING], track.frames[frame, PHASE]
    return Stance(ground_at(track, frame), heading, phase, waist[0], waist[1])


@inlined
def fits(
    track: WalkTrack, frame: int, part: int, waist: Angles, arm: Angles, margin: float
) -> bool:
    """Whether a part is clear at a frame."""
    stance = stance_at(track, frame, waist)
    return _cleared(track, LimbMotion(frame, part, stance, stance, arm, arm), 1.0, margin) > 0


@kernel
def is_clear(track: WalkTrack, motion: LimbMotion, margin: float) -> bool:
    pending, count = track.pending, 1
    pending[0, 0], pending[0, 1] = 0.0, 1.0
    while count:
        count -= 1
        since, until = pending[count, 0], pending[count, 1]
        middle = (since + until) / 2
        cleared = _cleared(track, motion, middle, margin)
        if cleared <= 0 or count + 2 > len(pending):
            return False
        if middle - cleared > since:
            pending[count, 1] = middle - cleared
            pending[count + 1, 0], pending[count + 1, 1] = middle + cleared, until
            count += 2
    return True


@kernel
def _cleared(track: WalkTrack, motion: LimbMotion, share: float, margin: float) -> float:
    """The share of the span that is clear on each side of this one; below 0 if it is too close."""
    before, after, rest = motion.before, motion.after, 1 - share
    stance = Stance(
        mixed(before.ground, rest, after.ground, share),
        before.heading * rest + after.heading * share,
        before.phase * rest + after.phase * share,
        before.bend * rest + after.bend * share,
        before.twist * rest + after.twist * share,
    )
    travel = along(after.ground, before.ground, -1.0)
    if motion.part != CENTRE:
        probe = SweepProbe(track.props, track.near[motion.span, ARMS], travel, margin)
        return _arm_cleared(probe, motion, stance, share)
    probe = SweepProbe(track.props, track.near[motion.span, TRUNK], travel, margin)
    cleared = _trunk_cleared(probe, motion, stance) if probe.near[0] else 1.0
    probe = SweepProbe(track.props, track.near[motion.span, LEGS], travel, margin)
    if cleared > 0 and probe.near[0]:
        return min(cleared, _legs_cleared(probe, motion, stance, track.frames[motion.span, COURSE]))
    return cleared


@inlined
def _trunk_cleared(probe: SweepProbe, motion: LimbMotion, stance: Stance) -> float:
    trunk, cleared = limbs.trunk_of(stance), 1.0
    speed = limbs.trunk_speed(motion.before, motion.after, 0.0)
    for which in range(TRUNK_CAPSULES):
        start, end, radius = limbs.trunk_capsule(trunk, which)
        cleared = min(cleared, _of_props(probe, start, end, radius, speed))
        if cleared <= 0:
            break
    return cleared


@inlined
def _legs_cleared(probe: SweepProbe, motion: LimbMotion, stance: Stance, course: float) -> float:
    hips, (ahead, right) = limbs.hips_of(stance), limbs.level_axes(stance.heading)
    speed = limbs.leg_speed(motion.before, motion.after)
    start, end = along(hips, right, -body.PELVIS_SIDE), along(hips, right, body.PELVIS_SIDE)
    cleared = _of_props(probe, start, end, body.PELVIS_RADIUS, speed)
    for side in range(body.LEFT, body.RIGHT + 1, 2):
        hip = along(hips, right, side * body.HIP_SIDE)
        knee, ankle = limbs.leg_of(stance, hip, ahead, side, course)
        thigh = _of_props(probe, hip, knee, body.THIGH_RADIUS, speed)
        shin = _of_props(probe, knee, ankle, body.SHIN_RADIUS, speed)
        foot = _of_props(probe, ankle, along(ankle, ahead, body.FOOT), body.FOOT_RADIUS, speed)
        cleared = min(cleared, thigh, shin, foot)
    return cleared


@inlined
def _arm_cleared(probe: SweepProbe, motion: LimbMotion, stance: Stance, share: float) -> float:
    first, last, rest = motion.arm_before, motion.arm_after, 1 - share
    angles = (
        first[0] * rest + last[0] * share,
        first[1] * rest + last[1] * share,
        first[2] * rest + last[2] * share,
        first[3] * rest + last[3] * share,
    )
    trunk = limbs.trunk_of(stance)
    shoulder, elbow, hand = limbs.arm_of(trunk, motion.part, angles)
    upper, fore = limbs.arm_speeds(first, last)
    cleared = 1.0
    if probe.near[0]:
        speed = fore + limbs.trunk_speed(motion.before, motion.after, body.UPPER_ARM + body.FOREARM)
        cleared = _of_props(probe, elbow, hand, body.FOREARM_RADIUS, speed)
        speed = upper + limbs.trunk_speed(motion.before, motion.after, body.UPPER_ARM)
        cleared = min(cleared, _of_props(probe, shoulder, elbow, body.UPPER_ARM_RADIUS, speed))
        if cleared <= 0:
            return cleared
    gap = _own_gap(trunk, stance.heading, shoulder, elbow, hand)
    speed = fore + limbs.pelvis_speed(motion.before, motion.after)
    return min(cleared, _time_to_close(gap, speed, probe.margin))


@inlined
def _own_gap(trunk: Trunk, heading: float, shoulder: Vector, elbow: Vector, hand: Vector) -> float:
    hips, right = along(trunk.waist, UP, -body.WAIST_RISE), limbs.level_axes(heading)[1]
    start, end = along(hips, right, -body.PELVIS_SIDE), along(hips, right, body.PELVIS_SIDE)
    upper = _distance(shoulder, elbow, start, end) - body.UPPER_ARM_RADIUS - body.PELVIS_RADIUS
    fore = _distance(elbow, hand, start, end) - body.PELVIS_RADIUS
    for which in range(TRUNK_CAPSULES):
        start, end, radius = limbs.trunk_capsule(trunk, which)
        fore = min(fore, _distance(elbow, hand, start, end) - radius)
    return min(upper, fore - body.FOREARM_RADIUS)


@kernel
def _of_props(probe: SweepProbe, start: Vector, end: Vector, radius: float, speed: float) -> float:
    """A plane parts a capsule from a prop, so only the root's motion across that plane counts."""
    cleared = 1.0
    for place in range(1, probe.near[0] + 1):
        first, second, thickness = prop_of(probe.props, probe.near[place])
        line = between(start, end, first, second)
        distance = math.sqrt(dot(line, line))
        closing = speed + abs(dot(line, probe.travel)) / max(distance, TINY)
        cleared = min(cleared, _time_to_close(distance - radius - thickness, closing, probe.margin))
    return cleared


@inlined
def _time_to_close(gap: float, speed: float, margin: float) -> float:
    return TOUCHES if gap < margin else (gap - margin / 2) / max(speed, TINY)


@inlined
def _distance(start: Vector, end: Vector, other_start: Vector, other_end: Vector) -> float:
    line = between(start, end, other_start, other_end)
    return math.sqrt(dot(line, line))
