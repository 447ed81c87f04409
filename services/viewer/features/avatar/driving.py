"""From a wished direction to `Steer` commands, a few cells ahead of the agent."""

import math
from typing import NamedTuple

import numpy as np

from sketchpath.maps.placement import passable
from sketchpath.protocol.arrays import Bools, pack_ints, unpack_ints
from sketchpath.protocol.commands import Steer, Stop
from sketchpath.protocol.plans import ARRIVE, X, Y
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND, Cell, Kind
from sketchpath.services.common.humanoid.contact import NO_POSE
from sketchpath.services.viewer.session import Session

# By eighths of a turn from +x towards +y.
DIRECTIONS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
EIGHTH_RADIANS = math.pi / 4
LEAST_AHEAD_CELLS, AHEAD_SECONDS = 3, 1.0  # time for the planner, and to get ready to duck
RETRY_SECONDS = 0.5
BLOCKED, FENCED, EDGE = "That way is blocked", "That way is fenced off", "The map ends there"
OCCUPIED = "Someone stands in the way"


class Wish(NamedTuple):
    eighths: int  # the way to go
    backwards: bool


class StickWays:
    """Which steps one agent may take, as the ground is now."""

    def __init__(self, session: Session, kind: Kind) -> None:
        state, self._kind = session.state, kind
        self._version, self._fences = state.ground_version, state.fences
        self._terrain = session.rig.terrain
        self._open: Bools = passable(self._terrain, kind.moves)
        self._edits = {} if kind.moves == "fly" else state.edits
        fenced = (unpack_ints(fence.cells, 2).tolist() for fence in state.fences.values())
        self._fenced = {(x, y) for cells in fenced for x, y in cells}
        barred = state.barred.tolist() if kind.body == "humanoid" else []
        self._barred = {frozenset([(x, y), (to_x, to_y)]) for x, y, to_x, to_y in barred}

    def is_stale(self, state: State) -> bool:
        """A restart counts the versions anew, but it also makes new tables."""
        return state.ground_version != self._version or state.fences is not self._fences

    def ahead(self, start: Cell, eighths: int, count: int) -> tuple[list[Cell], str]:
        """Up to so many cells, and why no more. A slanting way slides along what stops it."""
        cells, slides = [start], (0, -1, 1) if eighths % 2 else (0,)
        while len(cells) <= count:
            x, y = cells[-1]
            ways = (DIRECTIONS[(eighths + slide) % 8] for slide in slides)
            refusals = {(x + a, y + b): self._refusal((x, y), (x + a, y + b)) for a, b in ways}
            if all(refusals.values()):
                return cells[1:], next(iter(refusals.values()))
            cells.append(next(cell for cell, refusal in refusals.items() if not refusal))
        return cells[1:], ""

    def _refusal(self, source: Cell, target: Cell) -> str:
        size = self._kind.size
        if not self._terrain.holds(*target, size):
            return EDGE
        corners = target, (source[0], target[1]), (target[0], source[1])
        cells = {(x + a, y + b) for x, y in corners for a, b in np.ndindex(size, size)}
        if not all(self._is_open(cell) for cell in cells - {source}):
            return BLOCKED
        if source not in self._fenced and cells & self._fenced:
            return FENCED
        return NO_POSE.format(*target) if frozenset([source, target]) in self._barred else ""

    def _is_open(self, cell: Cell) -> bool:
        is_closed = self._edits.get(cell)
        if is_closed or (is_closed is not None and self._kind.moves == "walk"):
            return not is_closed
        return bool(self._open[cell[1], cell[0]])


class Driver:
    """It speaks when the agent begins a step or the wish changes, and so seldom."""

    def __init__(self, session: Session, agent: int, kind: Kind) -> None:
        self._session, self._agent, self._kind = session, agent, kind
        self._ways = StickWays(session, kind)
        self._count = max(LEAST_AHEAD_CELLS, math.ceil(kind.speed * AHEAD_SECONDS) + 1)
        self._sent: tuple[Cell, Wish] | None = None
        self._sent_at, self._first_cell = 0.0, (0, 0)
        self._told: tuple[Cell, Wish] | None = None

    def poll(self, slot: int, wish: Wish | None) -> None:
        session, state = self._session, self._session.state
        if (wish is None and self._sent is None) or session.replica.is_submitting:
            return
        if self._ways.is_stale(state):
            self._ways = StickWays(session, self._kind)
        # The cell that it stands on or is walking into: from there on it can be steered.
        x, y = state.plans.rows[state.plans.current(session.ticks)[slot], X : Y + 1].tolist()
        if wish is None:
            self._stop(has_moved=(x, y) != self._first_cell)
            return
        if self._sent is None:
            self._first_cell = x, y
        rest = (session.ticks - state.plans.of(slot)[-1, ARRIVE]) / TICKS_PER_SECOND
        is_stalled = min(rest, session.now - self._sent_at) > RETRY_SECONDS
        if ((x, y), wish) != self._sent or (is_stalled and self._agent not in state.errands):
            self._steer((x, y), wish)

    def let_go(self) -> None:
        """It is free to follow its behaviours again."""
        if self._sent or self._agent in self._session.state.steered:
            self._session.replica.submit(Stop([self._agent]))

    def _stop(self, has_moved: bool) -> None:
        """A touch too short for a step to begin is good for one."""
        if self._sent:
            cell, wish = self._sent
            cells, _ = self._ways.ahead(cell, wish.eighths, 0 if has_moved else 1)
            self._session.replica.submit(Steer(self._agent, pack_ints(cells), wish.backwards))
        self._sent = self._told = None

    def _steer(self, cell: Cell, wish: Wish) -> None:
        session, is_repeat = self._session, self._sent == (cell, wish)
        cells, refusal = self._ways.ahead(cell, wish.eighths, self._count)
        if cells or not is_repeat:
            session.replica.submit(Steer(self._agent, pack_ints(cells), wish.backwards))
        self._sent, self._sent_at = (cell, wish), session.now
        if cells:
            refusal = OCCUPIED if is_repeat and self._is_taken(cells[0]) else ""
        if refusal and self._told != self._sent:
            (east, south), self._told = DIRECTIONS[wish.eighths], self._sent
            session.notices.say(refusal, session.now, (cell[0] + east, cell[1] + south))

    def _is_taken(self, cell: Cell) -> bool:
        state = self._session.state
        offsets = cell - state.plans.last_rows()[:, X : Y + 1]
        is_near = (offsets >= -self._kind.size) & (offsets <= state.sizes[:, None])
        return bool((is_near.all(axis=1) & (state.ids != self._agent)).any())
