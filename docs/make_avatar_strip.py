"""Makes docs/images/avatar-strip.png: `python -m docs.make_avatar_strip`.

The playground's hero is steered through a real run, whose journal the window's renderer then draws.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from docs.make_pictures import IMAGES, LAUNCHER
from sketchpath.exports.run import ExportSettings, Run, open_history
from sketchpath.exports.video import Playback
from sketchpath.maps.formats import BUNDLED
from sketchpath.protocol.values import Camera
from sketchpath.services.viewer.render.renderer import Renderer
from sketchpath.services.viewer.ui.widgets import Label
from sketchpath.services.viewer.window import unseen_window

HERO, ROW, LAST_COLUMN = 1, 10, 33
PANEL_PIXELS, GAP_PIXELS, DISTANCE_CELLS = (250, 310), 4, 5.2
FIELD_DEGREES = 27


class StripRow(NamedTuple):
    """A row of the strip: frames as the hero passes these places, seen from this side."""

    words: str
    places: tuple[float, ...]
    yaw_degrees: float
    pitch_degrees: float


SHOTS = (
    StripRow("Ducking", (27.3, 28.3, 28.7, 29.35, 30.5), 4, 5),
    StripRow("Twisting", (12.3, 13.7, 14.0, 14.3, 15.8), 90, 48),
)


def steered_run(folder: Path) -> Run:
    scene = json.loads((BUNDLED / "playground.json").read_text())
    (start,) = (agent["at"][0] for agent in scene["agents"] if agent["id"] == HERO)
    cells = [[x, ROW] for x in range(start + 1, LAST_COLUMN)]
    scene["script"] = [{"t": 0, "steer": {"agent": HERO, "cells": cells}}]
    (folder / "scene.json").write_text(json.dumps(scene))
    words = [LAUNCHER, "run", folder / "scene.json", "--headless", "--out", folder / "run"]
    subprocess.run([sys.executable, *map(str, words)], check=True)
    return Run(open_history(folder / "run"), ExportSettings())


def panels(run: Run, shot: StripRow, renderer: Renderer) -> list[Image.Image]:
    track = run.history.tracks()[HERO]
    state, pictures = Playback(run, np.interp(shot.places, track[:, 1], track[:, 0])), []
    for frame, x in enumerate(shot.places):
        z = float(run.terrain.top_at(x, ROW)) + 1.0
        camera = Camera(
            x,
            ROW,
            z,
            DISTANCE_CELLS,
            *PANEL_PIXELS,
            shot.yaw_degrees,
            shot.pitch_degrees,
            FIELD_DEGREES,
        )
        renderer.begin(PANEL_PIXELS)
        renderer.draw_world(state, camera, state.go_to(frame))
        pictures.append(renderer.picture())
    label = Label(shot.words, 14).paint(1)
    pictures[0].paste(label, (6, 6), label)
    return pictures


def main() -> None:
    with tempfile.TemporaryDirectory() as name, unseen_window(PANEL_PIXELS):
        run = steered_run(Path(name))
        rows = [panels(run, shot, Renderer(thrifty=False)) for shot in SHOTS]
    across, down = (side + GAP_PIXELS for side in PANEL_PIXELS)
    size = len(rows[0]) * across - GAP_PIXELS, len(rows) * down - GAP_PIXELS
    page = Image.new("RGB", size, "white")
    for row, column in np.ndindex(len(rows), len(rows[0])):
        page.paste(rows[row][column], (column * across, row * down))
    colours = page.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=4)
    page.quantize(palette=colours).save(IMAGES / "avatar-strip.png", optimize=True)


if __name__ == "__main__":
    main()
