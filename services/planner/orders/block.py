"""A group on open ground moves as one body: all take the same steps at the same ticks.

Its members then cannot meet, so nothing is searched. To let others cross, the whole block slows.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs
from sketchpath.protocol.plans import ARRIVE, DEPART, PROGRESS, X, Y, Z
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.jit.kernels import entry, kernel
from sketchpath.services.common.world import intervals
from sketchpath.services.common.world.clearance import clear_from, covered, earliest_departure
from sketchpath.services.common.world.grid import (
    Grid,
    climb_cells,
    effort_between,
    may_move,
    neighbour,
    step_ticks,
)
from sketchpath.services.common.world.intervals import NOBODY, Intervals
from sketchpath.services.common.world.reservations import body_of, enter, slot_of
from sketchpath.services.planner.guides.rows import (
    AT_X,
    AT_Y,
    OFF_X,
    OFF_Y,
    PASSED,
    bounded,
    direction_from,
    new_guide,
    put,
)
from sketchpath.services.planner.guides.tracing import next_cell
from sketchpath.services.planner.ledger import (
    CELL,
    MOST_STEPS,
    WORK_PER_STEP,
    Ledger,
    commit,
    copy_row,
)
from sketchpath.services.planner.proposal import ProposalBuilder
from sketchpath.services.planner.search.sipp import AIM_X, AIM_Y

ROUGHEST = 1.12  # the block waits for whoever climbs most; it may take this much longer for that
LONGEST_DELAY_TICKS, DELAY_STEP_TICKS = 15 * TICKS_PER_SECOND, 6
SLOWEST = 3.0  # any further delay is waited out before setting off
FEWEST_STEPS = 3  # in one batch


class Course(NamedTuple):
    """The steps that are left, from row 0 where the block stands. Cells count from there too."""

    guide: Ints
    departures: Longs  # by row, of the step that ends there
    arrivals: Longs


class MovingBlock:
    def __init__(self, grid: Grid, ids: Ints, cells: Ints, guide: Ints, ticks: Longs) -> None:
        self._cells = cells  # where its members' plans end, as far as it knows
        self._grid, self.ids, self._guide, self._ticks = grid, ids, guide, ticks

    @classmethod
    def along(
        cls, draft: ProposalBuilder, slots: Longs, shifts: Floats, passed: Ints, pace: float
    ) -> tuple["MovingBlock", bool]:
        """`shifts` is a curve from (0, 0) to whole cells. Also whether all of it is free."""
        grid, guide = draft.grid(slots[0]), new_guide(4 * len(shifts) + 4)
        guide = guide[: _rasterise(np.ascontiguousarray(shifts), passed, guide)]
        ticks = np.zeros(len(guide), np.int64)
        rows = _time_steps(grid, draft.cells[slots], guide, pace, ticks)
        return cls(
            grid, draft.world.ids[slots], draft.cells[slots], guide[:rows], ticks[:rows]
        ), rows == len(guide)

    def is_in_shape(self, draft: ProposalBuilder, slots: Longs) -> bool:
        """Its steps were checked for those cells only, and another may have pushed a member."""
        return np.array_equal(self._cells, draft.cells[slots])

    def keep_steps(self, steps: int) -> None:
        self._guide, self._ticks = self._guide[: steps + 1], self._ticks[: steps + 1]

    @property
    def steps_left(self) -> int:
        return len(self._guide) - 1

    def first_obstacle(self, draft: ProposalBuilder, slots: Longs) -> tuple[int, int]:
        """The first step that would meet another agent at rest, and that agent; else NOBODY."""
        if len(slots) == len(draft.cells):
            return self.steps_left, NOBODY
        is_member = np.zeros(len(draft.cells), np.bool_)
        is_member[slots] = True
        table = draft.world.reservations.table
        return _first_at_rest(self._grid, table, draft.ledger, slots, is_member, self._guide)

    def advance(
        self, draft: ProposalBuilder, slots: Longs, steps: int, is_brief: bool = False
    ) -> int | None:
        """Plan some of the next so many steps. Returns how many, or None if there is no gap."""
        grid, reservations = self._grid, draft.world.reservations
        most = max(MOST_STEPS // len(slots), 1)
        affordable = 0 if is_brief else (draft.budget - draft.work) // (WORK_PER_STEP * len(slots))
        wanted = min(max(affordable, FEWEST_STEPS), most)
        steps = min(steps, len(draft.workspace.space.plan) - 1)
        reservations.make_room(len(slots) * (min(steps, 2 * most) + 2) * grid.size**2)
        ticks = self._ticks[: steps + 1]
        course = Course(self._guide[: steps + 1], np.zeros_like(ticks), np.zeros_like(ticks))
        start, plan = int(draft.ready_ticks(slots).max()), draft.workspace.space.plan
        taken = _plan(
            grid,
            reservations.table,
            draft.ledger,
            slots,
            course,
            ticks,
            start,
            wanted,
            2 * most,
            plan,
        )
        if taken < 0:
            return None
        draft.conclude(slots, commands.UNDER_WAY)
        self._cells = draft.cells[slots]
        self._guide, self._ticks = self._guide[taken:].copy(), self._ticks[taken:]
        self._guide[:, AT_X : AT_Y + 1] -= self._guide[0, AT_X : AT_Y + 1].copy()
        return taken


@entry
def _rasterise(points: Floats, passed: Ints, guide: Ints) -> int:
    put(guide, 0, 0, 0, passed[0] + 0, 0.0, 0.0)
    count, point, x, y, last = 1, 1, 0, 0, len(points) - 1
    while count < len(guide) - 1:
        point, x, y, off_x, off_y = next_cell(points, point, x, y)
        if point > last:
            break
        put(guide, count, x, y, passed[point] + 0, off_x, off_y)
        count += 1
    end_x, end_y = round(points[last, 0]), round(points[last, 1])
    count += x != end_x or y != end_y
    put(guide, count - 1, end_x, end_y, passed[last] + 0, 0.0, 0.0)
    return int(count)


@entry
def _time_steps(grid: Grid, cells: Ints, guide: Ints, pace: float, ticks: Longs) -> int:
    """Returns how many rows the block can walk."""
    slowest = total = 0
    for row in range(1, len(guide)):
        direction, most, climbs = direction_from(guide, row - 1), 0.0, 0.0
        shift = guide[row - 1, AT_Y] * grid.width + guide[row - 1, AT_X]
        hardest = efforts = 0.0
        for cell in cells:
            if not may_move(grid, cell + shift, direction):
                return row
            climb = climb_cells(grid, cell + shift, neighbour(grid, cell + shift, direction))
            most, climbs = max(most, climb), climbs + climb
            effort = effort_between(grid, cell + shift, neighbour(grid, cell + shift, direction))
            hardest, efforts = max(hardest, effort), efforts + effort
        ticks[row] = step_ticks(pace * hardest, direction, most)
        slowest, total = (
            slowest + ticks[row],
            total + step_ticks(pace * efforts / len(cells), direction, climbs / len(cells)),
        )
        if slowest > ROUGHEST * total + 2 * pace:
            return row
    return len(guide)


@entry
def _first_at_rest(
    grid: Grid, table: Intervals, ledger: Ledger, slots: Longs, is_member: Bools, guide: Ints
) -> tuple[int, int]:
    for row in range(1, len(guide)):
        for slot in slots:
            body, cell = body_of(ledger.bodies, slot), ledger.agents[CELL, slot]
            for corner in range(3):
                x, y = guide[row - (corner == 1), AT_X], guide[row - (corner == 2), AT_Y]
                for part in range(grid.size * grid.size):
                    keeper = intervals.keeper(table, covered(body, cell + y * grid.width + x, part))
                    if keeper != NOBODY and not is_member[slot_of(ledger.bodies, keeper)]:
                        return row - 1, slot_of(ledger.bodies, keeper)
    return len(guide) - 1, NOBODY


@entry
def _plan(
    grid: Grid,
    table: Intervals,
    ledger: Ledger,
    slots: Longs,
    course: Course,
    ticks: Longs,
    start: int,
    wanted: int,
    most: int,
    plan: Ints,
) -> int:
    """Returns the steps taken, at least `wanted` if there are so many; negative if none fit."""
    last, is_alone = len(ticks) - 1, len(slots) == len(ledger.last)
    _enter_rests(table, ledger, slots, -1 + 0 * last)
    delay, slowed = 0, 0
    while delay <= LONGEST_DELAY_TICKS:
        _schedule(course, ticks, start, delay, slowed)
        row = last + 1 if is_alone else _first_conflict(grid, table, ledger, slots, course)
        if row > last and (is_alone or _can_rest(grid, table, ledger, slots, course, last)):
            break
        slowed = slowed if delay else min(row, last) - 1
        delay += DELAY_STEP_TICKS
    taken = min(wanted, last)
    while (
        not is_alone and taken < last and not _can_rest(grid, table, ledger, slots, course, taken)
    ):
        taken += 1
    _enter_rests(table, ledger, slots, 1 + 0 * last)
    if delay > LONGEST_DELAY_TICKS or taken > most:
        return -1
    for slot in slots:
        copy_row(ledger.last, slot, plan, 0 * slot)
        for row in range(1, taken + 1):
            x, y = plan[0, X] + course.guide[row, AT_X], plan[0, Y] + course.guide[row, AT_Y]
            cell = y * grid.width + x
            plan[row, DEPART], plan[row, ARRIVE] = course.departures[row], course.arrivals[row]
            plan[row, X], plan[row, Y], plan[row, Z] = x, y, grid.z[cell]
            plan[row, PROGRESS] = course.guide[row, PASSED]
            aim = bounded(grid, cell, course.guide[row, OFF_X] + 0, course.guide[row, OFF_Y] + 0)
            plan[row, AIM_X], plan[row, AIM_Y] = aim
        commit(table, ledger, slot, plan[: taken + 1])
    return taken


@kernel
def _enter_rests(table: Intervals, ledger: Ledger, slots: Longs, sign: int) -> None:
    for slot in slots:
        enter(table, body_of(ledger.bodies, slot), ledger.last, slot, slot + 1, sign)


@kernel
def _schedule(course: Course, ticks: Longs, start: int, delay: int, slowed: int) -> None:
    """The delay is spread over the first so many steps."""
    walking = 0
    for row in range(1, slowed + 1):
        walking += ticks[row]
    spread, walked = min(delay, int((SLOWEST - 1) * walking)), 0
    course.arrivals[0] = start + delay - spread
    for row in range(1, len(ticks)):
        walked += ticks[row]
        course.departures[row] = course.arrivals[row - 1]
        late = spread * min(walked, walking) // max(walking, 1)
        course.arrivals[row] = course.arrivals[0] + walked + late


@kernel
def _first_conflict(
    grid: Grid, table: Intervals, ledger: Ledger, slots: Longs, course: Course
) -> int:
    guide = course.guide
    for row in range(1, len(guide)):
        direction, depart = direction_from(guide, row - 1), course.departures[row]
        shift, ticks = (
            guide[row - 1, AT_Y] * grid.width + guide[row - 1, AT_X],
            course.arrivals[row] - depart,
        )
        for slot in slots:
            body, cell = body_of(ledger.bodies, slot), ledger.agents[CELL, slot] + shift
            if earliest_departure(table, body, cell, direction, ticks, depart, depart) > depart:
                return row
    return len(guide)


@kernel
def _can_rest(
    grid: Grid, table: Intervals, ledger: Ledger, slots: Longs, course: Course, row: int
) -> bool:
    shift, tick = (
        course.guide[row, AT_Y] * grid.width + course.guide[row, AT_X],
        course.arrivals[row],
    )
    for slot in slots:
        cell = ledger.agents[CELL, slot] + shift
        if row and clear_from(table, body_of(ledger.bodies, slot), cell, tick) > tick:
            return False
    return True
