"""The client's arguments, checked and turned into commands."""

import operator
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from . import _arguments, changes, commands
from .arrays import Floats, Ints, Longs, pack_floats, pack_ints
from .codec import BadMessage, decode, encode
from .errors import BadInput
from .limits import MAX_GUEST_FRAME_BYTES, MAX_REGION_CELLS, MAX_ROUTE_POINTS
from .messages import Entry, Message, Stroke
from .values import Camera, Mode, Staging, TerrainData, Tool

Points: TypeAlias = Sequence[Sequence[float]] | Floats
Cells: TypeAlias = Sequence[Sequence[int]] | Ints | Longs

FARTHEST_CELLS = 1e6
MOST_STROKE_POINTS = 8192
# Straight above, with pixel (0, 0) on cell (0, 0), as a script's strokes are drawn.
PIXELS_PER_CELL, FROM_ABOVE = 10.0, Camera(50.0, 50.0, 0.0, 100.0, 1000.0, 1000.0)


def order(
    terrain: TerrainData,
    ids: list[int],
    path: Points | None,
    goal: Sequence[float] | Floats | None,
    area: Points | None,
    staging: Staging | None,
) -> commands.Assign:
    route, inside = b"", b""
    match path, goal, area:
        case _, None, None if path is not None:
            route = pack_floats(points(path, "path", MAX_ROUTE_POINTS))
        case None, _, None if goal is not None:
            route = pack_floats(points([goal], "goal", 1))
        case None, None, _ if area is not None:
            inside = pack_ints(_cells_inside(terrain, area, "area"))
        case _:
            raise BadInput("an order has one of path, goal and area")
    return commands.Assign([commands.Assignment(ids, route, inside, staging=staging or Staging())])


def fence(terrain: TerrainData, polygon: Points) -> commands.Enclose:
    inside = _cells_inside(terrain, polygon, "fence")
    outline = points(polygon, "fence", MAX_ROUTE_POINTS)
    return commands.Enclose(pack_ints(inside), pack_floats(outline))


def fence_raised_by(entry: Entry | None) -> int | None:
    raised = (change for change in entry.changes) if entry else iter(())
    return next((change.fence.id for change in raised if isinstance(change, changes.Fenced)), None)


def props_placed_by(entry: Entry | None) -> list[int]:
    made = [
        each for each in (entry.changes if entry else []) if isinstance(each, changes.Furnished)
    ]
    return [prop.id for change in made for prop in change.placed]


def block(terrain: TerrainData, given: Cells, closed: bool) -> commands.Block:
    found = cells(given, "cells")
    if (outside := ((found < 0) | (found >= (terrain.width, terrain.height))).any(axis=1)).any():
        size = f"{terrain.width} x {terrain.height}"
        raise BadInput(f"cells: {found[outside][0].tolist()} is outside the {size} map")
    return commands.Block(pack_ints(found), closed)


def stroke(sender: str, given: Points, mode: Mode, add: bool) -> Stroke:
    pixels = pack_floats(points(given, "stroke", MOST_STROKE_POINTS) * PIXELS_PER_CELL)
    return Stroke(sender, 0, sender, pixels, [(0, FROM_ABOVE)], Tool(mode, add))


def check(message: Message) -> None:
    """The hub drops without a word what it does not accept, so the client says it first."""
    try:
        frames = encode(message)
        decode(frames)
    except (BadMessage, TypeError, OverflowError) as error:
        raise BadInput(f"the command is malformed: {error}") from None
    if (size := sum(map(len, frames))) > MAX_GUEST_FRAME_BYTES:
        raise BadInput(f"the command has {size} bytes; the most is {MAX_GUEST_FRAME_BYTES}")


def ids(given: Iterable[int]) -> list[int]:
    try:
        named = list(given.tolist() if type(given) is np.ndarray else given)
        if not {bool, np.bool_}.isdisjoint(map(type, named)):
            raise BadInput("ids: give whole numbers, not true and false; `ids[mask]` picks them")
        return list(map(operator.index, named))
    except TypeError:
        raise BadInput("ids: give a list of whole numbers") from None


def points(given: object, what: str, most: int) -> Floats:
    """Rows of (x, y). A third number, such as a position's z, is passed over."""
    try:
        found = _arguments.numbers(given)
    except (ValueError, TypeError, OverflowError):
        found = np.zeros(0)
    if found.ndim != 2 or found.shape[1] not in (2, 3) or not 1 <= len(found) <= most:
        raise BadInput(f"{what}: give {'one point' if most == 1 else f'1 to {most} points'} (x, y)")
    if not (np.abs(found) <= FARTHEST_CELLS).all():
        raise BadInput(f"{what}: a number is not finite, or is beyond {FARTHEST_CELLS:.0f}")
    return found[:, :2]


def cells(given: Cells, what: str) -> Ints:
    return np.floor(points(given, what, MAX_REGION_CELLS) + 0.5).astype(np.int32)


def _cells_inside(terrain: TerrainData, polygon: Points, what: str) -> Ints:
    import shapely  # slow to import, and most clients never need it

    corners = points(polygon, what, MAX_ROUTE_POINTS)
    if len(corners) < 3:
        raise BadInput(f"{what}: a polygon has at least 3 points")
    size = terrain.width, terrain.height
    low, high = np.ceil(corners.min(axis=0)).clip(0, size), (corners.max(axis=0) + 1).clip(0, size)
    x, y = np.meshgrid(*(np.arange(int(a), int(b)) for a, b in zip(low, high, strict=True)))
    inside = shapely.intersects_xy(shapely.make_valid(shapely.Polygon(corners)), x, y)
    if not 0 < inside.sum() <= MAX_REGION_CELLS:
        raise BadInput(f"{what}: the polygon must hold 1 to {MAX_REGION_CELLS} cells of the map")
    return np.column_stack([x[inside], y[inside]]).astype(np.int32)
