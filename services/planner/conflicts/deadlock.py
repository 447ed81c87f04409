"""Handing a knot of agents to a jam solver, and timing the moves that it finds."""

from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sketchpath.protocol.arrays import Bools, Bytes, Ints, Longs
from sketchpath.services.common.world.grid import (
    DX,
    DY,
    STRAIGHT_DIRECTIONS,
    Grid,
    cells_at,
    footprints,
    places_of,
)
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.planner.jam.large.problem import Body
from sketchpath.services.planner.jam.large.solver import order_of_large_moves
from sketchpath.services.planner.jam.moves import order_of_moves
from sketchpath.services.planner.jam.slices import Sliced
from sketchpath.services.planner.proposal import ProposalBuilder

MARGINS_CELLS = (6, 16, 48)
MOST_AGENTS, MOST_CELLS = 600, 2**18  # in a window
FEW_AGENTS = 32  # for so few of one shape, the solver for large agents gives a second opinion
BUDGET_AGENT_STEPS = 300_000
QUICK_NODES, THOROUGH_NODES = 50_000, 400_000
WORK_PER_WINDOW, WORK_PER_AGENT = 2000, 30


class Jam(NamedTuple):
    """Slots that are each to come to one of their cells, moving whoever is near as needed."""

    targets: Mapping[int, Ints]
    around: Ints | None = None  # cells to keep the window round; targets outside are passed over
    margins: tuple[int, ...] = MARGINS_CELLS
    budget: int = THOROUGH_NODES


