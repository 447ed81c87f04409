"""Giving the joint planner the agents whose orders name no way: goals, areas and leaders."""

import math

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Floats, Ints, Longs
from sketchpath.protocol.state import UNPLANNED
from sketchpath.services.common.world.grid import Grid, cells_under, places_of
from sketchpath.services.planner.goals.matching import NO_GOAL, by_least_squares, claim_nearest
from sketchpath.services.planner.goals.select import GoalSelector
from sketchpath.services.planner.joint.travellers import (
    FOLLOWING,
    GOAL,
    LEADER,
    NO_CELL,
    ON_ARRIVAL,
    ROLE,
    SEEKING,
    THOUSAND,
    TRADES,
    WITHIN,
    Travellers,
)
from sketchpath.services.planner.orders.destination import Destination
from sketchpath.services.planner.proposal import ProposalBuilder

NO_ROOM = "there is no room left at the goal"
MOST_TRADES = 256
PACKING = 0.6  # times the root of a squad's size: how far from its goal a member makes for


def taken_cells(draft: ProposalBuilder, travellers: Travellers, grid: Grid) -> Ints:
    """Those that others rest on, or are bound for."""
    is_bound = travellers.table[:, ROLE] >= SEEKING
    cells = np.where(is_bound, travellers.table[:, GOAL], draft.homes).astype(np.int32)
    has_place = is_bound | ((draft.phase != UNPLANNED) & (travellers.table[:, ROLE] != FOLLOWING))
    return draft.covered(grid, has_place, cells)


def seek(
    draft: ProposalBuilder,
    travellers: Travellers,
    slots: Longs,
    goals: Ints,
    paces: Floats,
    outcome: int = commands.SETTLED,
    may_trade: bool = True,
) -> None:
    travellers.enlist(slots, SEEKING, goals, paces, draft.start_tick)
    travellers.table[slots, ON_ARRIVAL], travellers.table[slots, TRADES] = (
        outcome,
        MOST_TRADES * may_trade,
    )


def strand(draft: ProposalBuilder, slots: Longs, reason: str) -> None:
    if len(slots):
        x, y = places_of(draft.grid(slots[0]), draft.cells[slots[0]]).tolist()
        draft.conclude(slots, commands.SHORT)
        draft.report("stuck", slots, reason, (x, y))


def wishes_of(grid: Grid, parts: Ints, cells: Ints, end: int) -> Ints:
    """For a squad: cells round the end, laid out as the squad stands, but no looser than packed."""
    places = places_of(grid, cells)
    offsets = places - places.mean(axis=0)
    radius = PACKING * math.sqrt(len(cells)) * grid.size
    offsets *= min(1, radius / max(float(np.hypot(*offsets.T).max()), 1e-9))
    wishes = cells_under(grid, places_of(grid, end) + (grid.size - 1) / 2 + offsets)
    return np.where(parts[wishes] == parts[end], wishes, np.int32(end))


def send_near(
    draft: ProposalBuilder,
    travellers: Travellers,
    slots: Longs,
    wishes: Ints,
    paces: Floats,
    taken: Ints,
) -> None:
    """Each to the free cell nearest to its wish, which is on its part of the ground."""
    grid, work = draft.grid(slots[0]), draft.finder.work
    claim_nearest(grid, work, taken, draft.workspace.marks, wishes)
    fits = wishes != NO_GOAL
    seek(draft, travellers, slots[fits], wishes[fits], paces[fits])
    strand(draft, slots[~fits], NO_ROOM)


def gather(
    draft: ProposalBuilder,
    travellers: Travellers,
    slots: Longs,
    destination: Destination,
    paces: Floats,
    taken: Ints,
) -> None:
    """On the free cells nearest to the end of a go-to, or to where its way is cut."""
    assert destination.route is not None
    grid, end = draft.grid(slots[0]), destination.route.cells[-1]
    if grid.size > 1:
        send_near(draft, travellers, slots, np.full(len(slots), end, np.int32), paces, taken)
    else:
        near = draft.world.ground.searcher.flood(grid, [end], most=len(slots) + len(taken))
        goals = near[grid.standable[near] & ~np.isin(near, taken)][: len(slots)]
        strand(draft, slots[len(goals) :], destination.shortfall or NO_ROOM)
        if len(slots := slots[: len(goals)]):
            matched = by_least_squares(grid, draft.cells[slots], goals)
            seek(draft, travellers, slots, goals[matched], paces[: len(slots)])
    if destination.shortfall:
        travellers.table[slots, ON_ARRIVAL], travellers.table[slots, TRADES] = commands.SHORT, 0
        draft.report("stuck", slots, destination.shortfall, destination.at)


def send_into(
    draft: ProposalBuilder,
    travellers: Travellers,
    slots: Longs,
    inside: Ints,
    paces: Floats,
    taken: Ints,
) -> None:
    grid, cells = draft.grid(slots[0]), draft.cells[slots]
    places, extra = GoalSelector(grid, draft.world.ground.searcher, taken).in_area(inside, cells)
    goals = np.concatenate([places, extra])
    strand(draft, slots[len(goals) :], NO_ROOM)
    if len(slots := slots[: len(goals)]):
        matched = by_least_squares(grid, draft.cells[slots], goals)
        seek(draft, travellers, slots, goals[matched], paces[: len(slots)])
        if len(outside := slots[matched >= len(places)]):
            travellers.table[outside, ON_ARRIVAL], travellers.table[outside, TRADES] = (
                commands.SHORT,
                0,
            )
            draft.report("stuck", outside, NO_ROOM)


def follow(draft: ProposalBuilder, travellers: Travellers, slots: Longs, paces: Floats) -> None:
    leaders, within = draft.world.leaders()
    travellers.enlist(slots, FOLLOWING, NO_CELL, paces, draft.start_tick)
    travellers.table[slots, LEADER] = leaders[slots]
    travellers.table[slots, WITHIN] = np.rint(within[slots] * THOUSAND)
