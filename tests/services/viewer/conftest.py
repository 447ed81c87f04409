"""A virtual screen, the product in a real window on it, and the viewer's core without one."""

import ctypes
import ctypes.util
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pygame
import pytest

from sketchpath.maps.scenes import LoadedScene, load_scene
from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol.bus import Bus
from sketchpath.protocol.client import connect
from sketchpath.protocol.codec import pack
from sketchpath.protocol.joining import read_join_file
from sketchpath.protocol.messages import Clock, Entry, Pen, Preview, SnapshotChunk
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Agent, Kind
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.viewer.core import Viewer
from sketchpath.services.viewer.input.orbit import OrbitCamera
from sketchpath.services.viewer.render.polylines import on_ground, resampled
from sketchpath.services.viewer.ui.rows import DRAWERS
from sketchpath.services.viewer.ui.toolbar import lay_out
from sketchpath.services.viewer.window import NoWindow, unseen_window

LAUNCHER = Path(__file__).parents[3] / "launcher.py"
SIZE = (1280, 800)
START_SECONDS, WAIT_SECONDS = 240, 60


def skip_unless_ci(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="module")
def display():
    """The name of a virtual screen of this module's own."""
    if missing := [tool for tool in ("Xvfb", "xdotool") if not shutil.which(tool)]:
        skip_unless_ci(f"needs {' and '.join(missing)}")
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1600x1000x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


