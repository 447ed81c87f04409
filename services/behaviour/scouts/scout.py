"""A live scout's style at work, between its documents: it chooses the cells ahead.

The style runs a little ahead of the scout, as if it were alone, seeing from each cell what it will
see there. Only what it has really passed goes into its memory.
"""

import zlib
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol.arrays import Bytes
from sketchpath.protocol.values import Kind
from sketchpath.services.behaviour.scouts.mind import (
    LAP,
    STATUS,
    WALKING,
    Mind,
    new_notes,
    observe_along,
)
from sketchpath.services.behaviour.scouts.styles import astar, explore
from sketchpath.services.behaviour.scouts.walker import WITH_A_MAP, Country, Walker
from sketchpath.services.common.documents.scouting import (
    BLOCKED,
    BY_WAYPOINTS,
    CRUMB_TICK,
    CRUMB_TICKS,
    NODE,
    NOWHERE,
    PARENT,
    SENSED,
    Outing,
    ScoutMemory,
    SearchLog,
    squeezed,
    unsqueezed,
)
from sketchpath.services.common.world.grid import DIRECTION_OF, places_of

MOST_LOGGED = 12_000  # rows of an A*: some thousands of its steps


class Scout:
    """`outing`, `memory` and `log` are what its documents are to hold."""

    def __init__(
        self, kind: Kind, country: Country, outing: Outing, memory: ScoutMemory, is_logged: bool
    ) -> None:
        assert kind.navigation
        self.style, self._sight, self._country = kind.navigation, float(kind.sight), country
        self.outing, self.memory = outing, memory
        self.has_begun, self._is_logged = False, is_logged
        self.log: SearchLog | None = None  # of the search with which it has begun
        self.search: explore.DStarLite | None = None  # if it has one that fits its notes
        self._grid = country.grid

    @property
    def status(self) -> int:
        """Its style's, at the end of the cells ahead."""
        return self.outing.notes[STATUS]

    @property
    def goal(self) -> int:
        return self.outing.goal

    def begin(self, order: int, ground: int, here: int, goal: int, seed: int) -> None:
        """Afresh from here. It keeps what it has seen, and forgets where it has been."""
        self.remember()
        self._marks[:] &= SENSED
        notes = new_notes(here, goal, seed)
        walker = Walker(self.style, self._country, Mind(notes, self._marks, self._sight))
        walker.plan(MOST_LOGGED * self._is_logged)
        self.outing, self.search = Outing(order, goal, notes.tolist(), ground, [here]), None
        since = self.memory.since if self.style == "explore" and self.memory.marks else ground
        self.memory = replace(self.memory, since=since, legs=squeezed(walker.legs))
        self._commit([here])
        self.has_begun, found = True, walker.found if self._is_logged else None
        self.log = self._log_of(found) if found else None

    def lay_aside(self, order: int, here: int) -> None:
        """It has no way of its own for now, and must begin afresh."""
        self.remember()
        setbacks = self.outing.setbacks if self.outing.order == order else 0
        self.outing = Outing(order, NOWHERE, [], 0, [here], setbacks=setbacks)

    def doubt(self, ground: int) -> None:
        """The walls that it remembers may have gone."""
        self.remember()
        self._marks[self._marks & BLOCKED > 0] = 0
        self.memory = replace(self.memory, since=ground)

    def can_go_on(self, ground: int) -> bool:
        """On ground that has changed. If it can, it takes note of the change."""
        way = places_of(self._grid, cells := [self.outing.behind[-1], *self.outing.ahead])
        directions = DIRECTION_OF[(np.diff(way, axis=0) + 1) @ (1, 3)]
        is_open = (self._grid.moves[cells[:-1]] >> directions & 1).all()
        if self.style in WITH_A_MAP or not (is_open and self._grid.standable[cells].all()):
            return False
        if self.status != WALKING or not self._grid.standable[self.goal]:
            return False
        notes = list(self.outing.notes)
        notes[LAP] = NOWHERE  # the wall that it follows may never lead back there
        self.outing = replace(self.outing, notes=notes, ground=ground)
        return True

    def reach(self, count: int) -> None:
        """It has got past so many of the cells ahead."""
        behind, ahead = self.outing.behind, self.outing.ahead
        if count:
            behind, ahead = behind + ahead[:count], ahead[count:]
            self.outing = replace(self.outing, behind=behind, ahead=ahead, setbacks=0)

    def remember(self) -> None:
        """Keep what it saw from the cells behind it."""
        if len(behind := self.outing.behind) > 1:
            self._commit(behind)
            self.outing = replace(self.outing, behind=behind[-1:])

    def look_ahead(self, cells: int) -> None:
        """Have its style choose until so many cells are ahead, or its walk has ended."""
        outing = self.outing
        if len(outing.ahead) >= cells or self.status != WALKING:
            return
        mind = Mind(np.array(outing.notes, np.int64), self._marks.copy(), self._sight)
        observe_along(self._grid, mind, np.array(outing.behind + outing.ahead, np.int32))
        legs = unsqueezed(self.memory.legs).ravel()
        walker = Walker(self.style, self._country, mind, legs, self.search)
        ahead = outing.ahead + walker.walk(cells - len(outing.ahead)).tolist()
        self.outing = replace(outing, notes=mind.notes.tolist(), ahead=ahead)
        self.search = walker.search

    def drop_crumbs(self, cells: list[int], tick: int, ticks_per_cell: float) -> None:
        if self.style == "breadcrumbs":
            old = unsqueezed(self.memory.crumbs, 3)
            old = old[old[:, CRUMB_TICK] > tick - CRUMB_TICKS]
            ticks = tick + np.ceil(np.arange(1, len(cells) + 1) * ticks_per_cell)
            new = np.column_stack(np.broadcast_arrays(cells, ticks, self.goal))
            self.memory = replace(self.memory, crumbs=squeezed(np.concatenate([old, new])))

    @cached_property
    def _marks(self) -> Bytes:
        width = self._grid.width
        return self.memory.marks_on(width, len(self._grid.moves) // width).ravel()

    def _commit(self, cells: list[int]) -> None:
        mind = Mind(np.array(self.outing.notes, np.int64), self._marks, self._sight)
        observe_along(self._grid, mind, np.array(cells, np.int32))
        marks, places = self._marks.reshape(-1, self._grid.width), places_of(self._grid, cells)
        corners = [places - int(self._sight), places + int(self._sight) + 1]
        known = [np.reshape(self.memory.box, (2, 2))] if self.memory.marks else []
        bounds = np.concatenate([*corners, *known]).clip(0, marks.shape[::-1])
        (left, top), (right, bottom) = bounds.min(axis=0).tolist(), bounds.max(axis=0).tolist()
        packed = zlib.compress(marks[top:bottom, left:right].tobytes())
        self.memory = replace(self.memory, box=(left, top, right, bottom), marks=packed)

    def _log_of(self, found: astar.Found) -> SearchLog:
        rows = found.log.copy()
        if self.style in BY_WAYPOINTS:
            nodes = rows[:, [NODE, PARENT]]
            cells = self._country.network.graph.cells[nodes]
            rows[:, [NODE, PARENT]] = np.where(nodes == NOWHERE, NOWHERE, cells)
        return SearchLog(squeezed(rows), found.is_log_whole)
