"""Moving the camera for as long as a key is held, or a pen hovers at an edge.

At an edge the pen pans. With the first barrel button, the left and right edges turn the camera;
with the second, the top and bottom edges zoom.
"""

import math
from typing import NamedTuple

import numpy as np

from sketchpath.protocol.messages import PenSample
from sketchpath.protocol.values import Camera
from sketchpath.services.viewer.input.orbit import OrbitCamera

EDGE_PIXELS = 18
DWELL_SECONDS = 0.25  # so that leaving the window, or overshooting a button, moves nothing
PAN_SHARE_PER_SECOND, TURN_DEGREES_PER_SECOND, ZOOM_DOUBLINGS_PER_SECOND = 0.6, 80.0, 1.5
LONGEST_STEP_SECONDS = 0.1


class CameraMotion(NamedTuple):
    right: float = 0
    ahead: float = 0
    turn: float = 0
    tilt: float = 0
    zoom: float = 0


KEY_MOTIONS = {
    **dict.fromkeys(("w", "up"), CameraMotion(ahead=1)),
    **dict.fromkeys(("s", "down"), CameraMotion(ahead=-1)),
    **dict.fromkeys(("d", "right"), CameraMotion(right=1)),
    **dict.fromkeys(("a", "left"), CameraMotion(right=-1)),
    **dict.fromkeys(("=", "+", "[+]"), CameraMotion(zoom=1)),
    **dict.fromkeys(("-", "[-]"), CameraMotion(zoom=-1)),
    "q": CameraMotion(turn=-1),
    "e": CameraMotion(turn=1),
    "page up": CameraMotion(tilt=0.6),
    "page down": CameraMotion(tilt=-0.6),
}


def edge_motion(sample: PenSample, camera: Camera) -> CameraMotion:
    if not (sample.hover or sample.contact):
        return CameraMotion()
    right = (sample.x >= camera.width_pixels - EDGE_PIXELS) - (sample.x < EDGE_PIXELS)
    ahead = (sample.y < EDGE_PIXELS) - (sample.y >= camera.height_pixels - EDGE_PIXELS)
    if any(sample.barrel):
        return CameraMotion(turn=right * sample.barrel[0], zoom=ahead * sample.barrel[1])
    return CameraMotion(right, ahead)


class Steering:
    def __init__(self, rig: OrbitCamera, now: float) -> None:
        self._rig, self._last = rig, now
        self.keys: set[str] = set()
        self._inside_at = now  # when the pen was last away from the edges

    def poll(self, sample: PenSample | None, now: float) -> None:
        seconds, self._last = min(now - self._last, LONGEST_STEP_SECONDS), now
        motions = [KEY_MOTIONS[key] for key in self.keys]
        if sample is None or not any(by_pen := edge_motion(sample, self._rig.camera)):
            self._inside_at = now
        elif now - self._inside_at >= DWELL_SECONDS:
            motions.append(by_pen)
        if not motions:
            return
        step = CameraMotion(*(np.sum(motions, axis=0).clip(-1, 1) * seconds).tolist())
        if step.right or step.ahead:
            self._rig.pan(step.right * PAN_SHARE_PER_SECOND, step.ahead * PAN_SHARE_PER_SECOND)
        if step.turn or step.tilt:
            self._rig.orbit(
                step.turn * TURN_DEGREES_PER_SECOND, step.tilt * TURN_DEGREES_PER_SECOND
            )
        if step.zoom:
            self._rig.zoom(math.pow(2, step.zoom * ZOOM_DOUBLINGS_PER_SECOND))
