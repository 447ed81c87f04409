"""The bodies' tracks over a run, with a row wherever a straight line would be off."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.protocol.changes import Born, Died
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.plans import ARRIVE
from sketchpath.protocol.state import Snapshot, State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.jit.kernels import entry
from sketchpath.services.common.motion.bodies import NaturalBodies, next_departure

TOLERANCES_CELLS = np.array([0.0025, 0.0025, 0.01])  # along x, y and z
# Columns for each agent: its last row, its latest sample, and the slopes that fit all in between.
ROW, LATEST, LOW, HIGH, COLUMNS = 0, 4, 8, 11, 14
LONGEST_GAP_TICKS = TICKS_PER_SECOND  # between rows of a walk, so that only a rest is a long gap
LONGEST_SETTLING_TICKS = 4 * TICKS_PER_SECOND


class Thinner:
    """Takes every agent's place tick by tick, and keeps the rows that matter (a swinging door)."""

    def __init__(self) -> None:
        self._serials: Longs = np.zeros(0, np.int64)
        self._doors, self._lives = np.zeros((0, COLUMNS)), np.zeros(0)
        self._rows: list[Floats] = []  # (life, tick, x, y, z)
        self._agents: list[int] = []  # by life

    def sample(self, tick: int, places: Floats) -> None:
        kept = np.empty((len(places), 5))
        count = _sample(self._doors, self._lives, float(tick), places, kept)
        self._rows += [kept[:count].copy()] if count else []

    def follow(self, state: State, tick: int, places: Floats) -> None:
        """Agents have come or gone. Those that are still there keep the place last sampled."""
        ids, serials = state.ids, state._serials
        _, new, old = np.intersect1d(
            serials, self._serials, assume_unique=True, return_indices=True
        )
        self._end(np.delete(np.arange(len(self._serials)), old))
        doors, lives, born = (
            np.zeros((len(ids), COLUMNS)),
            np.zeros(len(ids)),
            np.delete(np.arange(len(ids)), new),
        )
        doors[new], lives[new] = self._doors[old], self._lives[old]
        doors[:, LATEST], doors[:, LATEST + 1 : LOW] = tick, places
        doors[born, ROW:LATEST] = doors[born, LATEST:LOW]
        doors[born, LOW:HIGH], doors[born, HIGH:] = -np.inf, np.inf
        lives[born] = len(self._agents) + np.arange(len(born))
        self._agents += ids[born].tolist()
        self._rows.append(np.column_stack([lives[born], doors[born, ROW:LATEST]]))
        self._serials, self._doors, self._lives = serials, doors, lives

    def lives(self) -> dict[int, list[Floats]]:
        """Ends every track."""
        self._end(np.arange(len(self._serials)))
        rows, found = np.concatenate(self._rows), defaultdict(list)
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        rows[:, 1] /= TICKS_PER_SECOND
        tracks = np.split(rows[:, 1:], np.flatnonzero(np.diff(rows[:, 0])) + 1)
        for agent, track in zip(self._agents, tracks, strict=False):
            found[agent].append(track)
        return dict(sorted(found.items()))

    def _end(self, slots: Longs) -> None:
        slots = slots[self._doors[slots, LATEST] > self._doors[slots, ROW]]
        self._rows.append(np.column_stack([self._lives[slots], self._doors[slots, LATEST:LOW]]))


def body_lives(
    start: Snapshot, journal: Sequence[Entry], last_tick: int
) -> dict[int, list[Floats]]:
    """For each id, rows of (seconds, x, y, z) for each time that it was given out.

    If every plan has ended by the last tick, the tracks go on until the bodies are at rest too.
    """
    state, thinner, applied = State(start), Thinner(), 0
    bodies, tick = NaturalBodies(state), start.tick

    def places() -> Floats:
        return bodies.positions(tick)

    thinner.follow(state, tick, places())
    while True:
        while applied < len(journal) and journal[applied].tick <= tick:
            state.apply(journal[applied])
            if any(isinstance(change, Born | Died) for change in journal[applied].changes):
                thinner.follow(state, tick, places())
            applied += 1
        if tick >= last_tick:
            has_ended = state.plans.last_rows()[:, ARRIVE].max(initial=0) <= last_tick
            if bodies.are_still or not has_ended or tick > last_tick + LONGEST_SETTLING_TICKS:
                return thinner.lives()
        stop = journal[applied].tick if applied < len(journal) else last_tick
        tick = (
            max(min(stop, next_departure(state, tick)), tick + 1) if bodies.are_still else tick + 1
        )
        thinner.sample(tick, places())


@entry
def _sample(doors: Floats, lives: Floats, tick: float, places: Floats, kept: Floats) -> int:
    count = 0
    for slot in range(len(places)):
        door, fits, was_still, is_still = doors[slot], True, True, True
        for axis in range(3):
            slope = (places[slot, axis] - door[ROW + 1 + axis]) / (tick - door[ROW])
            fits = fits and door[LOW + axis] <= slope <= door[HIGH + axis]
            was_still = was_still and door[LATEST + 1 + axis] == door[ROW + 1 + axis]
            is_still = is_still and places[slot, axis] == door[LATEST + 1 + axis]
        fits = fits and (is_still or tick - door[ROW] <= LONGEST_GAP_TICKS)
        # A rest begins and ends with a row, so that a body at rest is exactly on its cell.
        if (not fits or was_still != is_still) and door[LATEST] > door[ROW]:
            kept[count, 0] = lives[slot]
            for column in range(4):
                door[ROW + column] = kept[count, 1 + column] = door[LATEST + column]
            for axis in range(3):
                door[LOW + axis], door[HIGH + axis] = -np.inf, np.inf
            count += 1
        door[LATEST] = tick
        for axis in range(3):
            door[LATEST + 1 + axis] = places[slot, axis]
            change, ticks = places[slot, axis] - door[ROW + 1 + axis], tick - door[ROW]
            door[LOW + axis] = max(door[LOW + axis], (change - TOLERANCES_CELLS[axis]) / ticks)
            door[HIGH + axis] = min(door[HIGH + axis], (change + TOLERANCES_CELLS[axis]) / ticks)
    return count
