"""Waypoints: the places that scouts of the styles `waypoints` and `astar-waypoints` go by.

They are named by their place in `points`: A to Z, then AA, AB and so on.
"""

from collections.abc import Mapping
from string import ascii_uppercase
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from .values import Cell, Document, Value

DOCUMENT, OWNER = "waypoints", "behaviour"
MAX_WAYPOINTS, MAX_LINKS = 4096, 16_384

Letters = Annotated[str, Meta(pattern="^[A-Z]{1,3}$")]
Link = tuple[Letters, Letters]
Links = Annotated[list[Link], Meta(max_length=MAX_LINKS)]


class Waypoints(Value, frozen=True, omit_defaults=True):
    """Cells, and the links between them. `one_way` and `unlinked` overrule the other links."""

    points: Annotated[list[Cell], Meta(max_length=MAX_WAYPOINTS)] = []
    links: Links | None = None  # both ways; with none given, those that see each other are linked
    one_way: Links = []  # from the first to the second, and not back
    unlinked: Links = []
    format: Literal[1] = 1

    def __post_init__(self) -> None:
        if len(set(self.points)) < len(self.points):
            repeated = next(point for point in self.points if self.points.count(point) > 1)
            raise ValueError(f"two waypoints are on the cell {list(repeated)}")
        for first, second in (*(self.links or []), *self.one_way, *self.unlinked):
            if first == second:
                raise ValueError(f"a link joins {first} to itself")
            for name in first, second:
                if index_of(name) >= len(self.points):
                    last = name_of(len(self.points) - 1) if self.points else None
                    known = f"the last point is {last}" if last else "there are no points"
                    raise ValueError(f"a link names {name}, and {known}")

    def as_document(self, version: int = 1) -> Document:
        return Document(DOCUMENT, OWNER, version, msgspec.json.encode(self))


def name_of(index: int) -> str:
    before, last = divmod(index, len(ascii_uppercase))
    return (name_of(before - 1) if before else "") + ascii_uppercase[last]


def index_of(name: str) -> int:
    before = index_of(name[:-1]) + 1 if name[:-1] else 0
    return before * len(ascii_uppercase) + ascii_uppercase.index(name[-1])


def read_waypoints(documents: Mapping[str, Document]) -> Waypoints | None:
    """Those of a state's documents. None if there are none, or they cannot be read."""
    if (document := documents.get(DOCUMENT)) is None:
        return None
    try:
        return msgspec.json.decode(document.body, type=Waypoints)
    except msgspec.DecodeError:
        return None
