"""Props: things that stand on the ground and leave their cells walkable.

Food is there to be eaten. Every other prop is solid to a humanoid's body, and is made of capsules.
"""

import math
from collections.abc import Collection, Iterable
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from .arrays import Bools, Floats
from .limits import MAX_AGENT_ID
from .values import Cell, Count, Name, Point, Real, TerrainData, Value

Shape = Literal["food", "beam", "branch", "pole", "door"]
NEAR_CELLS = 1.8  # from a cell's centre: a humanoid's reach, and a step to get ready in
SUNK_CELLS = 0.5  # posts go this far into the ground, so that they meet it on a slope


class Prop(Value, frozen=True):
    """Lengths are in cells and angles in degrees. Heights count from the cell under `at`.

    A beam lies across `at`, a branch grows out from above it, a pole stands on it, and a door is
    two posts `length` apart under a lintel. All are measured along the middle of the wood.
    """

    shape: Shape
    at: Point
    id: Count = 0  # with 0, it is given one more than the highest
    turn: Real = 0.0  # the direction of its length, from +x towards +y
    length: Annotated[float, Meta(gt=0, le=64)] = 2.0
    height: Annotated[float, Meta(ge=0, le=16)] = 1.6
    radius: Annotated[float, Meta(ge=0.005, le=2)] = 0.06
    tilt: Annotated[float, Meta(ge=-90, le=90)] = 0.0  # by which a beam or a branch rises
    name: Name | None = None  # what behaviours call it, besides its shape

    @property
    def is_solid(self) -> bool:
        return self.shape != "food"

    @property
    def cell(self) -> Cell:
        return math.floor(self.at[0] + 0.5), math.floor(self.at[1] + 0.5)


def numbered(props: list[Prop], taken: Collection[int]) -> list[Prop]:
    """Each with an id. Raises ValueError if one is repeated or taken."""
    seen, found = set(taken), []
    highest = max([0, *seen, *(prop.id for prop in props)])
    for prop in props:
        if prop.id in seen:
            raise ValueError(f"two props have the id {prop.id}")
        highest += not prop.id
        if highest > MAX_AGENT_ID:
            raise ValueError("no id is left above the highest")
        found.append(replace(prop, id=prop.id or highest))
        seen.add(found[-1].id)
    return found


def capsules(props: Iterable[Prop], terrain: TerrainData) -> Floats:
    """Rows of (x, y, z of one end, x, y, z of the other, radius), for the solid props."""
    heights = np.frombuffer(terrain.heights, "<f4").reshape(terrain.height, terrain.width)
    rows = []
    for prop in props:
        if prop.is_solid:
            x, y = np.clip(prop.cell, 0, (terrain.width - 1, terrain.height - 1))
            foot = np.array([*prop.at, heights[y, x]])
            rows += [[*(foot + a), *(foot + b), prop.radius] for a, b in _axes(prop)]
    return np.array(rows, np.float64).reshape(-1, 7)


def _axes(prop: Prop) -> list[tuple[Floats, Floats]]:
    turn, tilt = math.radians(prop.turn), math.radians(prop.tilt)
    level, up = np.array([math.cos(turn), math.sin(turn), 0.0]), np.array([0.0, 0.0, 1.0])
    top, bottom = prop.height * up, -SUNK_CELLS * up
    along = prop.length * (level * math.cos(tilt) + up * math.sin(tilt))
    if prop.shape == "beam":
        return [(top - along / 2, top + along / 2)]
    if prop.shape == "branch":
        return [(top, top + along)]
    if prop.shape == "pole":
        return [(bottom, top)]
    side = prop.length / 2 * level
    return [(bottom - side, top - side), (bottom + side, top + side), (top - side, top + side)]


def cells_near(props: Iterable[Prop], terrain: TerrainData, reach: float = NEAR_CELLS) -> Bools:
    """Indexed [y, x]: whether a solid prop, seen from above, is within reach of the centre."""
    near, size = (
        np.zeros((terrain.height, terrain.width), np.bool_),
        (terrain.width, terrain.height),
    )
    for capsule in capsules(props, terrain):
        a, b, wide = capsule[:2], capsule[3:5], reach + capsule[6]
        left, top = np.floor(np.minimum(a, b) - wide).clip(0, size).astype(int)
        right, bottom = np.ceil(np.maximum(a, b) + wide + 1).clip(0, size).astype(int)
        offsets = np.mgrid[left:right, top:bottom].T - a
        share = (offsets @ (b - a) / max(float((b - a) @ (b - a)), 1e-12)).clip(0, 1)
        gaps = np.linalg.norm(offsets - share[..., None] * (b - a), axis=-1)
        near[top:bottom, left:right] |= gaps <= wide
    return near
