"""The cells that a drawn line covers."""

import numpy as np
import shapely

from sketchpath.protocol.arrays import Floats, Ints
from sketchpath.services.common.strokes.continuity import close_gaps


def cells_along(line: Floats, width: int, height: int) -> Ints:
    """The (x, y) of the map's cells under the line. Nobody can slip between them."""
    drawn = shapely.LineString(np.concatenate([line, line[-1:] + 1e-6]))
    parts = shapely.get_parts(shapely.clip_by_rect(drawn, -0.5, -0.5, width - 0.5, height - 0.5))
    points = [line[:0], *(close_gaps(shapely.get_coordinates(part)) for part in parts)]
    cells = np.floor(np.concatenate(points) + 0.5).clip(0, [width - 1, height - 1])
    return np.unique(cells.astype(np.int32), axis=0)
