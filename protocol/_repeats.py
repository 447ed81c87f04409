"""An order that its agents are carrying out already. Giving it again changes nothing."""

import math
import struct

import numpy as np

from ._targets import POINT_BYTES
from .arrays import pack_ints, unpack_floats, unpack_ints
from .commands import Assignment
from .state import FINISHING, UNPLANNED, State
from .values import Order

SAME_CELLS = 0.01


def is_repeat(state: State, assignment: Assignment) -> bool:
    if assignment.placement or assignment.resume or assignment.shared_points or assignment.document:
        return False
    if assignment.queue or not state.queues.keys().isdisjoint(assignment.agents):
        return False
    slots, orders = state._listed_slots(assignment.agents), state.agents["order"]
    keys = set(map(orders.item, slots))
    if len(keys) != 1 or len(slots) < len(assignment.agents):
        return False
    order = state.orders.get(keys.pop())
    if order is None or order.placement or order.staging != assignment.staging:
        return False
    if order.heading != assignment.heading:
        return False
    if (order.speed, order.marks) != (assignment.speed, ()) or assignment.marks:
        return False
    if assignment.leader is not None:
        return (order.leader, order.within) == (assignment.leader, assignment.within)
    if order.leader is not None or order.remainder != assignment.remainder:
        return False
    if order.ground_version != state.ground_version:  # there may be a better way now
        return False
    is_under_way = not {UNPLANNED, FINISHING}.isdisjoint(map(state.agents["phase"].item, slots))
    return is_under_way and _is_same_way(order, assignment)


def _is_same_way(order: Order, assignment: Assignment) -> bool:
    """An order's area is sorted, and its route has had its gaps filled."""
    if not assignment.route or not order.route:
        cells = np.unique(unpack_ints(assignment.area, 2), axis=0)
        return not (assignment.route or order.route) and pack_ints(cells) == order.area != b""
    if len(assignment.route) % POINT_BYTES:
        return False
    if order.route == assignment.route:
        return True
    had_end, given_end = (
        struct.unpack("<2f", each.route[-POINT_BYTES:]) for each in (order, assignment)
    )
    if math.dist(had_end, given_end) > 2 * SAME_CELLS:
        return False
    had, given = (
        unpack_floats(order.route, 2) @ (1, 1j),
        unpack_floats(assignment.route, 2) @ (1, 1j),
    )
    arcs = [np.r_[0, np.abs(np.diff(line)).cumsum()] for line in (had, given)]
    if abs(arcs[0][-1] - arcs[1][-1]) > SAME_CELLS:
        return False
    return bool(np.abs(np.interp(arcs[0], arcs[1], given) - had).max() <= SAME_CELLS)
