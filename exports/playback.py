"""A run's state at one frame after another."""

import math
from collections import deque

import numpy as np

from sketchpath.exports.run import Run
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND

MOST_FRAMES = 1_000_000


class Playback(State):
    """The state as it was at any time, going forwards."""

    def __init__(self, run: Run, seconds: Floats) -> None:
        super().__init__(run.history.start)
        self._entries, self._seconds = deque(run.history.journal), seconds
        self.motion = run.motion

    def go_to(self, frame: int) -> float:
        """Returns the frame's tick."""
        tick = float(self._seconds[frame]) * TICKS_PER_SECOND
        while self._entries and self._entries[0].tick <= tick + 1e-6:
            self.apply(self._entries.popleft())
        return tick


def frame_seconds(run: Run, fps: float, speed: float = 1.0) -> Floats:
    step = speed / fps
    count = math.ceil((run.last_seconds - run.first_seconds) / step - 1e-6) + 1
    if count > MOST_FRAMES:
        raise BadInput(f"--fps {fps:g}: that makes {count:,} frames; use --speed or --until")
    return (run.first_seconds + np.arange(count) * step).clip(max=run.last_seconds)
