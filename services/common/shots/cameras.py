"""Where a named camera is at any time: in the window, in a video and in glTF alike."""

import numpy as np
from msgspec.structs import replace

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol._cameras import CameraKey, CameraTrack
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND, Camera
from sketchpath.services.common.strokes.camera import eye

FIELD_OF_VIEW_DEGREES = 32.0  # from top to bottom
EYE_CELLS = 1.2  # a figure's eyes are this high, and no camera is lower
# The middle of those followed is averaged over these past ticks, which hides their single steps.
FOLLOWED_TICKS = np.arange(0, 32, 4)


class KeyedCamera:
    """It is at rest at its first and last key, passes the others, and overshoots none."""

    def __init__(self, track: CameraTrack, terrain: Terrain) -> None:
        from scipy.interpolate import PchipInterpolator  # slow to import

        self.track, self._terrain = track, terrain
        keys = sorted(track.keys, key=lambda key: key.t) or [CameraKey()]
        middle = (terrain.width - 1) / 2, (terrain.height - 1) / 2
        x, y = np.array([key.at or middle for key in keys]).T
        ground = 0 if track.follow else terrain.top_at(x, y)
        turns = np.diff([key.yaw for key in keys])
        turns = np.where(np.abs(turns) < 360, turns - 360 * np.round(turns / 360), turns)
        columns = (
            x,
            y,
            ground + np.array([key.height for key in keys]),
            [key.distance for key in keys],
            keys[0].yaw + np.r_[0, np.cumsum(turns)],
            [key.pitch for key in keys],
        )
        self._span = keys[0].t, keys[-1].t
        times = [keys[0].t - 1, *(key.t for key in keys), keys[-1].t + 1]
        rows = np.pad(np.column_stack(columns), ((1, 1), (0, 0)), "edge")
        self._curve = PchipInterpolator(times, rows)
        self._followed: tuple[float, float, float] | None = None  # stays, once they are all gone

    def at(self, state: State, ticks: float, size: tuple[float, float]) -> Camera:
        seconds = min(max(ticks / TICKS_PER_SECOND, self._span[0]), self._span[1])
        x, y, z, distance, yaw, pitch = self._curve(seconds).tolist()
        if self.track.follow:
            if len(slots := state.slots(self.track.follow)):
                past = [state.positions(ticks - back)[slots] for back in FOLLOWED_TICKS]
                self._followed = tuple(np.mean(past, axis=(0, 1)).tolist())
            x, y, ground = self._followed or (x, y, float(self._terrain.top_at(x, y)))
            z += ground
        camera = Camera(x, y, z, distance, *size, yaw % 360, pitch, FIELD_OF_VIEW_DEGREES)
        return above_ground(camera, self._terrain)


def above_ground(camera: Camera, terrain: Terrain) -> Camera:
    east, south, height = eye(camera).tolist()
    lack = float(terrain.top_at(east, south)) + EYE_CELLS - height
    return replace(camera, z=camera.z + lack) if lack > 0 else camera


def key_of(camera: Camera, terrain: Terrain, seconds: float) -> CameraKey:
    """The key that gives this view."""
    height = camera.z - float(terrain.top_at(camera.x, camera.y))
    angles = camera.yaw_degrees, camera.pitch_degrees
    x, y, *rest = (round(each, 2) + 0 for each in (camera.x, camera.y, camera.distance, *angles))
    return CameraKey(seconds, (x, y), rest[0], rest[1], rest[2], round(height, 2) + 0)
