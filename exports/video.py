"""The 3D view as MP4 or GIF, rendered without a screen."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image

from sketchpath.exports.frames import FPS
from sketchpath.exports.playback import Playback, frame_seconds
from sketchpath.exports.progress import progress
from sketchpath.exports.run import Run, Size
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.errors import BadInput, JobFailed
from sketchpath.protocol.files import write_atomically
from sketchpath.services.common.art import palette
from sketchpath.services.common.art.dyes import colours_of
from sketchpath.services.common.shots.cameras import KeyedCamera
from sketchpath.services.viewer.input.orbit import OrbitCamera
from sketchpath.services.viewer.render.accents import Accents
from sketchpath.services.viewer.window import NoWindow, unseen_window

MP4_PIXELS, GIF_PIXELS = (1280, 720), (640, 360)
GIF_FPS, MOST_GIF_FPS = 12.5, 50.0  # a GIF counts in hundredths, and players slow down one of them
MOST_GIF_PIXELS = 2**30  # Pillow holds all frames until it writes them
MOST_GIF_KINDS = 32  # whose colours are kept exactly
CLOSEST_CELLS = 36.0
FRAMED_POINTS = 20_000


def write_mp4(run: Run, path: Path) -> None:
    import av

    fps, (width, height) = run.settings.fps or FPS, run.settings.size_pixels or MP4_PIXELS
    if width % 2 or height % 2:
        raise BadInput(f"--size {width}x{height}: an MP4 needs an even width and height")
    with (
        _filming(run, frame_seconds(run, fps, run.settings.speed), (width, height), path) as frames,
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
    seconds = frame_seconds(run, fps, run.settings.speed)
    if len(seconds) * size[0] * size[1] > MOST_GIF_PIXELS:
        raise BadInput(
            f"{path}: {len(seconds):,} frames are too many for a GIF of this size; "
            "use --speed, --until, a lower --fps or a smaller --size, or write an .mp4"
        )
    milliseconds = np.diff(np.rint(np.arange(len(seconds) + 1) * 100 / fps)).astype(int) * 10
    with _filming(run, seconds, size, path) as frames:
        pictures = list(_in_one_palette(frames, colours_of(run.history.kinds)))
    with write_atomically(path) as file:
        durations = milliseconds.tolist() if len(pictures) > 1 else int(milliseconds[0])
        pictures[0].save(
            file, "GIF", append_images=pictures[1:], save_all=True, duration=durations, loop=0
        )


def _in_one_palette(
    frames: Iterator[Image.Image], dyes: list[palette.Colour]
) -> Iterator[Image.Image]:
    """What stands still then keeps its colours, and is stored once."""
    first = next(frames)
    kept = [*dyes[:MOST_GIF_KINDS], palette.SELECTED, palette.TROUBLE, palette.AREA, palette.FENCE]
    kept += [palette.TEXT, palette.PANEL]  # of things that may appear later
    found = first.quantize(255 - len(kept), Image.Quantize.MAXCOVERAGE, kmeans=1).getpalette() or []
    colours = Image.new("P", (1, 1))
    colours.putpalette([*found[: 3 * (255 - len(kept))], *np.ravel(kept).tolist()])
    yield first.quantize(palette=colours, dither=Image.Dither.NONE)
    for frame in frames:
        yield frame.quantize(palette=colours, dither=Image.Dither.NONE)


@contextmanager
def _filming(run: Run, seconds: Floats, size: Size, path: Path) -> Iterator[Iterator[Image.Image]]:
    """Unless a camera is chosen, one that stands still sees all that happens."""
    keyed = KeyedCamera(run.camera, run.terrain) if run.camera else None
    accents = Accents(clean=run.settings.clean)
    orbit, state = OrbitCamera(run.terrain, size), Playback(run, seconds)
    points = np.concatenate([np.zeros((0, 4)), *(life.track for life in run.all_lives)])[:, 1:]
    orbit.frame(points[:: 1 + len(points) // FRAMED_POINTS], CLOSEST_CELLS)
    try:
        with unseen_window(size) as window:
            from sketchpath.services.viewer.render.renderer import (
                Renderer,  # needs OpenGL to be there
            )

            is_slow = window.is_software and window.drawable_size == size
            renderer = Renderer(thrifty=is_slow and not (keyed or accents.clean))

            def film(frame: int) -> Image.Image:
                renderer.begin(size)
                ticks = state.go_to(frame)
                camera = keyed.at(state, ticks, size) if keyed else orbit.camera
                renderer.draw_world(state, camera, ticks, accents)
                return renderer.picture().convert("RGB")

            yield map(film, progress(range(len(seconds)), len(seconds), "Rendering frames"))
    except NoWindow as error:
        raise JobFailed(f"{path}: no video was made: {error}") from None
