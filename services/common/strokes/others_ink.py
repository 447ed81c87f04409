"""The strokes that other people are drawing, on the ground."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from sketchpath.maps.raycast import cast
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Floats, pack_floats, unpack_floats
from sketchpath.protocol.messages import Stroke
from sketchpath.protocol.values import Camera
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
        """(x, y). What the window draws off the map is left out."""
        stroke = self.stroke
        try:
            pixels = unpack_floats(stroke.pixels, 2)
        except ValueError:
            return []
        kept = np.arange(len(pixels))[:: -(len(pixels) // MOST_POINTS + 1)][::-1]
        points = np.full((len(kept), 2), np.nan)
        bounds = np.searchsorted(kept, [*(first for first, _ in stroke.cameras), len(pixels)])
        for (_, camera), (first, end) in zip(stroke.cameras, pairwise(bounds), strict=True):
            if first < end:
                points[first:end] = self._under(camera, pixels[kept[first:end]])
        parts = (
            np.split(points, np.searchsorted(kept, stroke.breaks)) if stroke.breaks else [points]
        )
        return [line for part in parts if len(line := part[~np.isnan(part[:, 0])])]

    @cached_property
    def packed_lines(self) -> list[bytes]:
        return [pack_floats(line) for line in self.lines]

    def _under(self, camera: Camera, pixels: Floats) -> Floats:
        if (camera.pitch_degrees, camera.yaw_degrees, camera.field_of_view_degrees) != (90, 0, 0):
            return cast(self.terrain, *rays(camera, pixels))[:, :2]
        centred = pixels - (camera.width_pixels / 2, camera.height_pixels / 2)  # as a page looks
        return centred * (camera.distance / camera.height_pixels) + (camera.x, camera.y)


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
