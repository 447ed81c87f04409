"""What a frame costs with 1,000 walking agents on 256x256: `./run bench frames`.

The baseline is the same ground mesh and picture under the same camera, with a shader that only
samples the picture: no water, trees, agents, routes or controls. The two alternate frame by frame.
Python's time is that of the same frames with the driver told to skip all drawing.
"""

import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pygame

from sketchpath.bench.report import Figure, report
from sketchpath.maps.scenes import LoadedScene, load_scene
from sketchpath.protocol.arrays import pack_floats
from sketchpath.protocol.messages import Clock, Preview
from sketchpath.protocol.plans import ARRIVE, COLUMNS, DEPART, PROGRESS, Z_PER_CELL, X, Y, Z
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.state import FINISHING, State
from sketchpath.protocol.values import TICKS_PER_SECOND, Agent, Order
from sketchpath.services.viewer.core import Viewer
from sketchpath.services.viewer.render import gl
from sketchpath.services.viewer.render.gl import GL
from sketchpath.services.viewer.render.renderer import Renderer
from sketchpath.services.viewer.render.targets import Target
from sketchpath.services.viewer.render.view import View
from sketchpath.services.viewer.window import SIZE_PIXELS, Window, unseen_window

AGENTS, STEPS, STEP_TICKS = 1000, 100, 10
FRAMES, WARM_FRAMES, FRAME_SECONDS = 60, 8, 1 / 40
INK_SAMPLES = 300
PYTHON_TARGET_MS, RATIO_TARGET = 3.0, 1.5


def marching_crowd() -> State:
    """All selected, and all walking east along one route. The plans need not be legal."""
    terrain = load_scene("highlands").terrain
    cells = [(80 + n % 40, 108 + n // 40 * 2 + n % 2) for n in range(AGENTS)]
    agents = [Agent(number, cell) for number, cell in enumerate(cells)]
    state = State(LoadedScene(Scene("highlands", agents=agents), terrain).snapshot())
    plans, count = [], np.arange(1, STEPS + 1)
    for x, y in cells:
        steps = np.zeros((STEPS, COLUMNS), np.int32)
        steps[:, DEPART], steps[:, ARRIVE] = (count - 1) * STEP_TICKS, count * STEP_TICKS
        steps[:, X], steps[:, Y], steps[:, PROGRESS] = x + count, y, count
        steps[:, Z] = terrain.top[y, x + count] * Z_PER_CELL
        plans.append(steps)
    state.plans.extend(range(AGENTS), plans, 0)
    state.orders[1] = Order(1, 1, pack_floats([(x, 126) for x in range(100, 220)]))
    state.agents["order"][:], state.agents["selected"][:], state.last_order = 1, 1, 1
    state.agents["phase"][:] = FINISHING
    return state


class Trial:
    """The real viewer, on a clock of its own, with the whole crowd in sight."""

    def __init__(self, window: Window, renderer: Renderer, drawing: bool, turning: bool) -> None:
        self._window, self._renderer, self._drawing, self._turning = (
            window,
            renderer,
            drawing,
            turning,
        )
        self.viewer, self._now, self._samples = Viewer("bench", SIZE_PIXELS), 0.0, 0
        self.viewer.replica.state = marching_crowd()
        self.viewer.poll(0)
        assert self.viewer.workspace
        self._session = self.viewer.workspace.session
        self._bare = gl.Program("ground", fragment=str(Path(__file__).with_name("bare")))
        if drawing:
            down = pygame.Event(pygame.MOUSEBUTTONDOWN, pos=(1000, 380), button=1)
            self.viewer.handle_event(down, 0)
            for _ in range(INK_SAMPLES):
                self._move_pen()
            self.viewer.handle(Preview("window", 1, "select", list(range(AGENTS))), 0)

    def frame(self) -> None:
        self._now += FRAME_SECONDS
        self.viewer.handle(Clock(0, self._now * TICKS_PER_SECOND, 1), self._now)
        if self._drawing:
            self._move_pen()
        if self._turning:
            self._session.rig.orbit(0.1)
        self.viewer.poll(self._now)
        self.viewer.draw(self._renderer, SIZE_PIXELS, self._now)
        self._renderer.present()

    def bare_frame(self) -> None:
        Target(SIZE_PIXELS).clear((0, 0, 0))
        ground = self._renderer.scenery_of(self._session.state).ground
        ground.draw_with(self._bare, View(self._session.rig.camera), 0)

    def milliseconds(self, draw: Callable[[], None]) -> float:
        began = time.perf_counter()
        draw()
        self._window.flip()
        GL.glFinish()
        return (time.perf_counter() - began) * 1000

    def python_milliseconds(self, query: int) -> float:
        GL.glBeginConditionalRender(query, GL.GL_QUERY_WAIT)
        began = time.thread_time()
        self.frame()
        took = time.thread_time() - began
        GL.glEndConditionalRender()
        return took * 1000

    def _move_pen(self) -> None:
        self._samples += 1
        turn = self._samples / 80
        at = 640 + 360 * math.cos(turn), 380 + 260 * math.sin(turn)
        self.viewer.handle_event(
            pygame.Event(pygame.MOUSEMOTION, pos=at, buttons=(1, 0, 0)), self._now
        )


def failed_query() -> int:
    """An occlusion query that saw nothing: under it the driver skips each draw, clear and copy."""
    query = int(np.ravel(GL.glGenQueries(1))[0])
    GL.glBeginQuery(GL.GL_SAMPLES_PASSED, query)
    GL.glEndQuery(GL.GL_SAMPLES_PASSED)
    return query


def measure(name: str, trial: Trial) -> list[Figure]:
    pairs = [
        (trial.milliseconds(trial.frame), trial.milliseconds(trial.bare_frame))
        for _ in range(WARM_FRAMES + FRAMES)
    ]
    whole, bare = map(statistics.median, zip(*pairs[WARM_FRAMES:], strict=True))
    query = failed_query()
    python = statistics.median(trial.python_milliseconds(query) for _ in range(FRAMES))
    return [
        Figure(
            f"whole frame, {name}",
            f"{whole:.1f} ms, {whole / bare:.2f} times",
            f"{bare:.1f} ms, bare terrain",
            f"at most {RATIO_TARGET} times",
            whole <= RATIO_TARGET * bare,
        ),
        Figure(
            f"Python's share, {name}",
            f"{python:.2f} ms",
            target=f"at most {PYTHON_TARGET_MS:g} ms",
            met=python <= PYTHON_TARGET_MS,
        ),
    ]


def main() -> None:
    cases = {"walking": (False, False), "drawing": (True, False), "camera moving": (False, True)}
    with unseen_window(SIZE_PIXELS) as window:
        renderer, figures = Renderer(window.is_software), []
        for name, (drawing, turning) in cases.items():
            figures += measure(name, Trial(window, renderer, drawing, turning))
        driver = GL.glGetString(GL.GL_RENDERER).decode()
    report(f"Median frame, {AGENTS:,} agents in sight, 1280x800, {driver}", figures)


if __name__ == "__main__":
    main()
