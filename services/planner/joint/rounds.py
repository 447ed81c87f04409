"""One round of windowed Cooperative A*, for every traveller whose plan is about to run out.

A traveller's turn is the first of these that works:

1. Whoever is just ahead on its guide, and travels too, goes first.
2. It searches for its next few steps, round everyone at rest.
3. It takes over the goal of a fellow who has settled in its way, and the fellow goes on to its own.
4. It waits for one who is going the same way.
5. It pushes whoever is in its way off its guide. Of two that meet, the one nearer to a way out
   gives way.

One that has set no record for a while is marked as stalled, and is left to `stalls.py`.
"""

import math
from typing import NamedTuple

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Floats, Ints, Longs
from sketchpath.protocol.plans import ARRIVE, X, Y
from sketchpath.protocol.state import STUCK, UNPLANNED
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world.grid import Grid
from sketchpath.services.common.world.grid_search import STRAIGHT
from sketchpath.services.common.world.intervals import FOREVER, NOBODY, Intervals
from sketchpath.services.planner.guides.shortest import WayFinder, forget_flows, note_flow
from sketchpath.services.planner.joint.escorts import Escorts
from sketchpath.services.planner.joint.following import (
    gap_between,
    is_in_view,
    is_shut_out,
    place_near,
    way_nearer,
)
from sketchpath.services.planner.joint.guiding import (
    first_in_the_way,
    make_guide,
    note_record,
    rows_of,
)
from sketchpath.services.planner.joint.pushing import may_be_pushed, shift, way_out
from sketchpath.services.planner.joint.travellers import (
    AIMED_AT,
    BESIDE,
    COLUMNS,
    END,
    FIRST,
    FOLLOWING,
    GOAL,
    IS_STALLED,
    NO_CELL,
    NO_RECORD,
    ON_ARRIVAL,
    PACE,
    PUSHES,
    RECORD,
    RECORD_TICK,
    RESTING,
    RETURNING,
    ROLE,
    ROUND,
    SEEKING,
    SPARE_ROWS,
    THOUSAND,
    TRADES,
    WITHIN,
    Team,
)
from sketchpath.services.planner.ledger import (
    CELL,
    HOME,
    ORDER,
    OUTCOME,
    PHASE,
    WORK,
    Ledger,
    conclude,
    has_room,
    ready_tick,
    walk,
)
from sketchpath.services.planner.search.extension import SearchSpace, extend
from sketchpath.services.planner.search.sipp import Query

WINDOW_ROWS = 5
WINDOW_CHECKS, CHECKS_PER_ROW = 150, 30
TUBE_CELLS = 2
MOST_PUSHES_NEAR_LEADER, NEAR_LEADER_CELLS = 16, 16
MOST_WAYS_ROUND = 4  # they are counted on from there, so it pushes no more after the first
MOST_PUSHES = 8  # in one turn
TURN_STEPS = 3000  # no turn adds more, beyond its search
# In the time of so many steps without a record:
NUDGE_STEPS = 3  # it pushes even one who is going the same way
BLOCKED_STEPS = 8  # it has stalled, if it cannot move
WANDERING_STEPS = 80  # it has stalled in any case
LEAST_STEP_TICKS = 5


class Round(NamedTuple):
    number: int
    tick: int
    due_tick: int  # plans that end before this are extended
    far_rows: int  # if over WINDOW_ROWS, a search goes this far first
    budget: int
    parts: Ints
    paces: Floats  # by slot, the fastest
    leaders: Longs  # by slot
    sightings: Longs  # by slot: the cell where a follower sees the agent
    escorts: Escorts
    stack: Longs


