"""A* over cells or over waypoints, with a log of g and h at every step.

It always closes the open node with the least g + h, and of those the one with the least h.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Ints
from sketchpath.services.behaviour.scouts import frontier
from sketchpath.services.behaviour.scouts.frontier import LAST_KEY, Frontier, key_of
from sketchpath.services.behaviour.scouts.lines import offset
from sketchpath.services.common.documents.scouting import COST_PER_CELL, NOWHERE
from sketchpath.services.common.jit.kernels import entry, inlined, kernel
from sketchpath.services.common.world.grid import (
    DIRECTIONS,
    STRAIGHT_DIRECTIONS,
    Grid,
    may_move,
    neighbour,
)

DIAGONAL_COST = round(COST_PER_CELL * math.sqrt(2))
LOG_COLUMNS = 5


class AstarGraph(NamedTuple):
    """Waypoints. The links from node n are `targets[first[n]:first[n + 1]]`."""

    cells: Ints
    first: Ints
    targets: Ints


CELLS = AstarGraph(*[np.zeros(0, np.int32)] * 3)  # in place of waypoints: every cell is a node


class AstarScratch(NamedTuple):
    open_list: Frontier
    costs: Ints  # by node: g + 1, or 0 where the search has not been
    parents: Ints
    log: Ints  # row 0 holds the count


@dataclass(frozen=True)
class Found:
    nodes: list[int]  # from the start to the goal; empty if there is no way
    log: Ints  # (is closed, node, parent, g, h)
    is_log_whole: bool


def search(grid: Grid, graph: AstarGraph, start: int, goal: int, most_logged: int) -> Found:
    count = len(graph.cells) or len(grid.moves)
    log = np.zeros((most_logged + 1, LOG_COLUMNS), np.int32)
    costs, parents = np.zeros((2, count), np.int32)
    work = AstarScratch(frontier.new_frontier(count), costs, parents, log)
    nodes = [goal] if _search(grid, graph, work, start, goal) else []
    while nodes and nodes[-1] != start:
        nodes.append(int(work.parents[nodes[-1]]))
    return Found(nodes[::-1], log[1 : log[0, 0] + 1], bool(log[0, 0] <= most_logged))


@inlined
def step_cost(direction: int) -> int:
    return COST_PER_CELL if direction < STRAIGHT_DIRECTIONS else DIAGONAL_COST


@inlined
def octile(dx: int, dy: int) -> int:
    """The cost of the shortest way over open ground."""
    wide, tall = abs(dx), abs(dy)
    return COST_PER_CELL * max(wide, tall) + (DIAGONAL_COST - COST_PER_CELL) * min(wide, tall)


@entry
def _search(grid: Grid, graph: AstarGraph, work: AstarScratch, start: int, goal: int) -> bool:
    _open(grid, graph, work, start, start - start + NOWHERE, start - start, goal)
    while frontier.least_key(work.open_list) != LAST_KEY:
        node = frontier.least_node(work.open_list)
        frontier.drop(work.open_list, node)
        g = work.costs[node] - 1
        _log(work.log, True, node, work.parents[node] + 0, g, _estimate(grid, graph, node, goal))
        if node == goal:
            return True
        if len(graph.cells):
            for link in range(graph.first[node], graph.first[node + 1]):
                other = graph.targets[link] + 0
                cost = math.ceil(_beeline(grid, graph, node, other))
                _open(grid, graph, work, other, node, g + cost, goal)
        else:
            for direction in range(DIRECTIONS):
                if may_move(grid, node, direction):
                    other = neighbour(grid, node, direction)
                    _open(grid, graph, work, other, node, g + step_cost(direction), goal)
    return False


@inlined
def _open(
    grid: Grid, graph: AstarGraph, work: AstarScratch, node: int, parent: int, g: int, goal: int
) -> None:
    if not work.costs[node] or g < work.costs[node] - 1:
        h = _estimate(grid, graph, node, goal)
        work.costs[node], work.parents[node] = g + 1, parent
        frontier.put(work.open_list, node, key_of(g + h, h))
        _log(work.log, False, node, parent, g, h)


@inlined
def _estimate(grid: Grid, graph: AstarGraph, node: int, goal: int) -> int:
    if len(graph.cells):
        return int(_beeline(grid, graph, node, goal))
    dx, dy = offset(grid, node, goal)
    return octile(dx, dy)


@inlined
def _beeline(grid: Grid, graph: AstarGraph, node: int, other: int) -> float:
    dx, dy = offset(grid, graph.cells[node] + 0, graph.cells[other] + 0)
    return COST_PER_CELL * math.sqrt(dx * dx + dy * dy)


@kernel
def _log(log: Ints, is_closed: bool, node: int, parent: int, g: int, h: int) -> None:
    row = log[0, 0] = log[0, 0] + 1
    if row < len(log):
        log[row, 0], log[row, 1], log[row, 2] = is_closed, node, parent
        log[row, 3], log[row, 4] = g, h
