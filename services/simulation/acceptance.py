"""Accepting the planner's proposals: whole, and only if they are safe now.

Plans arrive late and from far away, so nothing in them is trusted. Every accepted plan ends with
its agent at rest on a cell that it keeps; a slow or dead planner causes a wait, never a collision.
"""

import numpy as np

from sketchpath.protocol import changes, commands
from sketchpath.protocol.arrays import Ints, Longs, unpack_ints
from sketchpath.protocol.commands import AGENT, LATE, OUTCOME, REVISION, STEP_COUNT
from sketchpath.protocol.plans import ARRIVE, COLUMNS, DEPART, PROGRESS, X, Y, Z
from sketchpath.protocol.state import FINISHING, IDLE, NO_ORDER, STUCK, UNPLANNED
from sketchpath.services.common.jit.kernels import entry
from sketchpath.services.common.world import grid as grids
from sketchpath.services.common.world.grid import NO_DIRECTION, Grid
from sketchpath.services.common.world.intervals import FOREVER
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation.transaction import Refused, Transaction

SOUND, ILLEGAL, OVERLAPPING, TOO_FAST, MALFORMED = range(5)
FAULTS = {
    ILLEGAL: "a step crosses a wall or a fence, or is not to a neighbouring cell",
    OVERLAPPING: "a step starts before the one before it ends",
    TOO_FAST: "a step is faster than its agent",
    MALFORMED: "a step has the wrong height, or a number out of range",
}


def accept(transaction: Transaction, proposal: commands.Propose) -> None:
    world = transaction.world
    extensions = unpack_ints(proposal.extensions, 4)
    slots = world.slots(extensions[:, AGENT])
    _check_heads(world, extensions, slots, len(unpack_ints(proposal.steps, COLUMNS)))
    plans = [
        np.concatenate([world.rest(slot), steps])
        for slot, steps in zip(*world.extensions_of(proposal), strict=True)
    ]
    # A step that began at once could not be cut any more, were a humanoid's poses to be missing.
    earliest = world.tick + world.ground.needs_poses()
    for slot, plan in zip(slots, plans, strict=True):
        _check_steps(world, slot, plan, earliest)
    _check_reservations(world, slots, plans)
    transaction.add(changes.Extended())
    _note_outcomes(transaction, slots, extensions[:, OUTCOME])
    for report in proposal.reports:
        if report.event in ("stuck", "rerouted", "notice"):
            transaction.report(report)


def _check_heads(world: WorldState, extensions: Ints, slots: Longs, step_count: int) -> None:
    if len(np.unique(slots)) != len(extensions):
        raise Refused("an agent is gone, or is named twice")
    if (world.agents["revision"][slots] != extensions[:, REVISION]).any():
        raise Refused("a plan has changed since")
    counts, outcomes = extensions[:, STEP_COUNT], extensions[:, OUTCOME]
    if (counts < 0).any() or counts.sum() != step_count:
        raise Refused("the step counts do not match the steps")
    if ((outcomes < commands.UNDER_WAY) | (outcomes > commands.ERRAND)).any():
        raise Refused("an outcome is unknown")


def _check_steps(world: WorldState, slot: int, plan: Ints, earliest: int) -> None:
    if len(plan) > 1 and plan[1, DEPART] < earliest:
        raise Refused(LATE)
    kind = world.kind_of(slot)
    fault = _fault_in(world.ground.grid(kind), grids.pace_of(kind.speed), plan)
    if fault != SOUND:
        raise Refused(FAULTS[fault])


def _check_reservations(world: WorldState, slots: Longs, plans: list[Ints]) -> None:
    """Try the whole batch on the table, and leave the table as it was."""
    table = world.reservations
    trial = [(world.body(slot), plan) for slot, plan in zip(slots, plans, strict=True)]
    for body, plan in trial:
        table.vacate(body, plan[:1])
    fits = all(table.occupy(body, plan) for body, plan in trial)
    for body, plan in trial:
        table.vacate(body, plan)
    for body, plan in trial:
        table.occupy(body, plan[:1])
    if not fits:
        raise Refused("a step needs a cell that another agent holds")


def _note_outcomes(transaction: Transaction, slots: Longs, outcomes: Ints) -> None:
    agents = transaction.world.agents
    phase, ordered = agents["phase"][slots], agents["order"][slots] != NO_ORDER
    busy = ordered & (phase != IDLE)
    transaction.make_home(slots[outcomes >= commands.SETTLED])
    for outcome, new_phase in (
        (commands.UNDER_WAY, UNPLANNED),
        (commands.SETTLED, FINISHING),
        (commands.SHORT, STUCK),
    ):
        transaction.update("phase", slots[busy & (outcomes == outcome)], new_phase)
    transaction.update("told", slots[busy & (outcomes == commands.SETTLED) & (phase == STUCK)], 0)


@entry
def _fault_in(grid: Grid, pace: float, plan: Ints) -> int:
    for row in range(1, len(plan)):
        source = plan[row - 1, Y] * grid.width + plan[row - 1, X]
        dx, dy = plan[row, X] - plan[row - 1, X], plan[row, Y] - plan[row - 1, Y]
        direction = grids.direction_of(dx, dy)
        if direction == NO_DIRECTION or not grids.may_move(grid, source, direction):
            return ILLEGAL
        target = grids.neighbour(grid, source, direction)
        if plan[row, DEPART] < plan[row - 1, ARRIVE]:
            return OVERLAPPING
        least = grids.step_ticks(pace, direction, grids.climb_cells(grid, source, target))
        if plan[row, ARRIVE] - plan[row, DEPART] < least:
            return TOO_FAST
        if (
            plan[row, Z] != grid.z[target]
            or plan[row, ARRIVE] >= FOREVER
            or plan[row, PROGRESS] < 0
        ):
            return MALFORMED
    return SOUND
