"""Keeping a crowd spread: parallel copies of a route, in place of one start for all."""

import msgspec
import numpy as np

from sketchpath.protocol.arrays import pack_floats, unpack_floats
from sketchpath.protocol.commands import Assignment
from sketchpath.protocol.state import State
from sketchpath.services.common.strokes.continuity import arc_lengths

LANE_CELLS = 4.0
MOST_LANES = 32
HEADING_CELLS = 8.0  # the route's first heading is taken over this length


def in_lanes(state: State, assignment: Assignment) -> list[Assignment]:
    """Each band of the crowd, side by side, gets the route moved sideways to where it stands."""
    route, slots = unpack_floats(assignment.route, 2), np.unique(state.slots(assignment.agents))
    spread = assignment.staging.keep_spread and not (assignment.shared_points or assignment.resume)
    if not spread or len(route) < 2 or not len(slots):
        return [assignment]
    arc = arc_lengths(route)
    dx, dy = route[min(int(np.searchsorted(arc, HEADING_CELLS)), len(arc) - 1)] - route[0]
    sideways = np.array([-dy, dx]) / max(float(np.hypot(dx, dy)), 1e-9)
    offsets = state.positions(state.tick)[slots, :2] @ sideways
    offsets -= offsets.mean()
    width = max(LANE_CELLS, float(np.ptp(offsets)) / MOST_LANES)
    lanes = np.rint(offsets / width)
    return [
        msgspec.structs.replace(
            assignment,
            agents=state.ids[slots[lanes == lane]].tolist(),
            route=pack_floats(route + offsets[lanes == lane].mean() * sideways),
        )
        for lane in np.unique(lanes)
    ]
