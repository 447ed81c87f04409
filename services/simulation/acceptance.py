"""Accepting the planner's proposals: whole, and only if they are safe now.

Plans arrive late and from far away, so nothing in them is trusted. Every accepted plan ends with
its agent at rest on a cell that it keeps; a slow or dead planner causes a wait, never a collision.
"""

import numpy as np

from sketchpath.protocol import changes, commands
from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs, unpack_ints
from sketchpath.protocol.commands import AGENT, LATE, OUTCOME, REVISION, STEP_COUNT
from sketchpath.protocol.plans import ARRIVE, COLUMNS, DEPART, PROGRESS, X, Y, Z
from sketchpath.protocol.state import FINISHING, IDLE, NO_ORDER, STUCK, UNPLANNED
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.jit.kernels import entry, kernel
from sketchpath.services.common.world import grid as grids
from sketchpath.services.common.world.grid import NO_DIRECTION, Grid
from sketchpath.services.common.world.intervals import FOREVER
from sketchpath.services.common.world.reservations import Pieces
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation.traits import retry_guarded
from sketchpath.services.simulation.transaction import Refused, Transaction

SOUND, ILLEGAL, OVERLAPPING, TOO_FAST, MALFORMED, PAST = range(6)
FAULTS = {
    PAST: LATE,
    ILLEGAL: "a step crosses a wall or a fence, or is not to a neighbouring cell",
    OVERLAPPING: "a step starts before the one before it ends",
    TOO_FAST: "a step is faster than its agent",
    MALFORMED: "a step has the wrong height, or a number out of range",
}


def accept(transaction: Transaction, proposal: commands.Propose) -> None:
    world = transaction.world
    extensions, steps = unpack_ints(proposal.extensions, 4), unpack_ints(proposal.steps, COLUMNS)
    slots, cuts = world.slots(extensions[:, AGENT]), unpack_ints(proposal.cuts)
    _check_heads(world, extensions, slots, len(steps))
    if len(proposal.aims) not in (0, 2 * len(steps)):
        raise Refused("the aims do not match the steps")
    pieces = world.pieces_of(slots, extensions[:, STEP_COUNT].astype(np.int64), steps)
    _check_steps(world, pieces)
    _check_reservations(world, pieces)
    transaction.add(changes.Extended())
    _note_outcomes(transaction, slots, extensions[:, OUTCOME])
    if len(cuts):
        transaction.cut(np.unique(world.slots(cuts)))
    for report in proposal.reports:
        if report.event in ("stuck", "rerouted", "notice"):
            transaction.report(report)
    retry_guarded(transaction, slots[extensions[:, STEP_COUNT] > 0])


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


def _check_steps(world: WorldState, pieces: Pieces) -> None:
    # A step that began at once could not be cut any more, were a humanoid's poses to be missing.
    earliest, kinds = world.tick + world.ground.needs_poses(), world.agents["kind"]
    for number in set(kinds[pieces.slots].tolist()):
        kind = world.kind_list[number]
        grid, paces = world.ground.grid(kind), TICKS_PER_SECOND / world.speeds[pieces.slots]
        fault = _first_fault(grid, paces, earliest, pieces, kinds[pieces.slots] == number)
        if fault != SOUND:
            raise Refused(FAULTS[fault])


def _check_reservations(world: WorldState, pieces: Pieces) -> None:
    """Try the whole batch on the table, and leave the table as it was."""
    table = world.reservations
    table.extend(world.footprints, pieces)
    conflicts = table.conflict(world.footprints, pieces)
    table.shorten(world.footprints, pieces)
    if conflicts:
        raise Refused("a step needs a cell that another agent holds")


def _note_outcomes(transaction: Transaction, slots: Longs, outcomes: Ints) -> None:
    agents = transaction.world.agents
    phase, ordered = agents["phase"][slots], agents["order"][slots] != NO_ORDER
    busy = ordered & (phase != IDLE)
    transaction.make_home(slots[outcomes >= commands.SETTLED])
    transaction.update("phase", slots[ordered & (outcomes == commands.UNDER_WAY)], UNPLANNED)
    for outcome, new_phase in (
        (commands.SETTLED, FINISHING),
        (commands.SHORT, STUCK),
    ):
        transaction.update("phase", slots[busy & (outcomes == outcome)], new_phase)
    transaction.update("told", slots[busy & (outcomes == commands.SETTLED) & (phase == STUCK)], 0)


@entry
def _first_fault(grid: Grid, paces: Floats, earliest: int, pieces: Pieces, chosen: Bools) -> int:
    for index in range(len(chosen)):
        plan = pieces.rows[pieces.first[index] : pieces.end[index]]
        if chosen[index] and len(plan) > 1:
            fault = PAST if plan[1, DEPART] < earliest else _fault_in(grid, paces[index], plan)
            if fault != SOUND:
                return fault
    return SOUND


@kernel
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
        least = grids.ticks_between(grid, pace, direction, source, target)
        if plan[row, ARRIVE] - plan[row, DEPART] < least:
            return TOO_FAST
        if (
            plan[row, Z] != grid.z[target]
            or plan[row, ARRIVE] >= FOREVER
            or plan[row, PROGRESS] < 0
        ):
            return MALFORMED
    return SOUND
