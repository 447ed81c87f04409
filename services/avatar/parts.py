"""The three planned parts of a key frame (the waist and each arm), and their checks on a track."""

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.keyframes import TICK
from sketchpath.services.avatar.limbs import Angles
from sketchpath.services.avatar.surroundings import WalkTrack
from sketchpath.services.avatar.sweep import CENTRE, LimbMotion, fits, is_clear, stance_at
from sketchpath.services.common.humanoid.gait import HANG_PER_BEND
from sketchpath.services.common.humanoid.skeleton import ARM, BEND, LEFT, RADIANS_PER_TICK, RIGHT
from sketchpath.services.common.jit.kernels import inlined, kernel

LEFT_COLUMN, RIGHT_COLUMN = ARM[LEFT], ARM[RIGHT]
JOINTS = 4  # the most that a part has


@inlined
def column_of(part: int) -> int:
    return BEND if part == CENTRE else LEFT_COLUMN if part == LEFT else RIGHT_COLUMN


@inlined
def joints_of(part: int) -> int:
    return 2 if part == CENTRE else JOINTS


@inlined
def angles_of(keys: Floats, frame: int, part: int) -> Angles:
    at = column_of(part)
    if part == CENTRE:
        return keys[frame, at], keys[frame, at + 1], 0.0, 0.0
    return keys[frame, at], keys[frame, at + 1], keys[frame, at + 2], keys[frame, at + 3]


@inlined
def set_angles(keys: Floats, frame: int, part: int, angles: Angles) -> None:
    for joint in range(joints_of(part)):
        keys[frame, column_of(part) + joint] = angles[joint]


@inlined
def goal_of(track: WalkTrack, frame: int, part: int) -> Angles:
    """The goal function. An arm's allows for the waist, which is planned first."""
    first, second, third, fourth = angles_of(track.goals, frame, part)
    hang = 0.0 if part == CENTRE else HANG_PER_BEND * max(track.keys[frame, BEND], 0.0)
    return first + hang, second, third, fourth


@inlined
def reach_of(track: WalkTrack, span: int, part: int) -> Angles:
    """How far each joint can turn over a span."""
    ticks, at = track.keys[span, TICK] - track.keys[span - 1, TICK], column_of(part)
    speeds = RADIANS_PER_TICK
    return (
        speeds[at] * ticks,
        speeds[at + 1] * ticks,
        speeds[at + 2] * ticks,
        speeds[at + 3] * ticks,
    )


@inlined
def is_within(before: Angles, after: Angles, reach: Angles) -> bool:
    return (
        abs(after[0] - before[0]) <= reach[0]
        and abs(after[1] - before[1]) <= reach[1]
        and abs(after[2] - before[2]) <= reach[2]
        and abs(after[3] - before[3]) <= reach[3]
    )


@inlined
def squared_distance(first: Angles, second: Angles) -> float:
    near = (first[0] - second[0]) ** 2 + (first[1] - second[1]) ** 2
    return near + (first[2] - second[2]) ** 2 + (first[3] - second[3]) ** 2


@kernel
def part_fits(track: WalkTrack, frame: int, part: int, angles: Angles, margin: float) -> bool:
    """An arm is judged on the waist that the track's keys have."""
    waist = angles if part == CENTRE else angles_of(track.keys, frame, CENTRE)
    return fits(track, frame, part, waist, angles, margin)


@kernel
def part_is_clear(
    track: WalkTrack, span: int, part: int, before: Angles, after: Angles, margin: float
) -> bool:
    first = before if part == CENTRE else angles_of(track.keys, span - 1, CENTRE)
    last = after if part == CENTRE else angles_of(track.keys, span, CENTRE)
    stances = stance_at(track, span - 1, first), stance_at(track, span, last)
    return is_clear(track, LimbMotion(span, part, stances[0], stances[1], before, after), margin)


@kernel
def keys_are_clear(track: WalkTrack, span: int, part: int, margin: float) -> bool:
    before, after = angles_of(track.keys, span - 1, part), angles_of(track.keys, span, part)
    return part_is_clear(track, span, part, before, after, margin)
