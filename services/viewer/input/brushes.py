"""The brushes under the window's camera, and scattering agents inside a loop."""

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Floats, Ints, pack_ints
from sketchpath.services.common.strokes import painting
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.viewer.render.polylines import resampled
from sketchpath.services.viewer.session import Brush, Session

CANDIDATES_EACH = 30
NOTHING_PAINTED = painting.NOTHING_PAINTED | {"scatter": "There is no free ground inside that loop"}


def painted_cells(session: Session, brush: Brush, ground: Floats) -> Ints:
    """The cells under a line of ground points that this brush would change."""
    terrain, state = session.rig.terrain, session.state
    line = ground[~np.isnan(ground[:, 0]), :2]
    assert brush != "prop"  # its presses never become ink
    if brush != "scatter":
        return painting.cells_painted(state, terrain, brush, line)
    if not len(line):
        return np.zeros((0, 2), np.int32)
    free = painting.changed_by(state, terrain, "spawn", _sample_inside(session, line))
    return _luckiest(free, session.settings.scatter_count)


def _sample_inside(session: Session, loop: Floats) -> Ints:
    """Of a huge loop only some cells, since this is worked out again as the loop is drawn."""
    from sketchpath.maps.polygons import cells_inside  # shapely is slow to import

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
    for height in (0.0, 0.9):
        shown = to_pixels(session.rig.camera, feet + np.array([0, 0, height]))
        near |= painting.rubbed(shown, state.sizes, line)
    return list(state.ids[near].tolist())


def paint_command(session: Session, brush: Brush, cells: Ints) -> commands.Command:
    if brush in ("block", "unblock"):
        return commands.Block(pack_ints(cells), closed=brush == "block")
    spawn = painting.spawn_on(cells, session.state, session.highest_id)
    session.highest_id = spawn.agents[-1].id
    kind = session.settings.kind or None
    return commands.Spawn([replace(agent, kind=kind) for agent in spawn.agents]) if kind else spawn
