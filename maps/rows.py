"""A grid written as rows of characters, as both text map formats have it."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from sketchpath.maps.terrain import Surface
from sketchpath.protocol.arrays import Bytes
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.limits import MAX_MAP_SIDE_CELLS

UNKNOWN = 255


def check_size(width: int, height: int, where: str) -> None:
    if not (1 <= width <= MAX_MAP_SIDE_CELLS and 1 <= height <= MAX_MAP_SIDE_CELLS):
        raise BadInput(
            f"{where}: the map is {width} x {height} cells; "
            f"each side must be from 1 to {MAX_MAP_SIDE_CELLS}"
        )


def parse_rows(
    rows: Sequence[str], width: int, legend: Mapping[str, Surface], place: Callable[[int], str]
) -> Bytes:
    """`place` names the file and the position of a row, for messages."""
    lookup = np.full(256, UNKNOWN, np.uint8)
    for symbol, surface in legend.items():
        lookup[ord(symbol)] = surface
    grid = np.empty((len(rows), width), np.uint8)
    for y, row in enumerate(rows):
        if len(row) != width:
            raise BadInput(f"{place(y)}: the row has {len(row)} cells, but the width is {width}")
        grid[y] = lookup[np.frombuffer(row.encode("ascii", "replace"), np.uint8)]
        if grid[y].max() == UNKNOWN:
            x = int(grid[y].argmax())
            raise BadInput(
                f"{place(y)}, column {x + 1}: {row[x]!r} is no kind of cell; "
                f"use one of {' '.join(legend)}"
            )
    return grid


def format_rows(surface: Bytes, symbols: Mapping[Surface, str]) -> list[str]:
    lookup = np.array([ord(symbols[kind]) for kind in Surface], np.uint8)
    return [row.tobytes().decode("ascii") for row in lookup[surface]]
