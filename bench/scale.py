"""Large crowds and long runs, on the real stack: `./run bench scale`. It takes ten minutes.

Live is compared with the stepped clock on the same scene, a saturated planner with an idle one,
and the memory after an hour with that after ten minutes.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from sketchpath.bench.arrivals import plan_whole
from sketchpath.bench.cases import bare_ground, open_field, packed_crowd, wavy_stroke, write_scene
from sketchpath.bench.latency import Hand
from sketchpath.bench.report import Figure, report
from sketchpath.bench.stacks import running
from sketchpath.protocol import commands, connect
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.plans import ARRIVE, X, spread
from sketchpath.protocol.state import UNPLANNED, State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.planner.warm_up import warm_up

SIDE_CELLS = 512
MIDPOINT_X = 250
HOUR_AGENTS, ORDER_SECONDS = 200, 20


def service(launcher: psutil.Process, role: str) -> psutil.Process:
    return next(child for child in launcher.children() if child.cmdline()[-1] == role)


def midpoint_rate(tracks: list[Floats]) -> float:
    """Agents a second, between the first and the last to pass."""
    seconds = [track[(track[:, 1] >= MIDPOINT_X).argmax(), 0] for track in tracks]
    return len(seconds) / float(np.ptp(seconds))


def note_crossings(state: State, crossings: Floats) -> None:
    """Plans forget their past, so each is read while it is whole."""
    plans = state.plans
    slots = np.flatnonzero(np.isnan(crossings) & (plans.last_rows()[:, X] >= MIDPOINT_X))
    for slot in slots:
        rows = plans.rows[spread(plans.first[[slot]], plans.end[[slot]])]
        crossings[slot] = rows[(rows[:, X] >= MIDPOINT_X).argmax(), ARRIVE] / TICKS_PER_SECOND


def one_stroke(agents: int, seconds_target: float | None, gigabytes: float) -> list[Figure]:
    terrain, stroke = open_field(SIDE_CELLS), wavy_stroke(110, SIDE_CELLS / 2)
    crowd = packed_crowd(bare_ground(terrain), stroke[0], agents)
    stepped, cpu_seconds = plan_whole(terrain, crowd, stroke)
    with tempfile.TemporaryDirectory() as name:
        scene = write_scene(Path(name), terrain, crowd)
        with running(scene, Path(name)) as (launcher, join_file):
            hand, planner = Hand(join_file), service(launcher, "planner")
            hand.submit(commands.Select([agent.id for agent in crowd]))
            lifted, first_tick = hand.draw(stroke), hand.ticks()
            hand.until(lambda: hand.state.orders)
            crossings, peak = np.full(agents, np.nan), 0

            def is_planned() -> bool:
                nonlocal peak
                note_crossings(hand.state, crossings)
                peak = max(peak, planner.memory_info().rss)
                return not (hand.state.agents["phase"] == UNPLANNED).any()

            hand.until(is_planned)
            took = time.monotonic() - lifted
            last = (hand.state.plans.last_rows()[:, ARRIVE].max() - first_tick) / TICKS_PER_SECOND
            hand.close()
    ideal, rate = stepped.tick / TICKS_PER_SECOND, agents / float(np.ptp(crossings))
    target = f"at most {seconds_target:g} s" if seconds_target else ""
    return [
        Figure(
            f"{agents:,} agents: the whole plan",
            f"{took:.1f} s",
            f"{cpu_seconds:.1f} CPU s, stepped",
            target,
            took <= seconds_target if seconds_target else None,
        ),
        Figure(
            "  the planner's memory",
            f"{peak / 1e9:.2f} GB",
            "",
            f"under {gigabytes:g} GB",
            peak < gigabytes * 1e9,
        ),
        Figure(
            "  agents a second past the midpoint",
            f"{rate:.0f}",
            f"{midpoint_rate(list(stepped.tracks('grid').values())):.0f}, stepped",
            "at least 10",
            rate >= 10,
        ),
        Figure(
            "  the last arrival",
            f"{last:.0f} s",
            f"{ideal:.0f} s, stepped",
            "at most 10% later",
            last <= 1.1 * ideal,
        ),
    ]


def an_hour() -> list[Figure]:
    terrain, random, memory = open_field(128), np.random.default_rng(0), {}
    crowd = packed_crowd(bare_ground(terrain), (64, 64), HOUR_AGENTS)
    with tempfile.TemporaryDirectory() as name:
        scene = write_scene(Path(name), terrain, crowd)
        with (
            running(scene, Path(name), "--clock", "external") as (launcher, join_file),
            connect(join_file) as world,
        ):
            for second in range(ORDER_SECONDS, 3601, ORDER_SECONDS):
                ids = [agent.id for agent in crowd if random.random() < 0.7]
                world.order(ids, path=random.uniform(5, 122, (3, 2)).tolist())
                world.step(ORDER_SECONDS)
                if second in (600, 3600):
                    processes = [launcher, *launcher.children()]
                    memory[second] = np.array([one.memory_info().rss for one in processes]) / 1e6
    growth = memory[3600] / memory[600] - 1
    return [
        Figure(
            f"an hour, an order every {ORDER_SECONDS} s: the stack's memory",
            f"{memory[3600].sum():.0f} MB; no process grew over {growth.max():.1%}",
            f"{memory[600].sum():.0f} MB at minute 10",
            "under 5%",
            bool(growth.max() < 0.05),
        )
    ]


def main() -> None:
    warm_up()
    figures = [*one_stroke(1000, 1.5, 1), *one_stroke(10_000, 20, 1), *an_hour()]
    report("One stroke of 300 cells on open 512x512 ground, and an hour of orders", figures)


if __name__ == "__main__":
    main()
