"""The project's own `.terrain` files: JSON with a surface and a height for every cell."""

import base64
import binascii
import json
import zlib
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from sketchpath.maps.rows import check_size, format_rows, parse_rows
from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol.arrays import Singles, pack_floats
from sketchpath.protocol.documents import convert
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.limits import MAX_HEIGHT_CELLS
from sketchpath.protocol.values import Cell, Units

FORMAT = 1
LEGEND = {
    ".": Surface.GRASS,
    ":": Surface.ROAD,
    ",": Surface.SAND,
    "=": Surface.BRIDGE,
    "~": Surface.WATER,
    "T": Surface.TREE,
    "^": Surface.ROCK,
    "@": Surface.WALL,
}

Height = Annotated[float, msgspec.Meta(ge=-MAX_HEIGHT_CELLS, le=MAX_HEIGHT_CELLS)]


class TerrainFile(msgspec.Struct, forbid_unknown_fields=True):
    surface: list[str]
    format: int = FORMAT
    water_level: Height = 0.0
    heights: list[list[Height]] | str | None = None  # a string is base64(zlib(float32 rows))
    units: Units = Units()
    starts: list[Cell] = []


def terrain_from_json(document: Any, path: Path) -> Terrain:
    file = convert(document, TerrainFile, path, FORMAT)
    width, height = len(file.surface[0]) if file.surface else 0, len(file.surface)
    check_size(width, height, f"{path}: at surface")
    surface = parse_rows(file.surface, width, LEGEND, lambda y: f"{path}: at surface[{y}]")
    if file.heights is None:
        heights = np.zeros((height, width), np.float32)
    elif isinstance(file.heights, str):
        heights = _unpack_heights(file.heights, width, height, path)
    else:
        heights = _listed_heights(file.heights, width, height, path)
    return Terrain(surface, heights, file.water_level, file.units, tuple(file.starts))


def terrain_to_json(terrain: Terrain) -> dict[str, Any]:
    units = {} if terrain.units == Units() else {"units": msgspec.to_builtins(terrain.units)}
    return {
        "format": FORMAT,
        **units,
        **({"starts": terrain.starts} if terrain.starts else {}),
        "water_level": terrain.water_level,
        "surface": format_rows(terrain.surface, {kind: key for key, kind in LEGEND.items()}),
        "heights": base64.b64encode(zlib.compress(pack_floats(terrain.heights))).decode(),
    }


def format_terrain(terrain: Terrain) -> str:
    return json.dumps(terrain_to_json(terrain), indent=1) + "\n"


def _listed_heights(rows: list[list[float]], width: int, height: int, path: Path) -> Singles:
    if len(rows) != height:
        raise BadInput(f"{path}: at heights: {len(rows)} rows, but the surface has {height}")
    for y, row in enumerate(rows):
        if len(row) != width:
            raise BadInput(f"{path}: at heights[{y}]: {len(row)} values, but the width is {width}")
    return np.array(rows, np.float32)


def _unpack_heights(packed: str, width: int, height: int, path: Path) -> Singles:
    size = width * height * 4
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(packed), size + 1)
    except (binascii.Error, ValueError, zlib.error):
        raise BadInput(f"{path}: at heights: not base64 of zlib data") from None
    if len(data) != size:
        raise BadInput(f"{path}: at heights: the data is not {width} x {height} float32 values")
    heights = np.frombuffer(data, "<f4").astype(np.float32).reshape(height, width)
    if not (np.abs(heights) <= MAX_HEIGHT_CELLS).all():
        raise BadInput(f"{path}: at heights: a value is not within {MAX_HEIGHT_CELLS:g} of zero")
    return heights
