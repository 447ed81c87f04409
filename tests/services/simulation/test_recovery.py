import numpy as np
import pytest

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import pack_floats
from sketchpath.protocol.messages import Clock, Health, SnapshotChunk, SnapshotRequest, Submit
from sketchpath.protocol.replica import Replica
from sketchpath.protocol.state import State
from sketchpath.services.common.runtime.runfiles import RunFiles, read_journal
from sketchpath.services.simulation import backlog, rules
from sketchpath.services.simulation.core import Simulation
from tests.support.rig import Rig, block_of, open_ground


def go(x, y):
    return commands.Assign([commands.Assignment(list(range(1, 7)), pack_floats([x, y]))])


@pytest.fixture
def rig(tmp_path):
    """Live, with a simulation that keeps files; `rig.revive()` puts a new one in its place."""
    rig = Rig(open_ground(60, 20), block_of(2, 2, 2, 6), clock="live")

    def revive():
        files = RunFiles(tmp_path)

        def write(entry):
            files.append(entry)
            rig.journal.append(entry)

        rig.cores["simulation"] = Simulation(rig.start, rig.options, write, files=files)

    rig.revive = revive
    revive()
    rig.publish(*(Health(role, role, 1, "ready") for role in ("input", "sketch", "planner")))
    rig.run_until(lambda: rig.cores["planner"].is_ready)
    return rig


def wait(rig, seconds):
    end = rig.now + seconds
    rig.run_until(lambda: rig.now >= end, 0.02)


def test_a_new_simulation_has_the_state_and_the_undo_history_of_the_old(rig, tmp_path):
    for number in range(40):
        rig.submit(go(10 + number, 5 + number % 9))
        wait(rig, 0.1)
    wait(rig, 1)
    assert (tmp_path / "checkpoint").exists()
    rig.submit(go(5, 15))
    digest, history = rig.world.digest(), rig.cores["simulation"].rules.history
    with (tmp_path / "journal").open("ab") as journal:
        journal.write(b"\xff\x00\x00\x00torn")
    rig.revive()
    assert (rig.world.digest(), rig.cores["simulation"].rules.history) == (digest, history)
    assert not rig.cores["simulation"].handle(rig.journal[-1].submit, rig.now)
    assert not rig.submit(commands.Undo()).refusal
    wait(rig, 20)
    assert list(read_journal(tmp_path)) == rig.journal
    assert rig.outcome().have_gathered(range(1, 7), 49, 8)


def test_nobody_jumps_when_the_simulation_dies_long_after_its_last_entry(rig):
    rig.submit(go(55, 10))
    wait(rig, 6)
    replica, seen = rig.cores["input"].replica, []
    del rig.cores["simulation"]
    for turn in range(300):
        if turn == 150:
            rig.revive()
        rig.turn(0.01)
        seen.append(replica.state.positions(replica.ticks(rig.now)))
    assert np.abs(np.diff(seen, axis=0)).max() < 0.05
    assert (seen[-1] - seen[150])[:, 0].min() > 4


@pytest.mark.parametrize("turns_before", range(0, 12, 3))
def test_time_goes_on_from_where_readers_stopped_after_a_freeze(rig, turns_before):
    wait(rig, 1)
    for _ in range(turns_before):
        rig.turn(0.01)
    replica, simulation = rig.cores["input"].replica, rig.cores.pop("simulation")
    wait(rig, 1)
    clock = next(each for each in simulation.poll(rig.now) if isinstance(each, Clock))
    assert clock.ticks == pytest.approx(replica.ticks(rig.now), abs=0.5)


def test_a_clock_that_comes_late_sets_no_reader_back_but_a_restart_does():
    replica = Replica("reader", State)
    replica.handle(Clock(0, 100, 1.0), 0.0)
    replica.handle(Clock(0, 104, 1.0), 0.9)
    assert (replica.ticks(0.9), replica.ticks(1.4)) == pytest.approx((120, 124))
    replica.handle(Clock(0, 0, 1.0), 1.5)
    assert replica.ticks(1.5) == 0


def test_a_command_that_breaks_the_rules_halfway_is_taken_back_and_refused(rig, monkeypatch):
    def broken(transaction, agents):
        transaction.update("selected", np.arange(3), 1)
        raise IndexError("a bug")

    monkeypatch.setattr(rules.acting, "remove", broken)
    assert "a bug" in rig.submit(commands.Remove([1])).refusal
    assert not len(rig.world.selection)
    rig.revive()
    rig.turn()
    assert rig.world.digest() == rig.cores["sketch"].replica.state.digest()


def test_a_reader_gets_recent_entries_again_and_a_snapshot_for_older_ones(rig, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_ENTRIES", 3)
    entries = [rig.submit(commands.Select([number])) for number in range(5)]
    simulation = rig.cores["simulation"]
    assert simulation.handle(SnapshotRequest("late", after=2), rig.now) == entries[2:]
    (chunk,) = simulation.handle(SnapshotRequest("late", after=1), rig.now)
    assert isinstance(chunk, SnapshotChunk)


def test_an_entry_too_large_for_the_bus_reaches_readers_as_a_snapshot(rig, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_BYTES", 1000)
    rig.cores["simulation"].handle(Submit("a", 1, commands.Select([*range(2000)])), rig.now)
    wait(rig, 0.3)
    assert rig.cores["sketch"].replica.state.selection.tolist() == [1, 2, 3, 4, 5, 6]


def test_a_remote_planner_is_named_while_it_is_heard_and_can_hear(rig):
    def named(seconds, status=None):
        rig.publish(*[Health("far", "planner", 1, status, remote=True)] if status else [])
        wait(rig, seconds)
        return rig.heard[-1].planner

    rig.overhear = (Clock,)
    assert named(0.2, "compiling") == ""
    assert named(1.5, "ready") == "far"
    assert named(1) == ""
    assert named(0.1, "ready") == "far"
    assert named(0.1, "starting") == ""
