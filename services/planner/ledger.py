"""The arrays of a proposal in the making, as kernels see them."""

from typing import NamedTuple

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.protocol.plans import ARRIVE, DEPART, PROGRESS, X, Y, Z
from sketchpath.protocol.state import FINISHING, IDLE, NO_ORDER, STUCK, UNPLANNED
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world.clearance import clear_from, earliest_departure
from sketchpath.services.common.world.grid import (
    Grid,
    direction_between,
    ticks_between,
)
from sketchpath.services.common.world.intervals import FOREVER, USED, Intervals
from sketchpath.services.common.world.reservations import (
    SPANS_PER_STEP,
    Footprints,
    body_of,
    enter,
)
from sketchpath.services.planner.search.sipp import AIM_X, AIM_Y, PLANNED_COLUMNS, TAG

NO_OUTCOME = -1
CELL, HOME, PHASE, ORDER, EARLIEST, OUTCOME, OLD_HOME = range(7)  # rows of `Ledger.agents`
STEPS, WORK, START = range(3)  # slots of `Ledger.counts`
# Work is counted in checks of a step against the reservations, or in what takes as long.
WORK_PER_EXTENSION, WORK_PER_STEP = 4, 2
MOST_STEPS = 200_000  # in one proposal: well within a frame of the bus


class Ledger(NamedTuple):
    """`last` and `agents` are by slot, as they will be if the proposal is accepted."""

    bodies: Footprints
    last: Ints  # planned rows
    agents: Ints
    steps: Ints  # planned rows, tagged with their slots
    counts: Longs


@inlined
def copy_row(source: Ints, row: int, target: Ints, to: int) -> None:
    for column in range(PLANNED_COLUMNS):
        target[to, column] = source[row, column]


@inlined
def ready_tick(ledger: Ledger, slot: int) -> int:
    """When the agent's next step can start."""
    return int(max(ledger.counts[START], ledger.last[slot, ARRIVE], ledger.agents[EARLIEST, slot]))


@inlined
def has_room(table: Intervals, ledger: Ledger, unit_steps: int) -> bool:
    spans = 5 * table.marks[USED] + 4 * SPANS_PER_STEP * unit_steps
    return bool(ledger.counts[STEPS] + unit_steps <= MOST_STEPS and spans <= len(table.spans))


@kernel
def commit(table: Intervals, ledger: Ledger, slot: int, plan: Ints) -> None:
    """The plan begins with the agent's last row, and fits the reservations."""
    body, count = body_of(ledger.bodies, slot), len(plan)
    enter(table, body, plan, 0 * count, 1 + 0 * count, -1 + 0 * count)
    enter(table, body, plan, 0 * count, count, 1 + 0 * count)
    for row in range(1, count):
        copy_row(plan, row, ledger.steps, ledger.counts[STEPS])
        ledger.steps[ledger.counts[STEPS], TAG] = slot
        ledger.counts[STEPS] += 1
    copy_row(plan, count - 1, ledger.last, slot)
    ledger.agents[CELL, slot] = plan[count - 1, Y] * body.width + plan[count - 1, X]
    ledger.counts[WORK] += WORK_PER_EXTENSION + WORK_PER_STEP * count
    conclude(ledger, slot, commands.ASIDE + 0 * slot)


@kernel
def conclude(ledger: Ledger, slot: int, outcome: int) -> None:
    """Say what the agent has achieved where its plan now ends."""
    agents = ledger.agents
    if outcome == commands.ASIDE and agents[OUTCOME, slot] >= commands.SETTLED:
        # An extension has one outcome, and that one would make the wrong cell its home.
        was_errand = agents[OUTCOME, slot] == commands.ERRAND
        outcome = commands.ERRAND if was_errand else commands.UNDER_WAY
        agents[HOME, slot] = agents[OLD_HOME, slot]
    if outcome != commands.ASIDE or agents[OUTCOME, slot] == NO_OUTCOME:
        agents[OUTCOME, slot] = outcome
    if outcome >= commands.SETTLED:
        agents[HOME, slot] = agents[CELL, slot]
    if outcome == commands.UNDER_WAY and agents[ORDER, slot] != NO_ORDER:
        agents[PHASE, slot] = UNPLANNED
    elif outcome in (commands.SETTLED, commands.SHORT) and agents[PHASE, slot] != IDLE:
        agents[PHASE, slot] = FINISHING if outcome == commands.SETTLED else STUCK


@kernel
def walk(
    grid: Grid,
    table: Intervals,
    ledger: Ledger,
    slot: int,
    way: Ints,
    pace: float,
    tick: int,
    plan: Ints,
) -> None:
    """Straight steps along these cells, each once all who are to pass its target have done so.

    This needs no search and cannot fail, provided that nobody rests on them.
    """
    body, source = body_of(ledger.bodies, slot), ledger.agents[CELL, slot] + 0
    copy_row(ledger.last, slot, plan, 0 * slot)
    tick = max(tick, ledger.counts[START], ledger.last[slot, ARRIVE])
    for row in range(1, len(way) + 1):
        target = way[row - 1] + 0
        direction = direction_between(grid, source, target)
        ticks = ticks_between(grid, pace, direction, source, target)
        tick = max(tick, clear_from(table, body, target, tick) - ticks)
        tick = earliest_departure(table, body, source, direction, ticks, tick, FOREVER - 1)
        plan[row, DEPART], plan[row, ARRIVE] = tick, tick + ticks
        plan[row, X], plan[row, Y] = target % grid.width, target // grid.width
        plan[row, Z], plan[row, PROGRESS] = grid.z[target], plan[0, PROGRESS]
        plan[row, AIM_X] = plan[row, AIM_Y] = 0
        source, tick = target, tick + ticks
    commit(table, ledger, slot, plan[: len(way) + 1])


@entry
def walk_along(
    grid: Grid,
    table: Intervals,
    ledger: Ledger,
    slot: int,
    way: Ints,
    pace: float,
    tick: int,
    plan: Ints,
) -> None:
    walk(grid, table, ledger, slot, way, pace, tick, plan)


@entry
def conclude_all(ledger: Ledger, slots: Longs, outcome: int) -> None:
    for slot in slots:
        conclude(ledger, slot, outcome)
