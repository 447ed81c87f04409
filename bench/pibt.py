"""Plain PIBT on lifelong tasks, as a baseline: four directions, unit steps, and no gaps."""

import sys

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from sketchpath.protocol.arrays import Bools


def lifelong_tasks(walkable: Bools, count: int, steps: int) -> int:
    """How many goals are reached, if each agent gets a new random one on arriving."""
    free = [(x, y) for y, x in np.argwhere(walkable).tolist()]
    number_of = {cell: number for number, cell in enumerate(free)}
    beside = [
        [number_of[c] for c in ((x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1)) if c in number_of]
        for x, y in free
    ]
    edges = np.array([(cell, other) for cell, others in enumerate(beside) for other in others]).T
    graph = coo_array((np.ones(edges.shape[1]), tuple(edges)), (len(free),) * 2).tocsr()
    random, done = np.random.default_rng(count), 0
    at = random.permutation(len(free))[:count].tolist()
    fields = list(dijkstra(graph, indices=random.integers(len(free), size=count), unweighted=True))
    priorities = random.random(count)
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 2 * count + 100))

    def choose(agent: int, pusher: int | None) -> bool:
        cells = [*beside[at[agent]], at[agent]]
        for cell in sorted(cells, key=lambda cell: fields[agent][cell] + random.random()):
            if cell in claimed or (pusher is not None and cell == at[pusher]):
                continue
            going[agent], other = cell, standing.get(cell)
            claimed.add(cell)
            if other is None or other in going or choose(other, agent):
                return True
        going[agent] = at[agent]
        claimed.add(at[agent])
        return False

    for _ in range(steps):
        going, claimed = dict[int, int](), set[int]()
        standing = {cell: agent for agent, cell in enumerate(at)}
        for agent in np.argsort(-priorities).tolist():
            if agent not in going:
                choose(agent, None)
        at, priorities = [going[agent] for agent in range(count)], priorities + 1
        for agent in range(count):
            if fields[agent][at[agent]] == 0:
                fields[agent] = dijkstra(graph, indices=random.integers(len(free)), unweighted=True)
                done, priorities[agent] = done + 1, priorities[agent] % 1
    return done
