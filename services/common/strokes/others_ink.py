"""The strokes that other people are drawing, on the ground."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sketchpath.maps.raycast import cast
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Floats, unpack_floats
from sketchpath.protocol.messages import Stroke
from sketchpath.services.common.people import NOBODY
from sketchpath.services.common.strokes.camera import rays

LINGERS_SECONDS = 0.35  # a stroke under way is sent several times in this; a cancelled one is not
MOST_POINTS = 96


@dataclass
class SeenStroke:
    stroke: Stroke
    terrain: Terrain
    heard: float

    @cached_property
    def lines(self) -> list[Floats]:
        """(x, y, z). What lies off the map is left out."""
        stroke = self.stroke
        try:
            pixels = unpack_floats(stroke.pixels, 2)
        except ValueError:
            return []
        kept = np.unique(np.linspace(0, len(pixels) - 1, min(MOST_POINTS, len(pixels))).round())
        kept, points = kept.astype(np.int64), np.full((len(kept), 3), np.nan)
        under = np.searchsorted([first for first, _ in stroke.cameras], kept, "right") - 1
        for number in np.unique(under[under >= 0]).tolist():
            camera, ours = stroke.cameras[number][1], under == number
            origins, directions = rays(camera, pixels[kept[ours]])
            if (camera.pitch_degrees, camera.field_of_view_degrees) == (90, 0):  # as a page's is
                points[ours] = np.column_stack(
                    [origins[:, :2], self.terrain.top_at(*origins[:, :2].T)]
                )
            else:
                points[ours] = cast(self.terrain, origins, directions)
        parts = np.split(points, np.searchsorted(kept, sorted(stroke.breaks)))
        return [line for part in parts if len(line := part[~np.isnan(part[:, 0])])]


class OthersInk:
    def __init__(self) -> None:
        self._seen: dict[int, SeenStroke] = {}  # by person

    def hear(self, stroke: Stroke, terrain: Terrain, now: float) -> None:
        tool = stroke.tool
        is_on_the_map = not (tool.icon or tool.animation or tool.cancel or tool.destroy)
        if tool.person != NOBODY and is_on_the_map:
            self._seen[tool.person] = SeenStroke(stroke, terrain, now)

    def seen_by(self, person: int, now: float) -> dict[int, SeenStroke]:
        self._seen = {k: v for k, v in self._seen.items() if now - v.heard < LINGERS_SECONDS}
        return {other: seen for other, seen in self._seen.items() if other != person}
