"""A short cut for one agent that many must pass: it backs away, and comes again.

Where one other can then pass it, any number can. That spares a search of them all together.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sketchpath.protocol.arrays import Ints
from sketchpath.services.common.world.grid import DX, DY, STRAIGHT_DIRECTIONS
from sketchpath.services.planner.jam.large.intervals import AGENT, TO
from sketchpath.services.planner.jam.large.problem import (
    LATER_SHARE,
    Body,
    Members,
    Problem,
    moves_of,
)
from sketchpath.services.planner.jam.large.search import UNREACHED
from sketchpath.services.planner.jam.slices import Sliced


def retreats(
    problem: Problem, failed: Members, before: list[Members], moves: Ints, tried: set[Members]
) -> Iterator[Ints]:
    """Such moves for the first in rank, since a group has failed. Each is given only once."""
    if not before or any(problem.bodies[agent].targets is not None for agent in failed):
        return
    leader = min(before[0], key=problem.rank)
    if len(before) > 2 and () not in tried and not problem.may_stay(leader):
        tried.add(())
        if len(own := _by_way_of_room(problem, leader)):
            yield own
    if len(before[0]) > 1 and before[0] not in tried:
        tried.add(before[0])
        if len(own := moves_of([(leader,)], moves)):
            yield own


def _by_way_of_room(problem: Problem, agent: int) -> Ints:
    """Back to the nearest place where all could walk round it, and from there to its target."""
    body, onward = problem.bodies[agent], problem.distances_of(agent)
    back, reach = problem.distances_to(body, problem.starts[agent, None]), int(problem.sizes.max())
    around = sliding_window_view(np.pad(body.exits > 0, reach), (2 * reach + 1,) * 2)
    is_roomy = around.all(axis=(2, 3)).ravel() & (onward > onward[body.start])
    if not len(cells := np.flatnonzero(is_roomy & (back < UNREACHED))):
        return np.empty((0, 2), np.int32)
    turn = int(cells[back[cells].argmin()])
    way = _downhill(problem, body, turn, back)[-2::-1] + _downhill(problem, body, turn, onward)[1:]
    return np.array([(agent, cell) for cell in way], np.int32)


def _downhill(problem: Problem, body: Body, cell: int, distances: Ints) -> list[int]:
    way, exits = [cell], body.exits.ravel()
    steps = (DY * problem.width + DX)[:STRAIGHT_DIRECTIONS].tolist()
    while distances[cell]:
        beside = [cell + step for bit, step in enumerate(steps) if exits[cell] >> bit & 1]
        way.append(cell := min(beside, key=distances.item))
    return way


def after_retreat(problem: Problem, own: Ints) -> Sliced[Ints | None]:
    """All others, each by itself, fitted into these moves of one agent."""
    leader, moves = int(own[0, AGENT]), own
    others = [
        agent for agent in sorted(range(len(problem.bodies)), key=problem.rank) if agent != leader
    ]
    others.sort(key=lambda agent: problem.first_meeting(agent, own) % (len(own) + 1))
    done, least = 0, problem.nodes_left - problem.nodes_left // LATER_SHARE
    while done < len(others) and problem.nodes_left > least:
        single, before = (others[done],), [(leader, *others[:done])]
        more = yield from problem.fitted(single, before, moves, _clear_of(problem, own, *single))
        if more is None:
            more = yield from problem.fitted(single, before, moves)
        if more is not None:
            moves, done = more, done + 1
        elif done:
            others.insert(0, others.pop(done))
            moves, done = own, 0
        else:
            break
    return moves if done == len(others) else None


def _clear_of(problem: Problem, moves: Ints, agent: int) -> Ints | None:
    """Distances to where it leaves an aisle beside these moves, for those who come after it."""
    if (body := problem.bodies[agent]).targets is not None:
        return None
    is_near = problem.overlaps(body.size, moves[:, AGENT], moves[:, TO], margin=1)
    return problem.distances_to(body, np.flatnonzero(~is_near).astype(np.int32))
