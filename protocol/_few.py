"""Set operations that cost a microsecond on a few numbers, where numpy's own cost tens.

A game gives hundreds of orders a second, each to an agent or two.
"""

from collections.abc import Collection
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from .arrays import Bools

Whole = TypeVar("Whole", np.int32, np.int64)

FEW_VALUES, FEW_CHOICES = 128, 4


def distinct(values: NDArray[Whole]) -> NDArray[Whole]:
    """In rising order."""
    if len(values) > FEW_VALUES:
        return np.unique(values)
    return values if len(values) < 2 else np.array(sorted(set(values.tolist())), values.dtype)


def is_among(values: NDArray[Whole], choices: Collection[int]) -> Bools:
    if len(choices) > FEW_CHOICES:
        return np.isin(values, list(choices))
    found = np.zeros(len(values), np.bool_)
    for choice in choices:
        found |= values == choice
    return found
