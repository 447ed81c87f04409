"""Followers of a slower leader keep their stations beside it, at about its pace.

If they all made for the leader itself, those behind would overtake, and all would run and stop
by turns.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Floats, Ints, Longs
from sketchpath.protocol.plans import ARRIVE, DEPART, X, Y
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.planner.guides.rows import AT_X, AT_Y
from sketchpath.services.planner.joint.travellers import (
    BESIDE,
    END,
    FIRST,
    FOLLOWING,
    NO_CELL,
    ROLE,
    SEEKING,
    THOUSAND,
    WITHIN,
    Travellers,
)

SLOWER = 1.05  # times a follower's own pace
SLOWEST_PACE = 2 * TICKS_PER_SECOND  # a quick leader that is slower than this is only held up
AHEAD_STEPS = 6  # of the leader's, for which a station is chosen
HURRY_PER_CELL, LEAST_HURRY = 0.25, 0.9
SPACING_CELLS = 1.7  # times the root of how many are nearer: the room that they need
SPARE_CELLS = 0.3  # it aims this far within its range
STATION_CELLS = 8.0  # beyond its room, it makes for the leader itself


class Escorts(NamedTuple):
    """By slot."""

    paces: Floats
    stations: Longs  # cells, or NO_CELL


def escorts_at(
    world: WorldState, travellers: Travellers, leaders: Longs, paces: Floats, tick: int
) -> Escorts:
    table = travellers.table
    found = Escorts(paces.copy(), np.full(len(table), NO_CELL))
    if not len(slots := np.flatnonzero(table[:, ROLE] == FOLLOWING)):
        return found
    theirs = _walking_paces(world, table, leaders[slots], paces, tick)
    if not (is_escort := theirs > SLOWER * paces[slots]).any():
        return found
    slots, theirs = slots[is_escort], theirs[is_escort]
    led_by, sizes, corners = leaders[slots], world.sizes, world.plans.positions(tick)[:, :2]
    centring, reach = (sizes[slots] - sizes[led_by]) / 2, (sizes[slots] + sizes[led_by]) / 2 - 1
    offsets = corners[slots] - corners[led_by] + centring[:, None]
    gaps = np.hypot(*np.maximum(abs(offsets) - reach[:, None], 0).T)
    crowd = SPACING_CELLS * np.sqrt(_covered_by_nearer(led_by, gaps, sizes[slots]))
    room = np.maximum(np.hypot(table[slots, WITHIN] / THOUSAND - SPARE_CELLS, crowd), 1)
    hurry = np.maximum(1 + HURRY_PER_CELL * (gaps - room), LEAST_HURRY)
    found.paces[slots] = np.maximum(paces[slots], theirs / hurry)
    offsets *= np.minimum((room + reach) / np.maximum(gaps + reach, 1e-9), 1)[:, None]
    keeps = (gaps <= room + STATION_CELLS) & (table[led_by, ROLE] != FOLLOWING)
    ticks = tick + (AHEAD_STEPS * theirs[keeps]).astype(np.int64)
    ahead = _ahead(world, travellers, led_by[keeps], ticks)
    places = np.rint(ahead + (offsets - centring[:, None])[keeps]).astype(np.int64)
    is_going = (abs(ahead - corners[led_by[keeps]]) >= 1).any(axis=1)
    is_going &= ((places >= 0) & (places < (world.terrain.width, world.terrain.height))).all(axis=1)
    found.stations[slots[keeps][is_going]] = places[is_going] @ (1, world.terrain.width)
    return found


def _walking_paces(
    world: WorldState, table: Longs, slots: Longs, paces: Floats, tick: int
) -> Floats:
    """Of their present steps; 0 for those at rest.

    One that follows too counts with its own pace, or a ring of followers would get ever slower.
    """
    rows, steps = world.plans.rows, world.plans.current(tick)[slots]
    step, before = rows[steps], rows[np.maximum(steps - 1, world.plans.first[slots])]
    lengths = np.hypot(step[:, X] - before[:, X], step[:, Y] - before[:, Y])
    taken = (step[:, ARRIVE] - step[:, DEPART]) / np.maximum(lengths, 1)
    is_walking = (lengths > 0) & (step[:, ARRIVE] > tick - taken)
    taken = np.minimum(taken, np.maximum(paces[slots], SLOWEST_PACE))
    return np.asarray(np.where(table[slots, ROLE] == FOLLOWING, paces[slots], taken) * is_walking)


def _covered_by_nearer(leaders: Longs, gaps: Floats, sizes: Ints) -> Floats:
    """For each follower, the cells under those of the same leader who are nearer to it."""
    order = np.lexsort((gaps, leaders))
    areas = np.square(sizes[order], dtype=np.float64)
    before, found = np.cumsum(areas) - areas, np.empty(len(order))
    found[order] = before - before[np.searchsorted(leaders[order], leaders[order])]
    return found


def _ahead(world: WorldState, travellers: Travellers, slots: Longs, ticks: Longs) -> Ints:
    """The cell of each at its tick. Beyond the end of its plan, that is along its guide."""
    leaders, firsts, which = np.unique(slots, return_index=True, return_inverse=True)
    plans, places = world.plans, np.empty((len(leaders), 2), np.int32)
    for index, (slot, tick) in enumerate(zip(leaders, ticks[firsts], strict=True)):
        rows, own = plans.rows[plans.first[slot] : plans.end[slot]], travellers.table[slot]
        step = rows[min(rows[:, ARRIVE].searchsorted(tick), len(rows) - 1)]
        places[index] = step[[X, Y]]
        if tick > step[ARRIVE] and own[ROLE] >= SEEKING and own[END] > own[FIRST]:
            more = (tick - step[ARRIVE]) // max(step[ARRIVE] - step[DEPART], 1)
            row = min(own[FIRST] + own[BESIDE] + more, own[END] - 1)
            places[index] = travellers.pool[row, [AT_X, AT_Y]]
    return places[which]
