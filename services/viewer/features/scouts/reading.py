"""Scouts' documents as they stand at the moment that is drawn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sketchpath.maps.placement import passable
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Bools, Bytes, Floats, Ints, Longs, unpack_ints
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Document, Kind
from sketchpath.services.common.documents.scouting import (
    BLOCKED,
    BY_WAYPOINTS,
    CHARTS_KEY,
    FREE,
    IS_CLOSED,
    NODE,
    NOWHERE,
    ON_LINE,
    PARENT,
    VISITED,
    Chart,
    Charts,
    ScoutMemory,
    SearchLog,
    Shelves,
    read_charts,
    scout_slots,
    shape_of,
    unsqueezed,
)
from sketchpath.services.common.people import WINDOW

ASTRAY_CELLS = 2.5  # going round others, a scout leaves its way by less than this


def selected_scouts(state: State) -> list[int]:
    slots = scout_slots(state)
    return list(slots[state.agents["selected"][slots] == WINDOW].tolist())


def waypoint_users(state: State) -> list[int]:
    """The selected scouts that go by waypoints."""
    return [s for s in selected_scouts(state) if state.kind_of(s).navigation in BY_WAYPOINTS]


def analyst(state: State) -> int | None:
    """The one selected scout, if it goes by its memory grid."""
    slots = selected_scouts(state)
    return slots[0] if len(slots) == 1 and state.kind_of(slots[0]).navigation == "terrain" else None


def places(cells: Ints | list[int], width: int) -> Ints:
    y, x = np.divmod(np.asarray(cells, np.int32), width)
    return np.stack([x, y], axis=-1)


@dataclass(frozen=True)
class Replay:
    """An A*, to be shown at any of its steps. Each closes one node."""

    log: SearchLog

    @cached_property
    def rows(self) -> Ints:
        return unsqueezed(self.log.rows, 5)

    @cached_property
    def closings(self) -> Longs:
        return np.flatnonzero(self.rows[:, IS_CLOSED])

    def after(self, steps: int) -> Ints:
        """The latest row of each node that it has opened by then."""
        rows = self.rows[: self.closings[steps] if steps < len(self.closings) else None][::-1]
        return np.asarray(rows[np.unique(rows[:, NODE], return_index=True)[1]])

    def way(self, steps: int) -> list[int]:
        """From the node that this step closes, back to the start."""
        closed = self.rows[self.closings[:steps]]
        parents = dict(closed[:, [NODE, PARENT]].tolist())
        way = closed[-1:, NODE].tolist()
        while way and parents[way[-1]] != NOWHERE:
            way.append(parents[way[-1]])
        return list(way)


class ScoutReader:
    """Keeps what is slow to decode from one frame to the next."""

    def __init__(self) -> None:
        self.shelves = Shelves()
        self._charts: tuple[Document | None, Charts | None] = None, None
        self._replay: Replay | None = None
        self._free: dict[str, tuple[object, Bools]] = {}

    def memory(self, state: State, slot: int) -> ScoutMemory:
        return self.shelves.memories.of(state.documents, int(state.ids[slot])) or ScoutMemory()

    def chart(self, state: State, kind: Kind | None) -> Chart | None:
        """This kind's, or else any."""
        if self._charts[0] is not (document := state.documents.get(CHARTS_KEY)):
            self._charts = document, read_charts(state.documents)
        charts = self._charts[1].by_shape if self._charts[1] else {}
        return charts.get(shape_of(kind or Kind()), next(iter(charts.values()), None))

    def replay(self, state: State) -> tuple[int, Replay] | None:
        """The slot of the first selected scout that has searched, and its search."""
        for slot in selected_scouts(state):
            if log := self.shelves.searches.of(state.documents, int(state.ids[slot])):
                if self._replay is None or self._replay.log != log:
                    self._replay = Replay(log)
                return slot, self._replay
        return None

    def passed(self, state: State, slot: int, centre: Floats) -> list[int]:
        """The cells that it has come by since its memory was kept, with the one that it is on."""
        width, outing = (
            state.terrain.width,
            self.shelves.outings.of(state.documents, int(state.ids[slot])),
        )
        corner = centre[:2] - (state.kind_of(slot).size - 1) / 2
        cells = outing.behind + outing.ahead if outing else []
        gaps = np.hypot(*(places(cells, width) - corner).T)
        if len(cells) and gaps.min() < ASTRAY_CELLS:
            return cells[: int(gaps.argmin()) + 1]
        return [int(np.rint(corner) @ (1, width))]

    def marks(self, state: State, terrain: Terrain, slot: int, passed: list[int]) -> Bytes:
        """Its memory, with what it has seen from those cells. Indexed [y, x]."""
        kind, marks = (
            state.kind_of(slot),
            self.memory(state, slot).marks_on(terrain.width, terrain.height),
        )
        free, reach = self._free_for(state, terrain, kind), int(kind.sight)
        for x, y in places(passed, terrain.width).tolist():
            rows = np.arange(max(y - reach, 0), min(y + reach + 1, terrain.height))[:, None]
            columns = np.arange(max(x - reach, 0), min(x + reach + 1, terrain.width))
            sensed = marks[rows, columns] & VISITED | np.where(free[rows, columns], FREE, BLOCKED)
            in_sight = np.hypot(rows - y, columns - x) <= kind.sight
            marks[rows, columns] = np.where(in_sight, sensed, marks[rows, columns])
            marks[y, x] |= VISITED
        return marks

    def mark_line(self, state: State, slot: int, marks: Bytes, cell: int) -> None:
        """The free cells in sight on the line from this cell to its goal."""
        outing = self.shelves.outings.of(state.documents, int(state.ids[slot]))
        if outing is None or outing.goal in (cell, NOWHERE):
            return
        here, goal = places([cell, outing.goal], state.terrain.width)
        steps = np.abs(goal - here).max()
        for index in range(1, steps + 1):
            x, y = point = here + (2 * (goal - here) * index + steps) // (2 * steps)
            if np.hypot(*(point - here)) > state.kind_of(slot).sight or marks[y, x] & BLOCKED:
                break
            marks[y, x] |= ON_LINE

    def _free_for(self, state: State, terrain: Terrain, kind: Kind) -> Bools:
        """Where this kind can stand. The window has no grids, which would need numba."""
        basis, known = (id(state), state.ground_version), self._free.get(shape_of(kind))
        if known is None or known[0] != basis:
            free = passable(terrain, kind.moves).copy()
            for (x, y), is_closed in state.edits.items() if kind.moves != "fly" else ():
                free[y, x] = not is_closed and (kind.moves == "walk" or free[y, x])
            for fence in state.fences.values():
                free[tuple(unpack_ints(fence.cells, 2).T[::-1])] = False
            under = sliding_window_view(np.pad(free, (0, kind.size - 1)), (kind.size,) * 2)
            known = self._free[shape_of(kind)] = basis, np.asarray(under.all(axis=(2, 3)))
        return known[1]
