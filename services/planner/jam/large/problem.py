"""Agents of several sizes on a window of the map, and fitting a group into the others' moves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Bools, Bytes, Ints
from sketchpath.services.planner.jam.large.intervals import AGENT, TO, Traffic, safe_intervals
from sketchpath.services.planner.jam.large.search import (
    UNREACHED,
    Group,
    GroupSearch,
    fill_distances,
)
from sketchpath.services.planner.jam.slices import Sliced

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


class Problem:
    """It counts the nodes of its searches off the budget."""

    def __init__(self, bodies: Sequence[Body], budget: int) -> None:
        self.bodies, self.nodes_left = bodies, budget
        self._height, self.width = bodies[0].exits.shape
        self._cells = self._height * self.width
        self.sizes = np.array([body.size for body in bodies], np.int32)
        self.starts = np.array([body.start for body in bodies], np.int32)
        self._distances: dict[int, Ints] = {}
        self._alone: dict[Members, Ints] = {}  # the moves of groups that were planned first

    def rank(self, agent: int) -> tuple[bool, bool, int]:
        """First those who have somewhere to go, and last those who may end anywhere."""
        body = self.bodies[agent]
        return body.targets is None, self.may_stay(agent), -body.size

    def may_stay(self, agent: int) -> bool:
        body = self.bodies[agent]
        return body.targets is None or body.start in body.targets

    def fitted(
        self, members: Members, before: list[Members], moves: Ints, distances: Ints | None = None
    ) -> Sliced[Ints | None]:
        """The moves of those before it, with the group's own among them.

        `distances` take the place of a single member's own.
        """
        if all(self.may_stay(agent) and self.first_meeting(agent, moves) < 0 for agent in members):
            yield self._spend(len(members) * NODES_PER_SEARCH // 10)
            return moves
        if not before and members in self._alone:
            return self._alone[members]
        agents, cells = np.array(members, np.int32), self._cells
        planned = np.array([agent for group in before for agent in group], np.int32)
        traffic = Traffic(self.width, self.sizes, self.starts, planned, moves)
        intervals, group = (
            safe_intervals(traffic, self.sizes[agents], cells),
            self._group(agents, planned),
        )
        group = group if distances is None else group._replace(distances=distances[None])
        yield self._spend(NODES_PER_SEARCH + len(intervals.rows) // CELLS_PER_NODE)
        if (group.distances[np.arange(len(members)), group.starts] == UNREACHED).any():
            return None
        search, most = (
            GroupSearch(group, intervals),
            self.nodes_left // (LATER_SHARE if before else 1),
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
        self.nodes_left -= nodes
        return nodes

    def first_meeting(self, agent: int, moves: Ints) -> int:
        """The first of these moves that ends on its start, or -1."""
        body, sizes = self.bodies[agent], self.sizes[moves[:, AGENT]]
        gaps = np.divmod(moves[:, TO], self.width) - np.vstack(divmod(body.start, self.width))
        meetings = np.flatnonzero(((-sizes < gaps) & (gaps < body.size)).all(axis=0))
        return int(meetings[0]) if len(meetings) else -1

    def _group(self, agents: Ints, planned: Ints) -> Group:
        later = np.setdiff1d(np.arange(len(self.bodies)), np.r_[planned, agents]).astype(np.int32)
        return Group(
            self.width,
            self.sizes[agents],
            self.starts[agents],
            np.stack([self.bodies[agent].exits.ravel() for agent in agents]),
            np.stack([self.distances_of(agent) for agent in agents.tolist()]),
            np.stack([self._tolls(size, later) for size in self.sizes[agents].tolist()]),
        )

    def distances_of(self, agent: int) -> Ints:
        body = self.bodies[agent]
        if body.targets is None:
            return np.zeros(self._cells, np.int32)
        if agent not in self._distances:
            self._distances[agent] = self.distances_to(body, body.targets)
        return self._distances[agent]

    def distances_to(self, body: Body, targets: Ints) -> Ints:
        found, queue = np.empty(self._cells, np.int32), np.empty(self._cells, np.int32)
        fill_distances(body.exits.ravel(), self.width, targets, found, queue)
        return found

    def _tolls(self, size: int, later: Ints) -> Bytes:
        """An agent keeps off those who are planned after it, where that is no long way round."""
        return self.overlaps(size, later, self.starts[later]).astype(np.uint8) * np.uint8(TOLL)

    def overlaps(self, size: int, agents: Ints, cells: Ints, margin: int = 0) -> Bools:
        """By cell, whether one of this size would be within the margin of these agents there."""
        found, back = np.zeros((self._height, self.width), np.bool_), size - 1 + margin
        for cell, on in zip(cells.tolist(), (self.sizes[agents] + margin).tolist(), strict=True):
            y, x = divmod(cell, self.width)
            found[max(y - back, 0) : y + on, max(x - back, 0) : x + on] = True
        return found.ravel()


def moves_of(groups: list[Members], moves: Ints) -> Ints:
    return moves[np.isin(moves[:, AGENT], [agent for group in groups for agent in group])]
