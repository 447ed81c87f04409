"""The objects of an object layer, with their templates, as blocked cells."""

import logging
from pathlib import Path

from msgspec.structs import asdict, replace

from sketchpath.maps.tiled import solidity
from sketchpath.maps.tiled.document import Layer, ObjectTemplate, Shape, read_template
from sketchpath.maps.tiled.layout import SquareLayout
from sketchpath.maps.tiled.tilesets import TileFacts, Tilesets
from sketchpath.protocol.arrays import Bools
from sketchpath.protocol.errors import BadInput

log = logging.getLogger("sketchpath")
BLANK = asdict(Shape())


class ObjectMarker:
    def __init__(self, layout: SquareLayout, tilesets: Tilesets, path: Path) -> None:
        self._layout, self._tilesets, self._folder = layout, tilesets, path.parent
        self._templates: dict[str, tuple[Shape, Tilesets]] = {}

    def mark(self, blocked: Bools, layer: Layer, every: bool) -> bool:
        """Marks every object, or else those that are solid. Returns whether there were any."""
        whole = [self._completed(shape, is_needed=every) for shape in layer.objects]
        chosen = [(shape, tile) for shape, tile in whole if every or _is_solid(shape, tile)]
        if chosen:
            from sketchpath.maps.tiled.shapes import mark, outline  # shapely is slow to import

            to_cells = self._layout.to_cells(layer.offsetx, layer.offsety)
            is_isometric = self._layout.document.orientation == "isometric"
            for shape, tile in chosen:
                mark(blocked, outline(shape, is_isometric, tile), to_cells)
        return bool(chosen)

    def _completed(self, shape: Shape, is_needed: bool) -> tuple[Shape, TileFacts | None]:
        """With what its template gives it, and with its tile."""
        tilesets = self._tilesets
        if shape.template:
            base, its_tilesets = self._template(shape.template, is_needed)
            tilesets = tilesets if shape.gid else its_tilesets
            own = {key: value for key, value in asdict(shape).items() if value != BLANK[key]}
            shape = replace(base, **own | {"properties": base.values() | shape.values()})
        return shape, tilesets[shape.gid] if shape.gid else None

    def _template(self, name: str, is_needed: bool) -> tuple[Shape, Tilesets]:
        if name not in self._templates:
            path = self._folder / name.replace("\\", "/")
            try:
                template = read_template(path)
            except BadInput as error:
                if is_needed:
                    raise
                log.warning("%s; so no object of this template is known to be solid", error)
                template = ObjectTemplate(Shape())
            listed = [template.tileset] if template.tileset else []
            self._templates[name] = template.object, Tilesets(listed, path)
        return self._templates[name]


def _is_solid(shape: Shape, tile: TileFacts | None) -> bool:
    answers = solidity.by_properties(shape), solidity.by_class(shape.name), tile and tile.is_solid
    return next((bool(a) for a in answers if a is not None), False) and shape.covers_ground
