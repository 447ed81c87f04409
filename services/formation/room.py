"""The cells that places may be put on."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import KDTree

from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs


class NoRoom(Exception):
    """There are fewer free cells than agents."""

    def __str__(self) -> str:
        return "there is too little room for so many agents"


@dataclass(frozen=True)
class Room:
    free: Bools  # indexed [y, x]

    @property
    def size(self) -> Longs:
        return np.array(self.free.shape[::-1])

    def holds(self, points: Floats | Longs) -> Bools:
        cells = np.floor(points + 0.5).astype(np.int64)
        on_map = ((cells >= 0) & (cells < self.size)).all(axis=1)
        x, y = cells.clip(0, self.size - 1).T
        return np.asarray(on_map & self.free[y, x])

    def snap(self, points: Floats) -> Longs:
        """A free cell of its own for each point, as near as may be. Earlier points choose first."""
        cells = np.floor(points + 0.5).astype(np.int64)
        usable = np.flatnonzero(self.holds(points))
        placed = usable[np.unique(cells[usable] @ (1, self.size[0]), return_index=True)[1]]
        if len(waiting := np.setdiff1d(np.arange(len(points)), placed)):
            spare = self._spare_near(cells[waiting], cells[placed])
            cells[waiting] = spare[_nearest_each(points[waiting], spare)]
        return cells

    def seat(self, cells: Longs, sizes: Ints) -> Longs:
        """As `snap`, for bodies of these sizes by their top left cells. The largest go first."""
        free, cells = self.free.copy(), cells.copy()
        for index in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > 1)]:
            x, y = cells[index] = _nearest_square(free, cells[index], int(sizes[index]))
            free[y : y + sizes[index], x : x + sizes[index]] = False
        cells[sizes == 1] = Room(free).snap(cells[sizes == 1].astype(np.float64))
        return cells

    def _spare_near(self, wanted: Longs, taken: Longs) -> Longs:
        free, margin, wanted = self.free.copy(), 4, wanted.clip(0, self.size - 1)
        free[taken[:, 1], taken[:, 0]] = False
        while True:
            left, top = np.maximum(wanted.min(axis=0) - margin, 0)
            right, bottom = wanted.max(axis=0) + margin + 1
            spare = np.argwhere(free[top:bottom, left:right])[:, ::-1] + (left, top)
            everywhere = margin > self.size.max()
            if len(spare) >= (1 if everywhere else 2) * len(wanted):
                return np.asarray(spare)
            if everywhere:
                raise NoRoom
            margin *= 2


def _nearest_square(free: Bools, cell: Longs, size: int) -> Longs:
    cell, reach = cell.clip(0, np.array(free.shape[::-1]) - size), 1
    while reach <= 2 * max(free.shape):
        left, top = np.maximum(cell - reach, 0)
        window = free[top : cell[1] + reach + size, left : cell[0] + reach + size]
        fits = sliding_window_view(window, (size, size)).all(axis=(2, 3))
        if len(found := np.argwhere(fits)[:, ::-1] + (left, top)):
            return np.asarray(found[np.hypot(*(found - cell).T).argmin()])
        reach *= 2
    raise NoRoom


def _nearest_each(points: Floats, cells: Longs) -> Longs:
    chosen, left, choices = np.full(len(points), -1), np.arange(len(cells)), 8
    while len(waiting := np.flatnonzero(chosen < 0)):
        tree, taken = KDTree(cells[left], balanced_tree=False), set[int]()
        found = tree.query(points[waiting], np.arange(1, min(choices, len(left)) + 1))[1]
        for index, near in zip(waiting.tolist(), left[found].tolist(), strict=True):
            if (cell := next((cell for cell in near if cell not in taken), None)) is not None:
                chosen[index] = cell
                taken.add(cell)
        left, choices = np.setdiff1d(left, chosen), min(2 * choices, 256)
    return chosen
