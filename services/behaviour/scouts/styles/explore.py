"""D* Lite over what has been seen (Koenig and Likhachev, 2002).

The scout takes every cell that it has not seen to be free, and walks the shortest way by that map.
The search runs from the goal, so what it found still holds after a step, and a wall that comes into
sight makes it repair only the costs that depended on that cell.

Every cell of every shortest way has its true cost before a step is chosen. So the step depends on
the marks alone, and a search that was built anew from them goes on as the old one would have.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Bools, Bytes, Ints, Longs
from sketchpath.services.behaviour.scouts import frontier
from sketchpath.services.behaviour.scouts.frontier import LAST_KEY, Frontier, key_of
from sketchpath.services.behaviour.scouts.lines import offset, xy
from sketchpath.services.behaviour.scouts.mind import GOAL, HERE, NO_WAY, Mind, goes_on
from sketchpath.services.behaviour.scouts.styles.astar import octile, step_cost
from sketchpath.services.behaviour.scouts.styles.terrain import take_and_observe
from sketchpath.services.common.documents.scouting import BLOCKED
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world.grid import DIRECTIONS, DX, DY, Grid, neighbour

FAR = 2**31 - 1
BYTES_PER_CELL = 26
DRIFT, AT_X, AT_Y, AT = range(4)  # DRIFT is the paper's k_m: how far the scout has moved in all


class DStarLite(NamedTuple):
    walls: Bools  # by cell, as the search takes them to be
    unwalled: Bytes  # by cell: a bit for each direction that it could take if there were none
    moves: Bytes  # and for each that those walls allow
    costs: Ints  # the paper's g: to the goal, as last worked out
    offers: Ints  # its rhs: the same by way of the best neighbour. Where they differ, work is due
    due: Frontier
    origin: Longs  # of the keys


def unwalled_moves(grid: Grid) -> Bytes:
    """All but those that leave the map, and those that props bar between free cells."""
    free = grid.standable.reshape(-1, grid.width)
    barred = _moves_on(free) & ~grid.moves
    return _moves_on(np.ones_like(free)) & ~barred


def new_search(grid: Grid, mind: Mind, unwalled: Bytes) -> DStarLite:
    cells, walls = len(grid.moves), mind.marks & BLOCKED > 0
    moves = unwalled & _moves_on(~walls.reshape(-1, grid.width))
    costs, offers = np.full((2, cells), FAR, np.int32)
    y, x = divmod(here := int(mind.notes[HERE]), grid.width)
    origin = np.array([0, x, y, here], np.int64)
    return DStarLite(walls, unwalled, moves, costs, offers, frontier.new_frontier(cells), origin)


def _moves_on(free: Bools) -> Bytes:
    (height, width), padded = free.shape, np.pad(free, 1)

    def beside(dx: int, dy: int) -> Bools:
        return padded[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width]

    moves = np.zeros(free.shape, np.uint8)
    for direction, (dx, dy) in enumerate(zip(DX, DY, strict=True)):
        allowed = free & beside(dx, dy) & beside(dx, 0) & beside(0, dy)
        moves |= allowed.view(np.uint8) * np.uint8(1 << direction)
    return moves.ravel()


@entry
def walk(grid: Grid, mind: Mind, search: DStarLite, way: Ints) -> int:
    goal, count = mind.notes[GOAL], 0
    _reconsider(grid, search, goal, goal)
    while goes_on(mind, way, count):
        _repair(grid, search, goal)
        count = take_and_observe(grid, mind, _choose(grid, mind, search), way, count)
        _move_origin(grid, search, mind.notes[HERE])
        _learn(grid, mind, search)
    return count


@inlined
def _choose(grid: Grid, mind: Mind, search: DStarLite) -> int:
    """Of the steps that begin a shortest way, the one that ends nearest to the goal."""
    here = mind.notes[HERE]
    dx, dy = offset(grid, here, mind.notes[GOAL])
    best, least = NO_WAY, key_of(FAR, 0)
    for direction in range(DIRECTIONS):
        if search.moves[here] >> direction & 1:
            cost = search.costs[neighbour(grid, here, direction)] + step_cost(direction)
            key = key_of(cost, (dx - DX[direction]) ** 2 + (dy - DY[direction]) ** 2)
            if key < least:
                best, least = direction, key
    return best


@inlined
def _move_origin(grid: Grid, search: DStarLite, here: int) -> None:
    origin, (x, y) = search.origin, xy(grid, here)
    origin[DRIFT] += octile(x - origin[AT_X], y - origin[AT_Y])
    origin[AT_X], origin[AT_Y], origin[AT] = x, y, here


@kernel
def _learn(grid: Grid, mind: Mind, search: DStarLite) -> None:
    """Take in the cells in sight that are not as the search has them."""
    (x, y), reach = xy(grid, mind.notes[HERE]), int(mind.sight)
    height = len(mind.marks) // grid.width
    for row in range(max(y - reach, 0), min(y + reach + 1, height)):
        for column in range(max(x - reach, 0), min(x + reach + 1, grid.width)):
            cell = row * grid.width + column
            if search.walls[cell] != (mind.marks[cell] & BLOCKED > 0):
                search.walls[cell] = not search.walls[cell]
                _rewire(grid, search, column, row, mind.notes[GOAL])


@kernel
def _rewire(grid: Grid, search: DStarLite, x: int, y: int, goal: int) -> None:
    """A cell bears on the steps to it and from it, and on those round its corners."""
    walls, height = search.walls, len(search.walls) // grid.width
    for row in range(max(y - 1, 0), min(y + 2, height)):
        for column in range(max(x - 1, 0), min(x + 2, grid.width)):
            cell, moves = row * grid.width + column, 0
            for direction in range(DIRECTIONS):
                across, down = DX[direction], DY[direction] * grid.width
                if search.unwalled[cell] >> direction & 1:
                    is_shut = walls[cell] | walls[cell + across] | walls[cell + down]
                    moves |= int(not (is_shut | walls[cell + across + down])) << direction
            search.moves[cell] = moves
            _reconsider(grid, search, cell, goal)


@kernel
def _repair(grid: Grid, search: DStarLite, goal: int) -> None:
    """The paper's ComputeShortestPath."""
    here, costs, offers = search.origin[AT], search.costs, search.offers
    while frontier.least_key(search.due) != LAST_KEY:
        key = frontier.least_key(search.due)
        if key >= _key(grid, search, here) and costs[here] == offers[here]:
            break
        cell = frontier.least_node(search.due)
        fresh = _key(grid, search, cell)
        if key < fresh:
            frontier.put(search.due, cell, fresh)
        elif costs[cell] > offers[cell]:
            _lower(grid, search, cell)
        else:
            _raise(grid, search, cell, goal)


