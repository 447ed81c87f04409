"""LaCAM: a complete depth-first search over placings of all agents (Okumura, 2023).

PIBT proposes the successor of a placing. Each time the search returns to a placing it dictates
the moves of its most urgent agents in a new way, first of one agent, then of two, and so on, so
that in the end every successor is tried.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.services.common.jit.kernels import entry, kernel
from sketchpath.services.planner.jam.chance import scramble, shuffle
from sketchpath.services.planner.jam.crowd import (
    Goals,
    JamAgents,
    claim,
    may_claim,
    new_crowd,
    place,
    satisfies,
)
from sketchpath.services.planner.jam.graph import JamGraph
from sketchpath.services.planner.jam.pibt import PibtScratch, new_scratch, step

SOLVED, IMPOSSIBLE, UNFINISHED, FULL = range(4)  # how a run ends
PARENT, VISITS, HASH, SAME_BUCKET, BUCKET = range(5)  # columns of `links`
COUNT, CURRENT, NEWEST_OPEN, WORK = range(4)  # slots of `marks`
NO_NODE, CLOSED = -1, -1

FIRST_NODES = 256
MEMORY_BYTES = 2**29
PATIENCE = 16  # steps of the first attempt, per agent and per step of the longest trip
ENDLESS = 2**60


class Tree(NamedTuple):
    """A node is a placing. Row k of `links` also holds the head of hash bucket k."""

    placings: Ints  # [node, agent] -> cell
    orders: Ints  # [node, rank] -> agent: `urgency` as it was when the node was made
    urgency: Ints  # rank -> agent, the longest unsatisfied first
    links: Longs
    marks: Longs


class JamSearch:
    """A search that runs in slices of work, counted in agent-steps.

    An unlucky attempt can wander for far longer than a fresh one takes, so the search starts again
    now and then. Each attempt may last longer than the one before, which keeps it complete.
    """

    def __init__(
        self, graph: JamGraph, goals: Goals, starts: Ints, seed: int, rotations: bool
    ) -> None:
        self._crowd = new_crowd(graph, goals, seed, rotations)
        self._scratch = new_scratch(len(starts), len(graph.degrees))
        self._random = np.random.default_rng(seed % 2**63)
        self._tree = _new_tree(FIRST_NODES, len(starts))
        self._tree.placings[0] = starts
        self._patience = len(starts) * PATIENCE * (int(goals.trips.max()) + len(starts))
        self._start_attempt(np.argsort(-goals.trips, kind="stable"))

    @property
    def work(self) -> int:
        return int(self._tree.marks[WORK])

    def run(self, work: int) -> int:
        """Go on for `work` more: SOLVED, IMPOSSIBLE or UNFINISHED."""
        until = self.work + work
        while True:
            outcome = _search(self._crowd, self._scratch, self._tree, min(until, self._give_up))
            if outcome in (SOLVED, IMPOSSIBLE) or self.work >= until:
                return UNFINISHED if outcome == FULL else outcome
            if outcome == UNFINISHED or not self._grow():
                self._patience = min(self._patience * 3 // 2, ENDLESS)
                self._start_attempt(self._random.permutation(len(self._crowd.here)))

    def placings(self) -> Ints:
        """[step, agent] -> cell, from the starts to the placing that the search has reached."""
        nodes = [int(self._tree.marks[CURRENT])]
        while nodes[-1] != 0:
            nodes.append(int(self._tree.links[nodes[-1], PARENT]))
        return self._tree.placings[nodes[::-1]]

    def _start_attempt(self, order: Longs) -> None:
        self._tree.orders[0] = self._tree.urgency[:] = order
        self._tree.links[0, PARENT], self._tree.links[0, VISITS] = NO_NODE, 0
        self._tree.marks[[COUNT, CURRENT, NEWEST_OPEN]] = 1, 0, 0
        self._give_up = self.work + self._patience
        _index(self._tree)

    def _grow(self) -> bool:
        old = self._tree
        if 2 * sum(array.nbytes for array in old) > MEMORY_BYTES:
            return False
        nodes, agents = old.placings.shape
        self._tree = _new_tree(2 * nodes, agents)
        self._tree.placings[:nodes], self._tree.orders[:nodes] = old.placings, old.orders
        self._tree.links[:nodes], self._tree.marks[:] = old.links, old.marks
        self._tree.urgency[:] = old.urgency
        _index(self._tree)
        return True


def _new_tree(nodes: int, agents: int) -> Tree:
    return Tree(
        np.empty((nodes, agents), np.int32),
        np.empty((nodes, agents), np.int32),
        np.empty(agents, np.int32),
        np.empty((nodes, BUCKET + 1), np.int64),
        np.zeros(WORK + 1, np.int64),
    )


@entry
def _index(tree: Tree) -> None:
    for bucket in range(len(tree.links)):
        tree.links[bucket, BUCKET] = NO_NODE
    for node in range(tree.marks[COUNT]):
        tree.links[node, HASH] = _hash(tree.placings[node])
        _file(tree, node)


@entry
def _search(crowd: JamAgents, scratch: PibtScratch, tree: Tree, until_work: int) -> int:
    marks = tree.marks
    while True:
        node = marks[CURRENT]
        if _all_satisfied(crowd.goals, tree.placings[node]):
            return SOLVED
        if marks[WORK] >= until_work:
            return UNFINISHED
        if marks[COUNT] == len(tree.links):
            return FULL
        marks[WORK] += len(crowd.here)
        place(crowd, tree.placings[node])
        if _dictate(crowd, tree, node) and step(crowd, scratch, tree.urgency):
            marks[CURRENT] = _successor(crowd, tree, node)
        if tree.links[marks[CURRENT], VISITS] == CLOSED and not _backtrack(tree):
            return IMPOSSIBLE


@kernel
def _all_satisfied(goals: Goals, cells: Ints) -> bool:
    agent = 0
    while agent < len(cells) and satisfies(goals, agent, cells[agent] + 0):
        agent += 1
    return agent == len(cells)


@kernel
def _dictate(crowd: JamAgents, tree: Tree, node: int) -> bool:
    """Claim the moves of this visit to the node; False if they clash, or none are left.

    The count of visits, read as a bijective numeral with a digit per agent, names the moves. That
    runs through all shorter dictations before longer ones, with no tree of them to store.
    """
    numeral, fits = tree.links[node, VISITS], True
    tree.links[node, VISITS] += 1
    for rank in range(len(crowd.here)):
        if numeral == 0:
            break
        agent = tree.orders[node, rank] + 0
        here = crowd.here[agent]
        sides = crowd.graph.degrees[here]
        numeral -= 1
        side = (numeral + (scramble(node + agent) >> 32)) % (sides + 1)
        numeral //= sides + 1
        cell = here if side == sides else crowd.graph.neighbours[here, side] + 0
        fits = fits and may_claim(crowd, agent, cell)
        if fits:
            claim(crowd, agent, cell)
    if numeral > 0:
        tree.links[node, VISITS] = CLOSED
    return bool(fits and numeral == 0)


@kernel
def _successor(crowd: JamAgents, tree: Tree, parent: int) -> int:
    """The node to go on from, now that every agent has a claim."""
    node: int = tree.marks[COUNT]
    for agent in range(len(crowd.here)):
        tree.placings[node, agent] = crowd.bound_for[agent]
    tree.links[node, HASH] = _hash(tree.placings[node])
    _demote_satisfied(crowd, tree.urgency, tree.orders[node])
    known = _twin(tree, node)
    if known != NO_NODE:
        # The crowd is going in circles, and with the same priorities it would go on doing so.
        shuffle(crowd.chance, tree.urgency)
        return known
    tree.links[node, PARENT], tree.links[node, VISITS] = parent, 0
    tree.marks[COUNT], tree.marks[NEWEST_OPEN] = node + 1, node
    _file(tree, node)
    return node


@kernel
def _demote_satisfied(crowd: JamAgents, urgency: Ints, after: Ints) -> None:
    """Move the satisfied to the back of `urgency`, and leave a copy in `after`."""
    front, back = 0, len(urgency) - 1
    for rank in range(len(urgency)):
        agent = urgency[rank] + 0
        if satisfies(crowd.goals, agent, crowd.bound_for[agent]):
            after[back] = agent
            back -= 1
        else:
            after[front] = agent
            front += 1
    for rank in range(len(urgency)):
        urgency[rank] = after[rank]


@kernel
def _backtrack(tree: Tree) -> bool:
    node = tree.marks[NEWEST_OPEN]
    while node >= 0 and tree.links[node, VISITS] == CLOSED:
        node -= 1
    tree.marks[CURRENT] = tree.marks[NEWEST_OPEN] = max(node, 0)
    return bool(node >= 0)


@kernel
def _hash(cells: Ints) -> int:
    total = 0
    for agent in range(len(cells)):
        total ^= scramble((agent << 32) + cells[agent])
    return total


@kernel
def _file(tree: Tree, node: int) -> None:
    bucket = tree.links[node, HASH] % len(tree.links)
    tree.links[node, SAME_BUCKET], tree.links[bucket, BUCKET] = tree.links[bucket, BUCKET], node


@kernel
def _twin(tree: Tree, node: int) -> int:
    """The filed node with the same placing, or NO_NODE."""
    other: int = tree.links[tree.links[node, HASH] % len(tree.links), BUCKET]
    agents = tree.placings.shape[1]
    while other != NO_NODE:
        agent = 0 if tree.links[other, HASH] == tree.links[node, HASH] else agents + 1
        while agent < agents and tree.placings[other, agent] == tree.placings[node, agent]:
            agent += 1
        if agent == agents:
            break
        other = tree.links[other, SAME_BUCKET]
    return other
