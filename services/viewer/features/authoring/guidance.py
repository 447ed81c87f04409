"""What helps one through a sentence: a legend of the signs, and the stages taught so far."""

from dataclasses import dataclass

from PIL import Image

from sketchpath.protocol.state import State
from sketchpath.services.common.art import palette
from sketchpath.services.common.documents.minds import behaviours_of, summary
from sketchpath.services.common.documents.sentence import sentence_in
from sketchpath.services.common.tools.card import SIGNS
from sketchpath.services.viewer.features.authoring.panels import (
    GAP,
    TILE_WIDTH,
    cut,
    tiles_in,
)
from sketchpath.services.viewer.ui.layers import Layer, Sprite
from sketchpath.services.viewer.ui.toolbar import Box, ToolbarLayout
from sketchpath.services.viewer.ui.widgets import PANEL_ALPHA, Label, Sheet

# In design pixels.
PITCH, MARGIN, TEXT_SIZE = 30, 6, 13
MOST_LINES = 3

LEGEND_HEIGHT = PITCH * len(SIGNS) + 2 * MARGIN


@dataclass(frozen=True)
class Legend:
    def paint(self, scale: float) -> Image.Image:
        sheet = Sheet(TILE_WIDTH, LEGEND_HEIGHT, scale)
        sheet.fill(palette.PANEL, 10, PANEL_ALPHA)
        for place, (meaning, lines) in enumerate(SIGNS.items()):
            top = MARGIN + place * PITCH
            sheet.lines(lines, (10, top + 3), palette.DIM_TEXT, 1.6)
            sheet.text(meaning, (42, top + PITCH / 2), 12, palette.DIM_TEXT)
        return sheet.image


def legend_in(layout: ToolbarLayout) -> Box | None:
    """Under the palette, if there is room."""
    last, panel = list(tiles_in(layout).values())[-1], layout.right_panel
    top = last.top + last.height + 2 * GAP * layout.scale
    box = Box(last.left, top, TILE_WIDTH * layout.scale, LEGEND_HEIGHT * layout.scale)
    return box if top + box.height <= panel.top + panel.height else None


def taught_so_far(state: State) -> list[str]:
    """A line for each subject or, until there is one, for each kind with the opened behaviour."""
    sentence = sentence_in(state.documents)
    opened = [(b.kind, b.stages) for b in behaviours_of(state) if b.name == sentence.editing]
    taught = [(each.subject.type, each.stages) for each in sentence.clauses] or opened
    return [f"{kind or 'agent'}: {summary(stages)}" for kind, stages in taught if stages]


def layers_for(state: State, layout: ToolbarLayout) -> list[Layer]:
    left, right, scale = layout.left_panel, layout.right_panel, layout.scale
    legend = legend_in(layout)
    layers: list[Layer] = [Sprite(Legend(), legend.left, legend.top, scale)] if legend else []
    middle = (left.left + right.left + right.width) / 2
    room = (right.left - left.left - left.width) / scale
    for place, line in enumerate(reversed(taught_so_far(state)[-MOST_LINES:])):
        label = Label(cut(line, TEXT_SIZE, room), TEXT_SIZE, ink=palette.SELECTED)
        bottom = layout.rows[-1].box.top - (MARGIN + place * PITCH) * scale
        layers.append(Sprite(label, middle, bottom, scale, (0.5, 1.0)))
    return layers