@entry
def play_round(
    grid: Grid,
    table: Intervals,
    ledger: Ledger,
    space: SearchSpace,
    finder: WayFinder,
    team: Team,
    this: Round,
    queue: Longs,
) -> bool:
    """False if the budget or the memory ran out before all in the queue had their turns."""
    rows, stack, is_whole = team.table, this.stack, True
    for slot in range(len(rows)):
        if team.ours[slot] and rows[slot, ROLE] != RESTING:
            note_flow(grid, finder, team.pool[rows_of(team, slot)][rows[slot, BESIDE] :])
    for first in queue:
        stack[0], depth = first, int(rows[first, ROUND] != this.number)
        while depth and is_whole:
            unit_steps = (TURN_STEPS + 2 * this.far_rows) * grid.size * grid.size
            is_whole = has_room(table, ledger, unit_steps) and ledger.counts[WORK] < this.budget
            is_whole = is_whole and len(team.pool) - team.used[0] > SPARE_ROWS // 2
            if is_whole:
                before = _turn(grid, table, ledger, space, finder, team, this, stack[depth - 1])
                depth += 1 if before != NOBODY and depth < len(stack) else -1
                if before != NOBODY:
                    stack[depth - 1] = before
    forget_flows(finder)
    return is_whole


@inlined
def _turn(
    grid: Grid,
    table: Intervals,
    ledger: Ledger,
    space: SearchSpace,
    finder: WayFinder,
    team: Team,
    this: Round,
    slot: int,
) -> int:
    """Returns an agent that is to have its turn first, after which this one has another."""
    rows, now = team.table, this.tick
    is_first_try, rows[slot, ROUND] = rows[slot, ROUND] != this.number, this.number
    if rows[slot, ROLE] == RESTING or rows[slot, IS_STALLED]:
        return NOBODY
    if (
        is_first_try
        and rows[slot, ROLE] == FOLLOWING
        and not _chases(grid, table, ledger, team, this, slot)
    ):
        return NOBODY
    if not make_guide(grid, finder, ledger, team, slot):
        _stall(ledger, team, slot)
        return NOBODY
    note_record(ledger, team, slot)
    guide, pace = team.pool[rows_of(team, slot)], rows[slot, PACE] / THOUSAND
    last, row = len(guide) - 1, rows[slot, BESIDE]
    far = min(row + WINDOW_ROWS, last)
    other, place = first_in_the_way(grid, table, ledger, slot, guide, row, far)
    is_ahead = (
        other != NOBODY
        and _travels(ledger, team, other)
        and not _opposes(grid, table, ledger, team, other, slot)
    )
    if is_ahead:
        is_due = ready_tick(ledger, other) < this.due_tick + WINDOW_ROWS * pace
        if is_due and team.ours[other] and rows[other, ROUND] != this.number:
            return other
        if (
            ready_tick(ledger, other) > now + pace * (place - row)
            or ready_tick(ledger, slot) > now + pace
        ):
            far = place - 1  # it will have gone on by the time that this one is there
    has_moved = far == row and row < last
    idle_steps = (now - rows[slot, RECORD_TICK]) / max(pace, LEAST_STEP_TICKS)
    pushes, far_rows = 0, this.far_rows if is_first_try or other == NOBODY else 0
    while far > row:
        is_far = far_rows > WINDOW_ROWS
        reach = min(row + far_rows, last) if is_far else far
        checks, far_rows = WINDOW_CHECKS + CHECKS_PER_ROW * (reach - row), 0
        query = Query(
            row,
            reach,
            ready_tick(ledger, slot),
            pace,
            TUBE_CELLS + 0 * slot,
            checks,
            False,
            FOREVER + 0 * slot,
        )
        row, has_moved = extend(grid, table, ledger, space, slot, guide, query)
        rows[slot, BESIDE] = row
        if has_moved:
            break
        if is_far:
            continue
        other, place = first_in_the_way(grid, table, ledger, slot, guide, row, far)
        if other != NOBODY and _trades(ledger, team, this, slot, other, place - 1):
            return other
        reach = NOBODY
        if (
            other != NOBODY
            and pushes < MOST_PUSHES
            and (pushes or place - row <= 2 or _opposes(grid, table, ledger, team, other, slot))
        ):
            reach = _push(grid, table, ledger, space, finder, team, this, slot, other, idle_steps)
        if reach != NOBODY:
            far, pushes = min(max(far, place + reach), last), pushes + 1
        else:
            far = place - 1 if other != NOBODY else row + (far - row) // 2
    if other != NOBODY and rows[other, ROLE] >= SEEKING:
        rows[slot, RECORD_TICK] = max(rows[slot, RECORD_TICK], rows[other, RECORD_TICK])
    note_record(ledger, team, slot)
    idle_steps = (now - rows[slot, RECORD_TICK]) / max(pace, LEAST_STEP_TICKS)
    is_there = ledger.agents[CELL, slot] == rows[slot, GOAL] and rows[slot, BESIDE] == last
    patience = WANDERING_STEPS if has_moved else BLOCKED_STEPS
    if not has_moved and rows[slot, ROLE] >= SEEKING and _is_fixed(ledger, team, slot, other):
        patience = 0
    if not (is_there or idle_steps > patience):
        return NOBODY
    if rows[slot, ROLE] == FOLLOWING and _ends_shut_out(grid, ledger, team, this, slot):
        rows[slot, IS_STALLED] = 1
    elif is_there:
        _arrive(ledger, team, slot)
    elif not _gets_round(grid, table, ledger, space, finder, team, this, slot):
        _stall(ledger, team, slot)
    return NOBODY


