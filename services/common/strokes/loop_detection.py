"""Whether a stroke is a loop.

Crossing itself is no test: most hand-drawn circles do not, and many brackets do. A loop is a stroke
whose ends come near each other round a fair area, once it has been stretched to be round.
"""

import numpy as np

from sketchpath.protocol.arrays import Floats
from sketchpath.services.common.strokes.continuity import arc_lengths, resample

POINTS = 64
MOST_STRETCH = 10.0
# Pairs of (widest gap, least area), in shares of the bounding box's diagonal and of its square.
# The second is for concave loops, which enclose less and must close better.
CLOSURES = ((0.3, 0.2), (0.1, 0.09))


def loop_in(pixels: Floats) -> slice | None:
    """The stroke's points that make the loop, without any tails."""
    if len(pixels) < 4 or (arc := arc_lengths(pixels))[-1] == 0:
        return None
    points = _rounded(resample(pixels, POINTS))
    diagonal, quarter = float(np.hypot(*np.ptp(points, axis=0))), POINTS // 4
    gaps = np.linalg.norm(points[:quarter, None] - points[None, -quarter:], axis=2)
    first, last = np.unravel_index(gaps.argmin(), gaps.shape)
    last += POINTS - quarter
    x, y = points[first : last + 1].T
    area = abs(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
    if not any(
        gaps.min() <= gap * diagonal and area > least * diagonal**2 for gap, least in CLOSURES
    ):
        return None
    spacing = arc[-1] / (POINTS - 1)
    start = int(np.searchsorted(arc, first * spacing, "right")) - 1
    return slice(start, int(np.searchsorted(arc, last * spacing)) + 1)


def _rounded(points: Floats) -> Floats:
    """On its principal axes, scaled to equal variance."""
    centred = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    spread = np.sqrt(variances.clip(variances[-1] / MOST_STRETCH**2 + 1e-12))
    return np.asarray(centred @ axes / spread)
