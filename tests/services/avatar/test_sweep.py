import numpy as np
import pytest

from sketchpath.bench.avatar_judge import judge
from sketchpath.protocol.keyframes import TICK
from sketchpath.services.avatar.fitting import RECHECK_MARGIN_CELLS, first_touching
from sketchpath.services.avatar.tracks import track_through
from sketchpath.services.common.humanoid import gait
from sketchpath.services.common.humanoid.kinematics import Bodies, body_capsules
from sketchpath.services.common.humanoid.skeleton import LEAST, MOST
from tests.services.avatar.layouts import random_bodies

SAMPLES = 120


def random_span(chance):
    """Its two frames and keys, and the bodies all along it. Some joints keep still."""
    body = random_bodies(chance, 1)
    first = body.keys[0] * 0.6 + gait.goals(np.zeros(1))[0] * 0.4
    change = chance.uniform(-0.9, 0.9, len(first)) * (chance.random(len(first)) < 0.4)
    keys = np.array([first, (first + change).clip(LEAST, MOST)])
    keys[:, TICK] = 0, 8
    travel = chance.uniform((-0.5, -0.5, -0.2, 0), (0.5, 0.5, 0.2, np.pi / 2))
    frames = np.tile(np.r_[0, 0, 0, body.phases, body.courses], (2, 1))
    frames[1, :4] += travel * (chance.random(4) < 0.6)
    along, angles = np.linspace(*frames, SAMPLES), np.linspace(*keys, SAMPLES)
    return frames, keys, Bodies(np.arange(SAMPLES), along[:, :3], angles, along[:, 3], along[:, 4])


@pytest.mark.slow
def test_the_swept_check_passes_all_that_is_well_clear_and_nothing_that_touches():
    chance, clear, touching_between = np.random.default_rng(0), 0, 0
    for _ in range(300):
        frames, keys, bodies = random_span(chance)
        # A thin twig, just beside the end of some limb at some moment.
        limb = chance.choice(body_capsules(bodies.take([chance.integers(30, 90)]))[0])
        tip = limb[3:6] + chance.normal(0, 0.07, 3)
        prop = np.r_[tip, tip + chance.normal(0, 0.1, 3), 0.005][None]
        gap = min(judge([(bodies, prop)]))
        is_passed = first_touching(track_through(frames, keys, prop), 1) == 2
        assert gap > 0 if is_passed else gap < RECHECK_MARGIN_CELLS + 0.002
        clear += is_passed
        touching_between += gap < 0 < min(judge([(bodies.take([0, -1]), prop)]))
    assert clear > 20 and touching_between > 40
