"""The documents of scouts: what each is doing and has seen, and the links between waypoints.

The `behaviour` service writes them, and the window shows them. Bodies are msgpack. Cells are
numbered y * width + x, and a scout is on the top left cell of its footprint.
"""

import zlib
from collections.abc import Mapping
from functools import cache
from typing import Any, Generic, Literal, TypeVar

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from sketchpath.protocol.arrays import Bytes, Ints, Longs, pack_ints, unpack_ints
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND, Document, Kind
from sketchpath.protocol.waypoints import OWNER

# Bits of a cell's mark. Above them is the direction in which the scout first came to it.
FREE, BLOCKED, ON_LINE, VISITED = 1, 2, 4, 8
SENSED, CAME_SHIFT = FREE | BLOCKED, 4

CRUMB_TICKS = 60 * TICKS_PER_SECOND  # after this long a crumb cannot be sensed
CRUMB_CELL, CRUMB_TICK, CRUMB_GOAL = range(3)

# A* logs a row when it opens a node or finds a better way to it, and when it closes one.
IS_CLOSED, NODE, PARENT, G, H = range(5)
COST_PER_CELL = 70  # the unit of g and h: a diagonal is then 99, to within one part in 19,000
NOBODY = NOWHERE = -1
CROWD_AGENTS = 16  # fewer all make for the goal itself, so that their styles can be compared
SEATS_PER_AGENT = 2  # a group has arrived on any of twice as many cells as it has agents
BY_WAYPOINTS = ("waypoints", "astar-waypoints")  # the styles that use them
BY_SEARCH = ("astar", "astar-waypoints")

# Scouts share documents only when there are more of them than this. A change for one journals the
# whole document, and outings change at every turn.
SHARDS, OUTING_SHARDS = 128, 512
CHARTS_KEY = "scouts.charts"


class ScoutRecord(msgspec.Struct, frozen=True, array_like=True):
    """Fields are stored by position, so new ones go last."""


class Outing(ScoutRecord, frozen=True):
    """How far a scout has got with its order."""

    order: int
    goal: int
    notes: list[int]  # its style's, as they are at the end of `ahead`
    ground: int  # the version of the ground that it last looked at
    behind: list[int]  # the cells of its style's way that it has reached since its memory was kept
    ahead: list[int] = []  # those that its style has chosen from the last of them
    aim: int = 0  # its latest errand was to reach so many of these
    sent_from: int = NOWHERE  # the cell at which that errand began
    setbacks: int = 0  # what its errands have added up to since it last got on
    retry_tick: int = 0
    blocker: int = NOBODY  # the id of the agent that it waits for
    blocker_cell: int = NOWHERE  # where that one's plan ended then


class ScoutMemory(ScoutRecord, frozen=True):
    """What a scout knows, as of the first cell `behind` it. It outlasts an order."""

    since: int = 0  # it counts on nothing from before this version of the ground
    box: tuple[int, int, int, int] = (0, 0, 0, 0)  # left, top, right and bottom of `marks`
    marks: bytes = b""  # uint8, deflated
    crumbs: bytes = b""  # squeezed (cell, tick, goal)
    legs: bytes = b""  # squeezed: the cells that it means to go by

    @property
    def size_bytes(self) -> int:
        return len(self.marks) + len(self.crumbs) + len(self.legs)

    def marks_on(self, width: int, height: int) -> Bytes:
        """Indexed [y, x]."""
        marks = np.zeros((height, width), np.uint8)
        if self.marks:
            left, top, right, bottom = self.box
            known = np.frombuffer(zlib.decompress(self.marks), np.uint8)
            marks[top:bottom, left:right] = known.reshape(bottom - top, right - left)
        return marks


class SearchLog(ScoutRecord, frozen=True):
    """A scout's latest A*, or as much of its beginning as is kept."""

    rows: bytes  # squeezed (is closed, cell, parent's cell, g, h)
    is_whole: bool


class Chart(ScoutRecord, frozen=True):
    """The waypoints as agents of one size and way of moving can use them."""

    cells: bytes  # squeezed; NOWHERE for one that they cannot stand on
    links: bytes  # squeezed (from, to)
    table: list[list[int]]  # [from][to] -> the next waypoint or NOWHERE; empty if there are many
    is_automatic: bool