@pytest.fixture
def screen(display):
    """The environment in which a program opens its window there."""
    others = ("WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    return {k: v for k, v in os.environ.items() if k not in others} | {"DISPLAY": display}


@pytest.fixture(scope="module")
def gl_context():
    try:
        with unseen_window(SIZE) as window:
            yield window
    except NoWindow as error:
        skip_unless_ci(str(error))


def way_to(name):
    """The buttons that lead from the main row to this one."""
    drawer = next((key for key, groups in DRAWERS.items() if name in sum(groups, ())), None)
    opener = "spawn" if drawer == "crowd" else drawer
    return [*way_to(opener), opener] if opener else []


def by_the_hand(entry):
    return entry.submit.gesture or entry.submit.sender.startswith("viewer")


class Game:
    """`sketchpath run` in a window, a hand on its mouse, and an ear on its bus."""

    def __init__(self, environment, folder, scene, *flags):
        self.environment, self.entries, self.previews, self.pens = environment, [], [], []
        join_file = folder / "run.join"
        command = [sys.executable, LAUNCHER, "run", scene, "--join-file", join_file, *flags]
        self.process = subprocess.Popen(command, env=environment)
        self.client = self.bus = None
        try:
            self.attach(scene, join_file)
        except BaseException:
            self.end()
            raise

    def attach(self, scene, join_file):
        self.wait(lambda: join_file.exists() or self.process.poll() is not None, START_SECONDS)
        if self.process.poll() is not None:
            pytest.fail("the run ended before its window was ready")
        self.client = connect(join_file)
        self.bus = Bus(read_join_file(join_file), "test", (Entry, Preview, Pen))
        self.bus.join()
        self.children = psutil.Process(self.process.pid).children()
        viewer = next(child for child in self.children if child.cmdline()[-1] == "viewer")
        self.window = self.xdotool("search", "--onlyvisible", "--pid", viewer.pid).split()[0]
        self.xdotool("windowmove", self.window, 0, 0, "windowfocus", self.window)
        stage = load_scene(scene)
        self.rig = OrbitCamera(stage.terrain, SIZE)
        self.rig.open_on(State(stage.snapshot()).positions(0))

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.check_output(
            command, env=self.environment, text=True, timeout=WAIT_SECONDS
        )

    def wait(self, condition, seconds=WAIT_SECONDS):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, "waited in vain"
            if self.bus is None:
                time.sleep(0.02)
                continue
            lists = {Entry: self.entries, Preview: self.previews, Pen: self.pens}
            for message in self.bus.receive(0.02):
                lists.get(type(message), []).append(message)
        return found

    def pixels(self, cells):
        line = np.array(cells, float)
        line = resampled(line, 1.0, most=200) if len(line) > 1 else line
        return to_pixels(self.rig.camera, on_ground(self.rig.terrain, line)).round().astype(int)

    def press(self, cells, button=1):
        """Put the pen down and move it along these points of the ground."""
        (x, y), *rest = self.pixels(cells).tolist()
        moves = [word for point in rest for word in ("mousemove", *point)]
        self.xdotool("mousemove", x, y, "mousedown", button, *moves)

    def journalled(self, act, wanted=by_the_hand):
        """Do something, and return the first such entry that follows, once the client has it."""
        before = self.client.state.sequence
        act()

        def found():
            later = (e for e in self.entries if e.sequence > before and e.submit and wanted(e))
            return next(later, None)

        entry = self.wait(found)
        self.wait(lambda: self.client.state.sequence >= entry.sequence)
        return entry

    def draw(self, cells, button=1):
        """Returns the gesture that the stroke was taken for."""

        def stroke():
            self.press(cells, button)
            self.xdotool("mouseup", button)

        return self.journalled(stroke, lambda entry: entry.submit.gesture).submit.gesture

    def tap(self, name, *drawers, further=()):
        camera, terrain = self.rig.camera, self.rig.terrain
        size = camera.width_pixels, camera.height_pixels
        cells = terrain.width, terrain.height
        box = lay_out(size, frozenset(drawers), cells, further).buttons[name]
        self.xdotool("mousemove", *map(round, box.centre), "click", 1)

    def choose(self, name):
        """A button of a row that is not open."""
        way = [*way_to(name), name]
        for number, each in enumerate(way):
            self.tap(each, *({"spawn": "crowd"}.get(row, row) for row in way[:number][-1:]))

    def rest(self):
        """Where everyone is, once at rest."""
        self.client.wait_until_idle(WAIT_SECONDS)
        return np.array(list(self.client.positions().values()))[:, :2]

    def close_window(self):
        """As a window manager does when the cross is clicked; xdotool needs one to be there."""
        x11 = ctypes.CDLL(ctypes.util.find_library("X11"))
        x11.XOpenDisplay.restype, x11.XInternAtom.restype = ctypes.c_void_p, ctypes.c_ulong
        display = ctypes.c_void_p(x11.XOpenDisplay(self.environment["DISPLAY"].encode()))
        protocols, delete = (
            x11.XInternAtom(display, n, 0) for n in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW")
        )
        client_message = 33, 0, 0, 0, int(self.window), protocols, 32, delete
        event = (ctypes.c_long * 24)(*client_message)
        x11.XSendEvent(display, ctypes.c_ulong(int(self.window)), 0, ctypes.c_long(0), event)
        x11.XCloseDisplay(display)

    def end(self):
        for connection in (self.client, self.bus):
            if connection:
                connection.close()
        self.process.terminate()
        self.process.wait(WAIT_SECONDS)


@pytest.fixture
def play(screen, tmp_path):
    """`play(scene, *flags)`: a bundled name, or a scene's JSON on a bare 60 x 40 field."""
    games = []

    def start(scene, *flags):
        if isinstance(scene, dict):
            (tmp_path / "field.terrain").write_text(json.dumps({"surface": ["." * 60] * 40}))
            (tmp_path / "scene.json").write_text(json.dumps({"map": "field.terrain", **scene}))
            scene = str(tmp_path / "scene.json")
        games.append(Game(screen, tmp_path, scene, *flags))
        return games[-1]

    yield start
    for game in games:
        game.end()


@pytest.fixture
def field():
    """100 x 80 with a hill and a wall; walkers 1 to 3, and a cart, 4."""
    y, x = np.mgrid[:80, :100]
    heights = (6 * np.exp(-((x - 62) ** 2 + (y - 30) ** 2) / 90)).astype(np.float32)
    surface = np.zeros((80, 100), np.uint8)
    surface[46:50, 40] = Surface.WALL
    agents = [
        Agent(1, (48, 40)),
        Agent(2, (52, 40)),
        Agent(3, (50, 44)),
        Agent(4, (44, 36), "cart"),
    ]
    scene = Scene("field", kinds={"cart": Kind(size=2)}, agents=agents)
    return State(LoadedScene(scene, Terrain(surface, heights)).snapshot())


class Hand:
    """Works the viewer's core with pygame's events, on a clock of its own."""

    def __init__(self, state):
        self.viewer, self.now, self.sent, self._held = Viewer("viewer", SIZE), 0.0, [], set()
        self.viewer.handle(Clock(0, 0, 0), 0)
        self.viewer.handle(SnapshotChunk("viewer", 0, 0, 1, pack(state.snapshot())), 0)
        self.session, self.pointer = (
            self.viewer.workspace.session,
            self.viewer.workspace.devices.pointer,
        )
        self.at = (640, 400)

    @property
    def camera(self):
        return self.session.rig.camera

    @property
    def samples(self):
        return [sample for pen in self.sent if isinstance(pen, Pen) for sample in pen.samples]

    @property
    def commands(self):
        return [message.command for message in self.sent if hasattr(message, "command")]

    def wait(self, seconds=0.01):
        for _ in range(round(seconds / 0.01)):
            self.now += 0.01
            out = self.viewer.poll(self.now)
            self.sent += out
            for submit in out:
                if hasattr(submit, "command"):  # acknowledged, and nothing changes
                    self.viewer.handle(Entry(self.session.state.sequence + 1, 0, submit), self.now)

    def event(self, kind, **fields):
        self.viewer.handle_event(pygame.Event(kind, **fields), self.now)
        self.wait()

    def move(self, *points):
        for self.at in points:
            self.event(
                pygame.MOUSEMOTION, pos=self.at, buttons=[n in self._held for n in (1, 2, 3)]
            )

    def down(self, button=1):
        self._held.add(button)
        self.event(pygame.MOUSEBUTTONDOWN, pos=self.at, button=button)

    def up(self, button=1, lost=False):
        self._held.discard(button)
        if not lost:
            self.event(pygame.MOUSEBUTTONUP, pos=self.at, button=button)

    def drag(self, *points, button=1):
        self.move(points[0])
        self.down(button)
        self.move(*points[1:])
        self.up(button)

    def tap(self, *names):
        """As a user would: first the buttons that open its row, if it is not in sight."""
        for name in names:
            if name not in self.pointer.layout.buttons:
                if "file" in way_to(name) or "tools" in way_to(name):
                    self.session.settings.drawers &= {"debug"}
                self.tap(way_to(name)[-1])
            self.drag(self.pointer.layout.buttons[name].centre)

    def key(self, key, mod=0, unicode="", seconds=0.0):
        self.event(pygame.KEYDOWN, key=key, mod=mod, unicode=unicode, scancode=0)
        self.wait(seconds)
        self.event(pygame.KEYUP, key=key, mod=0, unicode=unicode, scancode=0)

    def over(self, x, y):
        ground = on_ground(self.session.rig.terrain, np.array([(x, y)], float))
        return tuple(to_pixels(self.camera, ground)[0].tolist())


@pytest.fixture
def hand(field):
    return Hand(field)
