"""Behaviours, scouts, humanoids, formations and a changing world, in one random scene."""

from typing import get_args

import numpy as np
import pytest

from sketchpath.bench.avatar_judge import judge, shown
from sketchpath.protocol.props import Shape
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Navigation
from tests.support.rig import Rig

WIDTH, HEIGHT, AGENTS = 30, 22, 30


def behaviour(kind, name, target, **action):
    percepts = [{"target": target, "radius": 8}] if target else []
    stages = [{"alternatives": [{"percepts": percepts, "action": action}]}]
    return {"kind": kind, "name": name, "threshold": 10, "stages": stages}


BEHAVIOURS = [
    behaviour("pigeon", "flee", "dog", animation="fly", steering="flight"),
    behaviour("dog", "hunt", "pigeon", animation="run", steering="pursuit", influence="destroy"),
    behaviour("person", "roam", "", animation="walk", steering="wander"),
]


def random_prop(random):
    """In the right half; agents start in the left."""
    x, y, turn, height, length = random.uniform((14, 0, 0, 1, 0.6), (28, 21, 180, 2, 3)).tolist()
    shape = str(random.choice(get_args(Shape)))
    return {"shape": shape, "at": [x, y], "turn": turn, "height": height, "length": length}


def random_steps(random):
    here, there = random.integers(0, (WIDTH, HEIGHT), (2, 2)).tolist()
    some = np.unique(random.integers(1, AGENTS + 1, random.integers(1, 15))).tolist()
    choices = [
        [{"order": {"agents": some, "goal": here}}],
        [{"order": {"agents": some, "path": [here, there]}}],
        [{"select": some}, {"stroke": [here, there], "mode": "line"}],
        [{"steer": {"agent": some[0], "cells": [here], "backwards": len(some) > 7}}],
        [{"stop": some}],
        [{"place": [random_prop(random)]}],
        [{"unplace": some[:1]}],
        [{"block": [here, there]}],
        [{"fence": {"line": [here, [here[0], here[1] + 4]]}}],
        [{"behaviours": BEHAVIOURS[: random.integers(4)]}],
        [{"undo": True}],
        [{"redo": True}],
    ]
    return choices[random.integers(len(choices))]


def random_rig(seed, **more):
    random = np.random.default_rng(seed)
    ground = random.random((HEIGHT, WIDTH)) > 0.1
    kinds = {
        "person": {"body": "humanoid", "speed": float(random.choice([1.4, 4]))},
        "ranger": {"body": "humanoid", "navigation": "explore"},
        "scout": {"navigation": str(random.choice(get_args(Navigation)))},
        "pigeon": {"body": "pigeon"},
        "dog": {"body": "dog", "speed": 6},
        "bird": {"moves": "fly"},
    }
    cells = random.permutation(np.argwhere(ground[:, :10].T))[:AGENTS].tolist()
    names = random.choice(list(kinds), AGENTS).tolist()
    agents = [{"id": n + 1, "at": at, "kind": names[n]} for n, at in enumerate(cells)]
    times = np.sort(random.uniform(0, 15, 20)).tolist()
    script = [{"t": t, **step} for t in times for step in random_steps(random)]
    props = [random_prop(random) for _ in range(10)]
    return Rig(ground, agents, script, kinds=kinds, props=props, behaviours=BEHAVIOURS, **more)


def late_or_lost(seed):
    random = np.random.default_rng(seed)
    return lambda _, role: (
        [random.uniform(0, 0.3)] * (random.random() > 0.05) if role == "avatar" else [0]
    )


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "clock"), [(0, "stepped"), (4, "live")])
def test_nobody_collides_no_pose_touches_and_a_replica_agrees(seed, clock):
    rig = random_rig(seed, clock=clock, until=25, network=late_or_lost(seed))
    outcome = rig.run(0.025)
    assert outcome.agents("arrived")
    replica = State(rig.start.snapshot)
    for entry in rig.journal:
        replica.apply(entry)
    assert replica.digest() == rig.world.digest()
    gaps = judge(shown(rig.start.snapshot, rig.journal, 1))
    assert 0 < gaps.props < 0.5
    assert gaps.own > 0
