"""The root's share of the planning: when the key frames fall, and where it is and faces at each."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Floats, Ints
from sketchpath.protocol.keyframes import TICK
from sketchpath.protocol.plans import ARRIVE, DEPART, Z_PER_CELL, X, Y, Z
from sketchpath.services.avatar.surroundings import MOST_PENDING, REGIONS, WalkTrack, find_near
from sketchpath.services.common.humanoid import gait
from sketchpath.services.common.humanoid.shown import courses_of
from sketchpath.services.common.humanoid.skeleton import HEADING, RADIANS_PER_TICK, REACH

KEY_TICKS = 8  # between key frames, at a walk or at rest
SHORTEST_SPAN_TICKS = 3
QUICK_SPANS, SLOW_SPANS = 2, 4  # to a footfall; even, so that a key falls where the arms swing most
SETTLING_SPANS, READYING_SPANS = 3, 4  # at the start and the end of a long wait


class KeyTime(NamedTuple):
    """A key frame to be."""

    tick: float
    course: float | None  # of the step that it should face along; None to face as before


def beats(rows: Ints, since: float, settles: bool) -> Iterator[KeyTime]:
    """The frames after `since` for a plan's rows, with one at each end of every step."""
    listed = rows.tolist()
    for source, step in pairwise(listed):
        east, south = step[X] - source[X], step[Y] - source[Y]
        course, footfalls = math.atan2(south, east), max(abs(east) + abs(south), 1)
        yield from _waiting(max(source[ARRIVE], since), step[DEPART], course)
        ticks = step[ARRIVE] - step[DEPART]
        each = QUICK_SPANS if ticks <= footfalls * QUICK_SPANS * KEY_TICKS else SLOW_SPANS
        spans = max(min(each * footfalls, ticks // SHORTEST_SPAN_TICKS), 1)
        moments = (step[DEPART] + ticks * span / spans for span in range(1, spans + 1))
        yield from (KeyTime(tick, course) for tick in moments if tick > since)
    if settles:
        rest = max(listed[-1][ARRIVE], since)
        yield from (KeyTime(rest + KEY_TICKS * (span + 1), None) for span in range(READYING_SPANS))


def _waiting(since: float, until: int, course: float) -> Iterator[KeyTime]:
    spans = math.ceil((until - since) / KEY_TICKS)
    if spans > SETTLING_SPANS + READYING_SPANS + 1:
        yield from (KeyTime(since + KEY_TICKS * (span + 1), None) for span in range(SETTLING_SPANS))
        since, spans = until - READYING_SPANS * KEY_TICKS, READYING_SPANS
        yield KeyTime(since, None)
    for left in reversed(range(spans)):
        yield KeyTime(until - (until - since) * left / spans, course)


def headings(last: Floats, coming: list[KeyTime], offset: float | None) -> list[float]:
    """Each turns as far as it may towards its course plus the offset. With None, none turns."""
    tick, heading, found = float(last[TICK]), float(last[HEADING]), []
    speed = float(RADIANS_PER_TICK[HEADING])
    for beat in coming:
        if offset is not None and beat.course is not None:
            most = speed * (beat.tick - tick)
            heading += min(
                max(math.remainder(beat.course + offset - heading, math.tau), -most), most
            )
        tick = beat.tick
        found.append(heading)
    return found


def track_of(agent: int, rows: Ints, keys: Floats, props: Floats) -> WalkTrack:
    """The plan's rows at the ticks of these keys."""
    ticks = keys[:, TICK]
    step = np.maximum(np.searchsorted(rows[1:, DEPART], ticks), 0)  # the latest to leave before
    before = np.maximum(step - 1, 0)
    source, target = rows[before], rows[step]
    done = (
        (ticks - target[:, DEPART]) / np.maximum(target[:, ARRIVE] - target[:, DEPART], 1)
    ).clip(0, 1)
    places = source[:, X : Z + 1] + (target - source)[:, X : Z + 1] * done[:, None]
    places[:, 2] /= Z_PER_CELL
    # Counted on from the first row, so that the phase changes evenly over every span.
    footfalls = np.r_[0, np.abs(np.diff(rows[:, X : Y + 1], axis=0)).sum(axis=1).cumsum()]
    taken = footfalls[before] + (footfalls[step] - footfalls[before]) * done
    phases = gait.phases(agent, rows[:1], rows[:1], np.zeros(1)) + np.pi * taken
    return track_through(np.column_stack([places, phases, courses_of(source, target)]), keys, props)


def track_through(frames: Floats, keys: Floats, props: Floats) -> WalkTrack:
    props = within_reach(props, frames[:, :2])
    near = np.zeros((len(frames), len(REGIONS), len(props) + 1), np.int64)
    track = WalkTrack(
        frames, keys, gait.goals(frames[:, 3]), props, near, np.zeros((MOST_PENDING, 2))
    )
    find_near(track)
    return track


def within_reach(props: Floats, places: Floats) -> Floats:
    """At least the capsules that a body at or between these places could touch."""
    wide = 2 * REACH + props[:, 6:]
    low, high = np.minimum(props[:, :2], props[:, 3:5]), np.maximum(props[:, :2], props[:, 3:5])
    inside = (low - wide <= places.max(axis=0)) & (high + wide >= places.min(axis=0))
    return np.ascontiguousarray(props[inside.all(axis=1)])
