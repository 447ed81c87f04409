import json
import random
import subprocess
from collections import Counter
from pathlib import Path

import msgspec
import pytest
from mcap.reader import make_reader
from mcap.writer import Writer

from sketchpath.commands.verify import Service, rerun
from sketchpath.protocol import BadInput, JobFailed, commands, connect
from sketchpath.protocol.codec import pack
from sketchpath.protocol.joining import join
from sketchpath.protocol.keyframes import WAIST
from sketchpath.protocol.messages import Digest, Pen, PenSample, Submit
from sketchpath.protocol.recording import (
    OPENING,
    SPARE,
    Recording,
    RecordingWriter,
    read_journal,
    read_run,
)
from sketchpath.protocol.requests import FROM_ABOVE
from sketchpath.services.common.documents import minds
from sketchpath.services.common.documents.scouting import read_charts
from sketchpath.services.common.runtime.rerun import states_at
from tests.support.command_line import command
from tests.support.formations import SELECT, disc, drawn
from tests.support.processes import (
    LAUNCHER,
    PATIENCE_SECONDS,
    ROOT,
    live_stack,
    sketchpath,
    wait_for,
    write_scene,
)
from tests.support.stacks import AGENTS, ROWS, small_stack

SAMPLE = ROOT / "tests" / "protocol" / "samples" / "recording-1.mcap"
SCRIPT = [
    {"t": 0, "select": "all"},
    {"t": 0, "stroke": [[6, 6], [20, 15], [30, 4]]},
    {"t": 2, "block": [[20, 14], [20, 15]]},
]


def outputs(folder):
    return [(folder / name).read_bytes() for name in ("trajectories.csv", "events.jsonl")]


def replayed(recording, folder):
    done = command("replay", recording, "--headless", "--out", folder)
    assert done.returncode == 0, done.stderr
    return outputs(folder)


def info(recording):
    return json.loads(command("log", "info", recording, "--json").stdout)


@pytest.fixture(scope="module")
def stepped(tmp_path_factory):
    """A folder with `run.mcap` and the outputs of that run, and no longer its scene."""
    folder = tmp_path_factory.mktemp("stepped")
    scene = write_scene(folder, ROWS, AGENTS, SCRIPT)
    done = sketchpath("run", scene, "--headless", "--out", folder, "--record", folder / "run.mcap")
    assert done.returncode == 0, done.stderr
    for name in ("test.json", "test.map"):
        (folder / name).unlink()
    return folder


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """A folder with `run.mcap`, its outputs, and what a recorder and a tail that joined wrote."""
    folder = tmp_path_factory.mktemp("live")
    flags = "--out", folder, "--record", folder / "run.mcap"
    with small_stack(folder, *flags) as stack, connect(stack.join, 120) as world:
        world.select([1, 2])
        world.order([3], goal=(9, 6))
        log, joining = [*LAUNCHER, "log"], ["--join", stack.join]
        with (folder / "tail").open("w") as lines:
            tail = subprocess.Popen([*log, "tail", *joining, "--topic", "clock"], stdout=lines)
        recorder = subprocess.Popen([*log, "record", folder / "late.mcap", *joining])
        wait_for(lambda: (found := stack.service("recorder", True)) and found.status == "ready")
        wait_for((folder / "tail").read_text, "the tail")
        world.submit(commands.Undo())
        samples = [PenSample(40 + 5 * n, 30, n / 100, n < 9) for n in range(10)]
        with join(stack.join, "hand", ()) as hand:
            hand.publish(Pen("hand", FROM_ABOVE, samples))
            wait_for(lambda: any(event.gesture for event in world.events()), "the stroke")
        world.wait_until_idle(120)
    assert (tail.wait(60), recorder.wait(60)) == (0, 0)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("run", ["stepped", "live"])
def test_a_replay_gives_the_bytes_that_the_run_gave(run, request, tmp_path):
    folder = request.getfixturevalue(run)
    assert replayed(folder / "run.mcap", tmp_path) == outputs(folder)


@pytest.mark.slow
@pytest.mark.parametrize("service", ["input", "sketch", "simulation", "planner"])
def test_one_service_alone_answers_a_live_runs_inputs_as_it_did(live, service):
    done = command("log", "rerun", live / "run.mcap", "--service", service)
    assert done.returncode == 0, done.stderr
    assert "come out the same" in done.stdout
    assert "all 0" not in done.stdout


@pytest.mark.slow
def test_a_formations_recording_is_rerun_by_the_formation_service_and_by_sketch(tmp_path):
    script = [SELECT, drawn("shape", disc(20, 10, 4)), {"t": 9, "remove": [1]}]
    scene, file = write_scene(tmp_path, ROWS, AGENTS, script), tmp_path / "run.mcap"
    assert sketchpath("run", scene, "--headless", "--record", file).returncode == 0
    for service, least in (("formation", 2), ("sketch", 1)):
        done = command("log", "rerun", file, "--service", service)
        assert done.returncode == 0, done.stderr
        assert int(done.stdout.split()[2]) >= least

    def misread(message):
        return (
            msgspec.structs.replace(message, command=None) if type(message) is Submit else message
        )

    changed = rewritten(file, tmp_path / "x", misread)
    done = command("log", "rerun", changed, "--service", "formation")
    assert (done.returncode, "drawing 2 of script" in done.stderr) == (1, True)


