import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from sketchpath.bench.stacks import field_scene, least_separation
from sketchpath.exports.trajectories import RunHistory
from sketchpath.protocol.recording import read_journal
from tests.support.network import bad_link
from tests.support.processes import LAUNCHER, ROOT, wait_for

PARTITION_SECONDS, AGENTS = 10, 60
# A client in the stack's namespace, which evaluates each line that it is given.
HAND = """
import json, sys
from sketchpath.protocol import connect
with connect(sys.argv[1], 120) as world:
    for line in sys.stdin:
        print(json.dumps(eval(line)), flush=True)
"""


def can_make_namespaces():
    tools = all(map(shutil.which, ("unshare", "nsenter", "ip"))) and os.access("/dev/net/tun", 6)
    return tools and os.geteuid() == 0 and not subprocess.call(["unshare", "--net", "true"])


@pytest.mark.skipif(not can_make_namespaces(), reason="needs root, /dev/net/tun and iproute2")
@pytest.mark.slow
def test_everyone_arrives_despite_delay_jitter_loss_and_a_partition(tmp_path):
    scene, join, log = field_scene(tmp_path, 60, 40, AGENTS), tmp_path / "join", tmp_path / "log"
    with bad_link(0.05, 0.01, 0.02) as link, ExitStack() as cleanup:

        def start(host, *command, **options):
            process = subprocess.Popen([*host.enter, *command], cwd=ROOT, text=True, **options)
            cleanup.enter_context(process)
            cleanup.callback(process.terminate)
            return process

        def ask(expression):
            print(expression, file=hand.stdin, flush=True)
            return json.loads(hand.stdout.readline())

        def planners_of(order):
            before = ask("world.state.applied")
            ask(f"world.order({order}), world.wait_until_idle(120)")
            applied = ask("world.state.applied").items()
            return {name for name, n in applied if "planner" in name and n != before.get(name)}

        here, there = link.hosts
        flags = "--listen", "0.0.0.0:7400", "--join-file", join, "--record", tmp_path / "run.mcap"
        output = cleanup.enter_context(log.open("w"))
        stack = start(
            here, *LAUNCHER, "run", scene, "--headless", "--realtime", *flags, stderr=output
        )
        wait_for(join.exists, "the join file")
        assert f"tcp://{here.address}:7400" in join.read_text()
        planner = start(there, *LAUNCHER, "planner", "--join", join)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        hand = start(here, sys.executable, "-c", HAND, join, **pipes)

        def planning():
            return [
                line.split()[2] for line in log.read_text().splitlines() if "takes over" in line
            ]

        wait_for(lambda: planning() or planner.poll() is not None, "the remote planner")
        (remote,) = wait_for(lambda: planners_of("[60], goal=(12, 14)") - {"planner.1"})
        ask("world.order(range(1, 31), path=[(10, 12), (36, 8)])")
        before = ask("world.state.applied")
        wait_for(lambda: ask("world.state.applied") != before, "a part of the plans")
        link.is_cut, cut_at = True, ask("world.time")
        ask("world.order(range(31, 61), path=[(10, 20), (20, 30)])")
        wait_for(lambda: len(ask("world.plans()[45]")) > 1, "the local planner's work")
        wait_for(lambda: ask("world.time") > cut_at + PARTITION_SECONDS, "the partition to pass")
        link.is_cut = False
        wait_for(lambda: planning()[-1] == "remote", "the remote planner's return")
        wait_for(lambda: remote in planners_of("range(31, 61), goal=(20, 24)"), "its plans")
        assert link.lost
        stack.terminate()
        assert stack.wait(60) == 0
    history = RunHistory(*read_journal(tmp_path / "run.mcap"))
    told = {agent: event.event for _, event in history.events for agent in event.agents}
    assert told == dict.fromkeys(range(1, AGENTS + 1), "arrived")
    assert least_separation(history) >= 0.7
