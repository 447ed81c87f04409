"""An errand that insists: getting a scout past those who rest in its way.

Among scouts the lowest id has the right of way. Those with higher ones stay where they are pushed,
and so two in a corridor cannot push each other to and fro. Everyone else ends where they were.
"""

import numpy as np

from protocol import commands
from protocol.arrays import Ints
from services.common.intervals import NOBODY
from services.common.leading import led_slots
from services.planner.draft import Draft
from services.planner.jams import untangle
from services.planner.making_way import NO_CELLS, Usher

NEIGHBOURHOOD_CELLS = 12  # beyond the way; those further off are left to go home by themselves


def get_past(draft: Draft, slot: int, cells: Ints) -> None:
    """Bring the agent along these neighbouring cells to the last, if there is room to."""
    grid, start = draft.grid(slot), draft.cells[slot : slot + 1]
    searcher = draft.world.ground.searcher
    reached = searcher.flood(
        grid, start, within_cells=2 * len(cells), until=cells[-1:], straight_only=True
    )
    if reached[-1] != cells[-1]:
        return
    way = searcher.trace(grid, cells[-1])[::-1].copy()
    if grid.size > 1 or not _rearrange(draft, slot, way):
        cleared = Usher(draft, _aside).clear(slot, way, NO_CELLS, np.zeros_like(way))
        draft.add(slot, draft.walk(slot, way[1:cleared]), commands.ASIDE)


def _rearrange(draft: Draft, slot: int, way: Ints) -> bool:
    grid, goal = draft.grid(slot), way[-1:]
    near = draft.world.ground.searcher.flood(grid, way, within_cells=NEIGHBOURHOOD_CELLS)
    keepers, led = draft.keepers(grid, near[grid.standable[near]]), led_slots(draft.world)
    staying = np.setdiff1d(keepers, [NOBODY, *led[led >= slot], slot]).tolist()
    places = {
        other: draft.cells[other : other + 1].copy()
        for other in staying
        if draft.grid(other) is grid and draft.cells[other] != goal[0]
    }
    if untangle(draft, grid, {slot: goal} | places, _aside):
        return True
    return bool(places) and untangle(draft, grid, {slot: goal}, _aside)


def _aside(_: int) -> int:
    return commands.ASIDE
