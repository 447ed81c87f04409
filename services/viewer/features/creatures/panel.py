"""The panel that shows what one agent wants, and what it is doing about it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from sketchpath.protocol.state import IDLE, State
from sketchpath.services.common.art import palette
from sketchpath.services.common.art.palette import Colour
from sketchpath.services.common.documents.minds import BEHAVIOUR, STAGE, Minds, describe
from sketchpath.services.common.documents.sentence import held_in
from sketchpath.services.viewer.features.creatures.fans import COLOURS, own_numbers
from sketchpath.services.viewer.ui.widgets import PANEL_ALPHA, Sheet, text_width

WIDTH, MARGIN, HEAD, PITCH = 240, 14, 84, 21
BAR_LEFT, BAR_WIDTH = 106, 84


class Want(NamedTuple):
    name: str
    intention: int
    share: float  # of the threshold
    colour: Colour
    is_active: bool


@dataclass(frozen=True)
class MindPanel:
    title: str
    doing: str
    detail: str
    wants: tuple[Want, ...]

    @property
    def height(self) -> int:
        return HEAD + PITCH * len(self.wants) + 8

    def paint(self, scale: float) -> Image.Image:
        sheet = Sheet(WIDTH, self.height, scale)
        sheet.fill(palette.PANEL, 12, PANEL_ALPHA)
        ink = next((want.colour for want in self.wants if want.is_active), palette.TEXT)
        lines = (
            (self.title, 15, palette.TEXT),
            (self.doing, 13, ink),
            (self.detail, 12, palette.DIM_TEXT),
        )
        for row, (text, size, colour) in enumerate(lines):
            fitted = _fitted(text, size, WIDTH - 2 * MARGIN, scale)
            sheet.text(fitted, (MARGIN, 22 + 21 * row), size, colour)
        for row, want in enumerate(self.wants):
            y = HEAD + 8 + PITCH * row
            ink = palette.TEXT if want.is_active else palette.DIM_TEXT
            sheet.text(_fitted(want.name, 13, BAR_LEFT - MARGIN - 8, scale), (MARGIN, y), 13, ink)
            for share, colour in ((1.0, palette.BUTTON), (want.share, want.colour)):
                sheet.lines([[(0, 0), (share * BAR_WIDTH, 0)]], (BAR_LEFT, y), colour, 7)
            sheet.text(str(want.intention), (WIDTH - MARGIN, y), 12, ink, "rm")
        return sheet.image


def panel_of(state: State, minds: Minds, slot: int, ticks: float, room: float) -> MindPanel:
    """With more behaviours than fit in `room`, the strongest intentions are shown."""
    wants = []
    for place, number in enumerate(own_numbers(state, minds, slot)):
        behaviour, is_active = minds.behaviours[number], minds.table[slot, BEHAVIOUR] == number
        intention = float(minds.intentions(np.array([slot]), number, ticks)[0])
        share = intention / behaviour.threshold if intention < behaviour.threshold else 1.0
        colour = COLOURS[place % len(COLOURS)]
        wants.append(Want(behaviour.name, int(intention), round(share, 2), colour, bool(is_active)))
    strongest = sorted(wants, key=lambda want: (want.is_active, want.intention), reverse=True)
    shown = strongest[: max(1, int((room - HEAD - 8) // PITCH))]
    title = f"{list(state.kinds)[int(state.agents['kind'][slot])] or 'agent'} {state.ids[slot]}"
    return MindPanel(title, *_status(state, minds, slot), tuple(w for w in wants if w in shown))


def _status(state: State, minds: Minds, slot: int) -> tuple[str, str]:
    if state.agents["phase"][slot] != IDLE or int(state.ids[slot]) in state.steered:
        return "under your order", "its behaviours wait"
    if state.ids[slot] in held_in(state.documents):
        return "being taught", "its behaviours wait"
    if (alternative := minds.alternative_of(slot)) is None:
        return "idle", "no behaviour can begin"
    behaviour = minds.behaviours[int(minds.table[slot, BEHAVIOUR])]
    stage = f"stage {minds.table[slot, STAGE] + 1} of {len(behaviour.stages)}"
    return f"{stage}: {behaviour.name}", describe(alternative)


def _fitted(text: str, size: float, width: float, scale: float) -> str:
    text, end = " ".join(text.split()), ""
    while text_width(text + end, size, scale) > width:
        text, end = text[:-1], "..."
    return text + end
