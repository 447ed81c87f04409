"""A terrain seen from above, lit and shaded: the 3D view's texture, and the ground of flat maps."""

import numpy as np
from PIL import Image, ImageChops, ImageFilter

from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol.arrays import Bools, Floats, Singles

Colour = tuple[int, int, int]
SUN = (-0.55, 0.35, 0.76)  # towards it: low in the south-west, so that the opening view is lit
MEADOW, UPLAND, LUSH = (128, 180, 88), (178, 194, 104), (92, 156, 82)
SHALLOWS, DEEPS, SHADED_WATER = (104, 194, 204), (44, 122, 180), (36, 88, 128)
SNOW = (240, 243, 248)
COVERS: dict[Surface, Colour] = {
    Surface.SAND: (228, 210, 158),
    Surface.ROAD: (200, 172, 124),
    Surface.ROCK: (146, 142, 138),
}
FOREST_FLOOR, CANOPY, WALL, DECK = (96, 150, 76), (44, 104, 66), (112, 116, 130), (164, 118, 74)
SHADOW = (150, 164, 190)  # multiplies the ground
DEEP_CELLS, SHADOW_CELLS = 1.6, 0.7
SHORE_STEEPNESS = 330  # in steps of alpha for a cell of depth
SNOW_LINE_CELLS = 17.0  # above the lowest ground
SHADOW_REACH_CELLS = (1, 2, 3, 5, 8, 12)
FULL_LIGHT = 200  # level ground's value in the light picture; slopes facing the sun have more


def paint_ground(terrain: Terrain, pixels_per_cell: int) -> Image.Image:
    """RGBA, without what stands on the ground. Alpha rises through a half at the water's edge."""
    surface, size = terrain.surface, _size(terrain, pixels_per_cell)
    grain = _noise(size, max(1.0, pixels_per_cell / 2), seed=1)
    picture = _grass(terrain).resize(size, Image.Resampling.BILINEAR)
    spans = bridge_spans(terrain)
    wet = (surface == Surface.WATER) | spans
    peaks = (surface == Surface.ROCK) & (terrain.top > terrain.top_range[0] + SNOW_LINE_CELLS)
    below = np.where(surface == Surface.BRIDGE, np.uint8(Surface.ROAD), surface)
    covers = [(below == kind, colour) for kind, colour in COVERS.items()]
    for cells, colour in [*covers, (peaks, SNOW)]:
        if cells.any():
            picture.paste(colour, mask=_sharpen(Image.blend(_field(cells, size), grain, 0.22)))
    picture = _lit(picture, Image.blend(_grey(_light(terrain), size), grain, 0.06))
    water = Image.new("L", size)
    if wet.any():
        water = _wetness(terrain, wet).resize(size, Image.Resampling.BICUBIC)
        picture.paste(_water(terrain).resize(size, Image.Resampling.BILINEAR), mask=_sharpen(water))
    _cast_shadows(picture, terrain, pixels_per_cell)
    _paste_cells(picture, surface == Surface.WALL, WALL)
    _paste_cells(picture, spans, SHADED_WATER)
    picture.putalpha(water)
    return picture


