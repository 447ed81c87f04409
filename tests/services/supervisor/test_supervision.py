import json
import os
import signal

import psutil
import pytest

from sketchpath.bench.chaos import HANG, KILL, STALL, run_chaos
from sketchpath.protocol import connect
from tests.support.processes import is_gone, sketchpath, wait_for
from tests.support.stacks import small_stack

pytestmark = pytest.mark.slow


def test_kills_and_freezes_cost_no_order_and_cause_no_collision(tmp_path):
    faults = [
        ("simulation", KILL),
        ("planner", HANG),
        ("recorder", KILL),
        ("simulation", STALL),
        ("sketch", KILL),
        ("input", KILL),
        ("simulation", HANG),
        ("planner", KILL),
    ]
    verdict = run_chaos(tmp_path, faults, seed=1)
    assert verdict.orders > 10
    assert (verdict.lost, verdict.repeated, verdict.not_arrived, verdict.orphans) == (0, 0, 0, 0)
    assert verdict.separation_cells >= 0.7
    assert verdict.verified
    log = (tmp_path / "log").read_text()
    assert "the planner service hung" in log
    assert "[recorder] " in log
    assert "Traceback" not in log


def test_two_stacks_keep_apart_and_leave_no_child_after_sigint_or_sigterm(tmp_path):
    with small_stack(tmp_path / "a") as first, small_stack(tmp_path / "b") as second:
        with connect(first.join) as one, connect(second.join) as other:
            one.remove([1])
            assert (len(one.positions()), len(other.positions())) == (5, 6)
        status = json.loads(sketchpath("status", "--join", first.join, "--json").stdout)
        children = psutil.Process(first.launcher.pid).children()
        assert {service["pid"] for service in status["services"]} == {c.pid for c in children}
        planner = next(one for one in status["services"] if one["name"] == "planner")
        assert planner.items() >= {"alive": True, "restarts": 0, "remote": False}.items()
        assert status["t"] > 0
        for stack, number in ((first, signal.SIGINT), (second, signal.SIGTERM)):
            children = psutil.Process(stack.launcher.pid).children()
            stack.launcher.send_signal(number)
            assert stack.launcher.wait(60) == 0
            assert all(map(is_gone, children))
    gone = sketchpath("status", "--join", first.join)
    assert gone.returncode == 1
    assert f"{first.join}: no Sketchpath answers" in gone.stderr


def test_no_child_outlives_a_killed_launcher_not_even_a_frozen_one(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with small_stack(tmp_path, "--record", tmp_path / "run.mcap", env=environment) as stack:
        children = psutil.Process(stack.launcher.pid).children()
        if psutil.LINUX:
            stack.process("sketch").suspend()
        stack.launcher.kill()
        wait_for(lambda: all(map(is_gone, children)), "the children to end")
    assert not json.loads(sketchpath("log", "info", tmp_path / "run.mcap", "--json").stdout)["torn"]


def test_the_launcher_gives_up_after_five_failures_tells_why_and_writes_the_outputs(tmp_path):
    flags = "--out", tmp_path / "out", "--save", tmp_path / "saved.json"
    with small_stack(tmp_path, *flags, env=os.environ | {"TMPDIR": str(tmp_path)}) as stack:
        with connect(stack.join) as world:
            world.remove([1])
        (victim := stack.process("input")).kill()
        wait_for(lambda: stack.probe.ready_pid("input") not in (None, victim.pid))
        assert stack.service("input").restarts == 1
        children = psutil.Process(stack.launcher.pid).children()
        next(tmp_path.glob("sketchpath-*/start")).write_bytes(b"rubbish")
        stack.process("simulation").kill()
        assert stack.launcher.wait(200) == 1
        assert all(map(is_gone, children))
    last = stack.log.splitlines()[-1]
    assert "the simulation service failed 5 times in 30 s" in last
    assert "BadMessage" in last
    assert "[simulation] Traceback" in stack.log
    assert json.loads((tmp_path / "out" / "events.jsonl").read_text())["event"] == "removed"
    assert len(json.loads((tmp_path / "saved.json").read_text())["agents"]) == 5
