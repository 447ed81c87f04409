"""No command writes over a file that it was not meant to."""

import inspect
import itertools
import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import typer

from sketchpath.commands.cli import app
from sketchpath.exports.run_folder import write_folder
from sketchpath.exports.trajectories import RunHistory
from sketchpath.maps.scenes import load_scene
from sketchpath.protocol.bus import Address
from sketchpath.protocol.codec import pack
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.joining import write_join_file
from sketchpath.protocol.opening import Opening
from sketchpath.protocol.recording import OPENING, Record, RecordingWriter
from tests.maps import samples
from tests.support.behaviours import forage
from tests.support.processes import ROOT, sketchpath

COMMAND = typer.main.get_command(app)
NOWHERE = Address("tcp://127.0.0.1:0", "tcp://127.0.0.1:0")
BEHAVIOUR = ROOT / "tests/services/common/documents/behaviour_files/bask-1.txt"
LINKS = [os.link] if sys.platform == "win32" else [os.link, os.symlink]
SCENES = {  # each with all the files behind it
    "ros.json": ({"map": "ros.yaml", "agents_from": "a.csv"}, ["ros.yaml", "map.pgm", "a.csv"]),
    "hills.json": ({"map": "h.npy", "map_options": {"mask": "m.png"}}, ["h.npy", "m.png"]),
    "tiled.json": ({"map": "t.tmx"}, ["t.tmx", "crate.tx", "set.tsx", "tiles.png"]),
}
# Each parameter that names an output: a command line, and the file that it writes.
WRITES = {
    ("run", "out"): ("run SCENE --headless --out new", "new/trajectories.csv"),
    ("run", "screenshot"): ("run SCENE --headless --screenshot new.png", "new.png"),
    ("run", "join_file"): ("run SCENE --headless --join-file new", "new"),
    ("run", "record"): ("run SCENE --headless --record new --overwrite", "new"),
    ("run", "save"): ("run SCENE --headless --save new", "new"),
    ("run", "save_script"): ("run SCENE --headless --save-script new", "new"),
    ("replay", "out"): ("replay run.mcap --headless --out new", "new/events.jsonl"),
    ("export", "out"): ("export run new.csv", "new.csv"),
    ("solve", "out"): ("solve MAP a.scen --out new", "new"),
    ("convert", "out"): ("map convert MAP new.png", "new.png"),
    ("record", "file"): ("log record new --join run.join --overwrite", "new"),
    ("export", "folder"): ("behaviour export SCENE new --replace", "new/pigeon-forage.txt"),
    ("take_in", "out"): ("behaviour import SCENE b.txt --kind pigeon --out new", "new"),
}
ONLY_READ = {
    "run": "agents scen solution",
    "replay info show verify rerun add": "file",
    "planner status tail record": "join_file",
    "solve route check": "scenario solution waypoints",
    "recognize": "drawings templates",
    "take_in": "files",
    "export": "source",
}


def call(line):
    """In this process. With no table of processes, a run that is not refused fails otherwise."""
    COMMAND(line.split(), standalone_mode=False, obj=SimpleNamespace())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clear = np.zeros((3, 5), bool)
    crate = '<objectgroup name="Walls"><object template="crate.tx" x="64" y="16"/></objectgroup>'
    files = {
        "ros.yaml": samples.ROS.encode(),
        "map.pgm": samples.plan(clear, kind="PPM"),
        "a.csv": b"x,y\n1,1\n",
        "h.npy": samples.npy(np.zeros((3, 5))),
        "m.png": samples.plan(clear),
        "t.tmx": samples.tmx_of('<tileset firstgid="1" source="set.tsx"/>' + crate),
        "set.tsx": b'<tileset><image source="tiles.png"/></tileset>',
        "tiles.png": samples.plan(clear),
        "crate.tx": b'<template><object width="16" height="8"/></template>',
        "a.scen": b"version 1\n0\tm\t5\t3\t0\t0\t1\t0\t1\n",
        "b.txt": BEHAVIOUR.read_bytes(),
    }
    for name, data in files.items():
        Path(name).write_bytes(data)
    for name, (scene, _) in SCENES.items():
        Path(name).write_text(
            json.dumps(scene | {"kinds": {"pigeon": {}}, "behaviours": [forage()]})
        )
    return tmp_path


def path_parameters(group):
    for command in group.registered_commands:
        for name, parameter in inspect.signature(command.callback).parameters.items():
            if "Path" in str(parameter.annotation):
                yield command.callback.__name__, name
    for inner in group.registered_groups:
        yield from path_parameters(inner.typer_instance)


