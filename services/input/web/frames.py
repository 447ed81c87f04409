"""The state as a page needs it, in parts. A frame holds the parts that the page has not got.

Arrays are base64 of the same little-endian bytes as on the bus. page/types.d.ts has their shapes.
"""

import numpy as np

from sketchpath.protocol.arrays import Floats, Longs, pack_floats, pack_ints
from sketchpath.protocol.state import IDLE, STUCK, State
from sketchpath.protocol.values import TICKS_PER_SECOND, Kind, Order
from sketchpath.protocol.waypoints import name_of, read_waypoints
from sketchpath.services.common.art import models
from sketchpath.services.common.art.dyes import colours_of, team_colours
from sketchpath.services.common.art.palette import TEAMS
from sketchpath.services.common.documents import minds
from sketchpath.services.common.documents.just_taught import JustTaught
from sketchpath.services.common.documents.mind_reader import MindReader
from sketchpath.services.common.documents.scouting import read_charts, unsqueezed
from sketchpath.services.common.documents.sentence import (
    held_in,
    ink_of,
    marks_of,
    sentence_in,
    sentences_in,
)
from sketchpath.services.common.motion.shown import shown
from sketchpath.services.common.tools import hints
from sketchpath.services.common.tools.buttons import paintable_kinds
from sketchpath.services.common.world.roles import places_to_fill, roles_of
from sketchpath.services.input.web import tools

Parts = dict[str, object]


def shown_positions(state: State, ticks: float) -> Floats:
    """(x, y) of each agent. Whatever the page shows at an agent, or rubs out, goes by these."""
    return shown(state, ticks).xy


class Frames:
    """What all pages share is made once for all of them, and only when it may have changed."""

    def __init__(self, state: State, title: str) -> None:
        self.state, self.taught, self._reader = state, JustTaught(state), MindReader()
        self._fixed = {"tools": tools.table(), "title": title} | _scene(state)
        self._sequence, self._orders = -1, list[Order]()
        self._standing: Parts = {}
        self._personal: dict[int, Parts] = {}
        self._moving: tuple[float, Parts] = -1.0, {}

    def parts(self, person: int, ticks: float) -> Parts:
        state = self.state
        if self._sequence != state.sequence:
            self._sequence, self._orders = state.sequence, _shown_orders(state)
            self._standing, self._personal, self._moving = self._standing_parts(), {}, (-1.0, {})
        if person not in self._personal:
            self._personal[person] = self._personal_parts(person)
        if self._moving[0] != ticks:
            self._moving = ticks, self._moving_parts(ticks)
        return self._fixed | self._standing | self._personal[person] | self._moving[1]

    def _standing_parts(self) -> Parts:
        """What only an entry of the journal can change."""
        state, agents = self.state, self.state.agents
        columns = state.ids, agents["kind"], agents["selected"], agents["phase"] == STUCK
        doing, activities = _activities(state, self._reader.minds(state))
        return {
            "crowd": pack_ints(np.column_stack(columns)),
            "edits": pack_ints([(x, y, closed) for (x, y), closed in state.edits.items()]),
            "fences": list(state.fences.values()),
            "orders": self._orders,
            "roles": pack_ints(roles_of(state)),
            "teams": pack_ints(team_colours(state)),
            "places": pack_ints(places_to_fill(state)),
            "controls": state.controls,
            "food": [prop.at for prop in state.props.values() if prop.shape == "food"],
            "behaviours": _listed(state),
            "doing": pack_ints(doing),
            "activities": activities,
            "waypoints": _waypoints(state),
        }

    def _personal_parts(self, person: int) -> Parts:
        state, sentence = self.state, sentence_in(self.state.documents, person)
        doers = self.taught.doers(person, state, self._reader.minds(state))
        return {
            "you": person,
            "faces": tools.faces(state, person),
            "hints": {tool: hints.hint_for(tool, state, person) for tool in hints.TOOLS},
            "sentence": {
                "awaits_icon": sentence.awaits_icon,
                "is_begun": sentence.is_begun,
                "editing": sentence.editing,
            },
            "taught": self.taught.names(person),
            "lit": pack_ints(np.flatnonzero(doers)),
        }

    def _moving_parts(self, ticks: float) -> Parts:
        state, teachers = self.state, sentences_in(self.state.documents)
        poses = self._reader.animations(state, ticks, minds.steps_under_way(state, ticks)[1])
        return {
            "positions": pack_floats(shown_positions(state, ticks)),
            "poses": poses.astype(np.uint8).tobytes(),
            "walks": pack_ints(_walks(state, self._orders, ticks)),
            "lessons": [
                (person, ink_of(state, ticks, person), marks_of(state, ticks, person))
                for person in teachers
            ],
            "seconds": round(ticks / TICKS_PER_SECOND, 1),
        }


