"""From a wished direction to `Drive` commands, and to words when that way is shut."""

import math
from typing import NamedTuple

import numpy as np

from sketchpath.maps.placement import passable
from sketchpath.protocol.arrays import Bools, unpack_ints
from sketchpath.protocol.commands import Drive, Stop
from sketchpath.protocol.limits import MAX_SPEED
from sketchpath.protocol.plans import ARRIVE, X, Y
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND, Cell, Kind
from sketchpath.services.common.humanoid.contact import NO_POSE
from sketchpath.services.common.motion.driven import place_of
from sketchpath.services.viewer.session import Session

# By eighths of a turn from +x towards +y.
DIRECTIONS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
EIGHTH_RADIANS = math.pi / 4
HALT_SECONDS = 0.3  # it has stood so long against the wish
BLOCKED, FENCED, EDGE = "That way is blocked", "That way is fenced off", "The map ends there"
OCCUPIED = "Someone stands in the way"


class Wish(NamedTuple):
    eighths: float  # the way to go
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

    def refusal(self, source: Cell, target: Cell) -> str:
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
    """It speaks when the wish changes."""

    def __init__(self, session: Session, agent: int, kind: Kind) -> None:
        self._session, self._agent, self._kind = session, agent, kind
        self._ways = StickWays(session, kind)
        self._sent: Wish | None = None
        self._sent_at, self._first_cell = 0.0, (0, 0)
        self._told: tuple[Cell, int] | None = None

    def poll(self, slot: int, wish: Wish | None) -> None:
        session, state = self._session, self._session.state
        if (wish is None and self._sent is None) or session.replica.is_submitting:
            return
        x, y = state.plans.rows[state.plans.current(session.ticks)[slot], X : Y + 1].tolist()
        if self._sent is None:
            self._first_cell = x, y
        rest = (session.ticks - state.plans.of(slot)[-1, ARRIVE]) / TICKS_PER_SECOND
        has_halted = min(rest, session.now - self._sent_at) > HALT_SECONDS
        if wish and (wish != self._sent or self._agent not in state.drives):
            angle, speed = wish.eighths * EIGHTH_RADIANS, MAX_SPEED  # as fast as it can
            velocity = round(speed * math.cos(angle), 3), round(speed * math.sin(angle), 3)
            session.replica.submit(Drive(self._agent, velocity, wish.backwards))
            self._sent, self._sent_at = wish, session.now
        elif self._sent and (has_halted or (wish is None and self._may_stop(slot, (x, y)))):
            if has_halted:
                self._tell_why((x, y), round(self._sent.eighths) % 8)
            if wish is None:  # and so a touch too short for a step to begin is good for one
                session.replica.submit(Drive(self._agent, (0, 0), self._sent.backwards))
                self._sent = self._told = None

    def let_go(self) -> None:
        """It is free to follow its behaviours again."""
        if self._sent or self._agent in self._session.state.steered:
            self._session.replica.submit(Stop([self._agent]))

    def _may_stop(self, slot: int, cell: Cell) -> bool:
        """A stop is on the nearest cell. That must not be short of the one that it steps to."""
        assert self._sent
        place = place_of(self._session.state, slot, int(self._session.ticks))
        x, y = round(place.real), round(place.imag)
        east, south = DIRECTIONS[round(self._sent.eighths) % 8]
        return (x, y) != self._first_cell and (x - cell[0]) * east + (y - cell[1]) * south >= 0

    def _tell_why(self, cell: Cell, eighths: int) -> None:
        session, (east, south) = self._session, DIRECTIONS[eighths]
        if self._ways.is_stale(session.state):
            self._ways = StickWays(session, self._kind)
        target = cell[0] + east, cell[1] + south
        refusal = self._ways.refusal(cell, target) or OCCUPIED * self._is_taken(target)
        if refusal and self._told != (cell, eighths):
            self._told = cell, eighths
            session.notices.say(refusal, session.now, target)

    def _is_taken(self, cell: Cell) -> bool:
        state = self._session.state
        offsets = cell - state.plans.last_rows()[:, X : Y + 1]
        is_near = (offsets >= -self._kind.size) & (offsets <= state.sizes[:, None])
        return bool((is_near.all(axis=1) & (state.ids != self._agent)).any())
