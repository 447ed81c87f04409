"""Kills and freezes services at random while orders are given, and then judges the recording.

./run bench chaos [FAULTS [SEED]]
"""

import random
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from sketchpath.bench.report import Figure, report
from sketchpath.bench.stacks import BusProbe, field_scene, least_separation, running, wait_for
from sketchpath.exports.trajectories import RunHistory
from sketchpath.protocol.client import Client, connect
from sketchpath.protocol.recording import journal_of, read_run
from sketchpath.protocol.values import Kind
from sketchpath.services.simulation.verification import first_difference
from sketchpath.services.supervisor.restarter import FAILURE_WINDOW_SECONDS, MOST_FAILURES

ROLES = ("simulation", "planner", "sketch", "input", "recorder")
KILL, HANG, STALL = FAULTS = ("kill", "hang", "stall")  # a stall is a freeze that ends by itself
WIDTH, HEIGHT, SQUADS, SQUAD_SIZE = 60, 40, 4, 10
ORDER_SECONDS = 0.4
PATIENCE_SECONDS = 120.0


@dataclass
class ChaosVerdict:
    faults: Counter[str] = field(default_factory=Counter)
    recovery_seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    start_cpu_seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    orders: int = 0
    lost: int = 0
    repeated: int = 0
    not_arrived: int = 0
    orphans: int = 0
    separation_cells: float = 0.0
    longest_jump_cells: float = 0.0  # as a client saw it, beyond what walking explains
    verified: bool = False


def run_chaos(folder: Path, faults: list[tuple[str, str]], seed: int) -> ChaosVerdict:
    """`faults` are pairs of a role and one of FAULTS."""
    verdict, over, recording = ChaosVerdict(), threading.Event(), folder / "run.mcap"
    scene = field_scene(folder, WIDTH, HEIGHT, SQUADS * SQUAD_SIZE)
    with (
        running(scene, folder, "--record", str(recording)) as (_, join_file),
        connect(join_file, PATIENCE_SECONDS) as world,
        BusProbe(join_file) as probe,
        ThreadPoolExecutor(2) as pool,
    ):
        giving = pool.submit(_give_orders, world, random.Random(seed), over)
        watching = pool.submit(_longest_jump, join_file, over)
        try:
            _inflict(probe, faults, random.Random(seed), verdict)
        finally:
            over.set()
        verdict.orders, verdict.longest_jump_cells = giving.result(), watching.result()
        verdict.not_arrived = _gather(world)
        verdict.orders += SQUADS
    verdict.orphans = sum(process.is_running() for process in probe.seen.values())
    _judge(recording, verdict)
    return verdict


def _inflict(
    probe: BusProbe, faults: list[tuple[str, str]], chance: random.Random, verdict: ChaosVerdict
) -> None:
    recent = defaultdict[str, list[float]](list)
    for role, fault in faults:
        if len(recent[role]) >= MOST_FAILURES - 1:
            oldest = recent[role][1 - MOST_FAILURES]
            time.sleep(max(oldest + FAILURE_WINDOW_SECONDS + 1 - time.monotonic(), 0))
        time.sleep(chance.uniform(0, ORDER_SECONDS))
        victim = probe.seen[wait_for(partial(probe.ready_pid, role))]
        victim.kill() if fault == KILL else victim.suspend()
        if fault == STALL:
            time.sleep(chance.uniform(0.2, 0.9))
            victim.resume()
        else:
            wait_for(lambda: not victim.is_running())  # noqa: B023
            recent[role].append(detected := time.monotonic())
            wait_for(lambda: probe.ready_pid(role) not in (None, victim.pid))  # noqa: B023
            verdict.recovery_seconds[role].append(time.monotonic() - detected)
            successor = probe.seen[wait_for(partial(probe.ready_pid, role))]
            verdict.start_cpu_seconds[role].append(sum(successor.cpu_times()[:2]))
        verdict.faults[fault] += 1