@pytest.mark.slow
def test_a_live_runs_behaviours_scouts_and_poses_are_verified_and_rerun(tmp_path):
    scene, file = ROOT / "tests/protocol/furnished.json", tmp_path / "run.mcap"
    with (
        live_stack(scene, tmp_path, "--headless", "--realtime", "--record", file),
        connect(tmp_path / "run.join", PATIENCE_SECONDS) as world,
    ):
        wait_for(lambda: world.state.poses and world.positions()[2][0] > 8, "poses and the scout")
    for service in ("behaviour", "avatar", "planner", "simulation"):
        done = command("log", "rerun", file, "--service", service)
        assert done.returncode == 0, done.stderr
        assert int(done.stdout.split()[2]) > 0


@pytest.mark.slow
def test_a_recorder_that_joined_late_can_verify_an_undo_of_what_it_never_saw(live):
    assert read_journal(live / "late.mcap")[0].sequence > 0
    verdict = json.loads(command("log", "verify", live / "late.mcap", "--json").stdout)
    assert verdict["verified"]


@pytest.mark.slow
def test_tail_prints_its_topic_until_the_run_ends(live):
    lines = [json.loads(line) for line in (live / "tail").read_text().splitlines()]
    assert {line["topic"] for line in lines} == {"clock"}
    assert lines[-1]["message"]["finished"]


@pytest.mark.slow
def test_info_counts_what_the_mcap_library_counts_and_times_the_stroke(stepped):
    with (stepped / "run.mcap").open("rb") as file:
        topics = Counter(channel.topic for _, channel, _ in make_reader(file).iter_messages())
    found = info(stepped / "run.mcap")
    assert (found["messages"], found["topics"]) == (topics.total(), topics)
    assert found["rates"]["clock"] == pytest.approx(topics["clock"] / found["seconds"], rel=0.01)
    (stroke,) = found["strokes"]
    assert stroke["gesture"] == "path"
    assert all(stroke[f"{name}_ms"] >= 0 for name in ("input", "sketch", "simulation", "planner"))
    assert "planner_ms" in command("log", "info", stepped / "run.mcap").stdout


@pytest.mark.slow
def test_show_filters_by_topic_and_time(stepped):
    def shown(*flags):
        done = command("log", "show", stepped / "run.mcap", "--topic", "journal", *flags)
        return [json.loads(line) for line in done.stdout.splitlines()]

    lines = shown()
    assert lines[0]["message"]["submit"]["command"]["type"] == "select"
    middle = lines[2]["t"] - 1e-6
    assert shown("--to", middle) + shown("--from", middle) == lines
    assert command("log", "show", stepped / "run.mcap", "--topic", "jornal").returncode == 2


def rewritten(source, target, change):
    with target.open("wb") as file:
        writer = RecordingWriter(file)
        for record in Recording(source):
            writer.add(record._replace(data=pack(change(record.decode()))))
        writer.finish()
    return target


@pytest.mark.slow
def test_verify_names_the_first_tick_that_differs(stepped, tmp_path):
    def moved_rock(message):
        if isinstance(getattr(getattr(message, "submit", None), "command", None), commands.Block):
            submit = msgspec.structs.replace(message.submit, command=commands.Block(bytes(8)))
            return msgspec.structs.replace(message, submit=submit)
        return message

    def other_hash(message):
        return Digest(message.sequence, "0" * 64) if isinstance(message, Digest) else message

    for change, words in ((moved_rock, "at tick 80 (2 s)"), (other_hash, "the state's hash is")):
        done = command("log", "verify", rewritten(stepped / "run.mcap", tmp_path / "x", change))
        assert (done.returncode, words in done.stderr) == (1, True)


@pytest.mark.slow
def test_rerun_shows_the_first_output_that_differs(stepped, tmp_path):
    def misread(message):
        was_read = getattr(message, "gesture", "") == "path"
        return msgspec.structs.replace(message, gesture="fence") if was_read else message

    file = rewritten(stepped / "run.mcap", tmp_path / "x", misread)
    done = command("log", "rerun", file, "--service", "sketch")
    assert (done.returncode, "stroke 2 of script" in done.stderr) == (1, True)


@pytest.mark.slow
def test_a_recording_is_readable_while_it_grows_and_every_command_reads_a_torn_one(tmp_path):
    path, torn = tmp_path / "run.mcap", tmp_path / "torn.mcap"
    with small_stack(tmp_path, "--record", path, script=SCRIPT):
        wait_for(lambda: list(Recording(path).messages("clock")) if path.stat().st_size else None)
        wait_for(lambda: any(c.ticks > 40 for _, c in Recording(path).messages("clock")))
        torn.write_bytes(path.read_bytes() + b"\x06\x99\x01")  # what SIGKILL leaves
    assert info(torn)["torn"]
    for verb in ("show", "verify"):
        done = command("log", verb, torn)
        assert (done.returncode, "cut short" in done.stderr) == (0, True)
    assert float(replayed(torn, tmp_path)[0].splitlines()[-1].split(b",")[1]) >= 1


