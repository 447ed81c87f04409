"""A member that has made way for a fellow stays where it is, if that is still in their crowd.

Going back through a packed crowd would push others aside in turn, and they would do the same.
"""

import numpy as np

from sketchpath.protocol._targets import Goal, Path, target_of
from sketchpath.protocol.arrays import Bools, Ints, Longs, unpack_floats
from sketchpath.protocol.state import FINISHING, IDLE, UNPLANNED
from sketchpath.protocol.values import Kind
from sketchpath.services.common.world.grid import cells_under, footprints, places_of
from sketchpath.services.common.world.grid_search import NOTHING
from sketchpath.services.planner.joint.travellers import GOAL, ROLE, SEEKING, Travellers
from sketchpath.services.planner.proposal import ProposalBuilder

FEWEST_MEMBERS = 8  # in a smaller crowd everyone can get back
ROOM_TO_REST = 2  # times the cells that a group covers


def are_still_gathered(draft: ProposalBuilder, travellers: Travellers, away: Longs) -> Bools:
    world, stays = draft.world, np.zeros(len(away), np.bool_)
    keys, table, phase = world.agents["order"], travellers.table, draft.phase
    for key in set(keys[away].tolist()) & world.orders.keys():
        order, members = world.orders[key], keys == key
        is_loose = order.staging.keep_spread or order.staging.patrol
        if is_loose or not isinstance(target_of(order), Path | Goal):
            continue
        is_placed = members & ((phase == FINISHING) | (phase == IDLE))
        if members.sum() < FEWEST_MEMBERS or not is_placed.any() or (phase[members] == IDLE).all():
            continue
        if world.sizes[members].max() > 1:
            continue
        grid, end = draft.grid(int(members.argmax())), unpack_floats(order.route, 2)[-1]
        reach = np.hypot(*(places_of(grid, draft.homes[is_placed]) - end).T).max()
        is_near = np.hypot(*(places_of(grid, draft.cells[away]) - end).T) <= reach
        others = draft.covered(grid, ~members & (phase != UNPLANNED), draft.homes)
        is_wanted = np.isin(
            draft.cells[away], np.r_[others, table[table[:, ROLE] >= SEEKING, GOAL]]
        )
        stays |= is_placed[away] & is_near & ~is_wanted & grid.standable[draft.cells[away]]
    return stays


def resting_places(draft: ProposalBuilder, slot: int) -> Ints:
    """Where it counts as arrived if it can get no nearer: anywhere in its group's crowd.

    In a narrow place a group with large members cannot change its order, and so rests as it came.
    Other groups have no such cells.
    """
    world, keys = draft.world, draft.world.agents["order"]
    order, members = world.orders.get(int(keys[slot])), keys == keys[slot]
    fellows = members & ((draft.phase == FINISHING) | (draft.phase == IDLE))
    fellows[slot] = False
    if not (order and isinstance(target_of(order), Path | Goal)):
        return NOTHING
    if not fellows.any() or world.sizes[members].max() == 1:
        return NOTHING
    own, plain = draft.grid(slot), world.ground.grid(Kind(moves=world.kind_of(slot).moves))
    near = world.ground.searcher.flood(
        plain,
        [cells_under(plain, unpack_floats(order.route, 2)[-1])],
        most=ROOM_TO_REST * int(np.square(world.sizes[members], dtype=np.int64).sum()),
        barred=draft.covered(plain, ~members & (world.sizes > 1), draft.cells),
    )
    cells = np.unique(np.subtract.outer(near, footprints(own, 0)))
    parts = world.ground.parts(world.kind_of(slot))
    is_reached = own.standable[cells] & (parts[cells] == parts[draft.cells[slot]])
    return np.asarray(cells[(cells >= 0) & is_reached], np.int32)
