"""MovingAI `.scen` files: a version line, then a start and a goal per row."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sketchpath.protocol.arrays import Bools, Floats, Ints
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_text
from sketchpath.protocol.limits import MAX_AGENTS

FIELDS = ("bucket", "map", "width", "height", "start x", "start y", "goal x", "goal y", "length")
WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,9}")
VERSION = re.compile(r'"?version([\s;,]+\S+)?[\s;,]*', re.IGNORECASE)
SPACED_NAME = re.compile(r'(\S+)\s+(\S.{0,1000}\.map"?)\s(.*)', re.IGNORECASE)
MOST_TITLE_LINES = 10
CELLS_PER_BUCKET = 4


@dataclass(frozen=True)
class Scenario:
    """Points are (x, y) and lie on the map."""

    starts: Ints
    goals: Ints
    lengths: Floats  # the file's own figure: one agent, eight directions
    lines: list[int]  # where each row stands in the file


def read_scenario(
    path: Path, free: Bools, count: int | None = None, most: int | None = None
) -> Scenario:
    """The first `count` rows, or all. They are independent queries, and may end in a wall."""
    rows = [(n, line.strip()) for n, line in enumerate(read_text(path).split("\n"), 1)]
    rows = [(n, line) for n, line in rows if line.strip(";,") and not line.startswith("#")]
    if not rows:
        raise BadInput(f"{path}: the file is empty")
    rows = rows[_heading_lines(rows) :]
    if most is not None and len(rows[:count]) > most:
        raise BadInput(f"{path}: line {rows[most][0]}: over the limit of {most} agents; use -n")
    parsed = [_parse_row(line, free, f"{path}: line {n}") for n, line in rows[:count]]
    if count is not None and len(rows) < count:
        raise BadInput(f"{path}: has {len(rows)} rows, but {count} agents were asked for")
    points = np.array([ends for ends, _ in parsed], np.int32).reshape(-1, 4)
    lengths = np.array([length for _, length in parsed], np.float64)
    lines = [n for n, _ in rows[:count]]
    return Scenario(points[:, :2].copy(), points[:, 2:].copy(), lengths, lines)


def read_agents(path: Path, free: Bools, count: int | None = None) -> Scenario:
    """Rows as agents that share the map: each needs a free start and a free goal of its own."""
    scenario = read_scenario(path, free, count, MAX_AGENTS)
    if not scenario.lines:
        raise BadInput(f"{path}: has no rows after the version line")
    for role, points in ("start", scenario.starts), ("goal", scenario.goals):
        first_use: dict[tuple[int, int], int] = {}
        for line, (x, y) in zip(scenario.lines, points.tolist(), strict=True):
            where = f"{path}: line {line}: the {role} ({x}, {y})"
            if not free[y, x]:
                raise BadInput(f"{where} is in a wall{_swap_hint(scenario, free)}")
            if first_use.setdefault((x, y), line) != line:
                raise BadInput(f"{where} is also the {role} on line {first_use[x, y]}")
    return scenario


def format_scenario(map_name: str, free: Bools, starts: Ints, goals: Ints, lengths: Floats) -> str:
    name, (height, width) = "_".join(map_name.split()), free.shape
    rows = [
        [int(length // CELLS_PER_BUCKET), name, width, height, *start, *goal, f"{length:.8f}"]
        for start, goal, length in zip(starts.tolist(), goals.tolist(), lengths, strict=True)
    ]
    return "version 1\n" + "".join("\t".join(map(str, row)) + "\n" for row in rows)


def _heading_lines(rows: list[tuple[int, str]]) -> int:
    """The version line, and any title above it."""
    for index, (_, line) in enumerate(rows[:MOST_TITLE_LINES]):
        if VERSION.fullmatch(line):
            return index + 1
        if sum(bool(WHOLE_NUMBER.fullmatch(field)) for field in _split(line)) > len(FIELDS) // 2:
            break
    return 0


def _swap_hint(scenario: Scenario, free: Bools) -> str:
    y, x = np.concatenate([scenario.starts, scenario.goals]).T
    fits = y.max() < free.shape[0] and x.max() < free.shape[1] and free[y, x].all()
    return "; are x and y swapped? All would fit" if fits else ""


def _parse_row(line: str, free: Bools, where: str) -> tuple[list[int], float]:
    fields = _split(line)
    if len(fields) != len(FIELDS):
        raise BadInput(
            f"{where}: the row has {len(fields)} fields, but needs {len(FIELDS)}, "
            f"parted by tabs or spaces: {', '.join(FIELDS)}"
        )
    for name, field in zip(FIELDS[2:-1], fields[2:-1], strict=True):
        if not WHOLE_NUMBER.fullmatch(field):
            raise BadInput(f"{where}: the {name} {field[:40]!r} is not a whole number")
    width, height, *ends = map(int, fields[2:-1])
    if (height, width) != free.shape:
        raise BadInput(
            f"{where}: the row is for a map of {width} x {height} cells, "
            f"but this map is {free.shape[1]} x {free.shape[0]}"
            + ("; are they swapped?" if (width, height) == free.shape else "")
        )
    for role, (x, y) in ("start", ends[:2]), ("goal", ends[2:]):
        if not (0 <= x < width and 0 <= y < height):
            hint = "; are x and y swapped?" if 0 <= y < width and 0 <= x < height else ""
            raise BadInput(
                f"{where}: the {role} ({x}, {y}) is off the {width} x {height} map{hint}"
            )
    try:
        return ends, float(fields[-1].replace(",", "."))
    except ValueError:
        raise BadInput(f"{where}: the length {fields[-1][:40]!r} is not a number") from None


def _split(line: str) -> list[str]:
    """The name of the map may hold spaces; between spaces, only if it ends in `.map`."""
    for delimiter in "\t;,":
        fields = [field.strip(' "') for field in line.rstrip(";,").split(delimiter)]
        if len(fields) == len(FIELDS):
            return fields
    if named := SPACED_NAME.fullmatch(line):
        return [named[1], named[2], *named[3].split()]
    return line.split()
