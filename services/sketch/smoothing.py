"""Path smoothing (thesis 5.5.3): go straight to a point a little ahead, where the ground allows.

A shortcut may stray from the stroke by (lookahead - 1)^2 / 4 cells. At the default lookahead of 2
that is a quarter of a cell, which removes the hand's shake and keeps every drawn loop. From 4 on it
is no limit, and loops shorter than the lookahead are cut off.
"""

import math

import numpy as np

from sketchpath.protocol.arrays import Bools, Floats
from sketchpath.services.common.jit.kernels import entry, kernel
from sketchpath.services.common.strokes.continuity import (
    SLACK,
    SPACING_CELLS,
    arc_lengths,
    close_gaps,
)
from sketchpath.services.common.world.grid import NO_DIRECTION, Grid, direction_between, may_move


def smooth(grid: Grid, points: Floats, lookahead_cells: float) -> Floats:
    """The points must be walkable by an agent of one cell."""
    if len(points) < 3 or lookahead_cells <= 1:
        return points
    keep = np.zeros(len(points), np.bool_)
    _choose(grid, np.ascontiguousarray(points), arc_lengths(points), float(lookahead_cells), keep)
    return close_gaps(points[keep])


@entry
def _choose(grid: Grid, points: Floats, arc: Floats, lookahead: float, keep: Bools) -> None:
    here, tolerance = 0, (lookahead - 1) ** 2 / 4
    keep[0] = True
    while here < len(points) - 1:
        ahead = here + 1
        while ahead + 1 < len(points) and arc[ahead + 1] - arc[here] <= lookahead:
            ahead += 1
        while ahead > here + 1 and not (
            _stays_near(points, here, ahead, tolerance) and _is_clear(grid, points, here, ahead)
        ):
            ahead -= max(1, (ahead - here) // 8)
        keep[ahead], here = True, ahead


@kernel
def _stays_near(points: Floats, first: int, last: int, tolerance: float) -> bool:
    dx, dy = points[last, 0] - points[first, 0], points[last, 1] - points[first, 1]
    for index in range(first + 1, last):
        x, y = points[index, 0] - points[first, 0], points[index, 1] - points[first, 1]
        along = min(max((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-12), 0.0), 1.0)
        if math.hypot(x - along * dx, y - along * dy) > tolerance:
            return False
    return True


@kernel
def _is_clear(grid: Grid, points: Floats, first: int, last: int) -> bool:
    """At the very points that the shortcut will have, and at twice as many."""
    length = math.hypot(points[last, 0] - points[first, 0], points[last, 1] - points[first, 1])
    pieces = max(math.ceil(length / SPACING_CELLS - SLACK), 1)
    return _is_walkable(grid, points, first, last, pieces) and _is_walkable(
        grid, points, first, last, 2 * pieces
    )


@kernel
def _is_walkable(grid: Grid, points: Floats, first: int, last: int, probes: int) -> bool:
    x, y = points[first, 0], points[first, 1]
    dx, dy = points[last, 0] - x, points[last, 1] - y
    cell = _cell_at(grid, x, y)
    for probe in range(1, probes + 1):
        target = _cell_at(grid, x + dx * probe / probes, y + dy * probe / probes)
        direction = direction_between(grid, cell, target)
        if target != cell and (direction == NO_DIRECTION or not may_move(grid, cell, direction)):
            return False
        cell = target
    return True


@kernel
def _cell_at(grid: Grid, x: float, y: float) -> int:
    column = min(max(math.floor(x + 0.5), 0), grid.width - 1)
    return min(max(math.floor(y + 0.5), 0), len(grid.moves) // grid.width - 1) * grid.width + column
