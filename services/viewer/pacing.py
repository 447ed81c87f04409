"""When to draw the next frame."""

import math

FRAME_SECONDS, RESTING_FRAME_SECONDS = 1 / 90, 1 / 30  # at rest only the water moves
SOFTWARE_FRAME_SECONDS, SOFTWARE_RESTING_FRAME_SECONDS = 1 / 40, 1 / 5
LONGEST_BREAK_SECONDS = 0.05
YIELD_SECONDS = 0.06  # after pen-up the other services need the processor more than a frame does


class Pacer:
    """Software OpenGL draws on the other services' processors, so it rests as long as it works."""

    def __init__(self, software: bool) -> None:
        self._software = software
        self._began, self._took = -math.inf, 0.0

    def drew(self, began: float, ended: float) -> None:
        self._began, self._took = began, ended - began

    def next_frame_at(self, lively: bool, pen_up_at: float) -> float:
        if not self._software:
            return self._began + (FRAME_SECONDS if lively else RESTING_FRAME_SECONDS)
        least = SOFTWARE_FRAME_SECONDS if lively else SOFTWARE_RESTING_FRAME_SECONDS
        gap = max(least, self._took + min(self._took, LONGEST_BREAK_SECONDS))
        return max(self._began + gap, pen_up_at + YIELD_SECONDS)
