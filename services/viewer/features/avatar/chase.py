"""The camera that follows one agent from behind, and its way back to the overview."""

import math
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.values import Camera
from sketchpath.services.common.strokes.camera import eye

DISTANCE_CELLS, NEAREST_CELLS, FARTHEST_CELLS = 6.5, 3.0, 30.0
PITCH_DEGREES, LOWEST_DEGREES, HIGHEST_DEGREES = 21.0, 6.0, 88.0
FIELD_OF_VIEW_DEGREES = 44.0
LOOKS_AT_CELLS = 1.25  # above the feet
HIPS_CELLS = 0.85  # from here up, the body is to be in sight
# In each of these, about two thirds of a change is made.
GLIDE_SECONDS, TURN_SECONDS, RISE_SECONDS, SINK_SECONDS, TRAIL_SECONDS = 0.3, 0.45, 0.12, 0.6, 0.12
CLEARANCE_CELLS = 0.4
TREE_CELLS, TREE_SPREAD_CELLS, WALL_CELLS = 3.3, 0.45, 0.9
SIGHT_SAMPLES = 32
SETTLED = 1e-3


class Chase:
    """The user may turn, tilt and zoom it as any camera. A key that steers undoes the turn."""

    def __init__(self, camera: Camera, overview: Camera, size_cells: int) -> None:
        self.overview = overview  # to go back to
        self._size_cells = size_cells
        self._distance, self._pitch, self._aside_degrees = DISTANCE_CELLS, PITCH_DEGREES, 0.0
        self._camera = camera

    def orbit(self, yaw_degrees: float, pitch_degrees: float) -> None:
        self._aside_degrees = _shortest(self._aside_degrees + yaw_degrees)
        self._pitch = min(max(self._pitch + pitch_degrees, LOWEST_DEGREES), HIGHEST_DEGREES)

    def zoom(self, factor: float) -> None:
        self._distance = min(max(self._distance / factor, NEAREST_CELLS), FARTHEST_CELLS)

    def come_round(self) -> None:
        self._aside_degrees = 0.0

    def follow(
        self,
        terrain: Terrain,
        edits: Mapping[tuple[int, int], bool],
        feet: Floats,
        facing_radians: float,
        seconds: float,
    ) -> Camera:
        """The camera `seconds` after the last. Its size in pixels is left to the caller."""
        last, distance = self._camera, self._distance * math.sqrt(self._size_cells)
        wanted_yaw = math.degrees(facing_radians) + 90 + self._aside_degrees
        yaw = _turned(last.yaw_degrees, wanted_yaw, seconds, TURN_SECONDS)
        hips = np.add(feet, (0, 0, HIPS_CELLS))
        # Rising for where it is turning to as well, it is up before a tree comes between.
        clear = [_clear_pitch(terrain, edits, hips, way, distance) for way in (yaw, wanted_yaw)]
        pitch = max(self._pitch, *clear)
        is_near = last.distance < 1.5 * distance
        trail = TRAIL_SECONDS if is_near else GLIDE_SECONDS / 2
        x, y, z = (
            _eased(old, new, seconds, trail)
            for old, new in zip(
                (last.x, last.y, last.z), np.add(feet, (0, 0, LOOKS_AT_CELLS)), strict=True
            )
        )
        tilt = RISE_SECONDS if pitch > last.pitch_degrees else SINK_SECONDS
        aimed = replace(last, x=x, y=y, z=z, yaw_degrees=yaw)
        aimed = replace(aimed, pitch_degrees=_eased(last.pitch_degrees, pitch, seconds, tilt))
        self._camera = _above_ground(
            _lens(aimed, distance, FIELD_OF_VIEW_DEGREES, seconds), terrain
        )
        return self._camera


