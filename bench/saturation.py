"""Whether a busy planner slows the simulation or the viewer: `./run bench saturation`.

The simulation's and the viewer's cores run here, on a thread clock, with 1,000 agents walking in
sight. A second process plans 10,000 agents over and over, and is paused and resumed in turns.
Checking a plan, and taking it into the viewer's replica, are timed apart.
"""

import multiprocessing
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from multiprocessing.synchronize import Event

import psutil

from sketchpath.bench.arrivals import plan_whole
from sketchpath.bench.cases import bare_ground, open_field, packed_crowd, wavy_stroke
from sketchpath.bench.frames import Trial, failed_query
from sketchpath.bench.report import Figure, report
from sketchpath.maps.scenes import LoadedScene
from sketchpath.protocol.arrays import pack_floats
from sketchpath.protocol.commands import Assign, Assignment, Command
from sketchpath.protocol.messages import Entry, Health, Submit
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.runtime.runfiles import Start
from sketchpath.services.common.runtime.setup import Options
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.planner.dispatcher import FULL_BUDGET, Dispatcher
from sketchpath.services.planner.warm_up import warm_up
from sketchpath.services.simulation.core import Simulation
from sketchpath.services.viewer.render.renderer import Renderer
from sketchpath.services.viewer.window import SIZE_PIXELS, unseen_window

AGENTS, TURNS, TICKS_A_TURN, TARGET_RATIO = 1000, 10, 20, 1.2


def plan_for_ever(started: Event) -> None:
    terrain, stroke = open_field(512), wavy_stroke(110, 256)
    crowd = packed_crowd(bare_ground(terrain), stroke[0], 10_000)
    warm_up()
    started.set()
    while True:
        plan_whole(terrain, crowd, stroke)


def milliseconds(work: Callable[[], object]) -> float:
    began = time.thread_time()
    work()
    return (time.thread_time() - began) * 1000


def walking_simulation() -> tuple[Simulation, list[float], list[float]]:
    """With the milliseconds that each batch took to check, and to apply to a replica."""
    terrain, stroke = open_field(512), wavy_stroke(110, 256)
    crowd = packed_crowd(bare_ground(terrain), stroke[0], AGENTS)
    start, journal = LoadedScene(Scene("bench", agents=crowd), terrain).snapshot(), list[Entry]()
    simulation = Simulation(Start(start, []), Options(), journal.append)
    world, replica, checks, applies = WorldState(start), State(start), [], []
    dispatcher = Dispatcher(world)
    command: Command | None = Assign([Assignment([a.id for a in crowd], pack_floats(stroke))])
    while command:
        submit = Submit("bench", len(journal) + 1, command)
        checks.append(milliseconds(partial(simulation.handle, submit, 0)))
        applies.append(milliseconds(lambda: replica.apply(journal[-1])))
        world.apply(journal[-1])
        command = dispatcher.propose(0, FULL_BUDGET)
    for role in ("input", "sketch", "planner"):
        simulation.handle(Health(role, role, 1, "ready"), 0)
    return simulation, checks[2:], applies[2:]


def main() -> None:
    warm_up()
    simulation, checks, applies = walking_simulation()
    context = multiprocessing.get_context("spawn")
    process = context.Process(target=plan_for_ever, args=(started := context.Event(),), daemon=True)
    process.start()
    started.wait()
    planner, now = psutil.Process(process.pid), 0.0
    times: dict[tuple[str, bool], list[float]] = defaultdict(list)
    try:
        with unseen_window(SIZE_PIXELS) as window:
            trial, query = Trial(window, Renderer(window.is_software), False, False), failed_query()
            for turn in range(2 * TURNS):
                busy = turn % 2 == 1
                planner.resume() if busy else planner.suspend()
                for _ in range(TICKS_A_TURN):
                    time.sleep(1 / TICKS_PER_SECOND)
                    now += 1 / TICKS_PER_SECOND
                    times["a simulation tick", busy].append(
                        milliseconds(partial(simulation.poll, now))
                    )
                    times["the viewer's Python time", busy].append(trial.python_milliseconds(query))
    finally:
        process.kill()
    figures = []
    for what in ("a simulation tick", "the viewer's Python time"):
        busy_ms, idle_ms = (statistics.median(times[what, busy]) for busy in (True, False))
        measured, baseline = f"{busy_ms:.3f} ms", f"{idle_ms:.3f} ms, planner idle"
        figures.append(
            Figure(what, measured, baseline, "within 20%", busy_ms <= TARGET_RATIO * idle_ms)
        )
    figures.append(Figure("checking a full batch of plans", f"{statistics.median(checks):.1f} ms"))
    figures.append(Figure("taking it into a replica", f"{statistics.median(applies):.1f} ms"))
    report("Median CPU time while the planner is saturated", figures)


if __name__ == "__main__":
    main()
