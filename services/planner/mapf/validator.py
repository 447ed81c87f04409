"""The rules of standard multi-agent pathfinding, in plain Python, apart from any solver."""

from collections.abc import Sequence
from itertools import pairwise

from sketchpath.protocol.arrays import Bools

Point = tuple[int, int]
Placing = Sequence[Point]


class InvalidSolution(ValueError):
    pass


def checked_cost(free: Bools, starts: Placing, goals: Placing, steps: Sequence[Placing]) -> int:
    """The sum of costs. Raises InvalidSolution with the first rule that is broken."""
    if not steps or list(steps[0]) != list(starts):
        raise InvalidSolution(f"the first step is not the starts{_astray(steps[:1], starts)}")
    if list(steps[-1]) != list(goals):
        raise InvalidSolution(f"the last step is not the goals{_astray(steps[-1:], goals)}")
    rows, columns = free.nonzero()
    open_points = set(zip(columns.tolist(), rows.tolist(), strict=True))
    for number, placing in enumerate(steps):
        if len(placing) != len(starts):
            raise InvalidSolution(f"step {number}: there are {len(placing)} agents")
        if len(set(placing)) != len(placing):
            last = {point: agent for agent, point in enumerate(placing)}
            agent, point = next((a, p) for a, p in enumerate(placing) if last[p] != a)
            raise InvalidSolution(
                f"step {number}: agents {agent} and {last[point]} share a cell, {point}"
            )
        if not open_points.issuperset(placing):
            agent, point = next((a, p) for a, p in enumerate(placing) if p not in open_points)
            raise InvalidSolution(
                f"step {number}: agent {agent} is in a wall or off the map, at {point}"
            )
    arrivals = [0] * len(starts)
    for number, (before, after) in enumerate(pairwise(steps), 1):
        moves = set()
        for agent, (source, target) in enumerate(zip(before, after, strict=True)):
            if source == target:
                continue
            if abs(source[0] - target[0]) + abs(source[1] - target[1]) > 1:
                raise InvalidSolution(
                    f"step {number}: agent {agent} jumps from {source} to {target}"
                )
            if (target, source) in moves:
                other = list(before).index(target)
                raise InvalidSolution(f"step {number}: agent {agent} swaps with agent {other}")
            moves.add((source, target))
            arrivals[agent] = number
    return sum(arrivals)


def _astray(steps: Sequence[Placing], wanted: Placing) -> str:
    for placing in steps:
        for agent, (point, place) in enumerate(zip(placing, wanted, strict=False)):
            if point != place:
                return f": agent {agent} is at {point}, not {place}"
    return ""
