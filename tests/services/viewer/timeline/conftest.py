"""The window's core on a live run, with the director and the keeper, all in this process."""

import json

import pygame
import pytest

from sketchpath.engine.director import Director
from sketchpath.maps.scenes import load_scene
from sketchpath.protocol.messages import Health
from sketchpath.services.autosave.core import Keeper
from sketchpath.services.autosave.places import SceneFiles
from sketchpath.services.common.runtime.runfiles import RunFiles, write_start
from sketchpath.services.simulation.core import Simulation
from sketchpath.services.viewer.core import LISTENS, Viewer
from sketchpath.services.viewer.features.timeline.feature import TimelineFeature
from tests.services.viewer.conftest import SIZE, Hand
from tests.support.rig import Rig, block_of

RED = block_of(4, 8, 2, 4, kind="red")
BLUE = block_of(4, 22, 2, 4, first_id=11, kind="blue")


class OnTheBus:
    def __init__(self, core, listens):
        self.listens, self._core, self.poll = listens, core, core.poll

    def handle(self, message, now):
        self._core.handle(message) if isinstance(self._core, Keeper) else self._core.handle(
            message, now
        )
        return []


class Studio(Hand):
    def __init__(self, folder, script=(), **more):
        (folder / "field.terrain").write_text(json.dumps({"surface": ["." * 48] * 32}))
        scene = {"kinds": {"red": {}, "blue": {}}, "agents": RED + BLUE, "script": script, **more}
        (source := folder / "scene.json").write_text(json.dumps({"map": "field.terrain", **scene}))
        loaded, self.folder = load_scene(str(source)), folder
        self.rig = rig = Rig(loaded.terrain, clock="live", **scene)
        (run := folder / "run").mkdir()
        write_start(run, rig.start)
        files = RunFiles(run)

        def write(entry):
            rig.journal.append(entry)
            files.append(entry)

        self.viewer, self._held, self.at = Viewer("viewer", SIZE), set(), (640, 300)
        places = SceneFiles.of(str(source), loaded.scene, None, None)
        self.keeper = Keeper(rig.start, places, lambda: rig.journal, print, folder / "drafts", True)
        rig.cores |= {
            "simulation": Simulation(rig.start, rig.options, write),
            "viewer": OnTheBus(self.viewer, LISTENS),
            "keeper": OnTheBus(self.keeper, Keeper.listens),
            "director": Director(run),
        }
        rig.publish(*(Health(role, role, 1, "ready") for role in ("input", "sketch", "planner")))
        rig.run_until(lambda: self.viewer.workspace)
        workspace = self.viewer.workspace
        self.session, self.pointer = workspace.session, workspace.devices.pointer
        self.timeline = self.feature(TimelineFeature)

    def feature(self, kind):
        return next(each for each in self.pointer.features if isinstance(each, kind))

    @property
    def now(self):
        return self.rig.now

    @property
    def editor(self):
        return self.session.editor

    @property
    def notices(self):
        return [notice.text for notice in self.session.notices.current(self.now)]

    @property
    def panel(self):
        return self.timeline.geometry(self.pointer.layout)

    def wait(self, seconds=0.01):
        for _ in range(round(seconds / 0.01)):
            self.rig.turn(0.01)

    def settle(self):
        self.wait(0.1)
        self.rig.run_until(
            lambda: not self.editor or self.editor.taking_seconds is None, 0.01, 5000
        )
        self.wait(0.1)

    def press(self, *names):
        for name in names:
            self.tap(name)
            self.settle()

    def draw(self, *cells):
        self.drag(*(self.over(*cell) for cell in cells))
        self.settle()

    def scrub(self, seconds):
        self.drag((self.panel.x_of(seconds), self.panel.box.top + 8))
        self.settle()

    def move_bar(self, number, seconds=0.0):
        at, bar = self.panel, self.timeline.bars[number]
        x, y = at.x_of(bar.step.t) + 3, at.y_of(bar)
        self.drag((x, y), (x + seconds * at.pixels_per_second, y))
        self.settle()

    def slide(self, name, pixels):
        x, y = self.pointer.layout.buttons[name].centre
        self.drag((x, y), (x + pixels, y))
        self.settle()

    def type(self, text):
        for letter in text:
            self.key(pygame.K_RETURN if letter == "\n" else ord(letter), unicode=letter)
        self.settle()


@pytest.fixture
def studio(tmp_path, monkeypatch):
    monkeypatch.setenv("SKETCHPATH_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return lambda *script, **more: Studio(tmp_path, list(script), **more)
