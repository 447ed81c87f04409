"""One tick of all the bodies: filter, look ahead, and then keep apart.

Separation alone would jolt a body at the last moment. So the same projection is first made for a
little later and with more room, and what it asks for is eased in beforehand.
"""

import math
from typing import NamedTuple

from sketchpath.protocol.arrays import Bools, Floats
from sketchpath.protocol.plans import ARRIVE, X, Y
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.motion.filtering import (
    HOLD_TICKS,
    SETTLE_TICKS,
    Tracks,
    filtered,
    latest_row,
    planned,
)
from sketchpath.services.common.motion.separation import (
    TOLERANCE_CELLS,
    UNLED,
    Discs,
    Neighbours,
    fall_back,
    list_planes,
    project,
    worst_shortfall,
)

# Columns of a body. Pairs are (x, y).
PLACE, BEFORE, WISH, NUDGE, WANTED_NUDGE = range(0, 10, 2)
FREEDOM, HEADING, HEADING_BEFORE = range(10, 13)
LEAD = 13  # a pair: how far being driven has put it ahead of its filtered place
LEADING_BEFORE = 15
BODY_COLUMNS = 16

# Columns of a stick: where a driven body wants to be, how it is led, and 1 if it only settles.
STICK_X, STICK_Y, LEADING, SETTLES = range(4)

FORESIGHT_TICKS, EASING = 8, 0.22
GAIN = 1.3  # since easing flattens a brief need
ROOM_AHEAD_CELLS, PASSES_AHEAD = 0.07, 3
MARGIN_CELLS, MOST_PASSES, LIMITED_PASSES = 0.1, 60, 40
SPURT, SPURT_SLACK = 1.2, 1.04  # times its speed: the most that a body moves
# A body's freedom is the share that it takes of the way from its plan to the filtered place.
BINDING, FREEING = 0.08, 0.04  # how fast it falls near a prop, and rises again
LEADING_FREEDOM = 0.3  # with less, a driven body leads its plan by less
TURNING, TURNING_PACE = 0.25, 0.15  # the share of a turn made in a tick, at this share of its speed
STILL_CELLS = 2e-4
MOST_LEAD_CELLS = 12.0
LEAD_LOST = 0.35  # the share of its speed by which a lead goes, after driving
FACING_RADIANS = 0.2  # in a tick


class Limits(NamedTuple):
    lag: int
    response: Floats
    strides: Floats  # by slot: cells a tick, at full speed
    is_bound: Bools  # by slot: a humanoid, which keeps to its plan where poses are planned for it
    posed: Bools  # by cell; empty if there is no such ground
    plain: Floats  # scratch, by slot
    sticks: Floats  # by slot
    facings: Floats  # by slot: the heading to take at rest, or NaN
    is_trailing: Bools  # one flag: the bodies' last places do not satisfy the plans' half-planes


@entry
def step_bodies(
    tracks: Tracks,
    crowd: Discs,
    ahead: Discs,
    around: Neighbours,
    limits: Limits,
    bodies: Floats,
    tick: int,
) -> int:
    """Returns how many are not at rest."""
    moving = _aim(tracks, crowd, ahead, around, limits, bodies, tick)
    if moving:
        for slot in range(len(bodies)):
            for axis in range(2):
                ahead.earlier[slot, 0, axis] = ahead.earlier[slot, 1, axis] = ahead.places[
                    slot, axis
                ]
        list_planes(ahead, around, ROOM_AHEAD_CELLS, MARGIN_CELLS)
        _copy(ahead.places, limits.plain)
        for _ in range(PASSES_AHEAD):
            project(ahead, around)
    for slot in range(len(bodies)):
        _nudge(crowd, ahead, limits, bodies, slot)
    if moving:
        _separate(crowd, around, limits, bodies)
        if limits.is_trailing[0] or _limit_speeds(crowd, limits, bodies):
            _trail(crowd, ahead, around, limits, bodies)
    for slot in range(len(bodies)):
        _move(crowd, limits, bodies, slot)
        moving += _face(limits, bodies, slot)
    return moving


