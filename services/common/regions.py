"""The cells that a drawn loop or line covers."""

import numpy as np

from maps.loops import cells_inside, inside
from protocol.arrays import Floats, Ints
from services.common.continuity import close_gaps

__all__ = ["cells_along", "cells_inside", "inside"]


def cells_along(line: Floats, width: int, height: int) -> Ints:
    """The (x, y) of the map's cells under the line. Nobody can slip between them."""
    cells = np.floor(close_gaps(line) + 0.5).clip(0, [width - 1, height - 1])
    return np.unique(cells.astype(np.int32), axis=0)
