"""The palette of animations on the right, and the list of behaviours' icons on the left."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from sketchpath.protocol.behaviours import ANIMATIONS, NAVIGATING_ANIMATIONS, Animation, Behaviour
from sketchpath.services.common.art import palette
from sketchpath.services.viewer.ui.toolbar import Box, ToolbarLayout
from sketchpath.services.viewer.ui.widgets import PANEL_ALPHA, Sheet, text_width

Lines = tuple[tuple[tuple[float, float], ...], ...]

# In design pixels.
TILE_WIDTH, TILE_HEIGHT, GAP = 104, 44, 4
ROW_WIDTH, ROW_HEIGHT, ICON_SIDE, ICON_INSET = 200, 64, 44, 10
PICTURE_SIDE = 24
LEAST_NAMED_ROWS = 3  # of the palette; with fewer, named tiles would reach the list


def _head(x: float, y: float) -> tuple[tuple[float, float], ...]:
    return tuple((x + 2.2 * math.cos(n * 0.7), y + 2.2 * math.sin(n * 0.7)) for n in range(10))


# Stick figures on a grid of 24 by 24.
FIGURES: dict[Animation, Lines] = {
    "stand": (_head(12, 4), ((10, 23), (12, 14), (14, 23)), ((12, 14), (12, 8)),
              ((8, 15), (12, 8), (16, 15))),
    "walk": (_head(13, 4), ((7, 23), (11, 14), (15, 18), (16, 23)), ((11, 14), (12, 8)),
             ((7, 13), (12, 8), (17, 13))),
    "run": (_head(17, 4), ((2, 19), (8, 19), (11, 14), (16, 17), (14, 23)), ((11, 14), (14, 8)),
            ((6, 11), (9, 7), (14, 8), (17, 12), (21, 11))),
    "eat": (_head(18, 14), ((5, 23), (7, 13), (9, 23)), ((7, 13), (11, 10), (15, 12)),
            ((15, 20), (17, 23), (21, 23), (23, 20), (15, 20))),
    "sit": (_head(9, 7), ((9, 11), (8, 22), (15, 16), (19, 22)), ((9, 12), (15, 15))),
    "fly": (((1, 9), (6, 7), (12, 14), (18, 7), (23, 9)), ((12, 14), (12, 18))),
}  # fmt: skip
UNDRAWN: Lines = (((0, 0), (1, 0), (1, 1), (0, 1), (0, 0)),)  # for one that came from a file


@dataclass(frozen=True)
class PaletteTile:
    animation: Animation
    is_lit: bool = False
    width: float = TILE_WIDTH  # a square one has no room for its name

    def paint(self, scale: float) -> Image.Image:
        sheet = Sheet(self.width, TILE_HEIGHT, scale)
        sheet.fill(palette.SELECTED if self.is_lit else palette.PANEL, 10, PANEL_ALPHA)
        ink = palette.PANEL if self.is_lit else palette.TEXT
        inset = (TILE_HEIGHT - PICTURE_SIDE) / 2
        sheet.lines([list(line) for line in FIGURES[self.animation]], (inset, inset), ink)
        sheet.text(self.animation.title(), (TILE_HEIGHT + 2, TILE_HEIGHT / 2), 15, ink)
        return sheet.image


@dataclass(frozen=True)
class ListRow:
    """The behaviours of one name, or with no icon the row that turns the list's page."""

    name: str
    remark: str
    icon: Lines = ()
    is_lit: bool = False

    def paint(self, scale: float) -> Image.Image:
        sheet = Sheet(ROW_WIDTH, ROW_HEIGHT, scale)
        sheet.fill(palette.SELECTED if self.is_lit else palette.PANEL, 10, PANEL_ALPHA)
        ink, dim = (palette.PANEL,) * 2 if self.is_lit else (palette.TEXT, palette.DIM_TEXT)
        if self.icon:
            sheet.lines(_fitted(self.icon), (ICON_INSET, ICON_INSET), ink, 2.2)
        left = ICON_SIDE + 2 * ICON_INSET
        for text, y, size, colour in ((self.name, 23, 15, ink), (self.remark, 43, 12, dim)):
            sheet.text(cut(text, size, ROW_WIDTH - left - GAP), (left, y), size, colour)
        return sheet.image


def tiles_in(layout: ToolbarLayout) -> dict[Animation, Box]:
    """Those for arrows first. In a low window they stand in several columns, or in squares."""
    panel, scale = layout.right_panel, layout.scale
    height = (TILE_HEIGHT + GAP) * scale
    rows = max(1, int(panel.height / height))
    width = (TILE_WIDTH + GAP) * scale if rows >= LEAST_NAMED_ROWS else height
    order = sorted(ANIMATIONS, key=lambda each: each not in NAVIGATING_ANIMATIONS)
    left = panel.left + panel.width + GAP * scale - math.ceil(len(order) / rows) * width
    return {
        animation: Box(left + n // rows * width, panel.top + n % rows * height, width, height)
        for n, animation in enumerate(order)
    }


def rows_in(
    layout: ToolbarLayout, behaviours: list[Behaviour], page: int, lit: str | None = None
) -> list[tuple[ListRow, Box]]:
    panel, scale = layout.left_panel, layout.scale
    height = (ROW_HEIGHT + GAP) * scale
    names, room, turner = _names(behaviours), _room(layout), []
    if len(names) > room:
        pages = math.ceil(len(names) / (room - 1))
        names = names[page % pages * (room - 1) :][: room - 1]
        turner = [(room - 1, ListRow("More", f"page {page % pages + 1} of {pages}"))]
    rows = [_row([b for b in behaviours if b.name == name], name == lit) for name in names]
    return [
        (row, Box(panel.left, panel.top + n * height, ROW_WIDTH * scale, height))
        for n, row in [*enumerate(rows), *turner]
    ]


def page_of(layout: ToolbarLayout, behaviours: list[Behaviour], name: str) -> int:
    return _names(behaviours).index(name) // (_room(layout) - 1)


def _names(behaviours: list[Behaviour]) -> list[str]:
    return list(dict.fromkeys(each.name for each in behaviours))


def _room(layout: ToolbarLayout) -> int:
    return max(2, int(layout.left_panel.height / ((ROW_HEIGHT + GAP) * layout.scale)))


def _row(named: list[Behaviour], is_lit: bool) -> ListRow:
    kinds = ", ".join(each.kind or "agent" for each in named)
    return ListRow(named[0].name, kinds, tuple(map(tuple, named[0].icon)) or UNDRAWN, is_lit)


def _fitted(icon: Lines) -> list[list[tuple[float, float]]]:
    points = np.concatenate(icon)
    middle, side = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0).max()
    lines = (((line - middle) / max(side, 1e-6) + 0.5) * ICON_SIDE for line in icon)
    return [[(x, y) for x, y in line.tolist()] for line in lines]


def cut(text: str, size: float, width: float) -> str:
    text = " ".join(text.split())
    while text_width(text, size, 1) > width:
        text = text.removesuffix("...")[:-1] + "..."
    return text
