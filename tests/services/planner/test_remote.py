import json
import socket
import stat
import subprocess
from contextlib import contextmanager

import psutil
import pytest
import zmq
from msgspec.structs import replace

from sketchpath.protocol import JobFailed, codec, connect
from sketchpath.protocol.bus import Address, Bus
from sketchpath.protocol.commands import Remove
from sketchpath.protocol.joining import read_join_file
from sketchpath.protocol.messages import Clock, Submit
from sketchpath.protocol.recording import Recording
from sketchpath.services.planner.latency import LatencyEstimator
from tests.support.processes import LAUNCHER, sketchpath, wait_for
from tests.support.stacks import small_stack


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("remote")
    with small_stack(folder, "--listen", "127.0.0.1:0", "--record", folder / "run.mcap") as running:
        yield running


@contextmanager
def remote_planner(join):
    with subprocess.Popen([*LAUNCHER, "planner", "--join", join], cwd=join.anchor) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            process.kill()


def planners_of_a_walk(stack):
    with connect(stack.join, 120) as world:
        before = dict(world.state.applied)
        world.order([1], goal=(5 - world.positions()[1][0], 2))
        world.wait_until_idle(120)
        applied = world.state.applied.items()
        return [name for name, n in applied if name.startswith("planner") and n != before.get(name)]


@pytest.mark.slow
def test_a_remote_planner_takes_over_is_stood_in_for_and_takes_over_again(stack):
    def is_active():
        return (found := stack.service("planner", remote=True)) and found.active

    with remote_planner(stack.join) as planner:
        wait_for(is_active, "the remote planner")
        assert stack.service("planner", remote=True).pid == planner.pid
        assert not stack.service("planner").active
        (remote,) = planners_of_a_walk(stack)
        assert remote != "planner.1"
        planner.suspend()
        wait_for(lambda: not is_active(), "the local planner")
        assert planners_of_a_walk(stack) == ["planner.1"]
        planner.resume()
        wait_for(is_active, "its return")
        assert planners_of_a_walk(stack) == [remote]


@pytest.mark.slow
def test_the_join_file_is_private_and_no_key_is_recorded(stack):
    assert stat.S_IMODE(stack.join.stat().st_mode) == 0o600
    keys = read_join_file(stack.join).keys

    def recorded():
        return [record.data for record in Recording(stack.folder / "run.mcap")]

    everything = b"".join(wait_for(recorded)) + stack.log.encode()
    assert not any(key.encode() in everything for key in (keys.secret, keys.public, keys.server))


@pytest.mark.parametrize("wrong", ["none", "client", "server"])
@pytest.mark.slow
def test_a_peer_without_the_key_can_neither_read_nor_send_and_is_told_so(stack, wrong):
    address = read_join_file(stack.join)
    public, secret = (key.decode() for key in zmq.curve_keypair())
    keys = {
        "none": None,
        "client": replace(address.keys, public=public, secret=secret),
        "server": replace(address.keys, server=public),
    }[wrong]
    with Bus(replace(address, keys=keys), "intruder", (Clock,)) as intruder:
        with pytest.raises(JobFailed, match="key"):
            intruder.join(5)
        with connect(stack.join) as world:
            began = world.time
            while world.time < began + 0.3:
                intruder.publish(Submit("intruder", 1, Remove([6])))
                assert not intruder.receive(0.01)
            assert 6 in world.positions()


@pytest.mark.slow
def test_a_peer_of_another_version_is_told_so(stack, monkeypatch):
    monkeypatch.setattr(codec, "VERSION", 2)
    with (
        Bus(read_join_file(stack.join), "newer", ()) as newer,
        pytest.raises(JobFailed, match="speaks protocol version 1, but this side speaks 2"),
    ):
        newer.join(60)


def test_an_address_where_nobody_listens_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        endpoint = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        with (
            Bus(Address(endpoint, endpoint), "lost", ()) as lost,
            pytest.raises(JobFailed, match=f"no Sketchpath answers at {endpoint}"),
        ):
            lost.join(0.1)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"protocol": 2}, "protocol version 2"),
        ({"format": 2}, "format 2"),
        ({"address": {"publish": "ipc://x", "subscribe": "ipc://y"}}, "tcp://HOST:PORT"),
        ({"keys": {"server": "a", "public": "b", "secret": "c"}}, "malformed"),
    ],
)
@pytest.mark.slow
def test_a_bad_join_file_gets_one_clear_message(stack, tmp_path, change, words):
    document = json.loads(stack.join.read_text())
    (document["address"] if "keys" in change else document).update(change)
    (tmp_path / "bad.join").write_text(json.dumps(document))
    done = sketchpath("planner", "--join", tmp_path / "bad.join")
    assert done.returncode == 2
    assert done.stderr.startswith(f"sketchpath: {tmp_path / 'bad.join'}: ")
    assert words in done.stderr


@pytest.mark.slow
def test_a_port_that_is_taken_is_bad_input(stack, tmp_path):
    taken = read_join_file(stack.join).publish.removeprefix("tcp://")
    flags = "--headless", "--listen", taken, "--join-file", tmp_path / "j"
    done = sketchpath("run", stack.folder / "test.json", *flags, "--record", tmp_path / "r.mcap")
    assert done.returncode == 2
    assert f"--listen {taken}: cannot listen" in done.stderr
    assert not list(tmp_path.iterdir())


def test_lead_time_and_budget_follow_the_measured_delay():
    lead = LatencyEstimator()
    near = lead.start_tick(0, 1, 1000), lead.round_trip_budget()
    lead.answered(0.2, 0.21, late=False)
    assert lead.start_tick(0, 1, 1000) >= 0.2 * 40 > near[0]
    assert lead.round_trip_budget() > 10 * near[1]
    for _ in range(30):
        lead.answered(0.002, 0.01, late=False)
    assert lead.start_tick(0, 1, 1000) <= near[0]


def test_a_small_batch_does_not_inherit_the_lead_time_of_a_large_one():
    lead = LatencyEstimator()
    lead.worked(8000, 0.003)
    lead.answered(0.004, 0.007, late=False)
    small = lead.start_tick(0, 1, 8000)
    lead.worked(160_000, 0.2)
    lead.answered(0.3, 0.5, late=True)
    assert lead.start_tick(0, 1, 8000) == small < 20 < lead.start_tick(0, 1, 160_000)
