"""What becomes of a stalled traveller with a goal: a new record, or the end.

Both jam solvers are complete, so among a few agents `stuck` means that there is no solution.
"""

import numpy as np

from sketchpath.protocol._codes import GUARDED
from sketchpath.protocol._targets import Goal, target_of
from sketchpath.protocol.arrays import Ints, Longs, unpack_floats
from sketchpath.protocol.state import STUCK, UNPLANNED
from sketchpath.services.common.world.grid import cells_under, footprints, places_of
from sketchpath.services.common.world.grid_search import NOTHING, UNREACHED
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.planner.conflicts.deadlock import QUICK_NODES, THOROUGH_NODES, Jam
from sketchpath.services.planner.conflicts.push_aside import PushAside, straightened
from sketchpath.services.planner.guides.rows import LEFT, PASSED, cells_of
from sketchpath.services.planner.joint.gathered import resting_places
from sketchpath.services.planner.joint.stall import SMALL_GROUND_CELLS, Stall
from sketchpath.services.planner.joint.travellers import (
    BESIDE,
    FOLLOWING,
    GOAL,
    IN_LANE,
    LEADER,
    ON_ARRIVAL,
    RECORD,
    RECORD_TICK,
    RESTING,
    RETURNING,
    ROLE,
    SEEKING,
)
from sketchpath.services.planner.orders.destination import why_not

JAMMED = "the way is blocked by agents that cannot make room"
SQUEEZING = "agents in the way cannot step aside; working a way past them"
MOST_TAKEN_GOALS = 8
MOST_SOLVED_AT_ONCE = 16
HOP_ROWS, CLEARED_ROWS = 24, 16
DETOUR_ROWS, DETOUR_MARGINS_CELLS = 128, (16, 192)
GUARD_CELLS = 3


def make_progress(stall: Stall) -> None:
    row = stall.row
    if row[ROLE] == FOLLOWING:
        stall.strand(_why_not_to_leader(stall))
    elif stall.is_taken(row[GOAL], by_followers=False):
        if stall.may_reopen(MOST_TAKEN_GOALS):
            row[ROLE] = RESTING  # its order gives it another
        else:
            _give_up(stall)
    elif _solve_whole(stall):
        return
    elif row[ROLE] == SEEKING and stall.cell in resting_places(stall.draft, stall.slot):
        _arrive(stall, np.array([stall.slot]))
    elif not _set_record(stall):
        _give_up(stall)


def is_shut_out(stall: Stall) -> bool:
    """Whether guards stand on its goal, or between it and its goal."""
    world = stall.draft.world
    if not world.ground.guarded:
        return False
    own, goal = world.ground.parts(world.kind_of(stall.slot))[[stall.cell, stall.row[GOAL]]]
    return bool(own and own != goal)


def _why_not_to_leader(stall: Stall) -> str:
    world, kind = stall.draft.world, stall.draft.world.kind_of(stall.slot)
    leader, has_guards = (
        stall.draft.cells[world.slots([stall.row[LEADER]])[0]],
        world.ground.guarded,
    )
    with world.ground.guarding(NOTHING):
        if has_guards and not np.ptp(world.ground.parts(kind)[[stall.cell, leader]]):
            return GUARDED
        x, y = places_of(stall.grid, leader).tolist()
        return why_not(world, kind, stall.cell, (x, y), "the agent that it follows")


def _give_up(stall: Stall) -> None:
    if _is_as_near_as_its_place(stall):
        _arrive(stall, np.array([stall.slot]))
    else:
        is_by_a_guard = (stall.gaps()[~stall.draft.yielding(stall.slot)] <= GUARD_CELLS).any()
        stall.strand(GUARDED if is_by_a_guard or is_shut_out(stall) else JAMMED)


def _is_as_near_as_its_place(stall: Stall) -> bool:
    """A goal on which another rests is replaced by a cell beside it, and any such will do."""
    world = stall.draft.world
    order = world.orders[int(world.agents["order"][stall.slot])]
    if not isinstance(target_of(order), Goal):
        return False
    cells = [stall.cell, stall.row[GOAL]]
    source = cells_under(stall.grid, unpack_floats(order.route, 2)[-1])
    world.ground.searcher.flood(stall.grid, [source], until=cells, most=SMALL_GROUND_CELLS)
    own, place = world.ground.searcher.cost_of(cells)
    return bool(own <= place < UNREACHED)


