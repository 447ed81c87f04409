"""One scout on its way, in any style. `route` and live scouts both go through this."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sketchpath.protocol.arrays import Bytes, Ints
from sketchpath.protocol.values import Navigation
from sketchpath.protocol.waypoints import Waypoints
from sketchpath.services.behaviour.scouts.mind import (
    GOAL,
    HERE,
    NO_WAY,
    STATUS,
    UNLINKED,
    WALKING,
    Mind,
)
from sketchpath.services.behaviour.scouts.network import Network
from sketchpath.services.behaviour.scouts.styles import (
    astar,
    avoid,
    breadcrumbs,
    explore,
    straight,
    terrain,
    trace,
    waypoints,
)
from sketchpath.services.common.documents.scouting import BY_WAYPOINTS
from sketchpath.services.common.world.grid import Grid

WITH_A_MAP = ("astar", *BY_WAYPOINTS)  # these plan ahead; the others know only what they see
MANNERS = {
    "straight": straight.WITH_DIAGONALS,
    "straight-4": straight.WITHOUT_DIAGONALS,
    "bresenham": straight.BRESENHAM,
}


class Country:
    """What scouts of one size and way of moving share."""

    def __init__(self, grid: Grid, placed: Waypoints | None) -> None:
        self.grid, self._placed = grid, placed
        self.crumbs = breadcrumbs.no_crumbs(len(grid.moves))
        self.decayed = 0  # the time of the latest crumbs that can no longer be sensed

    @cached_property
    def network(self) -> Network:
        return Network(self.grid, self._placed)

    @cached_property
    def unwalled_moves(self) -> Bytes:
        return explore.unwalled_moves(self.grid)


@dataclass
class Walker:
    """Its marks must be up to date with the cell that it is on."""

    style: Navigation
    country: Country
    mind: Mind
    legs: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    search: explore.DStarLite | None = None
    found: astar.Found | None = None  # by its `plan`

    def plan(self, most_logged: int = 0) -> None:
        """Before the first step: choose the cells to go by, if the style does so."""
        notes = self.mind.notes
        start, goal = int(notes[HERE]), int(notes[GOAL])
        if self.style == "astar":
            legs = _turns(self._search(astar.CELLS, start, goal, most_logged))
        elif self.style in BY_WAYPOINTS:
            legs = self._by_waypoints(start, goal, most_logged)
        else:
            legs = [goal]
        self.legs = np.array(legs, np.int32)
        if not legs and notes[STATUS] == WALKING:
            notes[STATUS] = NO_WAY if self.style == "astar" else UNLINKED

    def walk(self, most_steps: int) -> Ints:
        """The next cells. There are fewer if it arrives or gives up, as its notes then say."""
        way = np.empty(most_steps, np.int32)
        return way[: self._walk(way)] if self.mind.notes[STATUS] == WALKING else way[:0]

    def _walk(self, way: Ints) -> int:
        country, grid, mind = self.country, self.country.grid, self.mind
        match self.style:
            case "straight" | "straight-4" | "bresenham":
                return straight.walk(grid, mind, MANNERS[self.style], way)
            case "avoid" | "avoid-random":
                return avoid.walk(grid, mind, self.style == "avoid-random", way)
            case "trace" | "astar" | "waypoints" | "astar-waypoints":
                return trace.walk(grid, mind, self.legs, way)
            case "terrain":
                return terrain.walk(grid, mind, way)
            case "breadcrumbs":
                return breadcrumbs.walk(grid, mind, country.crumbs, country.decayed, way)
            case "explore":
                self.search = self.search or explore.new_search(grid, mind, country.unwalled_moves)
                return explore.walk(grid, mind, self.search, way)

    def _by_waypoints(self, start: int, goal: int, most_logged: int) -> list[int]:
        network = self.country.network

        def find(first: int, last: int) -> list[int]:
            if self.style == "waypoints":
                return waypoints.by_table(network, first, last)
            return self._search(network.graph, first, last, most_logged)

        return waypoints.legs_by(network, start, goal, find)

    def _search(
        self, graph: astar.AstarGraph, start: int, goal: int, most_logged: int
    ) -> list[int]:
        self.found = astar.search(self.country.grid, graph, start, goal, most_logged)
        return self.found.nodes


def _turns(cells: list[int]) -> list[int]:
    """Where a way changes direction, and its end."""
    turning = np.flatnonzero(np.diff(cells, 2)) + 1
    return [cells[index] for index in turning] + cells[-1:]
