"""Agents from a CSV file, as spreadsheets save it: columns x and y, and perhaps id and kind."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from sketchpath.maps.units import METRES, to_cells
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_text
from sketchpath.protocol.limits import MAX_AGENT_ID, MAX_AGENTS
from sketchpath.protocol.values import Units

DELIMITERS = ("\t", ";", ",", "|", " ")
COLUMNS = {
    "x": ("x", "col", "column", "startx", "posx"),
    "y": ("y", "row", "starty", "posy"),
    "x_m": ("xm",),
    "y_m": ("ym",),
    "id": ("id", "agent", "agentid"),
    "kind": ("kind",),
}
ROLES = {name: role for role, names in COLUMNS.items() for name in names}
NOT_IN_A_NAME = re.compile(r"[\W_]|(?<=[xy(\[ _])cells?(?![a-z])")  # as in "x (cells)"
UNNAMED = {2: ["x", "y"], 3: ["id", "x", "y"]}
NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)
REMARK = re.compile(r"#+(\s|$)")  # but not a spreadsheet's #N/A
BLANK = ' \t,;|"\n'
MOST_TITLE_LINES = 30
Line = tuple[int, str]


@dataclass(frozen=True)
class AgentRow:
    line: int
    id: int | None
    at: tuple[int, int]
    kind: str | None


def read_agent_table(path: Path, units: Units) -> list[AgentRow]:
    text = read_text(path).replace("\N{NO-BREAK SPACE}", " ").replace("\N{MINUS SIGN}", "-")
    numbered = enumerate(io.StringIO(text), 1)
    filled = ((number, line.strip(" \n")) for number, line in numbered if line.strip(BLANK))
    if not (head := list(islice(filled, MOST_TITLE_LINES + 1))):
        raise BadInput(f"{path}: the file is empty")
    delimiter, roles, first, has_header = _layout(text, head, path)
    body = list(islice(_records(text, first, delimiter, path), has_header, MAX_AGENTS + 2))
    if len(body) > MAX_AGENTS:
        raise BadInput(f"{path}: line {body[MAX_AGENTS][0]}: over the limit of {MAX_AGENTS} agents")
    if not body:
        raise BadInput(f"{path}: has no rows below its header")
    if "x" not in roles and units.name != METRES:
        raise BadInput(
            f"{path}: x_m and y_m are metres, but the map has none; use x and y, in cells"
        )
    return [_row(n, fields, roles, units, f"{path}: line {n}") for n, fields in body]


def _records(text: str, first: int, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """From the line `first` on, each with the line on which it begins. A field may span lines."""
    began, taken = 0, list[str]()  # the lines of the record that is being read

    def lines() -> Iterator[str]:
        nonlocal began
        for number, line in islice(enumerate(io.StringIO(text), 1), first - 1, None):
            is_idle = not line.strip(BLANK) or REMARK.match(line.lstrip(" "))
            if taken or number == first or not is_idle:
                began = began if taken else number
                taken.append(
                    line.replace("\t", " ").strip(" \n") + "\n" if delimiter == " " else line
                )
                yield taken[-1]
        if taken:
            raise BadInput(f"{path}: line {began}: a quotation mark is opened, and never closed")

    reader = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    try:
        for fields in reader(lines()):
            if len(taken) > 1:  # or two stray quotation marks would swallow the rows between them
                next(reader(taken, strict=True))
            taken.clear()
            if delimiter == "\t" and len(fields) == 1:  # an editor made spaces of this row's tabs
                fields = _fields(fields[0].strip(), " ")
            yield began, [field.strip() for field in fields]
    except csv.Error as error:
        raise BadInput(f"{path}: line {began}: {error}; is a quotation mark left open?") from None


def _fields(line: str, delimiter: str) -> list[str]:
    """Of one line alone, while the delimiter is still being looked for."""
    if delimiter == " ":
        line = line.replace("\t", " ")
    try:
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        fields = [line]
    if delimiter == "\t" and len(fields) == 1:
        return _fields(line, " ")  # an editor made spaces of this row's tabs
    return [field.strip() for field in fields]


def _layout(text: str, lines: list[Line], path: Path) -> tuple[str, list[str], int, bool]:
    """The delimiter, each column's role, the table's first line, and whether that is a header.

    Only words may stand above the header, though they may speak of x and y.
    """
    for index, (number, line) in enumerate(lines[:MOST_TITLE_LINES]):
        below = lines[index + 1][1] if index + 1 < len(lines) else ""
        for delimiter in (mark for mark in DELIMITERS if mark in line):
            fields = _fields(line, delimiter)
            roles = _roles(fields)
            is_remark = delimiter == " " and not all(roles) and line.startswith("#")
            if _names_a_point(roles) and not (is_remark or _is_header(below)):
                roles = _roles(next(_records(text, number, delimiter, path))[1])  # all of its lines
                if twice := [role for role in roles if role and roles.count(role) > 1]:
                    raise BadInput(f"{path}: line {number}: two columns give the {twice[0]}")
                return delimiter, roles, number, True
            fields = _trimmed(fields)
            if len(fields) > 1 and all(map(NUMBER.fullmatch, fields)):
                if index or len(fields) not in UNNAMED:
                    raise BadInput(f"{path}: line {number}: no header above names columns x and y")
                return delimiter, UNNAMED[len(fields)], number, False
    raise BadInput(f"{path}: line {lines[0][0]}: expected a header that names columns x and y")


def _roles(fields: list[str]) -> list[str]:
    return [ROLES.get(NOT_IN_A_NAME.sub("", field.lower()), "") for field in fields]


def _names_a_point(roles: list[str]) -> bool:
    return {"x", "y"} <= set(roles) or {"x_m", "y_m"} <= set(roles)


def _is_header(line: str) -> bool:
    """Beyond doubt: a remark, or a row with such words beside its numbers, is none."""
    return not (REMARK.match(line) or re.search("[0-9]", line)) and any(
        _names_a_point(_roles(_fields(line, delimiter))) for delimiter in DELIMITERS
    )


def _trimmed(fields: list[str]) -> list[str]:
    return fields[: max((n for n, field in enumerate(fields, 1) if field), default=0)]


def _row(line: int, fields: list[str], roles: list[str], units: Units, where: str) -> AgentRow:
    if len(_trimmed(fields)) > len(roles):
        raise BadInput(
            f"{where}: the row has {len(fields)} fields for {len(roles)} columns; "
            "decimal commas need semicolons between the fields"
        )
    given = dict(zip(roles, fields, strict=False))
    names = ("x", "y") if "x" in roles and "y" in roles else ("x_m", "y_m")
    point = np.array([[_number(given, name, where) for name in names]])
    x, y = np.floor((point if names[0] == "x" else to_cells(units, point))[0] + 0.5).tolist()
    number = _number(given, "id", where) if "id" in roles else None
    if number is not None and not (number.is_integer() and 0 <= number <= MAX_AGENT_ID):
        raise BadInput(f"{where}: the id {given['id']} is not a whole number, 0 to {MAX_AGENT_ID}")
    return AgentRow(
        line, None if number is None else int(number), (int(x), int(y)), given.get("kind") or None
    )


def _number(given: dict[str, str], name: str, where: str) -> float:
    if not (text := given.get(name, "")):
        fault = f"the {name} is empty" if name in given else f"the row is short: it has no {name}"
        raise BadInput(f"{where}: {fault}")
    if not NUMBER.fullmatch(text):
        raise BadInput(f"{where}: the {name} {text[:40]!r} is not a number")
    if abs(value := float(text.replace(",", "."))) > MAX_AGENT_ID:
        raise BadInput(f"{where}: the {name} {text[:40]} is out of range")
    return value
