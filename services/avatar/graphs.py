"""Activity graphs: motion curves, cut into evenly spaced configurations.

Two nodes are neighbours where the joints' speed limits let one follow the other in the time between
two frames. That time varies, so the search finds the edges as it needs them.
"""

import numpy as np

from sketchpath.protocol.arrays import Floats
from sketchpath.services.avatar.parts import JOINTS

Curve = list[tuple[float, ...]]  # the corners of a line through a part's angles, in radians

WAIST_SPACING_RADIANS, ARM_SPACING_RADIANS = 0.25, 0.35

# (bend, twist)
SIMPLE_WAIST_CURVES: dict[str, Curve] = {
    "bow": [(0, 0), (1.45, 0)],
    "twist left": [(0, 0), (0, -1.5)],
    "twist right": [(0, 0), (0, 1.5)],
}
WAIST_CURVES: dict[str, Curve] = {
    **SIMPLE_WAIST_CURVES,
    "lean back": [(0, 0), (-0.3, 0)],
    **{
        f"turn the shoulders, bent by {bend}": [(bend, -1.5), (bend, 1.5)]
        for bend in (-0.3, 0.24, 0.48, 0.72, 0.96, 1.2, 1.45)
    },
}

# (swing, lift, roll, elbow)
HANGING = (0.0, 0.03, 0.0, 0.1)
ARM_CURVES: dict[str, Curve] = {
    "hang": [HANGING],
    "swing": [(-0.45, 0.12, 0, 0.1), (0.45, 0.12, 0, 0.5)],
    "trail behind": [HANGING, (-1.1, 0.03, 0, 0.1)],
    "reach forward and up": [HANGING, (3.0, 0.03, 0, 0.1)],
    "raise, bent": [(0.3, 0.05, 0.2, 1.2), (2.8, 0.05, 0.2, 1.2)],
    "fold to the chest": [HANGING, (0.3, 0.03, 0.5, 1.2), (0.5, 0.03, 0.5, 2.3)],
    "draw the elbow back": [HANGING, (-1.0, 0.05, 0, 2.0)],
    "lift sideways": [HANGING, (0, 1.5, 0, 0.3)],
    "lift the elbow": [(0.3, 0.3, 0.3, 1.2), (0.4, 1.4, 0.3, 2.0)],
    "hands up": [(0.8, 0.3, 0, 1.2), (1.7, 0.9, 0, 1.5), (2.8, 0.5, 0, 0.6)],
}


def activity_graph(curves: dict[str, Curve], spacing_radians: float) -> Floats:
    """Rows of JOINTS angles. Where curves meet, they share a node."""
    nodes = np.zeros((0, JOINTS))
    for curve in curves.values():
        for node in _evenly(np.array(curve, np.float64), spacing_radians):
            if np.linalg.norm(nodes - node, axis=1).min(initial=np.inf) > spacing_radians / 2:
                nodes = np.vstack([nodes, node])
    return nodes


def _evenly(corners: Floats, spacing_radians: float) -> Floats:
    corners = np.pad(corners, ((0, 0), (0, JOINTS - corners.shape[1])))
    lengths = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
    marks = np.linspace(0, lengths[-1], int(np.ceil(lengths[-1] / spacing_radians)) + 1)
    return np.column_stack([np.interp(marks, lengths, angles) for angles in corners.T])


WAIST_GRAPH = activity_graph(WAIST_CURVES, WAIST_SPACING_RADIANS)
SIMPLE_WAIST_NODES = len(activity_graph(SIMPLE_WAIST_CURVES, WAIST_SPACING_RADIANS))  # come first
ARM_GRAPH = activity_graph(ARM_CURVES, ARM_SPACING_RADIANS)
