"""The pictures that the window's controls are made of. Sizes are in design pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sketchpath.maps.picture import paint_map
from sketchpath.maps.terrain import Terrain
from sketchpath.services.common.art import palette
from sketchpath.services.common.art.palette import Colour
from sketchpath.services.common.tools.icons import ICONS, Line
from sketchpath.services.viewer.ui.toolbar import BUTTON, PADDING

OVERSAMPLING = 3  # Pillow's shapes have hard edges
PANEL_ALPHA = 232


@lru_cache(maxsize=32)
def font(pixels: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(pixels)


class Sheet:
    """A picture in the making."""

    def __init__(self, width: float, height: float, scale: float) -> None:
        self.image = Image.new(
            "RGBA", (max(1, round(width * scale)), max(1, round(height * scale)))
        )
        self._scale = scale

    def fill(self, colour: Colour, radius: float, alpha: int = 255, inset: float = 0) -> None:
        """The whole sheet, with round corners."""
        edge = round(inset * self._scale)
        width, height = (side - 2 * edge for side in self.image.size)
        corner = max(1, min(round(radius * self._scale), width // 2, height // 2))
        disc = Image.new("L", (2 * corner * OVERSAMPLING,) * 2)
        ImageDraw.Draw(disc).ellipse((0, 0, disc.width - 1, disc.height - 1), alpha)
        disc, mask = disc.reduce(OVERSAMPLING), Image.new("L", (width, height), alpha)
        for right, down in ((0, 0), (0, 1), (1, 0), (1, 1)):
            quarter = disc.crop(
                (right * corner, down * corner, (right + 1) * corner, (down + 1) * corner)
            )
            mask.paste(quarter, (right * (width - corner), down * (height - corner)))
        self._lay(colour, mask, (edge, edge))

    def lines(
        self, lines: Sequence[Line], at: tuple[float, float], colour: Colour, width: float = 1.9
    ) -> None:
        zoom, margin = self._scale * OVERSAMPLING, width
        scaled = [[((x + margin) * zoom, (y + margin) * zoom) for x, y in line] for line in lines]
        size = (
            int(max(p[axis] for line in scaled for p in line) + margin * zoom) for axis in (0, 1)
        )
        mask, radius = Image.new("L", (next(size) + 1, next(size) + 1)), width * zoom / 2
        draw = ImageDraw.Draw(mask)
        for line in scaled:
            draw.line(line, 255, round(2 * radius))
            for x, y in line:
                draw.ellipse((x - radius, y - radius, x + radius - 1, y + radius - 1), 255)
        corner = round((at[0] - margin) * self._scale), round((at[1] - margin) * self._scale)
        self._lay(colour, mask.reduce(OVERSAMPLING), corner)

    def text(
        self, text: str, at: tuple[float, float], size: float, colour: Colour, anchor: str = "lm"
    ) -> None:
        place = at[0] * self._scale, at[1] * self._scale
        ImageDraw.Draw(self.image).text(place, text, colour, font(size * self._scale), anchor)

    def _lay(self, colour: Colour, mask: Image.Image, corner: tuple[int, int]) -> None:
        layer = Image.new("RGBA", mask.size, colour)
        layer.putalpha(mask)
        self.image.alpha_composite(layer, corner)


def paint_window_icon() -> Image.Image:
    sheet = Sheet(32, 32, 2)
    sheet.fill(palette.SELECTED, 7)
    sheet.lines(ICONS["path"], (4, 5), palette.PANEL, 2.6)
    return sheet.image


def text_width(text: str, size: float, scale: float) -> float:
    return float(font(size * scale).getlength(text)) / scale


@dataclass(frozen=True)
class Label:
    """One line of text on a pill."""

    text: str
    size: float = 15
    ground: Colour = palette.PANEL
    ink: Colour = palette.TEXT

    def paint(self, scale: float) -> Image.Image:
        width, height = text_width(self.text, self.size, scale) + 1.8 * self.size, 2.1 * self.size
        sheet = Sheet(width, height, scale)
        sheet.fill(self.ground, height / 2, PANEL_ALPHA)
        sheet.text(self.text, (width / 2, height / 2), self.size, self.ink, "mm")
        return sheet.image


@dataclass(frozen=True)
class Table:
    """Rows of text in columns, each row after a dot of its colour, if it has one."""

    rows: tuple[tuple[Colour | None, tuple[str, ...]], ...]

    def paint(self, scale: float) -> Image.Image:
        lefts, size, pitch = [28.0], 13, 20
        for column in zip(*(texts for _, texts in self.rows), strict=True):
            lefts.append(lefts[-1] + max(text_width(text, size, scale) for text in column) + 16)
        sheet = Sheet(lefts[-1], len(self.rows) * pitch + 16, scale)
        sheet.fill(palette.PANEL, 10, PANEL_ALPHA)
        for index, (colour, texts) in enumerate(self.rows):
            y = 18 + index * pitch
            if colour:
                sheet.lines([[(0, 0)]], (15, y), palette.DIM_TEXT, 11)
                sheet.lines([[(0, 0)]], (15, y), colour, 9)
            for left, text in zip(lefts, texts, strict=False):
                sheet.text(text, (left, y), size, palette.TEXT if colour else palette.DIM_TEXT)
        return sheet.image


class Face(NamedTuple):
    """How a button looks."""

    name: str
    label: str
    value: str
    on: bool
    possible: bool
    pointed_at: bool
    icon: tuple[tuple[tuple[float, float], ...], ...] = ()


@dataclass(frozen=True)
class ButtonRow:
    buttons: tuple[tuple[int, Face], ...]  # each after its offset

    def paint(self, scale: float) -> Image.Image:
        sheet = Sheet(self.buttons[-1][0] + BUTTON + PADDING, BUTTON + 2 * PADDING, scale)
        sheet.fill(palette.PANEL, 14, PANEL_ALPHA)
        for offset, face in self.buttons:
            corner = round(offset * scale), round(PADDING * scale)
            sheet.image.alpha_composite(_paint_button(face, scale), corner)
        return sheet.image


@lru_cache(maxsize=256)
def _paint_button(face: Face, scale: float) -> Image.Image:
    sheet, middle = Sheet(BUTTON, BUTTON, scale), BUTTON / 2
    ground = palette.DISABLED if face.pointed_at and face.possible else palette.BUTTON
    sheet.fill(palette.SELECTED if face.on else ground, 10, inset=1.5)
    ink = palette.PANEL if face.on else palette.TEXT if face.possible else palette.DISABLED
    if face.value:
        size = min(17.0, 17 * (BUTTON - 8) / text_width(face.value, 17, scale))
        sheet.text(face.value, (middle, 21), size, ink, "mm")
    else:
        sheet.lines([list(line) for line in face.icon] or ICONS[face.name], (middle - 12, 9), ink)
    size = 11 if text_width(face.label, 11, scale) < BUTTON - 9 else 10
    sheet.text(face.label, (middle, 44), size, ink, "mm")
    return sheet.image


@dataclass(frozen=True)
class MapPicture:
    terrain: Terrain
    width: float
    height: float

    def paint(self, scale: float) -> Image.Image:
        terrain, sheet = self.terrain, Sheet(self.width, self.height, scale)
        longest = max(terrain.width, terrain.height)
        every = max(1, longest // 512)
        thinned = (
            terrain.surface[::every, ::every],
            terrain.heights[::every, ::every] / np.float32(every),
        )
        picture = paint_map(Terrain(*thinned, terrain.water_level / every), max(1, 400 // longest))
        sheet.fill(palette.PANEL, 6)
        frame, inside = sheet.image.copy(), Sheet(self.width, self.height, scale)
        inside.fill(palette.PANEL, 4, inset=2)
        frame.paste(picture.resize(frame.size, Image.Resampling.LANCZOS), mask=inside.image)
        return frame
