"""A Tiled map as terrain: a tile or an object on its collision layer is a wall."""

import difflib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from msgspec.structs import asdict, replace

from sketchpath.maps.rows import check_size
from sketchpath.maps.terrain import Terrain
from sketchpath.maps.tiled.document import Chunk, Layer, Shape, TiledDocument, read_template
from sketchpath.maps.tiled.tiles import occupied
from sketchpath.protocol.arrays import Bools
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.values import Units

# Tried in turn when no layer is named.
USUAL_NAMES = (r".*(collision|collid).*", r"(wall|obstacle|solid|block)s?|blocked|blocking")
SQUARE_GRIDS = ("orthogonal", "isometric", "oblique")
Placed = tuple[str, Layer]  # a layer under its path through the groups, with their offsets added


def tiled_terrain(document: TiledDocument, wanted: str | None, path: Path) -> Terrain:
    if document.orientation not in SQUARE_GRIDS:
        raise BadInput(
            f"{path}: at orientation: a {document.orientation[:40]} map has no square grid; "
            f"it must be {' or '.join(SQUARE_GRIDS)}"
        )
    layers = list(_flattened(document.layers, "", 0.0, 0.0))
    left, top, width, height = _extent(document, layers)
    check_size(width, height, f"{path}: at width and height")
    blocked = np.zeros((height, width), np.bool_)
    chosen = _chosen(layers, wanted, path)
    for name, layer in chosen:
        if layer.type == "tilelayer":
            _mark_tiles(blocked, document, layer, (left, top), f"{path}: layer {name!r}")
        elif layer.objects:
            _mark_shapes(blocked, document, layer, (left, top), path)
    terrain = Terrain.walled(
        blocked, Units("px", _cell_pixels(document), (-0.5 - left, -0.5 - top))
    )
    terrain.about["collision_layer"] = ", ".join(name for name, _ in chosen)
    return terrain


def _flattened(layers: list[Layer], group: str, x: float, y: float) -> Iterator[Placed]:
    for layer in layers:
        moved = replace(layer, offsetx=layer.offsetx + x, offsety=layer.offsety + y)
        if layer.type == "group":
            yield from _flattened(
                layer.layers, f"{group}{layer.name}/", moved.offsetx, moved.offsety
            )
        elif layer.type in ("tilelayer", "objectgroup"):
            yield group + layer.name, moved


def _chosen(layers: list[Placed], wanted: str | None, path: Path) -> list[Placed]:
    """A group's name stands for all that is in it."""
    for pattern in [re.escape(wanted.strip())] if wanted else USUAL_NAMES:
        named = re.compile(f"(.*/)?({pattern})(/.*)?", re.IGNORECASE)
        if found := [(name, layer) for name, layer in layers if named.fullmatch(name.strip())]:
            return found
    names = [name for name, _ in layers]
    near = difflib.get_close_matches(wanted or "", names, n=1)
    raise BadInput(
        f"{path}: at layers: none is called {wanted or 'collision'!r}; "
        + (f"did you mean {near[0]!r}? " if near else "name one with --collision-layer. ")
        + f"The map has: {', '.join(map(repr, names[:40])) or 'none'}"
    )


def _extent(document: TiledDocument, layers: list[Placed]) -> tuple[int, int, int, int]:
    """Left, top, width and height. An infinite map reaches as far as its chunks."""
    chunks = [chunk for _, layer in layers for chunk in layer.chunks]
    if not (document.infinite and chunks):
        return 0, 0, document.width, document.height
    left, top = min(chunk.x for chunk in chunks), min(chunk.y for chunk in chunks)
    right, bottom = max(c.x + c.width for c in chunks), max(c.y + c.height for c in chunks)
    return left, top, right - left, bottom - top


def _cell_pixels(document: TiledDocument) -> tuple[float, float]:
    """An isometric map measures along both of its axes by the tile's height."""
    isometric = document.orientation == "isometric"
    return document.tileheight if isometric else document.tilewidth, document.tileheight


def _offset_cells(document: TiledDocument, layer: Layer) -> tuple[float, float]:
    across, down = layer.offsetx / document.tilewidth, layer.offsety / document.tileheight
    return (down + across, down - across) if document.orientation == "isometric" else (across, down)


def _mark_tiles(
    blocked: Bools, document: TiledDocument, layer: Layer, corner: tuple[int, int], where: str
) -> None:
    across, down = _offset_cells(document, layer)
    size = layer.width or document.width, layer.height or document.height
    for chunk in (
        layer.chunks if document.infinite else [Chunk(layer.x, layer.y, *size, layer.data)]
    ):
        check_size(chunk.width, chunk.height, where)
        x, y = chunk.x - corner[0] + round(across), chunk.y - corner[1] + round(down)
        tiles = occupied(chunk, layer, where)[max(0, -y) :, max(0, -x) :]
        under = blocked[max(0, y) :, max(0, x) :][: tiles.shape[0], : tiles.shape[1]]
        under |= tiles[: under.shape[0], : under.shape[1]]


def _mark_shapes(
    blocked: Bools, document: TiledDocument, layer: Layer, corner: tuple[int, int], path: Path
) -> None:
    from sketchpath.maps.tiled.shapes import mark, outline  # shapely is slow to import

    (width, height), (across, down) = _cell_pixels(document), _offset_cells(document, layer)
    to_cells = [1 / width, 0, 0, 1 / height, across - corner[0], down - corner[1]]
    template, blank = cache(read_template), asdict(Shape())
    for shape in layer.objects:
        if shape.template:
            own = {key: value for key, value in asdict(shape).items() if value != blank[key]}
            shape = replace(template(path.parent / shape.template), **own)
        mark(blocked, outline(shape, document.orientation == "isometric"), to_cells)
