"""Glest and MegaGlest maps (`.gbm`, `.mgm`), with one cell for each map cell."""

import struct
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sketchpath.maps.rows import check_size
from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol.arrays import Bools, Bytes, Floats, Singles
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import decode_text
from sketchpath.protocol.limits import MAX_HEIGHT_CELLS
from sketchpath.protocol.values import Units

Codes = NDArray[np.int8]
HEADER = struct.Struct("<6i128s128s128s3i116x")
VERSIONS, CLIFF_MARKER, MOST_CLIFF_LEVEL = (1, 2), 0x01020304, 4999
MOST_PLAYERS = 256
BYTES_PER_CELL = 6
UNITS_PER_CELL = 2.0
LEVEL_MARGIN, WADING_DEPTH, LEAST_CLIFF = 0.01, 1.5, 0.1
ROAD, STONE, GROUND = 3, 4, 5
TREES, UNDERGROWTH = (1, 2, 6), (4, 5)  # bushes and water plants can be walked through
BAND_ROWS = 32  # worked on at once, to bound the memory


class GlestHeader(NamedTuple):
    version: int
    players: int
    width: int
    height: int
    height_factor: int
    water_level: int
    title: bytes
    author: bytes
    description: bytes
    marker: int
    cliff_level: int
    camera_height: int

    @property
    def divisor(self) -> float:
        return self.height_factor / (100 if self.height_factor > 100 else 1)

    @property
    def cliff(self) -> float:
        """The step in height that makes a cliff."""
        has_cliffs = self.version == 2 and 0 < self.cliff_level <= MOST_CLIFF_LEVEL
        step = (self.cliff_level - LEVEL_MARGIN) / self.divisor
        return step if has_cliffs and step > LEAST_CLIFF else np.inf


def is_glest(head: bytes) -> bool:
    """It has no signature, but no text or picture starts with so small a number."""
    return len(head) >= 4 and int.from_bytes(head[:4], "little") < ord("\t")


def parse_header(head: bytes, path: Path) -> GlestHeader:
    if len(head) < HEADER.size:
        raise BadInput(f"{path}: byte {len(head)}: the file ends inside a Glest map's header")
    header = GlestHeader(*HEADER.unpack_from(head))
    if header.version not in VERSIONS:
        raise BadInput(f"{path}: byte 0: a Glest map has version 1 or 2, not {header.version}")
    if not 0 <= header.players <= MOST_PLAYERS:
        raise BadInput(f"{path}: byte 4: a Glest map cannot have {header.players} players")
    check_size(header.width, header.height, f"{path}: byte 8")
    if header.height_factor <= 0:
        raise BadInput(f"{path}: byte 16: the height factor {header.height_factor} is not above 0")
    if abs(header.water_level) > MAX_HEIGHT_CELLS:
        raise BadInput(f"{path}: byte 20: the water level {header.water_level} is out of range")
    return header


def parse_glest(data: bytes, path: Path) -> Terrain:
    header = parse_header(data, path)
    cells, shape = header.width * header.height, (header.height, header.width)
    first = HEADER.size + 8 * header.players
    if len(data) < (size := first + BYTES_PER_CELL * cells):
        raise BadInput(
            f"{path}: byte {len(data)}: the file is cut short; a Glest map of {header.width} x "
            f"{header.height} cells and {header.players} players has {size} bytes"
        )
    altitudes = np.frombuffer(data, "<f4", cells, first).reshape(shape)
    if not (sound := np.abs(altitudes) <= MAX_HEIGHT_CELLS).all():
        y, x = divmod(int(sound.argmin()), header.width)
        raise BadInput(f"{path}: cell ({x}, {y}): {altitudes[y, x]} is no altitude")
    covers, objects = np.frombuffer(data, np.int8, 2 * cells, first + 4 * cells).reshape(2, *shape)
    heights, cliffs = _smoothed(altitudes, header)
    water = (header.water_level - LEVEL_MARGIN) / header.divisor
    surface = _surface(covers, objects, heights, water, WADING_DEPTH / header.divisor, cliffs)
    starts = np.frombuffer(data, "<i4", 2 * header.players, HEADER.size).reshape(-1, 2)
    return Terrain(
        surface,
        heights / np.float32(UNITS_PER_CELL),
        water / UNITS_PER_CELL,
        Units("glest", (UNITS_PER_CELL, UNITS_PER_CELL)),
        tuple((x, y) for x, y in starts.tolist()),
        {"title": _text(header.title, path), "author": _text(header.author, path)},
    )


def _smoothed(altitudes: Singles, header: GlestHeader) -> tuple[Singles, Bools]:
    """Heights in the game's units, and the cliffs. The border keeps its height and has none."""
    heights = (altitudes / np.float32(header.divisor)).astype(np.float32)
    cliffs = np.zeros(heights.shape, np.bool_)
    for top in range(1, header.height - 1, BAND_ROWS) if header.width > 2 else ():
        band = altitudes[top - 1 : top + BAND_ROWS + 1].astype(np.float64) / header.divisor
        inner = np.s_[top : top + len(band) - 2, 1:-1]
        heights[inner], cliffs[inner] = _mean_short_of_cliffs(band, header.cliff)
    return heights, cliffs


def _mean_short_of_cliffs(band: Floats, cliff: float) -> tuple[Floats, Bools]:
    middle = band[1:-1, 1:-1]
    total, count = np.zeros(middle.shape), np.zeros(middle.shape, np.uint8)
    for y, x in np.ndindex(3, 3):
        beside = band[y : y + middle.shape[0], x : x + middle.shape[1]]
        joined = np.abs(beside - middle) < cliff
        total += beside * joined
        count += joined
    return total / count, count < 9


def _surface(
    covers: Codes, objects: Codes, heights: Singles, water: float, wading: float, cliffs: Bools
) -> Bytes:
    """Later rules win. Water that can be waded is a sandbank, which agents may walk on."""
    surface = np.full(heights.shape, Surface.GRASS, np.uint8)
    surface[(covers == ROAD) | (covers == STONE)] = Surface.ROAD
    surface[(covers == GROUND) | (heights < water)] = Surface.SAND
    surface[(objects > 0) & ~_among(objects, UNDERGROWTH)] = Surface.ROCK
    surface[_among(objects, TREES)] = Surface.TREE
    surface[cliffs] = Surface.ROCK
    surface[heights < water - wading] = Surface.WATER
    return surface


def _among(objects: Codes, kinds: tuple[int, ...]) -> Bools:
    """np.isin would take eight bytes a cell."""
    return np.asarray(reduce(np.logical_or, (objects == kind for kind in kinds)))


def _text(field: bytes, path: Path) -> str:
    text = decode_text(field.partition(b"\0")[0], path)
    return "".join(filter(str.isprintable, text)).strip()
