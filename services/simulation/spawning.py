"""Agents that are added, and those that undo brings back."""

import heapq

from msgspec.structs import replace

from sketchpath.maps.scenes import births
from sketchpath.protocol.arrays import Longs
from sketchpath.protocol.limits import MAX_AGENTS
from sketchpath.protocol.plans import X, Y
from sketchpath.protocol.state import DEFAULT_KIND
from sketchpath.protocol.values import Agent
from sketchpath.services.common.motion.shown import LONGEST_LAG_TICKS
from sketchpath.services.common.world import intervals
from sketchpath.services.common.world.grid import Grid, footprints
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation.transaction import Refused, Transaction

MOST_SEARCHED_CELLS = 20_000  # for one agent whose own cell is taken


def spawn(transaction: Transaction, agents: list[Agent]) -> None:
    world, terrain = transaction.world, transaction.world.terrain
    if len(world.ids) + len(agents) > MAX_AGENTS:
        raise Refused(f"there can be no more than {MAX_AGENTS} agents")
    ids, taken = set(world.ids.tolist()), set[int]()
    for agent in agents:
        kind, (x, y) = world.kinds.get(agent.kind or DEFAULT_KIND), agent.at
        if kind is None:
            raise Refused(f"agent {agent.id}: the scene has no kind {agent.kind!r}")
        if agent.id in ids:
            raise Refused(f"there is already an agent with the id {agent.id}")
        grid, cell = world.ground.grid(kind), y * terrain.width + x
        if not (0 <= x < terrain.width and 0 <= y < terrain.height and grid.standable[cell]):
            raise Refused(f"agent {agent.id} cannot stand at [{x}, {y}]")
        if not _take(world, grid, cell, taken):
            raise Refused(f"agent {agent.id}: another agent is at [{x}, {y}], or on its way there")
        ids.add(agent.id)
    transaction.add(births(world.ground.terrain, world.kinds, agents))


def agents_at(world: WorldState, slots: Longs) -> list[Agent]:
    """As it would take to add them again where they are."""
    names, cells = list(world.kinds), world.plans.rows[world.plans.current(world.tick), X : Y + 1]
    rows = world.ids[slots].tolist(), cells[slots].tolist(), world.agents["kind"][slots].tolist()
    return [
        Agent(key, (x, y), names[kind] or None) for key, (x, y), kind in zip(*rows, strict=True)
    ]


def bring_back(transaction: Transaction, agents: list[Agent]) -> None:
    """Each on its own cell or the nearest free one; one that finds no room is left out."""
    world, width = transaction.world, transaction.world.terrain.width
    taken, placed, displaced = set[int](), list[Agent](), list[tuple[Agent, Grid]]()
    for agent in agents[: MAX_AGENTS - len(world.ids)]:
        grid = world.ground.grid(world.kinds[agent.kind or DEFAULT_KIND])
        cell = agent.at[1] * width + agent.at[0]
        if grid.standable[cell] and _take(world, grid, cell, taken):
            placed.append(agent)
        else:
            displaced.append((agent, grid))
    for agent, grid in displaced:
        if at := _take_nearest(world, grid, agent.at, taken):
            placed.append(replace(agent, at=at))
    if placed:
        transaction.add(births(world.ground.terrain, world.kinds, placed))


def _take_nearest(
    world: WorldState, grid: Grid, start: tuple[int, int], taken: set[int]
) -> tuple[int, int] | None:
    """Ground on this side of a wall comes before any beyond it."""
    width, height = world.terrain.width, world.terrain.height
    frontier, seen = [(0, 0, start)], {start}
    while frontier and len(seen) < MOST_SEARCHED_CELLS:
        walls, _, (x, y) = heapq.heappop(frontier)
        if grid.standable[y * width + x] and _take(world, grid, y * width + x, taken):
            return x, y
        for near in (x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1):
            if 0 <= near[0] < width and 0 <= near[1] < height and near not in seen:
                seen.add(near)
                is_wall = not grid.standable[near[1] * width + near[0]]
                squared = (near[0] - start[0]) ** 2 + (near[1] - start[1]) ** 2
                heapq.heappush(frontier, (walls + is_wall, squared, near))
    return None


def _take(world: WorldState, grid: Grid, cell: int, taken: set[int]) -> bool:
    """Adds the footprint at this cell to `taken`, if it is free."""
    covered = (footprints(grid, cell) + grid.layer).tolist()
    if taken.intersection(covered) or any(_is_needed(world, cell) for cell in covered):
        return False
    taken.update(covered)
    return True


def _is_needed(world: WorldState, cell: int) -> bool:
    """The bodies are a moment behind their plans, so a step that has just ended still counts."""
    table, passed = world.reservations.table, world.tick - LONGEST_LAG_TICKS - 1
    first, count, *_ = table.blocks[cell]
    return bool(count and table.spans[first + count - 1, intervals.UNTIL] > passed)
