"""A PNG silhouette as closed strokes."""

import io
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, UnidentifiedImageError

from sketchpath.protocol.arrays import Bools, Floats
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_bytes
from sketchpath.protocol.limits import MAX_STROKES
from sketchpath.services.formation.figure import rings_of

SIDE_PIXELS = 192
LEAST_AREA_PIXELS = 12.0


def outlines_in(path: Path) -> list[Floats]:
    """The shape is what is opaque; in an opaque picture, what differs from its border."""
    y, x = np.nonzero(np.diff(_mask(path), axis=1, prepend=False, append=False))
    region = shapely.union_all(shapely.box(x[::2], y[::2], x[1::2], y[::2] + 1)).simplify(0.9)
    rings = [ring for ring in rings_of(region) if shapely.Polygon(ring).area >= LEAST_AREA_PIXELS]
    if not 0 < len(rings) <= MAX_STROKES:
        cause = f"it has {len(rings)} parts" if rings else "it is all of one shade"
        raise BadInput(f"{path}: shows no silhouette: {cause}")
    return rings


def _mask(path: Path) -> Bools:
    try:
        picture = Image.open(io.BytesIO(read_bytes(path))).convert("RGBA").convert("LA")
    except (UnidentifiedImageError, Image.DecompressionBombError, OSError, SyntaxError):
        raise BadInput(f"{path}: is not a PNG picture that can be read") from None
    width, height = (max(round(side * SIDE_PIXELS / max(picture.size)), 1) for side in picture.size)
    shade, alpha = np.moveaxis(np.asarray(picture.resize((width, height)), np.float64), 2, 0)
    if alpha.min() < alpha.max() / 2:
        return np.asarray(alpha > alpha.max() / 2)
    border = np.median(np.concatenate([shade[0], shade[-1], shade[:, 0], shade[:, -1]]))
    return np.asarray(np.abs(shade - border) > max(np.ptp(shade) / 2, 8))
