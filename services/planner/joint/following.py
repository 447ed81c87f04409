"""Where a follower makes for: the free cell nearest to its leader, on its own side."""

import math

from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.plans import X, Y
from sketchpath.services.common.jit.kernels import inlined, kernel
from sketchpath.services.common.world.clearance import keeper_of
from sketchpath.services.common.world.grid import Grid
from sketchpath.services.common.world.intervals import NOBODY, Intervals
from sketchpath.services.common.world.reservations import body_of
from sketchpath.services.planner.joint.travellers import NO_CELL
from sketchpath.services.planner.ledger import CELL, Ledger

FURTHEST_CELLS = 24  # from the leader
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
