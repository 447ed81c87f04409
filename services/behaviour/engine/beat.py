"""The world as it stands at one beat of the engine, in arrays that follow the state's slots."""

from enum import IntEnum

import numpy as np

from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.protocol.plans import ARRIVE, X, Y
from sketchpath.services.common.documents import minds
from sketchpath.services.common.world.ground import Ground

STRIDE = np.uint64(0x9E3779B97F4A7C15)  # SplitMix64's constants
MIXES = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))


class Luck(IntEnum):
    """What a random number is for. Each use has a stream of its own."""

    INTENTION, HEADING, BEHAVIOUR, ALTERNATIVE, DURATION, TARGET, DIRECTION, THROW = range(8)


class Beat:
    def __init__(self, ground: Ground, tick: int) -> None:
        self.ground, self.state, self.tick = ground, ground.state, tick
        state, last = self.state, self.state.plans.last_rows()
        self.minds = minds.read(state)
        self.table = self.minds.table
        self.sizes = state.sizes
        self.centres = state.positions(tick)[:, :2]
        self.ends: Longs = last[:, X : Y + 1].astype(np.int64)  # where each plan comes to rest
        self.end_ticks: Longs = last[:, ARRIVE].astype(np.int64)
        self.has_errand = np.isin(state.ids, list(state.errands))
        self.is_resting = (self.end_ticks <= tick) & ~self.has_errand
        self.is_feeding = np.zeros(len(state.ids), np.bool_)
        self._face_where_plans_lead()
        self.headings = minds.headings(state, self.minds, tick)

    def chance(self, slots: Longs, luck: Luck, draws: Longs | int = 0) -> Floats:
        """From 0 to 1: a function of the seed, the agent and the tick, and of nobody else.

        With `draws` in rows, each agent gets a row.
        """
        ids = self.state.ids[slots].reshape(-1, *[1] * (np.ndim(draws) - 1))
        bits = np.zeros(1, np.uint64)
        for part in (self.state.seed, self.tick, luck, ids, draws):
            bits = (bits + np.asarray(part, np.int64).view(np.uint64)) * STRIDE + STRIDE
            for shift, factor in MIXES:
                bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
        return np.asarray((bits >> np.uint64(11)) / 2.0**53)

    def turn(self, slots: Longs, radians: Floats) -> None:
        self.table[slots, minds.HEADING] = np.rint(np.degrees(radians)) % 360
        self.headings[slots] = radians

    def _face_where_plans_lead(self) -> None:
        """A snapshot has no past steps, so the last one's heading is noted while it is to come."""
        plans, heading = self.state.plans, self.table[:, minds.HEADING]
        new = np.flatnonzero(heading == minds.NOTHING)
        heading[new] = 360 * self.chance(new, Luck.HEADING)
        moving = np.flatnonzero((self.end_ticks > self.tick) & (plans.end - plans.first > 1))
        east, south = (self.ends[moving] - plans.rows[plans.end[moving] - 2, X : Y + 1]).T
        heading[moving] = np.rint(np.degrees(np.arctan2(south, east))) % 360


def bearings(offsets: Floats | Longs) -> Floats:
    return np.asarray(np.arctan2(offsets[..., 1], offsets[..., 0]))


def turns_between(first: Floats, second: Floats) -> Floats:
    """In radians, from 0 to pi."""
    return np.abs((first - second + np.pi) % (2 * np.pi) - np.pi)