def test_every_parameter_that_takes_a_path_is_known_to_be_read_or_written():
    read = {(c, p) for cs, ps in ONLY_READ.items() for c in cs.split() for p in ps.split()}
    found = {each for each in path_parameters(app) if each[1] != "mask"}
    assert found - read == set(WRITES), "add it to WRITES or to ONLY_READ"


def leave_a_run(scene):
    """What `run SCENE --out run --record run.mcap --join-file run.join` leaves."""
    stage = load_scene(scene)
    start, inputs = stage.snapshot(), list(stage.inputs)
    write_folder(RunHistory(start), Path("run"), inputs)
    write_join_file(Path("run.join"), NOWHERE, inputs)
    with Path("run.mcap").open("wb") as file:
        writer = RecordingWriter(file)
        writer.add(Record(OPENING, 0, pack(Opening(start, start, [], b"", inputs))))
        writer.finish()


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("output", WRITES, ids=" ".join)
def test_no_output_replaces_a_file_behind_the_scene_by_any_link(project, output, scene):
    (line, written), (document, victims) = WRITES[output], SCENES[scene]
    if "MAP" in line:
        victims = [name for name in victims if name != "a.csv"]
        line += " --mask m.png" * ("m.png" in victims)
    elif output[1] not in ("save", "save_script") and output[0] != "take_in":
        victims = [*victims, scene]
    leave_a_run(scene)
    Path(written).parent.mkdir(exist_ok=True)
    for victim, link in itertools.product(victims, LINKS):
        link(project / victim, written)
        before = contents(project)
        with pytest.raises(BadInput, match="would overwrite an input file"):
            call(line.replace("SCENE", scene).replace("MAP", document["map"]))
        assert contents(project) == before
        Path(written).unlink()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("run ros.json --join-file ros.json", "an input file"),
        ("run ros.json --join-file notes.yaml", "holds something else"),
        ("run ros.yaml --save ros.yaml", "an input file"),
        ("run ros.yaml --agents a.csv --save-script a.csv", "an input file"),
        ("run ros.yaml --scen a.scen --screenshot a.scen", "an input file"),
        ("run ros.json --record x.json --save x.json", "a file each"),
        ("run ros.json --save x.json --save-script ./x.json", "a file each"),
        ("run ros.json --out x --join-file x/events.jsonl", "a file each"),
        ("run ros.json --out x --record x", "would be the folder"),
        ("run ros.json --out .", "events.jsonl: .* holds something else"),
        ("map convert t.tmx notes.pgm", "notes.yaml: .* holds something else"),
        ("map convert t.tmx map.yaml", "map.pgm: .* holds something else"),
        ("export run notes.pgm", "notes.yaml: .* holds something else"),
        ("export run.mcap a.csv", "an input file"),
        ("export run/run.journal run/trajectories.csv", "an input file"),
        ("log record run.join --join run.join --overwrite", "an input file"),
    ],
)
def test_a_danger_is_named_before_anything_is_written(project, line, words):
    leave_a_run("ros.json")
    for name in ("notes.yaml", "events.jsonl"):
        Path(name).write_text("mine: precious")
    before = contents(project)
    with pytest.raises(BadInput, match=words):
        call(line)
    assert contents(project) == before


@pytest.mark.parametrize(
    "line",
    [
        "map convert t.tmx new.pgm",
        "map convert t.tmx new.yaml",
        "export run new.yaml",
        "export run new.csv",
        "replay run.mcap --headless --out run",
        "behaviour import ros.json b.txt --kind pigeon --kind mouse=pigeon --replace",
    ],
)
def test_an_earlier_output_is_replaced_by_its_name(project, line):
    leave_a_run("ros.json")
    call(line)
    first = contents(project)
    call(line)
    assert contents(project) == first


@pytest.mark.slow
def test_a_real_run_saves_over_its_scene_twice_and_its_outputs_remember_its_files(project):
    flags = "--save ros.json --out run --record run.mcap --overwrite --join-file run.join"
    for _ in range(2):
        done = sketchpath("run", "ros.json", "--headless", *flags.split())
        assert done.returncode == 0, done.stderr
    assert load_scene("ros.json").scene.agents[0].at == (1, 1)
    for source in ("run", "run.mcap"):
        with pytest.raises(BadInput, match="an input file"):
            call(f"export {source} map.pgm")
