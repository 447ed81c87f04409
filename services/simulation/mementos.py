"""What it takes to reverse one action, and reversing it. Agents walk back; they never jump."""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol import changes
from sketchpath.protocol._targets import Places, target_of
from sketchpath.protocol.arrays import (
    Bools,
    Floats,
    Ints,
    Longs,
    pack_ints,
    unpack_floats,
    unpack_ints,
)
from sketchpath.protocol.plans import PROGRESS
from sketchpath.protocol.props import Prop, numbered
from sketchpath.protocol.state import IDLE, NO_ORDER
from sketchpath.protocol.values import Agent, AgentId, Count, Document, Fence, Name, Order, Wire
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation import (
    acting,
    documents,
    furnishing,
    merging,
    orders,
    queuing,
    spawning,
    terrain_changes,
)
from sketchpath.services.simulation.transaction import Transaction

OPENED, CLOSED, UNEDITED = range(3)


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
    # What the action made of those two. If they have changed since, only its own part is reversed.
    stored: list[Document] | None = None
    to_spawn: list[Agent] = []
    to_remove: list[AgentId] = []
    cells: bytes = b""  # int32 (x, y, one of OPENED, CLOSED and UNEDITED)
    written: list[Name] = []  # the keys of the documents that the action gave with its orders
    sequence: Count = 0  # the journal position at which the action was done
    queues: list[changes.Queued] = []  # of the agents in `postings`


def memento_of(world: WorldState, slots: Longs, keys: list[str] | None = None) -> Memento:
    """Of these agents' orders, and of the documents behind them or with these keys."""
    earlier = documents.concerning(world, slots, keys or [])
    return Memento(
        postings_of(world, slots),
        documents=earlier,
        written=keys or [],
        queues=queuing.queues_of(world, slots),
    )


def memento_of_stored(world: WorldState, keys: list[str], written: list[Document]) -> Memento:
    had = [world.documents[key] for key in keys if key in world.documents]
    absent = [key for key in keys if key not in world.documents]
    return Memento(to_store=had, to_drop=absent, stored=written)


def memento_of_removal(world: WorldState, slots: Longs) -> Memento:
    memento = memento_of(world, slots)
    postings = [each for each in memento.postings if each.order.id != NO_ORDER]
    return replace(memento, postings=postings, to_spawn=spawning.agents_at(world, slots))


def memento_of_cells(world: WorldState, cells: Ints) -> Memento:
    edits = [world.edits.get((x, y), UNEDITED) for x, y in cells.tolist()]
    return Memento(cells=pack_ints(np.column_stack([cells, np.array(edits, np.int32)])))


def agents_in(mementos: Iterable[Memento]) -> set[int]:
    found = set[int]()
    for each in mementos:
        found.update(*(unpack_ints(posting.agents).tolist() for posting in each.postings))
        found.update(each.to_remove, (agent.id for agent in each.to_spawn))
    return found


def yielding_to(memento: Memento, later: list[Memento]) -> Memento:
    """Without the agents, formations and cells that someone else's later actions were about."""
    if not later:
        return memento
    theirs = agents_in(later)
    keys = {document.key for each in later for document in each.documents}
    keys |= {key for each in later for key in each.written}
    postings = [
        replace(kept, order=replace(kept.order, document="")) if is_contested else kept
        for posting in memento.postings
        for kept in [_narrowed(posting, ~np.isin(unpack_ints(posting.agents), [*theirs]))]
        for is_contested in [kept.order.document in keys]
        # An order that still waits for its places is nothing without its formation.
        if kept.agents and not (is_contested and not _has_places(kept.order))
    ]
    cells = unpack_ints(memento.cells, 3)
    painted = unpack_ints(b"".join(each.cells for each in later), 3)
    is_painted = np.isin(cells @ (1, 2**20, 0), painted @ (1, 2**20, 0))
    return replace(
        memento,
        postings=postings,
        documents=[document for document in memento.documents if document.key not in keys],
        to_spawn=[agent for agent in memento.to_spawn if agent.id not in theirs],
        to_remove=[agent for agent in memento.to_remove if agent not in theirs],
        cells=pack_ints(cells[~is_painted]),
    )


def _has_places(order: Order) -> bool:
    match target_of(order):
        case Places(are_given=False):
            return False
    return True


def _narrowed(posting: Posting, kept: Bools) -> Posting:
    columns = posting.agents, posting.progress, posting.earliest
    agents, progress, earliest = (each and pack_ints(unpack_ints(each)[kept]) for each in columns)
    return Posting(agents, progress, posting.order, earliest)


def postings_of(world: WorldState, slots: Longs) -> list[Posting]:
    agents, busy, resting = world.agents, dict[int, list[int]](), dict[int, list[int]]()
    columns = (agents[name][slots].tolist() for name in ("order", "phase", "kind"))
    for slot, key, phase, kind in zip(slots.tolist(), *columns, strict=True):
        # An order with places, or to follow, lasts after its agents have arrived.
        order = world.orders.get(key)
        if order and (phase != IDLE or order.placement or order.leader is not None):
            busy.setdefault(key, []).append(slot)
        else:
            resting.setdefault(kind, []).append(slot)
    postings = []
    for key in sorted(busy):
        ours, order = np.array(busy[key]), world.orders[key]
        if order.placement and (agents["phase"][ours] == IDLE).all():
            order = replace(order, route=b"")  # a march that is over
        progress = world.plans.rows[world.plans._current_of(ours, world.tick), PROGRESS]
        ids, earliest = pack_ints(world.ids[ours]), pack_ints(agents["earliest"][ours])
        postings.append(Posting(ids, pack_ints(progress), order, earliest))
    for number in sorted(resting):
        ours, size = np.array(resting[number]), world.kind_list[number].size
        homes = np.array([agents["home_x"][ours], agents["home_y"][ours]]).T
        stood_on = homes[:, None] + [(x, y) for y in range(size) for x in range(size)]
        order = Order(NO_ORDER, NO_ORDER, area=pack_ints(stood_on))
        postings.append(Posting(pack_ints(world.ids[ours]), bytes(4 * len(ours)), order))
    return postings


