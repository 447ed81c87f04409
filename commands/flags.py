"""Groups of flags that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec
from typer import Argument, Option

from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.sources import MapOptions

Command = Callable[..., None]
MapName = Annotated[str, Argument(metavar="MAP", help="A map file, or a bundled name.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON value.")]


def with_flags(name: str, gather: Callable[..., object]) -> Callable[[Command], Command]:
    """The command gets `gather`'s parameters as flags, and its result as the parameter `name`."""

    def decorate(command: Command) -> Command:
        flags = inspect.signature(gather).parameters
        own = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        every = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *flags.values())]

        @functools.wraps(command)
        def call(**given: Any) -> None:
            gathered = gather(**{flag: given.pop(flag) for flag in flags})
            command(**given, **{name: gathered})

        call.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
        call.__annotations__ = {parameter.name: parameter.annotation for parameter in every}
        return call

    return decorate


def _reading(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="Reading the map")


def map_flags(
    read_as: Annotated[str | None, _reading("KIND", "A picture: floor-plan or height-map.")] = None,
    height_scale: Annotated[
        float | None, _reading("HEIGHT", "Of white, or of 1 in a .npy.")
    ] = None,
    water_level: Annotated[float | None, _reading("HEIGHT", "Lower ground is water.")] = None,
    max_slope: Annotated[
        float | None, _reading("DEGREES", "The steepest walk. Default: 45.")
    ] = None,
    mask: Annotated[Path | None, _reading("FILE", "A height map's obstacles, in black.")] = None,
    invert: Annotated[
        bool, Option("--invert", help="Obstacles are white.", rich_help_panel="Reading the map")
    ] = False,
    resolution: Annotated[
        float | None, _reading("METRES", "The size of a pixel, or of a mesh's cell.")
    ] = None,
    pixels_per_cell: Annotated[int | None, _reading("N", "Make N x N pixels one cell.")] = None,
    collision_layer: Annotated[str | None, _reading("NAME", "A Tiled map's obstacles.")] = None,
    up: Annotated[str | None, _reading("AXIS", "A mesh's vertical: y, or z.")] = None,
) -> MapOptions:
    given = {
        "read_as": read_as,
        "height_scale": height_scale,
        "water_level": water_level,
        "max_slope": max_slope,
        "mask": mask and str(mask),
        "invert": invert or None,
        "resolution": resolution,
        "pixels_per_cell": pixels_per_cell,
        "collision_layer": collision_layer,
        "up": up,
    }
    try:
        return msgspec.convert(given, MapOptions)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).replace("`", "").rpartition(" - at $.")
        raise BadInput(f"--{place.replace('_', '-')} {given[place]}: {cause.lower()}") from None


reads_a_map = with_flags("reading", map_flags)
