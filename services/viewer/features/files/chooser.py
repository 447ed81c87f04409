"""A list in the middle of the window, from which a tap chooses."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PIL import Image

from sketchpath.services.common.art import palette
from sketchpath.services.viewer.features.files.lists import Listed
from sketchpath.services.viewer.ui.layers import Layer, Sprite
from sketchpath.services.viewer.ui.toolbar import Box, ToolbarLayout
from sketchpath.services.viewer.ui.widgets import Sheet, text_width

WIDTH, LINE, GAP, TOP, MOST_LINES, TEXT_SIZE = 560, 38, 4, 44, 12, 15  # in design pixels
Choice = tuple[str, Callable[[], object]]


@dataclass(frozen=True)
class ChooserLine:
    words: str
    width: float
    ground: palette.Colour = palette.BUTTON
    ink: palette.Colour = palette.TEXT

    def paint(self, scale: float) -> Image.Image:
        sheet, words = Sheet(self.width, LINE, scale), self.words.encode(errors="replace").decode()
        while len(words) > 8 and text_width(words, TEXT_SIZE, scale) > self.width - 28:
            words = f"{words[: len(words) // 2 - 3]}...{words[len(words) // 2 + 3 :]}"
        sheet.fill(self.ground, 8, inset=1)
        sheet.text(" ".join(words.split("\n")), (14, LINE / 2), TEXT_SIZE, self.ink)
        return sheet.image


@dataclass
class Chooser:
    title: str
    listed: list[Listed]
    choose: Callable[[Listed], object]
    confirm: Callable[[], Choice] | None = None  # a button under the list
    page: int = 0

    def lines(self, layout: ToolbarLayout) -> list[tuple[ChooserLine, Box, Callable[[], object]]]:
        """Each with its place, and what a tap on it does. The buttons keep their places."""
        scale, middle = layout.scale, layout.rows[0].box.centre[0]
        width = min(WIDTH, 2 * middle / scale - 2 * GAP)
        room = min(max(int((layout.ceiling / scale - TOP) / LINE) - 2, 1), MOST_LINES)
        pages = max(math.ceil(len(self.listed) / room), 1)
        shown = self.listed[self.page % pages * room :][:room]

        def placed(line: ChooserLine, row: int, left: float = 0) -> tuple[ChooserLine, Box]:
            x, y = middle + (left - width / 2) * scale, (TOP + row * LINE) * scale
            return line, Box(x, y, line.width * scale, LINE * scale)

        def turn() -> None:
            self.page += 1

        title = ChooserLine(self.title, width, palette.PANEL, palette.SELECTED)
        lines: list[tuple[ChooserLine, Box, Callable[[], object]]] = [(*placed(title, 0), tuple)]
        for row, each in enumerate(shown, 1):
            ink = palette.AREA if each.is_folder else palette.TEXT
            line = ChooserLine(each.words, width, ink=ink)
            lines.append((*placed(line, row), partial(self.choose, each)))
        foot, third = 1 + (room if pages > 1 else len(shown)), width / 3
        if pages > 1:
            more = ChooserLine(f"More ({self.page % pages + 1} of {pages})", third, palette.PANEL)
            lines.append((*placed(more, foot), turn))
        if self.confirm:
            words, run = self.confirm()
            button = ChooserLine(words, 2 * third, palette.SELECTED, palette.PANEL)
            lines.append((*placed(button, foot, third), run))
        return lines

    def layers(self, layout: ToolbarLayout) -> list[Layer]:
        return [Sprite(line, *box[:2], layout.scale) for line, box, _ in self.lines(layout)]
