"""The scouts' part of the behaviour service: it gives each led scout its turn, as one `Act`."""

import numpy as np

from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.protocol.commands import Act
from sketchpath.protocol.limits import MAX_DOCUMENT_BYTES
from sketchpath.protocol.messages import Drawing, Preview, Submit
from sketchpath.protocol.values import Kind
from sketchpath.services.behaviour.scouts import schedule, survey
from sketchpath.services.behaviour.scouts.dispatch import Dispatch
from sketchpath.services.behaviour.scouts.placing import WaypointStroke
from sketchpath.services.behaviour.scouts.scout import Scout
from sketchpath.services.behaviour.scouts.shared_maps import SharedMaps
from sketchpath.services.behaviour.scouts.styles import explore
from sketchpath.services.behaviour.scouts.traffic import Traffic
from sketchpath.services.behaviour.scouts.turn import Move, ScoutTurn
from sketchpath.services.common.documents.scouting import (
    BY_SEARCH,
    NOBODY,
    NOWHERE,
    SHARDS,
    Outing,
    ScoutMemory,
    Shelves,
    scout_slots,
    shape_of,
)
from sketchpath.services.common.world.grid_search import Searcher
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.common.world.scout_orders import led_slots
from sketchpath.services.common.world.staging import walking_speeds

MOST_SEARCH_BYTES = 2**28  # of the D* Lite searches that are kept; others are built again
MOST_TURNS = 200  # in one act, so that the first set off while the rest are planned for
MOST_LOGGED = 32  # scouts whose A* is kept for the window
RECORD_BYTES = 64  # what a memory takes besides its arrays
FULL = "its memory is full"
NO_OUTING = Outing(0, NOWHERE, [], 0, [])


