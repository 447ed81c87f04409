"""Each walk-through's commands, run as its README gives them."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import av
import numpy as np
import pytest
from PIL import Image

from tests.support.machine import need_opengl
from tests.support.processes import LAUNCHER, PATIENCE_SECONDS, ROOT

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="needs sh")]


def follow(name, tmp_path, edit=str):
    """Returns the folder and all that was printed."""
    folder, tools = shutil.copytree(ROOT / "examples" / name, tmp_path / name), tmp_path / "tools"
    tools.mkdir()
    for tool, words in ("sketchpath", LAUNCHER), ("python", [sys.executable]):
        (tools / tool).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        (tools / tool).chmod(0o755)
    paths = {"PATH": f"{tools}:{os.environ['PATH']}"}
    script = re.search(r"```sh\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)[1]
    script = edit(script)
    with (tmp_path / "log").open("w") as log:
        options = {"cwd": folder, "env": os.environ | paths, "stdout": log, "stderr": log}
        shell = subprocess.Popen(["sh", "-ec", script], start_new_session=True, **options)
    try:
        assert shell.wait(PATIENCE_SECONDS) == 0, (tmp_path / "log").read_text()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    return folder, (tmp_path / "log").read_text()


def test_a_game_map_becomes_a_video(tmp_path):
    need_opengl()
    folder, _ = follow("game_map_to_video", tmp_path)
    rows = np.loadtxt(folder / "run/trajectories.csv", delimiter=",", skiprows=1)
    ends = np.array(list({agent: (x, y) for agent, _, x, y, _ in rows}.values()))
    assert len(ends) == 30
    assert (np.hypot(*(ends - (34, 15)).T) < 6).all()
    with av.open(folder / "fort.mp4") as video:
        assert (video.streams.video[0].width, video.streams.video[0].height) == (960, 540)
        assert abs(video.duration / av.time_base - rows[:, 1].max() / 2) < 0.1


def test_a_floor_plan_is_measured_by_pedpy(tmp_path):
    _, said = follow("floor_plan_to_pedpy", tmp_path)
    assert "60 people passed the door" in said


def test_a_script_drives_a_live_run(tmp_path):
    folder, said = follow("live_run", tmp_path)
    assert [int(x) >= 12 for x in re.findall(r"rests at \((\d+),", said)] == [True] * 3
    assert np.asarray(Image.open(folder / "keepout.pgm"))[3, 7] == 0


def test_the_bridge_shot_is_filmed_and_the_blue_army_keeps_its_time(tmp_path):
    need_opengl()
    folder, _ = follow("bridge_shot", tmp_path, lambda s: s.replace("960x540", "320x180 --fps 1"))
    with av.open(folder / "shot.mp4") as video:
        assert video.streams.video[0].frames == 21
    steps = json.loads((folder / "shot.json").read_text())["script"]
    (order,) = (step["order"] for step in steps if "marks" in step.get("order", {}))
    (mark,), rows = (
        order["marks"],
        np.loadtxt(folder / "run/trajectories.csv", delimiter=",", skiprows=1),
    )
    way, times = np.array(order["path"][-1]) - order["path"][-6], np.arange(0, 20, 0.05)
    firsts = []
    for track in (rows[rows[:, 0] == agent] for agent in order["agents"]):
        offsets = (
            np.column_stack([np.interp(times, track[:, 1], track[:, n]) for n in (2, 3)])
            - mark["at"]
        )
        firsts += times[offsets @ way >= 0][:1].tolist()
    assert min(firsts) == pytest.approx(mark["t"], abs=0.5)
