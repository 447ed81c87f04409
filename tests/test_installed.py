"""What a user does on any system, in a folder whose name has spaces and accents.

`.ci/windows` runs this file alone against the installed wheel, so it uses nothing from `tests`.
"""

import itertools
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

import sketchpath
from sketchpath.protocol import connect
from sketchpath.protocol.files import write_atomically
from sketchpath.protocol.joining import join
from sketchpath.protocol.messages import Inquiry, Status

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]  # a first start compiles
COMMAND = [sys.executable, "-m", "sketchpath.launcher"]
IS_WINDOWS = sys.platform == "win32"
SCENE = "scène 東.json"


def call(*words):
    done = subprocess.run([*COMMAND, *words], stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode()


def press_ctrl_c(pid):
    if IS_WINDOWS:  # only a process on the same console can
        press = f"FreeConsole(); assert k.AttachConsole({pid}); k.GenerateConsoleCtrlEvent(0, 0)"
        code = f"import ctypes; k = ctypes.windll.kernel32; k.{press}"
        subprocess.run([sys.executable, "-c", code], stdin=subprocess.DEVNULL, capture_output=True)
    else:
        os.kill(pid, signal.SIGINT)


def wait_for(condition):
    deadline = time.monotonic() + 600
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return value


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / "Zoë's crowd études").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("SKETCHPATH_HOME", str(folder / "home"))
    rows = "type octile\nheight 8\nwidth 20\nmap\n" + ("." * 20 + "\n") * 8
    (folder / "cour pavée.map").write_text(rows, newline="\r\n")
    scene = {"map": "cour pavée.map", "agents": [{"id": 1, "at": [1, 1]}]}
    (folder / SCENE).write_text(json.dumps(scene))
    return folder


def test_the_tour_is_run_saved_recorded_replayed_and_exported(folder):
    call(
        "run",
        "tour",
        "--headless",
        "--out",
        "à pied",
        "--record",
        "東.mcap",
        "--save",
        "fin é.json",
    )
    events = map(json.loads, (folder / "à pied/events.jsonl").read_text().splitlines())
    assert sum(len(each["agents"]) for each in events if each["event"] == "arrived") == 100
    call("replay", "東.mcap", "--headless", "--out", "encore")
    for name in ("trajectories.csv", "events.jsonl"):
        assert (folder / "encore" / name).read_bytes() == (folder / "à pied" / name).read_bytes()
    assert call("log", "verify", "東.mcap").startswith("東.mcap: all ")
    call("export", "à pied", "tracé 1.png")
    assert (folder / "tracé 1.png").read_bytes().startswith(b"\x89PNG")
    assert len(sketchpath.World("fin é.json").ids) == 100


def test_a_world_walks_saves_over_its_scene_and_records():
    with sketchpath.World(SCENE, record="vécu.mcap") as world:
        world.order([1], goal=(15, 6))
        world.step(20)
        world.save(SCENE)
        with pytest.raises(sketchpath.BadInput, match="an input file"):
            world.save("COUR PAVÉE.MAP" if IS_WINDOWS else "cour pavée.map")
    assert sketchpath.World(SCENE).xy.tolist() == [[15, 6]]
    call("log", "verify", "vécu.mcap")


def test_killed_services_come_back_and_an_interrupted_run_is_written(folder):
    numbers = itertools.count()

    def ready(role):
        with join(Path("ré.join"), f"test-{next(numbers)}", (Status,)) as bus:
            bus.publish(Inquiry(bus.name))
            answers = [each for each in bus.receive(5) if isinstance(each, Status)]
        found = next((s for answer in answers for s in answer.services if s.name == role), None)
        return found if found and found.status == "ready" else None

    flags = "--headless", "--realtime", "--join-file", "ré.join", "--out", "o", "--record", "é.mcap"
    launcher = subprocess.Popen(
        [*COMMAND, "run", SCENE, *flags],
        stdin=subprocess.DEVNULL,
        creationflags=subprocess.CREATE_NO_WINDOW if IS_WINDOWS else 0,  # a console of its own
    )
    try:
        wait_for(lambda: (folder / "ré.join").exists() or launcher.poll() is not None)
        for role in ("planner", "simulation", "recorder"):
            psutil.Process(wait_for(lambda role=role: ready(role)).pid).kill()
            wait_for(lambda role=role: getattr(ready(role), "restarts", 0))
        with connect("ré.join") as client:
            client.order([1], goal=(5, 1))
            client.wait_until_idle()
        children = psutil.Process(launcher.pid).children(recursive=True)
        press_ctrl_c(launcher.pid)
        assert launcher.wait(60) == 0
    finally:
        launcher.kill()
    assert psutil.wait_procs(children, 10)[1] == []
    assert b'"arrived"' in (folder / "o/events.jsonl").read_bytes()
    call("log", "verify", "é.mcap")


def test_a_file_that_another_program_has_open_for_a_moment_is_still_replaced(folder):
    reader = (folder / SCENE).open("rb")
    with write_atomically(folder / SCENE) as file:
        file.write(b"new")
        (closer := threading.Timer(0.2, reader.close)).start()
    closer.join()
    assert (folder / SCENE).read_bytes() == b"new"