def paint_map(terrain: Terrain, pixels_per_cell: int) -> Image.Image:
    """RGB, with trees and bridges drawn in."""
    picture = paint_ground(terrain, pixels_per_cell).convert("RGB")
    trees = terrain.surface == Surface.TREE
    if trees.any():
        crowns = _field(trees, picture.size)
        picture.paste(CANOPY, mask=_sharpen(crowns))
        lit_side = ImageChops.offset(crowns, pixels_per_cell // 3, -(pixels_per_cell // 4))
        picture.paste(LUSH, mask=ImageChops.subtract(_sharpen(crowns), lit_side))
    _paste_cells(picture, terrain.surface == Surface.BRIDGE, DECK)
    return picture


def bridge_spans(terrain: Terrain) -> Bools:
    """The bridge cells with water below them. Those that touch land rest on it."""
    land = Image.fromarray(terrain.surface < Surface.BRIDGE).convert("L")
    spans: Bools = terrain.surface == Surface.BRIDGE
    return spans & (np.asarray(land.filter(ImageFilter.BoxBlur(1))) < 80) if spans.any() else spans


def _size(terrain: Terrain, pixels_per_cell: int) -> tuple[int, int]:
    return terrain.width * pixels_per_cell, terrain.height * pixels_per_cell


def _grass(terrain: Terrain) -> Image.Image:
    size = _size(terrain, 1)
    picture = Image.new("RGB", size, MEADOW)
    picture.paste(LUSH, mask=_noise(size, 7, seed=2).point(lambda value: (value - 70) * 0.9))
    picture.paste(UPLAND, mask=_grey((terrain.top - terrain.top_range[0] - 2.5) * 26, size))
    _paste_cells(picture, terrain.surface == Surface.TREE, FOREST_FLOOR)
    return picture


def _wetness(terrain: Terrain, wet: Bools) -> Image.Image:
    """Over a half in wet cells. Along a shore the heights say where the water line runs."""
    size = _size(terrain, 1)
    around = np.asarray(Image.fromarray(wet).convert("L").filter(ImageFilter.BoxBlur(1)))
    depth = terrain.water_level - terrain.heights
    telling = (around > 0) & (around < 255) & (depth != 0) & ((depth > 0) == wet)
    return _grey(np.where(telling, 128 + depth * SHORE_STEEPNESS, wet * np.float32(255)), size)


def _water(terrain: Terrain) -> Image.Image:
    size = _size(terrain, 1)
    depth = np.where(terrain.surface == Surface.BRIDGE, 1, terrain.water_level - terrain.heights)
    picture = Image.new("RGB", size, SHALLOWS)
    picture.paste(DEEPS, mask=_grey(depth * (255 / DEEP_CELLS), size))
    return picture


def _light(terrain: Terrain) -> Singles:
    """Sunlight by slope, less the shadows that hills cast."""
    top = np.where(bridge_spans(terrain), np.float32(terrain.water_level), terrain.top)
    if top.min() == top.max():
        return np.full((1, 1), FULL_LIGHT, np.float32)
    reach = SHADOW_REACH_CELLS[-1]
    padded = np.pad(top, reach, mode="edge")

    def moved(x: int, y: int) -> Singles:
        return padded[reach + y :, reach + x :][: terrain.height, : terrain.width]

    east, south = (moved(1, 0) - moved(-1, 0)) / 2, (moved(0, 1) - moved(0, -1)) / 2
    facing = (SUN[2] - east * SUN[0] - south * SUN[1]) / np.sqrt(1 + east**2 + south**2)
    hidden = np.zeros_like(top)
    for cells in SHADOW_REACH_CELLS:
        skyline = moved(-cells, round(cells * SUN[1] / -SUN[0])) - top - cells * 0.55
        np.maximum(hidden, skyline, out=hidden)
    sunlight = facing.clip(0) / SUN[2] * (1 - 0.35 * hidden.clip(0, 1))
    return np.asarray(FULL_LIGHT * (0.42 + 0.58 * sunlight), np.float32)


def _lit(picture: Image.Image, light: Image.Image) -> Image.Image:
    shaded = ImageChops.multiply(picture, light.convert("RGB"))
    return shaded.point(lambda value: min(255, round(value * 255 / FULL_LIGHT)))


def _cast_shadows(picture: Image.Image, terrain: Terrain, pixels_per_cell: int) -> None:
    tall = (terrain.surface == Surface.TREE) | (terrain.surface == Surface.WALL)
    if tall.any():
        shadows = Image.new("L", picture.size)
        away = [round(-part * SHADOW_CELLS * pixels_per_cell) for part in SUN[:2]]
        outlines = Image.fromarray(tall).convert("L").resize(picture.size, Image.Resampling.BICUBIC)
        shadows.paste(outlines, (away[0], away[1]))
        dark = ImageChops.multiply(picture, Image.new("RGB", picture.size, SHADOW))
        picture.paste(dark, mask=shadows)


def _paste_cells(picture: Image.Image, cells: Bools, colour: Colour) -> None:
    if cells.any():
        mask = Image.fromarray(cells).resize(picture.size, Image.Resampling.NEAREST)
        picture.paste(colour, mask=mask)


def _field(cells: Bools, size: tuple[int, int]) -> Image.Image:
    """Smooth, and over a half in the given cells, so that its contour has round corners."""
    mask = Image.fromarray(cells).convert("L")
    rounded = Image.blend(mask, mask.filter(ImageFilter.BoxBlur(1)), 0.45)
    return rounded.resize(size, Image.Resampling.BICUBIC)


def _sharpen(field: Image.Image) -> Image.Image:
    return field.point(lambda value: 128 + (value - 124) * 6)


def _grey(values: Singles | Floats, size: tuple[int, int]) -> Image.Image:
    picture = Image.fromarray(values.clip(0, 255).astype(np.uint8))
    return picture.resize(size, Image.Resampling.BILINEAR)


def _noise(size: tuple[int, int], grain_pixels: float, seed: int) -> Image.Image:
    shape = int(size[1] / grain_pixels) + 1, int(size[0] / grain_pixels) + 1
    values = np.random.default_rng(seed).integers(0, 256, shape, np.uint8)
    return Image.fromarray(values).resize(size, Image.Resampling.BILINEAR)
