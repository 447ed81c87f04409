"""Sketch treatment (thesis 5.5): continuity, then viability, then smoothing.

The planner connects each agent to the route's start (thesis 5.10), since only it knows where their
plans end.
"""

from dataclasses import dataclass

import numpy as np

from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.protocol.limits import MAX_ROUTE_POINTS
from sketchpath.protocol.plans import X, Y
from sketchpath.protocol.values import Kind, Moves
from sketchpath.services.common.strokes.continuity import (
    SPACING_CELLS,
    arc_lengths,
    close_gaps,
    thinned,
)
from sketchpath.services.common.strokes.viability import make_viable
from sketchpath.services.common.world.grid import cells_at, cells_under
from sketchpath.services.common.world.ground import NO_PART, Ground
from sketchpath.services.sketch.smoothing import smooth

THINNEST_CELLS = 0.2
LONGEST_CELLS = MAX_ROUTE_POINTS * SPACING_CELLS / 2


class TooLong(Exception):
    """No route can be this long."""


@dataclass(frozen=True)
class Treatment:
    route: Floats
    stages: list[tuple[str, Floats]]
    ends_on_blocked_ground: bool = False


def treat(
    ground: Ground, slots: Longs, moves: Moves, drawn: Floats, lookahead_cells: float
) -> Treatment:
    """The route for these agents. A last part that they cannot reach stays as it was drawn:
    the planner reports it, and they walk it if a way opens."""
    points = thinned(drawn, THINNEST_CELLS)
    if arc_lengths(points)[-1] > LONGEST_CELLS:
        raise TooLong
    continuous, kind = close_gaps(points), Kind(moves=moves)
    stages = [("projection", points), ("continuity", continuous)]
    grid, part = ground.grid(kind), _part_of_most(ground, kind, slots)
    reachable = np.flatnonzero(ground.parts(kind)[cells_under(grid, continuous)] == part)
    if part == NO_PART or not len(reachable):
        return Treatment(continuous, stages)
    viable = make_viable(ground, kind, part, continuous, approach_end=False)
    if arc_lengths(viable.points)[-1] > LONGEST_CELLS:
        raise TooLong
    smoothed = smooth(grid, viable.points, lookahead_cells)
    stages += [("viability", viable.points), ("smoothing", smoothed)]
    tail = continuous[reachable[-1] + 1 :]
    if viable.reaches_end:
        return Treatment(smoothed, stages, ends_on_blocked_ground=len(tail) > 0)
    return Treatment(close_gaps(np.concatenate([smoothed, tail])), stages)


def _part_of_most(ground: Ground, kind: Kind, slots: Longs) -> int:
    plans = ground.state.plans
    places = plans.rows[plans.current(ground.state.tick)[slots], X : Y + 1]
    parts, counts = np.unique(
        ground.parts_of(kind, cells_at(ground.grid(kind), places)), return_counts=True
    )
    return int(parts[(counts * (parts != NO_PART)).argmax()])
