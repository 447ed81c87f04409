"""Which agents find their own way: scouts that were told where to go, and not how."""

import numpy as np

from sketchpath.protocol.arrays import Longs
from sketchpath.protocol.state import UNPLANNED, State

POINT_BYTES = 8


def led_slots(state: State) -> Longs:
    """The planner leaves their orders to the `behaviour` service, and plans only their errands."""
    scouts = np.array([kind.navigation is not None for kind in state.kinds.values()])
    if not scouts.any():
        return np.zeros(0, np.int64)
    orders = [
        order.id
        for order in state.orders.values()
        if not order.placement and (order.area or len(order.route) == POINT_BYTES)
    ]
    agents = state.agents
    unplanned = scouts[agents["kind"]] & (agents["phase"] == UNPLANNED)
    return np.flatnonzero(unplanned & np.isin(agents["order"], orders))
