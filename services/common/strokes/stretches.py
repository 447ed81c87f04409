"""An order's remainder after several deletes: stretches of route in one list of points.

A stretch ends at a point that is given twice, if the next is farther off than a route's points are.
"""

import numpy as np

from sketchpath.protocol.arrays import Floats
from sketchpath.services.common.strokes.continuity import arc_lengths

LEAST_BREAK_CELLS = 1.6


def split(remainder: Floats) -> list[Floats]:
    steps = np.diff(arc_lengths(remainder))
    breaks = np.flatnonzero((steps[:-1] == 0) & (steps[1:] > LEAST_BREAK_CELLS)) + 2
    *earlier, last = np.split(remainder, breaks)
    return [stretch[:-1] for stretch in earlier] + [last] * bool(len(last))


def joined(stretches: list[Floats]) -> Floats:
    parts = [part for stretch in stretches for part in (stretch, stretch[-1:])]
    return np.concatenate([np.zeros((0, 2)), *parts[:-1]])
