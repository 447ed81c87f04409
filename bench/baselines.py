"""Two earlier ways of moving a group, on a clock of whole steps, for comparison.

Both get the same help as our planner: distinct goals round the stroke's end, far side first.
"""

import numpy as np

from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.values import Kind
from sketchpath.services.common.world.ground import Ground

LONGEST_PAUSE_STEPS = 600
MOST_REPAIRS = 30


def goals_round_end(ground: Ground, route: Ints, count: int) -> list[int]:
    grid, searcher = ground.grid(Kind()), ground.searcher
    goals = searcher.flood(grid, route[-1:], most=count)
    searcher.flood(grid, [route[max(len(route) - 40, 0)]], until=goals)
    ranked: list[int] = goals[np.argsort(-searcher.cost_of(goals), kind="stable")].tolist()
    return ranked


def _way(ground: Ground, source: int, target: int, barred: list[int]) -> list[int]:
    """Without the source; empty if there is none."""
    grid, searcher = ground.grid(Kind()), ground.searcher
    reached = searcher.flood(grid, [source], until=[target], barred=barred, natural=True)
    return searcher.trace(grid, target)[-2::-1].tolist() if reached[-1] == target != source else []


def _nearest_first(ground: Ground, starts: Ints, cell: int) -> list[int]:
    ground.searcher.flood(ground.grid(Kind()), [cell], until=starts)
    ordered: list[int] = starts[np.argsort(ground.searcher.cost_of(starts), kind="stable")].tolist()
    return ordered


def leader_and_pauses(ground: Ground, starts: Ints, route: Ints) -> list[list[int]]:
    """The thesis's method: the agent nearest the stroke follows it, and the others take A* to its
    end and pause where a cell is reserved. Returns each agent's cell at every step."""
    agents, goals = (
        _nearest_first(ground, starts, route[0]),
        goals_round_end(ground, route, len(starts)),
    )
    line = route[np.diff(route, prepend=-1) != 0].tolist()
    reserved: set[tuple[int, int]] = set()
    resting: dict[int, int] = {}
    tracks = []
    for number, (start, goal) in enumerate(zip(agents, goals, strict=True)):
        way = _way(ground, start, goal, [])
        if number == 0:
            way = _way(ground, start, line[0], []) + line[1:] + _way(ground, line[-1], goal, [])
        track = [start]
        for cell in way:
            for _ in range(LONGEST_PAUSE_STEPS):
                if (cell, len(track)) not in reserved:
                    break
                track.append(track[-1])
            if resting.get(cell, np.inf) <= len(track):
                break
            track.append(cell)
        reserved.update((cell, step) for step, cell in enumerate(track))
        resting[track[-1]] = len(track)
        tracks.append(track)
    return tracks


def local_repair(ground: Ground, starts: Ints, route: Ints) -> list[list[int]]:
    """Each takes A* to its goal alone, and searches again round its neighbours when blocked."""
    width, goals = ground.terrain.width, goals_round_end(ground, route, len(starts))
    tracks = [[start] for start in _nearest_first(ground, starts, route[-1])]
    ways = [
        _way(ground, track[0], goal, [])[::-1] for track, goal in zip(tracks, goals, strict=True)
    ]
    occupied, repairs = {track[0] for track in tracks}, [0] * len(tracks)
    around = [dy * width + dx for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dx or dy]
    active = True
    while active:
        active = False
        for number, track in enumerate(tracks):
            here = track[-1]
            if ways[number] and ways[number][-1] in occupied and repairs[number] < MOST_REPAIRS:
                near = [here + offset for offset in around if here + offset in occupied]
                ways[number] = _way(ground, here, goals[number], near)[::-1] or ways[number]
                repairs[number], active = repairs[number] + 1, True
            if ways[number] and ways[number][-1] not in occupied:
                occupied.remove(here)
                occupied.add(here := ways[number].pop())
                active = True
            track.append(here)
    return tracks


def collisions(tracks: list[list[int]]) -> int:
    """How many agents ever share a cell with another."""
    steps = max(map(len, tracks))
    cells = np.array([track + track[-1:] * (steps - len(track)) for track in tracks], np.int64)
    codes = cells * steps + np.arange(steps)
    _, where, counts = np.unique(codes, return_inverse=True, return_counts=True)
    return int((counts[where.reshape(codes.shape)] > 1).any(axis=1).sum())
