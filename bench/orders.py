"""Many small orders in one `World`, beside pyrvo and plain PIBT: `./run bench orders`.

A frame is the orders that a game gives, `step(1/60)` and `xy`, in CPU time.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np
import pyrvo

from sketchpath import World
from sketchpath.bench.pibt import lifelong_tasks
from sketchpath.bench.report import Figure, find_data, report
from sketchpath.maps.formats import read_map
from sketchpath.protocol.arrays import Bools, Floats, Longs

FRAME_SECONDS, FRAMES, SIDE_CELLS = 1 / 60, 1800, 150
TASK_SECONDS, TASK_STEPS = 0.25, 256
FAR = """
import resource, time, numpy as np, sketchpath
walkable = np.random.default_rng(0).random((4096, 4096), np.float32) > 0.1
walkable[:8, :8] = walkable[-8:, -8:] = True
world = sketchpath.World(walkable)
ids, began = world.spawn([(2, 2)]), time.process_time()
world.order(ids, goal=(4093, 4093))
while world.positions()[1][:2] == (2, 2):
    world.step(1 / 60)
print(time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
"""


def orca_step_seconds(starts: Floats | Longs, goals: Floats | Longs, frames: int = 300) -> float:
    orca = pyrvo.RVOSimulator(FRAME_SECONDS, 3.0, 10, 1.5, 1.5, 0.4, 4.0)
    for number, (start, goal) in enumerate(zip(starts.tolist(), goals.tolist(), strict=True)):
        orca.add_agent(tuple(start))
        heading = np.subtract(goal, start)
        orca.set_agent_pref_velocity(number, tuple(4 * heading / max(np.hypot(*heading), 1)))
    began = time.process_time()
    for _ in range(frames):
        orca.do_step()
    return (time.process_time() - began) / frames


def rocky_field(random: np.random.Generator) -> Bools:
    walkable = random.random((SIDE_CELLS, SIDE_CELLS)) > 0.03
    walkable[:, :22] = walkable[:, -22:] = True
    return walkable


def two_armies() -> Longs:
    ranks = np.mgrid[2:22:2, 55:95:2].reshape(2, -1).T
    return np.concatenate([ranks, (SIDE_CELLS - 1, 0) + ranks * (-1, 1)])


def frame_seconds(world: World, give_orders: Callable[[int], None], frames: int = FRAMES) -> Floats:
    taken = np.empty(frames)
    for frame in range(frames):
        began = time.process_time()
        give_orders(frame)
        world.step(FRAME_SECONDS)
        assert len(world.xy)
        taken[frame] = time.process_time() - began
    return taken


def frame_figures(what: str, taken: Floats, theirs: float) -> Iterator[Figure]:
    for name, seconds, most in ("mean", taken.mean(), 4), ("p99", np.percentile(taken, 99), 16):
        measured = f"{seconds * 1e3:.2f} ms, {seconds / theirs:.1f} times"
        baseline = f"pyrvo's step {theirs * 1e3:.2f} ms"
        yield Figure(
            f"{what}: {name} frame",
            measured,
            baseline,
            f"{most} times",
            bool(seconds <= most * theirs),
        )


def battle() -> Iterator[Figure]:
    """Each follows an enemy, and is told again twice a second."""
    random, cells = np.random.default_rng(0), two_armies()
    world = World(rocky_field(random))
    ids = world.spawn(cells)
    enemies = [*random.permutation(ids[200:]).tolist(), *random.permutation(ids[:200]).tolist()]

    def give_orders(frame: int) -> None:
        for index in range(frame % 30, len(ids), 30):
            world.follow([ids[index]], enemies[index])

    taken = frame_seconds(world, give_orders)
    yield from frame_figures(
        "200 against 200", taken, orca_step_seconds(cells, cells[np.subtract(enemies, 1)])
    )


def squads() -> Iterator[Figure]:
    """Each of 40 squads of 10 gets a new go-to every 4 s."""
    random, cells = np.random.default_rng(1), two_armies()
    world = World(rocky_field(random))
    parties = np.reshape(world.spawn(cells), (40, 10)).tolist()

    def give_orders(frame: int) -> None:
        if frame % 6 == 0:
            world.order(parties[frame // 6 % 40], goal=random.uniform(5, SIDE_CELLS - 5, 2))

    yield from frame_figures(
        "40 squads", frame_seconds(world, give_orders), orca_step_seconds(cells, cells[::-1])
    )


def one_large_order() -> Iterator[Figure]:
    cells, walkable = np.mgrid[2:22, 50:100].reshape(2, -1).T, rocky_field(np.random.default_rng(2))
    theirs = orca_step_seconds(cells, np.add(cells, (100, 0)))
    for name, ground in ("open ground", np.ones_like(walkable)), ("among rocks", walkable):
        world = World(ground)
        ids = world.spawn(cells)

        def give_orders(frame: int, world: World = world, ids: list[int] = ids) -> None:
            if frame == 1:
                world.order(ids, goal=(125, 75))

        worst = frame_seconds(world, give_orders, 900)[1:].max()
        measured, baseline = (
            f"{worst * 1e3:.1f} ms, {worst / theirs:.1f} times",
            f"pyrvo's step {theirs * 1e3:.2f} ms",
        )
        yield Figure(
            f"one order for 1,000, {name}: worst frame",
            measured,
            baseline,
            "16 times",
            bool(worst <= 16 * theirs),
        )


def warehouse() -> Bools:
    """Shelves of 10 by 2, aisles one cell wide, and a hall at one end."""
    walkable = np.ones((33, 46), np.bool_)
    y, x = np.mgrid[:33, :46]
    walkable[(y >= 2) & (y < 31) & (y % 3 != 1) & (x >= 6) & (x % 11 != 5)] = False
    return walkable


def lifelong(walkable: Bools, count: int) -> tuple[int, float]:
    """The tasks done, and the CPU seconds that it took."""
    random, free, world = (
        np.random.default_rng(count),
        np.argwhere(walkable)[:, ::-1],
        World(walkable),
    )
    idle, done = world.spawn(free[random.permutation(len(free))[:count]]), 0
    began = time.process_time()
    for _ in range(TASK_STEPS):
        world.order(idle, goals=free[random.integers(len(free), size=len(idle))].tolist())
        world.step(TASK_SECONDS)
        events = world.events()
        done += sum(len(event.agents) for event in events if event.event == "arrived")
        idle = sorted(
            {a for event in events if event.event in ("arrived", "stuck") for a in event.agents}
        )
    return done, time.process_time() - began


def warehouses() -> Iterator[Figure]:
    cases = [("a small warehouse", warehouse(), count) for count in (20, 50, 100)]
    if path := find_data("movingai/mapf/warehouse-10-20-10-2-1.map"):
        cases.append((path.stem, read_map(path).walkable, 1000))
    for name, walkable, count in cases:
        (ours, seconds), theirs = (
            lifelong(walkable, count),
            lifelong_tasks(walkable, count, TASK_STEPS),
        )
        is_met = ours >= 0.75 * theirs and seconds < TASK_STEPS * TASK_SECONDS
        measured = f"{ours} tasks, in {seconds:.1f} CPU s"
        yield Figure(
            f"{count} agents in {name}", measured, f"PIBT {theirs}", "75%, within 64 s", is_met
        )


def far_go_to() -> Iterator[Figure]:
    seconds, peak = map(float, subprocess.check_output([sys.executable, "-c", FAR]).split())
    measured, is_met = f"{seconds:.2f} s, {peak / 1e9:.2f} GB", seconds <= 2 and peak < 1.5e9
    yield Figure("a go-to across 4096x4096: first step", measured, "", "2 s, 1.5 GB", is_met)


def main(names: list[str]) -> None:
    parts = battle, squads, one_large_order, warehouses, far_go_to
    chosen = [part for part in parts if part.__name__ in names or not names]
    report("Many orders at once", [figure for part in chosen for figure in part()])


if __name__ == "__main__":
    main(sys.argv[1:])
