"""Agents that are added or teleported, and those that undo brings back."""

import heapq
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from sketchpath.maps.scenes import births
from sketchpath.protocol import changes, commands
from sketchpath.protocol._agents import agents_on
from sketchpath.protocol.arrays import Longs, pack_ints
from sketchpath.protocol.limits import MAX_AGENTS
from sketchpath.protocol.plans import DEPART, X, Y
from sketchpath.protocol.state import DEFAULT_KIND
from sketchpath.protocol.values import Agent, Cell
from sketchpath.services.common.motion.driven import place_of
from sketchpath.services.common.motion.shown import LONGEST_LAG_TICKS
from sketchpath.services.common.world import intervals
from sketchpath.services.common.world.grid import Grid, footprints
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation import following, orders
from sketchpath.services.simulation.cutting import pinned_rows
from sketchpath.services.simulation.transaction import Refused, Transaction

MOST_SEARCHED_CELLS = 20_000  # for one agent whose own cell is taken


class Seating:
    """Cells for newcomers. A cell that someone only plans to pass is free: that plan is cut."""

    def __init__(self, world: WorldState, leaving: int = intervals.NOBODY) -> None:
        self._world, self._leaving = world, leaving
        self._taken, self._to_cut = _under_driven_bodies(world, leaving), set[int]()
        self._searches: dict[tuple[int, Cell], Iterator[Cell]] = {}

    def take(self, agent: Agent) -> bool:
        """Its own cell, if that is free."""
        return self._take(self._grid_of(agent), *agent.at)

    def take_nearest(self, agent: Agent) -> Agent | None:
        grid = self._grid_of(agent)
        search = self._searches.setdefault((id(grid), agent.at), _outwards(grid, agent.at))
        for _, at in zip(range(MOST_SEARCHED_CELLS), search, strict=False):
            if self._take(grid, *at):
                return replace(agent, at=at)
        return None

    def add(self, transaction: Transaction, agents: list[Agent]) -> None:
        world = self._world
        transaction.cut(world.slots(sorted(self._to_cut)))
        for change in births(world.ground.terrain, world.kinds, agents):
            transaction.add(change)

    def _grid_of(self, agent: Agent) -> Grid:
        return self._world.ground.grid(self._world.kinds[agent.kind or DEFAULT_KIND])

    @cached_property
    def _pinned_until(self) -> Longs:
        """By slot: when the last step departs that no cut can remove."""
        world = self._world
        return np.asarray(world.plans.rows[pinned_rows(world, world.tick), DEPART], np.int64)

    def _take(self, grid: Grid, x: int, y: int) -> bool:
        world, cell = self._world, y * grid.width + x
        if not grid.standable[cell]:
            return False
        covered = (footprints(grid, cell) + grid.layer).tolist()
        if self._taken.intersection(covered):
            return False
        # The bodies are a moment behind their plans, so a step that has just ended still counts.
        table, passed = world.reservations.table, world.tick - LONGEST_LAG_TICKS - 1
        columns, later = [intervals.SINCE, intervals.UNTIL, intervals.OWNER], set[int]()
        for first, count, *_ in table.blocks[covered].tolist():
            for since, until, owner in table.spans[first : first + count, columns].tolist():
                if until > passed and owner != self._leaving and len(slot := world.slots([owner])):
                    if since <= world.tick or since <= self._pinned_until[slot[0]]:
                        return False
                    later.add(owner)
        self._taken.update(covered)
        self._to_cut |= later
        return True


def _under_driven_bodies(world: WorldState, leaving: int) -> set[int]:
    """A driven body may be ahead of its plan. These are the cells from the one to the other."""
    found = set[int]()
    for slot in world.slots(sorted(world.drives.keys() - {leaving})).tolist():
        grid, row = world.ground.grid(world.kind_of(slot)), world.plans.current(world.tick)[slot]
        planned = complex(*world.plans.rows[row, X : Y + 1])
        way = np.linspace(planned, place_of(world, slot, world.tick), 8).round()
        cells = (way.imag * grid.width + way.real).astype(np.int32)
        found.update((footprints(grid, cells) + grid.layer).ravel().tolist())
    return found


