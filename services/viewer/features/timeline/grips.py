"""What a press on the time line's panel holds until the pen lifts."""

from collections.abc import Callable

from sketchpath.protocol.messages import PenSample
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.viewer.features.feature import Grip
from sketchpath.services.viewer.features.timeline.editor import ShotEditor
from sketchpath.services.viewer.features.timeline.panel import Geometry

TAP_PIXELS, SNAP_DIGITS = 4.0, 1  # a drag goes by tenths of a second
SCRUB_TICKS = 2


class Drag(Grip):
    """Moves something in time. `moved` is its new time, and None for a tap."""

    def __init__(
        self,
        held: object,
        seconds: float,
        start: PenSample,
        at: Geometry,
        done: Callable[[float | None], object],
    ) -> None:
        self.held, self.at, self._done = held, at, done
        self._seconds, self._x = seconds, start.x
        self.moved: float | None = None
        self.is_over = False

    def move(self, sample: PenSample) -> None:
        if self.moved is not None or abs(sample.x - self._x) > TAP_PIXELS:
            shift = (sample.x - self._x) / self.at.pixels_per_second
            self.moved = max(0.0, round(self._seconds + shift, SNAP_DIGITS))

    def release(self, sample: PenSample) -> None:
        self.is_over = True
        self._done(self.moved)

    def cancel(self) -> None:
        self.is_over = True


class Scrub(Grip):
    def __init__(self, editor: ShotEditor, at: Geometry) -> None:
        self._editor, self._at = editor, at

    def move(self, sample: PenSample) -> None:
        self._editor.seek(
            round(self._at.seconds_at(sample.x) * TICKS_PER_SECOND / SCRUB_TICKS) * SCRUB_TICKS
        )