def _arrive(stall: Stall, slots: Longs) -> None:
    for slot in slots.tolist():
        stall.draft.conclude(slot, stall.table[slot, ON_ARRIVAL])
    stall.table[slots, ROLE] = RESTING


def _solve_whole(stall: Stall) -> bool:
    """On small ground: all to their goals or homes at once, or else all who were sent somewhere."""
    table, span = stall.table, stall.small_span()
    for all_stay in (True, False) if span else ():
        sharing = stall.sharing()
        roles, phase = table[sharing, ROLE], stall.draft.phase[sharing]
        seeking = sharing[roles == SEEKING]
        if (roles == IN_LANE).any() or not 0 < len(seeking) <= MOST_SOLVED_AT_ONCE:
            break
        staying = sharing[(roles <= RETURNING) & (phase != UNPLANNED) & (phase != STUCK)]
        if not all_stay:
            if (is_owed := stall.are_owed(staying)).all():
                break
            staying = staying[is_owed]
        cells = np.r_[table[seeking, GOAL], stall.draft.homes[staying]].astype(np.int32)
        targets = dict(zip(np.r_[seeking, staying].tolist(), cells[:, None], strict=True))
        if stall.untangle(f"whole {all_stay}", Jam(targets, margins=(span,), budget=QUICK_NODES)):
            _arrive(stall, seeking)
            table[staying, ROLE] = RESTING
            return True
    return False


def _set_record(stall: Stall) -> bool:
    """Take it along its guide, past the agents in its way, to further than it has ever been."""
    own, slot = stall.row, stall.slot
    guide, row = stall.travellers.guide_of(slot).copy(), int(own[BESIDE])
    if own[ROLE] == SEEKING or not len(guide):
        guide, row = stall.draft.way(stall.grid, stall.cell, own[GOAL]).copy(), 0
        guide[:, PASSED] = stall.draft.progress[slot]
        stall.travellers.set_guide(slot, guide)
    cells, last = cells_of(stall.grid, guide), len(guide) - 1
    while len(guide):
        target = _hop_end(stall, cells, row)
        if not _hop(stall, cells[row : target + 1], cells[target : target + CLEARED_ROWS]):
            # A way round, or room to pass, may lie much further off.
            target = min(row + DETOUR_ROWS, last)
            budget = QUICK_NODES if stall.small_span() else THOROUGH_NODES
            detour = Jam({slot: cells[target, None]}, None, DETOUR_MARGINS_CELLS, budget)
            if own[ROLE] != SEEKING or not stall.untangle("detour", detour):
                return False
        stall.attempts.forget("hop", "detour")
        own[BESIDE] = row = target
        stall.draft.note_progress(slot, int(guide[row, PASSED]))
        if guide[row, LEFT] < own[RECORD] or row == last:
            own[RECORD], own[RECORD_TICK] = guide[row, LEFT], stall.draft.ready_ticks(slot)
            if row == last:
                _arrive(stall, np.array([slot]))
            return True
    return False


def _hop_end(stall: Stall, cells: Ints, row: int) -> int:
    """The first empty row beyond those in the way. Where the guide doubles back, its tip."""
    is_kept = stall.draft.blockers(stall.slot, cells[row : row + HOP_ROWS]) != NOBODY
    end, seen = row, {int(cells[row])}
    while end + 1 < row + len(is_kept) and cells[end + 1] not in seen:
        end += 1
        seen.add(int(cells[end]))
        if is_kept[: end - row].any() and not is_kept[end - row]:
            break
    return end


def _hop(stall: Stall, cells: Ints, beyond: Ints) -> bool:
    """Those whom it pushes get off the cells `beyond` too, if they can."""
    draft, slot, grid = stall.draft, stall.slot, stall.grid
    if cells[0] != stall.cell:
        cells = np.r_[cells_of(grid, draft.way(grid, stall.cell, cells[0])), cells[1:]]
    if cells[0] != stall.cell:
        return False
    way, avoid = straightened(grid, cells), footprints(grid, beyond).ravel()
    may_push = way[-1] == cells[-1] and not stall.attempts.has_begun("hop")
    if may_push and PushAside(draft).clear(slot, way, avoid, 0 * way) == len(way):
        draft.walk(slot, way[1:], draft.outcome_of_pushed(slot))
        return True
    if not stall.untangle("hop", Jam({slot: cells[-1:]})):
        return False
    stall.draft.report("rerouted", slot, SQUEEZING)
    return True
