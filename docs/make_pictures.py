"""Makes docs/images/ with the product itself: `python -m docs.make_pictures`.

The viewer joins a real headless stack, is given mouse events, and draws off screen.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pygame
from PIL import Image

from sketchpath.maps.make_bundled import curve
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.bus import Bus
from sketchpath.protocol.commands import Pace
from sketchpath.protocol.joining import read_join_file
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.viewer.core import LISTENS, Viewer
from sketchpath.services.viewer.input.actions import ACTIONS
from sketchpath.services.viewer.render.polylines import circle, on_ground
from sketchpath.services.viewer.render.renderer import Renderer
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.window import SIZE_PIXELS, unseen_window

IMAGES, LAUNCHER = Path(__file__).parent / "images", Path(__file__).parents[1] / "launcher.py"
PANEL_BOX, PANEL_SIZE, GAP_PIXELS = (290, 200, 990, 600), (490, 280), 6
FILM_BOX, FILM_SIZE, FRAME_TICKS = (200, 130, 1088, 610), (666, 360), 3
PATIENCE_SECONDS, SETTLE_SECONDS = 120.0, 0.5
SQUAD = [(41 + n % 3 * 2, 70 + n // 3 * 2) for n in range(9)]
Cells = Sequence[tuple[float, float]] | Floats


class Studio:
    def __init__(self, bus: Bus, renderer: Renderer) -> None:
        self._bus, self._renderer, self._viewer = bus, renderer, Viewer(bus.name, SIZE_PIXELS)
        self._at = [0.0, 0.0]
        self._wait(lambda: self._viewer.workspace is not None)
        self.session.replica.submit(Pace(paused=True))

    @property
    def session(self) -> Session:
        assert self._viewer.workspace
        return self._viewer.workspace.session

    def press(self, cells: Cells) -> None:
        rig = self.session.rig
        line = curve([(x, y) for x, y in cells], 60) if len(cells) > 1 else np.array(cells, float)
        for index, self._at in enumerate(
            to_pixels(rig.camera, on_ground(rig.terrain, line)).tolist()
        ):
            kind = pygame.MOUSEMOTION if index else pygame.MOUSEBUTTONDOWN
            self._event(pygame.Event(kind, pos=self._at, button=1, buttons=(1, 0, 0)))
        self.rest(SETTLE_SECONDS if len(cells) > 1 else 2 * SETTLE_SECONDS)

    def release(self) -> None:
        self._event(pygame.Event(pygame.MOUSEBUTTONUP, pos=self._at, button=1))
        self.rest(SETTLE_SECONDS)

    def draw(self, cells: Cells) -> None:
        self.press(cells)
        self.release()

    def play(self, seconds: float) -> None:
        self.session.replica.submit(Pace(True, step_ticks=round(seconds * TICKS_PER_SECOND)))
        self.rest(SETTLE_SECONDS)

    def rest(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        self._wait(lambda: time.monotonic() > until)

    def picture(self) -> Image.Image:
        self._viewer.draw(self._renderer, SIZE_PIXELS, time.monotonic())
        return self._renderer.picture()

    def film(self, seconds: float) -> list[Image.Image]:
        """The 3D view alone, a step at a time."""
        frames = []
        for _ in range(round(seconds * TICKS_PER_SECOND / FRAME_TICKS)):
            due = self.session.ticks + FRAME_TICKS - 0.5
            self.session.replica.submit(Pace(True, step_ticks=FRAME_TICKS))
            self._wait_for_tick(due)
            frames.append(self.picture().crop(FILM_BOX).resize(FILM_SIZE, Image.Resampling.LANCZOS))
        return frames

    def _wait_for_tick(self, tick: float) -> None:
        self._wait(lambda: self.session.ticks >= tick)

    def gesture(self, name: str, cells: Cells, then_seconds: float = 0) -> None:
        """The stroke just before the pen lifts, beside what came of it."""
        self.press(cells)
        assert self._viewer.workspace
        preview, before = self._viewer.workspace.devices.pointer.preview, self.picture()
        if preview is None or preview.gesture != name:
            sys.exit(f"the stroke for {name} was read as {preview}")
        self.release()
        self.play(then_seconds)
        self.save_pair(name, before)

    def save_pair(self, name: str, before: Image.Image) -> None:
        page = Image.new("RGB", (2 * PANEL_SIZE[0] + GAP_PIXELS, PANEL_SIZE[1]), "white")
        for index, picture in enumerate((before, self.picture())):
            panel = picture.resize(PANEL_SIZE, Image.Resampling.LANCZOS, PANEL_BOX)
            page.paste(panel, (index * (PANEL_SIZE[0] + GAP_PIXELS), 0))
        page.save(IMAGES / f"{name}.jpg", quality=80)

    def _event(self, event: pygame.Event) -> None:
        self._viewer.handle_event(event, time.monotonic())

    def _wait(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                sys.exit("the stack does not answer")
            for message in self._bus.receive(0.005):
                self._viewer.handle(message, time.monotonic())
            self._bus.publish(*self._viewer.poll(time.monotonic()))


@contextmanager
def studio(scene: str, folder: Path) -> Iterator[Studio]:
    join_file = folder / f"{Path(scene).stem}.join"
    flags = ["--headless", "--realtime", "--join-file", str(join_file)]
    with subprocess.Popen([sys.executable, str(LAUNCHER), "run", scene, *flags]) as stack:
        try:
            while not join_file.exists() and stack.poll() is None:
                time.sleep(0.05)
            with Bus(read_join_file(join_file), "studio", LISTENS) as bus:
                bus.join()
                yield Studio(bus, Renderer(thrifty=False))
        finally:
            stack.terminate()


def picture_the_demo(s: Studio) -> None:
    s.draw(circle(53, 69, 12.5))
    s.draw([(59, 65), (64, 62), (72, 61.5), (80, 61.5), (87, 64), (93, 61), (92, 54)])
    first, *rest = s.film(11)
    lasts = round(1000 * FRAME_TICKS / TICKS_PER_SECOND)
    first.save(IMAGES / "demo.webp", save_all=True, append_images=rest, duration=lasts, quality=50)
    s.session.replica.submit(Pace())
    s.draw([(52, 70), (58, 73), (65, 72), (72, 68), (86, 68)])
    s.session.settings.drawers.add("debug")
    s.session.settings.debug_layers.add("reserved")
    s.picture().save(IMAGES / "debug.jpg", quality=78)


def picture_the_gestures(s: Studio) -> None:
    s.session.rig.look_at(51, 72.5)
    s.session.rig.orbit(-s.session.rig.camera.yaw_degrees, 6)
    s.session.rig.zoom(s.session.rig.camera.distance / 49)
    s.gesture("fence", circle(56, 74, 4))
    s.gesture("lift", [(62, 77), (57, 73), (51, 69)])
    s.gesture("select", circle(43, 72, 4.4))
    s.gesture("path", [(45, 72), (50, 73), (55, 73.5), (60, 73)], then_seconds=0.5)
    s.gesture("append", [(60, 73), (62.5, 74), (61, 76.5), (57, 77.5)])
    s.gesture("edit", [(49.5, 74), (52, 69), (56, 69), (58, 74.5)])
    s.gesture("delete", circle(55, 68.8, 2))
    before = s.picture()
    ACTIONS["undo"].run(s.session)
    s.rest(SETTLE_SECONDS)
    s.save_pair("undo", before)
    s.gesture("area", circle(49, 77.6, 2.4), then_seconds=2)
    s.play(10)
    s.gesture("goto", [(59, 70)], then_seconds=1.5)
    s.play(10)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, unseen_window(SIZE_PIXELS):
        folder = Path(name)
        agents = [{"id": number, "at": cell} for number, cell in enumerate(SQUAD)]
        (folder / "squad.json").write_text(json.dumps({"map": "valley", "agents": agents}))
        with studio("demo", folder) as demo:
            picture_the_demo(demo)
        with studio(str(folder / "squad.json"), folder) as squad:
            picture_the_gestures(squad)


if __name__ == "__main__":
    main()
