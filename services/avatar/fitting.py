"""Questions about a track that need no search through time."""

import numpy as np

from sketchpath.protocol.arrays import Bools, Floats
from sketchpath.services.avatar import parts
from sketchpath.services.avatar.graphs import ARM_GRAPH, WAIST_GRAPH
from sketchpath.services.avatar.limbs import Angles
from sketchpath.services.avatar.parts import angles_of
from sketchpath.services.avatar.surroundings import WalkTrack
from sketchpath.services.avatar.sweep import CENTRE, KEY_MARGIN_CELLS, SWEPT_MARGIN_CELLS
from sketchpath.services.common.humanoid.skeleton import LEFT, RIGHT
from sketchpath.services.common.jit.kernels import entry, inlined

# Less than any instant of a clear span has, so that keys which were clear are found so again.
RECHECK_MARGIN_CELLS = SWEPT_MARGIN_CELLS * 0.4
WAISTS = np.ascontiguousarray(
    WAIST_GRAPH[np.linalg.norm(WAIST_GRAPH, axis=1).argsort(kind="stable")]
)
ARMS = np.ascontiguousarray(
    ARM_GRAPH[np.linalg.norm(ARM_GRAPH - ARM_GRAPH[0], axis=1).argsort(kind="stable")]
)


@entry
def first_touching(track: WalkTrack, last: int) -> int:
    """The first frame, up to this one, whose key or span is not clear; or the one after it."""
    for frame in range(last + 1):
        for part in range(LEFT, RIGHT + 1):
            angles = angles_of(track.keys, frame, part)
            if not parts.part_fits(track, frame, part, angles, RECHECK_MARGIN_CELLS) or (
                frame and not parts.keys_are_clear(track, frame, part, RECHECK_MARGIN_CELLS)
            ):
                return frame
    return last + 1


@entry
def fit(track: WalkTrack, frame: int) -> bool:
    """Gives a frame the plainest pose of the activity graphs that fits, if any does."""
    for row in range(len(WAISTS)):
        if parts.part_fits(track, frame, row - row, _row(WAISTS, row), KEY_MARGIN_CELLS):
            parts.set_angles(track.keys, frame, CENTRE, _row(WAISTS, row))
            if _fit_arms(track, frame):
                return True
    return False


@entry
def find_room(track: WalkTrack, has_room: Bools) -> None:
    """For each frame: whether the trunk and legs can be there at all, however closely."""
    for frame in range(len(has_room)):
        has_room[frame] = False
        for row in range(len(WAISTS)):
            if parts.part_fits(track, frame, row - row, _row(WAISTS, row), 0.0):
                has_room[frame] = True
                break


@inlined
def _fit_arms(track: WalkTrack, frame: int) -> bool:
    for side in range(LEFT, RIGHT + 1, 2):
        row = 0
        while not parts.part_fits(track, frame, side, _row(ARMS, row), KEY_MARGIN_CELLS):
            row += 1
            if row == len(ARMS):
                return False
        parts.set_angles(track.keys, frame, side, _row(ARMS, row))
    return True


@inlined
def _row(graph: Floats, row: int) -> Angles:
    return graph[row, 0], graph[row, 1], graph[row, 2], graph[row, 3]
