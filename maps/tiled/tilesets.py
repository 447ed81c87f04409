"""What a map's tilesets say of each tile: whether it is solid, its size and its shapes."""

import logging
from bisect import bisect_right
from pathlib import Path
from typing import Any, NamedTuple

from sketchpath.maps.tiled import solidity
from sketchpath.maps.tiled.document import (
    Shape,
    Tile,
    TiledDocument,
    Tileset,
    converted,
    read_tileset,
)
from sketchpath.maps.tiled.tiles import TILE_NUMBER
from sketchpath.protocol._inputs import note_input
from sketchpath.protocol.errors import BadInput

log = logging.getLogger("sketchpath")


class TileFacts(NamedTuple):
    tileset: Tileset
    size: tuple[float, float]  # of its picture, in pixels
    is_solid: bool | None
    shapes: list[Shape]  # if it is solid and has none, all of it is


class Tilesets:
    """`listed` is as the map or the template at `path` has them, embedded or by their files."""

    def __init__(self, listed: list[Any], path: Path) -> None:
        loaded = sorted(
            filter(None, (_load(each, path) for each in listed)), key=lambda t: t.firstgid
        )
        self._tilesets, self._firsts = loaded, [tileset.firstgid for tileset in loaded]
        self._described = {
            tileset.firstgid + tile.id: _facts(tileset, tile)
            for tileset in loaded
            for tile in tileset.listed_tiles()
        }
        self.solid_numbers = [n for n, facts in self._described.items() if facts.is_solid]
        self._footprints: dict[int, list[tuple[int, int]]] = {}

    def footprint(self, gid: int, document: TiledDocument) -> list[tuple[int, int]]:
        """The tiles that a solid one blocks, counted from its own. A large one may block many."""
        if not self[gid].shapes or document.orientation != "orthogonal":
            return [(0, 0)]
        if gid not in self._footprints:
            from sketchpath.maps.tiled.shapes import footprint  # shapely is slow to import

            self._footprints[gid] = footprint(
                gid, self[gid], document.tilewidth, document.tileheight
            )
        return self._footprints[gid]

    def __getitem__(self, gid: int) -> TileFacts:
        if facts := self._described.get(number := gid & TILE_NUMBER):
            return facts
        index = bisect_right(self._firsts, number) - 1
        return _facts(self._tilesets[index] if index >= 0 else Tileset(), Tile())


def _load(listed: Any, path: Path) -> Tileset | None:
    """A map is often passed on without its tilesets, and may well be usable so."""
    try:
        tileset = converted(listed, Tileset, path)
        if tileset.source:
            path, first = path.parent / tileset.source.replace("\\", "/"), tileset.firstgid
            tileset = read_tileset(path)
            tileset.firstgid = first
        for picture in (tileset.image, *(tile.image for tile in tileset.listed_tiles())):
            if picture:
                note_input(path.parent / picture)  # never opened here, but the map needs it
    except BadInput as error:
        log.warning("%s; so no tile of this tileset is known to be solid", error)
        return None
    return tileset


def _facts(tileset: Tileset, tile: Tile) -> TileFacts:
    group = tile.objectgroup.objects if tile.objectgroup else []
    shapes = [s for s in group if s.covers_ground and solidity.by_properties(s) is not False]
    said = solidity.by_properties(tile)
    width = tile.width or tile.imagewidth or tileset.tilewidth
    height = tile.height or tile.imageheight or tileset.tileheight
    return TileFacts(
        tileset, (width, height), (bool(shapes) or None) if said is None else said, shapes
    )