@kernel
def _gets_round(
    grid: Grid,
    table: Intervals,
    ledger: Ledger,
    space: SearchSpace,
    finder: WayFinder,
    team: Team,
    this: Round,
    slot: int,
) -> bool:
    """A follower that is held up walks round those at rest, if that brings it nearer."""
    rows = team.table
    if rows[slot, ROLE] != FOLLOWING or ledger.agents[PHASE, this.leaders[slot]] == UNPLANNED:
        return False
    if rows[slot, PUSHES] >= MOST_PUSHES_NEAR_LEADER + MOST_WAYS_ROUND:
        return False  # its guide may lead it away again, so that would never end
    leader, within = this.leaders[slot], rows[slot, WITHIN] / THOUSAND
    size, work = ledger.bodies.sizes[leader] + 0, finder.work
    steps, is_nearest = way_nearer(
        grid, table, ledger, work, slot, this.sightings[leader], size, within
    )
    if steps:
        walk(
            grid, table, ledger, slot, work.settled[:steps], this.paces[slot], 0 * slot, space.plan
        )
        rows[slot, END], rows[slot, RECORD_TICK] = rows[slot, FIRST], ledger.last[slot, ARRIVE]
        rows[slot, PUSHES] = max(rows[slot, PUSHES], MOST_PUSHES_NEAR_LEADER) + 1
        if is_nearest:
            rows[slot, AIMED_AT] = this.sightings[leader]
            _arrive(ledger, team, slot)
    return steps > 0


@inlined
def _is_fixed(ledger: Ledger, team: Team, slot: int, other: int) -> bool:
    """Whether the other is idle, and no round will push it, since one of the two is large."""
    if other == NOBODY or team.table[other, ROLE] != RESTING:
        return False
    is_large = max(ledger.bodies.sizes[slot], ledger.bodies.sizes[other]) > 1
    return bool(is_large and ledger.agents[PHASE, other] != UNPLANNED)


@inlined
def _travels(ledger: Ledger, team: Team, slot: int) -> bool:
    role = team.table[slot, ROLE]
    return bool(role != RESTING and (role != FOLLOWING or ledger.agents[PHASE, slot] == UNPLANNED))


@kernel
def _opposes(
    grid: Grid, table: Intervals, ledger: Ledger, team: Team, other: int, slot: int
) -> bool:
    """Whether this one is the first in the other's way."""
    guide, row = team.pool[rows_of(team, other)], team.table[other, BESIDE]
    far = min(row + 2 * WINDOW_ROWS, len(guide) - 1)
    is_on_its_way = _travels(ledger, team, other) and team.ours[other]
    return (
        is_on_its_way and first_in_the_way(grid, table, ledger, other, guide, row, far)[0] == slot
    )


