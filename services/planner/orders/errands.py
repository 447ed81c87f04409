"""Planning errands: a short way for one agent, added where its plan ends.

A small search without time finds a guide round everyone at rest, as near the goal as it leads.
Cooperative A* then times a way along that. Nobody has to make way, and an errand that cannot be run
ends where the agent is, so a thousand a second stay cheap.
"""

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.errands import FULL_SPEED, Errand
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.jit import heap
from sketchpath.services.common.jit.kernels import entry, inlined
from sketchpath.services.common.world.clearance import Body, keeper_of
from sketchpath.services.common.world.grid import (
    DIRECTIONS,
    NO_DIRECTION,
    STRAIGHT_DIRECTIONS,
    Grid,
    cells_at,
    direction_between,
    may_move,
    neighbour,
    pace_of,
)
from sketchpath.services.common.world.grid_search import (
    CELL_BITS,
    DIAGONAL,
    STRAIGHT,
    FloodScratch,
    note,
    octile,
    tidy,
)
from sketchpath.services.common.world.intervals import FOREVER, NOBODY, Intervals
from sketchpath.services.planner.conflicts.push_through import get_past
from sketchpath.services.planner.guides.rows import LEFT, finish, put
from sketchpath.services.planner.proposal import ProposalBuilder

REACHES_CELLS = 16, 3, 1  # of an errand by any way: in a throng, only a short one may be free
MOST_CELLS = 512  # that the search for a guide reaches
LONGEST_WAIT_TICKS = 2 * TICKS_PER_SECOND  # on an errand by any way; its giver can think again
WORK_PER_ERRAND = 200
ROUNDING_PASSES = 8
SLANT = 0.02  # of the distance from the straight line; of equal ways it chooses the straightest


def plan_errands(draft: ProposalBuilder) -> None:
    """The oldest first, until the draft is spent."""
    world = draft.world
    slots = world.slots(list(world.errands)).tolist()
    for slot, errand in zip(slots, world.errands.values(), strict=True):
        if errand.insist:
            get_past(draft, slot, cells_at(draft.grid(slot), errand.cells))
        else:
            any(_run(draft, slot, errand, reach) for reach in REACHES_CELLS)
        draft.conclude(slot, commands.ERRAND)
        if draft.is_spent:
            return


def _run(draft: ProposalBuilder, slot: int, errand: Errand, reach_cells: int) -> bool:
    """False if it would have to wait too long."""
    world, grid, start = draft.world, draft.grid(slot), int(draft.cells[slot])
    table, body, guide = world.reservations.table, world.body(slot), draft.workspace.guide
    pace = pace_of(float(world.speeds[slot]) * errand.speed / FULL_SPEED)
    passed = int(draft.progress[slot])
    if errand.exact:
        count = _chain(grid, table, body, start, errand.cells, passed, guide)
        draft.follow(slot, guide[:count], pace, radius=0)
        return True
    x, y = errand.cells[-1].tolist()
    work, goal = draft.finder.work, y * grid.width + x
    count = _fan_out(grid, table, body, work, start, goal, reach_cells, passed, guide)
    ticks = min(int(1.1 * pace * guide[0, LEFT] / STRAIGHT) + count + LONGEST_WAIT_TICKS, FOREVER)
    return count == 1 or draft.follow(slot, guide[:count], pace, radius=1, most_ticks=ticks)


@entry
def _chain(
    grid: Grid, table: Intervals, body: Body, here: int, cells: Ints, passed: int, guide: Ints
) -> int:
    """A guide through the cells, up to the first obstacle. Returns its length."""
    put(guide, 0, here % grid.width, here // grid.width, passed, 0.0, 0.0)
    count = 1
    for row in range(len(cells)):
        cell = cells[row, 1] * grid.width + cells[row, 0]
        if cell == here:
            continue
        direction = direction_between(grid, here, cell)
        if direction == NO_DIRECTION or not _is_open(grid, table, body, here, direction):
            break
        put(guide, count, cells[row, 0] + 0, cells[row, 1] + 0, passed, 0.0, 0.0)
        here, count = cell, count + 1
    finish(grid, guide[:count], ROUNDING_PASSES + 0 * count)
    return count


@entry
def _fan_out(
    grid: Grid,
    table: Intervals,
    body: Body,
    work: FloodScratch,
    start: int,
    goal: int,
    reach_cells: int,
    passed: int,
    guide: Ints,
) -> int:
    """A* towards the goal. Makes a guide to the nearest cell seen, and returns its length."""
    tidy(work)
    note(work, start, 0, NO_DIRECTION)
    heap.push(work.heap, start)
    nearest, least = start, octile(grid, start, goal)
    while not heap.is_empty(work.heap) and work.seen[0] < MOST_CELLS:
        here = heap.pop(work.heap) & (1 << CELL_BITS) - 1
        left = octile(grid, here, goal)
        if left < least:
            nearest, least = here, left
        is_there = _is_as_near_as_can_be(grid, table, body, goal, left)
        if is_there or work.cost[here] >= reach_cells * STRAIGHT:
            break
        for direction in range(DIRECTIONS):
            cell = neighbour(grid, here, direction)
            cost = work.cost[here] + (STRAIGHT if direction < STRAIGHT_DIRECTIONS else DIAGONAL)
            if _is_open(grid, table, body, here, direction) and cost < work.cost[cell]:
                note(work, cell, cost, direction)
                total = cost + octile(grid, cell, goal) + _slant(grid, start, goal, cell)
                if heap.has_room(work.heap, 1):
                    heap.push(work.heap, total << CELL_BITS | cell)
    count, cell = 1, nearest
    while cell != start:
        count, cell = count + 1, neighbour(grid, cell, work.came[cell] ^ 2)
    for row in range(count - 1, -1, -1):
        put(guide, row, nearest % grid.width, nearest // grid.width, passed, 0.0, 0.0)
        if row:
            nearest = neighbour(grid, nearest, work.came[nearest] ^ 2)
    finish(grid, guide[:count], ROUNDING_PASSES + 0 * count)
    return count


@inlined
def _slant(grid: Grid, start: int, goal: int, cell: int) -> int:
    x, y = cell % grid.width - start % grid.width, cell // grid.width - start // grid.width
    dx, dy = goal % grid.width - start % grid.width, goal // grid.width - start // grid.width
    return int(SLANT * STRAIGHT * abs(x * dy - y * dx) / max(abs(dx), abs(dy), 1) + 0.5)


@inlined
def _is_as_near_as_can_be(grid: Grid, table: Intervals, body: Body, goal: int, left: int) -> bool:
    if left == 0 or left > STRAIGHT:
        return left == 0
    return not grid.standable[goal] or keeper_of(table, body, goal) != NOBODY


@inlined
def _is_open(grid: Grid, table: Intervals, body: Body, cell: int, direction: int) -> bool:
    """Whether the step is legal, with nobody at rest on its target or on its corners."""
    if not may_move(grid, cell, direction):
        return False
    target = neighbour(grid, cell, direction)
    across = target % grid.width - cell % grid.width
    if direction >= STRAIGHT_DIRECTIONS and (
        keeper_of(table, body, cell + across) != NOBODY
        or keeper_of(table, body, target - across) != NOBODY
    ):
        return False
    return keeper_of(table, body, target) == NOBODY
