"""What the `behaviour` service does: errands, its memory, and the ends of agents and of food.

It acts on a state that may have moved on, so whatever no longer applies is passed over.
"""

import msgspec
import numpy as np

from sketchpath.protocol import changes, commands, stored
from sketchpath.protocol.arrays import Longs, pack_ints, unpack_ints
from sketchpath.protocol.errands import FULL_SPEED, Errand, Errands
from sketchpath.protocol.limits import MAX_AGENT_ID, MAX_ERRAND_CELLS, MAX_PROPS
from sketchpath.protocol.props import Prop, numbered
from sketchpath.protocol.state import FINISHING, IDLE, NO_ORDER, STUCK
from sketchpath.protocol.values import Document, Event
from sketchpath.protocol.waypoints import Waypoints
from sketchpath.services.common.world.scout_orders import led_slots
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation import documents, following, furnishing, orders
from sketchpath.services.simulation.transaction import Refused, Transaction


def check(world: WorldState, act: commands.Act) -> dict[int, Errand]:
    documents.check_room(world, act.documents)
    if {*act.dropped, *(document.key for document in act.documents)} & {*stored.KEYS}:
        raise Refused("only `store` changes the behaviours and the waypoints")
    heads, cells = unpack_ints(act.errands.heads, 4), unpack_ints(act.errands.cells, 2)
    if ((heads[:, 1:3] < 1) | (heads[:, 1:3] > (MAX_ERRAND_CELLS, FULL_SPEED))).any():
        raise Refused(f"an errand has 1 to {MAX_ERRAND_CELLS} cells, and at most the kind's speed")
    if ((cells < 0) | (cells >= (world.terrain.width, world.terrain.height))).any():
        raise Refused("an errand leaves the map")
    return act.errands.unpacked()


def check_stored(world: WorldState, written: list[Document]) -> None:
    """These go into saved scenes, so they must be what a scene may hold."""
    if len(written) != 1 or not stored.is_stored(written[0]):
        raise Refused("store either the behaviours or the waypoints")
    try:
        contents = stored.contents_of({written[0].key: written[0]})
    except msgspec.DecodeError as error:
        raise Refused(f"the document cannot be read: {error}") from None
    taught, placed = contents.get("behaviours", []), contents.get("waypoints", Waypoints())
    kinds = {name.casefold() for name in world.kinds}
    if strangers := [each.kind for each in taught if each.kind.casefold() not in kinds]:
        raise Refused(f"the scene has no kind {strangers[0]!r}")
    if len({each.key for each in taught}) < len(taught):
        raise Refused("two behaviours of one kind have the same name")
    if not all(world.ground.terrain.holds(*point) for point in placed.points):
        raise Refused("a waypoint is off the map")


def carry_out(transaction: Transaction, act: commands.Act, errands: dict[int, Errand]) -> None:
    world = transaction.world
    if act.documents:
        transaction.add(changes.Noted())
    documents.drop(transaction, act.dropped)
    remove(transaction, act.destroyed)
    furnishing.furnish(transaction, _food(world, act), sorted(world.props.keys() & act.consumed))
    led = led_slots(world)
    if act.follows is not None:
        led = led[world.agents["order"][led] <= act.follows]
    _send(transaction, errands, led)
    for agents, phase in (act.arrived, FINISHING), (act.stuck, STUCK):
        if len(slots := np.intersect1d(world.slots(agents), led)):
            transaction.recall(slots)
            transaction.make_home(slots)
            transaction.update("phase", slots, phase)
    for report in act.reports:
        if report.event in ("stuck", "rerouted", "notice"):
            transaction.report(report)


def remove(transaction: Transaction, agents: list[int]) -> None:
    world = transaction.world
    if len(ids := np.unique(world.ids[world.slots(agents)])):
        transaction.add(changes.Died(pack_ints(ids)))
        transaction.events.append(Event("removed", ids.tolist()))
        orders.stop_followers(transaction, ids)
        transaction.retry_stuck()
        following.note_guards_changed(transaction)


def _food(world: WorldState, act: commands.Act) -> list[Prop]:
    """As much as there is room for."""
    if not act.fed:
        return []
    room = min(MAX_PROPS - len(world.props), MAX_AGENT_ID - max(world.props, default=0))
    cells = [cell for cell in act.fed if world.ground.terrain.holds(*cell)][:room]
    return numbered([Prop("food", (float(x), float(y))) for x, y in cells], world.props)


def _send(transaction: Transaction, errands: dict[int, Errand], led: Longs) -> None:
    world = transaction.world
    slots = world.slots([agent for agent in errands if agent not in world.steered])
    idle = slots[world.agents["phase"][slots] == IDLE]
    transaction.update("order", idle, NO_ORDER)  # it leaves its formation, and its old route
    transaction.update("facing", idle, 0)
    if agents := world.ids[np.union1d(idle, np.intersect1d(slots, led))].tolist():
        transaction.add(changes.Sent(Errands.packed({agent: errands[agent] for agent in agents})))
