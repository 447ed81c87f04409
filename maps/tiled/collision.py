"""A Tiled map as terrain: its wall layers block, and so do solid tiles and objects elsewhere."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sketchpath.maps.rows import check_size
from sketchpath.maps.terrain import Terrain
from sketchpath.maps.tiled.document import Chunk, Layer, TiledDocument
from sketchpath.maps.tiled.layers import PlacedLayer, flattened, listed, named, usual_walls
from sketchpath.maps.tiled.layout import Box, SquareLayout, layout_of
from sketchpath.maps.tiled.objects import ObjectMarker
from sketchpath.maps.tiled.tiles import TILE_NUMBER, gids_of
from sketchpath.maps.tiled.tilesets import Tilesets
from sketchpath.protocol.arrays import Bools

log = logging.getLogger("sketchpath")
WALLS_PER_FLOOR = 8  # where walls outnumber the painted floor by more, no floor was painted
Gids = NDArray[np.uint32]


def tiled_terrain(document: TiledDocument, wanted: str | None, path: Path) -> Terrain:
    layers = list(flattened(document.layers, path))
    layout = layout_of(document, _extent(document, layers), path)
    walls = named(layers, wanted, path) if wanted else usual_walls(layers)
    wall_ids, tilesets = set(map(id, walls)), Tilesets(document.tilesets, path)
    searched = [] if wanted else [e for e in layers if id(e) not in wall_ids and e.is_solid is None]

    tiles = _painted(walls, layout, path)
    with_tiles = [
        each for each in searched if _mark_solid_tiles(tiles, each, tilesets, layout, path)
    ]
    if document.infinite:
        tiles |= _margin(tiles, _painted(layers, layout, path))
    blocked, objects = layout.cells(tiles), ObjectMarker(layout, tilesets, path)
    for each in walls:
        objects.mark(blocked, each.layer, every=True)
    with_objects = [each for each in searched if objects.mark(blocked, each.layer, every=False)]

    found = {
        "all of": walls,
        "the solid tiles of": with_tiles,
        "the solid objects of": with_objects,
    }
    taken = "; ".join(f"{what} {listed(where)}" for what, where in found.items() if where)
    if taken:
        log.warning("%s: taken as walls: %s", path, taken)
    else:
        advice = "name a layer with --collision-layer"
        log.warning("%s: no walls were found; %s. The map has: %s", path, advice, listed(layers))
    terrain = Terrain.walled(blocked, layout.units)
    terrain.about["collision_layer"] = ", ".join(each.name for each in walls)
    terrain.about["walls"] = taken or "none"
    return terrain


def _extent(document: TiledDocument, layers: list[PlacedLayer]) -> Box:
    """An infinite map reaches as far as its chunks."""
    chunks = [chunk for each in layers for chunk in each.layer.chunks]
    if not (document.infinite and chunks):
        return 0, 0, document.width, document.height
    left, top = min(chunk.x for chunk in chunks), min(chunk.y for chunk in chunks)
    right, bottom = max(c.x + c.width for c in chunks), max(c.y + c.height for c in chunks)
    return left, top, right - left, bottom - top


def _chunks(
    placed: PlacedLayer, layout: SquareLayout, path: Path
) -> Iterator[tuple[int, int, Gids]]:
    """Each with the column and the row at which it begins. An object layer has none."""
    layer, document, where = placed.layer, layout.document, f"{path}: layer {placed.name!r}"
    across, down = layout.offset_tiles(layer.offsetx, layer.offsety)
    for chunk in layer.chunks if document.infinite else _as_one_chunk(layer, document):
        check_size(chunk.width, chunk.height, where)
        x, y = chunk.x - layout.box[0] + round(across), chunk.y - layout.box[1] + round(down)
        yield x, y, gids_of(chunk, layer, where)


def _as_one_chunk(layer: Layer, document: TiledDocument) -> list[Chunk]:
    size = layer.width or document.width, layer.height or document.height
    return [Chunk(layer.x, layer.y, *size, layer.data)] if layer.type == "tilelayer" else []


def _painted(layers: list[PlacedLayer], layout: SquareLayout, path: Path) -> Bools:
    """Where any of these layers has a tile."""
    painted = np.zeros(layout.box[:1:-1], np.bool_)
    for x, y, gids in (chunk for each in layers for chunk in _chunks(each, layout, path)):
        tiles = (gids & TILE_NUMBER != 0)[max(0, -y) :, max(0, -x) :]
        under = painted[max(0, y) :, max(0, x) :][: tiles.shape[0], : tiles.shape[1]]
        under |= tiles[: under.shape[0], : under.shape[1]]
    return painted


def _mark_solid_tiles(
    blocked: Bools, placed: PlacedLayer, tilesets: Tilesets, layout: SquareLayout, path: Path
) -> bool:
    """Returns whether the layer has any."""
    found = False
    for left, top, gids in _chunks(placed, layout, path) if tilesets.solid_numbers else ():
        rows, columns = np.nonzero(np.isin(gids & TILE_NUMBER, tilesets.solid_numbers))
        order = np.argsort(solid := gids[rows, columns], kind="stable")
        kinds, firsts = np.unique(solid[order], return_index=True)
        for gid, chosen in zip(kinds.tolist(), np.split(order, firsts[1:]), strict=False):
            for across, down in tilesets.footprint(gid, layout.document):
                x, y = columns[chosen] + left + across, rows[chosen] + top + down
                on_map = (x >= 0) & (x < blocked.shape[1]) & (y >= 0) & (y < len(blocked))
                blocked[y[on_map], x[on_map]] = found = True
    return found


def _margin(walls: Bools, painted: Bools) -> Bools:
    """What an infinite map's chunks hold only because they are square: the void around it.

    Where there is no floor, the void cannot be told from a room with an open door. Then the
    margin is only what lies outside the box around the tiles.
    """
    from scipy import ndimage  # slow to import

    if not painted.any():
        return painted
    labels = ndimage.label(np.pad(~painted, 1, constant_values=True))[0]
    void: Bools = (labels == labels[0, 0])[1:-1, 1:-1]
    if WALLS_PER_FLOOR * np.count_nonzero(~void & ~walls) < np.count_nonzero(walls):
        void[ndimage.find_objects(painted.view(np.uint8))[0]] = False
    return void
