"""Prioritised planning with independence detection (Standley, 2010), over single moves.

Each agent is fitted into the moves of those before it. One that cannot be fitted goes before the
agent that shuts it in. If those two fail in both orders, they are searched as one group. A group
that has no solution even when it is alone proves that there is none at all.
"""

from collections.abc import Sequence

import numpy as np

from sketchpath.protocol.arrays import Ints
from sketchpath.services.planner.jam.large.problem import (
    NODES_PER_SEARCH,
    Body,
    Members,
    Problem,
    moves_of,
)
from sketchpath.services.planner.jam.large.retreats import after_retreat, retreats
from sketchpath.services.planner.jam.slices import Sliced, finish


def order_of_large_moves(bodies: Sequence[Body], budget: int) -> Sliced[Ints | None]:
    """Rows of (agent, cell). None if there is no solution, or none within so many nodes."""
    problem = Problem(bodies, budget)
    groups: list[Members] = [(n,) for n in sorted(range(len(problem.bodies)), key=problem.rank)]
    moves, done = np.empty((0, 2), np.int32), 0
    overtaken: set[frozenset[Members]] = set()
    tried: set[Members] = set()
    while done < len(groups):
        group = groups[done]
        if (more := (yield from problem.fitted(group, groups[:done], moves))) is not None:
            moves, done = more, done + 1
            continue
        for own in retreats(problem, group, groups[:done], moves, tried):
            if (more := (yield from after_retreat(problem, own))) is not None:
                return more
        place = yield from _culprit(problem, group, groups[:done], moves)
        if place < 0 or problem.nodes_left <= 0:
            return None
        if (pair := frozenset((groups.pop(done), groups[place]))) in overtaken:
            group, place = groups.pop(place) + group, 0
        overtaken.add(pair)
        groups.insert(place, group)
        moves, done = moves_of(groups[:place], moves), place
    return (yield from _shortened(problem, groups, moves))


def warm_up() -> None:
    """Compile the kernels, or load them from the cache."""
    body = Body(1, np.array([[1, 4]], np.uint8), 0, np.array([1], np.int32))
    finish(order_of_large_moves([body], 2 * NODES_PER_SEARCH))


def _culprit(problem: Problem, group: Members, before: list[Members], moves: Ints) -> Sliced[int]:
    """By bisection, the first of those before it with which it fails. -1 if it fails alone."""
    passes, fails = -1, len(before)
    while fails - passes > 1 and problem.nodes_left > 0:
        some = before[: (passes + fails) // 2]
        if (yield from problem.fitted(group, some, moves_of(some, moves))) is None:
            fails = len(some)
        else:
            passes = len(some)
    return passes


def _shortened(problem: Problem, groups: list[Members], moves: Ints) -> Sliced[Ints]:
    """A group's search is greedy, so each member then looks for a better way of its own."""
    for agent in (agent for group in groups if len(group) > 1 for agent in group):
        others = [tuple(other for other in range(len(problem.bodies)) if other != agent)]
        again = yield from problem.fitted((agent,), others, moves_of(others, moves))
        moves = again if again is not None and len(again) < len(moves) else moves
    return moves
