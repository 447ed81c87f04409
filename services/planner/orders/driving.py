"""Planning for driven agents: steps that keep up with the stick's line, about a second ahead.

The line is kept in the steps, as `motion/driven.py` reads it. The agent's own team steps aside
beforehand, and whoever would keep it waiting is planned again.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.protocol.changes import Driven
from sketchpath.protocol.plans import AIMS_PER_CELL, ARRIVE, DEPART, PROGRESS, Z_PER_CELL, X, Y
from sketchpath.protocol.state import FINISHING
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.motion.driven import (
    EARLY_TICKS_LIMIT,
    PAUSE_TICKS,
    Knot,
    Line,
    keeps_to_plan,
    place_of,
    progress_of_knot,
    ticks_of_knot,
)
from sketchpath.services.common.world.grid import DX, DY, SLOPE_SLOWING, Grid, footprints, pace_of
from sketchpath.services.common.world.grid_search import STRAIGHT
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.planner.conflicts.push_aside import PushAside, first_true
from sketchpath.services.planner.guides.rows import new_guide
from sketchpath.services.planner.ledger import STEPS
from sketchpath.services.planner.orders.sliding import (
    Passing,
    cell_nearest,
    centre_of,
    may_step,
    slide,
)
from sketchpath.services.planner.proposal import ProposalBuilder
from sketchpath.services.planner.search.sipp import AIM_X, AIM_Y

AHEAD_TICKS = TICKS_PER_SECOND  # time for others to step aside, and for a humanoid to duck
EXTEND_TICKS, RETRY_TICKS = 30, 4
LEAST_CELLS, MOST_CELLS, BEYOND_CELLS = 2, 96, 12  # nobody is pushed onto the line just beyond
JOINING_CELLS = 6  # a plan that has left the line joins it within so many
LONGEST_FILE = 48
LONGEST_STEP_TICKS = 16  # a step cannot be taken back, so a slow walk is quick steps with waits
FRIEND_TICKS = 2  # the longest that it waits for one of its team to pass
STRANGER_TICKS = TICKS_PER_SECOND  # it goes before any other who comes so much later
LEAST_SPEED = 0.01  # in cells a second
MOST_AIM_CELLS = 0.75
# How many steps the plan may be behind the line. With more, a cell could close between the two and
# leave the body beyond it. Each that is not free takes a share of top speed, so the plan keeps up.
FREE_LATE_STEPS, MOST_LATE_STEPS, SLOWING = 0.5, 1.75, 0.14


class DrivenStep(NamedTuple):
    cell: int
    passing: Passing | None = None  # none for one that only keeps up with the line


class Pacing(NamedTuple):
    pace: float
    step_ticks: float  # of a straight step on the ground where its plan ends
    may_be_late: bool  # the plan, on the line


class Drivers:
    def __init__(self, world: WorldState) -> None:
        self._world = world
        self._halted: dict[int, tuple[int, int, object]] = {}  # the position, tick and drive then
        self._has_cut: dict[int, int] = {}  # the tick at which each last had others' plans cut

    def wake_tick(self) -> int | None:
        return min(self._due_ticks().values(), default=None)

    def advance(self, draft: ProposalBuilder) -> bool:
        """Whether any was due."""
        world = self._world
        due = [agent for agent, tick in self._due_ticks().items() if tick <= draft.start_tick]
        self._halted = {key: value for key, value in self._halted.items() if key in world.drives}
        self._has_cut = {key: tick for key, tick in self._has_cut.items() if tick == world.tick}
        for agent, slot in zip(due, world.slots(due).tolist(), strict=True):
            drive, sequence = world.drives[agent], world.sequence
            has_halted = self._halted.get(agent, (0, 0, None))[2] == drive
            with draft.seen_by(np.array([slot])):
                since, steps = _course(draft, slot, drive, has_halted)
                if agent not in self._has_cut and (late := _late_users(draft, slot, steps)):
                    self._has_cut[agent] = world.tick  # it comes first in the next batch too
                    draft.cuts += late
                    continue
                _walk(draft, slot, steps[: _clear_way(draft, slot, steps, drive)], since)
            self._halted.pop(agent, None)
            if _is_released(drive) or _due_tick(draft.last[slot], drive) <= draft.start_tick:
                self._halted[agent] = sequence, draft.start_tick, drive
        for slot in world.slots(due).tolist():
            if draft.cells[slot] != draft.homes[slot]:
                draft.conclude(slot, commands.ERRAND)
        return bool(due)

    def _due_ticks(self) -> dict[int, int]:
        """One that could not go on tries again only when something has happened."""
        world, found = self._world, dict[int, int]()
        for agent, drive in world.drives.items():
            last = world.plans.rows[world.plans.end[world.ids.searchsorted(agent)] - 1]
            tick = _due_tick(last, drive)
            sequence, tried, then = self._halted.get(agent, (-1, 0, None))
            if _is_released(drive):
                is_there = [*map(round, drive.at)] == last[X : Y + 1].tolist()
                if is_there or world.tick > drive.tick + PAUSE_TICKS:
                    continue
            if then != drive:
                found[agent] = max(tick, 0)
            elif sequence != world.sequence:
                found[agent] = max(tick, tried + RETRY_TICKS)
        return found


def _is_released(drive: Driven) -> bool:
    return math.hypot(*drive.velocity) < LEAST_SPEED


def _due_tick(last: Ints, drive: Driven) -> int:
    sets_off, reaches = ticks_of_knot(int(last[PROGRESS]), int(last[ARRIVE]))
    if sets_off < drive.tick:  # the plan has not joined this line
        return drive.tick
    return min(reaches - EXTEND_TICKS, int(last[DEPART] - last[ARRIVE]) + reaches)


def _pacing(draft: ProposalBuilder, slot: int) -> Pacing:
    world, grid, cell = draft.world, draft.grid(slot), int(draft.cells[slot])
    pace = pace_of(float(world.speeds[slot]))
    step_ticks = pace * (float(grid.efforts[cell]) if len(grid.efforts) else 1.0)
    return Pacing(pace, step_ticks, not keeps_to_plan(world, slot))


def _course(
    draft: ProposalBuilder, slot: int, drive: Driven, has_halted: bool
) -> tuple[int, list[DrivenStep]]:
    """The tick from which the line goes on, and the steps along it."""
    world, grid, cell = draft.world, draft.grid(slot), int(draft.cells[slot])
    if _is_released(drive):
        return drive.tick, _steps_to_rest(draft, slot, complex(*drive.at))
    pacing, ready = _pacing(draft, slot), int(draft.ready_ticks(slot))
    start = Line(world, slot, drive, max(ready, drive.tick) + 1).passed
    if has_halted and start.tick < draft.start_tick:
        start = Knot(draft.start_tick, place_of(world, slot, draft.start_tick))
    if _way(grid, cell, cell_nearest(grid, start.point)) is None:
        start = Knot(ready, centre_of(grid, cell))
    stick, until = complex(*drive.velocity) / TICKS_PER_SECOND, draft.start_tick + AHEAD_TICKS
    behind = ((start.point - centre_of(grid, cell)) * abs(stick) / stick).real
    late = min(behind + (ready - start.tick) / pacing.step_ticks, MOST_LATE_STEPS)
    share = 1 - SLOWING * max(late - FREE_LATE_STEPS, 0) * pacing.may_be_late
    line = slide(grid, start.point, start.tick, stick, share / pacing.pace)
    coming = (passing for passing in line if passing.tick > start.tick)
    steps = _steps_along(grid, cell, ready, pacing, coming, until)
    if not steps and pacing.may_be_late:
        steps = _steps_to_rest(draft, slot, start.point)
    return start.tick, steps


def _steps_to_rest(draft: ProposalBuilder, slot: int, point: complex) -> list[DrivenStep]:
    """To the cell nearest to where its line has ended, if the way there is free."""
    grid = draft.grid(slot)
    way = _way(grid, int(draft.cells[slot]), cell_nearest(grid, point)) or []
    is_free = bool(way) and (draft.blockers(slot, way) == NOBODY).all()
    return [DrivenStep(each) for each in way if is_free]


def _way(grid: Grid, cell: int, target: int) -> list[int] | None:
    """The cells after this one, each nearer to a target that is close by."""
    found = list[int]()
    while cell != target and len(found) < 2 * JOINING_CELLS:
        gap = centre_of(grid, target) - centre_of(grid, cell)
        x, y = (min(max(int(part), -1), 1) for part in (gap.real, gap.imag))
        options = (x, y), (x, 0), (0, y)
        if (step := next((each for each in options if may_step(grid, cell, *each)), None)) is None:
            break
        found.append(cell := cell + step[1] * grid.width + step[0])
    return found if cell == target else None


def _toil(grid: Grid, source: int, target: int) -> float:
    """A step takes this many times the pace."""
    climb = abs(int(grid.z[target] - grid.z[source])) / Z_PER_CELL
    length = abs(centre_of(grid, target) - centre_of(grid, source)) + SLOPE_SLOWING * climb
    if not len(grid.efforts):
        return length
    return length * (float(grid.efforts[source]) + float(grid.efforts[target])) / 2


def _steps_along(
    grid: Grid, cell: int, ready: int, pacing: Pacing, line: Iterator[Passing], until: int
) -> list[DrivenStep]:
    """The plan joins the line where it can first be in time, or else where it is least late."""
    coming, here = list[Passing](), centre_of(grid, cell)
    for passing in line:
        coming.append(passing)
        if len(coming) >= MOST_CELLS or (len(coming) >= JOINING_CELLS and passing.tick >= until):
            break
    gaps = [abs(centre_of(grid, each.cell) - here) for each in coming[:JOINING_CELLS]]
    nearest, joins = int(np.argmin(gaps or [0])), list[tuple[int, int]]()
    spare_ticks = round(MOST_LATE_STEPS * pacing.step_ticks) * pacing.may_be_late
    for index, passing in list(enumerate(coming))[nearest : nearest + JOINING_CELLS]:
        if way := _way(grid, cell, passing.cell):
            pairs = zip([cell, *way], way, strict=False)
            arrives = ready + sum(math.ceil(pacing.pace * _toil(grid, *pair)) for pair in pairs)
            joins.append((max(arrives - passing.tick - spare_ticks, 0), index))
            if not joins[-1][0]:
                break
    steps, coming = list[DrivenStep](), coming[min(joins)[1] :] if joins else []
    for passing, following in zip(coming, [*coming[1:], None], strict=False):
        if following and _way(grid, cell, following.cell) == [following.cell]:
            continue  # it keeps out of the notches of a slanting wall
        if not (way := _way(grid, cell, passing.cell)):
            break
        steps += [*map(DrivenStep, way[:-1]), DrivenStep(cell := passing.cell, passing)]
        if len(steps) >= LEAST_CELLS and passing.tick >= until:
            break
    return steps


def _clear_way(draft: ProposalBuilder, slot: int, steps: list[DrivenStep], drive: Driven) -> int:
    """Returns how many of the steps are free of agents at rest."""
    grid, swept, ends = draft.grid(slot), [int(draft.cells[slot])], list[int]()
    for step in steps:
        (y, x), (to_y, to_x) = divmod(swept[-1], grid.width), divmod(step.cell, grid.width)
        swept += [y * grid.width + to_x, to_y * grid.width + x] * (x != to_x and y != to_y)
        swept.append(step.cell)
        ends.append(len(swept))
    way = np.array(swept, np.int32)
    if (draft.blockers(slot, way) == NOBODY).all():
        return len(steps)
    laps = range(1, 2 + BEYOND_CELLS // len(steps))
    beyond = np.concatenate([way + lap * (way[-1] - way[0]) for lap in laps])
    if grid.size == 1:
        _part_crowd(draft, slot, way, abs(drive.velocity[0]) >= abs(drive.velocity[1]))
    free = PushAside(draft).clear(slot, way, beyond, np.zeros_like(way))
    return sum(end <= free for end in ends)


def _part_crowd(draft: ProposalBuilder, slot: int, way: Ints, is_across: bool) -> None:
    """Those on the way move up sideways, in straight files. None cross, so all go at once."""
    grid, swept, world = draft.grid(slot), set(way.tolist()), draft.world

    may_move = draft.yielding(slot) & (world.sizes == 1)
    may_move[slot] = False
    for cell in way[draft.blockers(slot, way) != NOBODY].tolist():
        files = []
        for direction in (1, 3) if is_across else (0, 2):
            cells = [cell]
            while len(cells) < LONGEST_FILE and grid.moves[cells[-1]] >> direction & 1:
                cells.append(cells[-1] + int(DY[direction]) * grid.width + int(DX[direction]))
            keepers = draft.keepers(grid, cells)
            end = first_true((keepers == NOBODY) & [each not in swept for each in cells])
            movers = keepers[:end][keepers[:end] != NOBODY]
            if end < len(cells) and may_move[movers].all() and _are_walkers_of(draft, movers, slot):
                files.append((sum(each in swept for each in cells[:end]), end, cells[: end + 1]))
        if files:
            PushAside(draft).shift(grid, np.array(min(files)[2], np.int32))


def _are_walkers_of(draft: ProposalBuilder, others: Longs, slot: int) -> bool:
    """Whether they can take every step that this agent can."""
    world = draft.world
    own, numbers = world.kind_of(slot), set(world.agents["kind"][others].tolist())
    is_barred = bool(len(world.barred))
    kinds = (world.kind_list[number] for number in numbers)
    return all(
        kind.moves == own.moves and not (is_barred and kind.body != own.body) for kind in kinds
    )


def _walk(draft: ProposalBuilder, slot: int, steps: list[DrivenStep], since: int) -> None:
    """A step arrives with the line, or as soon after as it can. Traffic delays the line too."""
    grid, guide, last, late = draft.grid(slot), new_guide(2), draft.last[slot], 0
    pace, _, may_be_late = _pacing(draft, slot)
    for target, passing in steps:
        cell, ready = int(draft.cells[slot]), int(draft.ready_ticks(slot))
        due, toil = passing.tick + late if passing else ready, _toil(grid, cell, target)
        ticks = max(min(due - ready, LONGEST_STEP_TICKS), math.ceil(pace * toil))
        most_late = ticks + int((MOST_LATE_STEPS - 1) * (last[ARRIVE] - last[DEPART]))
        guide[0] = last[X], last[Y], STRAIGHT, 0, 0, 0
        guide[1] = target % grid.width, target // grid.width, 0, 0, 0, 0
        if not draft.follow(slot, guide, max((ticks - 0.01) / toil, pace), 0, due - ticks):
            return
        last[PROGRESS] = last[AIM_X] = last[AIM_Y] = 0
        if passing:
            early = min(max(ready + ticks - due, 0), most_late, EARLY_TICKS_LIMIT - 1) * may_be_late
            reaches = max(int(last[ARRIVE]) - early, min(since + 1, int(last[ARRIVE])))
            waits = max(reaches - due - max(due - since, 1), 0)  # a short delay only slows it
            sets_off = min(since + waits, reaches - 1)
            last[PROGRESS] = progress_of_knot(sets_off, int(last[ARRIVE]) - reaches)
            aim = np.clip([passing.aim.real, passing.aim.imag], -MOST_AIM_CELLS, MOST_AIM_CELLS)
            last[AIM_X : AIM_Y + 1] = np.rint(aim * AIMS_PER_CELL)
            late, since = late + reaches - due, reaches
        noted = [PROGRESS, AIM_X, AIM_Y]
        draft.ledger.steps[draft.ledger.counts[STEPS] - 1, noted] = last[noted]


def _late_users(draft: ProposalBuilder, slot: int, steps: list[DrivenStep]) -> list[int]:
    """The ids of those whose plans would keep it waiting. A step waits for all who are to pass."""
    grid, world, spans = draft.grid(slot), draft.world, list[tuple[int, int, int]]()
    table, due = world.reservations.table, draft.start_tick
    for cell, passing in steps:
        due = passing.tick if passing else due
        for first, count, *_ in table.blocks[footprints(grid, cell) + grid.layer].tolist():
            for since, until, owner, _ in table.spans[first : first + count].tolist():
                if until > due + FRIEND_TICKS and owner not in world.drives:
                    spans.append((owner, since, due))
    if not spans:
        return []
    owners, begins, dues = np.array(spans).T
    others = world.slots(owners)
    gives_way = draft.yielding(slot)[others] | (begins > dues + STRANGER_TICKS)
    others = others[gives_way & (draft.last[others, DEPART] > draft.start_tick)]
    # A group that has whole routes is planned again as one, and so keeps its shape.
    orders, is_planned = world.agents["order"], draft.phase == FINISHING
    fellows = is_planned & np.isin(orders, orders[others[is_planned[others]]])
    return sorted({*world.ids[others].tolist(), *world.ids[fellows].tolist()})
