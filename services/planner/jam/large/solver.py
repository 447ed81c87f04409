"""Prioritised planning with independence detection (Standley, 2010), over single moves.

Each agent is fitted into the moves of those before it. One that cannot be fitted goes before the
agent that shuts it in. If those two fail in both orders, they are searched as one group. A group
that has no solution even when it is alone proves that there is none at all.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Bytes, Ints
from sketchpath.services.planner.jam.large.intervals import AGENT, TO, Traffic, safe_intervals
from sketchpath.services.planner.jam.large.search import (
    UNREACHED,
    Group,
    GroupSearch,
    fill_distances,
)
from sketchpath.services.planner.jam.slices import Sliced, finish

SLICE_NODES = 1000
NODES_PER_SEARCH, CELLS_PER_NODE = 500, 16  # what setting a search up takes as long as
LATER_SHARE = 4  # among others a group may spend this part of the budget, since it can overtake
TOLL = 2
Members = tuple[int, ...]


class Body(NamedTuple):
    size: int
    exits: Bytes  # [y, x] -> a bit for each straight direction that may be taken
    start: int  # y * width + x, of its top left cell
    targets: Ints | None  # cells; with None it may end anywhere


def order_of_large_moves(bodies: Sequence[Body], budget: int) -> Sliced[Ints | None]:
    """Rows of (agent, cell). None if there is no solution, or none within so many nodes."""
    return _Solver(bodies, budget).solve()


def warm_up() -> None:
    """Compile the kernels, or load them from the cache."""
    body = Body(1, np.array([[1, 4]], np.uint8), 0, np.array([1], np.int32))
    finish(order_of_large_moves([body], 2 * NODES_PER_SEARCH))


class _Solver:
    def __init__(self, bodies: Sequence[Body], budget: int) -> None:
        self._bodies, self._nodes_left = bodies, budget
        self._height, self._width = bodies[0].exits.shape
        self._cells = self._height * self._width
        self._sizes = np.array([body.size for body in bodies], np.int32)
        self._starts = np.array([body.start for body in bodies], np.int32)
        self._distances: dict[int, Ints] = {}
        self._alone: dict[Members, Ints] = {}  # the moves of groups that were planned first

    def solve(self) -> Sliced[Ints | None]:
        groups: list[Members] = [(n,) for n in sorted(range(len(self._bodies)), key=self._rank)]
        overtaken: set[frozenset[Members]] = set()
        moves, done = np.empty((0, 2), np.int32), 0
        while done < len(groups):
            group = groups[done]
            if (more := (yield from self._fitted(group, groups[:done], moves))) is not None:
                moves, done = more, done + 1
                continue
            place = yield from self._culprit(group, groups[:done], moves)
            if place < 0 or self._nodes_left <= 0:
                return None
            if (pair := frozenset((groups.pop(done), groups[place]))) in overtaken:
                group, place = groups.pop(place) + group, 0
            overtaken.add(pair)
            groups.insert(place, group)
            moves, done = _moves_of(groups[:place], moves), place
        return (yield from self._shortened(groups, moves))

    def _rank(self, agent: int) -> tuple[bool, bool, int]:
        """First those who have somewhere to go, and last those who may end anywhere."""
        body = self._bodies[agent]
        return body.targets is None, self._may_stay(agent), -body.size

    def _may_stay(self, agent: int) -> bool:
        body = self._bodies[agent]
        return body.targets is None or body.start in body.targets

    def _culprit(self, group: Members, before: list[Members], moves: Ints) -> Sliced[int]:
        """By bisection, the first of those before it with which it fails. -1 if it fails alone."""
        passes, fails = -1, len(before)
        while fails - passes > 1 and self._nodes_left > 0:
            some = before[: (passes + fails) // 2]
            if (yield from self._fitted(group, some, _moves_of(some, moves))) is None:
                fails = len(some)
            else:
                passes = len(some)
        return passes

    def _shortened(self, groups: list[Members], moves: Ints) -> Sliced[Ints]:
        """A group's search is greedy, so each member then looks for a better way of its own."""
        for agent in (agent for group in groups if len(group) > 1 for agent in group):
            others = [tuple(other for other in range(len(self._bodies)) if other != agent)]
            again = yield from self._fitted((agent,), others, _moves_of(others, moves))
            moves = again if again is not None and len(again) < len(moves) else moves
        return moves

    def _fitted(self, members: Members, before: list[Members], moves: Ints) -> Sliced[Ints | None]:
        """The moves of those before it, with the group's own among them."""
        if all(self._may_stay(agent) and not self._is_met(agent, moves) for agent in members):
            yield self._spend(len(members) * NODES_PER_SEARCH // 10)
            return moves
        if not before and members in self._alone:
            return self._alone[members]
        agents, cells = np.array(members, np.int32), self._cells
        planned = np.array([agent for group in before for agent in group], np.int32)
        traffic = Traffic(self._width, self._sizes, self._starts, planned, moves)
        intervals, group = (
            safe_intervals(traffic, self._sizes[agents], cells),
            self._group(agents, planned),
        )
        yield self._spend(NODES_PER_SEARCH + len(intervals.rows) // CELLS_PER_NODE)
        if (group.distances[np.arange(len(members)), group.starts] == UNREACHED).any():
            return None
        search, most = (
            GroupSearch(group, intervals),
            self._nodes_left // (LATER_SHARE if before else 1),
        )
        while not search.has_ended and search.nodes < most:
            yield self._spend(search.run(SLICE_NODES)) * (2 + len(members) // 2)
        if (own := search.moves()) is None:
            return None
        times, movers, cells_entered = own.T
        moves = np.insert(moves, times, np.column_stack([agents[movers], cells_entered]), axis=0)
        if not before:
            self._alone[members] = moves
        return moves

    def _spend(self, nodes: int) -> int:
        self._nodes_left -= nodes
        return nodes

    def _is_met(self, agent: int, moves: Ints) -> bool:
        """Whether any of these moves ends on its start."""
        body, sizes = self._bodies[agent], self._sizes[moves[:, AGENT]]
        gaps = np.divmod(moves[:, TO], self._width) - np.vstack(divmod(body.start, self._width))
        return bool(((-sizes < gaps) & (gaps < body.size)).all(axis=0).any())

    def _group(self, agents: Ints, planned: Ints) -> Group:
        later = np.setdiff1d(np.arange(len(self._bodies)), np.r_[planned, agents]).tolist()
        return Group(
            self._width,
            self._sizes[agents],
            self._starts[agents],
            np.stack([self._bodies[agent].exits.ravel() for agent in agents]),
            np.stack([self._distances_of(agent) for agent in agents.tolist()]),
            np.stack([self._tolls(size, later) for size in self._sizes[agents].tolist()]),
        )

    def _distances_of(self, agent: int) -> Ints:
        body = self._bodies[agent]
        if body.targets is None:
            return np.zeros(self._cells, np.int32)
        if agent not in self._distances:
            found, queue = np.empty((2, self._cells), np.int32)
            fill_distances(body.exits.ravel(), self._width, body.targets, found, queue)
            self._distances[agent] = found
        return self._distances[agent]

    def _tolls(self, size: int, later: list[int]) -> Bytes:
        """An agent keeps off those who are planned after it, where that is no long way round."""
        tolls = np.zeros((self._height, self._width), np.uint8)
        for other in (self._bodies[agent] for agent in later):
            y, x = divmod(other.start, self._width)
            tolls[max(y - size + 1, 0) : y + other.size, max(x - size + 1, 0) : x + other.size] = (
                TOLL
            )
        return tolls.ravel()


def _moves_of(groups: list[Members], moves: Ints) -> Ints:
    return moves[np.isin(moves[:, AGENT], [agent for group in groups for agent in group])]
