"""The question whether to open the unsaved work of an earlier run, answered with a tap."""

from dataclasses import dataclass

from PIL import Image

from sketchpath.protocol.messages import Reply
from sketchpath.services.common.art import palette
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.ui.layers import Layer, Sprite
from sketchpath.services.viewer.ui.toolbar import Box, ToolbarLayout
from sketchpath.services.viewer.ui.widgets import Label, Sheet

WIDTH, HEIGHT, GAP, LIFT = 150, 52, 12, 44  # in design pixels; it is lifted over a button's tip


@dataclass(frozen=True)
class Choice:
    text: str
    ground: palette.Colour
    ink: palette.Colour

    def paint(self, scale: float) -> Image.Image:
        sheet = Sheet(WIDTH, HEIGHT, scale)
        sheet.fill(self.ground, 12)
        sheet.text(self.text, (WIDTH / 2, HEIGHT / 2), 18, self.ink, "mm")
        return sheet.image


CHOICES = {
    True: Choice("Open it", palette.SELECTED, palette.PANEL),
    False: Choice("No, thanks", palette.BUTTON, palette.TEXT),
}


def boxes_in(layout: ToolbarLayout) -> dict[bool, Box]:
    """Of the buttons, by whether they take the work up."""
    row, scale = layout.rows[-1].box, layout.scale
    top = row.top - (LIFT + HEIGHT) * scale
    return {
        take: Box(row.centre[0] + left * scale, top, WIDTH * scale, HEIGHT * scale)
        for take, left in ((True, -WIDTH - GAP / 2), (False, GAP / 2))
    }


def press(session: Session, layout: ToolbarLayout, x: float, y: float) -> bool:
    """Returns whether this answered the question."""
    for take, box in boxes_in(layout).items():
        if session.offer and box.holds(x, y):
            session.outbox.append(Reply(session.replica.name, take))
            return True
    return False


def offer_layers(session: Session, layout: ToolbarLayout) -> list[Layer]:
    if not session.offer:
        return []
    boxes, scale = boxes_in(layout), layout.scale
    middle, bottom = layout.rows[-1].box.centre[0], boxes[True].top - GAP * scale
    return [
        Sprite(Label(f"There is unsaved {session.offer}", 19), middle, bottom, scale, (0.5, 1.0)),
        *(Sprite(CHOICES[take], box.left, box.top, scale) for take, box in boxes.items()),
    ]
