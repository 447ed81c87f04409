"""What is shown in the world besides the state."""

from collections.abc import Sequence
from dataclasses import dataclass

from sketchpath.protocol.arrays import Floats


@dataclass(frozen=True)
class Accents:
    highlighted: Sequence[int] | None = None  # the agents that the stroke under way would select
    height_bands: bool = False
    finished_routes: bool = False  # also those that everyone has walked, and none faded
    cells: Floats | None = None  # rows of x, y, z, half the width, and RGBA
    clean: bool = False  # only what a film shows: no rings, routes, areas or workings
    features: Sequence[object] = ()  # the window's, for their painters
