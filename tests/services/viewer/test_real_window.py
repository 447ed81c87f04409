"""The whole product, worked with a real mouse and keyboard in a real window."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from sketchpath.protocol.arrays import unpack_floats
from sketchpath.protocol.commands import Pace
from sketchpath.protocol.messages import Pen, PenSample
from sketchpath.protocol.values import Camera
from sketchpath.services.viewer.render.polylines import circle

pytestmark = pytest.mark.slow

LAUNCHER = Path(__file__).parents[3] / "launcher.py"
FOUR = {"agents": [{"id": n, "at": [8 + n % 2 * 2, 19 + n // 2 * 2]} for n in range(4)]}
ROUND_THE_FOUR = circle(9, 20, 5)


def route_of(game):
    state = game.client.state
    return unpack_floats(state.orders[int(state.agents["order"][0])].route, 2)


def passes(route, point):
    return np.hypot(*(route - point).T).min() < 2


def test_the_demo_is_circled_and_drawn_over_the_bridge_and_closing_leaves_nothing(play, tmp_path):
    game = play("demo", "--out", tmp_path / "out", "--screenshot", tmp_path / "end.png")
    game.press(circle(53, 69, 12.5))
    game.wait(lambda: game.previews and len(game.previews[-1].agents) == 100)
    game.journalled(lambda: game.xdotool("mouseup", 1))
    assert len(game.client.state.selection) == 100
    assert game.draw([(59, 65), (64, 62), (80, 61.5), (86, 60), (88, 54)]) == "path"
    game.client.submit(Pace(speed=8))
    places = game.rest()
    assert np.hypot(*(places - (88, 54)).T).max() < 10
    assert np.hypot(*(places.mean(axis=0) - (88, 54))) < 2

    game.close_window()
    assert game.process.wait(60) == 0
    assert psutil.wait_procs(game.children, timeout=10)[1] == []
    with (tmp_path / "out/trajectories.csv").open() as file:
        rows = list(csv.DictReader(file))
    crossed = {r["agent"] for r in rows if 71 <= float(r["x"]) <= 73 and 59 < float(r["y"]) < 64}
    assert len(crossed) == 100
    assert Image.open(tmp_path / "end.png").size == (1280, 800)


def test_a_route_is_drawn_edited_extended_cut_and_taken_back_while_paused(play):
    game = play(FOUR)
    game.journalled(lambda: game.tap("pause"))
    assert game.draw(ROUND_THE_FOUR) == "select"
    assert game.draw([(10, 20), (44, 20)]) == "path"

    assert game.draw([(20, 21), (22, 12), (32, 12), (34, 21)]) == "edit"
    assert passes(route_of(game), (27, 12))
    assert not passes(route_of(game), (27, 20))

    assert game.draw([(44, 20), (52, 30)]) == "append"
    assert passes(route_of(game)[-1:], (52, 30))

    assert game.draw(circle(40, 20, 3.5)) == "delete"
    assert route_of(game)[-1, 0] < 38

    game.journalled(lambda: game.tap("undo"))
    assert passes(route_of(game)[-1:], (52, 30))
    game.journalled(lambda: game.xdotool("key", "ctrl+y"))
    assert route_of(game)[-1, 0] < 38
    game.journalled(lambda: game.xdotool("key", "ctrl+z"))

    game.client.submit(Pace(speed=16))
    assert np.hypot(*(game.rest() - (52, 30)).T).max() < 3


def test_fences_areas_and_going_to_a_place_in_a_resized_window(play):
    game = play(FOUR)
    game.client.submit(Pace(speed=16))
    game.xdotool("windowsize", "--sync", game.window, 1000, 900)
    game.rig.resize((1000, 900))
    game.wait(lambda: game.draw([(30, 5)]) and game.pens[-1].camera == game.rig.camera)

    assert game.draw(circle(30, 20, 5)) == "fence"
    assert len(game.client.state.fences) == 1
    assert game.draw([(22, 14), (38, 26)]) == "lift"
    assert not game.client.state.fences

    assert game.draw(ROUND_THE_FOUR) == "select"
    assert game.draw([(40, 10)], button=3) == "goto"
    assert np.hypot(*(game.rest() - (40, 10)).T).max() < 3

    assert game.draw(circle(25, 30, 4)) == "area"
    assert np.hypot(*(game.rest() - (25, 30)).T).max() <= 4.3

    game.press([(45, 30)])
    game.wait(lambda: game.previews and game.previews[-1].gesture == "goto")
    assert game.journalled(lambda: game.xdotool("mouseup", 1)).submit.gesture == "goto"
    assert np.hypot(*(game.rest() - (45, 30)).T).max() < 3

    game.press([(10, 10), (30, 10)])
    game.xdotool("key", "Escape", "mouseup", 1)
    assert game.draw([(10, 30)]) == "clear"

    game.tap("spawn")
    game.journalled(lambda: (game.press([(20, 5), (24, 5)]), game.xdotool("mouseup", 1)))
    assert len(game.client.state.ids) == 9
    restart = game.journalled(lambda: game.choose("restart"))
    assert not restart.refusal
    assert game.wait(
        lambda: any(e.tick == 0 and e.sequence >= restart.sequence for e in game.entries)
    )


def test_with_no_screen_it_gives_the_cause_and_the_remedy():
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    environment = {key: value for key, value in os.environ.items() if key not in hidden}
    if sys.platform != "linux":
        environment["SDL_VIDEODRIVER"] = "none"
    command = [sys.executable, LAUNCHER, "run", "demo"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert "there is no screen" in done.stderr
    assert "--headless" in done.stderr
    assert "Traceback" not in done.stderr


def test_with_no_opengl_it_gives_the_cause_and_the_remedy(screen):
    command = [sys.executable, LAUNCHER, "run", "demo"]
    environment = screen | {"MESA_GL_VERSION_OVERRIDE": "2.1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert "OpenGL 3.3 is not available" in done.stderr
    assert "graphics driver" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_tablet_on_the_bus_draws_in_the_window(play):
    game = play(FOUR)
    tablet = Camera(0, 0, 0, 1, 1, 1)
    shares = (game.pixels(ROUND_THE_FOUR) / (1280, 800)).tolist()
    samples = [PenSample(x, y, 0, contact=True) for x, y in shares]
    samples.append(PenSample(*shares[-1], 0, contact=False))
    game.journalled(lambda: game.bus.publish(Pen("tablet", tablet, samples)))
    game.wait(lambda: len(game.client.state.selection) == 4)
    assert [e.submit.gesture for e in game.entries if e.submit and e.submit.gesture] == ["select"]
