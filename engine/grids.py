"""A caller's arrays as a map."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sketchpath.maps.terrain import LAST_WALKABLE, Surface, Terrain
from sketchpath.protocol.arrays import Bools, Bytes, Singles
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.limits import MAX_HEIGHT_CELLS, MAX_MAP_SIDE_CELLS


def walkable_of(given: ArrayLike) -> Bools:
    found = _grid(given, "walkable", None)
    if found.dtype != np.bool_ and (
        found.dtype.kind not in "iuf" or ((found != 0) & (found != 1)).any()
    ):
        raise BadInput("walkable: give true or false (or 1 or 0) for each cell")
    return np.array(found, np.bool_, order="C")


def terrain_of(
    walkable: ArrayLike, heights: ArrayLike | None, surfaces: ArrayLike | None
) -> Terrain:
    """A cell that is not walkable is a wall, unless `surfaces` names another obstacle."""
    free = walkable_of(walkable)
    surface = np.zeros(free.shape, np.uint8) if surfaces is None else _surfaces(surfaces, free)
    surface[~free & (surface <= LAST_WALKABLE)] = Surface.WALL
    return Terrain.flat(surface) if heights is None else Terrain(surface, _heights(heights, free))


def _heights(given: ArrayLike, free: Bools) -> Singles:
    found = _grid(given, "heights", free.shape)
    if found.dtype.kind not in "iuf" or not (np.abs(found.astype(float)) <= MAX_HEIGHT_CELLS).all():
        raise BadInput(
            f"heights: give a finite number within {MAX_HEIGHT_CELLS:g} of 0 for each cell"
        )
    return np.array(found, np.float32, order="C")


def _surfaces(given: ArrayLike, free: Bools) -> Bytes:
    found, numbers = _grid(given, "surfaces", free.shape), np.full(free.shape, -1, np.int8)
    for surface in Surface:
        numbers[found == (surface.name.lower() if found.dtype.kind in "UO" else surface)] = surface
    if (numbers < 0).any():
        names = ", ".join(f"{surface.value} {surface.name.lower()}" for surface in Surface)
        raise BadInput(f"surfaces: {found[numbers < 0].tolist()[0]!r:.40} is none of {names}")
    if len(clashes := np.argwhere(free & (numbers > LAST_WALKABLE))):
        y, x = clashes[0].tolist()
        name = Surface(numbers[y, x]).name.lower()
        raise BadInput(f"surfaces: the cell ({x}, {y}) is {name}, but walkable is true there")
    return numbers.astype(np.uint8)


def _grid(given: ArrayLike, what: str, shape: tuple[int, ...] | None) -> NDArray[Any]:
    try:
        found = np.asarray(given)
    except (ValueError, TypeError):
        raise BadInput(f"{what}: its rows differ in length") from None
    if shape and found.shape != shape:
        raise BadInput(f"{what}: its shape is {found.shape}, and that of walkable is {shape}")
    if found.ndim != 2 or not 1 <= min(found.shape) <= max(found.shape) <= MAX_MAP_SIDE_CELLS:
        raise BadInput(
            f"{what}: give an array indexed [y, x], with 1 to {MAX_MAP_SIDE_CELLS} cells a side; "
            f"this has the shape {found.shape}"
        )
    return found
