"""The influence `feed`: an agent scatters food round itself."""

import numpy as np

from sketchpath.protocol.arrays import Longs
from sketchpath.protocol.values import Cell
from sketchpath.services.behaviour.engine.beat import Beat, Luck

CRUMBS, THROW_CELLS = 3, 2


def scattered(beat: Beat, feeders: Longs) -> list[Cell]:
    """Cells that can be walked on and have no prop, so that food never piles up."""
    if not len(feeders):
        return []
    terrain = beat.ground.terrain
    lots = beat.chance(feeders, Luck.THROW, np.arange(2 * CRUMBS)[None]).reshape(-1, CRUMBS, 2)
    reach = THROW_CELLS + beat.sizes[feeders, None, None] / 2
    cells = np.rint(beat.centres[feeders, None] + reach * (2 * lots - 1)).astype(np.int64)
    thrown = {(x, y) for x, y in cells.reshape(-1, 2).tolist()}
    bare = thrown - {prop.cell for prop in beat.state.props.values()}
    return [(x, y) for x, y in sorted(bare) if terrain.holds(x, y) and terrain.walkable[y, x]]
