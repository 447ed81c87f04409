"""The taut way between two cells: A* over the empty ground, then string pulling.

In a passage one cell wide, each guide that comes the other way adds to the cost, as in Guided-PIBT.
So aisles become one-way streets for as long as that pays.
"""

import math
from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Bytes, Ints
from sketchpath.services.common.jit import heap
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world.grid import (
    DIRECTIONS,
    DX,
    DY,
    NO_DIRECTION,
    SLOPE_SLOWING,
    STRAIGHT_DIRECTIONS,
    Grid,
    climb_cells,
    direction_of,
    effort_between,
    may_move,
    neighbour,
)
from sketchpath.services.common.world.grid_search import (
    CELL_BITS,
    DIAGONAL,
    SETTLED,
    SLOPE_DISLIKE,
    STRAIGHT,
    UNREACHED,
    FloodScratch,
    note,
    tidy,
)
from sketchpath.services.planner.guides.rows import (
    PASSED,
    cell_at,
    direction_from,
    finish,
    put,
)

NO_WAY = -1
CONTRAFLOW = 60  # for each guide that comes the other way through a narrow cell
MOST_COUNTED, MOST_NOTED = 5, 2**20
GREED, FAR_GREED, FAR_CELLS = 1.08, 1.3, 400  # the estimate's weight settles ties, and saves time
ROUNDING_PASSES = 6
LONGEST_STRING_CELLS = 256
CLIMB_SLACK_CELLS = 0.15


class WayFinder(NamedTuple):
    """What a search for a way reads and scribbles on."""

    work: FloodScratch
    flows: Bytes  # by cell and straight direction: the guides that enter it so
    noted: Ints  # the count, then the cells that have flows


def new_finder(work: FloodScratch) -> WayFinder:
    flows = np.zeros((len(work.cost), STRAIGHT_DIRECTIONS), np.uint8)
    return WayFinder(work, flows, np.zeros(MOST_NOTED, np.int32))


@entry
def way_between(
    grid: Grid, finder: WayFinder, source: int, target: int, passed: int, guide: Ints
) -> int:
    """Fills the guide, and returns its length. One that is too long for it ends short."""
    return whole_way(grid, finder, source, target, passed, guide)


