"""The procedural animations: for each body, every joint's rest value and its swing about it.

A pose is the sum of the animations by their weights, so that any one blends into any other.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.behaviours import ANIMATIONS, Animation

# Angles are in radians, nose or foot forwards and up; `lift` and `shift` are in cells.
CHANNELS = (
    "pitch",
    "lift",
    "shift",
    "hind_l",
    "hind_r",
    "fore_l",
    "fore_r",
    "head",
    "tail",
    "flap",
    "span",
)
Wave = float | tuple[float, float]  # a rest value, or that and the swing


class Clip(NamedTuple):
    hertz: float  # for a gait, on the spot; on the move it follows the distance
    waves: dict[str, Wave]


def _clip(hertz: float, hind: Wave = 0, fore: Wave = 0, bound: bool = False, **waves: Wave) -> Clip:
    """A pair of limbs swings in turn, or in a bound as one."""
    for pair, wave in (("hind", hind), ("fore", fore)):
        rest, swing = wave if isinstance(wave, tuple) else (wave, 0.0)
        waves |= {f"{pair}_l": (rest, swing), f"{pair}_r": (rest, swing * (0.7 if bound else -1))}
    return Clip(hertz, waves)


BIRD: dict[Animation, Clip] = {
    "stand": _clip(0.45, head=(0, 0.1), tail=(0, 0.12)),
    "walk": _clip(2.6, hind=(0, 0.65), head=(-0.15, 0.28), tail=(0, 0.2)),
    "run": _clip(4, hind=(0.2, 0.9), pitch=-0.22, head=(-0.3, 0.15), span=0.55, flap=(0.6, 0.3)),
    "eat": _clip(2.4, hind=(0.62, 0), pitch=(-0.62, 0.14), head=(-0.85, 0.3), shift=0.18),
    "sit": _clip(0.25, hind=1.4, pitch=-0.1, lift=(-0.17, 0.008), head=(0.25, 0.05)),
    "fly": _clip(4.5, hind=-1.2, pitch=-0.22, lift=(0, -0.04), head=-0.45, span=1, flap=(0.2, 0.8)),
}
CLIPS: dict[str, dict[Animation, Clip]] = {
    "pigeon": BIRD,
    "dove": BIRD,
    "dog": {
        "stand": _clip(1.6, head=(0, 0.03), tail=(0, 0.45)),
        "walk": _clip(1.8, hind=(0, 0.5), fore=(0, -0.5), head=(-0.15, 0.05), tail=(0, 0.35)),
        "run": _clip(
            3, (-0.15, -0.85), (0.2, 0.9), True, pitch=(0, 0.1), lift=(0.05, 0.06), head=-0.3
        ),
        "eat": _clip(2.2, 0.22, 0.65, pitch=-0.22, head=(-1.0, 0.12), tail=(0, 0.5), shift=0.1),
        "sit": _clip(1.1, 0.85, -0.6, pitch=0.62, lift=-0.33, head=(-0.45, 0.03), tail=(0, 0.5)),
        "fly": _clip(1.5, (-1.1, 0.15), (1.1, 0.15), lift=(0, 0.05), tail=(0, 0.5)),
    },
    "fish": {
        "stand": _clip(0.8, tail=(0, 0.2)),
        "walk": _clip(1.8, tail=(0, 0.5)),
        "run": _clip(3.5, tail=(0, 0.65), lift=0.03),
        "eat": _clip(2, pitch=(0.5, 0.15), tail=(0, 0.3), shift=0.2),
        "sit": _clip(0.4, lift=-0.06, tail=(0, 0.1)),
        "fly": _clip(3, pitch=(0, 0.3), tail=(0, 0.6)),
    },
    "walker": {
        "stand": _clip(0.3, fore=(0, 0.04), head=(0, 0.03)),
        "walk": _clip(1.6, hind=(0, 0.6), fore=(0, -0.6)),
        "run": _clip(2.6, hind=(0.2, 1), fore=(0.4, -1), pitch=-0.25, lift=0.04),
        "eat": _clip(1.3, (0.4, 0), (1.6, 0.5), pitch=(-0.4, 0.06), head=(-0.2, 0.1), shift=0.1),
        "sit": _clip(0.3, hind=1.35, fore=0.45, pitch=0.08, lift=-0.36, head=(0, 0.05)),
        "fly": _clip(0.8, hind=(0, 0.15), fore=2.8, pitch=-1.3, head=0.6, lift=(0, 0.05)),
    },
}
STRIDES_PER_CELL = {"pigeon": 1.3, "dove": 1.3, "dog": 0.7, "fish": 1.0, "walker": 0.55}
IS_GAIT = np.isin(ANIMATIONS, ("walk", "run"))


def pose(name: str, weights: Floats, seconds: Floats, cells: Floats, moves: Floats) -> Floats:
    """The channels for each row of weights. A gait follows the `cells` gone while it `moves`."""
    hertz, rests, swings = _tables(name)
    waves = np.sin(2 * np.pi * seconds[:, None] * hertz)
    strides = np.sin(2 * np.pi * STRIDES_PER_CELL[name] * cells)
    waves[:, IS_GAIT] += moves[:, None] * (strides[:, None] - waves[:, IS_GAIT])
    return np.asarray(weights @ rests + (weights * waves) @ swings)


@cache
def _tables(name: str) -> tuple[Floats, Floats, Floats]:
    clips = [CLIPS[name][animation] for animation in ANIMATIONS]
    table = np.zeros((2, len(clips), len(CHANNELS)))
    for row, clip in enumerate(clips):
        for channel, wave in clip.waves.items():
            table[:, row, CHANNELS.index(channel)] = wave if isinstance(wave, tuple) else (wave, 0)
    return np.array([clip.hertz for clip in clips]), table[0], table[1]
