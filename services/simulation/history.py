"""Undo and redo. They restore orders, fences, props and what was stored. Agents walk back."""

import msgspec
import numpy as np

from sketchpath.protocol.arrays import Floats, Ints, Longs, pack_ints, unpack_floats, unpack_ints
from sketchpath.protocol.commands import Command
from sketchpath.protocol.props import Prop
from sketchpath.protocol.state import IDLE, NO_ORDER
from sketchpath.protocol.values import Count, Document, Fence, Name, Order, Wire
from sketchpath.services.common.world.grid import footprints, places_of
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation import documents, furnishing, orders, terrain_changes
from sketchpath.services.simulation.transaction import Refused, Transaction

DEPTH = 100


class Posting(Wire, frozen=True):
    """An order as some agents had it. For agents at rest, it is the ground that they stood on."""

    agents: bytes
    progress: bytes
    order: Order
    earliest: bytes = b""  # the ticks at which they were to set off


class Memento(Wire, frozen=True):
    """What it takes to reverse one action."""

    postings: list[Posting] = []
    fences_to_raise: list[Fence] = []
    fences_to_lift: list[Count] = []
    documents: list[Document] = []
    props_to_place: list[Prop] = []
    props_to_remove: list[Count] = []
    to_store: list[Document] = []
    to_drop: list[Name] = []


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
        furnishing.check_room(transaction.world, self.undoable[-1].props_to_place)
        self.redoable.append(_restore(transaction, self.undoable.pop()))
        self._show(transaction)

    def redo(self, transaction: Transaction) -> None:
        if not self.redoable:
            raise Refused("there is nothing to redo")
        furnishing.check_room(transaction.world, self.redoable[-1].props_to_place)
        self.undoable.append(_restore(transaction, self.redoable.pop()))
        self._show(transaction)

    def _show(self, transaction: Transaction) -> None:
        transaction.set_controls(undoable=len(self.undoable), redoable=len(self.redoable))


def memento_of(world: WorldState, slots: Longs, keys: list[str] | None = None) -> Memento:
    """Of these agents' orders, and of the documents behind them or with these keys."""
    earlier = documents.concerning(world, slots, keys or [])
    return Memento(postings_of(world, slots), documents=earlier)


def memento_of_stored(world: WorldState, keys: list[str]) -> Memento:
    stored = [world.documents[key] for key in keys if key in world.documents]
    return Memento(to_store=stored, to_drop=[key for key in keys if key not in world.documents])


def postings_of(world: WorldState, slots: Longs) -> list[Posting]:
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
        ids, earliest = pack_ints(world.ids[ours]), pack_ints(agents["earliest"][ours])
        postings.append(Posting(ids, pack_ints(progress[ours]), order, earliest))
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
    stored = memento_of_stored(world, [*(d.key for d in memento.to_store), *memento.to_drop])
    uneaten = [key for key in memento.props_to_remove if key in world.props]
    reverse = msgspec.structs.replace(
        memento_of(world, world.slots(np.concatenate([*named, []])), keys),
        fences_to_raise=[world.fences[key] for key in memento.fences_to_lift],
        fences_to_lift=[fence.id for fence in memento.fences_to_raise],
        props_to_place=[world.props[key] for key in uneaten],
        props_to_remove=[prop.id for prop in memento.props_to_place],
        to_store=stored.to_store,
        to_drop=stored.to_drop,
    )
    furnishing.furnish(transaction, memento.props_to_place, uneaten)
    documents.write(transaction, memento.to_store)
    documents.drop(transaction, memento.to_drop)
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
            slots = world.slots(agents)
            progress = _caught_up(world, slots, order, unpack_ints(posting.progress)[alive])
            orders.give(transaction, slots, order, progress)
            if (earliest := unpack_ints(posting.earliest)).max(initial=0) > world.tick:
                transaction.update("earliest", slots, earliest[alive].clip(world.tick))
    return reverse


def _caught_up(world: WorldState, slots: Longs, order: Order, progress: Ints) -> Ints:
    """What agents have since walked of an amended route counts, where the two routes agree."""
    route, now = unpack_floats(order.route, 2), world.progress(world.tick)[slots]
    keys, progress = world.agents["order"][slots], progress.copy()
    for key in np.unique(keys[keys != NO_ORDER]).tolist():
        present = world.orders[key]
        walked, ours = unpack_floats(present.route, 2), keys == key
        if present.group != order.group or order.document or len(walked) < 2 or not order.route:
            continue
        head, tail = _common_points(route, walked), _common_points(route[::-1], walked[::-1])
        left = len(walked) - now[ours]
        progress[ours] = np.where(left < tail, len(route) - left, now[ours].clip(max=head))
    return progress


def _common_points(one: Floats, other: Floats) -> int:
    count = min(len(one), len(other))
    same = np.isclose(one[:count], other[:count], atol=0.01).all(axis=1)
    return count if same.all() else int(same.argmin())