def spawn(transaction: Transaction, agents: list[Agent], near: bool = False) -> None:
    world, terrain = transaction.world, transaction.world.terrain
    if len(world.ids) + len(agents) > MAX_AGENTS:
        raise Refused(f"there can be no more than {MAX_AGENTS} agents")
    ids, seating, placed = set(world.ids.tolist()), Seating(world), list[Agent]()
    for agent in agents:
        kind, (x, y) = world.kinds.get(agent.kind or DEFAULT_KIND), agent.at
        if kind is None:
            raise Refused(f"agent {agent.id}: the scene has no kind {agent.kind!r}")
        if agent.id in ids:
            raise Refused(f"there is already an agent with the id {agent.id}")
        is_on_map = 0 <= x < terrain.width and 0 <= y < terrain.height
        if not (is_on_map and (near or world.ground.grid(kind).standable[y * terrain.width + x])):
            raise Refused(f"agent {agent.id} cannot stand at [{x}, {y}]")
        if not (near or seating.take(agent)):
            raise Refused(f"agent {agent.id}: another agent is at [{x}, {y}], or is stepping there")
        placed.append(_nearest(world, seating, agent) if near else agent)
        ids.add(agent.id)
    seating.add(transaction, placed)


def teleport(transaction: Transaction, command: commands.Teleport) -> None:
    """It leaves and is added again, so no reader draws a line between the two places."""
    world, (x, y) = transaction.world, command.to
    if not len(slots := world.slots([command.agent])):
        raise Refused(f"there is no agent with the id {command.agent}")
    if not (0 <= x < world.terrain.width and 0 <= y < world.terrain.height):
        raise Refused(f"agent {command.agent} cannot stand at [{x}, {y}]")
    seating = Seating(world, leaving=command.agent)
    agent = _nearest(world, seating, replace(agents_at(world, slots)[0], at=command.to))
    drive, backwards = world.drives.get(agent.id), world.steered.get(agent.id, False)
    selected = world.agents["selected"][slots]
    orders.stop(transaction, slots)
    transaction.add(changes.Died(pack_ints([agent.id])))
    seating.add(transaction, [agent])
    transaction.update("selected", slots, selected)
    if drive:
        transaction.add(changes.Steered(agent.id, backwards))
        transaction.add(
            replace(drive, tick=world.tick, at=(float(agent.at[0]), float(agent.at[1])))
        )
    transaction.retry_stuck()
    following.note_guards_changed(transaction)


def agents_at(world: WorldState, slots: Longs) -> list[Agent]:
    """As it would take to add them again where they are."""
    rows = world.plans.current(world.tick)[slots]
    return agents_on(world, slots, world.plans.rows[rows, X : Y + 1])


def bring_back(transaction: Transaction, agents: list[Agent]) -> None:
    """Each on its own cell or the nearest free one; one that finds no room is left out."""
    seating, placed, displaced = Seating(transaction.world), list[Agent](), list[Agent]()
    for agent in agents[: MAX_AGENTS - len(transaction.world.ids)]:
        (placed if seating.take(agent) else displaced).append(agent)
    placed += filter(None, map(seating.take_nearest, displaced))
    if placed:
        seating.add(transaction, placed)


def _nearest(world: WorldState, seating: Seating, agent: Agent) -> Agent:
    """Here `at` is for its centre, as a goal is."""
    half = world.kinds[agent.kind or DEFAULT_KIND].size // 2
    corner = max(agent.at[0] - half, 0), max(agent.at[1] - half, 0)
    if (found := seating.take_nearest(replace(agent, at=corner))) is None:
        raise Refused(f"agent {agent.id}: there is no free cell near {list(agent.at)}")
    return found


def _outwards(grid: Grid, start: Cell) -> Iterator[Cell]:
    """Nearest first. Ground on this side of a wall comes before any beyond it."""
    width, height = grid.width, len(grid.moves) // grid.width
    frontier, seen = [(0, 0, start)], {start}
    while frontier:
        walls, _, (x, y) = heapq.heappop(frontier)
        yield x, y
        for near in (x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1):
            if 0 <= near[0] < width and 0 <= near[1] < height and near not in seen:
                seen.add(near)
                is_wall = not grid.standable[near[1] * width + near[0]]
                squared = (near[0] - start[0]) ** 2 + (near[1] - start[1]) ** 2
                heapq.heappush(frontier, (walls + is_wall, squared, near))
