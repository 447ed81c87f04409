"""A driven body answers the stick at once, where any other is a third of a second behind its plan.

It moves by the stick's velocity, and is drawn towards its plan. It is kept apart like any other.
"""

import math

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.plans import AIMS_PER_CELL, ARRIVE, DEPART, X, Y
from sketchpath.services.common.jit.kernels import inlined, kernel
from sketchpath.services.common.motion.filtering import Tracks

STICK_X, STICK_Y, SINCE = range(3)  # in cells a tick; SINCE is -1 for an agent that is not driven
PLANNING_TICKS = 6  # it goes ahead for so long without a plan
PULL, MOST_PULL = 0.5, 0.3  # towards the plan, as shares of its velocity: for each cell, and in all
SETTLING, MOST_SETTLING = 0.2, 0.25  # the share of the way to its cell, and of its speed, in a tick


@inlined
def is_driven(tracks: Tracks, stick: Floats, row: int) -> bool:
    """One that has stopped makes way for others like any idle agent."""
    is_pressed = stick[STICK_X] != 0 or stick[STICK_Y] != 0
    return bool(is_pressed or tracks.rows[row, DEPART] <= stick[SINCE])


@kernel
def driven_step(
    tracks: Tracks, stick: Floats, slot: int, row: int, tick: int, x: float, y: float, stride: float
) -> tuple[float, float]:
    """How far a body at (x, y) wants to move in this tick. `row` is its latest step."""
    rows, step_x, step_y = tracks.rows, stick[STICK_X], stick[STICK_Y]
    is_stepping, has_more = tick <= rows[row, ARRIVE], row + 1 < tracks.end[slot]
    is_pressed, is_new = step_x != 0 or step_y != 0, tick <= stick[SINCE] + PLANNING_TICKS
    if not (is_pressed and (is_stepping or has_more or is_new)):
        share = 1.0 if math.hypot(rows[row, X] - x, rows[row, Y] - y) < 0.005 else SETTLING
        most = stride * (1.0 if is_pressed else MOST_SETTLING)
        return _at_most(share * (rows[row, X] - x), share * (rows[row, Y] - y), most)
    plan_x, plan_y = _aimed(tracks, row)
    step = row if is_stepping else row + 1
    if tracks.first[slot] < step < tracks.end[slot]:
        # It goes no faster along a step than the plan does, which knows the ground and the traffic.
        (from_x, from_y), (to_x, to_y) = _aimed(tracks, step - 1), _aimed(tracks, step)
        began = rows[row, DEPART] if is_stepping else max(rows[row, ARRIVE], int(stick[SINCE]))
        ticks, dx, dy = max(rows[step, ARRIVE] - began, 1), to_x - from_x, to_y - from_y
        along = (step_x * dx + step_y * dy) * ticks / (dx * dx + dy * dy + 1e-9)
        if along > 1.1 and not (is_new and rows[step, DEPART] < stick[SINCE] - PLANNING_TICKS):
            step_x, step_y = step_x * 1.1 / along, step_y * 1.1 / along
        done = min(max((tick - began) / ticks, 0.0), 1.0) if is_stepping else 0.0
        plan_x, plan_y = from_x + done * dx, from_y + done * dy
    speed = math.hypot(stick[STICK_X], stick[STICK_Y])
    pull_x, pull_y = _at_most(PULL * (plan_x - x), PULL * (plan_y - y), MOST_PULL)
    return step_x + speed * pull_x, step_y + speed * pull_y


@inlined
def _aimed(tracks: Tracks, row: int) -> tuple[float, float]:
    x = tracks.rows[row, X] + tracks.aims[row, 0] / AIMS_PER_CELL
    return x, tracks.rows[row, Y] + tracks.aims[row, 1] / AIMS_PER_CELL


@inlined
def _at_most(x: float, y: float, most: float) -> tuple[float, float]:
    share = min(most / max(math.hypot(x, y), 1e-12), 1.0)
    return x * share, y * share
