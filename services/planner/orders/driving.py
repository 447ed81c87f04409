"""Planning for driven agents: the cells along the stick's line, about a second ahead.

The line is kept in the steps' aims, so it needs no memory. Where a wall or a guard is in its way,
the agent takes that part of the velocity which runs along it. Its own team steps aside beforehand.
"""

import math
from typing import NamedTuple

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.protocol.changes import Driven
from sketchpath.protocol.plans import AIMS_PER_CELL, ARRIVE, DEPART, X, Y
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.world.grid import DIRECTION_OF, DX, DY, Grid, pace_of
from sketchpath.services.common.world.grid_search import STRAIGHT
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.planner.conflicts.push_aside import PushAside, first_true
from sketchpath.services.planner.guides.rows import new_guide
from sketchpath.services.planner.proposal import ProposalBuilder
from sketchpath.services.planner.search.sipp import AIM_X, AIM_Y

AHEAD_TICKS = TICKS_PER_SECOND  # time for others to step aside, and for a humanoid to duck
EXTEND_TICKS, RETRY_TICKS = 30, 4
LEAST_CELLS, MOST_CELLS, BEYOND_CELLS = 2, 96, 12  # nobody is pushed onto the line just beyond
LONGEST_FILE = 48
LONGEST_STEP_TICKS = 16  # a step cannot be taken back, so a slow walk is quick steps with waits
LEAST_SPEED, LEAST_SLIDE = 0.01, 0.15  # in cells a second; and as a share of the velocity


class Stride(NamedTuple):
    dx: int
    dy: int
    aim: complex
    ticks: float  # that it takes at the stick's velocity


class Drivers:
    def __init__(self, world: WorldState) -> None:
        self._world = world
        self._halted: dict[int, tuple[int, int, object]] = {}  # the position, tick and drive then

    def wake_tick(self) -> int | None:
        return min(self._due_ticks().values(), default=None)

    def advance(self, draft: ProposalBuilder) -> bool:
        """Whether any was due."""
        world = self._world
        due = [agent for agent, tick in self._due_ticks().items() if tick <= draft.start_tick]
        self._halted = {key: value for key, value in self._halted.items() if key in world.drives}
        for agent, slot in zip(due, world.slots(due).tolist(), strict=True):
            self._halted.pop(agent, None)
            with draft.seen_by(np.array([slot])):
                _extend(draft, slot, world.drives[agent])
            if _due_tick(draft.last[slot]) <= draft.start_tick:
                self._halted[agent] = world.sequence, draft.start_tick, world.drives[agent]
        for slot in world.slots(due).tolist():
            if draft.cells[slot] != draft.homes[slot]:
                draft.conclude(slot, commands.ERRAND)
        return bool(due)

    def _due_ticks(self) -> dict[int, int]:
        """One that could not go on tries again only when something has happened."""
        world, found = self._world, dict[int, int]()
        for agent, drive in world.drives.items():
            last = world.plans.rows[world.plans.end[world.ids.searchsorted(agent)] - 1]
            tick = _due_tick(last)
            sequence, tried, then = self._halted.get(agent, (-1, 0, None))
            if math.hypot(*drive.velocity) < LEAST_SPEED:
                continue
            if then != drive:
                found[agent] = max(tick, 0)
            elif sequence != world.sequence:
                found[agent] = max(tick, tried + RETRY_TICKS)
        return found


def _due_tick(last: Ints) -> int:
    return min(int(last[ARRIVE]) - EXTEND_TICKS, int(last[DEPART]))


