import numpy as np
import pytest
from msgspec.structs import replace

from sketchpath.protocol import commands
from sketchpath.protocol.messages import Health, Seek
from sketchpath.protocol.opening import Opening
from sketchpath.protocol.recording import RecordedRun, Stretch
from sketchpath.protocol.replica import Replica
from sketchpath.protocol.state import State
from sketchpath.services.player import timeline
from sketchpath.services.player.core import READ_ONLY, Player
from tests.support.checks import positions
from tests.support.rig import Rig, block_of, open_ground


class Watcher:
    def __init__(self, rig):
        start = rig.start.snapshot
        # The watcher has the name of a sender in the recording, as a real window does.
        opening = Opening(start, replace(start, terrain=None), [], b"")
        self.player = Player(RecordedRun([Stretch(opening, rig.journal)], [], False))
        self.replica, self.now, self.entries = Replica("planner", State), 0.0, []
        self.tracks = rig.outcome().tracks
        self.send(Health("viewer.1", "viewer", 1, "ready"))

    def send(self, *messages):
        for message in messages:
            self.hear(self.player.handle(message, self.now))
        self.wait(0.02)

    def hear(self, messages):
        for message in messages:
            self.entries += self.replica.handle(message, self.now)

    def wait(self, seconds):
        for _ in range(round(seconds / 0.01)):
            self.now += 0.01
            self.hear(self.player.poll(self.now))
            for message in self.replica.poll(self.now):
                self.hear(self.player.handle(message, self.now))

    def press(self, command):
        self.replica.submit(command)
        self.wait(0.02)

    @property
    def seconds(self):
        """The time that it shows, having checked that everyone is where they were then."""
        ticks = self.replica.ticks(self.now)
        then = [positions(track, ticks / 40) for track in self.tracks.values()]
        alive = [place for place in then if not np.isnan(place).any()]
        assert self.replica.state.positions(ticks)[:, :2] == pytest.approx(np.array(alive))
        return ticks / 40


@pytest.fixture
def watcher(monkeypatch):
    monkeypatch.setattr(timeline, "ENTRIES_A_KEYFRAME", 3)
    script = [
        {"t": 0, "order": {"agents": "all", "goal": [35, 5]}},
        {"t": 3, "order": {"agents": "all", "goal": [5, 15]}},
        {"t": 4.01, "remove": [2]},
    ]
    rig = Rig(open_ground(40, 20), block_of(2, 2, 2, 6), script)
    rig.run()
    return Watcher(rig)


def test_pause_step_and_speed_move_the_playhead(watcher):
    watcher.wait(1)
    assert watcher.seconds == pytest.approx(1, abs=0.05)
    watcher.press(commands.Pace(paused=True))
    paused_at = watcher.seconds
    watcher.wait(1)
    watcher.press(commands.Pace(paused=True, step_ticks=10))
    assert watcher.seconds == pytest.approx(paused_at + 0.25)
    watcher.press(commands.Pace(speed=4))
    watcher.wait(1)
    assert watcher.seconds == pytest.approx(paused_at + 4.25, abs=0.1)


def test_seeking_goes_anywhere_and_brings_back_the_dead(watcher):
    watcher.press(commands.Pace(paused=True))
    for seconds in (5, 1, 6, 3.5, 0, 4.5, 2):
        watcher.send(Seek(seconds * 40))
        assert watcher.seconds == seconds
        assert (2 in watcher.replica.state.ids) == (seconds < 4.01)


def test_it_pauses_at_the_end_and_plays_again_from_the_beginning(watcher):
    watcher.wait(15)
    controls, (played, length) = watcher.replica.state.controls, watcher.replica.clock.playhead
    assert (controls.paused, controls.finished, played) == (True, False, length)
    watcher.press(commands.Pace())
    assert watcher.seconds < 0.1


def test_a_recording_cannot_be_changed(watcher):
    watcher.press(commands.Remove([1]))
    assert watcher.entries[-1].refusal == READ_ONLY
    assert 1 in watcher.replica.state.ids
