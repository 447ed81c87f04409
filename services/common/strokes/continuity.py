"""Path continuity (thesis 5.5.1): no gap is left between a route's points."""

import numpy as np

from sketchpath.protocol.arrays import Floats

SPACING_CELLS = 0.5
SLACK = 1e-3  # of a gap, so that rounding does not split one that was closed already


def arc_lengths(points: Floats) -> Floats:
    """The distance along the line to each point."""
    steps, lengths = points[1:] - points[:-1], np.zeros(max(len(points), 1))
    np.hypot(steps[:, 0], steps[:, 1]).cumsum(out=lengths[1:])
    return lengths


def close_gaps(points: Floats, widest_cells: float = SPACING_CELLS) -> Floats:
    """Fill each gap with a straight line over the map, ignoring slope as a pen would.

    The given points all stay, so corners keep their place and a second pass changes nothing.
    """
    if len(points) < 2:
        return points
    pieces = np.ceil(np.diff(arc_lengths(points)) / widest_cells - SLACK).clip(1).astype(np.int64)
    marks = np.concatenate([[0], np.cumsum(pieces)])
    everywhere = np.arange(marks[-1] + 1)
    return np.stack([np.interp(everywhere, marks, axis) for axis in points.T], axis=1)


def thinned(points: Floats, spacing: float) -> Floats:
    """The ends, and about one point for each such length of the line."""
    keep = np.diff(np.floor(arc_lengths(points) / spacing), prepend=-1) > 0
    keep[-1] = True
    return points[keep]


def resample(points: Floats, count: int) -> Floats:
    """`count` points at equal distances along the line."""
    arc = arc_lengths(points)
    marks = np.linspace(0, arc[-1], count)
    return np.stack([np.interp(marks, arc, axis) for axis in points.T], axis=1)
