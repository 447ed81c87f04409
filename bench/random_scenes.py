"""Small random scenes with agents of all sizes, every kind of order, and changes to the ground."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sketchpath.protocol.arrays import Bools

KINDS: dict[str, dict[str, float]] = {
    "slow": {"speed": 1.3},
    "fast": {"speed": 11},
    "cart": {"speed": 2, "size": 2},
    "wagon": {"speed": 5, "size": 3},
}
Json = dict[str, Any]
Cell = tuple[int, int]


@dataclass(frozen=True)
class RandomScene:
    walkable: Bools
    agents: list[Json]
    script: list[Json]

    def saved(self, folder: Path) -> Path:
        height, width = self.walkable.shape
        rows = "\n".join("".join(row) for row in np.where(self.walkable, ".", "@"))
        head = f"type octile\nheight {height}\nwidth {width}\nmap\n"
        (folder / "random.map").write_text(head + rows, "utf-8")
        scene = {"map": "random.map", "kinds": KINDS, "agents": self.agents, "script": self.script}
        (path := folder / "random.json").write_text(json.dumps(scene), "utf-8")
        return path


def random_ground(random: np.random.Generator, least: int, most: int) -> Bools:
    """Open, strewn with rocks, divided by walls, or a maze with a few loops."""
    width, height = random.integers(least, most, 2).tolist()
    if random.random() < 0.3:
        walkable, trail = np.zeros((height, width), np.bool_), [(0, 0)]
        walkable[0, 0] = True
        while trail:
            x, y = trail[-1]
            ways = [(x + dx, y + dy) for dx, dy in ((2, 0), (0, 2), (-2, 0), (0, -2))]
            ways = [
                (u, v) for u, v in ways if 0 <= u < width and 0 <= v < height and not walkable[v, u]
            ]
            if not ways:
                trail.pop()
                continue
            u, v = ways[random.integers(len(ways))]
            walkable[v, u] = walkable[(y + v) // 2, (x + u) // 2] = True
            trail.append((u, v))
        return np.asarray(walkable | (random.random(walkable.shape) < random.choice([0, 0.1])))
    walkable = random.random((height, width)) > random.choice([0, 0.08, 0.25])
    for x in random.integers(width, size=random.integers(3)):
        walkable[:, x] = random.random(height) < 0.2
    walkable[0, 0] = True
    return np.asarray(walkable)


def mixed_scene(seed: int, most_side: int = 20, most_agents: int = 24) -> RandomScene:
    """Agents of all sizes and speeds, every kind of order, and changes to the ground."""
    random = np.random.default_rng(seed)
    walkable = random_ground(random, 5, most_side)
    agents, free, (height, width) = [{"id": 0, "at": [0, 0]}], walkable.copy(), walkable.shape
    free[0, 0] = False
    for number in range(1, random.integers(2, most_agents)):
        kind = [None, *KINDS][random.choice(5, p=[0.6, 0.12, 0.12, 0.11, 0.05])]
        size = int(KINDS[kind].get("size", 1)) if kind else 1
        x, y = random.integers([width - size + 1, height - size + 1]).tolist()
        if free[y : y + size, x : x + size].all():
            free[y : y + size, x : x + size] = False
            agents.append({"id": number, "at": [x, y], "kind": kind})
    times = np.sort(random.uniform(0, 12, random.integers(2, 12))).round(2).tolist()
    ids = [agent["id"] for agent in agents]
    script = [{"t": t} | _random_step(random, ids, (width, height)) for t in times]
    return RandomScene(walkable, agents, script)


def _random_step(random: np.random.Generator, ids: list[Any], size: Cell) -> Json:
    def points(count: int | np.integer[Any]) -> list[list[float]]:
        found: list[list[float]] = (
            random.uniform(0, np.subtract(size, 1), (count, 2)).round(1).tolist()
        )
        return found

    some = [agent for agent in ids if random.random() < 0.5] or ids[:1]
    cells = np.rint(points(random.integers(1, 12))).astype(int).tolist()
    turns = np.exp(1j * np.linspace(0, 2 * np.pi, 48)) * random.uniform(1, 6) + complex(
        *points(1)[0]
    )
    loop = np.column_stack([turns.real, turns.imag]).tolist()
    places = np.unique(np.rint(points(len(some))).astype(int), axis=0).tolist()
    others = [agent for agent in ids if agent not in some]
    staging = [
        {"stagger": 2, "speed_variation": 0.3},
        {"keep_spread": True, "keep_together": True},
        {"patrol": True},
    ]
    steps: list[tuple[float, Json]] = [
        (5, {"order": {"agents": some, "path": points(random.integers(2, 6))}}),
        (3, {"order": {"agents": some, "path": points(2)}, "staging": staging[random.integers(3)]}),
        (2, {"order": {"agents": some, "goal": points(1)[0]}}),
        (3, {"order": [{"agents": [agent], "goal": points(1)[0]} for agent in some]}),
        (1.5, {"order": {"agents": some, "area": loop}}),
        (1.5, {"order": {"agents": some, "cells": cells}}),
        (
            1.5,
            {
                "order": {
                    "agents": some[: len(places)],
                    "places": [[a, *p, 0] for a, p in zip(some, places, strict=False)],
                }
            },
        ),
        (1.5 * bool(others), {"order": {"agents": some, "follow": others[0] if others else 0}}),
        (1, {"fence": {"loop": loop} if random.random() < 0.5 else {"line": points(2)}}),
        (3, {"block": cells}),
        (1, {"unblock": cells}),
        (1, {"stop": some}),
        (1, {"remove": some[:2]}),
        (1.5, {"undo": True}),
        (0.5, {"redo": True}),
    ]
    weights = np.array([weight for weight, _ in steps])
    return steps[random.choice(len(steps), p=weights / weights.sum())][1]
