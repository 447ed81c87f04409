"""Going in stages, where agents that have no plan yet stand on the way or on the goals.

A route that comes back to its own group, or two groups bound for each other's places, would move
nobody. So one group first gathers part of the way along, off every route. That frees the ground,
and since plans are made long before they are walked, few agents ever wait there.
"""

import math

import numpy as np

from sketchpath.protocol.arrays import Ints
from sketchpath.services.common.strokes.viability import Viable
from sketchpath.services.common.world.grid import Grid, places_of
from sketchpath.services.common.world.grid_search import Searcher

CANDIDATES = 32
LEAST_CLEARANCE_CELLS = 2.0
MOST_COMPARED = 2000


def choose_post(
    grid: Grid,
    searcher: Searcher,
    route: Viable,
    between: tuple[int, int],
    count: int,
    unplanned: Ints,
    forbidden: Ints,
) -> int | None:
    """A point of the route with room for `count` agents, well away from the `unplanned` cells."""
    first, last = between
    if last <= first:
        return None
    points = np.unique(np.linspace(first + 1, last, CANDIDATES).astype(np.int64))
    others = places_of(grid, unplanned[:: len(unplanned) // MOST_COMPARED + 1])
    clearance = np.linalg.norm(route.points[points, None] - others, axis=2).min(axis=1)
    blob_cells = math.sqrt(count / math.pi) * grid.size + 2
    best, best_score = None, 0.0
    for index in np.argsort(-clearance, kind="stable"):
        most = min(clearance[index], 2 * blob_cells)
        if clearance[index] < LEAST_CLEARANCE_CELLS or most <= best_score:
            break
        near = searcher.flood(grid, [route.cells[points[index]]], within_cells=1.5 * blob_cells)
        room = np.isin(near, forbidden, invert=True).sum() / (count * grid.size**2)
        if (score := most * min(room, 1.0) ** 2) > best_score:
            best, best_score = int(points[index]), score
    return best
