"""The figures that are written on cells, and the next-hop table. Sizes are in design pixels."""

from dataclasses import dataclass

from PIL import Image

from sketchpath.protocol.waypoints import name_of
from sketchpath.services.common.art import palette
from sketchpath.services.common.art.palette import Colour
from sketchpath.services.common.documents.scouting import COST_PER_CELL, NOWHERE
from sketchpath.services.viewer.ui.widgets import PANEL_ALPHA, Sheet

PANEL_WIDTH, MARGIN, TITLE_HEIGHT = 240, 10, 30
COSTS_WIDTH, COSTS_HEIGHT = 54, 28


def in_cells(cost: int) -> str:
    return f"{cost / COST_PER_CELL:.1f}".removesuffix(".0")


@dataclass(frozen=True)
class ScoutFigure:
    """A number or a name alone."""

    text: str
    ink: Colour
    ground: Colour | None = None

    def paint(self, scale: float) -> Image.Image:
        sheet = Sheet(width := 12 + 8 * len(self.text), 20, scale)
        if self.ground:
            sheet.fill(self.ground, 10)
        sheet.text(self.text, (width / 2, 10), 13, self.ink, "mm")
        return sheet.image


@dataclass(frozen=True)
class Costs:
    """g at the upper right, h at the lower right, and their sum at the lower left."""

    g: int
    h: int
    ground: Colour

    def paint(self, scale: float) -> Image.Image:
        sheet, right = Sheet(COSTS_WIDTH, COSTS_HEIGHT, scale), COSTS_WIDTH - 3
        sheet.fill(self.ground, 4, PANEL_ALPHA)
        sheet.text(in_cells(self.g), (right, 8), 10, palette.BUTTON, "rm")
        sheet.text(in_cells(self.h), (right, 20), 10, palette.BUTTON, "rm")
        sheet.text(in_cells(self.g + self.h), (3, 20), 10, palette.PANEL, "lm")
        return sheet.image


@dataclass(frozen=True)
class HopTable:
    """A row for each start and a column for each destination."""

    nodes: tuple[int, ...]
    hops: tuple[tuple[int, ...], ...]
    total: int  # of the waypoints, which may be more than are shown

    @property
    def pitch(self) -> float:
        return min((PANEL_WIDTH - 2 * MARGIN) / (len(self.nodes) + 1), 24)

    @property
    def height(self) -> float:
        return TITLE_HEIGHT + self.pitch * (len(self.nodes) + 1) + MARGIN

    def paint(self, scale: float) -> Image.Image:
        sheet, shown = Sheet(PANEL_WIDTH, self.height, scale), len(self.nodes)
        sheet.fill(palette.PANEL, 10, PANEL_ALPHA)
        part = f" ({shown} of {self.total})" if shown < self.total else ""
        sheet.text(f"Next hop, row to column{part}", (MARGIN, 17), 13, palette.TEXT)
        lines = [
            (NOWHERE, *self.nodes),
            *((n, *h) for n, h in zip(self.nodes, self.hops, strict=True)),
        ]
        for row, line in enumerate(lines):
            for column, node in enumerate(line):
                text = name_of(node) if node != NOWHERE else "-" * bool(row)
                at = MARGIN + (column + 0.5) * self.pitch, TITLE_HEIGHT + (row + 0.5) * self.pitch
                ink = palette.TEXT if row and column else palette.SELECTED
                sheet.text(text, at, 12, ink, "mm")
        return sheet.image
