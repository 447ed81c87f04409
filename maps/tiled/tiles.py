"""The tiles of a tile layer, in each of Tiled's encodings."""

import base64
import io
import warnings
import zlib

import numpy as np
import zstandard
from numpy.typing import NDArray

from sketchpath.maps.tiled.document import Chunk, Layer
from sketchpath.protocol.errors import BadInput

TILE_NUMBER = 0x0FFFFFFF  # the four bits above it flip and turn the tile
FLIP_ACROSS, FLIP_DOWN, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
TILE_BYTES = 4
ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS


def gids_of(chunk: Chunk, layer: Layer, where: str) -> NDArray[np.uint32]:
    """Indexed [row, column]. A gid is a tile's number, 0 for none, with its flips."""
    count, text = chunk.width * chunk.height, bytes(chunk.data).strip(b'"[], \t\n')
    if layer.encoding == "csv":
        tiles = _listed(text, where)
    elif layer.encoding == "base64":
        tiles = _packed(text, layer.compression, count, where)
    else:
        raise BadInput(f"{where}: the encoding {layer.encoding[:40]!r} is neither csv nor base64")
    if len(tiles) != count:
        raise BadInput(
            f"{where}: {'more' if len(tiles) > count else f'only {len(tiles)}'} tiles, "
            f"where {chunk.width} x {chunk.height} cells need {count}"
        )
    return tiles.reshape(chunk.height, chunk.width)


def _listed(text: bytes, where: str) -> NDArray[np.uint32]:
    try:
        with warnings.catch_warnings(action="error"):  # older numpy only warns, and stops short
            return np.fromstring(text, np.uint32, sep=",")
    except (ValueError, DeprecationWarning):
        raise BadInput(f"{where}: the tiles are not whole numbers parted by commas") from None


def _packed(text: bytes, compression: str, count: int, where: str) -> NDArray[np.uint32]:
    most = (count + 1) * TILE_BYTES  # enough to tell that there are too many
    if compression not in ("", "zlib", "gzip", "zstd"):
        raise BadInput(f"{where}: the compression {compression[:40]!r} is not zlib, gzip or zstd")
    try:
        data = base64.b64decode(text.replace(b"\\n", b""))
        if compression == "zstd":
            data = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data)).read(most)
        elif compression:
            data = zlib.decompressobj(ZLIB_OR_GZIP).decompress(data, most)
    except (ValueError, zlib.error, zstandard.ZstdError):
        raise BadInput(f"{where}: the {compression or 'base64'} data is damaged") from None
    return np.frombuffer(data, "<u4", len(data) // TILE_BYTES)