@kernel
def _push(
    grid: Grid,
    table: Intervals,
    ledger: Ledger,
    space: SearchSpace,
    finder: WayFinder,
    team: Team,
    this: Round,
    slot: int,
    other: int,
    idle_steps: float,
) -> int:
    """Returns how many cells the push went, or NOBODY if there was none."""
    rows, work, role = team.table, finder.work, team.table[slot, ROLE]
    if grid.size > 1 or role == RETURNING or not may_be_pushed(ledger, team, other, this.tick):
        return NOBODY
    is_head_on = _opposes(grid, table, ledger, team, other, slot)
    if _travels(ledger, team, other) and not is_head_on and idle_steps < NUDGE_STEPS:
        return NOBODY
    if role == FOLLOWING and (
        other == this.leaders[slot] or (rows[other, ROLE] == FOLLOWING and not is_head_on)
    ):
        return NOBODY
    if role == FOLLOWING and rows[slot, PUSHES] >= MOST_PUSHES_NEAR_LEADER:
        return NOBODY  # those whom it pushes go home and displace it, so that would never end
    retreat = FOREVER
    if is_head_on and rows[other, ROLE] != RETURNING and idle_steps < NUDGE_STEPS:
        cell = way_out(grid, table, ledger, team, work, other, slot, this.tick)
        retreat = FOREVER if cell == NO_CELL else work.cost[cell] + 0
    cell = way_out(grid, table, ledger, team, work, slot, other, this.tick)
    if cell == NO_CELL or work.cost[cell] > retreat:
        return NOBODY
    length = work.cost[cell] + 0
    if role == FOLLOWING:
        leader = this.leaders[slot]
        away = abs(ledger.last[slot, X] - ledger.last[leader, X])
        away = max(away, abs(ledger.last[slot, Y] - ledger.last[leader, Y]))
        rows[slot, PUSHES] += away <= NEAR_LEADER_CELLS
    shift(grid, table, ledger, team, work, this.paces, cell, space.plan)
    return int(length)


@kernel
def _trades(ledger: Ledger, team: Team, this: Round, slot: int, other: int, row: int) -> bool:
    """Target swapping, as in TSWAP: the two together have no further to go than this one had."""
    rows, agents = team.table, ledger.agents
    has_settled = (
        agents[PHASE, other] not in (UNPLANNED, STUCK)
        and agents[CELL, other] == agents[HOME, other]
    )
    is_fellow = team.ours[other] and agents[ORDER, other] == agents[ORDER, slot]
    is_free = rows[other, ROLE] == RESTING and agents[OUTCOME, other] < commands.SETTLED
    if not (rows[slot, TRADES] and has_settled and is_fellow and is_free):
        return False
    # Before it is at the gathering, one in a lane would skip a part of the stroke.
    is_far = rows[slot, RECORD] > rows[slot, WITHIN] * STRAIGHT // THOUSAND
    is_early = rows[slot, ROLE] != SEEKING and is_far
    if is_early or rows[slot, GOAL] == agents[CELL, other]:
        return False
    rows[slot, TRADES] -= 1
    for column in range(COLUMNS):
        rows[other, column] = rows[slot, column]
    rows[other, BESIDE], rows[other, ROUND] = row, 0
    rows[other, PACE] = math.ceil(this.paces[other] * THOUSAND)
    conclude(ledger, other, commands.UNDER_WAY + 0 * slot)
    rows[slot, GOAL], rows[slot, ON_ARRIVAL] = agents[CELL, other], commands.SETTLED
    rows[slot, ROLE], rows[slot, END], rows[slot, RECORD] = SEEKING, rows[slot, FIRST], NO_RECORD
    return True


