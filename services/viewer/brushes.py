"""Painting agents and obstacles: which cells a line of ink covers, and the command for them."""

import numpy as np

from protocol import commands
from protocol.arrays import Bools, Floats, Ints, pack_ints, unpack_ints
from protocol.limits import MAX_AGENT_ID
from protocol.plans import X, Y
from protocol.state import State
from protocol.values import Agent
from services.common.camera import to_pixels
from services.viewer.polylines import resampled
from services.viewer.session import Brush, Session

RUBBER_PIXELS = 14.0
CANDIDATES_EACH = 30
AROUND = np.array([(x - 1, y - 1) for x, y in np.ndindex(3, 3)])
NOTHING_PAINTED = {
    "spawn": "There is no free ground there",
    "scatter": "There is no free ground inside that loop",
    "remove": "There is no agent there",
    "block": "There is no open ground there",
    "unblock": "There is nothing to clear there",
}


def painted_cells(session: Session, brush: Brush, ground: Floats) -> Ints:
    """The cells under a line of ground points that this brush would change."""
    terrain, state = session.rig.terrain, session.state
    line = ground[~np.isnan(ground[:, 0]), :2]
    if not len(line):
        return np.zeros((0, 2), np.int32)
    cells = np.rint(resampled(line, 0.4, most=100_000)).astype(np.int32)
    if brush == "scatter":
        cells = _sample_inside(session, line)
    if brush == "unblock":  # wider, so that it is easy to hit and clears a way
        cells = (cells[:, None] + AROUND).reshape(-1, 2).astype(np.int32)
    cells = np.unique(cells[terrain.contains(*cells.T)], axis=0)
    is_open = terrain.walkable[cells[:, 1], cells[:, 0]]
    for index, (x, y) in enumerate(cells.tolist()):
        is_open[index] = not state.edits.get((x, y), not is_open[index])
    if brush in ("spawn", "scatter"):
        is_open &= ~_among(cells, _taken_cells(state))
    if brush == "scatter":
        return _luckiest(cells[is_open], session.settings.scatter_count)
    return np.asarray(cells[is_open != (brush == "unblock")])


def _sample_inside(session: Session, loop: Floats) -> Ints:
    """Of a huge loop only some cells, since this is worked out again as the loop is drawn."""
    from maps.loops import cells_inside  # shapely is slow to import

    terrain = session.rig.terrain
    cells = cells_inside(resampled(loop, 1.0, most=400), terrain.width, terrain.height)
    return _luckiest(cells, CANDIDATES_EACH * session.settings.scatter_count)


def _luckiest(cells: Ints, count: int) -> Ints:
    """A cell's luck never changes, so the preview stays calm while the loop grows."""
    luck = np.sin(cells @ (12.9898, 78.233)) * 43758.5453 % 1
    return np.asarray(cells[np.argsort(luck)[:count]])


def rubbed_agents(session: Session, pixels: Floats) -> list[int]:
    """Those near a line of pixels, by their feet or their chests."""
    state, line = session.state, pixels[~np.isnan(pixels[:, 0])]
    if not len(line):
        return []
    feet, near = state.positions(session.ticks), np.zeros(len(state.ids), np.bool_)
    reach = RUBBER_PIXELS * state.sizes
    for height in (0.0, 0.9):
        shown = to_pixels(session.rig.camera, feet + np.array([0, 0, height]))
        for point in resampled(line, RUBBER_PIXELS / 2, most=400):
            near |= np.hypot(*(shown - point).T) <= reach
    return list(state.ids[near].tolist())


def paint_command(session: Session, brush: Brush, cells: Ints) -> commands.Command:
    if brush in ("block", "unblock"):
        return commands.Block(pack_ints(cells), closed=brush == "block")
    ids = _new_ids(session, len(cells))
    return commands.Spawn([Agent(n, (x, y)) for n, (x, y) in zip(ids, cells.tolist(), strict=True)])


def _new_ids(session: Session, count: int) -> list[int]:
    living = session.state.ids
    first = max(session.highest_id, int(living.max(initial=0))) + 1
    if first + count > MAX_AGENT_ID:
        return list(np.setdiff1d(np.arange(len(living) + count), living)[:count].tolist())
    session.highest_id = first + count - 1
    return list(range(first, first + count))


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


def footprints(corners: Ints, sizes: Ints) -> Ints:
    """All the cells of squares with these top left cells and sizes."""
    side = int(sizes.max(initial=1))
    parts = [corners[sizes > max(offset)] + offset for offset in np.ndindex(side, side)]
    return np.concatenate(parts).astype(np.int32)


def _among(cells: Ints, others: Ints) -> Bools:
    return np.isin(cells @ np.array([1, 2**20]), others @ np.array([1, 2**20]))