@entry
def make_room(crowd: Discs, around: Neighbours, limits: Limits, bodies: Floats) -> None:
    """For bodies that have just been added."""
    _separate(crowd, around, limits, bodies)
    for slot in range(len(bodies)):
        for axis in range(2):
            bodies[slot, NUDGE + axis] += crowd.places[slot, axis] - bodies[slot, PLACE + axis]
            bodies[slot, PLACE + axis] = crowd.places[slot, axis]


@entry
def locate(tracks: Tracks, crowd: Discs, lag: int, tick: int) -> None:
    """Fill in the plans."""
    for slot in range(len(crowd.places)):
        _locate(tracks, crowd, slot, latest_row(tracks, slot, tick), tick - lag)


@inlined
def _locate(tracks: Tracks, crowd: Discs, slot: int, row: int, tick: int) -> None:
    for when in range(3):
        crowd.plans[slot, when, 0], crowd.plans[slot, when, 1] = planned(
            tracks, slot, row, tick + when - 1
        )


@kernel
def _aim(
    tracks: Tracks,
    crowd: Discs,
    ahead: Discs,
    around: Neighbours,
    limits: Limits,
    bodies: Floats,
    tick: int,
) -> int:
    rows, moving, foresight = tracks.rows, 0, min(FORESIGHT_TICKS, limits.lag - 1)
    for slot in range(len(bodies)):
        row, body = latest_row(tracks, slot, tick), bodies[slot]
        x, y = float(rows[row, X]), float(rows[row, Y])
        settling = (HOLD_TICKS + SETTLE_TICKS) * (
            tracks.aims[row, 0] != 0 or tracks.aims[row, 1] != 0
        )
        has_stopped = (
            row == tracks.first[slot] or rows[row, ARRIVE] + settling + len(limits.response) < tick
        )
        is_still = has_stopped and abs(body[PLACE] - x) + abs(body[PLACE + 1] - y) < STILL_CELLS
        leading = limits.sticks[slot, LEADING]
        is_led, is_still = leading != UNLED, is_still and leading == UNLED
        crowd.leading[slot, 0], crowd.leading[slot, 1] = body[LEADING_BEFORE], leading
        body[LEADING_BEFORE] = leading
        crowd.is_free[slot], body[WISH], body[WISH + 1] = not is_still, x, y
        if is_still:
            body[LEAD] = body[LEAD + 1] = 0.0
            for when in range(3):
                crowd.plans[slot, when, 0] = ahead.plans[slot, when, 0] = x
                crowd.plans[slot, when, 1] = ahead.plans[slot, when, 1] = y
            ahead.places[slot, 0], ahead.places[slot, 1] = x, y
            continue
        moving += 1
        _locate(tracks, crowd, slot, row, tick - limits.lag)
        _locate(tracks, ahead, slot, row, tick - limits.lag + foresight)
        wish_x, wish_y = filtered(tracks, limits.response, slot, row, tick)
        later = filtered(tracks, limits.response, slot, row, tick + foresight)
        ahead.places[slot, 0], ahead.places[slot, 1] = later
        least = 1.0
        if limits.is_bound[slot] and len(limits.posed):
            least = 0.0 if _is_posed(tracks, around, limits, slot, row, tick) else least
        freedom = min(max(least, body[FREEDOM] - BINDING), body[FREEDOM] + FREEING)
        x, y = crowd.plans[slot, 1, 0], crowd.plans[slot, 1, 1]
        body[WISH], body[WISH + 1] = x + freedom * (wish_x - x), y + freedom * (wish_y - y)
        is_behind = math.hypot(body[PLACE] - x, body[PLACE + 1] - y) > SPURT * limits.strides[slot]
        body[FREEDOM], crowd.is_free[slot] = freedom, freedom > 0 or is_behind
        if is_led or body[LEAD] != 0 or body[LEAD + 1] != 0:
            _lead(limits, body, slot, is_led and least > 0)
            ahead.places[slot, 0] += body[LEAD]
            ahead.places[slot, 1] += body[LEAD + 1]
        if not least:
            ahead.places[slot, 0], ahead.places[slot, 1] = (
                ahead.plans[slot, 1, 0],
                ahead.plans[slot, 1, 1],
            )
    return moving


