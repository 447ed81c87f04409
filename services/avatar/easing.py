"""Easing a key frame before it leaves the queue.

A depth-first search swerves at the last moment and at full speed. This draws a key towards its
neighbours and its goal, as far as it stays clear, so that a duck begins earlier and ends softly.
"""

from sketchpath.services.avatar import parts
from sketchpath.services.avatar.limbs import Angles
from sketchpath.services.avatar.parts import angles_of, goal_of
from sketchpath.services.avatar.surroundings import WalkTrack
from sketchpath.services.avatar.sweep import CENTRE, KEY_MARGIN_CELLS, SWEPT_MARGIN_CELLS
from sketchpath.services.common.humanoid.skeleton import LEAST, LEFT, MOST, RIGHT
from sketchpath.services.common.jit.kernels import entry, inlined, kernel

NEIGHBOUR_SHARE = 0.45  # of each neighbour's departure from its goal; under a half, so they fade
LEAST_CHANGE_RADIANS = 0.02
HALVINGS = 2


@entry
def ease(track: WalkTrack, first: int, last: int) -> None:
    """Eases these frames, latest first. The frames on both sides must be planned."""
    for frame in range(last, first - 1, -1):
        for turn in range(3):
            _ease(track, frame, CENTRE if turn == 0 else LEFT if turn == 1 else RIGHT)


@kernel
def _ease(track: WalkTrack, frame: int, part: int) -> None:
    was, share = angles_of(track.keys, frame, part), 1.0
    for _ in range(HALVINGS):
        eased = (
            _eased(track, frame, part, 0, share),
            _eased(track, frame, part, 1, share),
            _eased(track, frame, part, 2, share),
            _eased(track, frame, part, 3, share),
        )
        if parts.squared_distance(eased, was) < LEAST_CHANGE_RADIANS**2:
            return
        parts.set_angles(track.keys, frame, part, eased)
        if _is_in_reach(track, frame, part, eased) and _is_free(track, frame, part):
            return
        parts.set_angles(track.keys, frame, part, was)
        share /= 2


@kernel
def _eased(track: WalkTrack, frame: int, part: int, joint: int, share: float) -> float:
    if joint >= parts.joints_of(part):
        return 0.0
    column, wanted = parts.column_of(part) + joint, goal_of(track, frame, part)[joint]
    for other in range(frame - 1, frame + 2, 2):
        wanted += NEIGHBOUR_SHARE * (track.keys[other, column] - goal_of(track, other, part)[joint])
    wanted = min(max(wanted, LEAST[column]), MOST[column])
    return float(track.keys[frame, column] * (1 - share) + wanted * share)


@inlined
def _is_in_reach(track: WalkTrack, frame: int, part: int, angles: Angles) -> bool:
    before, after = angles_of(track.keys, frame - 1, part), angles_of(track.keys, frame + 1, part)
    coming, going = parts.reach_of(track, frame, part), parts.reach_of(track, frame + 1, part)
    return parts.is_within(before, angles, coming) and parts.is_within(angles, after, going)


@inlined
def _is_free(track: WalkTrack, frame: int, moved: int) -> bool:
    """The arms go where the waist takes them, so they are checked with it."""
    for part in range(LEFT, RIGHT + 1):
        if moved in (part, CENTRE) and not (
            parts.part_fits(
                track, frame, part, angles_of(track.keys, frame, part), KEY_MARGIN_CELLS
            )
            and parts.keys_are_clear(track, frame, part, SWEPT_MARGIN_CELLS)
            and parts.keys_are_clear(track, frame + 1, part, SWEPT_MARGIN_CELLS)
        ):
            return False
    return True
