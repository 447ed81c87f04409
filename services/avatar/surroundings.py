"""A root trajectory among props, and which of them each part of the body could touch on the way."""

import math
from typing import NamedTuple

from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.services.avatar.geometry import Vector, along, between, dot
from sketchpath.services.avatar.limbs import LEG_SPREAD, level_axes
from sketchpath.services.common.humanoid import skeleton as body
from sketchpath.services.common.jit.kernels import entry, inlined

PHASE, COURSE = 3, 4  # a frame's columns, after x, y and z
ARMS, TRUNK, LEGS = REGIONS = range(3)
MOST_PENDING = 48
SLACK_CELLS = 0.03  # more than any margin that a check asks for

TRUNK_REACH = body.HEAD_TOP + body.HEAD_RADIUS
ARMS_TOP = body.HIP_HEIGHT + body.WAIST_RISE + body.REACH
LEGS_TOP = body.HIP_HEIGHT + body.PELVIS_RADIUS
LEGS_SIDE = body.HIP_SIDE + body.THIGH_RADIUS


class WalkTrack(NamedTuple):
    """A root trajectory, a row for each key frame. A span is named by the frame that ends it."""

    frames: Floats  # x, y, z, the gait's phase, and the direction of the span
    keys: Floats  # tick and heading are given; the rest is planned
    goals: Floats
    props: Floats  # capsules
    near: Longs  # [span, region]: a count, then the capsules within reach
    pending: Floats  # room for the stretches of a span that are not yet cleared


@entry
def find_near(track: WalkTrack) -> None:
    """Fills in `near`, for the track's headings."""
    for span in range(len(track.frames)):
        start, end = ground_at(track, max(span - 1, 0)), ground_at(track, span)
        near = track.near[span]
        near[ARMS, 0] = near[TRUNK, 0] = near[LEGS, 0] = 0
        for index in range(len(track.props)):
            first, second, radius = prop_of(track.props, index)
            line = between(_level(start), _level(end), _level(first), _level(second))
            aside = math.sqrt(dot(line, line)) - radius - SLACK_CELLS
            above = min(first[2], second[2]) - radius - SLACK_CELLS - max(start[2], end[2])
            if aside <= body.REACH and above <= ARMS_TOP:
                _list(near[ARMS], index)
            if aside <= TRUNK_REACH and above <= body.HEIGHT:
                _list(near[TRUNK], index)
            if aside <= LEG_SPREAD and above <= LEGS_TOP and not _is_beside(track, span, index):
                _list(near[LEGS], index)


@inlined
def _is_beside(track: WalkTrack, span: int, index: int) -> bool:
    """Legs swing only forward and back, so most poles that a body passes are out of their way."""
    first, second, radius = prop_of(track.props, index)
    before = max(span - 1, 0)
    start, heading = ground_at(track, before), track.keys[before, body.HEADING]
    right, turn = level_axes(heading)[1], abs(track.keys[span, body.HEADING] - heading)
    drift = abs(dot(along(ground_at(track, span), start, -1.0), right))
    width = LEGS_SIDE + LEG_SPREAD * turn + drift + radius + SLACK_CELLS
    one, other = dot(along(first, start, -1.0), right), dot(along(second, start, -1.0), right)
    return bool(min(one, other) > width or max(one, other) < -width)


@inlined
def prop_of(props: Floats, index: int) -> tuple[Vector, Vector, float]:
    start = props[index, 0], props[index, 1], props[index, 2]
    return start, (props[index, 3], props[index, 4], props[index, 5]), props[index, 6]


@inlined
def ground_at(track: WalkTrack, frame: int) -> Vector:
    return track.frames[frame, 0], track.frames[frame, 1], track.frames[frame, 2]


@inlined
def _level(point: Vector) -> Vector:
    return point[0], point[1], 0.0


@inlined
def _list(near: Longs, index: int) -> None:
    near[0] += 1
    near[near[0]] = index
