"""Strokes that are a formation's: put on the ground here, and read by the formation service."""

import numpy as np

from protocol.arrays import pack_floats
from protocol.messages import Drawing, Message, Summon
from services.sketch.situation import Situation


def hand_over(situation: Situation) -> list[Message]:
    stroke, points = situation.stroke, situation.beyond_edges
    seen = ~np.isnan(points[:, 0] + situation.pixels[:, 0])
    parts = np.split(np.arange(len(points)), sorted(stroke.breaks))
    parts = [part[seen[part]] for part in parts if seen[part].any()]
    drawing = Drawing(
        stroke.sender,
        stroke.number,
        stroke.source,
        [pack_floats(points[part]) for part in parts],
        [pack_floats(situation.pixels[part]) for part in parts],
        stroke.tool,
        situation.camera.yaw_degrees,
        stroke.whole,
        stroke.tick,
    )
    return [Summon("formation"), drawing]
