"""The panels for the selected scouts: a step of A*, the next-hop table, a key, and the race."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sketchpath.protocol.messages import Entry
from sketchpath.protocol.state import IDLE, STUCK, State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.protocol.waypoints import name_of
from sketchpath.services.common.art import palette
from sketchpath.services.common.documents.scouting import (
    BY_WAYPOINTS,
    CROWD_AGENTS,
    IS_CLOSED,
    NODE,
    G,
    H,
    scout_slots,
    unsqueezed,
)
from sketchpath.services.viewer.features.scouts import marks
from sketchpath.services.viewer.features.scouts.pictures import HopTable, in_cells
from sketchpath.services.viewer.features.scouts.reading import (
    Replay,
    ScoutReader,
    selected_scouts,
    waypoint_users,
)
from sketchpath.services.viewer.ui.widgets import Table

MOST_TABLED, MOST_TABLED_WIDE = 14, 8  # the second where names have two letters
MEANINGS = {3: "on the line of sight", 2: "visited", 1: "empty", 0: "not sensed", -1: "obstacle"}
GRID_KEY = Table(tuple((marks.VALUE_COLOURS.get(n), (str(n), say)) for n, say in MEANINGS.items()))


def search_step(state: State, reader: ScoutReader, slot: int, replay: Replay, steps: int) -> Table:
    kind, total = state.kind_of(slot), len(replay.closings)
    row, closed = replay.rows[replay.closings[steps - 1]], replay.after(steps)[:, IS_CLOSED]
    name = "{1}, {0}".format(*divmod(row[NODE], state.terrain.width))
    if kind.navigation in BY_WAYPOINTS and (chart := reader.chart(state, kind)):
        nodes = np.flatnonzero(unsqueezed(chart.cells) == row[NODE]).tolist()
        name = name_of(nodes[0]) if nodes else name
    return Table(
        (
            (None, ("A* step", f"{steps} of {total}" + ("" if replay.log.is_whole else "+"))),
            (marks.CURRENT, ("closes", name)),
            (None, ("g, upper right", in_cells(row[G]))),
            (None, ("h, lower right", in_cells(row[H]))),
            (None, ("g + h, lower left", in_cells(row[G] + row[H]))),
            (marks.OPEN, ("open", str((closed == 0).sum()))),
            (marks.CLOSED, ("closed", str(closed.sum()))),
        )
    )


def hop_table(state: State, reader: ScoutReader) -> HopTable | None:
    """Of many waypoints, first those that the selected scout goes by."""
    users = waypoint_users(state)
    chart = reader.chart(state, state.kind_of(users[0]) if users else None)
    if chart is None or not chart.table:
        return None
    legs = reader.memory(state, users[0]).legs if users else b""
    is_used = np.isin(unsqueezed(chart.cells).ravel(), unsqueezed(legs))
    most = MOST_TABLED if len(name_of(len(is_used) - 1)) == 1 else MOST_TABLED_WIDE
    nodes = sorted(np.argsort(~is_used, kind="stable")[:most].tolist())
    hops = tuple(tuple(chart.table[start][end] for end in nodes) for start in nodes)
    return HopTable(tuple(nodes), hops, len(chart.table))


class Standing(NamedTuple):
    rank: tuple[int, int]
    style: str
    words: str
    colour: palette.Colour | None


class Race:
    """How long each scout of one order took. The state does not keep when an agent arrived."""

    def __init__(self) -> None:
        self._arrivals: dict[int, int] = {}  # the tick of the latest, by id

    def hear(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            for event in entry.events:
                if event.event == "arrived":
                    self._arrivals |= dict.fromkeys(event.agents, entry.tick)

    def standings(self, state: State) -> Table | None:
        """For the order of the first selected scout, if it sent several styles."""
        selected, orders = selected_scouts(state), state.agents["order"]
        if not selected or (order := state.orders.get(int(orders[selected[0]]))) is None:
            return None
        slots = scout_slots(state)
        if len(slots := slots[orders[slots] == order.id]) >= CROWD_AGENTS:
            return None
        rows = [self._standing(state, slot, order.given_tick) for slot in slots.tolist()]
        if len({row.style for row in rows}) < 2:
            return None
        rows.sort(key=lambda row: row.rank)
        return Table(tuple((row.colour, (row.style, row.words)) for row in rows))

    def _standing(self, state: State, slot: int, began: int) -> Standing:
        style, phase = str(state.kind_of(slot).navigation), state.agents["phase"][slot]
        if phase == STUCK:
            return Standing((2, 0), style, "gave up", palette.TROUBLE)
        if phase != IDLE:
            return Standing((1, 0), style, "on its way", None)
        tick = self._arrivals.get(int(state.ids[slot]), -1)
        words = f"{(tick - began) / TICKS_PER_SECOND:.1f} s" if began <= tick else "arrived"
        return Standing((0, tick), style, words, palette.AREA)
