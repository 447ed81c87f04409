"""What selected agents have still to walk, as it lies on the screen, and how a stroke meets it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Floats, Ints, Longs, unpack_floats
from sketchpath.protocol.values import Camera, Order
from sketchpath.services.common.strokes import stretches
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.common.strokes.continuity import arc_lengths

NEAR_PIXELS = 20.0
SPACING_PIXELS = 3.0
MOST_SAMPLES = 20_000


def on_screen(terrain: Terrain, camera: Camera, points: Floats) -> Floats:
    """Where points on the ground appear."""
    return to_pixels(camera, np.column_stack([points, terrain.top_at(*points.T)]))


def comes_round(order: Order) -> bool:
    """Whether what was passed counts as still to walk. A formation's owner lays out its laps."""
    return order.staging.patrol and not order.document


class Trace:
    """A line on the screen, sampled finely and indexed, so that crossing it means coming near."""

    def __init__(self, pixels: Floats) -> None:
        visible = np.flatnonzero(np.abs(pixels).max(axis=1) < 1e5)  # NaN is behind the camera
        self.samples, self.places = np.zeros((0, 2)), np.zeros(0)
        if len(visible):
            arc = arc_lengths(pixels[visible])
            marks = np.linspace(0, arc[-1], min(int(arc[-1] / SPACING_PIXELS) + 2, MOST_SAMPLES))
            self.samples = np.column_stack([np.interp(marks, arc, a) for a in pixels[visible].T])
            self.places = np.interp(marks, arc, visible)  # among the line's own points

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.samples, balanced_tree=False, compact_nodes=False)

    def nearest(self, pixels: Floats) -> tuple[int, int] | None:
        """Which pixel is nearest to the line, and to which of its points, if any is near."""
        if not len(self.samples) or not len(pixels):
            return None
        distances, found = self._tree.query(pixels, distance_upper_bound=NEAR_PIXELS + 1e-6)
        if not np.isfinite(distances[best := int(distances.argmin())]):
            return None
        return best, round(self.places[found[best]])


@dataclass(frozen=True)
class RouteWalk:
    """One order's route, from its hindmost selected agent on."""

    order: Order
    slots: Longs
    progress: Ints  # of those agents, now
    first: int  # the route's first point that was still to be walked at pen-down
    terrain: Terrain
    camera: Camera

    @cached_property
    def points(self) -> Floats:
        return unpack_floats(self.order.route, 2)

    @cached_property
    def remainder(self) -> Floats:
        return unpack_floats(self.order.remainder, 2)

    @cached_property
    def pixels(self) -> Floats:
        """Of the points from `first` on."""
        return on_screen(self.terrain, self.camera, self.points[self.first :])

    @cached_property
    def trace(self) -> Trace:
        return Trace(self.pixels)

    @cached_property
    def rests(self) -> list[Floats]:
        """The dimmed stretches, in order."""
        return stretches.split(self.remainder)

    @cached_property
    def rest_traces(self) -> list[Trace]:
        return [Trace(on_screen(self.terrain, self.camera, rest)) for rest in self.rests]

    def behind(self, point: int) -> Longs:
        """The slots of the agents that have not gone beyond this point."""
        return self.slots[self.progress <= point + 1]
