"""The line along which a driven agent's body goes. Any other body is behind its plan; this is not.

The line begins at `Driven.at`, and passes through the aim of each step that is a *knot*. A knot's
PROGRESS holds the ticks at which the line sets off for it and reaches it. The line may get there
before the plan does, since a step that has begun cannot be taken back when the stick turns. The
plan's other steps only bring it to the line.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sketchpath.protocol.changes import Driven
from sketchpath.protocol.plans import AIMS_PER_CELL, ARRIVE, DEPART, PROGRESS, X, Y
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.motion.shown import lag_ticks

if TYPE_CHECKING:  # it loads numba, which a window does not wait for
    from sketchpath.services.common.world.state import WorldState

EARLY_TICKS_LIMIT, TICKS_MODULUS = 2**10, 2**20  # the two fields of a knot's PROGRESS
SETTLE_TICKS = 48  # a line that has ended takes so long to the centre of its cell
RESTED_TICKS = 60  # so long after its last step, the body is like any other
PAUSE_TICKS = 10  # a step after a longer pause is one to make way for someone
NEARBY_ROWS = 16
PLANNING_TICKS = 4  # the body goes ahead for so long without a plan
PULL, MOST_PULL = 0.15, 0.2  # back to the line in a tick: shares of the gap, and of full speed


class Knot(NamedTuple):
    tick: int
    point: complex


def progress_of_knot(sets_off: int, early_ticks: int) -> int:
    """The line reaches the knot `early_ticks` before the step arrives."""
    return 1 + early_ticks + EARLY_TICKS_LIMIT * (sets_off % TICKS_MODULUS)


def ticks_of_knot(progress: int, arrives: int) -> tuple[int, int]:
    """When the line sets off for this step's aim, and reaches it. Both are -1 if it is no knot."""
    if not progress:
        return -1, -1
    sets_off, early_ticks = divmod(progress - 1, EARLY_TICKS_LIMIT)
    return arrives - (arrives - sets_off) % TICKS_MODULUS, arrives - early_ticks


class Line:
    """The part of it round one tick. Points are of the footprint's top left."""

    def __init__(self, state: State, slot: int, drive: Driven, tick: int) -> None:
        plans, self._drive = state.plans, drive
        first, end = int(plans.first[slot]), int(plans.end[slot])
        now = first + int(plans.rows[first:end, ARRIVE].searchsorted(tick))
        nearby = slice(max(now - NEARBY_ROWS, first), min(now + NEARBY_ROWS, end))
        stick = complex(*drive.velocity)
        self.stick = stick * min(state.speeds[slot] / (abs(stick) or 1), 1) / TICKS_PER_SECOND
        self.passed = Knot(drive.tick, complex(*drive.at))
        self._coming: Knot | None = None
        self._cell, self._sets_off, self._rests = self.passed.point, 0, drive.tick
        progress, pushed = None, None
        for row, aim in zip(plans.rows[nearby].tolist(), plans.aims[nearby].tolist(), strict=True):
            cell = complex(row[X], row[Y])
            sets_off, reaches = ticks_of_knot(row[PROGRESS], row[ARRIVE])
            is_repeated, progress = progress == row[PROGRESS], row[PROGRESS]  # as by a step aside
            if sets_off >= drive.tick and not is_repeated:
                knot, pushed = Knot(reaches, cell + complex(*aim) / AIMS_PER_CELL), None
                if knot.tick >= tick:
                    self._coming, self._sets_off = knot, sets_off
                    break
                self.passed = knot
            elif pushed is None and row[DEPART] > self._rests + PAUSE_TICKS:
                pushed = row[DEPART]
            if pushed is None or pushed < tick:
                self._cell, self._rests = cell, max(self._rests, row[ARRIVE])
        is_over = tick > self._rests + RESTED_TICKS or (pushed is not None and pushed < tick)
        self.leads = self._coming is not None or not is_over

    def at(self, tick: int) -> complex:
        """For the line's own tick, or the one before."""
        if self._coming is None or tick <= self._sets_off:
            return self._settled(tick)
        start, (arrives, end) = self._settled(self._sets_off), self._coming
        return start + (end - start) * (tick - self._sets_off) / (arrives - self._sets_off)

    def is_pushed_on(self, tick: int) -> bool:
        """If not, it only settles, which does not turn a body."""
        is_new = tick <= self._drive.tick + PLANNING_TICKS
        return bool(self.stick) and (is_new or self._coming is not None)

    def step_from(self, body: complex, tick: int, stride: float) -> complex:
        """How far a body wants to move in the line's own tick. `stride` is its full speed."""
        since = self._drive.tick
        if tick <= since:
            return (self.passed.point - body) / (since - tick + 1)
        is_unplanned = self._coming is None and self.passed.tick == since
        if is_unplanned and self.stick and tick <= since + PLANNING_TICKS:
            ahead = self.passed.point + self.stick * (tick - since)
            return _at_most(ahead - body, abs(self.stick))
        before = self.at(tick - 1)
        pull = (before - body) * (PULL if abs(before - body) > 1e-3 else 1)
        return self.at(tick) - before + _at_most(pull, MOST_PULL * stride)

    def _settled(self, tick: int) -> complex:
        """With no knot to make for, it goes to its cell: gently, but for the stick's direction."""
        ticks, gap = max(tick - self.passed.tick, 0), self._cell - self.passed.point
        along = max((gap / self.stick).real, 0) if self.stick else 0
        rest = (gap - along * self.stick) * min(ticks / SETTLE_TICKS, 1)
        return self.passed.point + min(along, ticks) * self.stick + rest


def _at_most(step: complex, most: float) -> complex:
    return step * min(most / (abs(step) or 1), 1)


def keeps_to_plan(world: "WorldState", slot: int) -> bool:
    """Whether what is shown is its plan: with grid motion, or for a humanoid by a prop."""
    if world.motion == "grid":
        return True
    if not (world.ground.needs_poses() and world.kind_of(slot).body == "humanoid"):
        return False
    rows = world.plans.rows[world.plans.current(world.tick)[slot] : world.plans.end[slot]]
    return bool(world.ground.near_props()[rows[:, Y] * world.terrain.width + rows[:, X]].any())


def place_of(state: State, slot: int, tick: int) -> complex:
    """Where the body is, unless others have been in its way. It may be driven or not."""
    drive = state.drives.get(int(state.ids[slot]))
    if drive and (line := Line(state, slot, drive, tick)).leads:
        return line.at(tick)
    rows, shown = state.plans.of(slot), tick - lag_ticks(state)
    aims = state.plans.aims[state.plans.first[slot] : state.plans.end[slot]] / AIMS_PER_CELL
    points = (rows[:, X : Y + 1] + aims * (rows[-1, ARRIVE] > shown)) @ (1, 1j)
    ticks = np.r_[rows[0, ARRIVE], rows[1:, [DEPART, ARRIVE]].ravel()]
    return complex(np.interp(shown, ticks, points.repeat(2)[:-1]))
