"""Cells that close and open, and fences. Only the plans that a change touches are cut."""

import numpy as np

from sketchpath.protocol import changes
from sketchpath.protocol._targets import Places, target_of
from sketchpath.protocol.arrays import Bools, Ints, Longs, pack_ints, unpack_floats, unpack_ints
from sketchpath.protocol.plans import X, Y, spread
from sketchpath.protocol.state import FINISHING, IDLE, STUCK, UNPLANNED
from sketchpath.protocol.values import Event, Fence, Order
from sketchpath.services.common.world.grid import DIRECTION_OF, FENCED, cells_at, footprints
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation import following, orders
from sketchpath.services.simulation.transaction import Transaction

ON_ROUTE_CELLS = 3


def set_cells(transaction: Transaction, cells: Ints, closed: bool) -> None:
    transaction.add(changes.Edited(pack_ints(cells), closed))
    if closed:
        cut_illegal_plans(transaction, cells, "the way closed at [{}, {}]")
    else:
        reopen(transaction, cells)


def raise_fence(transaction: Transaction, fence: Fence, cells: Ints) -> None:
    transaction.add(changes.Fenced(fence))
    cut_illegal_plans(transaction, cells, "the way was fenced off at [{}, {}]")
    send_out_of_fences(transaction)


def lift_fence(transaction: Transaction, fence: int) -> None:
    cells = unpack_ints(transaction.world.fences[fence].cells, 2)
    transaction.add(changes.Lifted(fence))
    reopen(transaction, cells)


def send_out_of_fences(transaction: Transaction) -> None:
    """Whoever would stay on fenced ground looks for another place."""
    world = transaction.world
    if not world.fences:
        return
    caught = np.zeros(len(world.ids), np.bool_)
    for number in np.unique(world.agents["kind"]):
        kind, ours = world.kind_list[number], world.agents["kind"] == number
        fenced = world.ground.conditions(kind.moves).ravel() == FENCED
        covered = footprints(world.ground.grid(kind), world.home_cells()[ours])
        caught[ours] = fenced[covered].any(axis=1)
    phase = world.agents["phase"]
    keys = [key for key, order in world.orders.items() if isinstance(target_of(order), Places)]
    placed = np.isin(world.agents["order"], keys)
    placed[world.followers()[0]] = True  # their orders last too
    if len(idle := np.flatnonzero(caught & (phase == IDLE) & ~placed)):
        orders.give(transaction, idle, Order(world.last_order + 1, world.last_order + 1))
    planned = caught & ((phase == FINISHING) | (phase == STUCK) | placed)
    transaction.update("phase", np.flatnonzero(planned), UNPLANNED)


def reopen(transaction: Transaction, opened: Ints) -> None:
    """Those who could not finish try again, and those about to go round need not."""
    world = transaction.world
    again = (world.agents["phase"] == STUCK) | _short_of_a_detour(world, opened)
    transaction.cut(np.flatnonzero(again))
    transaction.retry_stuck()
    following.look_again(transaction)


def _short_of_a_detour(world: WorldState, opened: Ints) -> Bools:
    """Who was sent round, is still on the route, and has these cells on the route ahead."""
    agents, found = world.agents, np.zeros(len(world.ids), np.bool_)
    diverted = (agents["told"] != 0) & (agents["phase"] != IDLE)
    for key in np.unique(agents["order"][diverted]).tolist():
        route = unpack_floats(world.orders[key].route, 2)
        cells = np.rint(route)[:, None] + np.mgrid[-1:2, -1:2].reshape(2, -1).T
        code = 1, 2 * world.terrain.width
        if len(passing := np.flatnonzero(np.isin(cells @ code, opened @ code).any(axis=1))):
            ours = np.flatnonzero(diverted & (agents["order"] == key))
            point = (world.progress(world.tick)[ours] - 1).clip(0, len(route) - 1)
            away = np.hypot(*(world.positions(world.tick)[ours, :2] - route[point]).T)
            on_route = (point == 0) | (away <= ON_ROUTE_CELLS + np.sqrt(len(ours)) / 2)
            found[ours] = (point <= passing[-1]) & on_route
    return found


def cut_illegal_plans(transaction: Transaction, changed: Ints, reason: str) -> None:
    world = transaction.world
    slots, rows = _illegal_steps(world)
    if not len(slots):
        return
    obstructed = world.plans.rows[rows[0], X : Y + 1]
    x, y = changed[np.abs(changed - obstructed).sum(axis=1).argmin()].tolist()
    touched = np.unique(slots)
    under_orders = touched[world.agents["phase"][touched] != IDLE]
    transaction.cut(touched)
    # A plan whose last step is pinned is not shortened, yet it ends on ground that has closed.
    transaction.update("phase", under_orders, UNPLANNED)
    agents = world.ids[under_orders].tolist()
    transaction.update("told", under_orders, 0)
    transaction.report(Event("rerouted", agents, reason=reason.format(x, y), at=(x, y)))


def _illegal_steps(world: WorldState) -> tuple[Longs, Longs]:
    """The slots and pool rows of the steps to come that the ground no longer allows."""
    plans = world.plans
    upcoming = plans.current(world.tick) + 1
    rows = spread(upcoming, plans.end)
    slots = np.repeat(np.arange(len(world.ids)), plans.end - upcoming)
    source, target = plans.rows[rows - 1, X : Y + 1], plans.rows[rows, X : Y + 1]
    dx, dy = (target - source).T
    direction = DIRECTION_OF[3 * (dy + 1) + dx + 1]
    illegal, kinds = np.zeros(len(rows), np.bool_), world.agents["kind"][slots]
    for number in np.unique(world.agents["kind"]):
        grid, ours = world.ground.grid(world.kind_list[number]), kinds == number
        illegal[ours] = grid.moves[cells_at(grid, source[ours])] >> direction[ours] & 1 == 0
    return slots[illegal], rows[illegal]
