"""Pooling one source's pen samples into strokes (thesis 5.3)."""

from dataclasses import dataclass, field

from protocol.arrays import pack_floats
from protocol.messages import Pen, PenSample, Stroke
from protocol.values import Camera, Tool

BRIDGE_SECONDS = 0.02  # a lift shorter than this is a drop-out. It delays every order as much.
BRIDGE_PIXELS = 40.0
SILENCE_SECONDS = 10.0  # a source that says nothing for this long has lost its release
PREVIEW_SECONDS = 0.08
MOST_POINTS = 8192
MOST_CAMERAS = 2048


@dataclass
class Ink:
    """A stroke in the making."""

    source: str
    tool: Tool
    secondary: bool
    began_seconds: float  # on the source's clock
    pixels: list[tuple[float, float]] = field(default_factory=list)
    cameras: list[tuple[int, Camera]] = field(default_factory=list)
    seconds: float = 0.0

    def add(self, sample: PenSample, camera: Camera) -> None:
        self.seconds = max(self.seconds, min(sample.seconds - self.began_seconds, 1e6))
        moved_camera = not self.cameras or self.cameras[-1][1] != camera
        if moved_camera:
            self.cameras.append((len(self.pixels), camera))
        if moved_camera or self.pixels[-1] != (sample.x, sample.y):
            self.pixels.append((sample.x, sample.y))
        if len(self.pixels) > MOST_POINTS or len(self.cameras) > MOST_CAMERAS:
            self._thin()

    def stroke(self, sender: str, number: int, whole: bool) -> Stroke:
        pixels, cameras = pack_floats(self.pixels), list(self.cameras)
        details = self.tool, self.seconds, self.secondary, whole, self.began_seconds
        return Stroke(sender, number, self.source, pixels, cameras, *details)

    def _thin(self) -> None:
        """Keep every second point and the last, each with its own camera."""
        starts, pixels = dict(self.cameras), self.pixels
        camera, self.pixels, self.cameras = self.cameras[0][1], [], []
        for index, pixel in enumerate(pixels):
            camera = starts.get(index, camera)
            if index % 2 == 0 or index == len(pixels) - 1:
                if not self.cameras or self.cameras[-1][1] is not camera:
                    self.cameras.append((len(self.pixels), camera))
                self.pixels.append(pixel)


class Pooler:
    def __init__(self) -> None:
        self.ink: Ink | None = None
        self._lifted: tuple[float, float] | None = None  # on our clock, and on the source's
        self._heard = 0.0
        self._previewed = -PREVIEW_SECONDS

    def feed(self, pen: Pen, now: float) -> list[Ink]:
        """Returns the strokes that this has shown to be over."""
        self._heard, over = now, []
        for sample in pen.samples:
            if self.ink and self._lifted and sample.contact and not self._bridges(sample):
                over += self._end()
            if sample.contact:
                if self.ink is None:
                    self.ink = Ink(pen.source, pen.tool, sample.barrel[0], sample.seconds)
                    self._previewed = now - PREVIEW_SECONDS
                self._lifted = None
                self.ink.add(sample, pen.camera)
            elif self.ink and self._lifted is None:
                if sample.hover:
                    self.ink.add(sample, pen.camera)
                self._lifted = now, sample.seconds
        if pen.cancel:
            self._end()
        return over

    def poll(self, now: float) -> list[Ink]:
        if self._lifted and now - self._lifted[0] >= BRIDGE_SECONDS:
            return self._end()
        if now - self._heard >= SILENCE_SECONDS:
            self._end()
        return []

    def patience_seconds(self, now: float) -> float:
        return self._lifted[0] + BRIDGE_SECONDS - now if self._lifted else PREVIEW_SECONDS

    def take_preview(self, now: float) -> Ink | None:
        if self.ink is None or self._lifted or now - self._previewed < PREVIEW_SECONDS:
            return None
        self._previewed = now
        return self.ink

    def _bridges(self, sample: PenSample) -> bool:
        assert self.ink is not None
        assert self._lifted is not None
        x, y = self.ink.pixels[-1]
        near = abs(complex(sample.x - x, sample.y - y)) <= BRIDGE_PIXELS
        return near and sample.seconds - self._lifted[1] <= BRIDGE_SECONDS

    def _end(self) -> list[Ink]:
        ink, self.ink, self._lifted = self.ink, None, None
        return [ink] if ink else []
