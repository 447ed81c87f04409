"""Strokes that are another service's to read. Here they are only put on the ground."""

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol.arrays import Floats, pack_floats
from sketchpath.protocol.messages import Drawing, Message, Summon
from sketchpath.protocol.values import Camera
from sketchpath.services.common.tools.buttons import READERS
from sketchpath.services.sketch.situation import Situation


def hand_over(situation: Situation) -> list[Message]:
    """Nothing for a stroke without points, unless it cancels."""
    stroke = situation.stroke
    summon = Summon(READERS[stroke.tool.mode])
    bare = Drawing(stroke.sender, stroke.number, stroke.source, [], [], stroke.tool)
    bare = replace(bare, whole=stroke.whole, tick=stroke.tick, began_tick=situation.began_tick)
    if not len(situation.drawn):
        return [summon, bare] if stroke.tool.cancel else []
    points, camera = situation.beyond_edges, situation.camera
    if stroke.tool.mode == "behaviour":
        points = _out_of_the_sky(points, camera)
    seen = ~np.isnan(points[:, 0] + situation.pixels[:, 0])
    parts = np.split(np.arange(len(points)), situation.breaks)
    parts = [part[seen[part]] for part in parts if seen[part].any()]
    ground = [pack_floats(points[part]) for part in parts]
    screen = [pack_floats(situation.pixels[part]) for part in parts]
    seen_by = {"camera": camera, "yaw_degrees": camera.yaw_degrees}
    return [summon, replace(bare, ground=ground, screen=screen, **seen_by)]


def _out_of_the_sky(points: Floats, camera: Camera) -> Floats:
    """A sign is read on the screen, so none of it may be lost above the horizon."""
    known = np.flatnonzero(~np.isnan(points[:, 0]))
    if not len(known):
        return np.tile([camera.x, camera.y], (len(points), 1))
    return np.column_stack([np.interp(range(len(points)), known, axis) for axis in points[known].T])
