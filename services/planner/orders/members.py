"""An order's agents: how fast each walks, and how many go together."""

import numpy as np

from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.protocol.values import TICKS_PER_SECOND, Order
from sketchpath.services.common.world.staging import walking_speeds
from sketchpath.services.common.world.state import WorldState


def paces_of(world: WorldState, order: Order, slots: Longs) -> Floats:
    """In ticks a cell, for some of the order's agents."""
    ours = np.flatnonzero(world.agents["order"] == order.id)
    top_speeds = world.speeds[ours]
    speeds = walking_speeds(order, world.seed, world.ids[ours], top_speeds)
    return np.asarray(TICKS_PER_SECOND / speeds[np.searchsorted(ours, slots)])


def group_size_of(world: WorldState, order: Order) -> int:
    """With the agents of the orders that editing made of the same one."""
    kin = [key for key, other in world.orders.items() if other.group == order.group]
    return int(np.isin(world.agents["order"], kin).sum())