def searches_for(
    draft: ProposalBuilder, mover: int, jam: Jam, skipped: int = 0
) -> Iterator[tuple[int, Sliced["Solution | None"]]]:
    """One for each window after the first so many, smallest first, with its number."""
    grid, cells = draft.grid(mover), draft.cells[list(jam.targets)]
    wanted = np.concatenate([cells, *jam.targets.values()]) if jam.around is None else jam.around
    places, tried = places_of(grid, wanted), None
    for number, margin in enumerate(jam.margins):
        low = np.maximum(places.min(axis=0) - margin, 0)
        high = np.minimum(
            places.max(axis=0) + margin + grid.size, (grid.width, len(grid.moves) // grid.width)
        )
        if tried == (tried := (*low, *high)) or np.prod(high - low) > MOST_CELLS:
            break
        if number < skipped:
            continue
        window = _Window(draft, mover, low, high)
        if len(window.grids) > MOST_AGENTS:
            break
        draft.spend(WORK_PER_WINDOW + WORK_PER_AGENT * len(window.grids))
        goals = {
            slot: places_of(grid, cells) - low
            for slot, cells in jam.targets.items()
            if slot in window.grids and window.holds(window.grids[slot], cells)
        }
        if mover in goals and (jam.around is not None or len(goals) == len(jam.targets)):
            yield number, window.solution(goals, int(wanted[0]), jam.budget)


class Solution(NamedTuple):
    """Single moves, in their order. It names agents by id, since slots may change meanwhile."""

    movers: Ints
    cells: Ints
    starts: dict[int, int]  # of all in the window, when the search began

    def still_fits(self, draft: ProposalBuilder, involved: Longs, mover: int) -> bool:
        """Whether these and all who move are where they were, and no other is in the way now."""
        ids, slots = draft.world.ids, draft.world.slots(agents := np.unique(self.movers))
        if len(slots) < len(agents) or not draft.yielding(mover)[slots].all():
            return False
        met = [slots, involved[np.isin(ids[involved], list(self.starts))]]
        for slot in slots.tolist():
            grid, cells = draft.grid(slot), self.cells[self.movers == ids[slot]]
            keepers = draft.keepers(grid, footprints(grid, cells))
            met.append(keepers[keepers != NOBODY])
        slots = np.unique(np.concatenate(met))
        return [self.starts.get(agent) for agent in ids[slots].tolist()] == list(draft.cells[slots])

    def walk(self, draft: ProposalBuilder, outcome_for: Callable[[int], int]) -> None:
        slots = np.searchsorted(draft.world.ids, self.movers)
        for first, end in pairwise(np.flatnonzero(np.diff(np.r_[NOBODY, slots, NOBODY]))):
            draft.walk(slot := int(slots[first]), self.cells[first:end], outcome_for(slot))


class _Window:
    """A part of the map. Those who can move on it have `grids`, and all others are walls."""

    def __init__(self, draft: ProposalBuilder, mover: int, low: Ints, high: Ints) -> None:
        self._grid, self._low, self._high = draft.grid(mover), low, high
        y, x = np.mgrid[low[1] : high[1], low[0] : high[0]]
        self._cells, self._ids = y * self._grid.width + x, draft.world.ids.copy()
        self._starts = draft.cells.copy()
        self._keepers = draft.keepers(self._grid, self._cells)
        self.grids: dict[int, Grid] = {}
        for slot in np.unique(self._keepers[self._keepers != NOBODY]).tolist():
            grid, cell = draft.grid(slot), self._starts[slot]
            if grid.standable[cell] and (grid.size == 1 or self.holds(grid, cell)):
                self.grids[slot] = grid

    def holds(self, grid: Grid, cells: Ints) -> bool:
        places = places_of(grid, cells)
        return bool(((places >= self._low) & (places + grid.size <= self._high)).all())

    def solution(
        self, goals: Mapping[int, Ints], seed: int, budget: int
    ) -> Sliced[Solution | None]:
        if (moves := (yield from self._solve(goals, seed, budget))) is None:
            return None
        starts = {int(self._ids[slot]): int(self._starts[slot]) for slot in self.grids}
        return Solution(
            self._ids[moves[:, 0]], cells_at(self._grid, moves[:, 1:] + self._low), starts
        )

    def _solve(self, goals: Mapping[int, Ints], seed: int, budget: int) -> Sliced[Ints | None]:
        """Rows of (slot, x, y). LaCAM is much the quicker in a crowd, but moves only one shape."""
        own = self._grid
        alike = [slot for slot, grid in self.grids.items() if grid is own and grid.size == 1]
        others = goals.keys() - alike
        if alike and all(self._place(slot).tolist() in goals[slot].tolist() for slot in others):
            free = own.standable[self._cells] & self._left_to(alike)
            wishes = [goals[slot].astype(np.int32) if slot in goals else None for slot in alike]
            starts = self._place(alike).astype(np.int32)
            moves = yield from order_of_moves(free, starts, wishes, seed, BUDGET_AGENT_STEPS)
            if moves is not None:
                return np.column_stack([np.take(alike, moves[:, 0]), moves[:, 1:]])
        if FEW_AGENTS < len(alike) == len(self.grids):
            return None
        if (moves := (yield from order_of_large_moves(self._bodies(goals), budget))) is None:
            return None
        y, x = np.divmod(moves[:, 1], self._cells.shape[1])
        return np.column_stack([np.take(list(self.grids), moves[:, 0]), x, y])

    def _bodies(self, goals: Mapping[int, Ints]) -> list[Body]:
        free, strides = self._left_to(list(self.grids)), (1, self._cells.shape[1])
        distinct = {id(grid): grid for grid in self.grids.values()}
        exits = {key: _exits(grid, self._cells, free) for key, grid in distinct.items()}
        return [
            Body(
                grid.size,
                exits[id(grid)],
                int(self._place(slot) @ strides),
                (goals[slot] @ strides).astype(np.int32) if slot in goals else None,
            )
            for slot, grid in self.grids.items()
        ]

    def _place(self, slots: int | list[int]) -> Ints:
        return np.asarray(places_of(self._grid, self._starts[slots]) - self._low)

    def _left_to(self, slots: list[int]) -> Bools:
        return np.isin(self._keepers, [NOBODY, *slots])


def _exits(grid: Grid, cells: Ints, free: Bools) -> Bytes:
    """The grid's straight moves between the places where a footprint lies on free cells."""
    padded = np.pad(free, (1, grid.size))
    fits = np.asarray(sliding_window_view(padded, (grid.size,) * 2).all(axis=(2, 3)))
    fits[1:-1, 1:-1] &= grid.standable[cells]
    exits = np.zeros(cells.shape, np.uint8)
    for direction in range(STRAIGHT_DIRECTIONS):
        beside = np.roll(fits, (-DY[direction], -DX[direction]), (0, 1))
        exits |= (fits & beside)[1:-1, 1:-1].astype(np.uint8) << direction
    return exits & grid.moves[cells]
