"""Marks: a group paces itself to pass a point of its route at a given time.

The plans say when the first of them will pass, with every hill and queue on the way. If that is
not the mark's time, the order is given again at a speed that makes up the difference. A step takes
whole ticks, so no speed is exact: a small error is left until the mark is near.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol import changes
from sketchpath.protocol._targets import POINT_BYTES
from sketchpath.protocol.arrays import Floats, Ints, Longs, unpack_floats
from sketchpath.protocol.limits import MIN_SPEED
from sketchpath.protocol.plans import ARRIVE, DEPART, PROGRESS, X, Y, spread
from sketchpath.protocol.state import IDLE, UNPLANNED
from sketchpath.protocol.values import TICKS_PER_SECOND, Event, Order
from sketchpath.services.common.motion.shown import lag_ticks
from sketchpath.services.common.strokes.continuity import arc_lengths
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation import orders
from sketchpath.services.simulation.transaction import Transaction

GOOD_TICKS, MISSED_TICKS = 7, TICKS_PER_SECOND // 2  # of error
TOLERATED_SHARE = 0.09  # of the time that is left
BETWEEN_TICKS = TICKS_PER_SECOND // 4  # at least, from one change of pace to the next
SLOWEST_SHARE = 0.2  # of its speed; a group that has still more time waits before it sets off
BESIDE_CELLS, AT_CELLS = 4.0, 0.05


class Gate(NamedTuple):
    """The line across a route at a mark. For a go-to, it is the circle round the goal."""

    route: Floats
    number: int  # of the route's nearest point
    at: Floats
    reach_cells: float  # how far from the mark a member may pass

    @classmethod
    def of(cls, order: Order, members: int) -> "Gate":
        route, at = unpack_floats(order.route, 2), np.array(order.marks[0].at)
        distances = np.hypot(*(route - at).T)
        number = int(np.argmax(distances <= distances.min() + 0.75))
        number += int(distances[number : number + 3].argmin())
        return cls(route, number, at, BESIDE_CELLS + 1.5 * members**0.5 + distances[number])

    def beyond(self, places: Floats, progress: Ints) -> Floats:
        """How far past the gate these are. NaN for those that are nowhere near it."""
        route, number = self.route, self.number
        if len(route) == 1:
            return np.asarray(np.hypot(*(self.at - route[0])) - np.hypot(*(places - route[0]).T))
        ahead = route[min(number + 3, len(route) - 1)] - route[max(number - 3, 0)]
        cells = (places - self.at) @ ahead / max(float(np.hypot(*ahead)), 1e-9)
        is_near = np.hypot(*(places - self.at).T) <= self.reach_cells
        is_near &= progress >= number - 2 * self.reach_cells
        return np.where(
            progress > number + 2 * self.reach_cells, 1.0, np.where(is_near, cells, np.nan)
        )


def check_speed(transaction: Transaction, order: Order, slots: Longs) -> None:
    world = transaction.world
    if order.speed and order.speed > (top := _top_speed(world, order, slots)):
        words = f"they cannot go faster than {top:g} cells a second"
        transaction.events.append(Event("notice", world.ids[slots].tolist(), reason=words))


def next_check_tick(world: WorldState) -> int | None:
    ticks = [_check_tick(world, order, slots) for order, slots in _marked(world)]
    return min((tick for tick in ticks if tick is not None), default=None)


def keep_pace(transaction: Transaction) -> None:
    world = transaction.world
    for order, slots in list(_marked(world)):
        if (due := _check_tick(world, order, slots)) is None or due > world.tick:
            continue
        passing = _passing_tick(world, order, slots) if order.paced_tick is not None else None
        if passing is None:
            _set_out(transaction, order, slots)
        elif passing <= world.tick:
            _go_on(transaction, order, slots)
        else:
            _correct(transaction, order, slots, passing)


def _marked(world: WorldState) -> Iterator[tuple[Order, Longs]]:
    for order in world.timed_orders():
        if order.marks and order.route:
            slots = np.flatnonzero(world.agents["order"] == order.id)
            if len(slots := slots[world.agents["phase"][slots] != IDLE]):
                yield order, slots


def _wanted_tick(world: WorldState, order: Order) -> float:
    """For the plans, which are a moment ahead of the bodies."""
    return order.marks[0].t * TICKS_PER_SECOND - lag_ticks(world)


def _top_speed(world: WorldState, order: Order, slots: Longs) -> float:
    speeds = world.speeds[slots]
    top = float(speeds.min() if order.staging.keep_together else speeds.max())
    return min(top, order.speed or top)


def _check_tick(world: WorldState, order: Order, slots: Longs) -> int | None:
    """None while the plans do not yet reach the mark."""
    if order.paced_tick is None:
        return world.tick
    if (passing := _passing_tick(world, order, slots)) is None:
        return None
    wanted = _wanted_tick(world, order)
    error = passing - wanted
    is_flat_out = error > 0 and order.pace is None
    if is_flat_out and error > MISSED_TICKS:
        return world.tick
    if is_flat_out or abs(error) <= GOOD_TICKS:
        return int(np.ceil(passing))
    due = max(wanted - abs(error) / TOLERATED_SHARE, order.paced_tick + BETWEEN_TICKS)
    # Steps that have begun cannot be changed.
    return int(np.ceil(passing if max(due, world.tick) > passing - BETWEEN_TICKS else due))


def _passing_tick(world: WorldState, order: Order, slots: Longs) -> float | None:
    """When the first crosses the gate. If none will, when one comes nearest to doing so."""
    plans, gate = world.plans, Gate.of(order, len(slots))
    first = np.maximum(plans.current(world.tick)[slots] - 1, plans.first[slots])
    numbers, lengths = spread(first, plans.end[slots]), plans.end[slots] - first
    rows, middles = plans.rows[numbers], np.repeat((world.sizes[slots] - 1) / 2, lengths)
    beyond = gate.beyond(rows[:, X : Y + 1] + middles[:, None], rows[:, PROGRESS])
    is_planned = not (world.agents["phase"][slots] == UNPLANNED).any()
    if np.isnan(beyond).all():
        return float(rows[:, ARRIVE].max()) if is_planned else None
    if (line := min(float(np.nanmax(beyond)), 0.0)) < -AT_CELLS and not is_planned:
        return None
    past = np.flatnonzero(beyond >= line - AT_CELLS)
    is_first = np.isin(numbers[past], first)
    before = np.nan_to_num(beyond[past - 1], nan=-np.inf)
    shares = 1 - (beyond[past] - line) / np.maximum(beyond[past] - before, 1e-9)
    departs, arrives = rows[past, DEPART], rows[past, ARRIVE]
    ticks = np.where(is_first, arrives, departs + shares.clip(0, 1) * (arrives - departs))
    return float(ticks.min())


def _start_tick(world: WorldState, slots: Longs) -> int:
    return max(world.tick, int(world.agents["earliest"][slots].min()))


def _set_out(transaction: Transaction, order: Order, slots: Longs) -> None:
    """A first guess, from the length of the way on open ground."""
    world, gate = transaction.world, Gate.of(order, len(slots))
    places, arc = world.positions(world.tick)[slots, :2], arc_lengths(gate.route)
    if len(gate.route) == 1:
        cells = -float(gate.beyond(places, world.progress(world.tick)[slots]).max())
    else:
        ahead = min(int(world.progress(world.tick)[slots].max()), gate.number)
        near = np.s_[ahead : min(ahead + int(gate.reach_cells), gate.number) + 1]
        approach = np.hypot(*(places[:, None] - gate.route[near]).transpose(2, 0, 1))
        cells = float((approach + arc[gate.number] - arc[near]).min())
    seconds = (_wanted_tick(world, order) - _start_tick(world, slots)) / TICKS_PER_SECOND
    _walk_at(transaction, order, slots, max(cells, 1.0) / max(seconds, 1e-3))


def _correct(transaction: Transaction, order: Order, slots: Longs, passing: float) -> None:
    world, wanted = transaction.world, _wanted_tick(transaction.world, order)
    if passing > wanted and order.pace is None:
        mark, earliest = order.marks[0], (passing + lag_ticks(world)) / TICKS_PER_SECOND
        words = f"the mark at {mark.t:g} s cannot be met; the earliest is {earliest:.1f} s"
        transaction.events.append(Event("notice", world.ids[slots].tolist(), "", words, mark.at))
        marks = replace(mark, t=earliest), *order.marks[1:]
        transaction.add(changes.Ordered(replace(order, marks=marks)))
        return
    start, speed = _start_tick(world, slots), order.pace or _top_speed(world, order, slots)
    _walk_at(transaction, order, slots, speed * (passing - start) / max(wanted - start, 1e-3))


def _go_on(transaction: Transaction, order: Order, slots: Longs) -> None:
    """Past the last mark they take up their own speed, unless the route ends there."""
    gate, rest = Gate.of(order, len(slots)), replace(order, marks=order.marks[1:])
    if rest.marks:
        _set_out(transaction, rest, slots)
    elif order.pace is None or (
        len(gate.route) - gate.number < 3
        and not order.staging.patrol
        and np.hypot(*(gate.at - gate.route[-1])) < 3
    ):
        transaction.add(changes.Ordered(rest))
    else:
        _walk_at(transaction, rest, slots, np.inf)


def _walk_at(transaction: Transaction, order: Order, slots: Longs, speed: float) -> None:
    world, top = transaction.world, _top_speed(transaction.world, order, slots)
    pace = None if speed >= top else max(speed, SLOWEST_SHARE * top, MIN_SPEED)
    earliest = world.agents["earliest"][slots].clip(world.tick)
    if pace and pace > speed:
        earliest += int((_wanted_tick(world, order) - earliest.min()) * (1 - speed / pace))
    paced = replace(order, pace=pace, paced_tick=world.tick)
    if pace == order.pace and (earliest == world.agents["earliest"][slots].clip(world.tick)).all():
        transaction.add(changes.Ordered(paced))
        return
    transaction.cut(slots)
    progress = world.plans.last_rows()[slots, PROGRESS] * (len(order.route) > POINT_BYTES)
    orders.give(transaction, slots, replace(paced, id=world.last_order + 1), progress)
    transaction.update("earliest", slots, earliest)
