"""Planning one more key frame: the waist on the root's trajectory, then each arm on the waist.

The waist's search knows nothing of the arms. Where it leaves one no way, it is run again with that
arm carried along in a fixed pose, a different one each time.
"""

from sketchpath.protocol.arrays import Floats
from sketchpath.services.avatar import parts
from sketchpath.services.avatar.graphs import ARM_GRAPH, HANGING
from sketchpath.services.avatar.limbs import Angles
from sketchpath.services.avatar.search import (
    Carried,
    Effort,
    Roadmap,
    SearchWindow,
    search,
    uniform,
)
from sketchpath.services.avatar.surroundings import WalkTrack
from sketchpath.services.avatar.sweep import CENTRE
from sketchpath.services.common.humanoid.skeleton import LEFT, RIGHT
from sketchpath.services.common.jit.kernels import entry, inlined, kernel

CARRIED_FRAMES = 2  # before the one at which the arm was blocked


@entry
def extend(track: WalkTrack, roadmap: Roadmap, window: SearchWindow, effort: Effort) -> bool:
    """Plans the keys up to the window's last. If it cannot, they are left as they were."""
    count = window.known - window.head + 1
    _copy(track.keys[window.head :], roadmap.saved, count)
    nothing = carried = Carried(CENTRE, window.head, HANGING)
    for attempt in range(effort.attempts):
        known = window.known if carried.side == CENTRE else min(window.known, carried.since - 1)
        waist = SearchWindow(window.head, known, window.last)
        found, frame = search(track, roadmap, waist, nothing.side, carried, effort)
        if not found and carried.side == CENTRE:
            return False
        side, since = carried.side, carried.since
        if found:
            arms = SearchWindow(window.head, frame, window.last)
            side, blocked = _plan_arms(track, roadmap, arms, nothing, effort)
            if side == CENTRE:
                return True
            since = max(blocked - CARRIED_FRAMES, window.head + 1)
            _copy(roadmap.saved, track.keys[window.head :], count)
        carried = Carried(side, since, _carried_pose(track, roadmap, since, side, attempt, window))
    return False


@inlined
def _plan_arms(
    track: WalkTrack, roadmap: Roadmap, window: SearchWindow, nothing: Carried, effort: Effort
) -> tuple[int, int]:
    """The side that is blocked and the frame at which it is; CENTRE if neither."""
    for side in range(LEFT, RIGHT + 1, 2):
        found, frame = search(track, roadmap, window, side, nothing, effort)
        if not found:
            return side, frame
    return CENTRE, window.last


@inlined
def _carried_pose(
    track: WalkTrack, roadmap: Roadmap, since: int, side: int, attempt: int, window: SearchWindow
) -> Angles:
    """Hanging, then as it was when the trouble began, then any pose of its activity graph."""
    if attempt == 0:
        return HANGING
    if attempt == 1:
        return parts.angles_of(track.keys, min(since - 1, window.known), side)
    row = int(uniform(roadmap) * len(ARM_GRAPH))
    return ARM_GRAPH[row, 0], ARM_GRAPH[row, 1], ARM_GRAPH[row, 2], ARM_GRAPH[row, 3]


@kernel
def _copy(source: Floats, target: Floats, rows: int) -> None:
    for row in range(rows):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column]
