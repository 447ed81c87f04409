"""Scouts alone on a map, one after another, as `route` sends them."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

import numpy as np
from scipy import ndimage

from sketchpath.protocol.arrays import Bools, Ints
from sketchpath.protocol.values import Kind, Navigation
from sketchpath.protocol.waypoints import Waypoints
from sketchpath.services.behaviour.scouts.mind import (
    ARRIVED,
    DIAGONALS,
    REASONS,
    STATUS,
    STEPS,
    Mind,
    new_notes,
    observe_along,
)
from sketchpath.services.behaviour.scouts.styles import astar, breadcrumbs
from sketchpath.services.behaviour.scouts.walker import Country, Walker
from sketchpath.services.common.world.grid import NEVER, OPEN, build_grid, cells_at

BATCH_STEPS = 4096  # a kernel cannot be interrupted
CRUMB_TRIPS = 32  # a trail can be sensed by so many scouts after its own
DEFAULT_SIGHT = Kind().sight


@dataclass(frozen=True)
class Trip:
    cells: Ints  # with the start
    length: float | None  # None if it gave up
    reason: str
    found: astar.Found | None


class Survey:
    def __init__(
        self,
        free: Bools,
        style: Navigation,
        waypoints: Waypoints | None = None,
        sight: float = DEFAULT_SIGHT,
        seed: int = 0,
    ) -> None:
        conditions = np.where(free, np.uint8(OPEN), np.uint8(NEVER))
        grid = build_grid(conditions, np.zeros(free.shape, np.int32), 1, 0)
        self.country = Country(grid, waypoints)
        self.style, self._sight, self._seed = style, float(sight), seed % 2**31
        self._trips = 0
        self._ends = deque([0], CRUMB_TRIPS + 1)  # of the latest trips, counted in steps

    def lengths(self, starts: Ints, goals: Ints) -> list[float | None]:
        """Nobody is sent where walls part the start from the goal: no style could arrive."""
        grid = self.country.grid
        parts = ndimage.label(grid.standable.reshape(-1, grid.width))[0].ravel()
        ends = zip(cells_at(grid, starts).tolist(), cells_at(grid, goals).tolist(), strict=True)
        return [
            self.trip(start, goal).length if 0 != parts[start] == parts[goal] else None
            for start, goal in ends
        ]

    def trip(self, start: int, goal: int, most_logged: int = 0) -> Trip:
        """From a free cell."""
        grid, self._trips = self.country.grid, self._trips + 1
        notes = new_notes(start, goal, self._seed << 31 | self._trips)
        mind = Mind(notes, np.zeros(len(grid.moves), np.uint8), self._sight)
        walker, pieces = Walker(self.style, self.country, mind), [np.array([start], np.int32)]
        observe_along(grid, mind, pieces[0])
        walker.plan(most_logged)
        while len(pieces[-1]):
            pieces.append(walker.walk(BATCH_STEPS))
        cells = np.concatenate(pieces)
        if self.style == "breadcrumbs":
            self._leave_trail(cells, goal)
        if notes[STATUS] != ARRIVED:
            return Trip(cells, None, REASONS[int(notes[STATUS])], walker.found)
        length = float(notes[STEPS] + (math.sqrt(2) - 1) * notes[DIAGONALS])
        return Trip(cells, length, "", walker.found)

    def _leave_trail(self, cells: Ints, goal: int) -> None:
        times = self._ends[-1] + np.arange(1, len(cells) + 1)
        breadcrumbs.scatter(self.country.crumbs, cells, times, goal)
        self._ends.append(int(times[-1]))
        self.country.decayed = self._ends[0]


def warm_up(styles: Iterable[Navigation] = get_args(Navigation)) -> None:
    """Compile these styles' kernels, or load them from the cache."""
    for style in styles:
        Survey(np.array([[1, 1, 1], [1, 0, 1]], np.bool_), style).trip(3, 5)
