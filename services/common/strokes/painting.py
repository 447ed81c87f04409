"""Painting agents and obstacles: which cells a line of ink covers, and the command for them."""

from typing import Literal

import numpy as np

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Bools, Floats, Ints, unpack_ints
from sketchpath.protocol.limits import MAX_AGENT_ID
from sketchpath.protocol.plans import X, Y
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Agent
from sketchpath.services.common.strokes.continuity import arc_lengths, resample

Brush = Literal["spawn", "scatter", "remove", "block", "unblock"]

RUBBER_PIXELS = 14.0
SPACING_CELLS, MOST_POINTS = 0.4, 100_000
CANDIDATES_EACH = 30
AROUND = np.array([(x - 1, y - 1) for x, y in np.ndindex(3, 3)])
NOTHING_PAINTED = {
    "spawn": "There is no free ground there",
    "scatter": "There is no free ground inside that loop",
    "remove": "There is no agent there",
    "block": "There is no open ground there",
    "unblock": "There is nothing to clear there",
}


def cells_painted(
    state: State, terrain: Terrain, brush: Brush, line: Floats, count: int = 0
) -> Ints:
    """The cells that this brush would change along a line of (x, y), or `count` inside it."""
    if not len(line):
        return np.zeros((0, 2), np.int32)
    if brush == "scatter":
        return _scattered(state, terrain, line, count)
    cells = np.rint(_spaced(line, SPACING_CELLS, MOST_POINTS)).astype(np.int32)
    return changed_by(state, terrain, brush, cells)


def changed_by(state: State, terrain: Terrain, brush: Brush, cells: Ints) -> Ints:
    """What a touch of this brush on each of these cells would change."""
    if brush == "unblock":  # wider, so that it is easy to hit and clears a way
        cells = (cells[:, None] + AROUND).reshape(-1, 2).astype(np.int32)
    cells = np.unique(cells[terrain.contains(*cells.T)], axis=0)
    is_open = terrain.walkable[cells[:, 1], cells[:, 0]]
    for index, (x, y) in enumerate(cells.tolist()):
        is_open[index] = not state.edits.get((x, y), not is_open[index])
    if brush == "spawn":
        is_open &= ~_among(cells, _taken_cells(state))
    return np.asarray(cells[is_open != (brush == "unblock")])


def rubbed(shown: Floats, sizes: Ints, line: Floats) -> Bools:
    """Which of the agents that are shown at these pixels are near a line of pixels."""
    near = np.zeros(len(shown), np.bool_)
    for point in _spaced(line, RUBBER_PIXELS / 2, most=400):
        near |= np.hypot(*(shown - point).T) <= RUBBER_PIXELS * sizes
    return near


def spawn_on(cells: Ints, state: State, highest_id: int, kind: str = "") -> commands.Spawn:
    """Ids follow on from the highest ever seen, so that a new agent never takes a dead one's."""
    first, count = max(highest_id, int(state.ids.max(initial=0))) + 1, len(cells)
    ids = np.arange(first, first + count)
    if first + count > MAX_AGENT_ID:
        ids = np.setdiff1d(np.arange(len(state.ids) + count), state.ids)[:count]
    rows = np.column_stack([ids, cells]).tolist()
    return commands.Spawn([Agent(agent, (x, y), kind or None) for agent, x, y in rows])


def footprints(corners: Ints, sizes: Ints) -> Ints:
    """All the cells of squares with these top left cells and sizes."""
    side = int(sizes.max(initial=1))
    parts = [corners[sizes > max(offset)] + offset for offset in np.ndindex(side, side)]
    return np.concatenate(parts).astype(np.int32)


def _scattered(state: State, terrain: Terrain, loop: Floats, count: int) -> Ints:
    """Of a huge loop only some cells are tried, since the window does this as it is drawn."""
    from sketchpath.maps.polygons import cells_inside  # shapely is slow to import

    cells = cells_inside(_spaced(loop, 1.0, most=400), terrain.width, terrain.height)
    tried = _luckiest(cells, CANDIDATES_EACH * count)
    return _luckiest(changed_by(state, terrain, "spawn", tried), count)


def _luckiest(cells: Ints, count: int) -> Ints:
    """A cell's luck never changes, so the preview stays calm while the loop grows."""
    luck = np.sin(cells @ (12.9898, 78.233)) * 43758.5453 % 1
    return np.asarray(cells[np.argsort(luck)[:count]])


def _spaced(line: Floats, spacing: float, most: int) -> Floats:
    return resample(line, min(most, int(arc_lengths(line)[-1] / spacing) + 2))


def _taken_cells(state: State) -> Ints:
    """Fenced cells, and those that an agent stands on or is still to pass."""
    rows, lengths = state.plans.since(state.tick)
    cells, sizes = rows[:, X : Y + 1], np.repeat(state.sizes, lengths)
    # A diagonal step holds its two corner cells as well.
    within_a_plan = np.ones(len(rows), np.bool_)
    within_a_plan[np.cumsum(lengths) - lengths] = False
    before = np.where(within_a_plan[:, None], np.roll(cells, 1, axis=0), cells)
    corners = [np.column_stack([a[:, 0], b[:, 1]]) for a, b in ((cells, before), (before, cells))]
    taken = [footprints(part, sizes) for part in (cells, *corners)]
    return np.concatenate([*taken, *(unpack_ints(f.cells, 2) for f in state.fences.values())])


def _among(cells: Ints, others: Ints) -> Bools:
    return np.isin(cells @ np.array([1, 2**20]), others @ np.array([1, 2**20]))
