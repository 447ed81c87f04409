"""Name labels that stay by their figures, and cover neither a figure nor each other."""

import numpy as np

from sketchpath.protocol.arrays import Floats
from sketchpath.services.common.art import palette
from sketchpath.services.viewer.ui.layers import Layer, Sprite, segments
from sketchpath.services.viewer.ui.widgets import Label, text_width

GAP_PIXELS, LEAST_HALF_WIDTH_PIXELS = 3.0, 4.0
# As (right, down), from the figure; the nearer and more natural places come first.
SIDES = (0, -1), (-1, 0), (1, 0), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1)
REACHES_PIXELS = 0.0, 22.0, 44.0


def name_layers(labels: list[Label], heads: Floats, feet: Floats, size: Floats) -> list[Layer]:
    """The first figures have the labels. One that finds no room near its figure is left out."""
    middles, heights = (heads + feet) / 2, np.abs(heads - feet)[:, 1]
    halves = np.column_stack([heights / 3, heights / 2]).clip(LEAST_HALF_WIDTH_PIXELS)
    boxes, sides = np.hstack([middles, halves]), np.array(SIDES)
    sprites, lines = list[Layer](), list[Floats]()
    for label, middle, own in zip(labels, middles, halves, strict=False):
        if not ((middle >= 0) & (middle < size)).all():
            continue
        half = (
            np.array([text_width(label.text, label.size, 1) + 1.8 * label.size, 2.1 * label.size])
            / 2
        )
        places = np.concatenate(
            [middle + sides * (own + half + GAP_PIXELS + r) for r in REACHES_PIXELS]
        )
        near = boxes[(np.abs(boxes[:, :2] - middle) < 2 * half + 8 * REACHES_PIXELS[1]).all(axis=1)]
        covers = (
            (np.abs(places[:, None] - near[:, :2]) < near[:, 2:] + half).all(axis=2).any(axis=1)
        )
        free = np.flatnonzero(~covers & ((places >= half) & (places <= size - half)).all(axis=1))
        if len(free):
            place = places[free[0]]
            boxes = np.vstack([boxes, np.r_[place, half]])
            sprites.append(Sprite(label, place[0], place[1], 1.0, (0.5, 0.5)))
            lines.append(np.r_[place.clip(middle - own, middle + own), place])
    ends = np.array(lines).reshape(-1, 4)
    return [segments(ends[:, :2], ends[:, 2:], 0.7, palette.PANEL), *sprites]
