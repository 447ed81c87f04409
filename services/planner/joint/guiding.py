"""Keeping each traveller's guide, and its record of progress along it."""

from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.plans import ARRIVE, PROGRESS, X, Y
from sketchpath.services.common.jit.kernels import inlined, kernel
from sketchpath.services.common.world.clearance import keeper_of
from sketchpath.services.common.world.grid import DX, STRAIGHT_DIRECTIONS, Grid, may_move
from sketchpath.services.common.world.grid_search import UNREACHED
from sketchpath.services.common.world.intervals import NOBODY, Intervals
from sketchpath.services.common.world.reservations import body_of, slot_of
from sketchpath.services.planner.guides.rows import (
    GUIDE_COLUMNS,
    LEFT,
    PASSED,
    cell_at,
    direction_from,
    finish,
    put,
)
from sketchpath.services.planner.guides.shortest import (
    LONGEST_STRING_CELLS,
    NO_WAY,
    WayFinder,
    append_way,
    note_flow,
    whole_way,
)
from sketchpath.services.planner.joint.travellers import (
    BESIDE,
    END,
    FIRST,
    GOAL,
    IN_LANE,
    KEPT_ABOVE,
    RECORD,
    RECORD_TICK,
    ROLE,
    Team,
)
from sketchpath.services.planner.ledger import CELL, WORK, Ledger
from sketchpath.services.planner.search.sipp import remaining, row_beside, squared_gap

REJOIN_ROWS, LOOKOUT_ROWS, DEAR_ROWS = 2, 8, 12
CELLS_PER_WORK = 6  # that a search for a way reaches


@inlined
def rows_of(team: Team, slot: int) -> slice:
    """Of its guide, in the pool."""
    return slice(team.table[slot, FIRST], team.table[slot, END])


@kernel
def make_guide(grid: Grid, finder: WayFinder, ledger: Ledger, team: Team, slot: int) -> bool:
    """See that the agent's guide leads from its cell. False if it cannot have one.

    One who has left a lane goes back to it. Any other takes the best way from where it is.
    """
    table, old, cell = team.table, team.pool[rows_of(team, slot)], ledger.agents[CELL, slot] + 0
    x, y, new = ledger.last[slot, X] + 0, ledger.last[slot, Y] + 0, team.pool[team.used[0] :]
    is_open = False
    if len(old):
        table[slot, BESIDE] = row_beside(old, table[slot, BESIDE], x, y)
        is_open = table[slot, ROLE] == IN_LANE or _is_open(grid, old, table[slot, BESIDE])
        if is_open and squared_gap(old, table[slot, BESIDE], x, y) == 0:
            return True
    # Where ground differs in speed a long search is dear, so a long guide is kept as a lane is.
    is_dear = len(grid.efforts) > 0 and len(old) - table[slot, BESIDE] > DEAR_ROWS and is_open
    is_bent = is_open and 0 < table[slot, KEPT_ABOVE] < old[table[slot, BESIDE], LEFT]
    if len(old) and (is_dear or is_bent or table[slot, ROLE] == IN_LANE):
        rejoin = min(table[slot, BESIDE] + REJOIN_ROWS, len(old) - 1)
        if len(new) < len(old) + 2 * LONGEST_STRING_CELLS:
            return False
        put(new, 0, x, y, old[table[slot, BESIDE], PASSED] + 0, 0.0, 0.0)
        room, target = new[: len(new) - len(old)], cell_at(grid, old, rejoin)
        count = append_way(grid, finder, room, 1 + 0 * slot, target, UNREACHED + 0 * slot)
        if count == NO_WAY or cell_at(grid, new, count - 1) != target:
            return False
        for row in range(rejoin + 1, len(old)):
            for column in range(GUIDE_COLUMNS):
                new[count, column] = old[row, column]
            count += 1
        finish(grid, new[:count], 0 * count)
    else:
        passed = ledger.last[slot, PROGRESS] + 0
        count = whole_way(grid, finder, cell, table[slot, GOAL], passed, new)
        if count == NO_WAY or cell_at(grid, new, count - 1) != table[slot, GOAL]:
            return False
    ledger.counts[WORK] += (finder.work.seen[0] + 2 * count) // CELLS_PER_WORK
    table[slot, FIRST], table[slot, END] = team.used[0], team.used[0] + count
    table[slot, BESIDE] = 0
    team.used[0] += count
    note_flow(grid, finder, new[:count])
    return True


@inlined
def _is_open(grid: Grid, guide: Ints, first: int) -> bool:
    """Whether no guard has come to stand on the next rows."""
    is_open = True
    for row in range(first, min(first + LOOKOUT_ROWS, len(guide) - 1)):
        is_open &= may_move(grid, cell_at(grid, guide, row), direction_from(guide, row))
    return is_open


@inlined
def note_record(ledger: Ledger, team: Team, slot: int) -> None:
    x, y = ledger.last[slot, X] + 0, ledger.last[slot, Y] + 0
    left = remaining(team.pool[rows_of(team, slot)], team.table[slot, BESIDE], x, y)
    if left < team.table[slot, RECORD]:
        team.table[slot, RECORD] = left
        tick = max(team.table[slot, RECORD_TICK], ledger.last[slot, ARRIVE])
        team.table[slot, RECORD_TICK] = tick


@inlined
def corner_before(grid: Grid, guide: Ints, row: int) -> int:
    """A cell by which straight steps lead to this row, or the row's own if none is needed."""
    direction = direction_from(guide, row - 1)
    if direction < STRAIGHT_DIRECTIONS:
        return cell_at(grid, guide, row)
    return int(cell_at(grid, guide, row - 1) + DX[direction])


@kernel
def first_in_the_way(
    grid: Grid, table: Intervals, ledger: Ledger, slot: int, guide: Ints, first: int, far: int
) -> tuple[int, int]:
    """The first agent that rests on the rows after `first`, up to `far`, and that row."""
    body = body_of(ledger.bodies, slot)
    for row in range(first + 1, far + 1):
        keeper = keeper_of(table, body, corner_before(grid, guide, row))
        if keeper == NOBODY:
            keeper = keeper_of(table, body, cell_at(grid, guide, row))
        if keeper != NOBODY:
            return slot_of(ledger.bodies, keeper), row
    return NOBODY, far
