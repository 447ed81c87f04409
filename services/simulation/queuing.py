"""Orders that wait for an agent's earlier ones. Each agent goes on by itself, as it arrives."""

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol import changes, commands
from sketchpath.protocol.arrays import Ints, Longs, pack_ints
from sketchpath.protocol.limits import MAX_QUEUED_ORDERS
from sketchpath.protocol.plans import ARRIVE
from sketchpath.protocol.state import IDLE, STUCK
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.common.world.teams import TOLD_GUARDED
from sketchpath.services.simulation import orders
from sketchpath.services.simulation.transaction import Refused, Transaction


def check(world: WorldState, command: commands.Assign) -> bool:
    """Whether its orders are to be queued."""
    if not any(each.queue for each in command.assignments):
        return False
    for each in command.assignments:
        if not each.queue:
            raise Refused("either all orders of a command are queued, or none")
        if each.placement or each.document or each.shared_points or each.resume:
            raise Refused("a formation, an edit or an order under way cannot be queued")
        if any(len(world.queues.get(agent, ())) >= MAX_QUEUED_ORDERS for agent in each.agents):
            raise Refused(f"an agent can have no more than {MAX_QUEUED_ORDERS} orders queued")
    return True


def clear(transaction: Transaction, slots: Longs) -> None:
    world = transaction.world
    if world.queues and (agents := sorted(world.queues.keys() & world.ids[slots].tolist())):
        transaction.add(changes.Dequeued(pack_ints(agents)))


def queues_of(world: WorldState, slots: Longs) -> list[changes.Queued]:
    """What it takes to make these agents' queues again."""
    members: dict[int, list[int]] = {}
    for agent in world.ids[slots].tolist() if world.queues else ():
        for key in world.queues.get(agent, ()):
            members.setdefault(key, []).append(agent)
    return [changes.Queued(pack_ints(members[key]), world.queued[key]) for key in sorted(members)]


def giving_up(world: WorldState) -> tuple[Longs, Ints]:
    """The stuck agents with orders queued, and when each has got as near as it can.

    One that waits before a guard has not given up.
    """
    agents, slots = world.agents, world.slots(sorted(world.queues))
    slots = slots[(agents["phase"][slots] == STUCK) & (agents["told"][slots] != TOLD_GUARDED)]
    return slots, world.plans.rows[world.plans.end[slots] - 1, ARRIVE]


def begin_next(transaction: Transaction) -> None:
    """For all whose order has ended. It is in the entry of that end, so they walk on at once."""
    world = transaction.world
    while world.queues:
        slots, (given_up, ticks) = world.slots(sorted(world.queues)), giving_up(world)
        free = np.union1d(
            slots[world.agents["phase"][slots] == IDLE], given_up[ticks <= world.tick]
        )
        if not len(idle := world.ids[free].tolist()):
            return
        members: dict[int, list[int]] = {}
        for agent in idle:
            members.setdefault(world.queues[agent][0], []).append(agent)
        for key, agents in members.items():
            now = replace(
                world.queued[key], given_tick=world.tick, ground_version=world.ground_version
            )
            transaction.add(changes.Dequeued(pack_ints(agents), only_first=True))
            orders.give(transaction, world.slots(agents), world.orders.get(key, now))
        transaction.retry_stuck()
