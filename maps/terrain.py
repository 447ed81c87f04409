"""The ground: a height and a surface for every cell."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.protocol.arrays import Bools, Bytes, Floats, Singles, pack_floats
from sketchpath.protocol.values import TerrainData, Units


class Surface(IntEnum):
    """What covers a cell. The numbers are part of the wire format."""

    GRASS = 0
    ROAD = 1
    SAND = 2
    BRIDGE = 3
    WATER = 4
    TREE = 5
    ROCK = 6  # ground too steep or rough to walk on
    WALL = 7


LAST_WALKABLE = Surface.BRIDGE


@dataclass(frozen=True, eq=False)
class Terrain:
    """Arrays are indexed [y, x]. A height is that of the cell's centre, in cells.

    Water cells hold the height of their bed, and bridge cells that of their deck.
    """

    surface: Bytes
    heights: Singles
    water_level: float = 0.0
    units: Units = field(default_factory=Units)
    starts: tuple[tuple[int, int], ...] = ()  # where a game puts its players
    about: dict[str, str] = field(default_factory=dict)  # its file's format, title and the like

    @classmethod
    def flat(cls, surface: Bytes) -> "Terrain":
        return cls(surface, np.zeros(surface.shape, np.float32))

    @classmethod
    def walled(cls, blocked: Bools, units: Units) -> "Terrain":
        surface = np.where(blocked, np.uint8(Surface.WALL), np.uint8(Surface.GRASS))
        return cls(surface, np.zeros(surface.shape, np.float32), units=units)

    @classmethod
    def from_data(cls, data: TerrainData) -> "Terrain":
        shape = data.height, data.width
        surface = np.frombuffer(data.surface, np.uint8).reshape(shape)
        heights = np.frombuffer(data.heights, "<f4").reshape(shape)
        return cls(surface, heights, data.water_level, data.units)

    def to_data(self) -> TerrainData:
        surface, heights = self.surface.tobytes(), pack_floats(self.heights)
        level = float(self.water_level)
        return TerrainData(self.width, self.height, surface, heights, level, self.units)

    @property
    def width(self) -> int:
        return int(self.surface.shape[1])

    @property
    def height(self) -> int:
        return int(self.surface.shape[0])

    @cached_property
    def walkable(self) -> Bools:
        return self.surface <= LAST_WALKABLE

    @cached_property
    def top(self) -> Singles:
        """The height of what one sees and stands on: the ground, or the water above it."""
        flooded = (self.surface == Surface.WATER) & (self.heights < self.water_level)
        return np.where(flooded, np.float32(self.water_level), self.heights)

    @cached_property
    def top_range(self) -> tuple[float, float]:
        return float(self.top.min()), float(self.top.max())

    def holds(self, left: int, top: int, size: int = 1) -> bool:
        """Whether a square of cells lies on the map."""
        return 0 <= left <= self.width - size and 0 <= top <= self.height - size

    def contains(self, x: ArrayLike, y: ArrayLike) -> Bools:
        x, y = np.asarray(x), np.asarray(y)
        inside: Bools = (x >= -0.5) & (x < self.width - 0.5) & (y >= -0.5) & (y < self.height - 0.5)
        return inside

    def top_at(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """`top` between cell centres, bilinear; beyond the outer centres it stays level."""
        x, y = np.clip(x, 0, self.width - 1), np.clip(y, 0, self.height - 1)
        left, upper = x.astype(np.intp), y.astype(np.intp)
        right, lower = np.minimum(left + 1, self.width - 1), np.minimum(upper + 1, self.height - 1)
        across, down, top = x - left, y - upper, self.top
        above = top[upper, left] * (1 - across) + top[upper, right] * across
        below = top[lower, left] * (1 - across) + top[lower, right] * across
        return np.asarray(above * (1 - down) + below * down, dtype=np.float64)
