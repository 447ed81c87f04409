"""Random props on random hills, with humanoids sent or steered among them."""

import numpy as np

from sketchpath.bench.avatar_walks import HEIGHT, WIDTH, random_props
from sketchpath.services.common.humanoid.kinematics import Bodies
from sketchpath.services.common.humanoid.skeleton import LEAST, MOST
from tests.support.rig import Rig, open_ground, terrain_of

DIRECTIONS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])


def humanoids(cells, **kind):
    agents = [{"id": n, "at": list(cell), "kind": "h"} for n, cell in enumerate(cells, 1)]
    return {"agents": agents, "kinds": {"h": {"body": "humanoid", **kind}}}


def random_bodies(chance, count):
    """At the origin, in any pose that the joints allow."""
    keys = chance.uniform(LEAST.clip(-np.pi), MOST.clip(max=np.pi), (count, len(MOST)))
    phases, courses = chance.uniform(0, 2 * np.pi, (2, count))
    return Bodies(np.arange(count), np.zeros((count, 3)), keys, phases, courses)


def random_rig(seed, steered, crowd=4, props=10, **more):
    chance = np.random.default_rng(seed)
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    hills = chance.uniform(0, 0.6) * np.sin(x / 2.5 + chance.uniform(0, 6)) * np.cos(y / 3)
    speed = float(chance.choice([1.4, 4, 4, chance.uniform(0.5, 9)]))
    if steered:
        cells, script = [(4, HEIGHT // 2)], _steering(chance, speed)
    else:
        cells = [(1 + n // 6, 1 + 2 * (n % 6)) for n in range(crowd)]
        script = _orders(chance, speed)
    terrain = terrain_of(open_ground(WIDTH, HEIGHT), hills)
    more |= humanoids(cells, speed=speed)
    return Rig(terrain, script=script, props=random_props(chance, props), seed=seed, **more)


def _orders(chance, speed):
    """Across, stopped among the props, sent back, and across again."""
    far, near = ([x, int(chance.integers(2, HEIGHT - 2))] for x in (WIDTH - 3, 2))
    times = np.cumsum(chance.uniform((7, 0, 1), (12, 2, 4)) / speed).round(2).tolist()
    return [
        {"t": 0, "order": {"agents": "all", "goal": far}},
        {"t": times[0], "stop": "all"},
        {"t": times[1], "order": {"agents": "all", "goal": near}},
        {"t": times[2], "order": {"agents": "all", "goal": far}},
    ]


def _steering(chance, speed):
    """A cell or two at a time, with turns, pauses and stretches backwards."""
    here, direction, seconds, script = np.array([4, HEIGHT // 2]), 0, 0.0, []
    for _ in range(14):
        backwards = bool(chance.random() < 0.2)
        direction = (direction + chance.choice([0, 0, 0, 1, -1, 2, -2])) % 8
        if not (4 <= here[0] < WIDTH - 4 and 3 <= here[1] < HEIGHT - 3):
            direction = int((DIRECTIONS @ ((WIDTH / 2, HEIGHT / 2) - here)).argmax())
        step = DIRECTIONS[direction] * (-1 if backwards else 1)
        cells = (here + step * np.arange(1, chance.integers(2, 4))[:, None]).clip(
            0, (WIDTH - 1, HEIGHT - 1)
        )
        steer = {"agent": 1, "cells": cells.tolist(), "backwards": backwards}
        script.append({"t": round(seconds, 2), "steer": steer})
        here, seconds = cells[-1], seconds + len(cells) / speed * chance.uniform(0.9, 1.8)
    return script
