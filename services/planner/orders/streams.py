"""Streams that meet head on each keep to a side."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sketchpath.protocol.arrays import Bools, Floats, Ints
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.planner.orders.lanes import STATION_CELLS, LaneFrame

STRIDE = 4  # stations between those that are compared
HEAD_ON = -0.8  # the cosine between two headings
MARGIN_TICKS = 3 * TICKS_PER_SECOND
NARROWEST_SHARED_CELLS = 1.5
SHORTEST_STRETCH_CELLS = 6
STARTING_STATIONS = 8
BLOCK_MARGIN_CELLS = 1.3  # where there is room: blocks are rigid, and each is rounded to the grid


@dataclass
class Stream:
    """A group on its route. Its members are between the stations `rear` and `front`."""

    order: int
    layer: int
    ids: Ints
    centres: Floats  # of the footprints
    half_width: float
    pace: float
    rear: int = 0
    front: int = 0
    is_laid_out: bool = False
    is_new: bool = False  # only then may it have others laid out again, or that would never end
    avoids: set[int] = field(default_factory=set)  # the orders that its lanes leave room for

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        return self.centres.min(axis=0), self.centres.max(axis=0)

    def may_touch(self, other: "Stream") -> bool:
        reach = self.half_width + other.half_width + 1 + STRIDE * STATION_CELLS
        (low, high), (other_low, other_high) = self.bounds, other.bounds
        return not ((low > other_high + reach).any() or (other_low > high + reach).any())

    def passing_ticks(self) -> tuple[Floats, Floats]:
        """From now, when its front comes to each station, and when its rear has surely left."""
        stations, ticks = np.arange(len(self.centres)), STATION_CELLS * self.pace
        length_ticks = len(self.ids) * self.pace / 4
        left = 1.3 * (stations - self.rear) * ticks + length_ticks + MARGIN_TICKS
        return np.asarray((stations - self.front) * ticks, np.float64), np.where(
            stations < self.rear, -np.inf, left
        )


def keep_to_a_side(
    free: LaneFrame, ours: Stream, other: Stream
) -> tuple[LaneFrame, int, bool] | None:
    """The free ground less the other stream's share, the last station of that stretch, and
    whether the other must be laid out again to move over too.

    None if they do not meet, or only where there is no room for two.
    """
    if not ours.may_touch(other):
        return None
    is_shared, meets, across = _meetings(free, ours, other)
    # In a passage the times are less sure, and a mistake costs more.
    is_tight = free.high - free.low < 2 * (ours.half_width + other.half_width + 1)
    # Two that set off together may each have to stop on the way, until the other has left its goal.
    is_starting = other is not ours and max(ours.rear, other.rear) < STARTING_STATIONS
    meets |= is_shared & (is_tight | is_starting) & meets.any()
    meets &= free.high - free.low >= NARROWEST_SHARED_CELLS
    if meets.sum() * STATION_CELLS < SHORTEST_STRETCH_CELLS:
        return None
    apart = float(across[meets].mean())
    side = -np.sign(apart) if abs(apart) > 1 else 1.0
    near, far = (free.low, free.high) if side > 0 else (-free.high, -free.low)
    across, mine, theirs = side * across, ours.half_width + 0.5, other.half_width + 0.5
    is_fixed = other.is_laid_out and ours.order not in other.avoids and other is not ours
    edge = across + theirs + 0.5
    must_move = not is_fixed or (far - edge < np.minimum(mine, 2))[meets].mean() > 0.1
    if must_move:
        share = np.clip(len(other.ids) / (len(ours.ids) + len(other.ids)), 0.1, 0.9)
        edge = (across + theirs + mine) * share - mine  # the smaller moves over more
        edge = np.where(
            is_tight, (near + far) / 2, np.clip(edge, near + 2 * theirs, far - 2 * mine)
        )
    margin = ((far - edge - 2 * mine) / 2).clip(0.2 * must_move, BLOCK_MARGIN_CELLS)
    if must_move and np.rint((far - near)[meets].min()) % 2:
        margin = margin.clip(0.55)  # a passage's middle row is left to neither
    near = np.where(meets, np.clip(edge + margin, near, far), near)
    low, high = (near, far) if side > 0 else (-far, -near)
    return (
        free._replace(low=low, high=high),
        int(np.flatnonzero(meets)[-1]),
        bool(must_move and is_fixed and ours.is_new),
    )


def _meetings(free: LaneFrame, ours: Stream, other: Stream) -> tuple[Bools, Bools, Floats]:
    """By our station: whether the other comes the opposite way, whether then, and how far aside."""
    here, there = ours.centres[::STRIDE] @ (1, 1j), other.centres[::STRIDE] @ (1, 1j)
    count = len(ours.centres)
    if len(there) < 2 or len(here) * len(there) > 4_000_000:
        return np.zeros(count, np.bool_), np.zeros(count, np.bool_), np.zeros(count)
    forward, theirs = free.tangents[::STRIDE] @ (1, 1j), np.gradient(there)
    offsets = (there - here[:, None]) * forward.conj()[:, None]
    is_head_on = (theirs * forward.conj()[:, None]).real < HEAD_ON * np.abs(theirs)
    is_beside = (abs(offsets.real) <= STRIDE * STATION_CELLS) & (
        abs(offsets.imag) < ours.half_width + other.half_width + 1
    )
    (come, leave), (they_come, they_leave) = (
        [ticks[::STRIDE] for ticks in stream.passing_ticks()] for stream in (ours, other)
    )
    at_once = (come[:, None] < they_leave) & (they_come < leave[:, None])
    shared = is_head_on & is_beside & (leave[:, None] > 0) & (they_leave > 0)
    across = offsets.imag[np.arange(len(here)), shared.argmax(axis=1)]
    found = shared.any(axis=1), (shared & at_once).any(axis=1), across
    is_shared, meets, across = (each.repeat(STRIDE)[:count] for each in found)
    return is_shared, meets, across