def glided(camera: Camera, goal: Camera, terrain: Terrain, seconds: float) -> Camera:
    """Further back and up, towards the goal's turn, tilt and lens. It looks at the same place."""
    pitch = _eased(camera.pitch_degrees, goal.pitch_degrees, seconds, GLIDE_SECONDS / 2)
    yaw = _turned(camera.yaw_degrees, goal.yaw_degrees, seconds, GLIDE_SECONDS / 2)
    camera = _lens(camera, goal.distance, goal.field_of_view_degrees, 2 * seconds)
    return _above_ground(replace(camera, yaw_degrees=yaw, pitch_degrees=pitch), terrain)


def _lens(camera: Camera, distance: float, field_degrees: float, seconds: float) -> Camera:
    """The distance changes by equal factors, which looks even."""
    factor = math.exp(_eased(math.log(camera.distance / distance), 0, seconds, GLIDE_SECONDS))
    field = _eased(camera.field_of_view_degrees, field_degrees, seconds, GLIDE_SECONDS)
    return replace(camera, distance=distance * factor, field_of_view_degrees=field)


def _clear_pitch(
    terrain: Terrain,
    edits: Mapping[tuple[int, int], bool],
    hips: Floats,
    yaw_degrees: float,
    distance: float,
) -> float:
    """The lowest from which neither the ground nor what stands on it hides the hips."""
    yaw, away = math.radians(yaw_degrees), np.linspace(0.5, distance, SIGHT_SAMPLES)
    x, y = hips[0] - away * math.sin(yaw), hips[1] + away * math.cos(yaw)
    tops = terrain.top_at(x, y) + _standing_cells(terrain, edits, x, y)
    angles = np.arctan2(tops - hips[2], away)
    # What is beyond the eye hides nothing, and the higher the eye, the less far back it is.
    pitches = np.radians(np.arange(LOWEST_DEGREES, HIGHEST_DEGREES + 1))[:, None]
    hidden = ((angles > pitches) & (away <= distance * np.cos(pitches) + 0.5)).any(axis=1)
    return HIGHEST_DEGREES if hidden.all() else LOWEST_DEGREES + float(hidden.argmin())


def _standing_cells(
    terrain: Terrain, edits: Mapping[tuple[int, int], bool], x: Floats, y: Floats
) -> Floats:
    """The height of the trees, walls and boulders at these points."""
    spread = TREE_SPREAD_CELLS * np.array([(0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])
    columns = np.rint(x + spread[:, :1]).clip(0, terrain.width - 1).astype(np.intp)
    rows = np.rint(y + spread[:, 1:]).clip(0, terrain.height - 1).astype(np.intp)
    surface = terrain.surface[rows, columns]
    for index in np.ndindex(surface.shape) if edits else ():
        if (is_closed := edits.get((int(columns[index]), int(rows[index])))) is not None:
            if not is_closed:
                surface[index] = Surface.ROAD
            elif surface[index] != Surface.TREE:
                surface[index] = Surface.WALL  # a boulder is as high
    walls = np.where(surface[0] == Surface.WALL, WALL_CELLS, 0.0)
    return np.where((surface == Surface.TREE).any(axis=0), TREE_CELLS, walls)


def _above_ground(camera: Camera, terrain: Terrain) -> Camera:
    while camera.pitch_degrees < 90:
        x, y, z = eye(camera).tolist()
        if z >= float(terrain.top_at(x, y)) + CLEARANCE_CELLS:
            break
        camera = replace(camera, pitch_degrees=min(camera.pitch_degrees + 0.5, 90.0))
    return camera


def _shortest(degrees: float) -> float:
    return (degrees + 180) % 360 - 180


def _turned(degrees: float, goal: float, seconds: float, time_constant: float) -> float:
    return (goal + _eased(_shortest(degrees - goal), 0, seconds, time_constant)) % 360


def _eased(value: float, goal: float, seconds: float, time_constant: float) -> float:
    """It gets there in the end, so that a camera at rest draws nothing anew."""
    left = (value - goal) * math.exp(-seconds / time_constant)
    return float(goal + (left if abs(left) > SETTLED else 0))
