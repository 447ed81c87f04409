"""Giving, amending and dropping orders, and noticing when they are done."""

import numpy as np

from sketchpath.protocol import changes, commands
from sketchpath.protocol._few import distinct, is_among
from sketchpath.protocol._targets import POINT_BYTES, Path, target_of
from sketchpath.protocol.arrays import (
    Floats,
    Ints,
    Longs,
    pack_floats,
    pack_ints,
    unpack_floats,
    unpack_ints,
)
from sketchpath.protocol.limits import MAX_MAP_SIDE_CELLS, MAX_REGION_CELLS, MAX_ROUTE_POINTS
from sketchpath.protocol.plans import ARRIVE, PROGRESS, X, Y, spread
from sketchpath.protocol.state import FINISHING, IDLE, NO_ORDER, STUCK, THOUSANDTHS, UNPLANNED
from sketchpath.protocol.values import TICKS_PER_SECOND, Event, Order, Placement
from sketchpath.services.common.strokes.continuity import arc_lengths, close_gaps
from sketchpath.services.common.world.staging import start_delays
from sketchpath.services.common.world.state import NO_LEADER, WorldState
from sketchpath.services.simulation import following
from sketchpath.services.simulation.documents import by_formation
from sketchpath.services.simulation.transaction import Refused, Transaction
from sketchpath.services.simulation.turns import owners_in

WIDEST_GAP_CELLS = 1.5  # a diagonal step, so that a treated route passes unchanged
ANTICIPATION_CELLS = 4
AGENTS_AT_A_TIME = 256  # bounds the memory for a table of distances
SHORTEST_LAP_TICKS = TICKS_PER_SECOND


def check_assignments(
    world: WorldState, command: commands.Assign
) -> list[tuple[Longs, Order, int]]:
    """Each order with its agents, and how many points it shares with the route that they have."""
    checked = []
    parts = [part for given in command.assignments for part in by_formation(world, given)]
    for number, assignment in enumerate(parts, start=world.last_order + 1):
        slots = distinct(world.slots(assignment.agents))
        area = assignment.area and pack_ints(cells_on_map(world, assignment.area))
        if assignment.leader is not None:
            following.check(world, assignment)
        elif assignment.placement:
            _check_placement(world, slots, assignment, assignment.placement)
        elif bool(assignment.route) == bool(area):
            raise Refused("an order needs either a route or an area on the map")
        if not len(slots):
            raise Refused("none of the order's agents exists")
        amended = _amended_order(world, slots, assignment)
        order = Order(
            id=number,
            group=amended.group if amended else number,
            route=assignment.route and pack_floats(_route_on_map(world, assignment.route)),
            area=area,
            remainder=assignment.remainder and pack_floats(unpack_floats(assignment.remainder, 2)),
            staging=assignment.staging,
            speed=assignment.speed or (amended.speed if amended else None),
            marks=tuple(
                sorted(
                    assignment.marks or (amended.marks if amended else ()), key=lambda mark: mark.t
                )
            ),
            ground_version=world.ground_version,
            placement=assignment.placement,
            document=assignment.document,
            given_tick=amended.given_tick if amended else world.tick,
            leader=assignment.leader,
            within=assignment.within,
            heading=assignment.heading,
            ticket=amended.ticket if amended else world.last_order + 1,
        )
        checked.append((slots, order, assignment.shared_points if amended else 0))
    return checked


def _check_placement(
    world: WorldState, slots: Longs, assignment: commands.Assignment, placement: Placement
) -> None:
    table, ranks = unpack_ints(placement.places, 4), unpack_ints(placement.ranks, 2)
    document = world.documents.get(assignment.document)
    if not len(table) and assignment.route and document and document.owner in owners_in(world):
        return  # its owner will give the places
    if assignment.area or not np.isin(world.ids[slots], table[:, 0]).all():
        raise Refused("an order with places needs one for each agent, and no area")
    if len(cells_on_map(world, pack_ints(table[:, 1:3]))) < len(table):
        raise Refused("the places must be different cells of the map")
    if len(ranks) not in (0, len(table)) or np.abs(ranks).max(initial=0) > MAX_MAP_SIDE_CELLS:
        raise Refused("the ranks do not match the places")


def cells_on_map(world: WorldState, packed: bytes) -> Ints:
    cells = unpack_ints(packed, 2)
    if len(cells) > MAX_REGION_CELLS:
        raise Refused(f"a command may name no more than {MAX_REGION_CELLS} cells")
    on_map = ((cells >= 0) & (cells < (world.terrain.width, world.terrain.height))).all(axis=1)
    return np.unique(cells[on_map], axis=0)


