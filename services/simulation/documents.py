"""Documents: stored unread, and committed together with their owner's orders."""

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol import changes, commands, stored
from sketchpath.protocol._targets import Places, target_of
from sketchpath.protocol.arrays import Longs, pack_floats, unpack_floats
from sketchpath.protocol.limits import MAX_DOCUMENT_BYTES, MAX_DOCUMENTS
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Document, Placement
from sketchpath.services.simulation.transaction import Refused, Transaction


def check_room(state: State, documents: list[Document]) -> None:
    if len({document.key for document in documents} | state.documents.keys()) > MAX_DOCUMENTS:
        raise Refused(f"there can be no more than {MAX_DOCUMENTS} documents")
    if any(len(document.body) > MAX_DOCUMENT_BYTES for document in documents):
        raise Refused("a document is too large")


def check(state: State, command: commands.Assign) -> None:
    is_named = any(assignment.document for assignment in command.assignments)
    if not (is_named or command.documents or command.follows is not None):
        return
    check_room(state, command.documents)
    written = {document.key for document in command.documents}
    named = {*written, *(assignment.document for assignment in command.assignments)}
    present = [state.documents[key] for key in named & state.documents.keys()]
    if any(map(stored.is_stored, present + command.documents)):
        raise Refused("the keys of the behaviours and the waypoints are not for orders")
    for assignment in command.assignments:
        if (key := assignment.document) and key not in written and key not in state.documents:
            raise Refused(f"there is no document {key!r}")
    if command.follows is None:
        return
    # Its owner acted on what it saw. That must not undo what a user has asked for since.
    agents = [agent for assignment in command.assignments for agent in assignment.agents]
    versions = {key: document.version for key, document in state.documents.items()}
    stale = any(each.version != versions.get(each.key, 0) + 1 for each in command.documents)
    if stale or state.agents["order"][state.slots(agents)].max(initial=0) > command.follows:
        raise Refused("the orders have changed since")


def write(transaction: Transaction, documents: list[Document]) -> None:
    for document in documents:
        transaction.add(changes.Written(document))


def drop(transaction: Transaction, keys: list[str]) -> None:
    """Those that an order names stay."""
    state = transaction.world
    named = {order.document for order in state.orders.values()}
    if keys := [key for key in keys if key in state.documents and key not in named]:
        transaction.add(changes.Dropped(keys))


def concerning(state: State, slots: Longs, keys: list[str]) -> list[Document]:
    """Those that undo has to bring back: with these keys, or behind these agents' orders."""
    if not state.documents:
        return []
    orders = set(state.agents["order"][slots].tolist())
    wanted = {*keys, *(state.orders[key].document for key in orders if key in state.orders)}
    return [document for key, document in state.documents.items() if key in wanted]


def by_formation(state: State, assignment: commands.Assignment) -> list[commands.Assignment]:
    """A route for all of a formation is left to the formation's owner to fill in.

    A few others who are sent with one formation join it. Several formations go side by side.
    """
    if not (state.documents and assignment.route) or assignment.document or assignment.resume:
        return [assignment]
    chosen, orders = np.isin(state.ids, assignment.agents), state.agents["order"]
    owned = (order for order in state.orders.values() if order.document)
    placed = [order for order in owned if isinstance(target_of(order), Places)]
    parties = {
        key: members
        for key in dict.fromkeys(order.document for order in placed)
        for members in [np.isin(orders, [o.id for o in placed if o.document == key])]
        if members.any() and chosen[members].all()
    }
    if not parties:
        return [assignment]
    others = chosen & ~np.any(list(parties.values()), axis=0)
    if len(parties) == 1 and 2 * others.sum() <= chosen.sum():
        return [replace(assignment, document=next(iter(parties)), placement=Placement())]
    positions, route = state.positions(state.tick)[:, :2], unpack_floats(assignment.route, 2)
    middle = positions[chosen].mean(axis=0)
    found = [
        replace(
            assignment,
            agents=state.ids[members].tolist(),
            route=pack_floats(route + positions[members].mean(axis=0) - middle),
            document=key,
            placement=Placement(),
        )
        for key, members in parties.items()
    ]
    return found + [replace(assignment, agents=state.ids[others].tolist())] * bool(others.any())