@kernel
def whole_way(
    grid: Grid, finder: WayFinder, source: int, target: int, passed: int, guide: Ints
) -> int:
    put(guide, 0, source % grid.width, source // grid.width, passed, 0.0, 0.0)
    count = append_way(grid, finder, guide, 1 + 0 * source, target, UNREACHED + 0 * source)
    if count != NO_WAY:
        finish(grid, guide[:count], ROUNDING_PASSES + 0 * count)
    return count


@kernel
def append_way(
    grid: Grid, finder: WayFinder, guide: Ints, count: int, target: int, most: int
) -> int:
    """From the guide's last cell. Returns its new length, or NO_WAY within `most` expansions."""
    source, work = cell_at(grid, guide, count - 1), finder.work
    if not _search(grid, finder, source, target, most):
        return NO_WAY
    way, length, cell = work.settled, 1, target
    way[0] = target
    while cell != source:
        cell = neighbour(grid, cell, work.came[cell] ^ 2)
        way[length], length = cell, length + 1
    here = length - 1  # the way is listed backwards
    while here > 0 and count + LONGEST_STRING_CELLS < len(guide):
        seen, hidden = 1, min(here, LONGEST_STRING_CELLS) + 1
        while hidden - seen > 1:
            far = hidden - 1 if seen == 1 and hidden > here else (seen + hidden) >> 1
            if _is_in_sight(grid, way, here, here - far):
                seen = far
            else:
                hidden = far
        count = _append_line(grid, guide, count, way[here] + 0, way[here - seen] + 0)
        here -= seen
    return count


@kernel
def note_flow(grid: Grid, finder: WayFinder, guide: Ints) -> None:
    for row in range(1, min(len(guide), len(finder.noted) - finder.noted[0])):
        cell = cell_at(grid, guide, row)
        if _is_narrow(grid, cell) and direction_from(guide, row - 1) < STRAIGHT_DIRECTIONS:
            direction = direction_from(guide, row - 1)
            finder.flows[cell, direction] = min(finder.flows[cell, direction] + 1, MOST_COUNTED)
            finder.noted[0] += 1
            finder.noted[finder.noted[0]] = cell


@kernel
def forget_flows(finder: WayFinder) -> None:
    for index in range(1, finder.noted[0] + 1):
        for direction in range(STRAIGHT_DIRECTIONS):
            finder.flows[finder.noted[index], direction] = 0
    finder.noted[0] = 0


@inlined
def _is_narrow(grid: Grid, cell: int) -> bool:
    return bool(grid.moves[np.uint64(cell)] >> STRAIGHT_DIRECTIONS == 0)


@inlined
def _by_air(dx: int, dy: int) -> int:
    return STRAIGHT * max(abs(dx), abs(dy)) + (DIAGONAL - STRAIGHT) * min(abs(dx), abs(dy))


@kernel
def _search(grid: Grid, finder: WayFinder, source: int, target: int, most: int) -> bool:
    work, goal_x, goal_y = finder.work, target % grid.width, target // grid.width
    tidy(work)
    note(work, source, 0, NO_DIRECTION)
    heap.push(work.heap, source)
    distance = _by_air(source % grid.width - goal_x, source // grid.width - goal_y)
    greed = grid.least_effort * (FAR_GREED if distance > FAR_CELLS * STRAIGHT else GREED)
    while most > 0 and not heap.is_empty(work.heap) and heap.has_room(work.heap, DIRECTIONS):
        cell = heap.pop(work.heap) & (1 << CELL_BITS) - 1
        if cell == target:
            return True
        if work.marks[cell] & SETTLED:
            continue
        work.marks[cell], most = SETTLED, most - 1
        y = cell // grid.width
        dx, dy = cell - y * grid.width - goal_x, y - goal_y
        for direction in range(DIRECTIONS):
            other = neighbour(grid, cell, direction)
            if not may_move(grid, cell, direction) or work.marks[np.uint64(other)] & SETTLED:
                continue
            cost = work.cost[cell] + (STRAIGHT if direction < STRAIGHT_DIRECTIONS else DIAGONAL)
            cost += int(STRAIGHT * (SLOPE_SLOWING + SLOPE_DISLIKE) * climb_cells(grid, cell, other))
            if len(grid.efforts):
                cost = work.cost[cell] + int(
                    (cost - work.cost[cell]) * effort_between(grid, cell, other)
                )
            if direction < STRAIGHT_DIRECTIONS and _is_narrow(grid, other):
                cost += CONTRAFLOW * finder.flows[other, direction ^ 2]
            if cost < work.cost[np.uint64(other)]:
                note(work, other, cost, direction)
                left = int(greed * _by_air(dx + DX[direction], dy + DY[direction]))
                heap.push(work.heap, cost + left << CELL_BITS | other)
    return False


@inlined
def _along(change: int, step: int, steps: int) -> int:
    """One coordinate of Bresenham's line."""
    return math.floor(change * step / steps + 0.5)


@kernel
def _is_in_sight(grid: Grid, way: Ints, here: int, there: int) -> bool:
    """Whether a straight line can replace this part of the way, with no more climbing."""
    cell = way[here] + 0
    dx = way[there] % grid.width - cell % grid.width
    dy = way[there] // grid.width - cell // grid.width
    steps, climb, x, y = max(abs(dx), abs(dy)), 0.0, 0, 0
    for step in range(1, steps + 1):
        next_x, next_y = _along(dx, step, steps), _along(dy, step, steps)
        direction = direction_of(next_x - x, next_y - y)
        other = neighbour(grid, cell, direction)
        # A line must not lead into a narrow passage that the search went round.
        if not may_move(grid, cell, direction) or (
            here - there > steps and _is_narrow(grid, other)
        ):
            return False
        climb += climb_cells(grid, cell, other)
        cell, x, y = other, next_x, next_y
    if len(grid.efforts) and _is_slower(grid, way, here, there):
        return False
    for index in range(there, here if climb else there):
        climb -= 1.1 * climb_cells(grid, way[index] + 0, way[index + 1] + 0)
    return climb <= CLIMB_SLACK_CELLS


@kernel
def _is_slower(grid: Grid, way: Ints, here: int, there: int) -> bool:
    """Whether the straight line lies on slower ground than this part of the way."""
    cell, lost = way[here] + 0, 0.0
    dx = way[there] % grid.width - cell % grid.width
    dy = way[there] // grid.width - cell // grid.width
    steps = max(abs(dx), abs(dy))
    for step in range(1, steps + 1):
        other = way[here] + _along(dy, step, steps) * grid.width + _along(dx, step, steps)
        lost, cell = lost + _time_between(grid, cell, other), other
    for index in range(there, here):
        lost -= _time_between(grid, way[index] + 0, way[index + 1] + 0)
    return lost > 0.05 * grid.least_effort


@inlined
def _time_between(grid: Grid, source: int, target: int) -> float:
    is_straight = source % grid.width == target % grid.width or abs(source - target) == 1
    return effort_between(grid, source, target) * (1.0 if is_straight else DIAGONAL / STRAIGHT)


@kernel
def _append_line(grid: Grid, guide: Ints, count: int, source: int, target: int) -> int:
    left, top = source % grid.width, source // grid.width
    dx, dy = target % grid.width - left, target // grid.width - top
    steps, passed = max(abs(dx), abs(dy)), guide[count - 1, PASSED] + 0
    for step in range(1, steps + 1):
        x, y = _along(dx, step, steps), _along(dy, step, steps)
        share = (x * dx + y * dy) / (dx * dx + dy * dy)
        put(guide, count + step - 1, left + x, top + y, passed, share * dx - x, share * dy - y)
    return count + steps
