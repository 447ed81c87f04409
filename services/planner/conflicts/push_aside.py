"""Getting agents that rest on a way to step off it, each by as little as will do."""

from collections.abc import Callable

import numpy as np

from sketchpath.protocol.arrays import Bools, Ints
from sketchpath.services.common.world.grid import Grid, footprints, places_of, touches
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.planner.proposal import ProposalBuilder

DEEPEST = 24  # a large agent may have others make way for it, and those large ones theirs
MOST_EVICTIONS = 150  # of that sort, for one way
FIRST_LOOK_CELLS = 48
FURTHEST_LOOK_CELLS = 200_000


class PushAside:
    """`outcome_for` gives the outcome of a slot's extension when it has been moved."""

    def __init__(
        self, draft: ProposalBuilder, outcome_for: Callable[[int], int] | None = None
    ) -> None:
        self._draft, self._outcome_for = draft, outcome_for or draft.outcome_of_pushed
        self._evictions = 0

    def clear(self, mover: int, way: Ints, avoid: Ints, needed_ticks: Ints) -> int:
        """Empty the way, from its start; returns how many of its cells are now free.

        Agents do not end on the cells to `avoid` if there is other room nearby. Each moves shortly
        before the tick at which its cell is needed.
        """
        swept = np.unique(footprints(self._draft.grid(mover), way))
        for _ in range(2 * len(swept)):
            blockers = self._draft.blockers(mover, way)
            if (blockers == NOBODY).all():
                return len(way)
            first = int((blockers != NOBODY).argmax())
            if not self._evict(int(blockers[first]), swept, avoid, [mover], needed_ticks[first]):
                return first
        return 0

    def shift(self, grid: Grid, chain: Ints, not_before: int = 0) -> None:
        """Empty the chain's first cell into its last: each agent on it moves up to the next."""
        draft, end = self._draft, len(chain)
        keepers = draft.keepers(grid, chain)
        for index in np.flatnonzero(keepers != NOBODY)[::-1]:
            slot = int(keepers[index])
            draft.walk(slot, chain[index + 1 : end], self._outcome_for(slot), not_before)
            end = index + 1

    def _evict(self, slot: int, swept: Ints, avoid: Ints, fixed: list[int], needed: int) -> bool:
        """Move one agent off the swept cells, without moving those that are fixed."""
        draft, grid = self._draft, self._draft.grid(slot)
        way = self._way_out(slot, swept, avoid, fixed) if draft.yielding(fixed[0])[slot] else None
        if way is None:
            return False
        spare_ticks = 12 * len(way) + 40
        if grid.size == 1 and self._are_alike(slot, way):
            self.shift(grid, way, needed - spare_ticks)
            return True
        own = np.union1d(swept, footprints(grid, way))
        for _ in range(2 * len(own)):
            if not len(others := (found := draft.blockers(slot, way))[found != NOBODY]):
                draft.walk(slot, way[1:], self._outcome_for(slot), needed - spare_ticks)
                return True
            self._evictions += 1
            if len(fixed) > DEEPEST or self._evictions > MOST_EVICTIONS:
                return False
            if not self._evict(int(others[0]), own, avoid, [*fixed, slot], needed - spare_ticks):
                return False
        return False

    def _are_alike(self, slot: int, way: Ints) -> bool:
        """Whether all on the way could take each other's places."""
        draft = self._draft
        keepers = draft.keepers(draft.grid(slot), way)
        return all(draft.grid(other) is draft.grid(slot) for other in keepers[keepers != NOBODY])

    def _way_out(self, slot: int, swept: Ints, avoid: Ints, fixed: list[int]) -> Ints | None:
        """To the nearest place off the swept cells; past large agents only if there is no other."""
        draft, grid = self._draft, self._draft.grid(slot)
        are_large = (draft.world.sizes > 1) & (draft.world.layers() == grid.layer)
        large = [other for other in np.flatnonzero(are_large).tolist() if other != slot]
        guards = draft.covered(grid, ~draft.yielding(fixed[0]), draft.cells)
        for obstacles in ([*fixed, *large], fixed) if large else (fixed,):
            way = self._search(slot, swept, avoid, self._overlapping(grid, obstacles, guards))
            if way is not None:
                return way
        return None

    def _search(self, slot: int, swept: Ints, avoid: Ints, barred: Ints) -> Ints | None:
        draft, grid = self._draft, self._draft.grid(slot)
        searcher, most = draft.world.ground.searcher, FIRST_LOOK_CELLS
        while most < FURTHEST_LOOK_CELLS:
            near = searcher.flood(
                grid, [draft.cells[slot]], most=most, barred=barred, straight_only=True
            )
            draft.spend(len(near) // 4 + 300)
            fits = grid.standable[near] & ~touches(grid, near, swept)
            empty = fits & (draft.blockers(slot, near) == NOBODY)
            for choice in (empty & ~touches(grid, near, avoid), empty, fits & (grid.size > 1)):
                if choice.any():
                    return searcher.trace(grid, near[choice.argmax()])[::-1]
            if len(near) < most:
                break
            most *= 4
        return None

    def _overlapping(self, grid: Grid, slots: list[int], more: Ints) -> Ints:
        """The cells from which an agent of this grid would overlap one of these, or more cells."""
        draft = self._draft
        under = [footprints(draft.grid(slot), draft.cells[slot]) for slot in slots]
        cells = np.subtract.outer(np.concatenate([more, *under]), footprints(grid, 0)).ravel()
        return np.asarray(cells[cells >= 0])


def straightened(grid: Grid, way: Ints) -> Ints:
    """With a corner of each diagonal, up to the first step that is no step."""
    x, y = places_of(grid, way).T
    count = 1 + first_true(np.maximum(abs(np.diff(x)), abs(np.diff(y))) > 1)
    cells = np.column_stack([y[:-1] * grid.width + x[1:], way[1:]])[: count - 1]
    cells = np.r_[way[0], cells.ravel()].astype(np.int32)
    cells = cells[np.r_[True, np.diff(cells) != 0]]
    offsets = np.diff(cells)
    directions = np.select([offsets == step for step in (1, grid.width, -1)], [0, 1, 2], 3)
    return np.asarray(cells[: 1 + first_true(grid.moves[cells[:-1]] >> directions & 1 == 0)])


def first_true(truths: Bools) -> int:
    """The length, if none is true."""
    return int(np.append(truths, True).argmax())
