"""Props that are placed and taken away."""

import numpy as np

from sketchpath.protocol import changes
from sketchpath.protocol.arrays import Bools, Longs
from sketchpath.protocol.limits import MAX_PROPS
from sketchpath.protocol.plans import ARRIVE, X, Y, spread
from sketchpath.protocol.props import Prop, cells_near, numbered
from sketchpath.services.common.humanoid.skeleton import REACH
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation import terrain_changes
from sketchpath.services.simulation.cutting import pinned_rows
from sketchpath.services.simulation.transaction import Refused, Transaction


def checked(world: WorldState, props: list[Prop]) -> list[Prop]:
    """The props with their ids."""
    if not 0 < len(props) <= MAX_PROPS - len(world.props):
        raise Refused(f"place at least one prop, and no more than {MAX_PROPS} in all")
    for prop in props:
        if not world.ground.terrain.holds(*prop.cell):
            raise Refused(f"the {prop.shape} at {list(prop.cell)} is off the map")
    try:
        props = numbered(props, world.props)
    except ValueError as error:
        raise Refused(str(error)) from None
    check_room(world, props)
    return props


def check_room(world: WorldState, props: list[Prop]) -> None:
    """No prop may appear where a humanoid is, or can no longer be kept from going."""
    slots, plans = world.humanoids, world.plans
    if not (len(slots) and any(prop.is_solid for prop in props)):
        return
    current, pinned = plans.current(world.tick)[slots], pinned_rows(world, world.tick)[slots]
    is_moving = plans.rows[pinned, ARRIVE] > world.tick
    x, y = plans.rows[current, X : Y + 1].T
    too_near = cells_near(props, world.terrain, REACH)[y, x]
    first = np.maximum(current - 1, plans.first[slots])
    too_near |= is_moving & _passes(world, cells_near(props, world.terrain), first, pinned + 1)
    if too_near.any():
        raise Refused(f"agent {world.ids[slots[too_near][0]]} is too near for a prop to go there")


def furnish(transaction: Transaction, placed: list[Prop], removed: list[int]) -> None:
    world = transaction.world
    if not (placed or removed):
        return
    barred = world.barred
    if len(slots := world.humanoids) and any(prop.is_solid for prop in placed):
        # Their poses were made without these props.
        near, plans = cells_near(placed, world.terrain), world.plans
        passing = _passes(world, near, plans.current(world.tick)[slots], plans.end[slots])
        transaction.cut(slots[passing])
    transaction.add(changes.Furnished(placed, removed))
    if len(barred) > len(world.barred):
        terrain_changes.reopen(transaction, barred.reshape(-1, 2))


def _passes(world: WorldState, region: Bools, first: Longs, end: Longs) -> Bools:
    """For each range of the pool's rows, whether one of them is in the region."""
    x, y = world.plans.rows[spread(first, end), X : Y + 1].T
    return np.logical_or.reduceat(region[y, x], np.cumsum(end - first) - (end - first))