@kernel
def _lead(limits: Limits, body: Floats, slot: int, is_led: bool) -> None:
    most = max(math.hypot(body[LEAD], body[LEAD + 1]) - LEAD_LOST * limits.strides[slot], 0.0)
    if is_led:
        for axis in range(2):
            body[LEAD + axis] = limits.sticks[slot, STICK_X + axis] - body[WISH + axis]
            body[NUDGE + axis] = body[WANTED_NUDGE + axis] = 0.0
        most = MOST_LEAD_CELLS
    most = min(most, MOST_LEAD_CELLS * body[FREEDOM] / LEADING_FREEDOM)
    share = min(most / max(math.hypot(body[LEAD], body[LEAD + 1]), 1e-12), 1.0)
    for axis in range(2):
        body[LEAD + axis] *= share
        body[WISH + axis] += body[LEAD + axis]


@inlined
def _face(limits: Limits, bodies: Floats, slot: int) -> bool:
    """Whether it is still turning to the heading that its order gave it."""
    body, wanted = bodies[slot], limits.facings[slot]
    if math.isnan(wanted):
        return False
    moved = math.hypot(body[PLACE] - body[BEFORE], body[PLACE + 1] - body[BEFORE + 1])
    if moved > TURNING_PACE * limits.strides[slot]:
        return False
    turn = (wanted - body[HEADING] + math.pi) % (2 * math.pi) - math.pi
    body[HEADING] += min(max(turn, -FACING_RADIANS), FACING_RADIANS)
    return bool(abs(turn) > 1e-9)


@kernel
def _is_posed(
    tracks: Tracks, around: Neighbours, limits: Limits, slot: int, row: int, tick: int
) -> bool:
    """Near props a humanoid is exactly where its plan was, which is what its poses are for."""
    rows, is_near = tracks.rows, False
    while row >= tracks.first[slot]:
        is_near |= limits.posed[rows[row, Y] * around.width + rows[row, X]]
        row = row - 1 if rows[row, ARRIVE] >= tick - limits.lag - 1 else -1
    return is_near


@kernel
def _copy(places: Floats, plain: Floats) -> None:
    for slot in range(len(places)):
        plain[slot, 0], plain[slot, 1] = places[slot, 0], places[slot, 1]


@inlined
def _nudge(crowd: Discs, ahead: Discs, limits: Limits, bodies: Floats, slot: int) -> None:
    body = bodies[slot]
    for axis in range(2):
        if crowd.is_free[slot] and crowd.leading[slot, 1] == UNLED:
            wanted = GAIN * (ahead.places[slot, axis] - limits.plain[slot, axis])
            body[WANTED_NUDGE + axis] += EASING * (wanted - body[WANTED_NUDGE + axis])
            body[NUDGE + axis] += EASING * (body[WANTED_NUDGE + axis] - body[NUDGE + axis])
        else:
            body[WANTED_NUDGE + axis] = body[NUDGE + axis] = 0.0
        crowd.earlier[slot, 0, axis] = crowd.earlier[slot, 1, axis]
        crowd.earlier[slot, 1, axis] = body[BEFORE + axis] = body[PLACE + axis]
        crowd.places[slot, axis] = body[WISH + axis] + body[NUDGE + axis]


