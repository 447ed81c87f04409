"""Scenes in which every agent has a goal of its own or is idle, and the right ending is known."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import ndimage, sparse

from sketchpath.bench.random_scenes import Cell, RandomScene, random_ground
from sketchpath.protocol.arrays import Bools

KIND_OF_SIZE = {1: None, 2: "cart", 3: "wagon"}
MOST_PLACINGS = 300_000  # of a puzzle that is searched exhaustively
SCRAMBLING_MOVES = 60  # for each agent


@dataclass(frozen=True)
class Puzzle:
    """Starts and goals are top left cells. An agent whose goal is None gets no order."""

    walkable: Bools
    sizes: list[int]
    starts: list[Cell]
    goals: list[Cell | None]

    @property
    def ends(self) -> dict[int, tuple[float, float]]:
        """Where the centres of those with a goal are to be."""
        return {
            agent: (goal[0] + (size - 1) / 2, goal[1] + (size - 1) / 2)
            for agent, (goal, size) in enumerate(zip(self.goals, self.sizes, strict=True))
            if goal
        }

    @property
    def scene(self) -> RandomScene:
        agents = [
            {"id": agent, "at": list(start), "kind": KIND_OF_SIZE[size]}
            for agent, (start, size) in enumerate(zip(self.starts, self.sizes, strict=True))
        ]
        orders = [{"agents": [agent], "goal": list(end)} for agent, end in self.ends.items()]
        return RandomScene(self.walkable, agents, [{"t": 0, "order": each} for each in orders])

    def is_solvable(self) -> bool:
        """From the connected parts of the graph of all placings, joined by single moves."""
        places = [np.argwhere(_fits(self.walkable, size))[:, ::-1] for size in self.sizes]
        indices = np.indices([len(each) for each in places], sparse=True)
        is_valid = np.ones([len(each) for each in places], np.bool_)
        for a, b in combinations(range(len(places)), 2):
            gaps = places[a][indices[a]] - places[b][indices[b]]
            is_valid &= ((gaps >= self.sizes[b]) | (gaps <= -self.sizes[a])).any(axis=-1)
        numbers, edges = np.arange(is_valid.size).reshape(is_valid.shape), []
        for axis, own in enumerate(places):
            neighbours = np.nonzero(np.triu(abs(own[:, None] - own).sum(axis=2) == 1))
            moves = np.array([numbers.take(each, axis).ravel() for each in neighbours])
            edges.append(moves[:, is_valid.ravel()[moves].all(axis=0)])
        pairs = np.hstack(edges)
        graph = sparse.coo_array((np.ones(pairs.shape[1]), tuple(pairs)), (numbers.size,) * 2)
        parts = sparse.csgraph.connected_components(graph)[1].reshape(numbers.shape)
        first, last = (
            tuple(
                own.tolist().index(list(cell)) if cell else slice(None)
                for own, cell in zip(places, cells, strict=True)
            )
            for cells in (self.starts, self.goals)
        )
        return bool(parts[first] in np.ravel(parts[last]))


def puzzle(seed: int) -> Puzzle:
    """Two to four agents of one cell on very little ground."""
    random = np.random.default_rng(seed)
    while not 5 <= (walkable := random_ground(random, 3, 7)).sum() <= 20:
        continue
    free = [(x, y) for y, x in np.argwhere(walkable).tolist()]
    count = int(random.integers(2, 5))
    starts, goals = ([free[i] for i in random.permutation(len(free))[:count]] for _ in range(2))
    return Puzzle(walkable, [1] * count, starts, [*goals])


def mixed_puzzle(seed: int) -> Puzzle:
    """Two to four agents, of which one or more is large. Each could reach its goal if alone."""
    random = np.random.default_rng(seed)
    while True:
        walkable, sizes = _ground_and_sizes(random, 3, 6, int(random.integers(2, 5)))
        if np.prod([_fits(walkable, size).sum() for size in sizes]) > MOST_PLACINGS:
            continue
        if not (starts := _placed(random, walkable, sizes, [None] * len(sizes))):
            continue
        is_idle = random.random(len(sizes)) < 0.25
        goals = _placed(random, walkable, sizes, [*starts], is_idle)
        if goals and not is_idle.all():
            sent = [None if idle else goal for goal, idle in zip(goals, is_idle, strict=True)]
            return Puzzle(walkable, sizes, starts, sent)


def scrambled_puzzle(seed: int) -> Puzzle:
    """Five to twelve agents of all sizes, whose goals are where random moves took them."""
    random = np.random.default_rng(seed)
    while True:
        walkable, sizes = _ground_and_sizes(random, 4, 10, int(random.integers(5, 13)))
        if starts := _placed(random, walkable, sizes, [None] * len(sizes)):
            break
    goals = list(starts)
    for agent in random.integers(len(sizes), size=SCRAMBLING_MOVES * len(sizes)).tolist():
        free = walkable.copy()
        for other in set(range(len(sizes))) - {agent}:
            _cover(free, goals[other], sizes[other])
        goals[agent] = _any(random, _part_of(_fits(free, sizes[agent]), goals[agent]))
    return Puzzle(walkable, sizes, starts, [*goals])


def _ground_and_sizes(
    random: np.random.Generator, least: int, most: int, count: int
) -> tuple[Bools, list[int]]:
    """Passages about as wide as the largest agent, with a few niches."""
    largest = int(random.integers(2, 4))
    walkable = random_ground(random, least, most).repeat(largest, 0).repeat(largest, 1)
    walkable |= ndimage.binary_dilation(walkable) & (
        random.random(walkable.shape) < random.choice([0, 0.1, 0.4])
    )
    sizes = [largest, *random.integers(1, largest + 1, count - 1).tolist()]
    return walkable, random.permutation(sizes).tolist()


def _placed(
    random: np.random.Generator,
    walkable: Bools,
    sizes: list[int],
    origins: list[Cell | None],
    stay: Bools | None = None,
) -> list[Cell]:
    """Apart from each other, each within reach of its origin. Empty if one found no room."""
    stay = np.zeros(len(sizes), np.bool_) if stay is None else stay
    free, cells = walkable.copy(), {}
    for agent in np.lexsort((np.negative(sizes), ~stay)).tolist():
        origin, room = origins[agent], _fits(free, sizes[agent])
        if origin:
            room &= _part_of(_fits(walkable, sizes[agent]), origin)
        if not room.any():
            return []
        cells[agent] = origin if origin and stay[agent] else _any(random, room)
        _cover(free, cells[agent], sizes[agent])
    return [cells[agent] for agent in range(len(sizes))]


def _fits(free: Bools, size: int) -> Bools:
    """By top left cell."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(free, (0, size - 1)), (size, size))
    return np.asarray(windows.all(axis=(2, 3)))


def _part_of(free: Bools, cell: Cell) -> Bools:
    parts = ndimage.label(free)[0]
    return np.asarray(parts == parts[cell[::-1]])


def _cover(free: Bools, cell: Cell, size: int) -> None:
    free[cell[1] : cell[1] + size, cell[0] : cell[0] + size] = False


def _any(random: np.random.Generator, room: Bools) -> Cell:
    y, x = random.choice(np.argwhere(room)).tolist()
    return x, y
