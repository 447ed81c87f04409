"""The checks that judge every run find what they are there to find."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest

from sketchpath.protocol.values import TICKS_PER_SECOND
from tests.support.checks import Outcome, closest_approach, passes_in_order, positions
from tests.support.rig import terrain_of


def closest_of_every_pair(bodies, ticks):
    times, least = np.arange(ticks) / TICKS_PER_SECOND, np.inf
    for (owner, track), (other, others) in combinations(bodies, 2):
        gaps = positions(track, times) - positions(others, times)
        gaps = gaps[~np.isnan(gaps[:, 0])]
        if owner != other and len(gaps):
            change = np.diff(gaps, axis=0, append=gaps[-1:])
            share = -(gaps * change).sum(1) / np.maximum((change**2).sum(1), 1e-18)
            least = min(least, np.hypot(*(gaps + share.clip(0, 1)[:, None] * change).T).min())
    return least


@pytest.mark.parametrize("ticks", [5, 60, 2100])
def test_the_closest_approach_is_that_of_every_pair_in_every_tick(ticks):
    random, close = np.random.default_rng(ticks), 0
    for _ in range(40):
        bodies = []
        for owner in random.integers(5, size=6):
            times = np.unique(random.integers(ticks, size=4)) / TICKS_PER_SECOND
            steps = random.normal(size=(len(times), 2)) * random.choice([0, 0.3, 3])
            bodies.append((owner, np.c_[times, random.uniform(0, 4, 2) + steps.cumsum(0)]))
        least = min(closest_of_every_pair(bodies, ticks), 1)
        assert min(closest_approach(bodies), 1) == pytest.approx(least)
        close += least < 1
    assert 10 < close < 40


@pytest.mark.parametrize("corner", [(-1, -1), (-1, 1), (1, -1), (1, 1)])
def test_each_corner_of_a_body_is_held_off_the_walls(corner):
    walkable = np.ones((3, 3), bool)
    walkable[1 + corner[1], 1 + corner[0]] = False

    def lean(by):
        tracks = {1: np.array([[0, 1, 1], [1, *(1 + by * np.array(corner))]])}
        history = SimpleNamespace(tracks=lambda _: tracks, tick=40, edits=[])
        outcome = Outcome(SimpleNamespace(agents=[], script=[]), terrain_of(walkable), history)
        outcome._check(tracks, 1.0)

    lean(0.14)
    with pytest.raises(AssertionError, match="touches a wall"):
        lean(0.16)


def test_a_route_is_passed_only_if_each_point_is_neared_in_its_turn():
    track = np.array([[0, 0, 0], [1, 10, 0], [2, 10, 10]])
    assert passes_in_order(track, [(0, 1), (5, 1), (5, -1), (10, 11)], 1)
    assert not passes_in_order(track, [(0, 1), (5, 1.1), (10, 11)], 1)
    assert not passes_in_order(track, [(0, 1), (10, 5), (5, 1)], 1)
