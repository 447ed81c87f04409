"""What live scouts share: each shape's waypoints and crumbs. The window is told of the first."""

import zlib

import numpy as np

from sketchpath.protocol import waypoints
from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.commands import Act
from sketchpath.protocol.values import TICKS_PER_SECOND, Document, Kind
from sketchpath.services.behaviour.scouts.network import Network
from sketchpath.services.behaviour.scouts.styles import breadcrumbs
from sketchpath.services.behaviour.scouts.walker import Country
from sketchpath.services.common.documents.scouting import (
    BY_WAYPOINTS,
    CHARTS_KEY,
    CRUMB_CELL,
    CRUMB_TICK,
    CRUMB_TICKS,
    Chart,
    Charts,
    ScoutMemory,
    document_of,
    read_charts,
    shape_of,
    squeezed,
    unsqueezed,
)
from sketchpath.services.common.world.ground import Ground

# The very freshest are those of companions beside or behind it, who would lead it round in circles.
CRUMB_SETTLING_TICKS = 3 * TICKS_PER_SECOND
MOST_TABLED = 128  # waypoints
MOST_CHARTED = 40_000  # waypoints or links; no more would fit into a document


class SharedMaps:
    def __init__(self, ground: Ground) -> None:
        self._ground, self._state = ground, ground.state
        self._countries: dict[str, tuple[Document | None, Country]] = {}
        self._crumbed: list[tuple[Country, Ints]] = []  # the cells to sweep before laying more
        self._checked: object = None  # what the charts were last found to be right for
        kinds = self._state.kinds.values()
        self._charted = {shape_of(kind): kind for kind in kinds if kind.navigation in BY_WAYPOINTS}

    def country(self, kind: Kind) -> Country:
        documents, grid = self._state.documents, self._ground.grid(kind)
        placed, known = documents.get(waypoints.DOCUMENT), self._countries.get(shape_of(kind))
        if not known or known[0] != placed or known[1].grid is not grid:
            known = placed, Country(grid, waypoints.read_waypoints(documents))
            self._countries[shape_of(kind)] = known
        return known[1]

    def lay_crumbs(self, memories: dict[int, ScoutMemory], tick: int) -> None:
        """Everyone's, as their memories have them."""
        for country, cells in self._crumbed:
            country.crumbs.times[cells] = breadcrumbs.NEVER
        state, trails, self._crumbed = self._state, dict[Country, list[Ints]](), []
        for slot in state.slots([agent for agent, each in memories.items() if each.crumbs]):
            trail = unsqueezed(memories[int(state.ids[slot])].crumbs, 3)
            trails.setdefault(self.country(state.kind_of(slot)), []).append(trail)
        for country, parts in trails.items():
            rows = np.concatenate(parts)
            rows = rows[rows[:, CRUMB_TICK] <= tick - CRUMB_SETTLING_TICKS]
            rows = rows[np.argsort(rows[:, CRUMB_TICK], kind="stable")]
            breadcrumbs.scatter(country.crumbs, *rows.T)
            country.decayed = tick - CRUMB_TICKS
            self._crumbed.append((country, rows[:, CRUMB_CELL]))

    def publish(self) -> Act | None:
        """New charts, if the waypoints or the ground have changed since the last."""
        documents, version = self._state.documents, self._state.ground_version
        placed = documents.get(waypoints.DOCUMENT)
        if self._checked == (basis := (placed, version, documents.get(CHARTS_KEY))):
            return None
        given, charts = waypoints.read_waypoints(documents), read_charts(documents)
        kinds = self._charted or ({shape_of(Kind()): Kind()} if given and given.points else {})
        stamp = zlib.crc32(placed.body if placed else b"") << 32 | version
        if (charts.stamp if charts else None) == (stamp if kinds else None):
            self._checked = basis
            return None
        if not kinds:
            return Act(dropped=[CHARTS_KEY])
        by_shape = {shape: _chart(self.country(kind).network) for shape, kind in kinds.items()}
        return Act(documents=[document_of(documents, CHARTS_KEY, Charts(stamp, by_shape))])


def _chart(network: Network) -> Chart:
    cells = network.graph.cells[:MOST_CHARTED]
    links = network.links[(network.links < len(cells)).all(axis=1)]
    table = network.table() if len(cells) <= MOST_TABLED else []
    shown = links if len(links) <= MOST_CHARTED else links[:0]
    return Chart(squeezed(cells), squeezed(shown), table, network.is_automatic)
