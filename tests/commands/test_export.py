"""`export`, `check`, `map`, `doctor` and `run`'s ways of bringing agents."""

import json
import logging
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sketchpath.commands.doctor import pens
from sketchpath.exports.formats import FORMATS
from sketchpath.exports.trajectories import write_run
from sketchpath.protocol.errors import JobFailed
from sketchpath.protocol.files import write_atomically
from tests.maps import samples
from tests.maps.samples import tile_layer, tmx_of
from tests.support.command_line import command
from tests.support.processes import LAUNCHER, sketchpath, write_scene
from tests.support.rig import play

SAMPLE = Path(__file__).parent / "run-format-1"


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs /dev/stdout")
def test_a_folder_is_repeatable_stands_alone_and_exports_as_its_recording_does(tmp_path):
    script = [{"t": 0, "order": {"agents": "all", "goal": [7, 2]}}]
    scene = write_scene(tmp_path, ["." * 9] * 5, [], script)
    (tmp_path / "a.csv").write_text("x;y\n0;0\n")
    for name in "ab":
        flags = "--agents", "a.csv", "--scatter", 3, "--out", name, "--record", f"{name}.mcap"
        done = sketchpath("run", scene, "--headless", *flags, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    first, second = ({p.name: p.read_bytes() for p in (tmp_path / n).iterdir()} for n in "ab")
    assert first == second
    (tmp_path / "test.map").unlink()
    folder, recording = (
        sketchpath("export", source, "/dev/stdout", "--format", "csv", cwd=tmp_path).stdout
        for source in ("a", "a.mcap")
    )
    assert folder == recording
    assert {line.split(",")[0] for line in folder.split()} == {"agent", "1", "2", "3", "4"}


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_stored_folder_still_exports_and_shows_progress_on_a_terminal(tmp_path):
    ours, theirs = os.openpty()
    words = [*LAUNCHER, "export", SAMPLE, tmp_path / "a.csv"]
    subprocess.run(words, stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True)
    assert b"Writing agents" in os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert (tmp_path / "a.csv").read_text().split()[-1] == "1,30,1,4,0,0,0"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run", "a.xyz"], "extension"),
        (["run", "a.csv", "--fps", "nan"], "--fps"),
        (["run", "run/trajectories.csv"], "overwrite an input"),
        ([".", "a.csv"], "no run.journal"),
        (["torn", "a.csv"], "damaged"),
    ],
)
def test_bad_usage_is_named_and_writes_nothing(tmp_path, words, cause):
    shutil.copytree(SAMPLE, tmp_path / "run")
    (tmp_path / "torn").write_bytes((SAMPLE / "run.journal").read_bytes()[:-9])
    done = command("export", *words, cwd=tmp_path)
    assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert not list(tmp_path.glob("a.*"))


def test_a_missing_extra_is_named_with_its_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(JobFailed, match=r"the package av.*pip install av"):
        FORMATS["mp4"].writer()


@pytest.mark.skipif(os.name != "posix", reason="needs named pipes")
def test_a_pipe_and_a_link_are_written_through_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    (link := tmp_path / "link").symlink_to("file")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    for path in pipe, link:
        with write_atomically(path) as file:
            file.write(b"rows")
    assert (os.read(reader, 9), (tmp_path / "file").read_bytes()) == (b"rows", b"rows")
    assert stat.S_ISFIFO(pipe.stat().st_mode) and link.is_symlink()
    os.close(reader)


def test_map_info_and_convert_take_reading_flags_and_spare_their_input(tmp_path):
    (tmp_path / "land").write_bytes(samples.npy(np.array([[0, 1, 2], [0, 1, 2]])))
    flags = "--height-scale", 0.5, "--water-level", 0.25
    facts = json.loads(command("map", "info", "land", "--json", *flags, cwd=tmp_path).stdout)
    assert (facts["width"], facts["height"], facts["walkable"], facts["highest"]) == (3, 2, 4, 1)
    command("map", "convert", "land", "land.map", *flags, cwd=tmp_path)
    assert (tmp_path / "land.map").read_text().endswith("map\nW..\nW..\n")
    (tmp_path / "map.pgm").write_bytes(samples.plan(samples.WALLS, kind="PPM"))
    (tmp_path / "ros").write_text(samples.ROS)
    assert "overwrite an input" in command("map", "convert", "ros", "map.yaml", cwd=tmp_path).stderr
    assert (
        "--max-slope 91" in command("map", "info", "land", "--max-slope", 91, cwd=tmp_path).stderr
    )


@pytest.mark.slow
def test_doctor_reports_what_is_limited_with_a_remedy():
    done = sketchpath("doctor", "--json", env=os.environ | {"MESA_GL_VERSION_OVERRIDE": "2.1"})
    checks = {check["name"]: check for check in json.loads(done.stdout)["checks"]}
    assert done.returncode == 0
    assert checks["headless run"]["status"] == checks["planner cache"]["status"] == "ok"
    assert sys.platform != "linux" or "graphics driver" in checks["OpenGL"]["remedy"]


@pytest.mark.skipif(sys.platform != "linux", reason="tablets are read on Linux only")
def test_doctor_tells_a_tablet_that_opens_from_one_that_does_not(tmp_path):
    for name in "event1", "event2":
        (folder := tmp_path / "sys/class/input" / name / "device/capabilities").mkdir(parents=True)
        (folder / "key").write_text("1 0 0 0 0 0\n")
    (tmp_path / "dev/input").mkdir(parents=True)
    (tmp_path / "dev/input/event1").touch()
    assert [finding.status for finding in pens(tmp_path)] == ["ok", "limited"]


def test_an_earlier_copy_of_the_map_is_replaced_and_an_idle_option_is_named(tmp_path):
    history = play(rows := ["." * 9] * 5, [], [{"t": 0, "block": [[4, 2]]}]).history
    write_run(history, tmp_path / "run")
    write_scene(tmp_path, rows, [], [])
    before = (copy := tmp_path / "test.map").read_bytes()
    done = command("export", "run", copy, "--fps", 5, cwd=tmp_path)
    assert (done.returncode, "--fps does not apply" in done.stderr) == (0, True)
    assert copy.read_bytes() != before


def test_a_second_command_in_one_process_gives_a_maps_warning_once(tmp_path):
    (tmp_path / "a.tmx").write_bytes(tmx_of(tile_layer(np.eye(3), name="Walls")))
    first, second = (command("map", "info", tmp_path / "a.tmx").stderr for _ in range(2))
    assert first == second
    assert first.count("taken as walls") == 1
    assert not logging.getLogger("sketchpath").handlers