def _scene(state: State) -> Parts:
    terrain, paintable = state.terrain, paintable_kinds(state)
    kinds = [
        {
            "name": name,
            "body": _body(kind),
            "size": kind.size,
            "colour": tools.css(colours_of(state.kinds)[number]),
            "is_paintable": name in paintable,
        }
        for number, (name, kind) in enumerate(state.kinds.items())
    ]
    size = {"width": terrain.width, "height": terrain.height}
    return {
        "map": size | {"hash": state.terrain_hash},
        "kinds": kinds,
        "team_colours": [*map(tools.css, TEAMS)],
    }


def _body(kind: Kind) -> str:
    return models.model_name(kind) if kind.body in ("figure", "humanoid") else kind.body


def _shown_orders(state: State) -> list[Order]:
    busy = set(np.unique(state.agents["order"][state.agents["phase"] != IDLE]).tolist())
    return [order for key, order in sorted(state.orders.items()) if key in busy or order.remainder]


def _walks(state: State, orders: list[Order], ticks: float) -> Longs:
    """For each order: the points that all have behind them, and who has any of them selected."""
    if not orders:
        return np.zeros((0, 2), np.int64)
    agents, keys = state.agents, np.array([order.id for order in orders])
    place = np.searchsorted(keys, agents["order"]).clip(max=len(keys) - 1)
    member = keys[place] == agents["order"]
    busy, behind = member & (agents["phase"] != IDLE), np.full(len(keys), 2**30)
    holders = np.zeros(len(keys), np.int64)
    np.minimum.at(behind, place[busy], state.progress(ticks)[busy])
    np.maximum.at(holders, place[member], agents["selected"][member])
    behind[[order.staging.patrol for order in orders]] = 0
    return np.column_stack([behind, holders])


def _listed(state: State) -> list[object]:
    """A name, an icon and the kinds, for the behaviours of each name."""
    taught = minds.behaviours_of(state)
    icons = {each.name: each.icon for each in taught}
    return [
        (name, icon, [each.kind or "agent" for each in taught if each.name == name])
        for name, icon in icons.items()
    ]


def _activities(state: State, read: minds.Minds) -> tuple[Longs, list[tuple[str, str]]]:
    """Each agent's place in a list of what is being done, or -1: the behaviour, and its action."""
    rows = read.table[:, minds.BEHAVIOUR : minds.ALTERNATIVE + 1]
    is_free = (state.agents["phase"] == IDLE) & ~np.isin(state.ids, held_in(state.documents))
    slots = np.flatnonzero(is_free & (rows[:, 0] != minds.NOTHING))
    _, firsts, sorts = np.unique(rows[slots] @ (1 << 16, 1 << 8, 1), True, True)
    doing = np.full(len(rows), -1, np.int64)
    doing[slots] = sorts
    return doing, [
        (read.behaviours[rows[slot, 0]].name, minds.describe(alternative))
        for slot in slots[firsts].tolist()
        if (alternative := read.alternative_of(slot))
    ]


def _waypoints(state: State) -> Parts:
    placed, charts = read_waypoints(state.documents), read_charts(state.documents)
    points = placed.points if placed else []
    chart = next(iter(charts.by_shape.values()), None) if charts and points else None
    is_current = chart and len(unsqueezed(chart.cells)) == len(points)
    return {
        "points": [(x, y, name_of(index)) for index, (x, y) in enumerate(points)],
        "links": pack_ints(unsqueezed(chart.links, 2)) if chart and is_current else b"",
    }
