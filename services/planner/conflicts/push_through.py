"""An errand that insists: getting a scout past those who rest in its way.

Those of its own group who have arrived move up, if there is a seat beyond them. Others step aside
where there is room, and go home once it is past. Where there is none, the jam solver shuffles it
through to the first free cell. That leaves scouts with higher ids where they are pushed and all
others where they were, so two cannot push each other to and fro.
"""

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Ints, unpack_floats, unpack_ints
from sketchpath.protocol.state import FINISHING, IDLE, UNPLANNED
from sketchpath.services.common.documents.scouting import SEATS_PER_AGENT
from sketchpath.services.common.world.grid import (
    STRAIGHT_DIRECTIONS,
    Grid,
    cells_at,
    cells_under,
    footprints,
    places_of,
    touches,
)
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.common.world.scout_orders import led_slots
from sketchpath.services.planner.conflicts.deadlock import QUICK_NODES, Jam, searches_for
from sketchpath.services.planner.conflicts.push_aside import PushAside, first_true, straightened
from sketchpath.services.planner.jam.slices import finish
from sketchpath.services.planner.proposal import ProposalBuilder

NEIGHBOURHOOD_CELLS = 12  # beyond the way; those further off are left to go home by themselves
ROOM_LOOK_CELLS = 160
NEAR_CELLS = 6


def get_past(draft: ProposalBuilder, slot: int, cells: Ints) -> None:
    """Bring the agent along these neighbouring cells until it is past, if there is room to."""
    grid, led = draft.grid(slot), led_slots(draft.world)
    way = straightened(grid, np.r_[draft.cells[slot], cells].astype(np.int32))
    blockers = draft.blockers(slot, way)
    is_kept = blockers != NOBODY
    if not is_kept.any() or not grid.standable[way[is_kept.argmax() :]].all():
        return
    if not draft.yielding(slot)[blockers[is_kept.argmax()]]:
        return
    beyond = first_true(~is_kept & np.logical_or.accumulate(is_kept))
    if beyond < len(way) and _move_up(draft, slot, way[: beyond + 1]):
        return
    # Scouts further on will have moved by then, and those far on can wait until it is there.
    is_later = np.isin(blockers, led) | is_kept & (np.arange(len(way)) > beyond + NEAR_CELLS)
    way = way[: beyond + first_true(is_later[beyond:])]
    in_the_way = np.unique(blockers[:beyond][is_kept[:beyond]])
    can_shuffle = (draft.world.sizes[[slot, *in_the_way]] == 1).all()
    may_push = not np.isin(in_the_way, led[led < slot]).any()
    if may_push and _has_room(draft, slot, way) and _push_aside(draft, slot, way):
        return
    short, start = way[: beyond + 1], way[0]
    if draft.cells[slot] == start and can_shuffle and _shuffle(draft, slot, short):
        return
    # Pushing them on ahead is of use only if somewhere they can step aside.
    for pushed in (way, short) if _has_a_fork(draft, grid, way) else ():
        if draft.cells[slot] == start:
            _push_aside(draft, slot, pushed)


def _move_up(draft: ProposalBuilder, slot: int, way: Ints) -> bool:
    """It takes the first one's seat. Going through them all, and they back, would take minutes."""
    world, grid = draft.world, draft.grid(slot)
    order, blockers = world.orders.get(int(world.agents["order"][slot])), draft.blockers(slot, way)
    fellows, has_a_home = (
        world.agents["order"] == world.agents["order"][slot],
        draft.phase != UNPLANNED,
    )
    is_seated = fellows & np.isin(draft.phase, (IDLE, FINISHING)) & (draft.cells == draft.homes)
    first, movers = int((blockers != NOBODY).argmax()), blockers[blockers != NOBODY]
    if not (order and grid.size == 1 and is_seated[movers].all()):
        return False
    if not draft.yielding(slot)[movers].all():
        return False
    if any(draft.grid(other) is not grid for other in movers) or len(set(way)) < len(way):
        return False
    if order.area:
        seats = cells_at(grid, unpack_ints(order.area, 2))
    else:
        goal = cells_under(grid, unpack_floats(order.route, 2)[-1:])
        seats = world.ground.searcher.flood(grid, goal, most=SEATS_PER_AGENT * int(fellows.sum()))
    if way[-1] not in seats or way[-1] in draft.covered(grid, has_a_home, draft.homes):
        return False
    PushAside(draft, lambda _: commands.SETTLED).shift(grid, way[first:])
    draft.walk(slot, way[1 : first + 1], commands.ASIDE)
    return True


def _has_room(draft: ProposalBuilder, slot: int, way: Ints) -> bool:
    """Whether all on the way could step off it, other than by its far end."""
    grid, blockers = draft.grid(slot), draft.blockers(slot, way)
    kept, searcher = way[blockers != NOBODY], draft.world.ground.searcher
    near = searcher.flood(
        grid, kept[:1], most=ROOM_LOOK_CELLS, barred=way[[0, -1]], straight_only=True
    )
    is_empty = ~touches(grid, near, footprints(grid, way)) & (draft.blockers(slot, near) == NOBODY)
    return bool(blockers[-1] == NOBODY and is_empty.sum() >= len(np.unique(blockers)) - 1)


def _has_a_fork(draft: ProposalBuilder, grid: Grid, way: Ints) -> bool:
    near = draft.world.ground.searcher.flood(grid, way, most=len(way) + ROOM_LOOK_CELLS)
    exits = grid.moves[near, None] >> np.arange(STRAIGHT_DIRECTIONS) & 1
    return bool((exits.sum(axis=1) > 2).any()) or grid.size > 1


def _push_aside(draft: ProposalBuilder, slot: int, way: Ints) -> bool:
    """It goes on until it is past all who stepped aside, or they would push it back going home."""
    grid, before = draft.grid(slot), draft.cells.copy()
    cleared = PushAside(draft, _aside).clear(slot, way, way[:0], np.zeros_like(way))
    moved = np.r_[before[draft.cells != before], draft.cells[draft.cells != before]]
    if not len(moved):
        return False
    gaps = np.abs(places_of(grid, way)[:, None] - places_of(grid, moved)).sum(axis=2)
    past = int(gaps.argmin(axis=0).max()) + int(draft.world.sizes.max())
    draft.walk(slot, way[1 : min(cleared, past + 1)], commands.ASIDE)
    return cleared == len(way)


def _shuffle(draft: ProposalBuilder, slot: int, way: Ints) -> bool:
    grid, goal = draft.grid(slot), way[-1:]
    near = draft.world.ground.searcher.flood(grid, way, within_cells=NEIGHBOURHOOD_CELLS)
    keepers, led = draft.keepers(grid, near[grid.standable[near]]), led_slots(draft.world)
    staying = np.setdiff1d(keepers, [NOBODY, *led[led >= slot], slot]).tolist()
    places = {
        other: draft.cells[other : other + 1].copy()
        for other in staying
        if draft.grid(other) is grid and draft.cells[other] != goal[0]
    }
    places = {other: cell for other, cell in places.items() if draft.yielding(slot)[other]}
    with draft.seen_by(np.array([slot]), all_stand=True):
        jam = Jam({slot: goal} | places, budget=QUICK_NODES)
        for _, search in searches_for(draft, slot, jam):
            solution, work = finish(search)
            draft.spend(work)
            if solution:
                solution.walk(draft, _aside)
                return True
    return False


def _aside(_: int) -> int:
    return commands.ASIDE