def give(
    transaction: Transaction, slots: Longs, order: Order, progress: Ints | None = None
) -> None:
    """A new order takes effect at once. With `progress`, it is taken up again from there."""
    world = transaction.world
    if order.leader is not None and not len(world.slots([order.leader])):
        # A queue or an undo has brought up an order whose leader is gone.
        transaction.events.append(following.loss_of_leader(world.ids[slots].tolist(), order.ticket))
        stop(transaction, slots)
        return
    _close_up_behind(transaction, slots)
    transaction.cut(slots)
    fresh = progress is None
    _rebase(transaction, slots, np.zeros(len(slots), np.int32) if progress is None else progress)
    _enlist(transaction, slots, order)
    is_delayed = fresh and (order.staging.delay or order.staging.stagger)
    delays = start_delays(order, world.seed, world.ids[slots]) if is_delayed else 0
    transaction.update("earliest", slots, world.tick + delays)


def amend(transaction: Transaction, slots: Longs, order: Order, shared_points: int) -> None:
    """An order whose route begins as the agents' own did: plans are cut where the two part."""
    plans = transaction.world.plans
    # A group begins to turn, or to gather, some way before the place itself.
    arc = arc_lengths(unpack_floats(order.route, 2))[: max(shared_points, 1)]
    unaffected = np.searchsorted(arc, arc[-1] - ANTICIPATION_CELLS - np.sqrt(len(slots)))
    rows = spread(plans.first[slots], plans.end[slots])
    beyond = np.where(plans.rows[rows, PROGRESS] > unaffected, rows, np.iinfo(np.int64).max)
    lengths = plans.end[slots] - plans.first[slots]
    first_beyond = np.minimum.reduceat(beyond, np.cumsum(lengths) - lengths)
    transaction.cut(slots, np.minimum(first_beyond, plans.end[slots]) - 1)
    # A step that had started may lie beyond the parting; it must not count on the new route.
    # The one point of a go-to counts as passed all the way there, so it too is walked again.
    kept = shared_points if shared_points > 1 else 0
    overrun = plans.last_rows()[slots, PROGRESS] > kept
    _rebase(transaction, slots[overrun], np.full(overrun.sum(), kept, np.int32))
    _enlist(transaction, slots, order)


def stop(transaction: Transaction, slots: Longs) -> None:
    transaction.cut(slots)
    transaction.recall(slots)
    transaction.update("order", slots, NO_ORDER)
    transaction.update("facing", slots, 0)
    transaction.update("phase", slots, IDLE)
    _rebase(transaction, slots, np.zeros(len(slots), np.int32))
    transaction.make_home(slots)


def stop_followers(transaction: Transaction, leaders: Ints) -> None:
    """Those that followed these agents, which are gone."""
    if len(slots := following.followers_of(transaction.world, leaders)):
        transaction.tell(Event("stuck", reason=following.LEADER_GONE), slots)
        stop(transaction, slots)


def arrival_ticks(world: WorldState) -> tuple[Longs, Ints]:
    """The agents whose arrival is in their plans, and when it is due."""
    agents, plans = world.agents, world.plans
    slots = (agents["phase"] == FINISHING).nonzero()[0]
    last = plans.rows.take(plans.end[slots] - 1, axis=0)
    is_home = (last[:, X] == agents["home_x"][slots]) & (last[:, Y] == agents["home_y"][slots])
    slots, ticks = slots[is_home], last[is_home, ARRIVE]
    due = np.ones(len(slots), np.bool_)
    for key in _patrols(world) if len(slots) else ():
        # A lap ends once all who can finish it are planned to: on a path with the first to get
        # there, so that nobody stands, and for a formation with the last, so that it is in shape.
        members = world.agents["order"] == key
        ours = members[slots]
        due[ours] = ours.sum() == (members & (world.agents["phase"] != STUCK)).sum()
        shortest = world.agents["earliest"][members].max() + SHORTEST_LAP_TICKS
        is_path = isinstance(target_of(world.orders[key]), Path)
        ticks[ours] = max(
            shortest, (np.min if is_path else np.max)(ticks[ours]) if ours.any() else 0
        )
    return slots[due], ticks[due]


def only_patrols_are_left(world: WorldState) -> bool:
    """Whether a patrol has just ended a lap, with everyone else's order done."""
    agents, phase = world.agents, world.agents["phase"]
    patrolling = np.isin(agents["order"], _patrols(world))
    lapped = patrolling & (phase == UNPLANNED) & (agents["earliest"] == world.tick)
    for key in _patrols(world):  # a scout is unplanned also when its staging first lets it go
        order = world.orders[key]
        starts = order.given_tick + start_delays(order, world.seed, world.ids)
        lapped &= (agents["order"] != key) | (starts != world.tick)
    # Those who follow a patrol, or keep making way for it, would never be at rest.
    is_arriving = (phase != IDLE) & (world.resting_cells() == world.home_cells())
    is_busy = (phase == UNPLANNED) | is_arriving & (world.plans.last_rows()[:, ARRIVE] > world.tick)
    is_busy[world.followers()[0]] = False
    others_rest = not is_busy[~patrolling].any()
    is_new = any(order.given_tick == world.tick for order in world.orders.values())
    return bool(lapped.any() and others_rest and not is_new)


