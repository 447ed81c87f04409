"""The brushes under the window's camera."""

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Floats, Ints, pack_ints
from sketchpath.services.common.motion.shown import shown_positions
from sketchpath.services.common.strokes import painting
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.viewer.session import Brush, Session


def painted_cells(session: Session, brush: Brush, ground: Floats) -> Ints:
    """The cells under a line of ground points that this brush would change."""
    terrain, state = session.rig.terrain, session.state
    line = ground[~np.isnan(ground[:, 0]), :2]
    assert brush != "prop"  # its presses never become ink
    return painting.cells_painted(state, terrain, brush, line, session.settings.scatter_count)


def rubbed_agents(session: Session, pixels: Floats) -> list[int]:
    """Those near a line of pixels, by their feet or their chests."""
    state, line = session.state, pixels[~np.isnan(pixels[:, 0])]
    if not len(line):
        return []
    feet, near = shown_positions(state, session.ticks), np.zeros(len(state.ids), np.bool_)
    for height in (0.0, 0.9):
        shown = to_pixels(session.rig.camera, feet + np.array([0, 0, height]))
        near |= painting.rubbed(shown, state.sizes, line)
    return list(state.ids[near].tolist())


def paint_command(session: Session, brush: Brush, cells: Ints) -> commands.Command:
    if brush in ("block", "unblock"):
        return commands.Block(pack_ints(cells), closed=brush == "block")
    spawn = painting.spawn_on(cells, session.state, session.highest_id, session.settings.kind)
    session.highest_id = spawn.agents[-1].id
    return spawn
