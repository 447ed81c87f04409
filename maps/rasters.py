"""Pictures and `.npy` arrays as plain grids, whatever their palette, depth or transparency."""

import io
import math
import struct
import tokenize
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from sketchpath.maps.rows import check_size
from sketchpath.protocol._inputs import note_input
from sketchpath.protocol.arrays import Bools, Singles
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import cause_of, read_bytes
from sketchpath.protocol.limits import MAX_MAP_SIDE_CELLS

HEAD_BYTES = 2**16
MOST_PIXELS = 160_000_000  # an A0 sheet at 300 dpi has 139 million
TOO_MANY_PIXELS = (
    f"the picture has over {MOST_PIXELS:,} pixels, "
    f"and a map at most {MAX_MAP_SIDE_CELLS} cells a side"
)
NPY = b"\x93NUMPY"
SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*")
PICTURE_FORMATS = ("PNG", "PPM", "JPEG", "GIF", "TIFF", "BMP")
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, OverflowError, struct.error)


@dataclass(frozen=True)
class Picture:
    greys: NDArray[np.uint8] | NDArray[np.uint16]
    clear: Bools | None  # the pixels that are more transparent than not

    @property
    def white(self) -> int:
        return int(np.iinfo(self.greys.dtype).max)


def is_picture(head: bytes) -> bool:
    netpbm = head[:1] == b"P" and head[1:2] in b"123456" and head[2:3].isspace()
    return netpbm or head.startswith(SIGNATURES) or (head[:2] == b"BM" and head[6:10] == bytes(4))


def read_picture(path: Path, pixels_per_cell: int = 1) -> Picture:
    """The size is checked before any pixel is read."""
    note_input(path)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=PICTURE_FORMATS) as image,
        ):
            _check_pixels(image.size, pixels_per_cell, f"{path}: in the header")
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            return _flattened(image, path)
    except BadInput:
        raise
    except Image.DecompressionBombError:
        raise BadInput(f"{path}: in the header: {TOO_MANY_PIXELS}") from None
    except UnidentifiedImageError:
        raise BadInput(f"{path}: in the header: not a picture, or a damaged one") from None
    except DAMAGE as error:
        raise BadInput(f"{path}: the picture cannot be read: {cause_of(error)}") from None


def _check_pixels(size: tuple[int, int], pixels_per_cell: int, where: str) -> None:
    if math.prod(size) > MOST_PIXELS:
        raise BadInput(f"{where}: {TOO_MANY_PIXELS}")
    width, height = (math.ceil(side / pixels_per_cell) for side in size)
    try:
        check_size(width, height, where)
    except BadInput as error:
        least = math.ceil(max(size) / MAX_MAP_SIDE_CELLS)
        raise BadInput(f"{error}; a plan fits with --pixels-per-cell {least} or more") from None


def _flattened(image: Image.Image, path: Path) -> Picture:
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
        raise BadInput(f"{path}: in the header: pixels must have 8 or 16 bits; save these as .npy")
    if image.mode.startswith("I"):
        return Picture(np.asarray(image).astype(np.uint16), None)
    if not image.has_transparency_data:
        return Picture(np.asarray(image.convert("L")), None)
    greys, opacity = image.convert("RGBA").convert("LA").split()
    return Picture(np.asarray(greys), np.asarray(opacity) < 128)


def read_array(path: Path) -> Singles:
    """A grid of finite numbers. Nothing is ever unpickled."""
    head = io.BytesIO(read_bytes(path, HEAD_BYTES))
    try:
        with warnings.catch_warnings(action="ignore"):
            is_first_version = npy.read_magic(head) == (1, 0)
            read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
            shape, by_columns, dtype = read(head)
    except (*DAMAGE, tokenize.TokenError):
        raise BadInput(f"{path}: in the header: a damaged .npy file") from None
    if dtype.kind not in "biuf" or len(shape) < 2 or any(side != 1 for side in shape[2:]):
        raise BadInput(
            f"{path}: in the header: a map is rows and columns of numbers, "
            f"but this array is {dtype} of shape {shape}"
        )
    height, width = shape[:2]
    check_size(width, height, f"{path}: in the header")
    data, size = read_bytes(path), head.tell() + width * height * dtype.itemsize
    if len(data) < size:
        raise BadInput(f"{path}: byte {len(data)}: the file is cut short; it needs {size} bytes")
    values = np.frombuffer(data, dtype, width * height, head.tell())
    values = values.reshape((height, width), order="F" if by_columns else "C")
    with np.errstate(over="ignore", invalid="ignore"):
        grid = values.astype(np.float32, "C")
    if not (finite := np.isfinite(grid)).all():
        y, x = divmod(int(finite.argmin()), width)
        raise BadInput(f"{path}: at [{y}, {x}]: {grid[y, x]} is not a finite number")
    return grid


def any_in_blocks(marked: Bools, side: int) -> Bools:
    """One cell for each square of pixels; those at the right and the bottom may be partial."""
    for axis in (0, 1) if side > 1 else ():
        marked = np.logical_or.reduceat(marked, np.arange(0, marked.shape[axis], side), axis)
    return marked
