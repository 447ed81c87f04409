"""Where a follower makes for: the free cell nearest to its leader, on its own side."""

import math

from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.plans import X, Y
from sketchpath.services.common.jit.kernels import inlined, kernel
from sketchpath.services.common.world.clearance import keeper_of
from sketchpath.services.common.world.grid import (
    NO_DIRECTION,
    STRAIGHT_DIRECTIONS,
    Grid,
    may_move,
    neighbour,
)
from sketchpath.services.common.world.grid_search import UNREACHED, FloodScratch, note, tidy
from sketchpath.services.common.world.intervals import NOBODY, Intervals
from sketchpath.services.common.world.reservations import body_of
from sketchpath.services.planner.joint.travellers import NO_CELL
from sketchpath.services.planner.ledger import CELL, WORK, Ledger

FURTHEST_CELLS = 24  # from the leader
MOST_LOOKED_AT, WORTHWHILE_CELLS = 400, 2.0  # for a way round those at rest
NEARNESS = 8.0  # a cell nearer to the leader is worth a walk of this many cells


@inlined
def gap_between(x: float, y: float, size: int, other_x: float, other_y: float, other: int) -> float:
    """Between the nearest cells of two footprints, given their top left cells."""
    dx = max(other_x - x - size + 1, x - other_x - other + 1, 0.0)
    dy = max(other_y - y - size + 1, y - other_y - other + 1, 0.0)
    return math.sqrt(dx * dx + dy * dy)


@kernel
def is_in_view(grid: Grid, source: int, target: int) -> bool:
    """Whether one can stand all along the straight line to the target."""
    left, top = source % grid.width, source // grid.width
    dx, dy = target % grid.width - left, target // grid.width - top
    steps, is_open = max(abs(dx), abs(dy)), True
    for step in range(1, steps + 1):
        x, y = math.floor(dx * step / steps + 0.5), math.floor(dy * step / steps + 0.5)
        is_open &= grid.standable[(top + y) * grid.width + left + x]
    return is_open


@kernel
def is_shut_out(grid: Grid, parts: Ints, own: int, cell: int, size: int) -> bool:
    """Whether no way leads from the follower's cell to beside a leader of this size."""
    left, top, height = cell % grid.width, cell // grid.width, len(grid.moves) // grid.width
    for y in range(max(top - grid.size, 0), min(top + size + 1, height)):
        for x in range(max(left - grid.size, 0), min(left + size + 1, grid.width)):
            if parts[y * grid.width + x] == parts[own]:
                return False
    return True


@kernel
def place_near(
    grid: Grid,
    table: Intervals,
    ledger: Ledger,
    parts: Ints,
    slot: int,
    cell: int,
    size: int,
    within: float,
) -> int:
    """For a leader of this size on this cell. NO_CELL if the follower's ground ends far from it."""
    body, height = body_of(ledger.bodies, slot), len(grid.moves) // grid.width
    left, top, own = cell % grid.width, cell // grid.width, ledger.agents[CELL, slot] + 0
    from_x, from_y = ledger.last[slot, X], ledger.last[slot, Y]
    # The search is round the nearest point in range, since the range may be wide.
    away = max(math.sqrt((from_x - left) ** 2 + (from_y - top) ** 2), 1.0)
    share = min(max(within - 2, 0.0) / away, 1.0)
    middle_x, middle_y = left + int(share * (from_x - left)), top + int(share * (from_y - top))
    best, least, ring, last_ring = NO_CELL, math.inf, 0, FURTHEST_CELLS
    while ring <= last_ring:
        for y in range(max(middle_y - ring, 0), min(middle_y + ring + 1, height)):
            stride = 1 if abs(y - middle_y) == ring else 2 * ring
            for x in range(middle_x - ring, middle_x + ring + 1, stride):
                here = y * grid.width + x
                if not (0 <= x < grid.width and grid.standable[here]):
                    continue
                gap = gap_between(x, y, body.size, left, top, size)
                score = NEARNESS * max(gap - within, 0.0) + math.sqrt(
                    (x - from_x) ** 2 + (y - from_y) ** 2
                )
                is_reachable = parts[here] == parts[own] or not grid.standable[own]
                if (
                    score < least
                    and gap > 0
                    and is_reachable
                    and keeper_of(table, body, here) == NOBODY
                ):
                    best, least, last_ring = here, score, min(last_ring, ring + body.size + 1)
        ring += 1
    return best


@kernel
def way_nearer(
    grid: Grid,
    table: Intervals,
    ledger: Ledger,
    work: FloodScratch,
    slot: int,
    cell: int,
    size: int,
    within: float,
) -> tuple[int, bool]:
    """Straight steps round all at rest, to in range of such a leader or at least much nearer.

    Returns how many there are, and whether no way gets nearer. Their cells begin `work.settled`.
    """
    body, queue, own = body_of(ledger.bodies, slot), work.settled, ledger.agents[CELL, slot] + 0
    left, top, width = cell % grid.width, cell // grid.width, grid.width
    least = gap_between(own % width, own // width, grid.size, left, top, size) - WORTHWHILE_CELLS
    tidy(work)
    note(work, own, 0, NO_DIRECTION)
    queue[0], taken, count, best, is_in_range = own, 0, 1, own, False
    while taken < min(count, MOST_LOOKED_AT) and not is_in_range:
        here, taken = queue[taken] + 0, taken + 1
        gap = gap_between(here % width, here // width, grid.size, left, top, size)
        is_in_range = gap <= within
        if gap < least or is_in_range:
            best, least = here, gap
        for direction in range(STRAIGHT_DIRECTIONS):
            other = neighbour(grid, here, direction)
            is_new = may_move(grid, here, direction) and work.cost[other] == UNREACHED
            if is_new and grid.standable[other] and keeper_of(table, body, other) == NOBODY:
                note(work, other, work.cost[here] + 1, direction)
                queue[count], count = other, count + 1
    ledger.counts[WORK] += count // 2
    steps: int = work.cost[best] + 0
    for index in range(steps - 1, -1, -1):
        queue[index], best = best, neighbour(grid, best, work.came[best] ^ 2)
    return steps, is_in_range or taken == count
