"""Cutting plans short without ever making two agents meet.

A cut removes steps and never retimes them. "Stop at the next cell" is not safe: an agent that stops
may stand where another, already moving, is about to be. So:

1. Pin every step that has started and, transitively, those that vacate cells which pinned steps
   need. Pinned steps finish, even into a cell that has just closed.
2. End each agent that is to be cut after its last pinned step, at the earliest.
3. End every later user of the cell where it now rests before that user enters. Repeat.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Bools, Ints, Longs
from sketchpath.protocol.plans import DEPART
from sketchpath.services.common.jit.kernels import entry, kernel
from sketchpath.services.common.world import intervals
from sketchpath.services.common.world.intervals import OWNER, SINCE, UNTIL, Intervals
from sketchpath.services.common.world.reservations import Body, covered, holds_of, needed_by
from sketchpath.services.common.world.state import WorldState


class PlanPool(NamedTuple):
    """By slot. Rows are numbered as in the pool of plans."""

    width: int
    ids: Ints
    sizes: Ints
    layers: Ints
    rows: Ints
    first: Longs
    end: Longs


class Agenda(NamedTuple):
    """A stack of slots that holds each at most once."""

    slots: Longs  # the count, then the slots
    listed: Bools


def last_rows_after_cut(world: WorldState, slots: Longs, last_rows: Longs | None = None) -> Longs:
    """Every plan's last row once these agents end at `last_rows`, or as soon as they can."""
    pinned, last = pinned_rows(world, world.tick), world.plans.end - 1
    last[slots] = pinned[slots] if last_rows is None else np.maximum(last_rows, pinned[slots])
    _end_later_users(world.reservations.table, *_workings(world), last)
    return last


def pinned_rows(world: WorldState, tick: int) -> Longs:
    """Every plan's last row that a cut at this tick would have to leave."""
    pinned = world.plans.current(tick)
    checked = np.maximum(pinned - 1, world.plans.first)
    _pin(world.reservations.table, *_workings(world), tick, checked, pinned)
    return pinned


def _workings(world: WorldState) -> tuple[PlanPool, Agenda]:
    plans, count = world.plans, len(world.ids)
    bodies = world.terrain.width, world.ids, world.sizes, world.layers()
    crowd = PlanPool(*bodies, plans.rows, plans.first, plans.end)
    return crowd, Agenda(np.zeros(count + 1, np.int64), np.zeros(count, np.bool_))


@entry
def _pin(
    table: Intervals, crowd: PlanPool, agenda: Agenda, tick: int, checked: Longs, pinned: Longs
) -> None:
    for slot in range(len(pinned)):
        _put(agenda, slot)
    while agenda.slots[0]:
        slot = _take(agenda)
        body = _body(crowd, slot)
        while checked[slot] < pinned[slot]:
            checked[slot] += 1
            for which in range(holds_of(crowd.rows, checked[slot])):
                cell, since = needed_by(body, crowd.rows, checked[slot], which)
                for part in range(body.size * body.size):
                    _pin_leavers(
                        table, crowd, agenda, covered(body, cell, part), tick, since, pinned
                    )


@kernel
def _pin_leavers(
    table: Intervals, crowd: PlanPool, agenda: Agenda, cell: int, now: int, by: int, pinned: Longs
) -> None:
    """Pin the steps that end the holds on this cell between now and `by`."""
    for span in range(intervals.first_after(table, cell, now), intervals.end_of(table, cell)):
        if table.spans[span, UNTIL] > by:
            return
        other = _slot_of(crowd, table.spans[span, OWNER] + 0)
        leaving = _latest_step(crowd, other, table.spans[span, UNTIL] - 1)
        if leaving > pinned[other]:
            pinned[other] = leaving
            _put(agenda, other)


@entry
def _end_later_users(table: Intervals, crowd: PlanPool, agenda: Agenda, last: Longs) -> None:
    for slot in range(len(last)):
        if last[slot] < crowd.end[slot] - 1:
            _put(agenda, slot)
    while agenda.slots[0]:
        slot = _take(agenda)
        body = _body(crowd, slot)
        cell, since = needed_by(body, crowd.rows, last[slot], slot - slot)
        for part in range(body.size * body.size):
            under = covered(body, cell, part)
            first = intervals.first_after(table, under, since)
            for span in range(first, intervals.end_of(table, under)):
                other = _slot_of(crowd, table.spans[span, OWNER] + 0)
                before = _latest_step(crowd, other, table.spans[span, SINCE] + 0) - 1
                if other != slot and before < last[other]:
                    last[other] = before
                    _put(agenda, other)


@kernel
def _latest_step(crowd: PlanPool, slot: int, tick: int) -> int:
    """The row of the agent's last step to depart by `tick`, or its first row."""
    low: int = crowd.first[slot]
    count = crowd.end[slot] - low
    while count > 1:
        half = count >> 1
        low += half * (crowd.rows[low + half, DEPART] <= tick)
        count -= half
    return low


@kernel
def _slot_of(crowd: PlanPool, agent: int) -> int:
    low, count = 0, len(crowd.ids)
    while count > 1:
        half = count >> 1
        low += half * (crowd.ids[low + half] <= agent)
        count -= half
    return low


@kernel
def _body(crowd: PlanPool, slot: int) -> Body:
    return Body(crowd.ids[slot] + 0, crowd.sizes[slot] + 0, crowd.layers[slot] + 0, crowd.width)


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