class Scouts:
    def __init__(self, ground: Ground) -> None:
        self._ground, self._state = ground, ground.state
        self._shelves, self._atlas = Shelves(), SharedMaps(ground)
        self._has_scouts = any(kind.navigation for kind in self._state.kinds.values())
        self._searches: dict[int, tuple[object, explore.DStarLite]] = {}  # each with what it fits
        self._rota: tuple[int, Longs, Floats] | None = None  # after the entry that it is for
        self._tidy_for: bytes | None = None  # the agents for which nothing was left to forget

    def answer(self, drawing: Drawing, tick: float) -> Submit | Preview:
        placing = WaypointStroke(self._ground, drawing)
        return placing.answer() if drawing.whole else placing.preview()

    def think(self, tick: int) -> Act | None:
        if act := self._atlas.publish():
            return act
        if not self._has_scouts:
            return None
        led, due_ticks = self._due_ticks()
        if len(due := np.flatnonzero(due_ticks <= tick)):
            # The longest due first, and together those that share documents.
            due = due[np.lexsort((self._state.ids[led[due]] % SHARDS, due_ticks[due]))]
            return self._lead(led, np.sort(led[due[:MOST_TURNS]]).tolist(), tick)
        return self._forget_the_dead()

    def wake_tick(self, tick: int) -> int | None:
        if not self._has_scouts:
            return None
        due_ticks = self._due_ticks()[1]
        due_ticks = due_ticks[due_ticks < np.inf]
        return max(int(due_ticks.min()), tick + 1) if len(due_ticks) else None

    def _due_ticks(self) -> tuple[Longs, Floats]:
        """The led slots, and when each has its turn."""
        state = self._state
        if self._rota is None or self._rota[0] != state.sequence:
            led = led_slots(state)
            self._rota = state.sequence, led, schedule.due_ticks(state, led, self._outings(led))
        return self._rota[1:]

    def _outings(self, slots: Longs) -> dict[int, Outing]:
        """By id, of those that have one for their present order."""
        state = self._state
        kept = self._shelves.outings.all(state.documents)
        orders = zip(state.ids[slots].tolist(), state.agents["order"][slots].tolist(), strict=True)
        return {a: kept[a] for a, order in orders if a in kept and kept[a].order == order}

    def _lead(self, led: Longs, due: list[int], tick: int) -> Act:
        state, ground, dispatch = self._state, self._ground, Dispatch()
        traffics: dict[str, Traffic] = {}
        logged, memory_bytes = self._logged_slots(), self._memory_bytes()
        outings = self._outings(led)

        def awaited_by(slot: int) -> int:
            agent = int(state.ids[slot])
            outing = dispatch.outings.get(agent, outings.get(agent))
            found = state.slots([outing.blocker] if outing else [])
            return int(found[0]) if len(found) else NOBODY

        if any(state.kind_of(slot).navigation == "breadcrumbs" for slot in due):
            self._atlas.lay_crumbs(self._shelves.memories.all(state.documents), tick)
        for slot in due:
            agent, kind, share = int(state.ids[slot]), state.kind_of(slot), self._speed_share(slot)
            if (shape := shape_of(kind)) not in traffics:
                traffics[shape] = Traffic(ground, ground.grid(kind), led)
            scout = self._recall(agent, kind, is_logged=slot in logged)
            turn = ScoutTurn(
                ground, traffics[shape], scout, slot, tick, kind.speed * share, awaited_by
            )
            move = turn.take()
            if move.is_last:
                scout.remember()
            if scout.memory.size_bytes > memory_bytes:
                move, scout.memory = Move(trouble=FULL), ScoutMemory()
            dispatch.add(agent, scout, move, ground.grid(kind), share)
            if not move.is_last:
                self._keep_search(agent, scout)
        return dispatch.act(state, self._shelves)

    def _logged_slots(self) -> list[int]:
        kinds = self._state.kinds.values()
        searches = np.array([kind.navigation in BY_SEARCH for kind in kinds])
        return list(np.flatnonzero(searches[self._state.agents["kind"]])[:MOST_LOGGED].tolist())

    def _memory_bytes(self) -> int:
        """Each scout's share of a document. One that is too large would stop them all."""
        sharing = int(np.bincount(self._state.ids[scout_slots(self._state)] % SHARDS).max())
        return MAX_DOCUMENT_BYTES // sharing - RECORD_BYTES

    def _speed_share(self, slot: int) -> float:
        state = self._state
        order = state.orders[int(state.agents["order"][slot])]
        if not (order.staging.speed_variation or order.staging.keep_together):
            return 1.0
        group = np.flatnonzero(state.agents["order"] == order.id)
        top = np.array([kind.speed for kind in state.kinds.values()])[state.agents["kind"][group]]
        shares = walking_speeds(order, state.seed, state.ids[group], top) / top
        return float(shares[np.searchsorted(group, slot)])

    def _recall(self, agent: int, kind: Kind, is_logged: bool) -> Scout:
        outing = self._shelves.outings.of(self._state.documents, agent) or NO_OUTING
        memory = self._shelves.memories.of(self._state.documents, agent) or ScoutMemory()
        scout = Scout(kind, self._atlas.country(kind), outing, memory, is_logged)
        fits, search = self._searches.pop(agent, (None, None))
        scout.search = search if fits == self._circumstances(scout) else None
        return scout

    def _keep_search(self, agent: int, scout: Scout) -> None:
        kept_bytes = len(self._searches) * self._ground.cells * explore.BYTES_PER_CELL
        if scout.search and kept_bytes < MOST_SEARCH_BYTES:
            self._searches[agent] = self._circumstances(scout), scout.search

    def _circumstances(self, scout: Scout) -> object:
        return scout.outing.order, scout.outing.notes, self._state.ground_version

    def _forget_the_dead(self) -> Act | None:
        state, dispatch = self._state, Dispatch()
        if self._tidy_for == (living := state.ids.tobytes()):
            return None
        dead = self._shelves.memories.all(state.documents).keys() - set(state.ids.tolist())
        for agent in sorted(dead):
            self._searches.pop(agent, None)
            dispatch.forget(agent)
        self._tidy_for = None if dead else living
        return dispatch.act(state, self._shelves) if dead else None


def warm_up() -> None:
    """Compile the kernels that live scouts need, or load them from the cache."""
    survey.warm_up()
    grid = survey.Survey(np.ones((1, 2), np.bool_), "trace").country.grid
    Searcher(len(grid.moves)).way(grid, 0, 1)
