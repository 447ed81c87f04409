"""Cutting plans short without ever making two agents meet.

A cut removes steps and never retimes them. "Stop at the next cell" is not safe: an agent that stops
may stand where another, already moving, is about to be. So:

1. Pin every step that has started and, transitively, those that take an agent off a cell which a
   pinned step comes near later. Pinned steps finish, even into a cell that has just closed.
2. End each agent that is to be cut after its last pinned step, at the earliest, and not where a
   pinned step would run into it.
3. End everyone who would later come near the cell where it now rests, before that step. Repeat.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Bools, Ints, Longs
from sketchpath.protocol.plans import ARRIVE, DEPART
from sketchpath.services.common.jit.kernels import entry, kernel
from sketchpath.services.common.world import intervals
from sketchpath.services.common.world.clearance import covered, danger_of
from sketchpath.services.common.world.intervals import FOREVER, OWNER, SINCE, Intervals
from sketchpath.services.common.world.reservations import Footprints, body_of, cell_of, slot_of
from sketchpath.services.common.world.state import WorldState


class PlanPool(NamedTuple):
    """By slot. Rows are numbered as in the pool of plans."""

    bodies: Footprints
    rows: Ints
    first: Longs
    end: Longs


class Agenda(NamedTuple):
    """A stack of slots that holds each at most once."""

    slots: Longs  # the count, then the slots
    listed: Bools


def last_rows_after_cut(world: WorldState, slots: Longs, last_rows: Longs | None = None) -> Longs:
    """Every plan's last row once these agents end at `last_rows`, or as soon as they can."""
    if world.pinned is None or world.pinned[0] != world.tick:  # a cut leaves them as they are
        world.pinned = world.tick, pinned_rows(world, world.tick)
    pinned, last = world.pinned[1], world.plans.end - 1
    last[slots] = pinned[slots] if last_rows is None else np.maximum(last_rows, pinned[slots])
    agenda = Agenda(np.zeros(len(last) + 1, np.int64), np.zeros(len(last), np.bool_))
    _end_later_users(world.reservations.table, pool_of(world), agenda, pinned, last)
    return last


def pinned_rows(world: WorldState, tick: int) -> Longs:
    """Every plan's last row that a cut at this tick would have to leave."""
    pinned = np.empty(len(world.ids), np.int64)
    _pin(world.reservations.table, pool_of(world), tick, pinned)
    return pinned


def pool_of(world: WorldState) -> PlanPool:
    return PlanPool(world.footprints, world.plans.rows, world.plans.first, world.plans.end)


@entry
def _pin(table: Intervals, pool: PlanPool, tick: int, pinned: Longs) -> None:
    for slot in range(len(pinned)):
        pinned[slot] = latest_step(pool, slot, tick)
    latest, is_settled = tick, False  # no pinned step departs after `latest`
    while not is_settled:
        is_settled = True
        for slot in range(len(pinned)):
            while pinned[slot] < pool.end[slot] - 1 and _is_run_into(
                table, pool, slot, pinned[slot], latest, pinned
            ):
                pinned[slot] += 1
                latest, is_settled = max(latest, pool.rows[pinned[slot], DEPART]), False


@kernel
def _is_run_into(
    table: Intervals, pool: PlanPool, slot: int, row: int, latest: int, pinned: Longs
) -> bool:
    """Whether a pinned step would meet this agent, if it stayed on this row's cell."""
    body = body_of(pool.bodies, slot)
    leaves = pool.rows[row + 1, DEPART] + 0
    for part in range(body.size * body.size):
        cell = covered(body, cell_of(body, pool.rows, row), part)
        for span in range(
            intervals.first_after(table, cell, leaves), intervals.end_of(table, cell)
        ):
            if table.spans[span, OWNER] != body.owner:
                if intervals.are_later(table, cell, span, latest + 1):
                    break
                other = slot_of(pool.bodies, table.spans[span, OWNER] + 0)
                is_pinned = table.spans[span, SINCE] <= pool.rows[pinned[other], DEPART]
                if is_pinned and danger_of(table, span)[1] > leaves:
                    return True
    return False


@entry
def _end_later_users(
    table: Intervals, pool: PlanPool, agenda: Agenda, pinned: Longs, last: Longs
) -> None:
    for slot in range(len(last)):
        if last[slot] < pool.end[slot] - 1:
            _put(agenda, slot)
    while agenda.slots[0]:
        slot = _take(agenda)
        while last[slot] > pinned[slot] and _is_run_into(
            table, pool, slot, last[slot], FOREVER + 0 * slot, pinned
        ):
            last[slot] -= 1
        body, since = body_of(pool.bodies, slot), pool.rows[last[slot], ARRIVE] + 0
        for part in range(body.size * body.size):
            cell = covered(body, cell_of(body, pool.rows, last[slot]), part)
            first = intervals.first_after(table, cell, since)
            for span in range(first, intervals.end_of(table, cell)):
                if table.spans[span, OWNER] != body.owner and danger_of(table, span)[1] > since:
                    other = slot_of(pool.bodies, table.spans[span, OWNER] + 0)
                    before = latest_step(pool, other, table.spans[span, SINCE] + 0) - 1
                    if before < last[other]:
                        last[other] = before
                        _put(agenda, other)


@kernel
def latest_step(pool: PlanPool, slot: int, tick: int) -> int:
    """The row of the agent's last step to depart by `tick`, or its first row."""
    low: int = pool.first[slot]
    count = pool.end[slot] - low
    while count > 1:
        half = count >> 1
        low += half * (pool.rows[low + half, DEPART] <= tick)
        count -= half
    return low


@kernel
def _put(agenda: Agenda, slot: int) -> None:
    if not agenda.listed[slot]:
        agenda.listed[slot] = True
        agenda.slots[0] += 1
        agenda.slots[agenda.slots[0]] = slot


@kernel
def _take(agenda: Agenda) -> int:
    slot: int = agenda.slots[agenda.slots[0]]
    agenda.slots[0] -= 1
    agenda.listed[slot] = False
    return slot
