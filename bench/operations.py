"""How a live stack answers under a flood, fails over, and ends; and how fast a game can step it."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil
import zmq

from sketchpath.bench.report import Figure, report
from sketchpath.bench.stacks import LAUNCHER, BusProbe, field_scene, running, wait_for
from sketchpath.protocol.client import connect
from sketchpath.protocol.codec import encode
from sketchpath.protocol.commands import Select
from sketchpath.protocol.joining import join, read_join_file
from sketchpath.protocol.messages import Entry, Submit

AGENTS, ORDERS, STEPS = 200, 100, 600
FLOOD_SECONDS = 20.0


def flood(endpoint: str, valid: bool) -> None:
    with zmq.Context() as context, context.socket(zmq.PUB) as socket:
        socket.linger = 0
        socket.connect(endpoint)
        deadline, number = time.monotonic() + FLOOD_SECONDS, 0
        while time.monotonic() < deadline:
            number += 1
            real = encode(Submit(f"flood.x{os.getpid()}", number, Select([1])))
            socket.send_multipart(real if valid else [b"submit", os.urandom(200)])


def order_milliseconds(join_file: Path) -> str:
    with connect(join_file) as world:
        times = []
        for number in range(ORDERS):
            time.sleep(0.03)
            began = time.perf_counter()
            world.order([1], goal=(20 + number % 2, 20))
            times.append((time.perf_counter() - began) * 1000)
    return f"median {np.median(times):.1f}, p95 {np.percentile(times, 95):.1f}"


def megabytes(launcher: psutil.Process) -> float:
    return float(sum(p.memory_info().rss for p in (launcher, *launcher.children())) / 1e6)


def floods(launcher: psutil.Process, join_file: Path) -> Iterator[Figure]:
    calm, before = order_milliseconds(join_file), megabytes(launcher)
    with join(join_file, "stalled", (Entry, Submit)), BusProbe(join_file) as probe:
        for valid, what in ((False, "random bytes"), (True, "valid commands")):
            dropped = sum(probe.status().dropped.values())
            endpoint = read_join_file(join_file).publish
            context = multiprocessing.get_context("spawn")
            (flooder := context.Process(target=flood, args=(endpoint, valid))).start()
            wait_for(lambda: sum(probe.status().dropped.values()) > dropped + 5000)  # noqa: B023
            measured = order_milliseconds(join_file)
            flooder.join()
            yield Figure(f"order to acknowledgement in a flood of {what}, ms", measured, calm)
        after = megabytes(launcher)
    yield Figure("memory after both, with a stalled reader, MB", f"{after:.0f}", f"{before:.0f}")


def failover(join_file: Path) -> Figure:
    command = [sys.executable, str(LAUNCHER), "planner", "--join", str(join_file)]
    with (
        subprocess.Popen(command, stderr=subprocess.DEVNULL) as planner,
        BusProbe(join_file) as probe,
    ):
        wait_for(lambda: any(one.remote and one.active for one in probe.status().services))
        with connect(join_file) as world:
            planner.kill()
            began = time.monotonic()
            world.order([2], goal=(25, 25))
            wait_for(lambda: len(world.plans([2])[2]) > 1)
    seconds = time.monotonic() - began
    return Figure(
        "remote planner killed, to a local plan, s", f"{seconds:.2f}", "", "3", seconds < 3
    )


def ending(scene: Path, number: signal.Signals) -> Figure:
    flags = "--record", str(scene.with_suffix(".mcap")), "--overwrite"
    with running(scene, scene.parent, *flags) as (launcher, _):
        children, began = launcher.children(), time.monotonic()
        launcher.send_signal(number)
        wait_for(lambda: not any(map(_lives, children)))
        seconds = time.monotonic() - began
    return Figure(f"{number.name} to no child left, s", f"{seconds:.2f}", "", "3", seconds < 3)


def _lives(process: psutil.Process) -> bool:
    try:
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def stepping(scene: Path) -> Figure:
    with running(scene, scene.parent, "--clock", "external") as (_, file), connect(file) as world:
        world.order(range(1, AGENTS + 1), goal=(110, 30))
        world.step(0)
        began = time.perf_counter()
        for _ in range(STEPS):
            world.step(1 / 60)
            world.positions()
        milliseconds = (time.perf_counter() - began) / STEPS * 1000
    return Figure(
        "external clock: step and positions, ms", f"{milliseconds:.1f}", "a frame is 16.7"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        os.environ["TMPDIR"] = name  # a killed launcher leaves its run's folder behind
        scene = field_scene(Path(name), 128, 64, AGENTS)
        with running(scene, scene.parent) as (launcher, join_file):
            figures = [*floods(launcher, join_file), failover(join_file)]
        names = [name for name in ("SIGINT", "SIGTERM", "SIGKILL") if hasattr(signal, name)]
        figures += [*(ending(scene, signal.Signals[name]) for name in names), stepping(scene)]
    report(f"A live stack with {AGENTS} agents", figures)


if __name__ == "__main__":
    main()
