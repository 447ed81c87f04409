"""Adding agents to a scene: from a table of positions, or scattered by count."""

from itertools import count, islice
from pathlib import Path

import numpy as np

from sketchpath.maps.agent_table import read_agent_table
from sketchpath.maps.placement import largest_part, passable
from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol.arrays import Bools
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.limits import MAX_AGENTS
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.sources import Scatter
from sketchpath.protocol.state import DEFAULT_KIND
from sketchpath.protocol.values import Agent, Kind

Misfit = tuple[int, str]  # a place in the list of agents, and what is wrong there


class AddedAgents:
    """A scene's agents, to which more are added. New ids pass over those that are in use."""

    def __init__(self, scene: Scene, terrain: Terrain) -> None:
        self.agents, self._terrain = list(scene.agents), terrain
        self._kinds = {DEFAULT_KIND: Kind(), **scene.kinds}
        self._spawned = {agent.id for step in scene.script for agent in step.spawn or []}
        self._chance = np.random.default_rng(scene.seed % 2**64)

    def misfit(self, agents: list[Agent]) -> Misfit | None:
        """The first of these that cannot stand where it is."""
        terrain, taken = self._terrain, dict[tuple[bool, int, int], int]()
        allowed = {
            moves: passable(terrain, moves) for moves in {k.moves for k in self._kinds.values()}
        }
        for index, agent in enumerate(agents):
            kind, (left, top) = self._kinds[agent.kind or DEFAULT_KIND], agent.at
            who = f"agent {agent.id} at [{left}, {top}]"
            if not terrain.holds(left, top, kind.size):
                return index, f"{who} is outside the {terrain.width} x {terrain.height} map"
            for y in range(top, top + kind.size):
                for x in range(left, left + kind.size):
                    if not allowed[kind.moves][y, x]:
                        surface = Surface(terrain.surface[y, x]).name.lower()
                        return index, f"{who} is on a blocked cell: [{x}, {y}] is {surface}"
                    other = taken.setdefault((kind.moves == "fly", x, y), agent.id)
                    if other != agent.id:
                        return index, f"{who} overlaps agent {other} on the cell [{x}, {y}]"
        return None

    def swap_hint(self, placed: list[Agent], doubted: list[Agent]) -> str:
        swapped = [Agent(agent.id, agent.at[::-1], agent.kind) for agent in doubted]
        return "" if self.misfit(placed + swapped) else "; are x and y swapped? All would fit"

    def add_table(self, path: Path) -> None:
        rows = read_agent_table(path, self._terrain.units)
        used, added = {agent.id for agent in self.agents}, []
        for row, fresh in zip(rows, self._fresh_ids(len(rows), str(path)), strict=True):
            agent = Agent(fresh if row.id is None else row.id, row.at, row.kind)
            if agent.id in used:
                raise BadInput(f"{path}: line {row.line}: the id {agent.id} is already in use")
            self._kind(row.kind, f"{path}: line {row.line}")
            used.add(agent.id)
            added.append(agent)
        if misfit := self.misfit(self.agents + added):
            hint = self.swap_hint(self.agents, added)
            line = rows[misfit[0] - len(self.agents)].line
            raise BadInput(f"{path}: line {line}: {misfit[1]}{hint}")
        self.agents += added

    def scatter(self, wish: Scatter, where: str) -> None:
        kind, ids = self._kind(wish.kind, where), self._fresh_ids(wish.count, where)
        room = self._room(wish, kind)
        cells = pick_cells(room, wish.count, kind.size, self._chance)
        if len(cells) < wish.count:
            place = "inside the loop" if wish.inside else "in the largest connected part of the map"
            raise BadInput(f"{where}: there is room for {len(cells)} {place}, not {wish.count}")
        self.agents += [Agent(n, cell, wish.kind) for n, cell in zip(ids, cells, strict=True)]

    def _room(self, wish: Scatter, kind: Kind) -> Bools:
        room = passable(self._terrain, kind.moves)
        if wish.inside is None:
            room = largest_part(room)
        else:
            from sketchpath.maps.polygons import cells_inside  # shapely is slow to import

            x, y = cells_inside(np.array(wish.inside), self._terrain.width, self._terrain.height).T
            room, anywhere = np.zeros_like(room), room
            room[y, x] = anywhere[y, x]
        for agent in self.agents:
            other, (left, top) = self._kinds[agent.kind or DEFAULT_KIND], agent.at
            if (other.moves == "fly") == (kind.moves == "fly"):
                room[top : top + other.size, left : left + other.size] = False
        return room

    def _kind(self, name: str | None, where: str) -> Kind:
        if name is not None and name not in self._kinds:
            raise BadInput(f"{where}: the kind {name[:64]!r} is not among the scene's kinds")
        return self._kinds[name or DEFAULT_KIND]

    def _fresh_ids(self, wanted: int, where: str) -> list[int]:
        if (total := len(self.agents) + wanted) > MAX_AGENTS:
            raise BadInput(f"{where}: that makes {total} agents, and the limit is {MAX_AGENTS}")
        used = self._spawned | {agent.id for agent in self.agents}
        return list(islice((number for number in count(1) if number not in used), wanted))


def pick_cells(
    room: Bools, wanted: int, size: int, chance: np.random.Generator
) -> list[tuple[int, int]]:
    """Top left cells of squares that lie in the room and apart; fewer if it fills up."""
    height, width = room.shape
    padded, fits = np.pad(room, (0, size - 1)), room.copy()
    for y, x in np.ndindex(size, size):
        fits &= padded[y : y + height, x : x + width]
    candidates, picked = np.flatnonzero(fits), list[tuple[int, int]]()
    enough = min(len(candidates), wanted * (2 * size - 1) ** 2)  # each pick rules out no more
    for cell in chance.choice(candidates, enough, replace=False).tolist():
        y, x = divmod(cell, width)
        if fits[y, x] and len(picked) < wanted:
            picked.append((x, y))
            fits[max(0, y - size + 1) : y + size, max(0, x - size + 1) : x + size] = False
    return picked
