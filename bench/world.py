"""`World` in the caller's process, beside the stack and pyrvo: `./run bench world`."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyrvo

from sketchpath import World, connect
from sketchpath.bench.report import Figure, report
from sketchpath.bench.stacks import running
from sketchpath.protocol.arrays import Longs

SIDE, FRAME_SECONDS, FRAMES, TRIALS = 256, 1 / 60, 300, 5
GOAL = 230, 128
HEAVY = "numba", "scipy", "pygame"
FIRST_STEP = f"""
import json, sys
import sketchpath
heavy = [name for name in {HEAVY} if name in sys.modules]
import numpy as np
world = sketchpath.World(np.ones(({SIDE}, {SIDE}), bool))
world.order(world.spawn(json.loads(sys.argv[1])), goal={GOAL})
world.step(1 / 60)
import psutil
print(json.dumps([heavy, psutil.Process().memory_info().rss]), flush=True)
"""


def block(count: int) -> Longs:
    """A square crowd on the left, a cell apart from each other."""
    side = int(np.ceil(np.sqrt(count)))
    cells: Longs = np.column_stack(np.divmod(np.arange(count), side)) * 2 + (4, SIDE // 2 - side)
    return cells


def first_step_of_a_world() -> tuple[float, float, list[str]]:
    """Wall seconds from starting Python, megabytes, and what the bare import loaded."""
    command = [sys.executable, "-c", FIRST_STEP, json.dumps(block(100).tolist())]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout is not None
        heavy, memory = json.loads(child.stdout.readline())
        return time.perf_counter() - began, memory / 1e6, heavy


def first_step_of_a_stack() -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as name:
        world, scene = World(np.ones((SIDE, SIDE), bool)), Path(name) / "field.json"
        ids = world.spawn(block(100))
        world.save(scene)
        began = time.perf_counter()
        with (
            running(scene, Path(name), "--clock", "external") as (launcher, join_file),
            connect(join_file) as client,
        ):
            client.order(ids, goal=GOAL)
            client.step(FRAME_SECONDS)
            seconds, family = time.perf_counter() - began, [launcher, *launcher.children(True)]
            return seconds, sum(process.memory_info().rss for process in family) / 1e6


def another_world() -> tuple[float, float]:
    """CPU seconds to make it, and from nothing until one agent has set off."""
    began = time.process_time()
    world = World(np.ones((SIDE, SIDE), bool))
    made = time.process_time()
    world.order(world.spawn([(4, 4)]), goal=(20, 4))
    world.step(FRAME_SECONDS)
    return made - began, time.process_time() - began


def frames(cells: Longs, count: int = FRAMES) -> tuple[float, float, int]:
    """Mean CPU seconds a frame of ours and of pyrvo's, and how many of ours were walking."""
    world = World(np.ones((SIDE, SIDE), bool))
    world.order(world.spawn(cells), goal=GOAL)
    world.step(0)
    while world.time < 30 and np.count_nonzero(world.velocity.any(axis=1)) < 0.95 * len(cells):
        world.step(1)
    orca = pyrvo.RVOSimulator(FRAME_SECONDS, 3.0, 10, 1.5, 1.5, 0.4, 4.0)
    for place in world.xy:
        way = GOAL - place
        agent = orca.add_agent(tuple(place))
        orca.set_agent_pref_velocity(agent, tuple(4 * way / max(np.hypot(*way), 1)))
    walking, began = int(np.count_nonzero(world.velocity.any(axis=1))), time.process_time()
    for _ in range(count):
        world.step(FRAME_SECONDS)
        _ = world.xy
    between = time.process_time()
    for _ in range(count):
        orca.do_step()
    return (between - began) / count, (time.process_time() - between) / count, walking


def main() -> None:
    another_world()  # fills the compile cache
    seconds, megabytes, heavy = sorted(first_step_of_a_world() for _ in range(TRIALS))[TRIALS // 2]
    stack_seconds, stack_megabytes = first_step_of_a_stack()
    made, set_off = np.median([another_world() for _ in range(TRIALS)], axis=0)
    ours, theirs, walking = frames(block(1000))
    many, their_many, _ = frames(np.mgrid[2:102, 78:178].reshape(2, -1).T, 100)
    start = "import, a world, an order for 100, the first step"
    figures = [
        Figure("`import sketchpath` loads", ", ".join(heavy) or "none", "", "none", not heavy),
        Figure(start, f"{seconds:.2f} s", f"the stack {stack_seconds:.2f} s", "2 s", seconds <= 2),
        Figure(
            "  memory then",
            f"{megabytes:.0f} MB",
            f"the stack {stack_megabytes:.0f} MB",
            "300 MB",
            megabytes <= 300,
        ),
        Figure("a second world of 256x256", f"{made * 1e3:.1f} ms", "", "50 ms", made <= 0.05),
        Figure("  until its first agent sets off", f"{set_off * 1e3:.1f} ms"),
        Figure(
            f"step(1/60) and xy, {walking} of 1,000 walking",
            f"{ours * 1e3:.3f} ms",
            f"pyrvo's do_step {theirs * 1e3:.3f} ms",
            "no slower",
            ours <= theirs,
        ),
        Figure(
            "  the same with 10,000",
            f"{many * 1e3:.1f} ms",
            f"pyrvo's do_step {their_many * 1e3:.1f} ms",
            "a quarter",
            many <= their_many / 4,
        ),
    ]
    report("World", figures)


if __name__ == "__main__":
    main()
