"""Cells that are painted over: fences, target areas, opened ground, and height bands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Bytes, unpack_ints
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Order
from sketchpath.services.common.art import palette

HATCHED, TINTED, BANDED, OPAQUE = 110, 140, 190, 255  # alphas; ground.frag hatches below a half
BANDS = 10
LOWEST_BAND, HIGHEST_BAND = (30, 50, 120), (255, 240, 150)


@dataclass(frozen=True)
class Marks:
    """RGBA for a rectangle of cells, with a clear border."""

    corner: tuple[int, int]
    texels: Bytes


def find_marks(
    state: State, terrain: Terrain, orders: Sequence[Order], bands: bool
) -> Marks | None:
    opened = [
        (x, y) for (x, y), shut in state.edits.items() if not (shut or terrain.walkable[y, x])
    ]
    layers = [
        (np.array(opened, np.int32).reshape(-1, 2), (*palette.OPENED, OPAQUE)),
        *((unpack_ints(order.area, 2), (*palette.AREA, TINTED)) for order in orders),
        *((unpack_ints(f.cells, 2), (*palette.FENCE, HATCHED)) for f in state.fences.values()),
    ]
    layers = [(cells[terrain.contains(*cells.T)], colour) for cells, colour in layers]
    every = np.concatenate([cells for cells, _ in layers])
    if bands:
        every = np.array([(0, 0), (terrain.width - 1, terrain.height - 1)])
    if not len(every):
        return None
    corner = every.min(axis=0) - 1
    width, height = every.max(axis=0) + 2 - corner
    texels = np.zeros((height, width, 4), np.uint8)
    if bands:
        texels[1:-1, 1:-1] = _height_bands(terrain)
    for cells, colour in layers:
        texels[cells[:, 1] - corner[1], cells[:, 0] - corner[0]] = colour
    return Marks((int(corner[0]), int(corner[1])), texels)


def _height_bands(terrain: Terrain) -> Bytes:
    low, high = terrain.top_range
    colours = np.linspace((*LOWEST_BAND, BANDED), (*HIGHEST_BAND, BANDED), BANDS).astype(np.uint8)
    # The square root gives most bands to the low ground, where agents walk.
    shares = np.sqrt((terrain.top - low) / max(high - low, 1e-6))
    return np.asarray(colours[(shares * BANDS).astype(np.uint8).clip(0, BANDS - 1)])
