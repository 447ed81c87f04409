"""The parts of a command that its agents are carrying out already.

They are not planned again, but their events have the command's number like those of the rest.
"""

from collections import Counter

import msgspec
import numpy as np

from sketchpath.protocol import changes, commands
from sketchpath.protocol._repeats import is_repeat
from sketchpath.protocol.arrays import Longs
from sketchpath.protocol.values import Order
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation.transaction import Transaction


def split(
    world: WorldState, assignments: list[commands.Assignment]
) -> tuple[list[commands.Assignment], list[Order]]:
    """Those that are new, and the orders that the others repeat."""
    news, repeated, keys = [], [], world.agents["order"]
    members = Counter(keys.tolist()) if len(assignments) > 1 else None
    for each in assignments:
        if not is_repeat(world, each):
            news.append(each)
            continue
        order = world.orders[int(keys[world.slots(each.agents[:1])[0]])]
        if members and members[order.id] > len(each.agents):
            news.append(each)  # the agents who are not named keep the order's number
        else:
            repeated.append(order)
    return news, repeated


def renumbered(world: WorldState, repeated: list[Order], ticket: int) -> Longs:
    """The slots of those whose orders will get this number in place of their own."""
    keys = [order.id for order in repeated if order.ticket != ticket]
    return np.flatnonzero(np.isin(world.agents["order"], keys) if keys else [])


def share_ticket(transaction: Transaction, repeated: list[Order], ticket: int) -> None:
    for order in repeated:
        if order.ticket != ticket:
            transaction.add(changes.Ordered(msgspec.structs.replace(order, ticket=ticket)))
