"""The walk with which a character answers an arrow or a wave. The planner finds its steps."""

import numpy as np

from protocol.arrays import Floats, Longs
from protocol.behaviours import Animation
from protocol.errands import Errands
from protocol.limits import MAX_ERRAND_CELLS
from protocol.plans import X, Y
from services.behaviour.authoring.sight import Sight
from services.common.continuity import close_gaps
from services.common.sentence import Thing, Way

WALKING_SHARE = 0.5  # of a kind's speed


def walk(sight: Sight, subject: Thing, target: Thing | None, way: Way, gait: Animation) -> Errands:
    """Cell by cell along the sign if nothing is in the way, or else by any way to its end."""
    terrain, line = sight.state.terrain, _line(sight, subject, target, way)
    corners = (line - (sight.size(subject) - 1) / 2).clip(
        0, (terrain.width - 1, terrain.height - 1)
    )
    cells, share = _chain(corners)[:MAX_ERRAND_CELLS], WALKING_SHARE if gait == "walk" else 1.0
    if len(cells) > 1 and _is_clear(sight, subject, cells):
        return Errands.of([(subject.id, cells[1:], share)], exact=True)
    return Errands.of([(subject.id, cells[-1], share)])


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


def _is_clear(sight: Sight, subject: Thing, cells: Longs) -> bool:
    state = sight.state
    grid = sight.ground.grid(state.kinds[subject.type])
    (x, y), (next_x, next_y) = cells[:-1].T, cells[1:].T
    touched = np.concatenate([next_y, y, next_y]) * grid.width + np.concatenate([next_x, next_x, x])
    others = state.plans.last_rows()[state.ids != subject.id, X : Y + 1] @ (1, grid.width)
    is_free = grid.standable[touched].all() and not np.isin(touched, others).any()
    return bool(is_free) and subject.id not in state.errands
