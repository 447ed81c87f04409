"""The walk with which a character answers an arrow or a wave. The planner times its steps."""

from itertools import pairwise

import numpy as np

from sketchpath.protocol.arrays import Floats, Ints, Longs
from sketchpath.protocol.behaviours import Animation
from sketchpath.protocol.errands import Errands
from sketchpath.protocol.limits import MAX_ERRAND_CELLS
from sketchpath.protocol.plans import X, Y
from sketchpath.services.behaviour.authoring.sight import Sight
from sketchpath.services.behaviour.engine.repertoire import WALKING_SHARE
from sketchpath.services.common.documents.sentence import Thing, Way
from sketchpath.services.common.strokes.continuity import close_gaps
from sketchpath.services.common.world.grid import Grid, cells_at, places_of
from sketchpath.services.common.world.grid_search import Searcher


def walk(sight: Sight, subject: Thing, target: Thing | None, way: Way, gait: Animation) -> Errands:
    """Cell by cell along the sign if nothing is in the way, or else round that to its end."""
    state, line = sight.state, _line(sight, subject, target, way)
    most = np.subtract((state.terrain.width, state.terrain.height), sight.size(subject))
    cells = _chain((line - (sight.size(subject) - 1) / 2).clip(0, most))
    share = WALKING_SHARE if gait == "walk" else 1.0
    if subject.id in state.errands:  # it is not known yet where that will leave it
        return Errands.of([(subject.id, cells[-1], share)])
    grid = sight.ground.grid(state.kinds[subject.type])
    if not _is_clear(grid, cells, taken := _taken(sight, subject, grid)):
        cells = _way_round(sight.ground.searcher, grid, cells, taken)
    steps = cells[1:MAX_ERRAND_CELLS]
    return Errands.of([(subject.id, steps, share)], exact=True) if len(steps) else Errands()


def _line(sight: Sight, subject: Thing, target: Thing | None, way: Way) -> Floats:
    """A pursuit ends beside its target; any other sign is walked from where the subject is."""
    here = sight.resting_place(subject)
    if way.steering != "pursuit" or target is None:
        return np.asarray(here + way.line - way.line[0])
    there, touching = sight.resting_place(target), (sight.size(subject) + sight.size(target)) / 2
    back = here - there
    return np.array([here, there + back * touching / max(np.abs(back).max(), touching)])


def _chain(line: Floats) -> Longs:
    """Neighbouring cells along the line, with a diagonal in place of each two steps round one."""
    chain: list[Longs] = []
    for cell in np.floor(close_gaps(line) + 0.5).astype(np.int64):
        if len(chain) > 1 and np.abs(cell - chain[-2]).max() <= 1:
            chain.pop()
        if not chain or (cell != chain[-1]).any():
            chain.append(cell)
    return np.array(chain)


def _taken(sight: Sight, subject: Thing, grid: Grid) -> Ints:
    """The cells on which the subject would overlap another where that comes to rest."""
    state = sight.state
    layers = np.array([sight.ground.layer(kind) for kind in state.kinds.values()])
    is_other = (layers[state.agents["kind"]] == grid.layer) & (state.ids != subject.id)
    ends = state.plans.last_rows()[:, X : Y + 1]
    found = [ends[:0]]
    for size in np.unique(state.sizes[is_other]).tolist():
        offsets = np.mgrid[1 - grid.size : size, 1 - grid.size : size].reshape(2, -1).T
        found.append((ends[is_other & (state.sizes == size), None] + offsets).reshape(-1, 2))
    places = np.concatenate(found)
    return cells_at(grid, places[(places >= 0).all(axis=1)])


def _is_clear(grid: Grid, cells: Longs, taken: Ints) -> bool:
    (x, y), (next_x, next_y) = cells[:-1].T, cells[1:].T
    touched = np.concatenate([next_y, y, next_y]) * grid.width + np.concatenate([next_x, next_x, x])
    return bool(grid.standable[touched].all()) and not np.isin(touched, taken).any()


def _way_round(searcher: Searcher, grid: Grid, cells: Longs, taken: Ints) -> Longs:
    """From the first of the cells to as near the last as can be reached."""
    start, end = cells_at(grid, cells[[0, -1]])
    reached = searcher.flood(
        grid, [start], within_cells=MAX_ERRAND_CELLS, until=[end], barred=taken, natural=True
    )
    nearest = reached[np.hypot(*(places_of(grid, reached) - cells[-1]).T).argmin()]
    way, occupied = [cells[0]], set(taken.tolist())
    for (x, y), (next_x, next_y) in pairwise(places_of(grid, searcher.trace(grid, nearest)[::-1])):
        # A diagonal needs both of its corners, so with one taken it goes by the other.
        free = [c for c in ((x, next_y), (next_x, y)) if c[1] * grid.width + c[0] not in occupied]
        way += [np.array(cell) for cell in [*(free if len(free) == 1 else []), (next_x, next_y)]]
    return np.array(way)
