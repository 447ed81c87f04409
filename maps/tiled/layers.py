"""A map's layers, out of their groups, and which of them are walls throughout."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sketchpath.maps.tiled import solidity
from sketchpath.maps.tiled.document import Layer
from sketchpath.protocol._inputs import note_input
from sketchpath.protocol.errors import BadInput

MOST_LISTED = 40


class PlacedLayer(NamedTuple):
    names: tuple[str, ...]  # of its groups, and its own
    layer: Layer  # with its groups' offsets added
    is_solid: bool | None  # as its properties or a denial in its name say, or else its group's

    @property
    def name(self) -> str:
        return "/".join(self.names)


def flattened(
    layers: list[Layer], path: Path, group: PlacedLayer | None = None
) -> Iterator[PlacedLayer]:
    names, outer, inherited = group or ((), Layer(), None)
    for layer in layers:
        said = solidity.by_properties(layer)
        is_scenery = solidity.is_denied(layer.name) or (layer.parallaxx, layer.parallaxy) != (1, 1)
        said = said if said is not None else False if is_scenery else inherited
        x, y = layer.offsetx + outer.offsetx, layer.offsety + outer.offsety
        placed = PlacedLayer((*names, layer.name), replace(layer, offsetx=x, offsety=y), said)
        if layer.type == "group":
            yield from flattened(layer.layers, path, placed)
        elif layer.type in ("tilelayer", "objectgroup"):
            yield placed
        elif layer.image:
            note_input(path.parent / layer.image)


def usual_walls(layers: list[PlacedLayer]) -> list[PlacedLayer]:
    """Those whose properties or names call them walls. A group stands for all that is in it."""
    for pattern in solidity.LAYER_NAMES:
        found = [each for each in layers if each.is_solid or _is_called(each, pattern)]
        if any(_is_called(each, pattern) for each in found):
            break
    return found


def named(layers: list[PlacedLayer], wanted: str, path: Path) -> list[PlacedLayer]:
    pattern = re.compile(f"(.*/)?{re.escape(wanted.strip())}(/.*)?", re.IGNORECASE)
    if found := [each for each in layers if pattern.fullmatch(each.name.strip())]:
        return found
    near = difflib.get_close_matches(wanted, [each.name for each in layers], n=1)
    raise BadInput(
        f"{path}: at layers: none is called {wanted!r}; "
        + (f"did you mean {near[0]!r}? " if near else "")
        + f"The map has: {listed(layers)}"
    )


def listed(layers: list[PlacedLayer]) -> str:
    return ", ".join(repr(each.name) for each in layers[:MOST_LISTED]) or "none"


def _is_called(placed: PlacedLayer, pattern: re.Pattern[str]) -> bool:
    fits = (pattern.fullmatch(solidity.words_of(name)) for name in placed.name.split("/"))
    return placed.is_solid is not False and any(fits)
