"""Priority inheritance: whoever rests on a traveller's guide steps off it, pushing others in turn.

Where PIBT pushes by one cell in each round, a push here goes all the way to a cell off the guide.
So two that meet in an aisle are done with each other at once.
"""

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Floats, Ints
from sketchpath.protocol.plans import ARRIVE
from sketchpath.protocol.state import FINISHING, UNPLANNED
from sketchpath.services.common.jit.kernels import inlined, kernel
from sketchpath.services.common.world import intervals
from sketchpath.services.common.world.grid import (
    NO_DIRECTION,
    STRAIGHT_DIRECTIONS,
    Grid,
    may_move,
    neighbour,
)
from sketchpath.services.common.world.grid_search import UNREACHED, WANTED, FloodScratch, note, tidy
from sketchpath.services.common.world.intervals import NOBODY, Intervals
from sketchpath.services.common.world.reservations import slot_of
from sketchpath.services.planner.guides.rows import cell_at
from sketchpath.services.planner.joint.guiding import corner_before, rows_of
from sketchpath.services.planner.joint.travellers import BESIDE, FOLLOWING, NO_CELL, ROLE, Team
from sketchpath.services.planner.ledger import (
    CELL,
    HOME,
    OUTCOME,
    PHASE,
    WORK,
    Ledger,
    conclude,
    walk,
)

KEPT_CLEAR_ROWS = 32
MOST_LOOKED_AT = 300


@inlined
def may_be_pushed(ledger: Ledger, team: Team, slot: int, tick: int) -> bool:
    """One who is about to arrive does so first."""
    agents = ledger.agents
    is_home = agents[PHASE, slot] == FINISHING and agents[CELL, slot] == agents[HOME, slot]
    is_arriving = is_home and ledger.last[slot, ARRIVE] > tick
    return bool(team.ours[slot] and agents[OUTCOME, slot] < commands.SETTLED and not is_arriving)


@kernel
def way_out(
    grid: Grid,
    table: Intervals,
    ledger: Ledger,
    team: Team,
    work: FloodScratch,
    mover: int,
    slot: int,
    tick: int,
) -> int:
    """The nearest empty cell off the mover's guide that this agent can push through to.

    The scratch memory then holds the way there, and its length as the cell's cost.
    """
    guide, first = team.pool[rows_of(team, mover)], team.table[mover, BESIDE]
    far = min(first + KEPT_CLEAR_ROWS, len(guide) - 1)
    tidy(work)
    for row in range(first + 1, far + 1):
        work.marks[cell_at(grid, guide, row)] = work.marks[corner_before(grid, guide, row)] = WANTED
    queue, taken, count, found = work.settled, 0, 1, NO_CELL
    queue[0] = ledger.agents[CELL, slot]
    note(work, queue[0] + 0, 0, NO_DIRECTION)
    while taken < min(count, MOST_LOOKED_AT) and found == NO_CELL:
        cell, taken = queue[taken] + 0, taken + 1
        for direction in range(STRAIGHT_DIRECTIONS):
            other = neighbour(grid, cell, direction)
            if not may_move(grid, cell, direction) or work.cost[other] != UNREACHED:
                continue
            keeper = intervals.keeper(table, grid.layer + other)
            if keeper != NOBODY:
                keeper = slot_of(ledger.bodies, keeper)
                if keeper == mover or not may_be_pushed(ledger, team, keeper, tick):
                    continue
            note(work, other, work.cost[cell] + 1, direction)
            queue[count], count = other, count + 1
            if keeper == NOBODY and not work.marks[other] and grid.standable[other]:
                found = other
                break
    for row in range(first + 1, far + 1):
        work.marks[cell_at(grid, guide, row)] = work.marks[corner_before(grid, guide, row)] = 0
    ledger.counts[WORK] += count // 2
    return found


@kernel
def shift(
    grid: Grid,
    table: Intervals,
    ledger: Ledger,
    team: Team,
    work: FloodScratch,
    paces: Floats,
    cell: int,
    plan: Ints,
) -> None:
    """Each agent on the way that `way_out` found moves up to where the next one stood."""
    way, end = work.settled, work.cost[cell] + 1
    for index in range(end - 1, -1, -1):
        way[index] = cell
        if index:
            cell = neighbour(grid, cell, work.came[cell] ^ 2)
    for index in range(end - 2, -1, -1):
        keeper = intervals.keeper(table, grid.layer + way[index])
        if keeper != NOBODY:
            slot = slot_of(ledger.bodies, keeper)
            walk(grid, table, ledger, slot, way[index + 1 : end], paces[slot], 0 * slot, plan)
            has_goal = (
                ledger.agents[PHASE, slot] == UNPLANNED or team.table[slot, ROLE] == FOLLOWING
            )
            conclude(ledger, slot, commands.UNDER_WAY if has_goal else commands.ASIDE + 0 * slot)
            end = index + 1
