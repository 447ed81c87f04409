"""Handing a knot of agents to a jam solver, and timing the moves that it finds."""

from collections.abc import Callable, Mapping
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
from sketchpath.services.planner.jam.large.solver import Body, order_of_large_moves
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


def untangle(
    latest: Callable[[], ProposalBuilder], mover: int, jam: Jam
) -> Sliced["Solution | None"]:
    """It tries a small window first. `latest` gives the draft, which a pause may have replaced."""
    grid, cells = latest().grid(mover), latest().cells[list(jam.targets)]
    wanted = np.concatenate([cells, *jam.targets.values()]) if jam.around is None else jam.around
    places, tried = places_of(grid, wanted), None
    for margin in jam.margins:
        low = np.maximum(places.min(axis=0) - margin, 0)
        high = np.minimum(
            places.max(axis=0) + margin + grid.size, (grid.width, len(grid.moves) // grid.width)
        )
        if tried == (tried := (*low, *high)) or np.prod(high - low) > MOST_CELLS:
            break
        window = _Window(latest(), mover, low, high)
        goals = {
            slot: places_of(grid, cells) - low
            for slot, cells in jam.targets.items()
            if slot in window.grids and window.holds(window.grids[slot], cells)
        }
        if len(window.grids) > MOST_AGENTS:
            break
        if mover not in goals or (jam.around is None and len(goals) < len(jam.targets)):
            continue
        yield WORK_PER_WINDOW + WORK_PER_AGENT * len(window.grids)
        if (moves := (yield from window.solve(goals, int(wanted[0]), jam.budget))) is not None:
            return Solution(moves[:, 0], cells_at(grid, moves[:, 1:] + low), window.starts)
    return None


class Solution(NamedTuple):
    """Single moves, in their order."""

    slots: Ints
    cells: Ints
    starts: Ints  # by slot, as they were when the search began

    def still_fits(self, draft: ProposalBuilder, involved: Longs, mover: int) -> bool:
        """Whether these and all who move are where they were, and no other is in the way now."""
        if not draft.yielding(mover)[self.slots].all():
            return False
        is_unmoved = draft.cells == self.starts
        met = [involved, self.slots.astype(np.int64)]
        for slot in np.unique(self.slots).tolist() if not is_unmoved.all() else ():
            grid = draft.grid(slot)
            keepers = draft.keepers(grid, footprints(grid, self.cells[self.slots == slot]))
            met.append(keepers[keepers != NOBODY])
        return bool(is_unmoved[np.concatenate(met)].all())

    def walk(self, draft: ProposalBuilder, outcome_for: Callable[[int], int]) -> None:
        for first, end in pairwise(np.flatnonzero(np.diff(np.r_[NOBODY, self.slots, NOBODY]))):
            slot = int(self.slots[first])
            draft.walk(slot, self.cells[first:end], outcome_for(slot))


class _Window:
    """A part of the map. Those who can move on it have `grids`, and all others are walls."""

    def __init__(self, draft: ProposalBuilder, mover: int, low: Ints, high: Ints) -> None:
        self._grid, self._low, self._high = draft.grid(mover), low, high
        y, x = np.mgrid[low[1] : high[1], low[0] : high[0]]
        self._cells, self.starts = y * self._grid.width + x, draft.cells.copy()
        self._keepers = draft.keepers(self._grid, self._cells)
        self.grids: dict[int, Grid] = {}
        for slot in np.unique(self._keepers[self._keepers != NOBODY]).tolist():
            grid, cell = draft.grid(slot), self.starts[slot]
            if grid.standable[cell] and (grid.size == 1 or self.holds(grid, cell)):
                self.grids[slot] = grid

    def holds(self, grid: Grid, cells: Ints) -> bool:
        places = places_of(grid, cells)
        return bool(((places >= self._low) & (places + grid.size <= self._high)).all())

    def solve(self, goals: Mapping[int, Ints], seed: int, budget: int) -> Sliced[Ints | None]:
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
        return np.asarray(places_of(self._grid, self.starts[slots]) - self._low)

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
