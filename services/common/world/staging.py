"""What an order's staging means for each agent. Chance derives from (seed, tick, agent) alone."""

import numpy as np

from sketchpath.protocol.arrays import Floats, Ints
from sketchpath.protocol.values import TICKS_PER_SECOND, Order

STAGGER, SPEED = 1, 2  # separate streams of chance


def start_delays(order: Order, seed: int, agents: Ints) -> Ints:
    """In ticks."""
    seconds = order.staging.delay + order.staging.stagger * _chance(order, seed, agents, STAGGER)
    return np.ceil(seconds * TICKS_PER_SECOND - 1e-6).astype(np.int32)


def walking_speeds(order: Order, seed: int, agents: Ints, top_speeds: Floats) -> Floats:
    """Given all of the order's agents, since the slowest may set the pace."""
    top_speeds = top_speeds.clip(max=order.pace or order.speed or np.inf)
    speeds = top_speeds * (1 - order.staging.speed_variation * _chance(order, seed, agents, SPEED))
    return np.full_like(speeds, speeds.min()) if order.staging.keep_together else speeds


def _chance(order: Order, seed: int, agents: Ints, stream: int) -> Floats:
    """Uniform in [0, 1): a multiply-and-shift hash, which needs no generator for each agent."""
    keys = np.random.SeedSequence([seed % 2**64, order.given_tick, stream]).generate_state(
        3, np.uint64
    )
    mixed = agents.astype(np.uint64)
    for key in keys:
        mixed = (mixed + key) * (key | np.uint64(1))
        mixed ^= mixed >> np.uint64(29)
    return np.asarray((mixed >> np.uint64(11)) / 2.0**53)
