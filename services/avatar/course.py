"""What the state says of one humanoid: its plan, its key frames, and the steps that lack them.

Only what a snapshot would hold is read, so a service that starts afresh comes to the same answers.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sketchpath.protocol.arrays import Bools, Floats, Ints
from sketchpath.protocol.keyframes import NO_KEYS, TICK, joined
from sketchpath.protocol.plans import ARRIVE, DEPART, X, Y, Z
from sketchpath.protocol.state import State
from sketchpath.services.avatar.closures import Move
from sketchpath.services.common.humanoid.shown import key_at

GUESSED_STEPS = 3


@dataclass(frozen=True)
class WalkCourse:
    """A step is named by its row in `rows`."""

    agent: int
    rows: Ints
    keys: Floats
    near: Bools  # for each row's cell
    tick: float
    soon: float  # the first tick at which keys can still change unseen
    is_steered: bool = False
    is_backwards: bool = False

    @classmethod
    def of(cls, state: State, slot: int, near: Bools, tick: float, soon: float) -> "WalkCourse":
        agent, rows = int(state.ids[slot]), state.plans.of(slot)
        rows = rows[max(int(np.searchsorted(rows[:, ARRIVE], tick, side="right")) - 1, 0) :]
        keys, backwards = state.poses.get(agent, NO_KEYS), state.steered.get(agent)
        cells = near[rows[:, Y], rows[:, X]]
        return cls(agent, rows, keys, cells, tick, soon, backwards is not None, bool(backwards))

    @cached_property
    def keyed_ends(self) -> Bools:
        """For each row, whether there is a key at its departure and at its arrival."""
        ends, ticks = self.rows[:, DEPART : ARRIVE + 1], np.append(self.keys[:, TICK], np.inf)
        return np.asarray(ticks[np.searchsorted(ticks, ends)] == ends)

    @cached_property
    def wanted(self) -> Bools:
        """The steps to pose: those near props, with one on each side to get ready and recover."""
        needed = np.r_[False, self.near[:-1] | self.near[1:] | self.is_backwards, False]
        wanted = needed[:-1] | needed[1:] | np.r_[False, needed[:-2]]
        # A step between two keys is shown as if it were posed, so it had better be.
        wanted[:-1] |= wanted[1:] & (self.keyed_ends[:-1, 0] | np.r_[False, wanted[:-2]])
        departures = self.rows[:, DEPART]
        wanted &= (departures >= self.soon) | needed[:-1] & (departures >= self.tick)
        wanted[0] = False
        return np.asarray(wanted)

    @cached_property
    def first_unposed(self) -> int | None:
        steps = np.flatnonzero(self.wanted & ~self.keyed_ends.all(axis=1))
        return int(steps[0]) if len(steps) else None

    @property
    def is_unsettled(self) -> bool:
        """Whether its keys end where its plan does, perhaps still ducking for what lies ahead."""
        return bool(len(self.keys) and self.keys[-1, TICK] == self.rows[-1, ARRIVE])

    def cell(self, row: int) -> tuple[int, int]:
        return int(self.rows[row, X]), int(self.rows[row, Y])

    def move(self, step: int) -> Move:
        return *self.cell(step - 1), *self.cell(step)

    def standing_since(self, step: int) -> float:
        """From when its pose can be planned, as it stands before this step or after the last."""
        soon = min(self.soon, self.rows[step, DEPART]) if step < len(self.rows) else self.soon
        return float(max(self.rows[step - 1, ARRIVE], soon))

    def wait(self, step: int) -> float:
        """The ticks that it has yet to stand before this step."""
        return float(self.rows[step, DEPART]) - self.standing_since(step)

    def queue_before(self, step: int, size: int) -> Floats:
        """The latest keys up to the rest before this step, as far back as they can still change."""
        since = self.standing_since(step)
        standing = key_at(self.keys, self.rows[step - 1], since)
        if standing is None:
            return NO_KEYS
        standing[TICK], ticks = since, self.keys[:, TICK]
        gaps = self.rows[1:step, ARRIVE][~self.keyed_ends[1:step].all(axis=1)]
        earlier = self.keys[(ticks >= gaps.max(initial=0)) & (ticks >= self.soon) & (ticks < since)]
        return np.vstack([earlier, standing])[-size:]

    def posed(self, keys: Floats) -> "WalkCourse":
        return replace(self, keys=joined(self.keys, keys, self.tick))

    def delayed(self, step: int, ticks: int) -> "WalkCourse":
        """With so long a wait before this step."""
        rows = self.rows.copy()
        departure = int(np.ceil(self.standing_since(step))) + ticks
        rows[step:, DEPART : ARRIVE + 1] += departure - rows[step, DEPART]
        return replace(self, rows=rows)

    def continued(self) -> "WalkCourse":
        """As if it went straight on. Steering comes a cell or two at a time: too late to duck."""
        before, last = self.rows[-2:]
        stride = last - before
        stride[[DEPART, ARRIVE, Z]] = last[ARRIVE] - last[DEPART], last[ARRIVE] - last[DEPART], 0
        guessed = last + stride * np.arange(1, GUESSED_STEPS + 1, dtype=np.int32)[:, None]
        near = np.r_[self.near, np.ones(GUESSED_STEPS, np.bool_)]
        return replace(self, rows=np.vstack([self.rows, guessed]), near=near)
