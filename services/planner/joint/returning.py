"""What becomes of an agent that made way and is stalled on its way home."""

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.state import STUCK, UNPLANNED
from sketchpath.services.planner.conflicts.deadlock import MARGINS_CELLS, Jam
from sketchpath.services.planner.guides.rows import cells_of
from sketchpath.services.planner.joint.gathered import resting_places
from sketchpath.services.planner.joint.stall import Stall
from sketchpath.services.planner.joint.travellers import (
    END,
    FIRST,
    RECORD_TICK,
    RESTING,
    RETURNING,
    ROLE,
    SEEKING,
)

DISPLACED = "it made way for another agent, and cannot get back"
NEAR_CELLS = 10
MOST_DISPLACEMENTS = 3  # after which it gets no other place; among large agents, after 1


def bring_home(stall: Stall, tick: int) -> None:
    """Once nobody near has a goal left, so that nobody is pushed to and fro."""
    is_near, row = stall.gaps() <= NEAR_CELLS, stall.row
    if is_tight := _is_among_large_agents(stall):
        is_near[stall.sharing()] = True
    if (is_near & (stall.table[:, ROLE] >= SEEKING)).any():
        row[RECORD_TICK] = tick
        return
    if not _go_home(stall):
        _find_another_place(stall, 1 if is_tight else MOST_DISPLACEMENTS)
    row[ROLE], row[END] = RESTING, row[FIRST]


def _is_among_large_agents(stall: Stall) -> bool:
    """On small ground, where some may be unable to pass each other at all."""
    is_large = stall.draft.world.sizes > 1
    return bool(is_large.any() and is_large[stall.sharing()].any() and stall.small_span())


def _go_home(stall: Stall) -> bool:
    """With everyone near it. Failing that, an arrival counts for more than an idle place."""
    home = stall.draft.homes[stall.slot, None].copy()
    if stall.is_taken(home[0], by_followers=True):
        return False
    if _move_to(stall, "all home", home, all_return=True):
        return True
    return bool(stall.are_owed(stall.slot)) and _move_to(stall, "home", home, all_return=False)


def _move_to(stall: Stall, name: str, cells: Ints, all_return: bool) -> bool:
    """With all near it brought home, or else only without undoing any arrival."""
    draft, grid, near = stall.draft, stall.grid, stall.sharing()
    way = cells_of(grid, draft.way(grid, stall.cell, cells[0]))
    if not (len(way) and grid.standable[way[-1]]):
        return False
    near = near[(draft.phase[near] != UNPLANNED) & (stall.table[near, ROLE] <= RETURNING)]
    near = near[stall.gaps()[near] <= len(way) + MARGINS_CELLS[-1]]
    if not all_return:
        is_placed = (draft.cells == draft.homes) & (draft.phase != STUCK)
        near = near[stall.are_owed(near) & is_placed[near]]
    targets = dict(zip(near.tolist(), draft.homes[near, None], strict=True)) | {stall.slot: cells}
    return stall.untangle(name, Jam(targets, around=np.r_[way, cells]))


def _find_another_place(stall: Stall, most_tries: int) -> None:
    slot, orders = stall.slot, stall.draft.world.agents["order"]
    if not stall.are_owed(slot):
        was_stuck = stall.draft.phase[slot] == STUCK
        stall.draft.conclude(slot, commands.SHORT if was_stuck else commands.SETTLED)
    elif len(places := resting_places(stall.draft, slot)):
        if stall.cell in places or _move_to(stall, "near", places, all_return=False):
            stall.draft.conclude(slot, commands.SETTLED)
        else:
            stall.strand(DISPLACED)
    elif (orders == orders[slot]).sum() > 1 and stall.may_reopen(most_tries):
        stall.draft.conclude(slot, commands.UNDER_WAY)  # any place in its group will do
    else:
        stall.strand(DISPLACED)