def restore(transaction: Transaction, memento: Memento) -> Memento:
    """Returns the memento that reverses this one. What no longer applies is passed over."""
    world = transaction.world
    named = [unpack_ints(posting.agents) for posting in memento.postings]
    keys = [document.key for document in memento.documents]
    to_store, to_drop = _stored_again(world, memento)
    stored = memento_of_stored(world, [*(each.key for each in to_store), *to_drop], to_store)
    uneaten = [key for key in memento.props_to_remove if key in world.props]
    props = _with_free_ids(world, memento.props_to_place)
    to_lift = [key for key in memento.fences_to_lift if key in world.fences]
    to_raise = [fence for fence in memento.fences_to_raise if fence.id not in world.fences]
    cells, alive = unpack_ints(memento.cells, 3), set(world.ids.tolist())
    to_spawn = [agent for agent in memento.to_spawn if agent.id not in alive]
    leaving = memento_of_removal(world, world.slots(memento.to_remove))
    staying = memento_of(world, world.slots(np.concatenate([*named, []])), keys)
    reverse = replace(
        stored,
        postings=staying.postings + leaving.postings,
        documents=staying.documents + leaving.documents,
        written=keys,
        queues=staying.queues + leaving.queues,
        fences_to_raise=[world.fences[key] for key in to_lift],
        fences_to_lift=[fence.id for fence in to_raise],
        props_to_place=[world.props[key] for key in uneaten],
        props_to_remove=[prop.id for prop in props],
        to_spawn=leaving.to_spawn,
        to_remove=[agent.id for agent in to_spawn],
        cells=memento_of_cells(world, cells[:, :2]).cells,
    )
    furnishing.furnish(transaction, props, uneaten)
    documents.write(transaction, to_store)
    documents.drop(transaction, to_drop)
    acting.remove(transaction, memento.to_remove)
    _restore_cells(transaction, cells)
    spawning.bring_back(transaction, to_spawn)
    pairs = zip(memento.postings, named, strict=True)
    needed = {posting.order.document for posting, agents in pairs if len(world.slots(agents))}
    documents.write(transaction, [each for each in memento.documents if each.key in needed])
    for key in to_lift:
        terrain_changes.lift_fence(transaction, key)
    for fence in to_raise:
        terrain_changes.raise_fence(transaction, fence, unpack_ints(fence.cells, 2))
    for posting in memento.postings:
        _post(transaction, posting)
    _queue_again(transaction, memento.queues, world.slots(np.concatenate([*named, []])))
    return reverse


def _queue_again(transaction: Transaction, queues: list[changes.Queued], slots: Longs) -> None:
    world = transaction.world
    queuing.clear(transaction, slots)
    for each in queues:
        if len(agents := np.intersect1d(unpack_ints(each.agents), world.ids[slots])):
            order = replace(each.order, id=world.last_order + 1)
            transaction.add(changes.Queued(pack_ints(agents), order))


def _post(transaction: Transaction, posting: Posting) -> None:
    world, agents = transaction.world, unpack_ints(posting.agents)
    if (alive := np.isin(agents, world.ids)).any():
        order, key = posting.order, world.last_order + 1
        order = replace(order, id=key, group=order.group or key)
        slots = world.slots(agents)
        progress = _caught_up(world, slots, order, unpack_ints(posting.progress)[alive])
        orders.give(transaction, slots, order, progress)
        if (earliest := unpack_ints(posting.earliest)).max(initial=0) > world.tick:
            transaction.update("earliest", slots, earliest[alive].clip(world.tick))


def _stored_again(world: WorldState, memento: Memento) -> tuple[list[Document], list[str]]:
    """The behaviours or waypoints to store, and the keys to drop."""
    wanted = {each.key: each for each in memento.to_store} | dict.fromkeys(memento.to_drop)
    made = {each.key: each for each in memento.stored or []}
    for key, before in wanted.items():
        now = world.documents.get(key)
        if memento.stored is not None and now and now != made.get(key):
            wanted[key] = merging.reverted(before, made.get(key), now)
    return [each for each in wanted.values() if each], [k for k, v in wanted.items() if not v]


def _with_free_ids(world: WorldState, props: list[Prop]) -> list[Prop]:
    if not any(prop.id in world.props for prop in props):
        return props
    return numbered([replace(prop, id=0) for prop in props], world.props)


def _restore_cells(transaction: Transaction, rows: Ints) -> None:
    cells, edits = rows[:, :2], rows[:, 2]
    is_wall = ~transaction.world.ground.terrain.walkable[cells[:, 1], cells[:, 0]]
    for closed in False, True:
        if len(edited := cells[edits == closed]):
            terrain_changes.set_cells(transaction, edited, closed)
        if len(unedited := cells[(edits == UNEDITED) & (is_wall == closed)]):
            transaction.add(changes.Edited(pack_ints(unedited), closed, restored=True))
            # What is water again is closed to walkers and open to swimmers.
            terrain_changes.cut_illegal_plans(transaction, unedited, "the way closed at [{}, {}]")
            terrain_changes.reopen(transaction, unedited)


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
