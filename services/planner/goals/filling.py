"""Filling a group's places so that none is walled in: each is taken after its deeper neighbours."""

from itertools import takewhile

import numpy as np

from sketchpath.protocol.arrays import Floats, Ints
from sketchpath.services.common.world.grid import Grid, places_of

DEEPER_CELLS = 0.01
ABREAST_CELLS = 0.35  # every place has a neighbour that is nearer by more, and so is still free


class FilingIn:
    """Members leave their lanes at one station, and take the shortest way to the furthest place.

    Nobody can have settled on that way. `depths` are distances by foot from the station.
    """

    def __init__(self, grid: Grid, station: int, goals: Ints, depths: Floats) -> None:
        order = np.argsort(-depths, kind="stable")
        self._grid, self.station = grid, station
        self._left: dict[int, float] = dict(
            zip(goals[order].tolist(), depths[order].tolist(), strict=True)
        )

    def place_for(self, point: Floats) -> int:
        """Of those that are about the furthest, the nearest to where a member leaves its lane."""
        least = next(iter(self._left.values())) - ABREAST_CELLS
        cells = list(takewhile(lambda cell: self._left[cell] >= least, self._left))
        return cells[int(np.hypot(*(places_of(self._grid, cells) - point).T).argmin())]

    def fill(self, goal: int) -> None:
        del self._left[goal]


class Filling:
    """The places that nobody has been sent to yet, each with the member whom it is meant for.

    Methods return the members that get another place, and those places.
    """

    def __init__(
        self, grid: Grid, goals: Ints, depths: Floats, slots: list[int], spare: Ints, ahead: Floats
    ) -> None:
        near = range(-grid.size, grid.size + 1)
        self._grid, self._offsets = grid, [y * grid.width + x for y in near for x in near]
        self._depths: dict[int, float] = dict(zip(goals.tolist(), depths.tolist(), strict=True))
        self._slots: dict[int, int] = dict(zip(goals.tolist(), slots, strict=True))
        self._spare, self._ahead = spare, ahead

    def exchanged(self, goal: int) -> dict[int, int]:
        """The member for this place is to go now. A deeper place beside it must be filled first."""
        if goal not in self._depths:
            return {}
        place = goal
        while (deeper := self._deeper_than(place)) is not None:
            place = deeper
        if place == goal:
            return {}
        slots = self._slots
        slots[goal], slots[place] = slots[place], slots[goal]
        return {slots[goal]: goal, slots[place]: place}

    def fill(self, goal: int) -> None:
        self._depths.pop(goal, None)

    def stay_on(self, cell: int) -> dict[int, int] | None:
        """A member whose place is walled in has come as far as this. None if it cannot stay.

        Whoever was meant to rest there gets a spare place on the near side.
        """
        if cell in self._spare:
            self._spare = self._spare[self._spare != cell]
            return {}
        offsets = places_of(self._grid, self._spare) - places_of(self._grid, cell)
        near_side = np.flatnonzero(offsets @ self._ahead <= 0)
        if cell not in self._depths or not len(near_side):
            return None
        nearest = int(self._spare[near_side[np.hypot(*offsets[near_side].T).argmin()]])
        self._spare = self._spare[self._spare != nearest]
        del self._depths[cell]
        return {self._slots[cell]: nearest}

    def _deeper_than(self, place: int) -> int | None:
        depths = self._depths
        near = (place + offset for offset in self._offsets)
        deepest = max((each for each in near if each in depths), key=depths.__getitem__)
        return deepest if depths[deepest] > depths[place] + DEEPER_CELLS else None
