"""The scouts' part of the behaviour service: it gives each led scout its turn, as one `Act`."""

from collections import defaultdict

import numpy as np
from msgspec.structs import replace

from protocol.arrays import Floats, Ints, Longs
from protocol.commands import Act
from protocol.errands import Errands
from protocol.messages import Drawing, Preview, Submit
from protocol.plans import ARRIVE
from protocol.values import Document, Event, Kind, Point
from services.behaviour.scouts import survey
from services.behaviour.scouts.atlas import Atlas
from services.behaviour.scouts.placing import Placing
from services.behaviour.scouts.scout import Scout
from services.behaviour.scouts.styles import explore
from services.behaviour.scouts.traffic import Traffic
from services.behaviour.scouts.turn import BEAT_TICKS, Move, Turn
from services.common.grid import places_of
from services.common.grid_search import Searcher
from services.common.ground import Ground
from services.common.leading import led_slots
from services.common.scouting import NOBODY, NOWHERE, Memory, Outing, Shelves, shape_of
from services.common.staging import walking_speeds

LEAD_TICKS = 16  # the next errand is sent at least this long before the plan ends
MOST_SEARCH_BYTES = 2**28  # of the D* Lite searches that are kept; others are built again
NO_OUTING = Outing(0, NOWHERE, [], 0, [])