@kernel
def _separate(crowd: Discs, around: Neighbours, limits: Limits, bodies: Floats) -> None:
    """The places end within the tolerance of every half-plane, listed or not."""
    places, listed, passes = crowd.places, limits.plain, 0
    _limit_speeds(crowd, limits, bodies)
    while True:
        list_planes(crowd, around, 0.0, MARGIN_CELLS)
        if passes >= MOST_PASSES or around.listed[0] > len(around.planes):
            fall_back(crowd, around, listed)
            # The way back to its plan may lead a driven body into a corner that it has rounded.
            limits.is_trailing[0] |= not _are_satisfied(crowd, around, TOLERANCE_CELLS + 1e-9)
            return
        _copy(places, listed)
        is_solved = False
        for _ in range(10):
            worst, passes = project(crowd, around), passes + 1
            is_solved = worst <= TOLERANCE_CELLS / 8
            if is_solved:
                break
            if passes < LIMITED_PASSES:
                _limit_speeds(crowd, limits, bodies)
        for slot in range(len(places) * is_solved):
            moved = (places[slot, 0] - listed[slot, 0]) ** 2 + (
                places[slot, 1] - listed[slot, 1]
            ) ** 2
            is_solved = is_solved and moved <= (MARGIN_CELLS / 2) ** 2
        if is_solved and worst_shortfall(crowd, around) <= TOLERANCE_CELLS:
            return


@kernel
def _trail(crowd: Discs, spare: Discs, around: Neighbours, limits: Limits, bodies: Floats) -> None:
    """The places that the plans ask for would take a leap. Go towards them as far as is safe.

    Standing still takes the plans' part in the proof, until the bodies have caught up.
    """
    for slot in range(len(bodies)):
        for axis in range(2):
            spare.places[slot, axis] = crowd.places[slot, axis]
            spare.earlier[slot, 0, axis] = spare.earlier[slot, 1, axis] = bodies[
                slot, BEFORE + axis
            ]
            for when in range(3):
                spare.plans[slot, when, axis] = bodies[slot, BEFORE + axis]
    _separate(spare, around, limits, bodies)
    if _limit_speeds(spare, limits, bodies):
        list_planes(spare, around, 0.0, MARGIN_CELLS)
        fall_back(spare, around, limits.plain)
    _copy(spare.places, crowd.places)
    limits.is_trailing[0] = not _are_satisfied(crowd, around, TOLERANCE_CELLS)


@kernel
def _are_satisfied(crowd: Discs, around: Neighbours, tolerance: float) -> bool:
    """Whether the places are within the tolerance of every half-plane."""
    list_planes(crowd, around, 0.0, 0.0)
    is_listed = around.listed[0] <= len(around.planes)
    return bool(is_listed and worst_shortfall(crowd, around) <= tolerance)


@kernel
def _limit_speeds(crowd: Discs, limits: Limits, bodies: Floats) -> bool:
    """Returns whether any body had to be held back."""
    was_too_fast = False
    for slot in range(len(bodies)):
        x, y = (
            crowd.places[slot, 0] - bodies[slot, BEFORE],
            crowd.places[slot, 1] - bodies[slot, BEFORE + 1],
        )
        most = SPURT * limits.strides[slot]
        if x * x + y * y > (most * SPURT_SLACK) ** 2 and crowd.is_free[slot]:
            share, was_too_fast = most / math.sqrt(x * x + y * y), True
            crowd.places[slot, 0] = bodies[slot, BEFORE] + share * x
            crowd.places[slot, 1] = bodies[slot, BEFORE + 1] + share * y
    return was_too_fast


@inlined
def _move(crowd: Discs, limits: Limits, bodies: Floats, slot: int) -> None:
    body = bodies[slot]
    for axis in range(2):
        body[PLACE + axis] = crowd.places[slot, axis]
        body[NUDGE + axis] = body[PLACE + axis] - body[WISH + axis]
    x, y = body[PLACE] - body[BEFORE], body[PLACE + 1] - body[BEFORE + 1]
    body[HEADING_BEFORE], vigour = body[HEADING], math.sqrt(x * x + y * y) / limits.strides[slot]
    if vigour > 1e-3 and not limits.sticks[slot, SETTLES]:
        # A slow shuffle hardly turns a body, so one that settles on its cell keeps facing on.
        turn = (math.atan2(y, x) - body[HEADING] + math.pi) % (2 * math.pi) - math.pi
        body[HEADING] += turn * TURNING * min((vigour / TURNING_PACE) ** 2, 1.0)
