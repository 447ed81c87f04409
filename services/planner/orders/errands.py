"""Planning errands: a short way for one agent, added where its plan ends.

A small search without time finds the cells to choose from, round everyone at rest, and how near the
goal they lead. Cooperative A* then times a way through those. Nobody has to make way, and an errand
that cannot be run ends where the agent is, so a thousand a second stay cheap.
"""

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.protocol.errands import FULL_SPEED, Errand
from sketchpath.protocol.limits import MAX_ERRAND_CELLS
from sketchpath.protocol.plans import ARRIVE, DEPART
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.jit import heap
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world.grid import (
    DIRECTIONS,
    NO_DIRECTION,
    STRAIGHT_DIRECTIONS,
    Grid,
    cells_at,
    direction_between,
    may_move,
    neighbour,
    pace_of,
)
from sketchpath.services.common.world.grid_search import DIAGONAL, STRAIGHT, octile
from sketchpath.services.common.world.intervals import NOBODY, Intervals
from sketchpath.services.common.world.reservations import Body, keeper_of
from sketchpath.services.planner.conflicts.push_through import get_past
from sketchpath.services.planner.corridor.graph import NO_STATE, Aim, Graph
from sketchpath.services.planner.proposal import NO_STEPS, ProposalBuilder
from sketchpath.services.planner.search.sipp import Query, Sipp

STATE_BITS = 9
MOST_STATES = 2**STATE_BITS
assert MOST_STATES > MAX_ERRAND_CELLS
REACHES_CELLS = 16, 3, 1  # of an errand by any way: in a throng, only a short one may be free
MOST_EXPANSIONS = 2_000
LONGEST_WAIT_TICKS = 2 * TICKS_PER_SECOND  # on an errand by any way; its giver can think again
WORK_PER_ERRAND = 500


class ErrandPlanner:
    """Owns the memory that errands reuse."""

    def __init__(self, search: Sipp, cells: int) -> None:
        self._search = search
        cell, toll, point, field, self._costs = np.zeros((5, MOST_STATES), np.int32)
        links = np.empty((MOST_STATES, DIRECTIONS), np.int32)
        self._graph = Graph(cell, toll, point, links, field, 1.0, MOST_STATES)
        self._states = np.zeros(cells, np.int32)  # by cell; true only if the graph agrees
        self._open = heap.new_heap(DIRECTIONS * MOST_STATES)

    def advance(self, draft: ProposalBuilder) -> None:
        """The oldest errands first, until the draft is spent."""
        world = draft.world
        slots = world.slots(list(world.errands)).tolist()
        for slot, errand in zip(slots, world.errands.values(), strict=True):
            if errand.insist:
                get_past(draft, slot, cells_at(draft.grid(slot), errand.cells))
                draft.add(slot, NO_STEPS, commands.ERRAND)
            else:
                draft.add(slot, self._steps(draft, slot, errand), commands.ERRAND)
            if draft.is_spent:
                return

    def _steps(self, draft: ProposalBuilder, slot: int, errand: Errand) -> Ints:
        for reach in REACHES_CELLS:
            if (steps := self._within(draft, slot, errand, reach)) is not None:
                return steps
        return NO_STEPS

    def _within(
        self, draft: ProposalBuilder, slot: int, errand: Errand, reach_cells: int
    ) -> Ints | None:
        """None if it would have to wait too long."""
        world, grid, start = draft.world, draft.grid(slot), int(draft.cells[slot])
        table, body = world.reservations.table, world.body(slot)
        speed = world.kind_list[world.agents["kind"][slot]].speed
        pace = pace_of(speed * errand.speed / FULL_SPEED)
        graph = self._graph._replace(pace=pace)
        if errand.exact:
            end = _chain(grid, table, body, start, errand.cells, graph)
        else:
            x, y = errand.cells[-1].tolist()
            memory = self._states, self._costs, self._open
            end = _fan_out(
                grid, table, body, start, y * grid.width + x, reach_cells, graph, *memory
            )
        if not end:
            return NO_STEPS
        tick = max(draft.ready_tick(slot), int(world.agents["earliest"][slot]))
        query = Query(0, tick, pace, float(MOST_STATES), MOST_EXPANSIONS)
        steps = self._search.find(grid, graph, table, body, Aim(end, 0, 1.0), query)
        draft.work += self._search.expansions
        if steps is None:
            return NO_STEPS
        waited = steps[-1, ARRIVE] - tick - (steps[:, ARRIVE] - steps[:, DEPART]).sum()
        return steps if errand.exact or waited <= LONGEST_WAIT_TICKS else None