@pytest.mark.slow
def test_rubbish_that_was_on_the_bus_spoils_no_recording(stepped, tmp_path):
    with (path := tmp_path / "run.mcap").open("wb") as file:
        writer = RecordingWriter(file)
        for record in Recording(stepped / "run.mcap"):
            writer.add(record)
            if record.topic not in (OPENING, SPARE):  # these never travel on the bus
                writer.add(record._replace(data=b"\x92\x01\x80 rubbish"))
        writer.finish()
    assert replayed(path, tmp_path) == outputs(stepped)
    for verb in ("info", "show", "verify"):
        assert command("log", verb, path).returncode == 0


def test_a_file_that_is_cut_or_damaged_anywhere_is_read_or_refused(tmp_path):
    data, chance, path = SAMPLE.read_bytes(), random.Random(0), tmp_path / "damaged.mcap"
    outcomes = set()
    for _ in range(150):
        at = chance.randrange(len(data))
        path.write_bytes(data[:at] + chance.choice([b"", chance.randbytes(4) + data[at + 4 :]]))
        try:
            outcomes.add(read_run(path).is_torn)
        except BadInput as error:
            outcomes.add(str(error).startswith(str(path)) and "refused")
    assert outcomes >= {True, "refused"}


@pytest.mark.slow
def test_every_command_says_that_a_recording_is_damaged_and_fails(stepped, tmp_path):
    data = bytearray((stepped / "run.mcap").read_bytes())
    data[data.rindex(b"\x28\xb5\x2f\xfd") + 20] ^= 1  # in the last chunk
    (path := tmp_path / "flipped.mcap").write_bytes(data)
    for words in ("log verify", "log info", "log show", "replay --headless", "export"):
        done = command(*words.split(), path, *[tmp_path / "tracks.csv"] * (words == "export"))
        assert (done.returncode, "is damaged at byte" in done.stderr) == (1, True)
        assert "cut short" not in done.stderr + done.stdout


@pytest.mark.parametrize("service", ["simulation", "planner"])
def test_a_recording_of_the_first_release_is_told_as_made_under_earlier_rules(service):
    with pytest.raises(JobFailed, match=r"made under earlier rules \(version 1;"):
        rerun(SAMPLE, Service(service))


def test_format_1_stays_readable(tmp_path):
    trajectories, events = replayed(SAMPLE, tmp_path)
    assert trajectories == SAMPLE.with_suffix(".csv").read_bytes()
    assert b'"arrived"' in events
    assert all(record.decode() for record in Recording(SAMPLE))


def test_format_1_stays_readable_with_its_props_poses_minds_and_memories(tmp_path):
    sample = SAMPLE.with_name("recording-1-furnished.mcap")
    assert replayed(sample, tmp_path)[0] == sample.with_suffix(".csv").read_bytes()
    stretch = read_run(sample).stretches[0]
    state = next(states_at(stretch, [stretch.sequence]))
    assert state.props[1].shape == "beam"
    assert state.poses[1][:, WAIST].any()
    assert [behaviour.name for behaviour in minds.behaviours_of(state)] == ["forage"]
    assert minds.read(state).table[2, minds.BEHAVIOUR] == 0
    assert read_charts(state.documents).by_shape


def test_fields_that_a_state_does_not_use_leave_its_hash_as_first_released():
    stretch = read_run(SAMPLE).stretches[0]
    state = next(states_at(stretch, [stretch.sequence]))
    assert state.digest() == "ae79537e34934aae4a4be8c7c8b8d701b5aade9ee587d35635532c578b9a5192"


@pytest.mark.parametrize(
    ("profile", "words"), [("ros2", "no recording of"), ("sketchpath/2", "format 2")]
)
def test_another_programs_or_a_newer_recording_is_refused(tmp_path, profile, words):
    writer = Writer(str(tmp_path / "other.mcap"))
    writer.start(profile)
    writer.finish()
    with pytest.raises(BadInput, match=words):
        read_run(tmp_path / "other.mcap")


@pytest.mark.slow
def test_an_existing_file_is_not_overwritten_unasked(tmp_path):
    (tmp_path / "mine").write_text("precious")
    scene = write_scene(tmp_path, ROWS, AGENTS)
    done = sketchpath("run", scene, "--headless", "--record", tmp_path / "mine")
    assert (done.returncode, "--overwrite" in done.stderr) == (2, True)
    assert (tmp_path / "mine").read_text() == "precious"
    assert command("replay", tmp_path / "mine", "--headless").returncode == 2


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_stops_the_recording_and_not_the_run(stepped, tmp_path):
    scene = write_scene(tmp_path, ROWS, AGENTS, SCRIPT)
    (full := tmp_path / "full.mcap").symlink_to("/dev/full")
    done = sketchpath("run", scene, "--headless", "--out", tmp_path, "--record", full)
    assert done.returncode == 0
    assert done.stderr.count("no space left on device") == 1
    assert outputs(tmp_path) == outputs(stepped)
