"""The turns of several scouts, gathered into one `Act`."""

from collections import defaultdict

from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.commands import Act
from sketchpath.protocol.errands import Errands
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Event, Point
from sketchpath.services.behaviour.scouts.scout import Scout
from sketchpath.services.behaviour.scouts.turn import Move
from sketchpath.services.common.documents.scouting import Outing, ScoutMemory, SearchLog, Shelves
from sketchpath.services.common.world.grid import Grid, places_of


class Dispatch:
    """A record of None is one to drop."""

    def __init__(self) -> None:
        self.outings: dict[int, Outing | None] = {}
        self._memories: dict[int, ScoutMemory | None] = {}
        self._logs: dict[int, SearchLog | None] = {}
        self._errands: dict[bool, list[tuple[int, Ints, float]]] = {False: [], True: []}
        self._arrived: list[int] = []
        self._troubles: dict[tuple[str, Point], list[int]] = defaultdict(list)

    def add(self, agent: int, scout: Scout, move: Move, grid: Grid, speed_share: float) -> None:
        if move.cells:
            self._errands[move.insists].append((agent, places_of(grid, move.cells), speed_share))
        elif move.has_arrived:
            self._arrived.append(agent)
        elif move.trouble:
            x, y = places_of(grid, scout.outing.sent_from).tolist()
            self._troubles[f"{move.trouble} ({scout.style})", (x, y)].append(agent)
        self.outings[agent] = None if move.is_last else scout.outing
        self._memories[agent] = scout.memory
        if scout.has_begun:
            self._logs[agent] = scout.log

    def forget(self, agent: int) -> None:
        self.outings[agent] = self._memories[agent] = self._logs[agent] = None

    def act(self, state: State, shelves: Shelves) -> Act:
        changes = [
            shelves.outings.written(state.documents, self.outings),
            shelves.memories.written(state.documents, self._memories),
            shelves.searches.written(state.documents, self._logs),
        ]
        plain, insisting = self._errands[False], self._errands[True]
        troubles = self._troubles.items()
        return Act(
            errands=Errands.of(plain, exact=True) + Errands.of(insisting, exact=True, insist=True),
            documents=[document for written, _ in changes for document in written],
            dropped=[key for _, dropped in changes for key in dropped],
            arrived=self._arrived,
            stuck=[agent for _, agents in troubles for agent in agents],
            reports=[Event("stuck", agents, reason=why, at=at) for (why, at), agents in troubles],
        )