@entry
def _chain(grid: Grid, table: Intervals, body: Body, start: int, cells: Ints, graph: Graph) -> int:
    """A state for each cell up to the first obstacle. Returns the last."""
    state = 0
    graph.cell[0] = start
    _unlink(graph, state)
    for row in range(len(cells)):
        here, cell = graph.cell[state] + 0, cells[row, 1] * grid.width + cells[row, 0]
        if cell == here:
            continue
        direction = direction_between(grid, here, cell)
        if direction == NO_DIRECTION or not _is_open(grid, table, body, here, direction):
            break
        graph.next[state, direction] = state + 1
        state += 1
        graph.cell[state] = cell
        _unlink(graph, state)
    return state


@entry
def _fan_out(
    grid: Grid,
    table: Intervals,
    body: Body,
    start: int,
    goal: int,
    reach_cells: int,
    graph: Graph,
    states: Ints,
    costs: Ints,
    queue: Longs,
) -> int:
    """A* towards the goal, with a state for each cell that it sees. Returns the nearest."""
    graph.cell[0], states[start], costs[0] = start, 0, 0
    heap.clear(queue)
    heap.push(queue, octile(grid, start, goal) << STATE_BITS)
    count, nearest, least = 1, 0, octile(grid, start, goal)
    while not heap.is_empty(queue) and count + DIRECTIONS <= MOST_STATES:
        key = heap.pop(queue)
        state = key & MOST_STATES - 1
        here = graph.cell[state] + 0
        left = octile(grid, here, goal)
        if key >> STATE_BITS > costs[state] + left:
            continue
        if left < least:
            nearest, least = state, left
        if (
            _is_as_near_as_can_be(grid, table, body, goal, left)
            or costs[state] >= reach_cells * STRAIGHT
        ):
            break
        for direction in range(DIRECTIONS):
            if not _is_open(grid, table, body, here, direction):
                continue
            cell = neighbour(grid, here, direction)
            cost = costs[state] + (STRAIGHT if direction < STRAIGHT_DIRECTIONS else DIAGONAL)
            other = _state_of(graph, states, count, cell)
            if other == NO_STATE:
                other, count = count, count + 1
                graph.cell[other], states[cell] = cell, other
            elif costs[other] <= cost:
                continue
            costs[other] = cost
            heap.push(queue, cost + octile(grid, cell, goal) << STATE_BITS | other)
    _link(grid, graph, states, count)
    return nearest


@inlined
def _is_as_near_as_can_be(grid: Grid, table: Intervals, body: Body, goal: int, left: int) -> bool:
    if left == 0 or left > STRAIGHT:
        return left == 0
    return not grid.standable[goal] or keeper_of(table, body, goal) != NOBODY


@inlined
def _is_open(grid: Grid, table: Intervals, body: Body, cell: int, direction: int) -> bool:
    """Whether the step is legal, with nobody at rest on its target or on its corners."""
    if not may_move(grid, cell, direction):
        return False
    target = neighbour(grid, cell, direction)
    across = target % grid.width - cell % grid.width
    if direction >= STRAIGHT_DIRECTIONS and (
        keeper_of(table, body, cell + across) != NOBODY
        or keeper_of(table, body, target - across) != NOBODY
    ):
        return False
    return keeper_of(table, body, target) == NOBODY


@inlined
def _state_of(graph: Graph, states: Ints, count: int, cell: int) -> int:
    state: int = states[cell] + 0
    return state if state < count and graph.cell[state] == cell else NO_STATE


@kernel
def _unlink(graph: Graph, state: int) -> None:
    for direction in range(DIRECTIONS):
        graph.next[state, direction] = NO_STATE


@kernel
def _link(grid: Grid, graph: Graph, states: Ints, count: int) -> None:
    for state in range(count):
        _unlink(graph, state)
        here = graph.cell[state] + 0
        for direction in range(DIRECTIONS):
            if may_move(grid, here, direction):
                cell = neighbour(grid, here, direction)
                graph.next[state, direction] = _state_of(graph, states, count, cell)
