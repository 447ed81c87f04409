"""The rules of standard multi-agent pathfinding, in plain Python, apart from any solver."""

from collections.abc import Sequence
from itertools import pairwise

from protocol.arrays import Bools

Point = tuple[int, int]
Placing = Sequence[Point]


class InvalidSolution(ValueError):
    pass


def checked_cost(free: Bools, starts: Placing, goals: Placing, steps: Sequence[Placing]) -> int:
    """The sum of costs. Raises InvalidSolution with the first rule that is broken."""
    if not steps or list(steps[0]) != list(starts):
        raise InvalidSolution("the first step is not the starts")
    if list(steps[-1]) != list(goals):
        raise InvalidSolution("the last step is not the goals")
    rows, columns = free.nonzero()
    open_points = set(zip(columns.tolist(), rows.tolist(), strict=True))
    for number, placing in enumerate(steps):
        if len(placing) != len(starts):
            raise InvalidSolution(f"step {number}: there are {len(placing)} agents")
        if len(set(placing)) != len(placing):
            raise InvalidSolution(f"step {number}: two agents share a cell")
        if not open_points.issuperset(placing):
            raise InvalidSolution(f"step {number}: an agent is in a wall or off the map")
    arrivals = [0] * len(starts)
    for number, (before, after) in enumerate(pairwise(steps), 1):
        moves = set()
        for agent, (source, target) in enumerate(zip(before, after, strict=True)):
            if source == target:
                continue
            if abs(source[0] - target[0]) + abs(source[1] - target[1]) > 1:
                raise InvalidSolution(f"step {number}: agent {agent} jumps")
            if (target, source) in moves:
                raise InvalidSolution(f"step {number}: agent {agent} swaps with another")
            moves.add((source, target))
            arrivals[agent] = number
    return sum(arrivals)
