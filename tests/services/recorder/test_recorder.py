import random
import re

import pytest

from sketchpath.commands.verify import verify
from sketchpath.protocol.bus import QUEUE_MESSAGES
from sketchpath.protocol.codec import encode
from sketchpath.protocol.commands import Select
from sketchpath.protocol.errors import JobFailed
from sketchpath.protocol.messages import Probe
from sketchpath.protocol.recording import Recording, read_run
from sketchpath.protocol.topics import BY_MESSAGE
from sketchpath.services.recorder import core
from sketchpath.services.recorder.core import Recorder
from sketchpath.services.recorder.mcap_writer import McapWriter
from sketchpath.services.simulation import backlog
from sketchpath.services.simulation.verification import first_difference
from tests.support.rig import Rig, block_of, open_ground


class Taping:
    """The recorder as one of a rig's cores."""

    listens = tuple(BY_MESSAGE)

    def __init__(self, path):
        self.said, self.is_deaf = [], False
        self.tape = McapWriter(path, self.said.append)
        self.recorder = Recorder("recorder", self.tape.open(0))

    def handle(self, message, now):
        if not self.is_deaf:
            self.tape.write(self.recorder.hear(encode(message), int(now * 1e9)))
        return []

    def poll(self, now):
        return self.recorder.poll(now)


@pytest.fixture
def rig(tmp_path):
    rig = Rig(open_ground(20, 20), block_of(2, 2, 2, 4), clock="live")
    rig.cores["recorder"] = Taping(tmp_path / "run.mcap")
    select(rig, 1)
    return rig


def select(rig, count, deaf=False):
    taping = rig.cores["recorder"]
    taping.is_deaf = deaf
    for number in range(count):
        rig.submit(Select([number % 4 + 1]))
        rig.turn(0.1)
    if not deaf:
        rig.run_until(lambda: taping.recorder.is_in_step)
        taping.tape.flush()


def test_missed_entries_are_asked_for_again(rig, tmp_path):
    select(rig, 5, deaf=True)
    select(rig, 1)
    run = read_run(tmp_path / "run.mcap")
    assert (run.stretches[0].sequence, run.gaps) == (7, [])


def test_entries_that_are_lost_for_good_are_marked_and_reported(rig, tmp_path, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_ENTRIES", 2)
    select(rig, 5, deaf=True)
    select(rig, 1)
    select(rig, 3)
    run = read_run(tmp_path / "run.mcap")
    assert [gap.lost_entries for gap in run.gaps] == [6]
    assert [stretch.sequence for stretch in run.stretches] == [1, 10]
    assert not any(map(first_difference, run.stretches))
    assert "6 entries of the journal are lost" in rig.cores["recorder"].said[0]


def test_a_new_recorder_continues_the_torn_file_and_marks_the_place(rig, tmp_path):
    select(rig, 3)
    select(rig, 2, deaf=True)
    with (path := tmp_path / "run.mcap").open("ab") as file:
        file.write(b"\x06\xff\xff")
    rig.cores["recorder"] = Taping(path)
    select(rig, 1)
    rig.cores["recorder"].tape.close()
    run = read_run(path)
    assert (run.stretches[0].sequence, run.is_torn) == (7, False)
    assert [gap.lost_entries for gap in run.gaps] == [0]
    assert list(tmp_path.iterdir()) == [path]


def test_a_backlog_that_may_have_overflowed_is_marked():
    recorder = Recorder("recorder")
    for count, gaps in ((QUEUE_MESSAGES - 1, 0), (QUEUE_MESSAGES, 1)):
        for _ in range(count):
            recorder.hear(encode(Probe("a")), 0)
        assert len(recorder.caught_up(0)) == gaps


@pytest.fixture
def long_recording(monkeypatch, request, tmp_path):
    """61 entries in many chunks, with a few spare openings."""
    monkeypatch.setattr(core, "SPARE_AFTER_BYTES", 1500)
    monkeypatch.setattr(core, "SPARE_AFTER_OPENINGS", 0)
    rig = request.getfixturevalue("rig")
    for _ in range(20):
        select(rig, 3)
    rig.cores["recorder"].tape.close()
    return tmp_path / "run.mcap"


def flipped(path, at, bit=4):
    data = bytearray(path.read_bytes())
    data[at] ^= 1 << bit
    path.with_name("flipped.mcap").write_bytes(data)
    return path.with_name("flipped.mcap")


def test_spare_openings_change_nothing_in_a_sound_file(long_recording):
    assert len(list(Recording(long_recording).messages("recording/spare"))) > 1
    run = read_run(long_recording)
    assert ([s.sequence for s in run.stretches], run.gaps, run.damaged_at) == ([61], [], [])


@pytest.mark.parametrize("chunk", [0, 3])
def test_after_damage_it_reads_on_from_a_spare_opening(long_recording, chunk, capsys):
    places = [found.end() for found in re.finditer(b"zstd", long_recording.read_bytes())]
    run = read_run(path := flipped(long_recording, places[chunk] + 40))
    assert (len(run.damaged_at), run.is_torn, run.stretches[-1].sequence) == (1, False, 61)
    (gap,) = run.gaps
    assert 0 < gap.lost_entries < 30
    with pytest.raises(JobFailed, match="is damaged at byte"):
        verify(path)
    assert "that can be read come out the same" in capsys.readouterr().err


@pytest.mark.slow
def test_any_flipped_bit_is_damage_and_any_cut_is_a_tear(long_recording):
    data, chance = long_recording.read_bytes(), random.Random(1)
    for at in [*range(60), *range(len(data) - 40, len(data)), *chance.sample(range(len(data)), 99)]:
        list(recording := Recording(flipped(long_recording, at, chance.randrange(8))))
        assert (bool(recording.damaged_at), recording.is_torn) == (True, False), at
        recording.path.write_bytes(data[: max(at, 8)])
        list(recording := Recording(recording.path))
        assert (recording.damaged_at, recording.is_torn) == ([], True), at
