"""Where a point goes that is pushed by a stick, among walls.

It may be anywhere between the centres of cells that an agent can step between. A wall takes away
the part of its velocity that points into it. A corner that it would only clip turns it aside, and
so does a slanting wall, which on a grid is a flight of stairs.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from sketchpath.protocol.plans import Z_PER_CELL
from sketchpath.services.common.world.grid import DIRECTION_OF, SLOPE_SLOWING, Grid

Pair = tuple[float, float]

LEAST_SLIDE = 0.15  # as a share of the velocity; with less it stands at the wall
GLANCING = 0.4  # of one part of the velocity: the other is enough to take a turning
LONGEST_TREAD_CELLS = 3
MOST_MOVES = 16  # without reaching another cell's centre line
BITS = [1 << direction for direction in DIRECTION_OF.tolist()]


class Passing(NamedTuple):
    """The point is level with this cell's centre within a tick from now."""

    cell: int
    tick: int
    aim: complex  # its offset at that tick


def may_step(grid: Grid, cell: int, dx: int, dy: int) -> bool:
    return bool(int(grid.moves[cell]) & BITS[3 * dy + dx + 4])


def cell_nearest(grid: Grid, point: complex) -> int:
    x = min(max(round(point.real), 0), grid.width - 1)
    return min(max(round(point.imag), 0), len(grid.moves) // grid.width - 1) * grid.width + x


def centre_of(grid: Grid, cell: int) -> complex:
    return complex(cell % grid.width, cell // grid.width)


def slide(
    grid: Grid, start: complex, tick: float, stick: complex, speed: float
) -> Iterator[Passing]:
    """Until something stops it. `stick` and `speed` are in cells a tick."""
    cell, told, moves = cell_nearest(grid, start), -1, 0
    offset = _off_the_walls(grid, cell, start - centre_of(grid, cell))
    while (moves := moves + 1) < MOST_MOVES:
        top = speed / (float(grid.efforts[cell]) if len(grid.efforts) else 1.0)
        pushed = stick * min(top / abs(stick), 1)
        velocity = _course(grid, cell, offset, (pushed.real, pushed.imag))
        if (rate := math.hypot(*velocity)) < LEAST_SLIDE * abs(pushed):
            return
        share = min(top / (rate + SLOPE_SLOWING * _climb(grid, cell, offset, velocity)), 1)
        velocity = velocity[0] * share, velocity[1] * share
        ticks = min(map(_ticks_to_a_line, offset, velocity))
        tick += ticks
        for axis, stride in enumerate((1, grid.width)):
            offset[axis] = round(offset[axis] + ticks * velocity[axis], 7)
            if offset[axis] * _sign(velocity[axis]) >= 0.5:
                cell, offset[axis] = cell + stride * _sign(velocity[axis]), -offset[axis]
        if cell != told and offset[abs(velocity[1]) > abs(velocity[0])] == 0:
            told, moves, whole = cell, 0, math.floor(tick + 1e-4)
            yield Passing(cell, whole, complex(*offset) - (tick - whole) * complex(*velocity))


def _sign(value: float) -> int:
    return (value > 0) - (value < 0)


def _may_go(grid: Grid, cell: int, axis: int, along: int, across: int = 0) -> bool:
    return may_step(grid, cell, across, along) if axis else may_step(grid, cell, along, across)


def _ticks_to_a_line(offset: float, rate: float) -> float:
    """To the cell's centre line or its edge, along one axis."""
    if not rate:
        return math.inf
    return -offset / rate if offset * rate < 0 else (0.5 - abs(offset)) / abs(rate)


def _off_the_walls(grid: Grid, cell: int, offset: complex) -> list[float]:
    found = [min(max(round(part, 7), -0.5), 0.5) for part in (offset.real, offset.imag)]
    found = [part * _may_go(grid, cell, axis, _sign(part)) for axis, part in enumerate(found)]
    if all(found) and not may_step(grid, cell, _sign(found[0]), _sign(found[1])):
        found[abs(found[1]) < abs(found[0])] = 0.0
    return found


def _course(grid: Grid, cell: int, offset: list[float], stick: Pair) -> Pair:
    major = int(abs(stick[1]) > abs(stick[0]))
    minor, ahead, aside = 1 - major, stick[major], stick[1 - major]
    onward, side, leaning = _sign(ahead), _sign(aside), _sign(offset[minor])
    goes_on = offset[major] * ahead < 0 or _may_go(grid, cell, major, onward, leaning)
    if not (offset[minor] * aside < 0 or _may_go(grid, cell, minor, side, _sign(offset[major]))):
        aside = 0.0
    if goes_on and aside and not any(offset) and not _may_go(grid, cell, major, onward, side):
        is_a_door = not _may_go(grid, cell, major, -onward, side)
        takes_it = is_a_door and abs(aside) > GLANCING * abs(ahead)
        ahead, aside = (0.0, aside) if takes_it else (ahead, 0.0)
    elif not goes_on:
        rate, ahead = abs(ahead), 0.0
        if _may_go(grid, cell, major, onward):
            aside = -leaning * rate if leaning * aside < GLANCING * rate else aside
        elif (slope := _slope_of_wall(grid, cell, major, onward)) * aside > -GLANCING * rate:
            aside = min(max(aside + slope * rate, -rate), rate)
    return (aside, ahead) if major else (ahead, aside)


def _slope_of_wall(grid: Grid, cell: int, axis: int, onward: int) -> float:
    """How far the wall ahead recedes for each cell along it; 0 unless it is a flight of stairs."""
    forward, sideways = (grid.width, 1) if axis else (1, grid.width)
    for side in 1, -1:
        outer = inner = cell
        tread = 0
        while tread <= LONGEST_TREAD_CELLS and _may_go(grid, inner, 1 - axis, -side):
            inner, tread = inner - side * sideways, tread + 1
        while tread < LONGEST_TREAD_CELLS and _may_go(grid, outer, 1 - axis, side):
            outer, tread = outer + side * sideways, tread + 1
            if _may_go(grid, outer, axis, onward):
                goes_on = not _may_go(grid, outer + onward * forward, axis, onward)
                came_so = _may_go(grid, inner, axis, -onward) and _may_go(
                    grid, inner - onward * forward, 1 - axis, -side
                )
                if goes_on or came_so:
                    return side / tread
                break
    return 0.0


def _climb(grid: Grid, cell: int, offset: list[float], velocity: Pair) -> float:
    """Up or down, in cells a tick."""
    rise = 0.0
    for axis, stride in enumerate((1, grid.width)):
        if velocity[axis]:
            side = _sign(offset[axis]) or _sign(velocity[axis])
            rise += int(grid.z[cell + side * stride] - grid.z[cell]) * side * velocity[axis]
    return abs(rise) / Z_PER_CELL
