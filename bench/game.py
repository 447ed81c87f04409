"""A game's calls beside pyrvo, `serve` beside `World`, and memory: `./run bench game [MINUTES]`."""

import json
import math
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import psutil
import pyrvo
from websockets.sync.client import connect

from sketchpath import World
from sketchpath.bench.report import Figure, report
from sketchpath.bench.world import GOAL, SIDE, block

ROOT = Path(__file__).resolve().parents[1]
FRAME_SECONDS, WARM_SECONDS, MEASURED_SECONDS, SERVED_FRAMES = 1 / 60, 30, 60, 600


class Timed:
    """Stands for a world, and adds up the CPU time of its calls."""

    def __init__(self, world: World) -> None:
        self._world, self.seconds = world, 0.0

    def __getattr__(self, name: str) -> Any:
        found = self._timed(getattr, self._world, name)
        return (lambda *a, **k: self._timed(found, *a, **k)) if callable(found) else found

    def _timed(self, call: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        began = time.thread_time()
        found = call(*arguments, **keywords)
        self.seconds += time.thread_time() - began
        return found


class Battle:
    """The example's rules, with both sides raiding and barracks that cannot fall."""

    def __init__(self, units: int) -> None:
        example = runpy.run_path(str(ROOT / "examples/skirmish/skirmish.py"))
        example["HEALTH"].update(barracks=math.inf, hero=math.inf)
        self.game = game = example["Game"]((128, 80), 9, units // 2, (units, units), 1.0)
        game.due[lambda: game.raid(example["BLUE"])] = 2.0
        self._frames = 0
        game.world = Timed(game.world)

    def frame(self) -> float:
        """Returns the CPU seconds of its calls. The stick turns ten times a second."""
        world, angle = self.game.world, self._frames // 6 * 0.1
        self._frames, world.seconds = self._frames + 1, 0.0
        self.game.step(FRAME_SECONDS, (math.cos(angle), math.sin(angle)))
        _ = world.ids, world.xy, world.heading
        return float(world.seconds)


def frames() -> list[Figure]:
    battle, ours, theirs, counts = Battle(500), list[float](), list[float](), list[int]()
    for second in range(WARM_SECONDS + MEASURED_SECONDS):
        spent, world = [battle.frame() for _ in range(60)], battle.game.world
        if second >= WARM_SECONDS:
            orca = pyrvo.RVOSimulator(FRAME_SECONDS, 3.0, 10, 1.5, 1.5, 0.4, 4.0)
            for place, velocity in zip(world.xy, world.velocity, strict=True):
                orca.set_agent_pref_velocity(orca.add_agent(tuple(place)), tuple(velocity))
            began = time.thread_time()
            for _ in range(20):
                orca.do_step()
            theirs.append((time.thread_time() - began) / 20)
            ours += spent
            counts.append(len(world.ids))
    step = float(np.mean(theirs))
    rows = ("mean", float(np.mean(ours)), 4), ("p99", float(np.percentile(ours, 99)), 16)
    return [
        Figure(
            f"skirmish's calls, {np.mean(counts):.0f} units: {name} frame",
            f"{seconds * 1e3:.2f} ms, {seconds / step:.1f} times",
            f"pyrvo's do_step {step * 1e3:.2f} ms",
            f"{most} times",
            seconds <= most * step,
        )
        for name, seconds, most in rows
    ]


def served() -> list[Figure]:
    """The same frames in a world and through the server, with the client's parsing."""
    world = World(np.ones((SIDE, SIDE), bool))
    world.order(world.spawn(block(1000)), goal=GOAL)
    with tempfile.TemporaryDirectory() as name:
        world.save(scene := Path(name) / "field.json")
        world, flags = World(scene), ["serve", str(scene), "--listen", "127.0.0.1:0"]

        def step_here() -> object:
            world.step(FRAME_SECONDS)
            return world.ids, world.xy

        near = _time_frames(step_here, time.process_time)
        command = [sys.executable, str(ROOT / "launcher.py"), *flags]
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as child:
            try:
                with connect(child.stdout.readline().strip(), proxy=None) as socket:
                    socket.send(json.dumps({"call": "stream", "args": {"fields": ["ids", "xy"]}}))
                    socket.recv()

                    def step_there() -> object:
                        socket.send(
                            json.dumps({"call": "step", "args": {"seconds": FRAME_SECONDS}})
                        )
                        return msgspec.json.decode(socket.recv(decode=False))["frame"][
                            "xy"
                        ], socket.recv()

                    far = _time_frames(
                        step_there, lambda: time.process_time() + sum(child.cpu_times()[:2])
                    )
            finally:
                child.terminate()
    return [
        Figure(
            f"serve: a step and 1,000 positions, {name}",
            f"{(there - here) * 1e3:.2f} ms more",
            f"World {here * 1e3:.2f} ms",
            "2 ms more",
            there - here <= 0.002,
        )
        for name, here, there in zip(("median wait", "CPU of both ends"), near, far, strict=True)
    ]


def _time_frames(frame: Callable[[], object], cpu: Callable[[], float]) -> tuple[float, float]:
    """The median wall time, and the mean CPU time."""
    for _ in range(SERVED_FRAMES // 2):
        frame()
    began, stamps = cpu(), [time.perf_counter()]
    for _ in range(SERVED_FRAMES):
        frame()
        stamps.append(time.perf_counter())
    return float(np.median(np.diff(stamps))), (cpu() - began) / SERVED_FRAMES


def memory(minutes: int) -> Figure:
    battle, sizes = Battle(100), list[float]()
    for _ in range(minutes):
        for _ in range(3600):
            battle.frame()
        sizes.append(psutil.Process().memory_info().rss / 1e6)
    early, dead = sizes[min(9, minutes - 1)], max(battle.game.units) - len(battle.game.units)
    return Figure(
        f"memory after {minutes} minutes of 100 units, {dead} deaths",
        f"{sizes[-1]:.0f} MB, {sizes[-1] / early - 1:+.1%}",
        f"at minute 10: {early:.0f} MB",
        "under 5% more",
        sizes[-1] < 1.05 * early,
    )


def main(minutes: str = "60") -> None:
    figures = [memory(int(minutes))] if int(minutes) else []
    report("A game", [*frames(), *served(), *figures])


if __name__ == "__main__":
    main(*sys.argv[1:])
