"""Plans, and the position that a plan gives at any time.

A plan is rows of int32. Its first row is only a place: where the agent rests, from ARRIVE on.
Every later row is a step: the agent leaves the row before at DEPART, moves in a straight line, and
reaches X, Y, Z at ARRIVE. After the last row it rests for good.

Each row also has an aim: the offset from its cell at which the agent's body should pass, so that
it walks the curve that the cells stand for. Aims are advice, and have no part in any rule.
"""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Floats, Ints, Longs

# X and Y are the footprint's top left cell. PROGRESS counts the route's points up to the one that
# the agent has reached; position alone cannot show that on a route that crosses itself.
DEPART, ARRIVE, X, Y, Z, PROGRESS = range(6)
COLUMNS = 6
Z_PER_CELL = 1000
AIMS_PER_CELL = 160  # an aim is two int8, (x, y)
_FEW_PLANS = 16  # up to so many, a loop is quicker than arrays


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
    aims: NDArray[np.int8]  # for each of `rows`
    first: Longs
    end: Longs
    _limit: Longs  # where each plan's part of the pool ends
    _used: int

    def __init__(self, rows: Ints, lengths: ArrayLike, aims: ArrayLike = 0) -> None:
        self._adopt(rows, aims, np.asarray(lengths, np.int64), spare=0)

    def of(self, slot: int) -> Ints:
        return self.rows[self.first[slot] : self.end[slot]]

    def last_rows(self) -> Ints:
        """Where each plan comes to rest."""
        return self.rows.take(self.end - 1, axis=0)

    def current(self, tick: float | Longs) -> Longs:
        """For each plan, the pool row of the latest step to depart by `tick`, or its first row."""
        return self._searched(self.first.copy(), self.end - self.first, tick)

    def _current_of(self, slots: Longs, ticks: int | Ints) -> Longs:
        """`current`, for these plans only."""
        first, end = self.first[slots], self.end[slots]
        if len(slots) > _FEW_PLANS:
            return self._searched(first, end - first, ticks)
        times = [ticks] * len(slots) if isinstance(ticks, int) else ticks.tolist()
        departures, rows = (
            self.rows[:, DEPART],
            zip(times, first.tolist(), end.tolist(), strict=True),
        )
        found = [bisect_right(departures, tick, low + 1, high) - 1 for tick, low, high in rows]
        return np.array(found, np.int64)

    def _set_progress(self, slots: Longs, progress: Ints) -> None:
        first, end = self.first[slots], self.end[slots]
        if len(slots) > _FEW_PLANS:
            self.rows[spread(first, end), PROGRESS] = progress.repeat(end - first)
            return
        for low, high, value in zip(first.tolist(), end.tolist(), progress.tolist(), strict=True):
            self.rows[low:high, PROGRESS] = value

    def _searched(self, low: Longs, count: Longs, tick: float | Longs | Ints) -> Longs:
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
        kept, lengths = self._kept(tick)
        return self.rows.take(kept, axis=0), lengths

    def _kept(self, tick: int) -> tuple[Longs, Longs]:
        current = self.current(tick)
        under_way = self.rows[current, ARRIVE] > tick
        first = np.maximum(current - under_way, self.first)
        return spread(first, self.end), self.end - first

    def extend(self, slots: Sequence[int], steps: Sequence[Ints], forget_tick: int) -> None:
        """Append steps. Those that were over by `forget_tick` may be dropped to make room."""
        counts = np.array([len(added) for added in steps], np.int64)
        rows = np.concatenate([self.rows[:0], *steps])
        self._append(np.asarray(slots, np.int64), counts, rows, 0, forget_tick)

    def _append(
        self, slots: Longs, counts: Longs, steps: Ints, aims: ArrayLike, forget_tick: int
    ) -> None:
        """A plan that outgrows its part of the pool moves to a part of twice its length."""
        is_cramped = self.end[slots] + counts > self._limit[slots]
        if is_cramped.any():
            moved = slots[is_cramped]
            room = 2 * (self.end[moved] - self.first[moved]) + counts[is_cramped]
            if self._used + room.sum() > len(self.rows):
                self._compact(forget_tick, slots, counts)
            else:
                self._move(moved, room)
        end = self.end[slots]
        added = spread(end, end + counts)
        self.rows[added], self.aims[added], self.end[slots] = steps, aims, end + counts

    def _move(self, slots: Longs, room: Longs) -> None:
        lengths, limit = self.end[slots] - self.first[slots], self._used + np.cumsum(room)
        source, first = spread(self.first[slots], self.end[slots]), limit - room
        target = spread(first, first + lengths)
        self.rows[target], self.aims[target] = self.rows.take(source, axis=0), self.aims[source]
        self.first[slots], self.end[slots], self._limit[slots] = first, first + lengths, limit
        self._used = int(limit[-1])

    def _compact(self, forget_tick: int, growing: Longs, counts: Longs) -> None:
        kept, lengths = self._kept(forget_tick)
        rows, aims, room = self.rows.take(kept, axis=0), self.aims[kept], lengths.copy()
        room[growing] += lengths[growing] // 2 + counts
        self._adopt(rows[:0], 0, room, spare=2 * int(room.sum()) + 4096)
        self.end = self.first + lengths
        target = spread(self.first, self.end)
        self.rows[target], self.aims[target] = rows, aims

    def add(self, rests: Ints) -> None:
        """New slots at the end, each with a plan of one row."""
        if self._used + len(rests) > len(self.rows):
            kept, lengths = spread(self.first, self.end), self.end - self.first
            self._adopt(self.rows[kept], self.aims[kept], lengths, spare=len(rests) + 4096)
        first = self._used + np.arange(len(rests))
        self.rows[first], self.aims[first], self._used = rests, 0, self._used + len(rests)
        self.first, self.end = np.r_[self.first, first], np.r_[self.end, first + 1]
        self._limit = np.r_[self._limit, first + 1]

    def keep(self, slots: Longs) -> None:
        """Keep these slots only, in this order."""
        self.first, self.end, self._limit = self.first[slots], self.end[slots], self._limit[slots]

    def _adopt(self, rows: Ints, aims: ArrayLike, lengths: Longs, spare: int) -> None:
        self._used = int(lengths.sum())
        self.rows = np.empty((self._used + spare, COLUMNS), np.int32)
        self.aims = np.zeros((self._used + spare, 2), np.int8)
        self.rows[: len(rows)], self.aims[: len(rows)] = rows, aims
        self.end = np.cumsum(lengths, dtype=np.int64)
        self.first, self._limit = self.end - lengths, self.end.copy()


def _aims_in(packed: bytes, rows: int) -> NDArray[np.int8]:
    """Raises ValueError unless there is one for each row, or none at all."""
    if not packed:
        return np.zeros((rows, 2), np.int8)
    return np.frombuffer(packed, np.int8).reshape(rows, 2)


def spread(first: Longs, end: Longs) -> Longs:
    """The ranges first[i]:end[i], one after another."""
    lengths = end - first
    found: Longs = (end - lengths.cumsum()).repeat(lengths)
    found += np.arange(len(found))
    return found