@kernel
def _chases(
    grid: Grid, table: Intervals, ledger: Ledger, team: Team, this: Round, slot: int
) -> bool:
    """Give a follower a goal by its leader's present place. False if it is to stand."""
    rows, leader = team.table, this.leaders[slot]
    cell, size, within = (
        this.sightings[leader],
        ledger.bodies.sizes[leader] + 0,
        rows[slot, WITHIN] / THOUSAND,
    )
    x, y, aimed_at = cell % grid.width, cell // grid.width, rows[slot, AIMED_AT]
    gap = gap_between(ledger.last[slot, X] + 0, ledger.last[slot, Y] + 0, grid.size, x, y, size)
    is_walking = ledger.agents[PHASE, slot] == UNPLANNED
    if ledger.agents[PHASE, leader] == UNPLANNED and rows[leader, ROLE] != FOLLOWING:
        rows[slot, PUSHES] = 0
    rows[slot, PACE] = math.ceil(this.escorts.paces[slot] * THOUSAND - 1e-6)
    station = this.escorts.stations[slot]
    if station != NO_CELL and is_in_view(grid, ledger.agents[CELL, slot] + 0, station):
        rows[slot, AIMED_AT], rows[slot, RECORD] = NO_CELL, NO_RECORD
        rows[slot, RECORD_TICK] = max(this.tick, ledger.last[slot, ARRIVE])
        if station != rows[slot, GOAL]:
            rows[slot, GOAL], rows[slot, END] = station, rows[slot, FIRST]
        if not is_walking and station != ledger.agents[CELL, slot]:
            conclude(ledger, slot, commands.UNDER_WAY + 0 * slot)
        return True
    if gap <= within and grid.standable[ledger.agents[CELL, slot]]:
        rows[slot, AIMED_AT] = cell
        _arrive(ledger, team, slot)
        return False
    moved = max(abs(x - aimed_at % grid.width), abs(y - aimed_at // grid.width))
    is_news = aimed_at == NO_CELL or moved > (gap / 4 if is_walking else 0)
    if not is_news and (not is_walking or gap > 2 * WINDOW_ROWS + within):
        return bool(is_walking)
    goal = place_near(grid, table, ledger, this.parts, slot, cell, size, within)
    ledger.counts[WORK] += 5
    if is_news:
        rows[slot, AIMED_AT], rows[slot, RECORD] = cell, NO_RECORD
        rows[slot, RECORD_TICK] = max(this.tick, ledger.last[slot, ARRIVE])
    if goal == NO_CELL:
        rows[slot, IS_STALLED] = ledger.agents[PHASE, slot] != STUCK
        return False
    if goal != rows[slot, GOAL]:
        rows[slot, GOAL], rows[slot, END] = goal, rows[slot, FIRST]
    if goal != ledger.agents[CELL, slot] and not is_walking:
        conclude(ledger, slot, commands.UNDER_WAY + 0 * slot)
    return True


@kernel
def _ends_shut_out(grid: Grid, ledger: Ledger, team: Team, this: Round, slot: int) -> bool:
    """Whether a follower has walked as near as its ground allows, and that is not near enough."""
    leader, own = this.leaders[slot], ledger.agents[CELL, slot] + 0
    cell, size, width = this.sightings[leader], ledger.bodies.sizes[leader] + 0, grid.width
    gap = gap_between(own % width, own // width, grid.size, cell % width, cell // width, size)
    is_short = ledger.agents[PHASE, slot] == UNPLANNED and gap > team.table[slot, WITHIN] / THOUSAND
    return bool(is_short and is_shut_out(grid, this.parts, own, cell, size))


@kernel
def _arrive(ledger: Ledger, team: Team, slot: int) -> None:
    if team.table[slot, ROLE] != FOLLOWING:
        conclude(ledger, slot, team.table[slot, ON_ARRIVAL])
        team.table[slot, ROLE] = RESTING
    elif ledger.agents[PHASE, slot] == UNPLANNED or (
        ledger.agents[CELL, slot] != ledger.agents[HOME, slot]
    ):
        conclude(ledger, slot, commands.SETTLED + 0 * slot)
    team.table[slot, END] = team.table[slot, FIRST]


@kernel
def _stall(ledger: Ledger, team: Team, slot: int) -> None:
    """A follower that can get no nearer just stands, until its leader moves."""
    if team.table[slot, ROLE] == FOLLOWING:
        _arrive(ledger, team, slot)
    else:
        team.table[slot, IS_STALLED] = 1
