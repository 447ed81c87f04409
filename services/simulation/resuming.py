"""Orders that are given part-way through, as a saved scene gives them."""

import numpy as np

from sketchpath.protocol import changes, commands
from sketchpath.protocol.arrays import Ints, pack_ints, unpack_ints
from sketchpath.protocol.limits import MAX_SECONDS
from sketchpath.protocol.state import IDLE
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation import orders, terrain_changes
from sketchpath.services.simulation.transaction import Refused, Transaction

AGENT, PROGRESS, WAIT_TICKS, ARRIVED = range(4)


def check(world: WorldState, command: commands.Assign) -> Ints:
    """The rows of every assignment's `resume` that are about its own, living agents."""
    parts: list[Ints] = []
    for assignment in command.assignments:
        if assignment.resume:
            rows = unpack_ints(assignment.resume, 4)
            parts.append(
                rows[np.isin(rows[:, AGENT], np.intersect1d(assignment.agents, world.ids))]
            )
    if not parts:
        return np.zeros((0, 4), np.int32)
    rows = np.concatenate(parts)
    if (rows < 0).any() or (rows[:, WAIT_TICKS] > MAX_SECONDS * TICKS_PER_SECOND).any():
        raise Refused("a progress or a wait is out of range")
    return rows


def take_up(transaction: Transaction, rows: Ints) -> None:
    """The agents have just been given their orders, from the beginning."""
    if not len(rows):
        return
    world = transaction.world
    slots = world.slots(rows[:, AGENT])
    transaction.add(changes.Rebased(pack_ints(rows[:, AGENT]), pack_ints(rows[:, PROGRESS])))
    transaction.update("earliest", slots, world.tick + rows[:, WAIT_TICKS])
    arrived = slots[rows[:, ARRIVED] != 0]
    transaction.update("phase", arrived, IDLE)
    transaction.make_home(arrived)
    orders.face(transaction, arrived)
    terrain_changes.send_out_of_fences(transaction)
