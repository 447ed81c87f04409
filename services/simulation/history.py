"""Undo and redo. They restore orders and fences; agents walk to what is restored."""

import msgspec
import numpy as np

from protocol.arrays import Longs, pack_ints, unpack_ints
from protocol.commands import Command
from protocol.state import IDLE, NO_ORDER
from protocol.values import Count, Document, Fence, Order, Wire
from services.common.grid import footprints, places_of
from services.common.world import World
from services.simulation import documents, orders, terrain_changes
from services.simulation.transaction import Refused, Transaction

DEPTH = 100


class Posting(Wire, frozen=True):
    """An order as some agents had it. For agents at rest, it is the ground that they stood on."""

    agents: bytes
    progress: bytes
    order: Order


class Memento(Wire, frozen=True):
    """What it takes to reverse one action."""

    postings: list[Posting] = []
    fences_to_raise: list[Fence] = []
    fences_to_lift: list[Count] = []
    documents: list[Document] = []


class History(msgspec.Struct):
    """What the simulation knows beyond the state."""

    undoable: list[Memento] = []
    redoable: list[Memento] = []
    given: list[tuple[Count, Command]] = []  # what users and scripts asked for, and at which tick
    to_replay: list[tuple[Count, Command]] = []  # the same, from before a restart

    def record(self, transaction: Transaction, memento: Memento) -> None:
        self.undoable, self.redoable = [*self.undoable, memento][-DEPTH:], []
        self._show(transaction)

    def undo(self, transaction: Transaction) -> None:
        if not self.undoable:
            raise Refused("there is nothing to undo")
        self.redoable.append(_restore(transaction, self.undoable.pop()))
        self._show(transaction)

    def redo(self, transaction: Transaction) -> None:
        if not self.redoable:
            raise Refused("there is nothing to redo")
        self.undoable.append(_restore(transaction, self.redoable.pop()))
        self._show(transaction)

    def _show(self, transaction: Transaction) -> None:
        transaction.set_controls(undoable=len(self.undoable), redoable=len(self.redoable))


def memento_of(world: World, slots: Longs, keys: list[str] | None = None) -> Memento:
    """Of these agents' orders, and of the documents behind them or with these keys."""
    earlier = documents.concerning(world, slots, keys or [])
    return Memento(postings_of(world, slots), documents=earlier)


def postings_of(world: World, slots: Longs) -> list[Posting]:
    agents, progress = world.agents, world.progress(world.tick)
    placed = [key for key, order in world.orders.items() if order.placement]  # these last
    done = (agents["phase"][slots] == IDLE) & ~np.isin(agents["order"][slots], placed)
    current = np.where(done, NO_ORDER, agents["order"][slots])
    postings = []
    for key in np.unique(current[current != NO_ORDER]).tolist():
        ours = slots[current == key]
        order = world.orders[key]
        if (agents["phase"][ours] == IDLE).all():
            order = msgspec.structs.replace(order, route=b"")  # a march that is over
        postings.append(Posting(pack_ints(world.ids[ours]), pack_ints(progress[ours]), order))
    resting = slots[current == NO_ORDER]
    for number in np.unique(agents["kind"][resting]):
        ours = resting[agents["kind"][resting] == number]
        grid = world.ground.grid(world.kind_list[number])
        stood_on = places_of(grid, footprints(grid, world.home_cells()[ours]).ravel())
        order = Order(NO_ORDER, NO_ORDER, area=pack_ints(stood_on))
        postings.append(Posting(pack_ints(world.ids[ours]), pack_ints(np.zeros_like(ours)), order))
    return postings


def _restore(transaction: Transaction, memento: Memento) -> Memento:
    """Returns the memento that reverses this one."""
    world = transaction.world
    named = [unpack_ints(posting.agents) for posting in memento.postings]
    keys = [document.key for document in memento.documents]
    reverse = msgspec.structs.replace(
        memento_of(world, world.slots(np.concatenate([*named, []])), keys),
        fences_to_raise=[world.fences[key] for key in memento.fences_to_lift],
        fences_to_lift=[fence.id for fence in memento.fences_to_raise],
    )
    pairs = zip(memento.postings, named, strict=True)
    needed = {posting.order.document for posting, agents in pairs if len(world.slots(agents))}
    documents.write(transaction, [each for each in memento.documents if each.key in needed])
    for key in memento.fences_to_lift:
        terrain_changes.lift_fence(transaction, key)
    for fence in memento.fences_to_raise:
        terrain_changes.raise_fence(transaction, fence, unpack_ints(fence.cells, 2))
    for posting, agents in zip(memento.postings, named, strict=True):
        if (alive := np.isin(agents, world.ids)).any():
            order, key = posting.order, world.last_order + 1
            order = msgspec.structs.replace(order, id=key, group=order.group or key)
            progress = unpack_ints(posting.progress)[alive]
            orders.give(transaction, world.slots(agents), order, progress)
    return reverse
