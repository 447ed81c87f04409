"""Directing the example's shot of 300 agents: `./run bench shot`.

Scrubbing is the CPU time from moving the playhead to the finished picture, beside frames of plain
playing. Retiming is the wall time from the changed script to the take being ready in the window,
beside a headless run of the same shot. Blender is the `blender` on the path, or the Python given
as `./run bench shot PYTHON`, which must have `bpy`.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from sketchpath.bench.report import Figure, report
from sketchpath.engine.director import Director
from sketchpath.maps.scenes import load_scene
from sketchpath.protocol.codec import pack
from sketchpath.protocol.messages import Clock, Retake, SnapshotChunk, Taken
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.runtime.runfiles import Start, write_start
from sketchpath.services.viewer.core import Viewer
from sketchpath.services.viewer.features.timeline.editor import ShotEditor
from sketchpath.services.viewer.window import SIZE_PIXELS, unseen_window

ROOT = Path(__file__).parents[1]
SHOT = ROOT / "examples/bridge_shot/shot.json"
SECONDS, FRAMES, RETIMINGS = 20, 100, 5
FRAME_MS, RETIME_SECONDS, IMPORT_SECONDS = 25.0, 2.0, 20.0
# Blender 3.4's importer names a type that its NumPy has dropped.
IMPORT = """
import bpy, numpy, sys, time
numpy.bool = bool
bpy.ops.wm.read_factory_settings(use_empty=True)
began = time.process_time()
bpy.ops.import_scene.gltf(filepath=sys.argv[-1])
print("imported", bpy.app.version_string.split()[0], time.process_time() - began)
"""


class Desk:
    """The window's core with its time line open, and a director beside it."""

    def __init__(self, folder: Path) -> None:
        loaded, self.viewer = load_scene(str(SHOT)), Viewer("viewer", SIZE_PIXELS)
        write_start(folder, Start(loaded.snapshot(), loaded.scene.script))
        self._director = Director(folder)
        self.viewer.handle(Clock(0, 0, 0), 0)
        self.viewer.handle(SnapshotChunk("viewer", 0, 0, 1, pack(loaded.snapshot())), 0)
        assert self.viewer.workspace is not None
        self._session = self.viewer.workspace.session
        self.editor = self._session.editor = ShotEditor(self._session, 1)
        self.take()

    def take(self) -> float:
        """Returns the seconds for which the window was held up."""
        self._session.outbox.clear()
        self.editor.poll()
        answers = [
            a
            for m in self._session.outbox
            if isinstance(m, Retake)
            for a in self._director.handle(m, 0)
        ]
        while not (answers and isinstance(answers[-1], Taken) and answers[-1].file):
            answers = self._director.poll(0)
        began = time.perf_counter()
        self.editor.hear_take(answers[-1])
        self.editor.hold()
        return time.perf_counter() - began


def _retiming(desk: Desk, folder: Path) -> Iterable[Figure]:
    times, stalls = [], []
    for _ in range(RETIMINGS):
        step = next(step for step in desk.editor.shot.script if step.orders)
        began = time.perf_counter()
        desk.editor.change_step(step, replace(step, t=step.t + 0.2))
        stalls.append(desk.take() * 1000)
        times.append(time.perf_counter() - began)
    began = time.perf_counter()
    _command("run", SHOT, "--headless", "--until", SECONDS, "--out", folder / "run")
    baseline = f"{time.perf_counter() - began:.2f} s, a headless run"
    what = f"retiming, to a take of {desk.editor.last_tick / TICKS_PER_SECOND:g} s"
    measured = f"{statistics.median(times):.2f} s, at most {max(times):.2f}"
    yield Figure(what, measured, baseline, f"{RETIME_SECONDS:g} s", max(times) <= RETIME_SECONDS)
    yield Figure("the window's share of that", f"at most {max(stalls):.0f} ms")


def _scrubbing(desk: Desk) -> Iterable[Figure]:
    with unseen_window(SIZE_PIXELS) as window:
        from sketchpath.services.viewer.render.gl import GL
        from sketchpath.services.viewer.render.renderer import Renderer

        renderer = Renderer(window.is_software)

        def frame_ms(ticks: float) -> float:
            began = time.process_time()
            desk.editor.seek(ticks)
            desk.viewer.draw(renderer, SIZE_PIXELS, 0)
            GL.glFinish()
            return (time.process_time() - began) * 1000

        played = [frame_ms(200 + tick) for tick in range(2 * FRAMES)][FRAMES:]
        leaps = np.random.default_rng(0).uniform(0, SECONDS * TICKS_PER_SECOND, FRAMES)
        scrubbed = [frame_ms(ticks) for ticks in leaps]
    for name, percent in ("median", 50), ("p95", 95):
        ours, theirs = (float(np.percentile(each, percent)) for each in (scrubbed, played))
        what, baseline = f"a frame after a leap, {name}", f"{theirs:.1f} ms, playing"
        yield Figure(what, f"{ours:.1f} ms", baseline, f"{FRAME_MS:g} ms", ours <= FRAME_MS)


def _importing(folder: Path, python: str | None) -> Iterable[Figure]:
    if not (python or shutil.which("blender")):
        print("skipped: the import needs blender, or a Python with bpy")
        return
    blender = [python, "-c", IMPORT] if python else ["blender", "-b", "--python-expr", IMPORT, "--"]
    scene = json.loads(SHOT.read_text("utf-8"))
    scene["kinds"] = {name: {"body": "humanoid"} for name in scene["kinds"]}
    (folder / "jointed.json").write_text(json.dumps(scene))
    _command(
        "run",
        folder / "jointed.json",
        "--headless",
        "--until",
        SECONDS,
        "--out",
        folder / "jointed",
    )
    for name, run, flags in (
        ("sliding", "run", []),
        ("walking", "run", ["--walk"]),
        ("humanoids", "jointed", []),
    ):
        _command("export", folder / run, path := folder / f"{name}.glb", *flags)
        said = subprocess.run([*blender, str(path)], capture_output=True, text=True, check=True)
        version, text = said.stdout.rpartition("imported ")[2].split()[:2]
        what, seconds = f"import into Blender {version}, {name}", float(text)
        yield Figure(
            what, f"{seconds:.1f} s of CPU", "", f"{IMPORT_SECONDS:g} s", seconds <= IMPORT_SECONDS
        )


def _command(*words: object) -> None:
    launcher = [sys.executable, str(ROOT / "launcher.py")]
    subprocess.run([*launcher, *map(str, words)], check=True, capture_output=True)


def main(python: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as name:
        desk = Desk(folder := Path(name))
        figures = [*_retiming(desk, folder), *_scrubbing(desk), *_importing(folder, python)]
    report("A shot of 300 agents", figures)


if __name__ == "__main__":
    main(*sys.argv[1:2])
