"""The gesture card."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from PIL import Image

from sketchpath.services.common.art import palette
from sketchpath.services.viewer.ui.icons import Line, arc, line
from sketchpath.services.viewer.ui.widgets import Sheet

WIDTH, HEIGHT = 1230, 674
COLUMNS, COLUMN, ROW, TOP = 4, 297, 82, 66


class CardEntry(NamedTuple):
    """The sketches are 84 by 56: the stroke, any route or fence under it, and any agents."""

    title: str
    words: tuple[str, str]
    stroke: list[Line]
    under: list[Line]
    agents: Line


FEW, ROUTE = line(8, 34, 16, 42, 18, 30), [line(22, 36, 80, 36)]
# fmt: off
ENTRIES = (
    CardEntry("Select", ("Circle agents, or tap one.", "Tap the ground to clear."),
          [arc(42, 28, 22, -60, 290)], [], line(34, 30, 44, 36, 48, 22)),
    CardEntry("Path", ("Draw the way for the selection.", "Loops in it are walked too."),
          [[(22, 40), *arc(46, 24, 14, 90, -270), (80, 30)]], [], FEW),
    CardEntry("Go to", ("Press and hold, or right-click:", "they find the best way there."),
          [arc(64, 24, 1.5), arc(64, 24, 9)], [], FEW),
    CardEntry("Edit", ("Leave the route and rejoin it", "to replace the part between."),
          [arc(52, 36, 19, 170, 370)], ROUTE, FEW),
    CardEntry("Append", ("Start at the route's end", "and draw on."),
          [arc(54, 14, 22, 90, -10)], [line(22, 36, 50, 36)], FEW),
    CardEntry("Delete", ("Circle a part of the route:", "they stop before the gap."),
          [arc(52, 36, 12, -60, 290)], ROUTE, FEW),
    CardEntry("Area", ("With a selection, circle empty", "ground to send them into it."),
          [arc(60, 26, 19, -60, 290)], [], FEW),
    CardEntry("Fence", ("With no selection, circle", "ground to close it off."),
          [arc(42, 28, 22, -60, 290)], [line(30, 30, 44, 16), line(36, 40, 54, 22)], []),
    CardEntry("Lift", ("With no selection, strike", "through a fence to remove it."),
          [line(10, 46, 74, 10)], [arc(42, 28, 18)], []),
    CardEntry("Line", ("Press Form, then Line: the", "selection stands along it."),
          [line(8, 44, 76, 16)], [], line(11, 33, 30, 25, 49, 17, 68, 9)),
    CardEntry("Shape", ("Press Form, draw, and pause:", "the selection fills the shape."),
          [line(14, 50, 42, 4, 70, 50, 18, 50)], [], line(42, 24, 32, 41, 52, 41)),
    CardEntry("Template", ("Press Form, then Template:", "a drawing calls up a formation."),
          [line(42, 4, 57, 50, 18, 21, 66, 21, 27, 50, 42, 4)], [], []),
    CardEntry("Teach", ("Press Teach, double-tap an", "agent, and follow the hints."),
          [line(28, 34, 76, 20, 64, 15, 76, 20, 68, 30)], [], line(14, 38)),
    CardEntry("Waypoints", ("Press Points, and tap where", "scouts may turn."),
          [arc(x, y, 4) for x, y in ((12, 44), (40, 12), (72, 38))],
          [line(12, 44, 40, 12, 72, 38)], []),
    CardEntry("Prop", ("Press Build, choose a shape,", "then tap or drag on the ground."),
          [line(16, 48, 68, 42)], [line(16, 16, 68, 10)], []),
    CardEntry("Steer", ("Press Steer, then hold the pen", "where the agent should go."),
          [arc(56, 12, 1.5), arc(56, 12, 9)], [line(32, 40, 46, 24)], line(26, 47)),
)
CONTROLS = (
    ("", "Pen", "Mouse", "Keys"),
    ("Pan", "hover at an edge, or tap the minimap", "middle button, drag", "W A S D, arrows"),
    ("Turn", "first barrel button at the left or right edge", "right button, drag",
     "Q, E; Page Up, Page Down"),
    ("Zoom", "second barrel button at the top or bottom edge", "wheel", "+, -"),
    ("Steer", "hold it ahead of the body, or below for backwards", "the same",
     "V, then W A S D or arrows"),
    ("Groups", "Groups on the toolbar", "", "Ctrl+1 stores, 1 selects"),
    ("Take back", "Undo on the toolbar", "", "Esc in mid-stroke; Ctrl+Z"),
)
# fmt: on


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
        for row, texts in enumerate(CONTROLS):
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
