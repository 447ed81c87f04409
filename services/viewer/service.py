"""The viewer's process: the window, the bus and the wall clock."""

import math
import sys
import time
from pathlib import Path

from sketchpath.protocol.bus import Bus
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import write_atomically
from sketchpath.services.common.motion.shown import load_in_background
from sketchpath.services.common.runtime.serving import Heartbeat
from sketchpath.services.common.runtime.setup import NO_WINDOW, Setup
from sketchpath.services.viewer.core import LISTENS, Viewer
from sketchpath.services.viewer.pacing import Pacer
from sketchpath.services.viewer.ui.widgets import paint_window_icon
from sketchpath.services.viewer.window import NoWindow, Window, open_window

# SDL and ZeroMQ cannot be waited on together, so the loop waits on the bus in short turns.
LIVELY_TURN_SECONDS, RESTING_TURN_SECONDS = 0.004, 0.012


def main(setup: Setup) -> None:
    try:
        window = open_window(" - ".join(filter(None, [setup.options.title, "Sketchpath"])))
    except NoWindow as error:
        print(error, file=sys.stderr)
        sys.exit(NO_WINDOW)
    load_in_background()
    window.set_icon(paint_window_icon())
    with Bus(setup.address, setup.name, LISTENS) as bus:
        loop = WindowLoop(setup, window, bus)
        loop.run()
    try:
        if setup.options.screenshot:
            loop.save_view(Path(setup.options.screenshot))
    except BadInput as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    finally:
        window.close()


class WindowLoop:
    def __init__(self, setup: Setup, window: Window, bus: Bus) -> None:
        from sketchpath.services.viewer.render.renderer import Renderer

        self._window, self._bus, self._heartbeat = window, bus, Heartbeat(setup)
        self._viewer, self._renderer = Viewer(setup.name, window.size), Renderer(window.is_software)
        self._pacer = Pacer(window.is_software)
        self._has_shown_world = False

    def run(self) -> None:
        """Until the window is closed or the run is over."""
        viewer, bus, turn_seconds = self._viewer, self._bus, 0.0
        self._draw()
        bus.join()
        while not viewer.is_finished:
            for message in bus.receive(turn_seconds):
                viewer.handle(message, time.monotonic())
            events = self._window.events()
            if events is None:
                return
            now = time.monotonic()
            for event in events:
                viewer.handle_event(event, now)
            viewer.resize(self._window.size)
            status = self._heartbeat.poll("ready" if self._has_shown_world else "starting", now)
            bus.publish(*viewer.poll(now), *status)
            lively = viewer.is_lively(now)
            pen_up_at = (
                viewer.workspace.devices.pointer.released_at if viewer.workspace else -math.inf
            )
            turn_seconds = LIVELY_TURN_SECONDS if lively else RESTING_TURN_SECONDS
            if now >= self._pacer.next_frame_at(lively, pen_up_at):
                self._draw()
                turn_seconds = 0.0

    def save_view(self, path: Path) -> None:
        self._viewer.draw(self._renderer, self._window.drawable_size, time.monotonic())
        with write_atomically(path) as file:
            self._renderer.picture().save(file, "PNG")

    def _draw(self) -> None:
        began, workspace = time.monotonic(), self._viewer.workspace
        self._viewer.draw(self._renderer, self._window.drawable_size, began)
        self._renderer.present()
        self._window.show_cursor(not (workspace and workspace.devices.tablet_is_active))
        self._window.flip()
        ended = time.monotonic()
        self._pacer.drew(began, ended)
        self._viewer.vitals.latency_seconds["viewer"] = ended - began
        self._has_shown_world = workspace is not None
