"""A formation's document: its shape, where it stands, and who has which place."""

import math
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta

from sketchpath.protocol.arrays import Floats, Ints, Longs, unpack_ints
from sketchpath.protocol.values import AgentId, Document, Extent, Point, Real, Wire
from sketchpath.services.formation import places
from sketchpath.services.formation.figure import DrawnFigure
from sketchpath.services.formation.room import Room
from sketchpath.services.formation.templates import arrays, rotated

OWNER = "formation"
SMALL_CHANGE = 0.1  # of the count: rescaling for less would move everyone, and show nothing
AGENT, X, Y, ROLE = range(4)  # columns of `ranks`, and of an order's places


class Formation(Wire, frozen=True):
    """`lines`, `behind`, `front` and `ranks` count from `centre`, before `turn` is applied."""

    lines: Annotated[list[Annotated[list[Point], Meta(min_length=2)]], Meta(min_length=1)]
    count: Annotated[int, Meta(ge=1)]  # of agents for which the lines have their size
    is_filled: bool
    centre: Point
    ranks: bytes  # int32 (agent, x, y, role)
    spacing: Extent = 1.0
    turn: Real = 0.0  # radians, from +x towards +y
    behind: Point | None = None  # only a line has it: its ranks form on this side
    front: Real | None = None  # the way it faces; with none, the way that it first marches
    fronts: Annotated[int, Meta(ge=1)] = 1  # so many sides will do as its front
    bystanders: list[AgentId] = []  # they stand in it without being of it
    format: Literal[1] = 1

    @property
    def table(self) -> Ints:
        return unpack_ints(self.ranks, 4)

    def scale_for(self, count: int) -> float:
        """What keeps the spacing as it was. A line in ranks keeps its length."""
        has_ranks = self.behind is not None and self.is_filled
        if has_ranks or abs(count / self.count - 1) <= SMALL_CHANGE:
            return 1.0
        return math.pow(count / self.count, 0.5 if self.is_filled else 1.0)

    def figure(self, centre: Floats, turn: float, scale: float) -> DrawnFigure:
        return DrawnFigure([rotated(line, turn) * scale + centre for line in arrays(self.lines)])

    def lay_out(
        self, count: int, room: Room, centre: Floats, turn: float, pitch: int
    ) -> places.PlaceLayout:
        behind = None if self.behind is None else rotated(np.array(self.behind), turn) + centre
        figure = self.figure(centre, turn, self.scale_for(count))
        return places.lay_out(figure, count, room, behind, pitch)

    def as_document(self, key: str, version: int) -> Document:
        return Document(key, OWNER, version, msgspec.json.encode(self))


def read(document: Document) -> Formation | None:
    """None for one that is damaged, or of a later format."""
    try:
        formation = msgspec.json.decode(document.body, type=Formation)
        return formation if len(formation.table) else None
    except (msgspec.DecodeError, ValueError):
        return None


def table_of(agents: Ints, cells: Longs, roles: Longs) -> Longs:
    return np.column_stack([agents, cells, roles])
