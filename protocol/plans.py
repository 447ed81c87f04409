"""Plans, and the position that a plan gives at any time.

A plan is rows of int32. Its first row is only a place: where the agent rests, from ARRIVE on.
Every later row is a step: the agent leaves the row before at DEPART, moves in a straight line, and
reaches X, Y, Z at ARRIVE. After the last row it rests for good.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Ints, Longs

# X and Y are the footprint's top left cell. PROGRESS counts the route's points up to the one that
# the agent has reached; position alone cannot show that on a route that crosses itself.
DEPART, ARRIVE, X, Y, Z, PROGRESS = range(6)
COLUMNS = 6
Z_PER_CELL = 1000


def position(plan: Ints, tick: float) -> tuple[float, float, float]:
    """Where one plan has its footprint's top left cell at this tick, with z in cells."""
    x, y, z = Plans(plan, [len(plan)]).positions(tick)[0].tolist()
    return x, y, z


def waypoints(plan: Ints, tick: float) -> Floats:
    """Rows of (tick, x, y, z) after this tick, with z in cells. A wait is two rows."""
    ticks = plan[:, [DEPART, ARRIVE]].ravel()[2:]
    places = np.repeat(plan[:, X : Z + 1], 2, axis=0)[1:-1] / (1, 1, Z_PER_CELL)
    return np.column_stack([ticks, places])[(ticks > tick) & (np.diff(ticks, prepend=-1) > 0)]


class Plans:
    """All agents' plans in one pool: the plan in slot i is `rows[first[i]:end[i]]`."""

    rows: Ints
    first: Longs
    end: Longs

    def __init__(self, rows: Ints, lengths: ArrayLike) -> None:
        self._adopt(rows, np.asarray(lengths, np.int64), spare=0)

    def of(self, slot: int) -> Ints:
        return self.rows[self.first[slot] : self.end[slot]]

    def last_rows(self) -> Ints:
        """Where each plan comes to rest."""
        return self.rows.take(self.end - 1, axis=0)

    def current(self, tick: float | Longs) -> Longs:
        """For each plan, the pool row of the latest step to depart by `tick`, or its first row."""
        low: Longs = self.first.copy()
        count = self.end - self.first
        departures = self.rows[:, DEPART]
        for _ in range(int(count.max(initial=1) - 1).bit_length()):
            half = count >> 1
            low += half * (departures[low + half] <= tick)
            count -= half
        return low

    def positions(self, tick: float) -> Floats:
        """(x, y, z) of each footprint's top left cell, in cells."""
        current = self.current(tick)
        step, before = self.rows[current], self.rows[np.maximum(current - 1, self.first)]
        done = (tick - step[:, DEPART]) / np.maximum(step[:, ARRIVE] - step[:, DEPART], 1)
        source, target = before[:, X : Z + 1], step[:, X : Z + 1]
        found: Floats = source + (target - source) * done.clip(0, 1)[:, None]
        found[:, 2] /= Z_PER_CELL
        return found

    def since(self, tick: int) -> tuple[Ints, Longs]:
        """Every plan's rows and their counts, without the steps that were over by `tick`."""
        current = self.current(tick)
        under_way = self.rows[current, ARRIVE] > tick
        first = np.maximum(current - under_way, self.first)
        return self.rows[spread(first, self.end)], self.end - first

    def extend(self, slots: Sequence[int], steps: Sequence[Ints], forget_tick: int) -> None:
        """Append steps. Those that were over by `forget_tick` may be dropped to make room."""
        needed = int((self.end[slots] - self.first[slots]).sum()) + sum(map(len, steps))
        if self._used + needed > len(self.rows):
            rows, lengths = self.since(forget_tick)
            self._adopt(rows, lengths, spare=len(rows) // 2 + needed + 4096)
        for slot, added in zip(slots, steps, strict=True):
            plan = np.concatenate([self.of(slot), added])
            self.rows[self._used : self._used + len(plan)] = plan
            self.first[slot], self.end[slot] = self._used, self._used + len(plan)
            self._used += len(plan)

    def add(self, rests: Ints) -> None:
        """New slots at the end, each with a plan of one row."""
        rows = np.concatenate([self.rows[spread(self.first, self.end)], rests])
        self._adopt(rows, np.r_[self.end - self.first, np.ones(len(rests), np.int64)], spare=0)

    def keep(self, slots: Longs) -> None:
        """Keep these slots only, in this order."""
        self.first, self.end = self.first[slots], self.end[slots]

    def _adopt(self, rows: Ints, lengths: Longs, spare: int) -> None:
        self.rows = np.empty((len(rows) + spare, COLUMNS), np.int32)
        self.rows[: len(rows)] = rows
        self.end = np.cumsum(lengths, dtype=np.int64)
        self.first = self.end - lengths
        self._used = len(rows)


def spread(first: Longs, end: Longs) -> Longs:
    """The ranges first[i]:end[i], one after another."""
    lengths = end - first
    found: Longs = np.repeat(end - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
    return found
