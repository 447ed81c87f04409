"""What a scene says about the files that it brings in: how to read its map, and whom to scatter."""

from typing import Annotated, Literal

from msgspec import Meta

from .limits import MAX_AGENTS
from .values import Name, Point, Real, Value

Text = Annotated[str, Meta(min_length=1)]


class MapOptions(Value, frozen=True, omit_defaults=True):
    """What a map file does not say itself. Heights are in cells, or with `resolution` metres."""

    read_as: Literal["floor-plan", "height-map"] | None = None
    height_scale: Annotated[float, Meta(gt=0, le=1e9)] | None = None
    water_level: Real | None = None
    max_slope: Annotated[float, Meta(ge=0, le=90)] | None = None  # degrees
    mask: Text | None = None  # the path of a picture whose dark pixels are obstacles
    invert: bool | None = None  # light pixels are the obstacles
    resolution: Annotated[float, Meta(ge=1e-6, le=1e6)] | None = None  # metres a pixel
    pixels_per_cell: Annotated[int, Meta(ge=1, le=256)] | None = None
    collision_layer: Text | None = None
    up: Literal["y", "z"] | None = None  # a mesh's vertical axis


class Scatter(Value, frozen=True):
    """Agents put on random free cells: inside a loop, or else in the largest connected part."""

    count: Annotated[int, Meta(ge=1, le=MAX_AGENTS)]
    inside: Annotated[list[Point], Meta(min_length=3)] | None = None
    kind: Name | None = None
