"""Steering one agent, cell by cell or by a velocity."""

import numpy as np

from sketchpath.protocol import changes, commands
from sketchpath.protocol.arrays import Ints, Longs, pack_ints, unpack_ints
from sketchpath.protocol.errands import FULL_SPEED, Errand, Errands
from sketchpath.protocol.limits import MAX_ERRAND_CELLS
from sketchpath.protocol.plans import ARRIVE, PROGRESS, X, Y
from sketchpath.services.common.motion import driven
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation import orders, terrain_changes
from sketchpath.services.simulation.transaction import Refused, Transaction


def check(world: WorldState, command: commands.Steer) -> tuple[Longs, Ints]:
    slots, cells = world.slots([command.agent]), unpack_ints(command.cells, 2)
    if not len(slots):
        raise Refused(f"there is no agent with the id {command.agent}")
    if len(cells) > MAX_ERRAND_CELLS:
        raise Refused(f"an agent is steered by no more than {MAX_ERRAND_CELLS} cells at a time")
    if ((cells < 0) | (cells >= (world.terrain.width, world.terrain.height))).any():
        raise Refused("the steering leaves the map")
    return slots, cells


def steer(transaction: Transaction, slots: Longs, cells: Ints, backwards: bool) -> None:
    """Steps that it was to take anyway stay, so it does not falter."""
    world, plans = transaction.world, transaction.world.plans
    slot, agent = int(slots[0]), int(world.ids[slots[0]])
    current = int(plans.current(world.tick)[slot])
    planned = plans.rows[current : plans.end[slot], X : Y + 1]
    cells = _beyond(planned[0], cells)
    if world.steered.get(agent) == backwards:
        transaction.cut(slots, np.array([current + _common(planned[1:], cells)]))
        transaction.make_home(slots)
        transaction.recall(slots)
    else:
        orders.stop(transaction, slots)
        transaction.update("told", slots, 0)
    transaction.add(changes.Steered(agent, backwards))
    kept = plans.rows[current + 1 : plans.end[slot], X : Y + 1]
    if len(cells := cells[_common(kept, cells) :]):
        way = np.vstack([world.rest(slot)[:, X : Y + 1], cells])
        is_joined = bool((np.abs(np.diff(way, axis=0)).max(axis=1) == 1).all())
        errand = Errand(cells, FULL_SPEED, exact=is_joined)
        transaction.add(changes.Sent(Errands.packed({agent: errand})))
    else:
        terrain_changes.send_out_of_fences(transaction)


def drive(transaction: Transaction, slots: Longs, command: commands.Drive) -> None:
    world, slot = transaction.world, int(slots[0])
    at = driven.place_of(world, slot, world.tick)
    if command.agent in world.drives:
        transaction.cut(slots)
        transaction.make_home(slots)
    else:
        orders.stop(transaction, slots)
        transaction.update("told", slots, 0)
    if _has_false_knots(world, slot):
        transaction.add(changes.Rebased(pack_ints([command.agent]), pack_ints([0])))
    if world.steered.get(command.agent) != command.backwards:
        transaction.add(changes.Steered(command.agent, command.backwards))
    if not any(command.velocity) and driven.keeps_to_plan(world, slot):
        at = complex(*world.rest(slot)[0, X : Y + 1])  # its plan is shown, so it takes no step back
    transaction.add(changes.Driven(command.agent, command.velocity, world.tick, (at.real, at.imag)))
    if not any(command.velocity):
        terrain_changes.send_out_of_fences(transaction)


def _has_false_knots(world: WorldState, slot: int) -> bool:
    """Whether a step that it keeps could pass for a knot of a line that begins now."""
    kept = world.plans.of(slot)[:, [PROGRESS, ARRIVE]].tolist()
    if world.ids[slot] not in world.drives:
        return any(progress for progress, _ in kept)
    return any(driven.ticks_of_knot(*row)[0] >= world.tick for row in kept)


def _beyond(cell: Ints, cells: Ints) -> Ints:
    """The steerer sees the agent a moment late, so it may have reached one of the first cells."""
    reached = np.flatnonzero((cells[:2] == cell).all(axis=1))
    return cells[reached[0] + 1 :] if len(reached) else cells


def _common(one: Ints, other: Ints) -> int:
    count = min(len(one), len(other))
    return int(np.logical_and.accumulate((one[:count] == other[:count]).all(axis=1)).sum())