def note_arrivals(transaction: Transaction) -> None:
    world = transaction.world
    slots, ticks = arrival_ticks(world)
    if not len(slots := slots[ticks <= world.tick]):
        return
    lapping = is_among(world.agents["order"][slots], _patrols(world))
    for key in set(world.agents["order"][slots[lapping]].tolist()):
        ours, target = slots[world.agents["order"][slots] == key], target_of(world.orders[key])
        # A path's way back counts as its last point. Any other patrol just begins again.
        progress = len(target.points) if isinstance(target, Path) else 0
        _rebase(transaction, ours, np.full(len(ours), progress, np.int32))
    transaction.update("phase", slots[lapping], UNPLANNED)
    transaction.update("earliest", slots[lapping], world.tick)
    if len(done := slots[~lapping]):
        transaction.update("phase", done, IDLE)
        face(transaction, done)
        if len(done := done[world.leaders()[0][done] == NO_LEADER]):
            transaction.tell(Event("arrived"), done)


def face(transaction: Transaction, arrived: Longs) -> None:
    """The way that their orders say."""
    keys = transaction.world.agents["order"][arrived]
    for key in sorted(set(keys.tolist())):
        if (heading := transaction.world.orders[key].heading) is not None:
            whole = 360 * THOUSANDTHS
            transaction.update(
                "facing", arrived[keys == key], round(heading * THOUSANDTHS) % whole or whole
            )


def _patrols(world: WorldState) -> list[int]:
    return [order.id for order in world.timed_orders() if order.staging.patrol]


def _close_up_behind(transaction: Transaction, leaving: Longs) -> None:
    """Groups that were to gather round these agents' places can now gather on them."""
    world, agents = transaction.world, transaction.world.agents
    if not len(placed := leaving[agents["phase"][leaving] != UNPLANNED]):
        return
    finishing = (agents["phase"] == FINISHING) & (world.leaders()[0] == NO_LEADER)
    finishing[leaving] = False
    keys = agents["order"][slots := finishing.nonzero()[0]]
    given = (world.orders[key] for key in sorted(set(keys.tolist())))
    if not (gathering := [order for order in given if order.route and not order.placement]):
        return
    homes, numbers = agents["home_x"] + 1j * agents["home_y"], np.array([o.id for o in gathering])
    ends = np.frombuffer(b"".join(order.route[-POINT_BYTES:] for order in gathering), "<c8")
    theirs = numbers.searchsorted(keys).clip(max=len(numbers) - 1)
    slots, theirs = slots[numbers[theirs] == keys], theirs[numbers[theirs] == keys]
    reach = np.zeros(len(ends))
    np.maximum.at(reach, theirs, np.abs(homes[slots] - ends[theirs]))
    has_room, wide, vacated = np.zeros(len(ends), np.bool_), (reach > 1).nonzero()[0], homes[placed]
    for first in range(0, len(vacated), AGENTS_AT_A_TIME):
        gaps = np.abs(vacated[first : first + AGENTS_AT_A_TIME, None] - ends[wide])
        has_room[wide] |= gaps.min(axis=0) < reach[wide] - 1
    transaction.update("phase", slots[has_room[theirs]], UNPLANNED)


def _amended_order(
    world: WorldState, slots: Longs, assignment: commands.Assignment
) -> Order | None:
    if not assignment.shared_points:
        return None
    shared = unpack_floats(assignment.route, 2)[: assignment.shared_points]
    keys = np.unique(world.agents["order"][slots]).tolist()
    present = [world.orders[key] for key in keys if key != NO_ORDER]
    routes = [unpack_floats(order.route, 2)[: len(shared)] for order in present]
    same = [
        route.shape == shared.shape and np.allclose(route, shared, atol=0.01) for route in routes
    ]
    return present[0] if len(shared) and len(present) == len(keys) and all(same) else None


def _enlist(transaction: Transaction, slots: Longs, order: Order) -> None:
    transaction.recall(slots)
    transaction.add(changes.Ordered(order))
    transaction.update("order", slots, order.id)
    transaction.update("facing", slots, 0)
    transaction.update("phase", slots, UNPLANNED)
    transaction.update("told", slots, 0)


def _rebase(transaction: Transaction, slots: Longs, progress: Ints) -> None:
    if len(slots):
        agents = pack_ints(transaction.world.ids[slots])
        transaction.add(changes.Rebased(agents, pack_ints(progress)))


def _route_on_map(world: WorldState, packed: bytes) -> Floats:
    points = unpack_floats(packed, 2)
    points = points.clip(-0.5, (world.terrain.width - 0.5, world.terrain.height - 0.5))
    if len(points) == 1:
        return points
    if len(points) + arc_lengths(points)[-1] / WIDEST_GAP_CELLS > 4 * MAX_ROUTE_POINTS:
        raise Refused("the route is too long")
    return close_gaps(points, WIDEST_GAP_CELLS)
