"""Writing a terrain in the format that a file's extension names."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from sketchpath.maps.movingai import format_map
from sketchpath.maps.native import format_terrain
from sketchpath.maps.ros import ros_outputs, write_ros
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol._overwriting import Output
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import write_atomically

Writer = Callable[[Terrain, Path], None]


def _text(format_text: Callable[[Terrain], str]) -> Writer:
    def write(terrain: Terrain, path: Path) -> None:
        with write_atomically(path) as file:
            file.write(format_text(terrain).encode())

    return write


def _floor_plan(terrain: Terrain, path: Path) -> None:
    with write_atomically(path) as file:
        Image.fromarray(terrain.walkable).convert("L").save(file, "PNG")


def _heights(terrain: Terrain, path: Path) -> None:
    with write_atomically(path) as file:
        np.save(file, terrain.heights)


def _ros(terrain: Terrain, path: Path) -> None:
    write_ros(~terrain.walkable, terrain.units, path)


WRITERS: dict[str, Writer] = {
    ".map": _text(format_map),
    ".terrain": _text(format_terrain),
    ".png": _floor_plan,
    ".npy": _heights,
    ".yaml": _ros,
    ".yml": _ros,
    ".pgm": _ros,
}


def writer_for(path: Path) -> Writer:
    if path.suffix.lower() not in WRITERS:
        raise BadInput(f"{path}: the extension must be one of {', '.join(WRITERS)}")
    return WRITERS[path.suffix.lower()]


def outputs_of(path: Path) -> list[Output]:
    """All that writing this path makes."""
    return ros_outputs(path) if writer_for(path) is _ros else [Output(path, "the map")]
