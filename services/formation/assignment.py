"""Who takes which place: the least sum of squared distances, which keeps paths from crossing.

Moving or scaling either set does not change the best answer, so both are first laid on each
other; that makes the solver several times faster. Large sets start from a sort and are then solved
exactly in overlapping blocks.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from sketchpath.protocol.arrays import Floats, Longs

MOST_EXACT = 1000
BLOCK = 160
ROUNDS = 18
GOLDEN_ANGLE = 2.399963
NO_WISH = -1
WISH_COST = 1000.0  # more than any distance between sets of size 1


def assign(
    agents: Floats, places: Floats, wishes: Longs | None = None, roles: Longs | None = None
) -> Longs:
    """The place of each agent. As many as can get a place of the role that they wish for."""
    nobody = np.full(len(agents), NO_WISH)
    problem = _Problem(
        _normalised(agents),
        _normalised(places),
        nobody if wishes is None else wishes,
        nobody if roles is None else roles,
    )
    everyone = np.arange(len(agents))
    if len(agents) <= MOST_EXACT:
        return problem.solve(everyone, everyone)
    chosen = np.empty_like(everyone)
    chosen[np.concatenate(_blocks(problem.agents, 1))] = np.concatenate(_blocks(problem.places, 1))
    chance = np.random.default_rng(0)
    for number in range(ROUNDS):
        for block in _partition(problem, chosen, number, chance):
            chosen[block] = problem.solve(block, chosen[block])
    return chosen


@dataclass(frozen=True)
class _Problem:
    agents: Floats
    places: Floats
    wishes: Longs
    roles: Longs

    def solve(self, agents: Longs, places: Longs) -> Longs:
        costs = cdist(
            _normalised(self.agents[agents]), _normalised(self.places[places]), "sqeuclidean"
        )
        if ((wishes := self.wishes[agents, None]) != NO_WISH).any():
            costs += WISH_COST * ((wishes != NO_WISH) & (wishes != self.roles[places]))
        return np.asarray(places[linear_sum_assignment(costs)[1]])


def _partition(
    problem: _Problem, chosen: Longs, number: int, chance: np.random.Generator
) -> list[Longs]:
    """Scattered blocks mend the flow as a whole, and compact ones its detail."""
    if number % 3 == 0 and number < ROUNDS - 3:
        return np.array_split(chance.permutation(len(chosen)), len(chosen) // BLOCK)
    cos, sin = np.cos(number * GOLDEN_ANGLE), np.sin(number * GOLDEN_ANGLE)
    points = problem.places[chosen] if number % 2 else problem.agents
    return _blocks(points @ [[cos, -sin], [sin, cos]], BLOCK, chance.uniform(0.35, 0.65))


def _blocks(points: Floats, most: int, share: float = 0.5) -> list[Longs]:
    """Cut along each axis in turn, until no block has more than `most` points."""
    found, waiting = [], [(np.arange(len(points)), 0)]
    while waiting:
        block, axis = waiting.pop()
        if len(block) <= most:
            found.append(block)
        else:
            block = block[np.argsort(points[block, axis], kind="stable")]
            cut = int(len(block) * share)
            waiting += [(block[:cut], 1 - axis), (block[cut:], 1 - axis)]
    return found


def _normalised(points: Floats) -> Floats:
    centred = points - points.mean(axis=0)
    return np.asarray(centred / max(float(np.sqrt((centred**2).sum(axis=1).mean())), 1e-9))
