"""MovingAI `.map` files: a four-line header, then a character per cell."""

import re
from pathlib import Path

import numpy as np

from sketchpath.maps.rows import check_size, format_rows, parse_rows
from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol.errors import BadInput

LEGEND = {
    ".": Surface.GRASS,
    "G": Surface.GRASS,
    "S": Surface.SAND,
    "E": Surface.ROAD,  # where the League of Robot Runners has robots deliver
    "W": Surface.WATER,
    "T": Surface.TREE,
    "@": Surface.WALL,
    "O": Surface.WALL,
}
SYMBOLS = dict.fromkeys(Surface, ".") | {
    Surface.WATER: "W",
    Surface.TREE: "T",
    Surface.ROCK: "@",
    Surface.WALL: "@",
}
KEYS, MOST_HEADER_LINES = ("type", "width", "height"), 20
HEADER_END = re.compile(r"^[ \t]*map[ \t]*$", re.MULTILINE | re.IGNORECASE)
HEADER = re.compile(
    r"^([ \t]*(type|height|width)[ \t]+\S+[ \t]*\n([ \t]*\n)*){2,3}[ \t]*map[ \t]*$",
    re.MULTILINE | re.IGNORECASE,
)
MOST_HEADER_CHARACTERS = 4096
WATER_LEVEL_CELLS, BED_CELLS = -0.15, -0.6


def parse_map(text: str, path: Path) -> Terrain:
    lines = [line.strip() for line in _untitled(text).rstrip().split("\n")]
    width, height, first_row = _parse_header(lines, path)
    numbers = [n for n in range(first_row, len(lines)) if lines[n]]
    if width != height and (len(numbers), len(lines[-1])) == (width, height):
        raise BadInput(
            f"{path}: line {first_row}: the map has {width} rows of {height} cells, "
            f"but the header says height {height} and width {width}; are they swapped?"
        )
    if len(numbers) != height:
        raise BadInput(
            f"{path}: line {len(lines)}: the map has {len(numbers)} rows, "
            f"but the header says height {height}"
        )
    rows = [lines[n] for n in numbers]
    surface = parse_rows(rows, width, LEGEND, lambda y: f"{path}: line {numbers[y] + 1}")
    heights = np.where(surface == Surface.WATER, np.float32(BED_CELLS), np.float32(0))
    return Terrain(surface, heights, WATER_LEVEL_CELLS)


def is_movingai(text: str) -> bool:
    """Whatever its title looks like."""
    return bool(HEADER.search(text, 0, MOST_HEADER_CHARACTERS))


def check_head(head: str, path: Path) -> None:
    """Refuses a map that is too large by its first lines alone."""
    if header_end := HEADER_END.search(head := _untitled(head)):
        _parse_header([line.strip() for line in head[: header_end.end()].split("\n")], path)


def format_map(terrain: Terrain) -> str:
    header = ["type octile", f"height {terrain.height}", f"width {terrain.width}", "map"]
    return "\n".join([*header, *format_rows(terrain.surface, SYMBOLS), ""])


def _untitled(text: str) -> str:
    """Blank lines take the title's place, so that messages count lines as the file does."""
    header = HEADER.search(text, 0, MOST_HEADER_CHARACTERS)
    start = header.start() if header else 0
    return "\n" * text.count("\n", 0, start) + text[start:]


def _has_header(lines: list[str]) -> bool:
    return "map" in (line.lower() for line in lines)


def _parse_header(lines: list[str], path: Path) -> tuple[int, int, int]:
    """The width, the height and the index of the line after `map`."""
    sizes: dict[str, int] = {}
    for index, line in enumerate(lines):
        where = f"{path}: line {index + 1}"
        match line.lower().split():
            case [] | ["type", _]:
                pass
            case ["width" | "height" as key, value]:
                if not (value.isascii() and value.isdigit() and len(value) < 19):
                    raise BadInput(f"{where}: the {key} {value[:40]!r} is not a whole number")
                sizes[key] = int(value)
            case ["map"]:
                if missing := [key for key in ("height", "width") if key not in sizes]:
                    raise BadInput(f"{where}: the header gives no {missing[0]}")
                check_size(sizes["width"], sizes["height"], where)
                return sizes["width"], sizes["height"], index + 1
            case [word, *_] if (
                not sizes
                and word not in KEYS
                and _has_header(lines[index : index + MOST_HEADER_LINES])
            ):
                pass  # a title
            case ["version", _]:
                raise BadInput(f"{where}: this is a scenario, not a map")
            case _:
                raise BadInput(
                    f"{where}: expected 'type octile', 'height H', 'width W' or 'map', "
                    f"found {line[:40]!r}"
                )
    raise BadInput(f"{path}: line {len(lines)}: the file ends before the header's 'map' line")
