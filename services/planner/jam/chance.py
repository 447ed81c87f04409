"""Seeded random numbers for kernels (SplitMix64). The state is an array, so nothing is global."""

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.services.common.jit.kernels import kernel

STRIDE = np.uint64(0x9E3779B97F4A7C15)
FIRST_MIX, SECOND_MIX = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def new_chance(seed: int) -> Longs:
    return np.array([seed % 2**63], np.int64)


@kernel
def scramble(value: int) -> int:
    """63 bits that look unrelated to those of any other value."""
    bits = np.uint64(value) * STRIDE
    bits = (bits ^ (bits >> np.uint64(30))) * FIRST_MIX
    bits = (bits ^ (bits >> np.uint64(27))) * SECOND_MIX
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1)))


@kernel
def random_bits(chance: Longs) -> int:
    chance[0] += 1
    return scramble(chance[0])


@kernel
def random_below(chance: Longs, limit: int) -> int:
    """For a limit below 2**31."""
    return (random_bits(chance) >> 31) * limit >> 32


@kernel
def shuffle(chance: Longs, values: Ints) -> None:
    for index in range(1, len(values)):
        other = random_below(chance, index + 1)
        values[index], values[other] = values[other], values[index]