def _squad(number: int) -> range:
    return range(1 + number * SQUAD_SIZE, 1 + (number + 1) * SQUAD_SIZE)


def _give_orders(world: Client, chance: random.Random, over: threading.Event) -> int:
    """Returns how many commands were acknowledged."""
    count = 0
    while not over.wait(chance.uniform(0, ORDER_SECONDS)):
        squad = _squad(chance.randrange(SQUADS))
        line = [(chance.uniform(2, WIDTH - 3), chance.uniform(2, HEIGHT - 3)) for _ in range(2)]
        if chance.random() < 0.5:
            world.order(squad, path=line)
        else:
            world.select(squad)
            world.stroke(line)
            count += 1
        count += 1
    return count


def _longest_jump(join_file: Path, over: threading.Event) -> float:
    with connect(join_file, PATIENCE_SECONDS) as world:
        longest, before, then = 0.0, None, time.monotonic()
        while not over.wait(0.02):
            asked, places = time.monotonic(), np.array(list(world.positions().values()))
            if before is not None:
                walked = Kind().speed * (time.monotonic() - then)
                longest = max(longest, np.linalg.norm(places - before, axis=1).max() - walked)
            before, then = places, asked
        return float(longest)


def _gather(world: Client) -> int:
    """Send each squad to a place of its own. Returns how many agents do not get there."""
    goals = [(WIDTH - 8, 5 + 10 * number) for number in range(SQUADS)]
    for number, goal in enumerate(goals):
        world.order(_squad(number), goal=goal)
    world.wait_until_idle(PATIENCE_SECONDS)
    places = world.positions()
    ways = (np.subtract(places[a][:2], goal) for n, goal in enumerate(goals) for a in _squad(n))
    return sum(bool(np.hypot(*way) > 4) for way in ways)


def _judge(recording: Path, verdict: ChaosVerdict) -> None:
    run = read_run(recording)
    start, entries = journal_of(run.stretches[0])
    submits = (entry.submit for entry in entries if entry.submit)
    entered = Counter(submit.number for submit in submits if submit.sender.startswith("client"))
    verdict.lost = len(set(range(1, verdict.orders + 1)) - entered.keys())
    verdict.repeated = entered.total() - len(entered)
    verdict.separation_cells = least_separation(RunHistory(start, entries))
    verdict.verified = len(run.stretches) == 1 and first_difference(run.stretches[0]) is None


def main(count: int = 200, seed: int = 0) -> None:
    chance = random.Random(seed)
    roles = [role for _ in range(count) for role in chance.sample(ROLES, len(ROLES))]
    faults = list(zip(roles, chance.choices(FAULTS, (3, 1, 1), k=count), strict=False))
    with tempfile.TemporaryDirectory() as folder:
        found = run_chaos(Path(folder), faults, seed)
    none = {
        f"of {found.orders} acknowledged commands, lost": found.lost,
        "applied twice": found.repeated,
        "agents that did not arrive": found.not_arrived,
        "orphans": found.orphans,
    }
    apart = found.separation_cells
    figures = [
        *(Figure(what, str(number), "", "0", not number) for what, number in none.items()),
        Figure("closest approach, cells", f"{apart:.2f}", "", "at least 0.7", apart >= 0.7),
        Figure("longest jump that a client saw, cells", f"{found.longest_jump_cells:.2f}"),
        Figure("the recording verifies", str(found.verified), "", "True", found.verified),
    ]
    for role, seconds in sorted(found.recovery_seconds.items()):
        measured = f"median {np.median(seconds):.2f}, worst {max(seconds):.2f}"
        what = f"{role}: detection to ready, s ({len(seconds)} times)"
        cpu = f"its own CPU time: worst {max(found.start_cpu_seconds[role]):.2f}"
        figures.append(Figure(what, measured, cpu, "3", max(seconds) <= 3))
    kinds = ", ".join(f"{number} {fault}s" for fault, number in found.faults.items())
    report(f"Chaos, seed {seed}: {kinds}; load {psutil.getloadavg()[1]:.1f}", figures)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
