"""A picture from above of the ways that agents went."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sketchpath.maps.picture import paint_map
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.files import write_atomically

SIDE_PIXELS = 1200
MOST_PIXELS_PER_CELL = 24
OVERSAMPLING = 2  # Pillow's lines have hard edges
CAPTION_PIXELS, LEAST_WIDTH_PIXELS = 44, 520
MARGIN_CELLS, LEAST_SPAN_CELLS = 12, 96
EARLY, LATE = np.array([255, 246, 200]), np.array([110, 20, 130])  # light to dark, for any eyes
WHITE, INK = (255, 255, 255), (24, 30, 44)
SHADES = 32
COLOURS = [
    tuple(colour) for colour in np.linspace(EARLY, LATE, SHADES).round().astype(int).tolist()
]


def write_track_picture(terrain: Terrain, tracks: Mapping[int, Floats], path: Path) -> None:
    """Each track is rows of (t, x, y, z). Of a large map, only the part that was used is shown."""
    walks = [np.asarray(track, np.float64) for track in tracks.values() if len(track)]
    part, corner = part_used(terrain, walks)
    scale = pixels_per_cell(part)
    picture = paint_map(part, scale)
    times = np.concatenate([walk[:, 0] for walk in walks] or [np.zeros(1)])
    span = float(times.min()), float(times.max())
    layer = Image.new("RGBA", (picture.width * OVERSAMPLING, picture.height * OVERSAMPLING))
    _draw_walks(layer, walks, corner, scale * OVERSAMPLING, span)
    layer = layer.reduce(OVERSAMPLING)
    picture.paste(layer, mask=layer)
    words = f"{len(walks):,} agent{'' if len(walks) == 1 else 's'}, from white dots to dark"
    with write_atomically(path) as file:
        with_caption(picture, words, (f"{span[0]:.0f} s", f"{span[1]:.0f} s")).save(file, "PNG")


def pixels_per_cell(part: Terrain) -> int:
    return int(np.clip(SIDE_PIXELS // max(part.width, part.height), 1, MOST_PIXELS_PER_CELL))


def part_used(terrain: Terrain, walks: list[Floats]) -> tuple[Terrain, Floats]:
    if not walks:
        return terrain, np.zeros(2)
    points = np.concatenate(walks)[:, 1:3]
    low, high = points.min(axis=0), points.max(axis=0)
    whole = np.array([terrain.width, terrain.height])
    span = np.minimum(np.maximum(high - low + 2 * MARGIN_CELLS, LEAST_SPAN_CELLS), whole)
    corner = np.clip((low + high - span) / 2, 0, whole - span).astype(int)
    (left, top), (right, bottom) = corner, corner + span.astype(int)
    cells = np.s_[top:bottom, left:right]
    return Terrain(terrain.surface[cells], terrain.heights[cells], terrain.water_level), corner


def _draw_walks(
    layer: Image.Image, walks: list[Floats], corner: Floats, scale: int, span: tuple[float, float]
) -> None:
    draw, radius = ImageDraw.Draw(layer), max(3.0, scale * 0.36)
    lines = [((walk[:, 1:3] - corner + 0.5) * scale).tolist() for walk in walks]
    for walk, line in zip(walks, lines, strict=True):
        shades = np.interp(walk[:, 0], span, (0, SHADES - 1)).astype(int).tolist()
        for start, end, shade in zip(line, line[1:], shades, strict=False):
            draw.line([*start, *end], (*COLOURS[shade], 215), max(2, scale // 5))
    for index, fill, rim in ((0, WHITE, INK), (-1, INK, WHITE)):
        for x, y in (line[index] for line in lines):
            box = x - radius, y - radius, x + radius, y + radius
            draw.ellipse(box, fill, rim, max(1, scale // 10))


def with_caption(picture: Image.Image, words: str, ends: tuple[str, str]) -> Image.Image:
    """`ends` label the scale of colours."""
    width = max(picture.width, LEAST_WIDTH_PIXELS)
    page = Image.new("RGB", (width, picture.height + CAPTION_PIXELS), INK)
    page.paste(picture, ((width - picture.width) // 2, 0))
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(15)
    y, bar = picture.height + CAPTION_PIXELS // 2, width - 80 - 3 * SHADES
    draw.text((16, y), words, WHITE, font, "lm")
    draw.text((bar - 8, y), ends[0], WHITE, font, "rm")
    for shade, colour in enumerate(COLOURS):
        draw.rectangle((bar + 3 * shade, y - 5, bar + 3 * shade + 2, y + 5), colour)
    draw.text((bar + 3 * SHADES + 8, y), ends[1], WHITE, font, "lm")
    return page