class Charts(ScoutRecord, frozen=True):
    stamp: int  # of the waypoints and the ground that they were made for
    by_shape: dict[str, Chart]
    format: Literal[1] = 1


T = TypeVar("T", bound=ScoutRecord)


@cache
def _decoder_of(record: type) -> msgspec.msgpack.Decoder[Any]:
    """Kept outside the shelf, because a world's snapshot copies shelves and cannot copy this."""
    return msgspec.msgpack.Decoder(tuple[Literal[1], dict[int, record]])  # type: ignore[valid-type]


class Shelf(Generic[T]):
    """One record for each scout, in documents that are decoded only when they have changed."""

    def __init__(self, name: str, record: type[T], shards: int = SHARDS) -> None:
        self.prefix, self._shards = f"scouts.{name}.", shards
        self._record = record
        self._read: dict[str, tuple[Document, dict[int, T]]] = {}

    def of(self, documents: Mapping[str, Document], agent: int) -> T | None:
        return self._shard(documents, self._key(agent)).get(agent)

    def all(self, documents: Mapping[str, Document]) -> dict[int, T]:
        records: dict[int, T] = {}
        for key in documents:
            if key.startswith(self.prefix):
                records |= self._shard(documents, key)
        return {agent: records[agent] for agent in sorted(records)}

    def written(
        self, documents: Mapping[str, Document], records: Mapping[int, T | None]
    ) -> tuple[list[Document], list[str]]:
        """The documents to write and the keys to drop, so that scouts have these records."""
        shards: dict[str, dict[int, T | None]] = {}
        for agent, record in records.items():
            if record != self.of(documents, agent):
                key = self._key(agent)
                shards.setdefault(key, dict(self._shard(documents, key)))[agent] = record
        written, dropped = [], []
        for key, shard in shards.items():
            if kept := {agent: record for agent, record in shard.items() if record is not None}:
                written.append(document_of(documents, key, (1, kept)))
            else:
                dropped.append(key)
        return written, dropped

    def _key(self, agent: int) -> str:
        return f"{self.prefix}{agent % self._shards}"

    def _shard(self, documents: Mapping[str, Document], key: str) -> dict[int, T]:
        if (document := documents.get(key)) is None:
            return {}
        if key not in self._read or self._read[key][0] is not document:
            try:
                self._read[key] = document, _decoder_of(self._record).decode(document.body)[1]
            except msgspec.DecodeError:  # its scouts begin afresh
                self._read[key] = document, {}
        return self._read[key][1]


class Shelves:
    def __init__(self) -> None:
        self.outings = Shelf("outing", Outing, OUTING_SHARDS)
        self.memories = Shelf("memory", ScoutMemory)
        self.searches = Shelf("search", SearchLog)


def document_of(documents: Mapping[str, Document], key: str, body: object) -> Document:
    version = documents[key].version + 1 if key in documents else 1
    return Document(key, OWNER, version, msgspec.msgpack.encode(body))


def read_charts(documents: Mapping[str, Document]) -> Charts | None:
    try:
        return msgspec.msgpack.decode(documents[CHARTS_KEY].body, type=Charts)
    except (KeyError, msgspec.DecodeError):
        return None


def scout_slots(state: State) -> Longs:
    is_scout = np.array([kind.navigation is not None for kind in state.kinds.values()])
    return np.flatnonzero(is_scout[state.agents["kind"]])


def shape_of(kind: Kind) -> str:
    return f"{kind.moves} {kind.size}" + (" humanoid" if kind.body == "humanoid" else "")


def squeezed(rows: ArrayLike) -> bytes:
    """Whole numbers, as each column's differences, deflated."""
    table = np.asarray(rows)
    return zlib.compress(pack_ints(np.diff(table.T, prepend=0))) if table.size else b""


def unsqueezed(data: bytes, columns: int = 1) -> Ints:
    differences = unpack_ints(zlib.decompress(data) if data else b"")
    return differences.reshape(columns, len(differences) // columns).cumsum(1, np.int32).T


def terrain_values(marks: Bytes) -> Ints:
    """The memory grid: 0 unsensed, -1 obstacle, 1 empty, 2 visited, 3 on the line of sight."""
    cases = [marks & bit > 0 for bit in (BLOCKED, VISITED, ON_LINE, FREE)]
    return np.select(cases, [-1, 2, 3, 1]).astype(np.int32)
