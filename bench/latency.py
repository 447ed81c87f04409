"""From pen-up to movement, and from the command to the first frame: `./run bench latency`.

The whole live stack runs, with its window drawing off screen. Pen samples are put on the bus as the
window would. A step counts from when its plan has reached a reader and its start tick has come.
The baseline for an order is the same stroke for one agent; for the start, a bare OpenGL window.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from sketchpath.bench.cases import bare_ground, open_field, packed_crowd, wavy_stroke, write_scene
from sketchpath.bench.report import Figure, report
from sketchpath.bench.stacks import UNSEEN, running
from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.joining import join
from sketchpath.protocol.messages import Pen, PenSample
from sketchpath.protocol.plans import DEPART
from sketchpath.protocol.replica import LISTENS, Replica
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.strokes.camera import SCRIPT_CAMERA, SCRIPT_PIXELS_PER_CELL

TRIALS, STARTS = 20, 5
SETTLING_SECONDS_AN_AGENT = 3e-4  # for every service to take in a new crowd, between trials
BARE_WINDOW = (
    "import pygame, OpenGL.GL; pygame.display.init();"
    "pygame.display.set_mode((1280, 800), pygame.OPENGL); pygame.display.flip()"
)


class Hand:
    """Draws on a live stack, and watches its journal."""

    def __init__(self, join_file: Path) -> None:
        self.replica = Replica(f"bench.{time.time_ns()}", State)
        self._bus = join(join_file, self.replica.name, LISTENS)
        self.until(lambda: self.replica.in_step)

    @property
    def state(self) -> State:
        assert self.replica.state is not None
        return self.replica.state

    def ticks(self) -> float:
        return self.replica.ticks(time.monotonic())

    def until(self, condition: Callable[[], object], seconds: float = 900) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                raise TimeoutError("the stack did not get there")
            self.poll(0.02)

    def poll(self, seconds: float) -> None:
        self._bus.publish(*self.replica.poll(time.monotonic()))
        for message in self._bus.receive(seconds):
            self.replica.handle(message, time.monotonic())

    def rest(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def submit(self, command: commands.Command) -> None:
        self.replica.submit(command)
        self.until(lambda: not self.replica.is_submitting)

    def draw(self, stroke: Floats) -> float:
        """Returns the time of pen-up."""
        pixels = (stroke * SCRIPT_PIXELS_PER_CELL).tolist()
        samples = [PenSample(x, y, time.monotonic(), contact=True) for x, y in pixels]
        self._bus.publish(Pen("bench", SCRIPT_CAMERA, samples))
        self.rest(0.3)  # as a hand does before it lifts
        lifted = time.monotonic()
        x, y = pixels[-1]
        self._bus.publish(Pen("bench", SCRIPT_CAMERA, [PenSample(x, y, lifted, contact=False)]))
        return lifted

    def seconds_until_moving(self, count: int, since: float) -> float:
        """Until so many agents, all at rest before, have set off."""

        def departures() -> Floats:
            plans = self.state.plans
            ticks = plans.rows[(plans.first + 1)[plans.end - plans.first > 1], DEPART]
            return np.asarray(np.sort(ticks), np.float64)

        self.until(lambda: len(departures()) >= count)
        if count > 1:  # one planned later may yet set off sooner
            self.until(lambda: self.ticks() >= departures()[count - 1])
        ahead = (float(departures()[count - 1]) - self.ticks()) / TICKS_PER_SECOND
        return time.monotonic() - since + (max(ahead, 0) if count == 1 else ahead)

    def close(self) -> None:
        self._bus.close()


def order_seconds(agents: int, trials: int, side_cells: int = 384) -> tuple[Floats, Floats]:
    """To the first step, and to when half have moved."""
    terrain, stroke = open_field(side_cells), wavy_stroke(side_cells / 2 - 140, side_cells / 2)
    crowd, firsts, halves = (
        packed_crowd(bare_ground(terrain), stroke[0], agents),
        [],
        [],
    )
    with tempfile.TemporaryDirectory() as name:
        scene = write_scene(Path(name), terrain, crowd)
        with running(scene, Path(name), window=True) as (_, join_file):
            hand = Hand(join_file)
            for trial in range(trials):
                hand.submit(commands.Select([agent.id for agent in crowd]))
                lifted = hand.draw(stroke)
                firsts.append(hand.seconds_until_moving(1, lifted))
                if trial < 3 and 1 < agents <= 1000:
                    halves.append(hand.seconds_until_moving(agents // 2, lifted))
                hand.submit(commands.Remove([agent.id for agent in crowd]))
                hand.submit(commands.Spawn(crowd))
                hand.rest(agents * SETTLING_SECONDS_AN_AGENT)
            hand.close()
    return np.array(firsts), np.array(halves)


def start_seconds() -> float:
    """The join file is written once every service is ready and the window has shown the world."""
    with tempfile.TemporaryDirectory() as name:
        began = time.monotonic()
        with running(Path("demo"), Path(name), window=True):
            return time.monotonic() - began


def bare_start_seconds() -> float:
    began = time.monotonic()
    subprocess.run([sys.executable, "-c", BARE_WINDOW], env=os.environ | UNSEEN, check=True)
    return time.monotonic() - began


def main() -> None:
    start_seconds()  # so that every cache is warm
    starts = np.median([(start_seconds(), bare_start_seconds()) for _ in range(STARTS)], axis=0)
    alone = f"{np.percentile(order_seconds(1, TRIALS)[0], 95) * 1000:.0f} ms, one agent"
    figures = [
        Figure(
            "warm start to first frame, ready to draw",
            f"{starts[0]:.2f} s",
            f"{starts[1]:.2f} s, bare window",
            "at most 3 s",
            starts[0] <= 3,
        )
    ]
    for agents, trials, side_cells, target in (
        (200, TRIALS, 384, 100),
        (1000, TRIALS, 384, 100),
        (10_000, 5, 512, 500),
    ):
        firsts, halves = order_seconds(agents, trials, side_cells)
        median, slow = np.percentile(firsts, [50, 95]) * 1000
        what, measured = (
            f"pen-up to first step, {agents:,} agents",
            f"{slow:.0f} ms p95, {median:.0f} ms median",
        )
        figures.append(Figure(what, measured, alone, f"p95 at most {target} ms", slow <= target))
        if len(halves):
            figures.append(
                Figure("  to when half of them have moved", f"{np.median(halves):.1f} s")
            )
    report("The live stack, with its window; packed crowds and a stroke of 300 cells", figures)


if __name__ == "__main__":
    main()