def _extend(draft: ProposalBuilder, slot: int, drive: Driven) -> None:
    grid, speed = draft.grid(slot), float(draft.world.speeds[slot])
    velocity, top = complex(*drive.velocity), speed / grid.least_effort
    velocity *= min(top / abs(velocity), 1) / TICKS_PER_SECOND
    aim, since = _start_of_line(draft, slot, drive.tick)
    cell, strides, tick = int(draft.cells[slot]), list[Stride](), float(draft.ready_ticks(slot))
    swept, ends = [cell], [1]
    while len(strides) < MOST_CELLS and (
        len(strides) < LEAST_CELLS or tick < draft.start_tick + AHEAD_TICKS
    ):
        if (stride := _next_stride(grid, cell, aim, velocity)) is None:
            break
        swept += [cell + stride.dx, cell + stride.dy * grid.width] * (stride.dx * stride.dy != 0)
        cell += stride.dy * grid.width + stride.dx
        aim, tick = stride.aim, tick + stride.ticks
        strides.append(stride)
        swept.append(cell)
        ends.append(len(swept))
    way = np.array(swept, np.int32)
    if (draft.blockers(slot, way) != NOBODY).any():
        beyond = np.concatenate(
            [way + laps * (way[-1] - way[0]) for laps in range(1, 2 + BEYOND_CELLS // len(strides))]
        )
        if grid.size == 1:
            _part_crowd(draft, slot, way, abs(velocity.real) >= abs(velocity.imag))
        free = PushAside(draft).clear(slot, way, beyond, np.zeros_like(way))
        strides = strides[: sum(end <= free for end in ends[1:])]
    _walk(draft, slot, strides, pace_of(speed), since)


def _start_of_line(draft: ProposalBuilder, slot: int, turned_tick: int) -> tuple[complex, float]:
    """Its offset from the plan's last cell, and its tick. After a turn it is within a step."""
    plans, last = draft.world.plans, draft.last[slot]
    aim, row = complex(last[AIM_X], last[AIM_Y]) / AIMS_PER_CELL, plans.end[slot] - 2
    if row >= plans.first[slot] and last[DEPART] <= turned_tick < last[ARRIVE]:
        before = complex(
            *(plans.rows[row, X : Y + 1] - last[X : Y + 1] + plans.aims[row] / AIMS_PER_CELL)
        )
        left = (last[ARRIVE] - turned_tick) / (last[ARRIVE] - last[DEPART])
        return aim + left * (before - aim), turned_tick
    return 0j if last[ARRIVE] + LONGEST_STEP_TICKS < draft.start_tick else aim, last[ARRIVE]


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


def _next_stride(grid: Grid, cell: int, aim: complex, velocity: complex) -> Stride | None:
    """To the next row or column that the line reaches, or else along what is in the way."""
    x, y = velocity.real, velocity.imag
    is_across = abs(x) >= abs(y)
    major, off = (x, aim.real) if is_across else (y, aim.imag)
    ticks = max(1 - off * math.copysign(1, major), 0.51) / abs(major)
    point = aim + ticks * velocity
    dx, dy = (min(max(round(part), -1), 1) for part in (point.real, point.imag))
    rest = point - complex(dx, dy)
    options = [Stride(dx, dy, complex(*np.clip([rest.real, rest.imag], -0.5, 0.5)), ticks)]
    for part, across in ((x, 1), (y, 0)) if is_across else ((y, 0), (x, 1)):
        if abs(part) >= LEAST_SLIDE * abs(velocity):
            sign = 1 if part > 0 else -1
            options.append(Stride(sign * across, sign * (1 - across), 0j, 1 / abs(part)))
    moves = int(grid.moves[cell])
    legal = (o for o in options if moves >> int(DIRECTION_OF[3 * (o.dy + 1) + o.dx + 1]) & 1)
    return next(legal, None)


def _walk(
    draft: ProposalBuilder, slot: int, strides: list[Stride], least_pace: float, due: float
) -> None:
    """Each step ends when the line gets there. What its speed delays is made up for later."""
    grid, guide, last = draft.grid(slot), new_guide(2), draft.last[slot]

    for stride in strides:
        cell, ready = int(draft.cells[slot]), int(draft.ready_ticks(slot))
        target, length = cell + stride.dy * grid.width + stride.dx, math.hypot(stride.dx, stride.dy)
        effort = float(grid.efforts[[cell, target]].mean()) if len(grid.efforts) else 1.0
        quickest = min(stride.ticks, LONGEST_STEP_TICKS)
        due = max(due + stride.ticks, ready + quickest * (1 if ready > last[ARRIVE] else 0.6))
        least = math.ceil(least_pace * length * effort)
        ticks = max(round(min(due - ready, LONGEST_STEP_TICKS * length)), least)
        (y, x), aim = divmod(cell, grid.width), stride.aim * AIMS_PER_CELL
        guide[0] = x, y, length * STRAIGHT, draft.progress[slot], last[AIM_X], last[AIM_Y]
        guide[1] = x + stride.dx, y + stride.dy, 0, draft.progress[slot], aim.real, aim.imag
        pace = max((ticks - 0.01) / length / effort, least_pace)
        if not draft.follow(slot, guide, pace, 0, round(due) - ticks):
            return
