"""The 3D view as MP4 or GIF, rendered without a screen."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image

from sketchpath.exports.frames import FPS, positions_at
from sketchpath.exports.progress import progress
from sketchpath.exports.run import Run, Size
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.errors import BadInput, JobFailed
from sketchpath.protocol.files import write_atomically
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.viewer.input.orbit import OrbitCamera
from sketchpath.services.viewer.window import NoWindow, unseen_window

MP4_PIXELS, GIF_PIXELS = (1280, 720), (640, 360)
GIF_FPS, MOST_GIF_FPS = 12.5, 50.0  # a GIF counts in hundredths, and players slow down one of them
MOST_GIF_PIXELS = 2**30  # Pillow holds all frames until it writes them
MOST_FRAMES = 1_000_000
CLOSEST_CELLS = 36.0
FRAMED_POINTS = 20_000


class Playback(State):
    """The state as it was at any time, going forwards, with the agents' smoothed positions."""

    def __init__(self, run: Run, seconds: Floats) -> None:
        super().__init__(run.history.start)
        self._entries, self._seconds = deque(run.history.journal), seconds
        self._shifts: dict[int, Floats] = {}  # by agent: (x, y) for each frame
        self._frame = 0
        if run.settings.smooth:
            for planned, life in zip(run.planned_lives, run.lives("Smoothing"), strict=True):
                shift = positions_at(life.track, seconds) - positions_at(planned.track, seconds)
                shift = self._shifts.get(life.agent, 0) + shift[:, :2]
                self._shifts[life.agent] = shift.astype(np.float16)

    def go_to(self, frame: int) -> float:
        """Returns the frame's tick."""
        self._frame, tick = frame, float(self._seconds[frame]) * TICKS_PER_SECOND
        while self._entries and self._entries[0].tick <= tick + 1e-6:
            self.apply(self._entries.popleft())
        return tick

    def positions(self, tick: float) -> Floats:
        found = super().positions(tick)
        if self._shifts and len(found):
            found[:, :2] += [self._shifts[agent][self._frame] for agent in self.ids.tolist()]
        return found


def write_mp4(run: Run, path: Path) -> None:
    import av

    fps, (width, height) = run.settings.fps or FPS, run.settings.size_pixels or MP4_PIXELS
    if width % 2 or height % 2:
        raise BadInput(f"--size {width}x{height}: an MP4 needs an even width and height")
    with (
        _filming(run, _frame_seconds(run, fps), (width, height), path) as frames,
        write_atomically(path) as file,
    ):
        if not file.seekable():
            raise BadInput(f"{path}: an MP4 cannot be written into a pipe")
        try:
            with av.open(file, "w", "mp4") as container:
                rate = Fraction(fps).limit_denominator(1001)
                stream = container.add_stream("libx264", rate, {"preset": "veryfast", "crf": "20"})
                stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
                for picture in frames:
                    container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(picture))))
                container.mux(stream.encode(None))
        except (av.FFmpegError, av.codec.codec.UnknownCodecError) as error:
            raise JobFailed(f"{path}: FFmpeg could not encode H.264: {error}") from None


def write_gif(run: Run, path: Path) -> None:
    fps, size = run.settings.fps or GIF_FPS, run.settings.size_pixels or GIF_PIXELS
    if fps > MOST_GIF_FPS:
        raise BadInput(f"--fps {fps:g}: a GIF shows at most {MOST_GIF_FPS:g} frames a second")
    seconds = _frame_seconds(run, fps)
    if len(seconds) * size[0] * size[1] > MOST_GIF_PIXELS:
        raise BadInput(
            f"{path}: {len(seconds):,} frames are too many for a GIF of this size; "
            "use --speed, --until, a lower --fps or a smaller --size, or write an .mp4"
        )
    milliseconds = np.diff(np.rint(np.arange(len(seconds) + 1) * 100 / fps)).astype(int) * 10
    with _filming(run, seconds, size, path) as frames:
        pictures = list(_in_one_palette(frames))
    with write_atomically(path) as file:
        durations = milliseconds.tolist() if len(pictures) > 1 else int(milliseconds[0])
        pictures[0].save(
            file, "GIF", append_images=pictures[1:], save_all=True, duration=durations, loop=0
        )


def _in_one_palette(frames: Iterator[Image.Image]) -> Iterator[Image.Image]:
    """What stands still then keeps its colours, and is stored once."""
    from sketchpath.services.common.art import palette

    first = next(frames)
    kept = [*palette.KINDS, palette.SELECTED, palette.TROUBLE, palette.AREA, palette.FENCE]
    kept += [palette.TEXT, palette.PANEL]  # of things that may appear later
    found = first.quantize(255 - len(kept), Image.Quantize.MAXCOVERAGE, kmeans=1).getpalette() or []
    colours = Image.new("P", (1, 1))
    colours.putpalette([*found[: 3 * (255 - len(kept))], *np.ravel(kept).tolist()])
    yield first.quantize(palette=colours, dither=Image.Dither.NONE)
    for frame in frames:
        yield frame.quantize(palette=colours, dither=Image.Dither.NONE)


def _frame_seconds(run: Run, fps: float) -> Floats:
    step = run.settings.speed / fps
    count = math.ceil((run.last_seconds - run.first_seconds) / step - 1e-6) + 1
    if count > MOST_FRAMES:
        raise BadInput(f"--fps {fps:g}: that makes {count:,} frames; use --speed or --until")
    return (run.first_seconds + np.arange(count) * step).clip(max=run.last_seconds)


@contextmanager
def _filming(run: Run, seconds: Floats, size: Size, path: Path) -> Iterator[Iterator[Image.Image]]:
    """One camera sees all that happens."""
    orbit, state = OrbitCamera(run.terrain, size), Playback(run, seconds)
    points = np.concatenate([np.zeros((0, 4)), *(life.track for life in run.planned_lives)])[:, 1:]
    orbit.frame(points[:: 1 + len(points) // FRAMED_POINTS], CLOSEST_CELLS)
    try:
        with unseen_window(size) as window:
            from sketchpath.services.viewer.render.renderer import (
                Renderer,  # needs OpenGL to be there
            )

            renderer = Renderer(thrifty=window.is_software and window.drawable_size == size)

            def film(frame: int) -> Image.Image:
                renderer.begin(size)
                renderer.draw_world(state, orbit.camera, state.go_to(frame))
                return renderer.picture().convert("RGB")

            yield map(film, progress(range(len(seconds)), len(seconds), "Rendering frames"))
    except NoWindow as error:
        raise JobFailed(f"{path}: no video was made: {error}") from None
