"""Where everyone's plan ends, as one scout meets it: who is in its way, and how to get round."""

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.protocol.arrays import Bools, Ints, Longs
from sketchpath.protocol.plans import X, Y
from sketchpath.protocol.state import UNPLANNED
from sketchpath.services.common.documents.scouting import NOBODY
from sketchpath.services.common.strokes import painting
from sketchpath.services.common.world.grid import Grid, cells_at, footprints, places_of, touches
from sketchpath.services.common.world.ground import Ground

DETOUR_CELLS, LONGEST_DETOUR_CELLS = 6, 64  # what going round may add, and come to


class Traffic:
    """The agents that share one grid's layer. Each keeps the cells where its plan ends."""

    def __init__(self, ground: Ground, grid: Grid, led: Longs) -> None:
        state, self._grid, self._searcher = ground.state, grid, ground.searcher
        layers = np.array([ground.layer(kind) for kind in state.kinds.values()])
        slots = np.flatnonzero(layers[state.agents["kind"]] == grid.layer)
        corners, sizes = state.plans.last_rows()[slots, X : Y + 1], state.sizes[slots]
        cells = cells_at(grid, painting.footprints(corners, sizes))
        offsets = np.ndindex(sizes.max(), sizes.max())
        owners = np.concatenate([slots[sizes > max(offset)] for offset in offsets])
        order = np.argsort(cells)
        self._cells, self._owners = cells[order], owners[order]
        self.is_led: Bools = np.isin(np.arange(len(state.ids)), led)
        away = ~self.is_led[slots] & (state.homes()[slots] != corners).any(axis=1)
        away &= state.agents["phase"][slots] != UNPLANNED
        self.will_leave: Bools = self.is_led.copy()  # with those who have made way
        self.will_leave[slots[away]] = True
        self._left_homes = cells_at(
            grid, painting.footprints(state.homes()[slots[away]], sizes[away])
        )

    def is_left_home(self, cells: ArrayLike) -> Bools:
        """For each cell, whether someone who has made way is to come back to it."""
        return touches(self._grid, np.atleast_1d(cells), self._left_homes)

    def keepers(self, slot: int, cells: ArrayLike) -> Longs:
        """For each cell, another agent that keeps some of it from this one, or NOBODY."""
        under = footprints(self._grid, np.asarray(cells, np.int32))
        rows = np.searchsorted(self._cells, under).clip(max=len(self._cells) - 1)
        is_kept = (self._cells[rows] == under) & (self._owners[rows] != slot)
        return np.asarray(np.where(is_kept, self._owners[rows], NOBODY).max(axis=-1))

    def blockers(self, slot: int, here: int, way: list[int]) -> Longs:
        """The same for each step of a way, with the corners that a diagonal needs."""
        x, y = places_of(self._grid, [here, *way]).T
        corners = y[:-1] * self._grid.width + x[1:], y[1:] * self._grid.width + x[:-1]
        on_step, one, other = self.keepers(slot, [way, *corners])
        return np.asarray(np.where(on_step != NOBODY, on_step, np.maximum(one, other)))

    def flood(self, slot: int, here: int, within_cells: float) -> Ints:
        """The cells that it can reach round everyone. `way_to` then leads to each."""
        kept = self._cells[self._owners != slot]
        barred = np.subtract.outer(kept, footprints(self._grid, 0)).ravel()
        barred = barred[(barred >= 0) & (barred != here)]
        return self._searcher.flood(
            self._grid, [here], within_cells=within_cells, barred=barred, straight_only=True
        )

    def detour(self, slot: int, here: int, way: list[int]) -> tuple[list[int], int] | None:
        """A short way round those on a way, and how many of its cells that gets it past."""
        free = np.flatnonzero(self.keepers(slot, way) == NOBODY)
        if not len(free):
            return None
        free = free[free <= free[0] + DETOUR_CELLS]
        near = self.flood(slot, here, min(2 * free[0] + DETOUR_CELLS, LONGEST_DETOUR_CELLS))
        reached = free[np.isin(np.take(way, free), near[1:])].tolist()
        return (self.way_to(way[reached[0]]), reached[0] + 1) if reached else None

    def way_to(self, cell: int) -> list[int]:
        """By the latest flood, without its source."""
        way: list[int] = self._searcher.trace(self._grid, cell)[-2::-1].tolist()
        return way
