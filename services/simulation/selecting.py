"""Selections and numbered groups. An agent is in one person's selection at most."""

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol import changes, commands
from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.protocol.values import Event
from sketchpath.services.common import people
from sketchpath.services.common.people import NOBODY, WINDOW, seat_of
from sketchpath.services.simulation.transaction import Refused, Transaction


def select(transaction: Transaction, person: int, agents: list[int]) -> None:
    world = transaction.world
    holders, chosen = world.agents["selected"], np.isin(world.ids, agents)
    _tell(transaction, person, np.flatnonzero(chosen), holders, "took")
    others = np.where(holders == seat_of(person), NOBODY, holders)
    transaction.update(
        "selected", np.arange(len(holders)), np.where(chosen, seat_of(person), others)
    )


def use_group(transaction: Transaction, person: int, command: commands.Group) -> None:
    world, number = transaction.world, command.number
    had = world.person(person)
    if not command.store:
        if (group := next((g for g in had.groups if g.number == number), None)) is None:
            raise Refused(f"nothing is stored as group {number}")
        select(transaction, person, group.agents)
        return
    group = changes.Grouped(number, world.selection_of(person).tolist())
    groups = [*(each for each in had.groups if each.number != number), group]
    transaction.add(group if had.number == WINDOW else replace(had, groups=groups))


def tell_owners(transaction: Transaction, person: int, slots: Longs, verb: str) -> None:
    """This person is about to overrule whoever else directs these agents, or has them selected."""
    world = transaction.world
    present = (world.orders.get(key) for key in set(world.agents["order"][slots].tolist()))
    owners = {order.person for order in present if order}
    if owners.union(world.agents["selected"][slots].tolist()) <= {NOBODY, seat_of(person)}:
        return
    directors = people.directors_of(world)
    is_others = (directors != NOBODY) & (directors != seat_of(person))
    _tell(
        transaction, person, slots, np.where(is_others, directors, world.agents["selected"]), verb
    )


def _tell(transaction: Transaction, person: int, slots: Longs, owners: Ints, verb: str) -> None:
    for owner in sorted(set(owners[slots].tolist()) - {NOBODY, seat_of(person)}):
        agents = transaction.world.ids[slots[owners[slots] == owner]].tolist()
        words = f"{people.name_of(person)} {verb} {len(agents):,} of your agents"
        transaction.events.append(Event("notice", agents, reason=words, person=owner))