@inlined
def _lower(grid: Grid, search: DStarLite, cell: int) -> None:
    cost = search.costs[cell] = search.offers[cell]
    frontier.drop(search.due, cell)
    for direction in range(DIRECTIONS):
        if search.moves[cell] >> direction & 1:
            other = neighbour(grid, cell, direction)
            if cost + step_cost(direction) < search.offers[np.uint64(other)]:
                search.offers[np.uint64(other)] = cost + step_cost(direction)
                _queue(grid, search, other)


@inlined
def _raise(grid: Grid, search: DStarLite, cell: int, goal: int) -> None:
    cost, search.costs[cell] = search.costs[cell], FAR
    _queue(grid, search, cell)
    for direction in range(DIRECTIONS):
        if search.moves[cell] >> direction & 1:
            other = neighbour(grid, cell, direction)
            if search.offers[np.uint64(other)] == cost + step_cost(direction):
                _reconsider(grid, search, other, goal)


@inlined
def _reconsider(grid: Grid, search: DStarLite, cell: int, goal: int) -> None:
    offer = 0 if cell == goal else FAR
    for direction in range(DIRECTIONS):
        if search.moves[np.uint64(cell)] >> direction & 1:
            beyond = search.costs[np.uint64(neighbour(grid, cell, direction))]
            offer = min(offer, beyond + step_cost(direction))
    if offer != search.offers[np.uint64(cell)]:
        search.offers[np.uint64(cell)] = offer
        _queue(grid, search, cell)


@inlined
def _queue(grid: Grid, search: DStarLite, cell: int) -> None:
    if search.costs[np.uint64(cell)] == search.offers[np.uint64(cell)]:
        frontier.drop(search.due, cell)
    else:
        frontier.put(search.due, cell, _key(grid, search, cell))


@inlined
def _key(grid: Grid, search: DStarLite, cell: int) -> int:
    cost = min(search.costs[np.uint64(cell)], search.offers[np.uint64(cell)]) + 0
    origin, (x, y) = search.origin, xy(grid, cell)
    return key_of(cost + octile(x - origin[AT_X], y - origin[AT_Y]) + origin[DRIFT], cost)
