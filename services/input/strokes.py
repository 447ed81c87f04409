"""Pooling one source's pen samples into strokes (thesis 5.3)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from sketchpath.protocol.arrays import pack_floats
from sketchpath.protocol.limits import MAX_STROKES
from sketchpath.protocol.messages import Pen, PenSample, Stroke
from sketchpath.protocol.values import DRAWING_SECONDS, MANY_STROKE_MODES, Camera, Tool

BRIDGE_SECONDS = 0.02  # a lift shorter than this is a drop-out. It delays every order as much.
BRIDGE_PIXELS = 40.0
SILENCE_SECONDS = 10.0  # a source that says nothing for this long has lost its release
GAP_SECONDS = 2.0  # so has one that turns up elsewhere after this long: a held pen repeats itself
PREVIEW_SECONDS = 0.08
MOST_POINTS = 8192
MOST_CAMERAS = 2048


@dataclass
class StrokeInProgress:
    """A stroke in the making."""

    source: str
    tool: Tool
    secondary: bool
    began_seconds: float  # on the source's clock
    pixels: list[tuple[float, float]] = field(default_factory=list)
    cameras: list[tuple[int, Camera]] = field(default_factory=list)
    seconds: float = 0.0
    breaks: list[int] = field(default_factory=list)  # the points that begin later strokes
    _stride: int = 1  # once a stroke has been thinned, what follows is kept as sparsely
    _passed: int = 0  # points since the last one that is kept; the latest stands in for them

    def begin_another(self) -> None:
        if self.pixels and len(self.breaks) < MAX_STROKES:
            self.breaks.append(len(self.pixels))
            self._passed = 0

    def add(self, sample: PenSample, camera: Camera) -> None:
        self.seconds = max(self.seconds, min(sample.seconds - self.began_seconds, 1e6))
        goes_on = self.pixels and self.breaks[-1:] != [len(self.pixels)]
        if goes_on and (self.pixels[-1], self.cameras[-1][1]) == ((sample.x, sample.y), camera):
            return
        if self._passed:
            self.pixels.pop()
            if self.cameras[-1][0] == len(self.pixels):
                self.cameras.pop()
        if not self.cameras or self.cameras[-1][1] != camera:
            self.cameras.append((len(self.pixels), camera))
        self.pixels.append((sample.x, sample.y))
        self._passed = (self._passed + 1) % self._stride
        while len(self.pixels) > MOST_POINTS or len(self.cameras) > MOST_CAMERAS:
            self._thin()

    def stroke(self, sender: str, number: int, whole: bool) -> Stroke:
        pixels, cameras = pack_floats(self.pixels), list(self.cameras)
        details = self.tool, self.seconds, self.secondary, whole, self.began_seconds
        return Stroke(sender, number, self.source, pixels, cameras, *details, None, [*self.breaks])

    def _thin(self) -> None:
        """Keep every second point and the last, each with its own camera."""
        starts, pixels = dict(self.cameras), self.pixels
        self._stride, self._passed = 2 * self._stride, 0
        self.breaks = [(first + 1) // 2 for first in self.breaks]
        camera, self.pixels, self.cameras = self.cameras[0][1], [], []
        for index, pixel in enumerate(pixels):
            camera = starts.get(index, camera)
            if index % 2 == 0 or index == len(pixels) - 1:
                if not self.cameras or self.cameras[-1][1] is not camera:
                    self.cameras.append((len(self.pixels), camera))
                self.pixels.append(pixel)


def _by_mode(tool: Tool) -> bool:
    return tool.mode in MANY_STROKE_MODES


class Pooler:
    def __init__(self, takes_more: Callable[[Tool], bool] = _by_mode) -> None:
        self._tool_takes_more = takes_more
        self.ink: StrokeInProgress | None = None
        self._lifted: tuple[float, float] | None = None  # on our clock, and on the source's
        self._heard = 0.0
        self._sampled_seconds = 0.0  # on the source's clock
        self._previewed = -math.inf

    def feed(self, pen: Pen, now: float) -> list[StrokeInProgress]:
        """Returns the strokes that this has shown to be over."""
        self._heard, over = now, []
        for sample in pen.samples:
            if self._lifted and sample.contact and not self._bridges(sample):
                if self.ink and self._takes_more and self.ink.tool == pen.tool:
                    self.ink.begin_another()
                else:
                    over += self._end()
            elif self._lost_its_release(sample):
                self._end()
            self._sampled_seconds = sample.seconds
            if sample.contact:
                if self.ink is None:
                    self.ink = StrokeInProgress(
                        pen.source, pen.tool, sample.barrel[0], sample.seconds
                    )
                    self._previewed = -math.inf
                self._lifted = None
                self.ink.add(sample, pen.camera)
            elif self.ink and self._lifted is None:
                if sample.hover:
                    self.ink.add(sample, pen.camera)
                self._lifted = now, sample.seconds
        if pen.cancel and (
            not self._lifted or self._takes_more
        ):  # a stroke that is already over stands
            self._end()
        return over

    def poll(self, now: float) -> list[StrokeInProgress]:
        if self._lifted and now - self._lifted[0] >= self._lift_seconds:
            return self._end()
        if now - self._heard >= SILENCE_SECONDS:
            self._end()
        return []

    def patience_seconds(self, now: float) -> float:
        left = self._lifted[0] + self._lift_seconds - now if self._lifted else math.inf
        return min(left, PREVIEW_SECONDS)

    @property
    def _takes_more(self) -> bool:
        return self.ink is not None and self._tool_takes_more(self.ink.tool)

    @property
    def _lift_seconds(self) -> float:
        return DRAWING_SECONDS if self._takes_more else BRIDGE_SECONDS

    def take_preview(self, now: float) -> StrokeInProgress | None:
        is_over = self._lifted and not self._takes_more
        if self.ink is None or is_over or now - self._previewed < PREVIEW_SECONDS:
            return None
        self._previewed = now
        return self.ink

    def _bridges(self, sample: PenSample) -> bool:
        assert self._lifted is not None
        return self._is_near(sample) and 0 <= sample.seconds - self._lifted[1] <= BRIDGE_SECONDS

    def _lost_its_release(self, sample: PenSample) -> bool:
        late = abs(sample.seconds - self._sampled_seconds) >= GAP_SECONDS
        return late and not self._lifted and not self._is_near(sample)

    def _is_near(self, sample: PenSample) -> bool:
        last = self.ink.pixels[-1] if self.ink else (math.inf, math.inf)
        return math.dist(last, (sample.x, sample.y)) <= BRIDGE_PIXELS

    def _end(self) -> list[StrokeInProgress]:
        ink, self.ink, self._lifted = self.ink, None, None
        return [ink] if ink else []
