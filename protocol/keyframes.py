"""A humanoid's key frames: rows of float64 in rising order of tick, with angles in radians.

The root's place comes from the agent's plan. Between two key frames each angle changes evenly.
"""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats

TICK, HEADING, WAIST, LEFT_ARM, RIGHT_ARM = 0, 1, slice(2, 4), slice(4, 8), slice(8, 12)
COLUMNS = 12
NO_KEYS: Floats = np.zeros((0, COLUMNS))


def pack_keys(keys: ArrayLike) -> bytes:
    return np.asarray(keys, dtype="<f8").tobytes()


def unpack_keys(data: bytes) -> Floats:
    """Raises ValueError if the size is off or a value is not finite."""
    keys = np.frombuffer(data, dtype="<f8").astype(np.float64).reshape(-1, COLUMNS)
    if not np.isfinite(keys).all():
        raise ValueError("a number is not finite")
    return keys


def until(keys: Floats, tick: float) -> Floats:
    """The same motion, stopped at this tick."""
    count = int(np.searchsorted(keys[:, TICK], tick, side="right"))
    if count in (0, len(keys)) or keys[count - 1, TICK] == tick:
        return keys[:count]
    before, after = keys[count - 1], keys[count]
    last = before + (after - before) * (tick - before[TICK]) / (after[TICK] - before[TICK])
    last[TICK] = tick
    return np.vstack([keys[:count], last])


def joined(keys: Floats, newer: Floats, forget_tick: float) -> Floats:
    """`newer` replaces all from its first tick on. What was over by `forget_tick` is dropped."""
    older = keys[keys[:, TICK] < newer[0, TICK]]
    first = max(int(np.searchsorted(older[:, TICK], forget_tick, side="right")) - 1, 0)
    return np.vstack([older[first:], newer])
