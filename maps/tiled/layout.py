"""Where a map's tiles and pixels lie on our square grid, for each of Tiled's orientations."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sketchpath.maps.rows import check_size
from sketchpath.maps.tiled.document import TiledDocument
from sketchpath.protocol.arrays import Bools
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.values import Units

Box = tuple[int, int, int, int]  # left, top, width and height, in tiles


@dataclass
class SquareLayout:
    """A cell for each tile."""

    document: TiledDocument
    box: Box

    @property
    def size(self) -> tuple[int, int]:
        return self.box[2:]

    @property
    def units(self) -> Units:
        return Units("px", self._cell_pixels, (-0.5 - self.box[0], -0.5 - self.box[1]))

    def cells(self, blocked_tiles: Bools) -> Bools:
        return blocked_tiles

    def offset_tiles(self, x: float, y: float) -> tuple[float, float]:
        """Of a layer's offset, which is in the pixels of the screen."""
        across, down = x / self.document.tilewidth, y / self.document.tileheight
        return (down + across, down - across) if self._is_isometric else (across, down)

    def to_cells(self, x: float, y: float) -> list[float]:
        """shapely's affine matrix for the objects of a layer with this offset."""
        (width, height), (across, down) = self._cell_pixels, self.offset_tiles(x, y)
        return [1 / width, 0, 0, 1 / height, across - self.box[0], down - self.box[1]]

    @property
    def _is_isometric(self) -> bool:
        return self.document.orientation == "isometric"

    @property
    def _cell_pixels(self) -> tuple[float, float]:
        """An isometric map measures along both of its axes by the tile's height."""
        width, height = self.document.tilewidth, self.document.tileheight
        return height if self._is_isometric else width, height


class _ShiftedLayout(SquareLayout):
    """Every other line of tiles is shifted by half a tile. Lines are rows, or else columns."""

    def offset_tiles(self, x: float, y: float) -> tuple[float, float]:
        return 0, 0  # layers are offset to look higher, and a tile's place is still its own

    @property
    def _by_rows(self) -> bool:
        return self.document.staggeraxis != "x"

    def _oriented(self, along: float, across: float) -> tuple[float, float]:
        """Between (x, y) and (along a line, across the lines), either way."""
        return (along, across) if self._by_rows else (across, along)

    def _is_shifted(self, line: int) -> int:
        first = self.box[1] if self._by_rows else self.box[0]
        return (first + line + (self.document.staggerindex == "even")) % 2

    @property
    def _lines(self) -> tuple[int, int]:
        """How many tiles a line has, and how many lines there are."""
        return self.box[2:] if self._by_rows else (self.box[3], self.box[2])


class HexagonalLayout(_ShiftedLayout):
    """A hexagon is 2 x 2 cells, laid like bricks: so it has the same six neighbours."""

    @property
    def size(self) -> tuple[int, int]:
        return 2 * self.box[2] + self._by_rows, 2 * self.box[3] + (not self._by_rows)

    @property
    def units(self) -> Units:
        _, _, _, _, x, y = self.to_cells(0, 0)
        return Units("px", self._cell_pixels, (x - 0.5, y - 0.5))

    def cells(self, blocked_tiles: Bools) -> Bools:
        blocked = np.ones(self.size[::-1], np.bool_)
        lines, tiles = (blocked, blocked_tiles) if self._by_rows else (blocked.T, blocked_tiles.T)
        for index, line in enumerate(tiles):
            lines[2 * index : 2 * index + 2, self._is_shifted(index) :][:, : 2 * len(line)] = (
                line.repeat(2)
            )
        return blocked

    def to_cells(self, x: float, y: float) -> list[float]:
        (width, height), document = self._cell_pixels, self.document
        _, whole = self._oriented(document.tilewidth, document.tileheight)
        tip_x, tip_y = self._oriented(0, (whole - document.hexsidelength) / 4)  # half of its point
        left, top = (x - tip_x) / width - 2 * self.box[0], (y - tip_y) / height - 2 * self.box[1]
        return [1 / width, 0, 0, 1 / height, left, top]

    @property
    def _cell_pixels(self) -> tuple[float, float]:
        along, across = self._oriented(self.document.tilewidth, self.document.tileheight)
        return self._oriented(along / 2, (across + self.document.hexsidelength) / 4)


class StaggeredLayout(_ShiftedLayout):
    """The diamonds of an isometric map, cut to a rectangle. What was cut away is blocked."""

    @property
    def size(self) -> tuple[int, int]:
        x, y = self._places()
        return int(x.max()) + 1, int(y.max()) + 1

    @property
    def units(self) -> Units:
        return Units("px", (self.document.tileheight,) * 2, (-0.5, -0.5))

    def cells(self, blocked_tiles: Bools) -> Bools:
        (x, y), blocked = self._places(), np.ones(self.size[::-1], np.bool_)
        blocked[y, x] = blocked_tiles
        return blocked

    def to_cells(self, x: float, y: float) -> list[float]:
        across, down = 1 / self.document.tilewidth, 1 / self.document.tileheight
        # The first tile's middle is at the middle of its cell.
        middle = np.add(self._oriented(self._is_shifted(0) / 2, 0), 0.5)
        middle += np.multiply(self.box[:2], self._oriented(1, 0.5)) - (x * across, y * down)
        column, row = (float(places[0, 0]) + 0.5 for places in self._places())
        return [across, down, -across, down, column - middle.sum(), row + middle[0] - middle[1]]

    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        """Each tile's cell."""
        count, lines = self._lines
        line = np.arange(lines, dtype=np.int32)[:, None]
        halves = 2 * np.arange(count, dtype=np.int32) + (line + self._is_shifted(0)) % 2
        right, down = (halves, line) if self._by_rows else (line.T, halves.T)
        x, y = down + right, down - right
        return (x - x.min()) // 2, (y - y.min()) // 2


LAYOUTS = {
    "orthogonal": SquareLayout,
    "isometric": SquareLayout,
    "oblique": SquareLayout,
    "staggered": StaggeredLayout,
    "hexagonal": HexagonalLayout,
}


def layout_of(document: TiledDocument, box: Box, path: Path) -> SquareLayout:
    if document.orientation not in LAYOUTS:
        raise BadInput(
            f"{path}: at orientation: {document.orientation[:40]!r} is none of {', '.join(LAYOUTS)}"
        )
    check_size(*box[2:], where := f"{path}: at width and height")
    layout = LAYOUTS[document.orientation](document, box)
    check_size(*layout.size, where)
    return layout