class Scouts:
    def __init__(self, ground: Ground) -> None:
        self._ground, self._state = ground, ground.state
        self._shelves, self._atlas = Shelves(), Atlas(ground)
        self._has_scouts = any(kind.navigation for kind in self._state.kinds.values())
        self._searches: dict[int, tuple[object, explore.Search]] = {}  # each with what it fits
        self._tidy_for = b""  # the agents for which nothing was left to forget

    def answer(self, drawing: Drawing, tick: float) -> Submit | Preview:
        placing = Placing(self._ground, drawing)
        return placing.answer() if drawing.whole else placing.preview()

    def think(self, tick: int) -> Act | None:
        if act := self._atlas.publish():
            return act
        if not self._has_scouts:
            return None
        led, due_ticks = self._due_ticks()
        if len(due := led[due_ticks <= tick]):
            return self._lead(led, due.tolist(), tick)
        return self._forget_the_dead()

    def wake_tick(self, tick: int) -> int | None:
        if not self._has_scouts:
            return None
        due_ticks = self._due_ticks()[1]
        due_ticks = due_ticks[due_ticks < np.inf]
        return max(int(due_ticks.min()), tick + 1) if len(due_ticks) else None

    def _due_ticks(self) -> tuple[Longs, Floats]:
        """The led slots, and when each has its turn: never, while the planner has its errand."""
        state, led = self._state, led_slots(self._state)
        ready = np.maximum(state.plans.last_rows()[led, ARRIVE], state.agents["earliest"][led])
        due = ((ready - LEAD_TICKS) // BEAT_TICKS * BEAT_TICKS).astype(np.float64)
        for index, slot in enumerate(led.tolist()):
            if int(state.ids[slot]) in state.errands:
                due[index] = np.inf
            elif outing := self._outing(slot):
                due[index] = max(due[index], outing.retry_tick)
        return led, due

    def _outing(self, slot: int) -> Outing | None:
        """That for its present order."""
        outing = self._shelves.outings.of(self._state.documents, int(self._state.ids[slot]))
        return outing if outing and outing.order == self._state.agents["order"][slot] else None

    def _lead(self, led: Longs, due: list[int], tick: int) -> Act:
        state, ground = self._state, self._ground
        traffics: dict[str, Traffic] = {}
        scouts: dict[int, Scout] = {}
        moves: dict[int, tuple[Move, float]] = {}

        def awaited_by(slot: int) -> int:
            outing = scouts[slot].outing if slot in scouts else self._outing(slot)
            is_waiting = outing and traffic.is_led[slot] and outing.blocker != NOBODY
            found = state.slots([outing.blocker]) if outing and is_waiting else []
            return int(found[0]) if len(found) else NOBODY

        if any(state.kind_of(slot).navigation == "breadcrumbs" for slot in due):
            self._atlas.lay_crumbs(self._shelves.memories.all(state.documents), tick)
        for slot in due:
            kind, share = state.kind_of(slot), self._speed_share(slot)
            if (shape := shape_of(kind)) not in traffics:
                traffics[shape] = Traffic(ground, ground.grid(kind), led)
            traffic, scout = traffics[shape], self._recall(slot, kind)
            turn = Turn(ground, traffic, scout, slot, tick, kind.speed * share, awaited_by)
            scouts[slot], moves[slot] = scout, (turn.take(), share)
            self._put_away(slot, scout)
        return self._act(scouts, moves)

    def _speed_share(self, slot: int) -> float:
        state = self._state
        order = state.orders[int(state.agents["order"][slot])]
        if not (order.staging.speed_variation or order.staging.keep_together):
            return 1.0
        group = np.flatnonzero(state.agents["order"] == order.id)
        top = np.array([kind.speed for kind in state.kinds.values()])[state.agents["kind"][group]]
        shares = walking_speeds(order, state.seed, state.ids[group], top) / top
        return float(shares[np.searchsorted(group, slot)])

    def _recall(self, slot: int, kind: Kind) -> Scout:
        documents, agent = self._state.documents, int(self._state.ids[slot])
        outing = self._shelves.outings.of(documents, agent) or NO_OUTING
        memory = self._shelves.memories.of(documents, agent) or Memory()
        scout = Scout(kind, self._atlas.country(kind), outing, memory)
        fits, search = self._searches.pop(agent, (None, None))
        scout.search = search if fits == self._circumstances(scout) else None
        return scout

    def _put_away(self, slot: int, scout: Scout) -> None:
        search, scout.search = scout.search, None
        if (
            search
            and len(self._searches) * len(search.walls) * explore.BYTES_PER_CELL < MOST_SEARCH_BYTES
        ):
            self._searches[int(self._state.ids[slot])] = self._circumstances(scout), search

    def _circumstances(self, scout: Scout) -> object:
        return scout.outing.order, scout.outing.notes, self._state.ground_version

    def _act(self, scouts: dict[int, Scout], moves: dict[int, tuple[Move, float]]) -> Act:
        state, shelves = self._state, self._shelves
        errands: dict[bool, list[tuple[int, Ints, float]]] = {False: [], True: []}
        arrived, troubles = [], defaultdict[tuple[str, Point], list[int]](list)
        outings: dict[int, Outing | None] = {}
        memories, logs = {}, {}
        for slot, (move, share) in moves.items():
            agent, scout, grid = (
                int(state.ids[slot]),
                scouts[slot],
                self._ground.grid(state.kind_of(slot)),
            )
            outings[agent] = scout.outing
            if move.cells:
                errands[move.insists].append((agent, places_of(grid, move.cells), share))
            elif move.has_arrived or move.trouble:
                scout.remember()
                outings[agent] = None
                self._searches.pop(agent, None)
            if move.has_arrived:
                arrived.append(agent)
            elif move.trouble:
                x, y = places_of(grid, scout.outing.sent_from).tolist()
                troubles[f"{move.trouble} ({scout.style})", (x, y)].append(agent)
            memories[agent] = scout.memory
            if scout.log:
                logs[agent] = scout.log
        changes = [
            shelves.outings.written(state.documents, outings),
            shelves.memories.written(state.documents, memories),
            shelves.searches.written(state.documents, logs),
        ]
        return replace(
            _writing(changes),
            errands=Errands.of(errands[False], True) + Errands.of(errands[True], True, True),
            arrived=arrived,
            stuck=[agent for agents in troubles.values() for agent in agents],
            reports=[Event("stuck", ids, reason=why, at=at) for (why, at), ids in troubles.items()],
        )

    def _forget_the_dead(self) -> Act | None:
        state, shelves = self._state, self._shelves
        if self._tidy_for == state.ids.tobytes() + b".":
            return None
        dead = dict.fromkeys(shelves.memories.all(state.documents).keys() - set(state.ids.tolist()))
        if not dead:
            self._tidy_for = state.ids.tobytes() + b"."
            return None
        for agent in dead:
            self._searches.pop(agent, None)
        racks = shelves.outings, shelves.memories, shelves.searches
        return _writing([shelf.written(state.documents, dead) for shelf in racks])


def warm_up() -> None:
    """Compile the kernels that live scouts need, or load them from the cache."""
    survey.warm_up()
    grid = survey.Survey(np.ones((1, 2), np.bool_), "trace").country.grid
    Searcher(len(grid.moves)).way(grid, 0, 1)


def _writing(changes: list[tuple[list[Document], list[str]]]) -> Act:
    return Act(
        documents=[document for written, _ in changes for document in written],
        dropped=[key for _, dropped in changes for key in dropped],
    )
