"""`run` and the demo, through the real processes."""

import csv
import json
import os
import signal

import numpy as np
import psutil
import pytest
from PIL import Image

from sketchpath.protocol import connect
from tests.support.checks import closest_approach
from tests.support.command_line import command
from tests.support.processes import is_gone, live_stack, sketchpath, wait_for, write_scene
from tests.support.rig import block_of, circle

RIVER = ["." * 44 if y in (4, 5) else "." * 20 + "WWW" + "." * 21 for y in range(24)]
CROSSING = [
    {"t": 0, "stroke": circle(5, 16, 4.5)},
    {"t": 0.5, "stroke": [[5, 16], [14, 4.5], [28, 4.5], [37, 17]]},
]
SCREEN = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")


@pytest.fixture
def scene(tmp_path):
    return write_scene(tmp_path, RIVER, block_of(3, 14, 5, 25), CROSSING)


def read_run(folder):
    tracks = {}
    with (folder / "trajectories.csv").open(newline="") as file:
        rows = csv.reader(file)
        assert next(rows) == ["agent", "t", "x", "y", "z"]
        for agent, *row in rows:
            tracks.setdefault(int(agent), []).append(list(map(float, row)))
    events = list(map(json.loads, (folder / "events.jsonl").read_text().splitlines()))
    return {agent: np.array(rows) for agent, rows in tracks.items()}, events


def arrived(events):
    return {agent for event in events if event["event"] == "arrived" for agent in event["agents"]}


@pytest.mark.slow
def test_a_lassoed_group_walks_the_drawn_way_and_two_runs_give_the_same_bytes(scene, tmp_path):
    for name in "ab":
        done = sketchpath("run", scene, "--headless", "--out", tmp_path / name)
        assert (done.returncode, done.stdout) == (0, ""), done.stderr
    for file in (tmp_path / "a").iterdir():
        assert file.read_bytes() == (tmp_path / "b" / file.name).read_bytes()
    tracks, events = read_run(tmp_path / "a")
    assert [(e["t"], e["gesture"]) for e in events if "gesture" in e] == [
        (0, "select"),
        (0.5, "path"),
    ]
    assert arrived(events) == set(tracks) == set(range(1, 26))
    assert all(np.hypot(*(track[-1, 1:3] - (37, 17))) < 4 for track in tracks.values())
    ((first, last),) = {(track[0, 0], track[-1, 0]) for track in tracks.values()}
    assert first == 0 and 0 <= last - events[-1]["t"] <= 2  # the bodies come to rest a little later
    assert closest_approach(list(tracks.items())) >= 0.7


@pytest.mark.slow
@pytest.mark.parametrize("clock", [[], ["--realtime"]], ids=["stepped", "live"])
def test_until_ends_the_run_in_mid_stride(scene, tmp_path, clock):
    done = sketchpath("run", scene, "--headless", *clock, "--until", 2.3, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    tracks, events = read_run(tmp_path)
    assert {track[-1, 0] for track in tracks.values()} == {2.3}
    assert not arrived(events)


@pytest.mark.slow
def test_a_bare_map_opens_with_agents_and_a_screenshot_needs_no_screen(scene, tmp_path):
    blind = {key: value for key, value in os.environ.items() if key not in SCREEN}
    flags = "--headless", "--out", tmp_path, "--screenshot", tmp_path / "view.png"
    done = sketchpath("run", tmp_path / "test.map", *flags, env=blind)
    if "OpenGL" in done.stderr and not os.environ.get("CI"):
        pytest.skip("needs OpenGL")
    assert done.returncode == 0, done.stderr
    assert len(read_run(tmp_path)[0]) == 40
    assert np.asarray(Image.open(tmp_path / "view.png")).std() > 20


def journalled_place(state, agent):
    """A client's `positions` run on between ticks, and so past the tick on which a run ends."""
    return tuple(state.positions(state.tick)[state.slots([agent])[0], :2])


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_ctrl_c_leaves_no_process_and_the_run_is_still_written(scene, tmp_path):
    flags = "--headless", "--realtime", "--out", tmp_path / "out"
    with live_stack(scene, tmp_path, *flags, start_new_session=True) as launcher:
        children = psutil.Process(launcher.pid).children()
        assert {"input", "sketch", "planner", "simulation"} <= {c.cmdline()[-1] for c in children}
        with connect(tmp_path / "run.join") as world:
            wait_for(lambda: journalled_place(world.state, 25) != (7, 18), "agent 25 to set off")
        os.killpg(launcher.pid, signal.SIGINT)
        assert launcher.wait(60) == 0
    assert all(map(is_gone, children))
    assert "Traceback" not in (tmp_path / "log").read_text()
    tracks, events = read_run(tmp_path / "out")
    assert len(tracks[25]) > 2 and (tracks[25][:, 1:3] != (7, 18)).any()
    assert arrived(events) != set(tracks)


def change(**keys):
    return lambda scene: json.dumps(json.loads(scene) | keys)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda scene: scene[:-9], ["line 1", "not valid JSON"]),
        (lambda scene: "[]", ["top level", "object"]),
        (lambda scene: scene.replace('"t": 0.5', '"t": NaN'), ["line 1", "NaN"]),
        (change(map="lost.map"), ["at map", "lost.map", "no such file"]),
        (change(format=2), ["format 2"]),
        (change(agnets=[]), ["'agnets'", "'agents'"]),
        (change(agents=[{"id": 1}]), ["agents[0]", "'at' is missing"]),
        (change(agents=block_of(0, 0, 2, 2) * 2), ["agents[2]", "id 1 is repeated"]),
        (change(agents=[{"id": 4, "at": [21, 9]}]), ["agents[0]", "[21, 9] is water"]),
        (change(agents=[{"id": 4, "at": [44, 0]}]), ["agents[0]", "outside"]),
        (change(agents=[{"id": 4, "at": [1, 1], "kind": "ox"}]), ["agents[0]", "'ox'"]),
        (
            change(kinds={"ox": {"size": 2}}, agents=block_of(1, 1, 2, 2, kind="ox")),
            ["agents[1]", "overlaps agent 1"],
        ),
        (change(kinds={"ox": {"speed": 0}}), ["kinds", "speed"]),
        (change(script=[{"t": -1, "undo": True}]), ["script[0].t"]),
        (change(script=[{"t": 1}]), ["script[0]", "has none"]),
        (change(script=[{"t": 1, "select": [99]}]), ["script[0].select", "99"]),
        (change(script=[{"t": 1, "block": [[0, 24]]}]), ["script[0].block", "outside"]),
    ],
)
def test_a_bad_scene_exits_2_with_one_message_that_names_the_place(scene, spoil, words):
    scene.write_text(spoil(scene.read_text()))
    done = command("run", scene, "--headless")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
    assert all(word in done.stderr for word in [scene.name, *words]), done.stderr


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("height 24", "height 25", ["24 rows", "25"]),
        ("width 44", "width many", ["line 3", "'many'"]),
        ("WWW", "WW", ["line 5", "43 cells"]),
        ("WWW", "W?W", ["line 5, column 22", "'?'"]),
    ],
)
def test_a_bad_map_exits_2_with_its_line(scene, old, new, words):
    path = scene.with_suffix(".map")
    path.write_text(path.read_text().replace(old, new, 1))
    done = command("run", scene, "--headless")
    assert done.returncode == 2
    assert all(word in done.stderr for word in ["test.map", *words]), done.stderr


def test_an_output_that_cannot_be_written_is_refused_before_the_run(scene):
    done = command("run", scene, "--headless", "--out", scene)
    assert (done.returncode, "cannot be written" in done.stderr) == (2, True)
