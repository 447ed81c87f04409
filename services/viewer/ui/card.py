"""The gesture card."""

import math
from dataclasses import dataclass

from PIL import Image

from sketchpath.services.common.art import palette
from sketchpath.services.common.tools.card import ENTRIES, WINDOW_CONTROLS, CardEntry
from sketchpath.services.common.tools.icons import line
from sketchpath.services.viewer.ui.widgets import Sheet

WIDTH, HEIGHT = 1230, 674
COLUMNS, COLUMN, ROW, TOP = 4, 297, 82, 66


@dataclass(frozen=True)
class Card:
    def paint(self, scale: float) -> Image.Image:
        sheet = Sheet(WIDTH, HEIGHT, scale)
        sheet.fill(palette.PANEL, 18, alpha=246)
        sheet.text("What a stroke means", (28, 36), 22, palette.TEXT)
        sheet.text("Tap anywhere to close", (WIDTH - 28, 36), 14, palette.DIM_TEXT, "rm")
        for index, entry in enumerate(ENTRIES):
            _paint_entry(
                sheet, entry, 24 + index % COLUMNS * COLUMN, TOP + 8 + index // COLUMNS * ROW
            )
        top = TOP + math.ceil(len(ENTRIES) / COLUMNS) * ROW + 20
        sheet.lines([line(0, 0, WIDTH - 56, 0)], (28, top), palette.BUTTON, 1.5)
        for row, texts in enumerate(WINDOW_CONTROLS):
            for left, text in zip((28, 160, 620, 900), texts, strict=True):
                colour = palette.DIM_TEXT if row == 0 or left == 28 else palette.TEXT
                sheet.text(text, (left, top + 32 + row * 32), 15, colour)
        return sheet.image


def _paint_entry(sheet: Sheet, entry: CardEntry, left: float, top: float) -> None:
    agents = [[point] for point in entry.agents]
    for lines, colour, width in (
        (entry.under, palette.SELECTED if entry.agents else palette.DISABLED, 3),
        (agents, palette.AREA, 8),
        (entry.stroke, palette.TEXT, 2.4),
    ):
        if lines:
            sheet.lines(lines, (left, top), colour, width)
    sheet.text(entry.title, (left + 96, top + 9), 17, palette.SELECTED)
    for row, words in enumerate(entry.words):
        sheet.text(words, (left + 96, top + 30 + 18 * row), 14, palette.TEXT)
