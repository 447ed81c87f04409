"""`map info` and `map convert`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from sketchpath.commands.flags import AsJson, MapName, reads_a_map
from sketchpath.protocol._inputs import noting_inputs
from sketchpath.protocol._overwriting import check_outputs
from sketchpath.protocol.sources import MapOptions

if TYPE_CHECKING:
    from sketchpath.maps.terrain import Terrain

app = typer.Typer(help="Look at a map, or write it in another format.", no_args_is_help=True)


@app.command()
@reads_a_map
def info(map_name: MapName, reading: MapOptions, as_json: AsJson = False) -> None:
    """Print a map's format, size and cells, as Sketchpath reads it."""
    from sketchpath.maps.formats import locate, read_map

    terrain = read_map(locate(map_name), reading)
    facts = _facts(terrain)
    if as_json:
        print(json.dumps(facts))
        return
    units, (across, down) = terrain.units, terrain.units.cell_size
    facts["units"] = f"a cell is {across:g} x {down:g} {units.name}"
    for name, value in facts.items():
        if isinstance(value, dict):
            value = ", ".join(f"{key} {count}" for key, count in value.items())
        if value not in ("", ()) and (name, units.name) != ("units", "cell"):
            print(f"{name.replace('_', ' '):16}{value}")


@app.command()
@reads_a_map
def convert(
    map_name: MapName,
    out: Annotated[Path, typer.Argument(help="Ends in .map, .terrain, .png, .npy or .yaml.")],
    reading: MapOptions,
) -> None:
    """Write a map in the format that OUT's extension names."""
    from sketchpath.maps.formats import locate, read_map
    from sketchpath.maps.writers import outputs_of, writer_for

    write, outputs = writer_for(out), outputs_of(out)
    with noting_inputs() as inputs:
        terrain = read_map(locate(map_name), reading)
    check_outputs(outputs, inputs)
    write(terrain, out)
    print(f"sketchpath: wrote {' and '.join(str(o.path) for o in outputs)}", file=sys.stderr)


def _facts(terrain: "Terrain") -> dict[str, object]:
    from sketchpath.maps.terrain import Surface

    counts = {kind.name.lower(): int((terrain.surface == int(kind)).sum()) for kind in Surface}
    return {
        "width": terrain.width,
        "height": terrain.height,
        "walkable": int(terrain.walkable.sum()),
        **terrain.about,
        "surfaces": {name: count for name, count in counts.items() if count},
        "lowest": round(float(terrain.heights.min()), 4),
        "highest": round(float(terrain.heights.max()), 4),
        "units": msgspec.to_builtins(terrain.units),
        "starts": terrain.starts,
    }
