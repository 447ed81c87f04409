"""Reading a 2,000-point stroke against 1,000 selected agents: `./run bench sketch`.

From the stroke's message to its command, over hills in perspective, with the agents under way on
one route or on ten. The baseline is the thesis's test for crossings alone: every segment of the
stroke against every segment of the routes, in numpy.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from sketchpath.bench.cases import bare_ground, packed_crowd
from sketchpath.bench.report import Figure, report
from sketchpath.maps.scenes import LoadedScene, load_scene
from sketchpath.protocol.arrays import Floats, pack_floats, unpack_floats
from sketchpath.protocol.commands import Assign, Assignment, Select
from sketchpath.protocol.messages import Stroke, Submit
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Camera
from sketchpath.services.common.strokes.continuity import resample
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.simulation.rules import Rules
from sketchpath.services.sketch.gestures import interpret
from sketchpath.services.sketch.routes import on_screen
from sketchpath.services.sketch.situation import Moment, Situation

AGENTS, POINTS, TRIALS, TARGET_MS = 1000, 2000, 30, 10
CAMERA = Camera(128, 128, 0, 170, 1280, 800, 0, 55, 40)


def ring(x: float, y: float, radius: float) -> list[tuple[float, float]]:
    return [
        (x + radius * np.cos(turn), y + radius * np.sin(turn)) for turn in np.linspace(0, 6.2, 60)
    ]


STROKES = {
    "path": [(90, 126), (120, 100), (150, 150), (185, 110)],
    "select": ring(90, 126, 32),
    "edit": [(125, 126), (135, 105), (155, 105), (165, 128)],
    "delete": ring(145, 126, 10),
    "append": [(190, 126), (200, 100), (160, 90)],
    "area": ring(150, 160, 18),
}


def crowd_under_way(count: int) -> Ground:
    terrain = load_scene("highlands").terrain
    crowd = packed_crowd(bare_ground(terrain), (90, 126), AGENTS)
    rules, ids = (
        Rules(LoadedScene(Scene("bench", agents=crowd), terrain).snapshot()),
        [a.id for a in crowd],
    )
    routes = [pack_floats([(90, 126), (145, 121 + n), (190, 126)]) for n in range(count)]
    orders = [Assignment(ids[n::count], route) for n, route in enumerate(routes)]
    rules.enter(0, Submit("bench", 1, Select(ids)))
    rules.enter(0, Submit("bench", 2, Assign(orders)))
    return Ground(State(rules.world.snapshot()))


def read(ground: Ground, stroke: Stroke) -> str:
    now = Moment.of(ground.state, 0)
    return interpret(Situation(ground, stroke, now, now))[0].gesture


def every_crossing(ground: Ground, points: Floats) -> int:
    def side(start: Floats, along: Floats, point: Floats) -> Floats:
        offset = point - start
        return np.sign(along[..., 0] * offset[..., 1] - along[..., 1] * offset[..., 0])

    count, (a, b) = 0, (points[:-1, None], points[1:, None])
    for order in ground.state.orders.values():
        route = unpack_floats(order.route, 2)
        c, d = route[:-1], route[1:]
        apart = (side(a, b - a, c) != side(a, b - a, d)) & (side(c, d - c, a) != side(c, d - c, b))
        count += int(apart.sum())
    return count


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(TRIALS):
        began = time.process_time()
        work()
        times.append((time.process_time() - began) * 1000)
    return statistics.median(times)


def main() -> None:
    figures = []
    for routes, (gesture, corners) in product((1, 10), STROKES.items()):
        ground = crowd_under_way(routes)
        points = resample(np.array(corners, np.float64), POINTS)
        pixels = pack_floats(on_screen(ground.terrain, CAMERA, points))
        stroke = Stroke("bench", 1, "bench", pixels, [(0, CAMERA)], seconds=2)
        assert read(ground, stroke) == gesture, f"{gesture} was read as {read(ground, stroke)}"
        took = milliseconds(partial(read, ground, stroke))
        baseline = (
            f"{milliseconds(partial(every_crossing, ground, points)):.1f} ms, crossings alone"
        )
        figures.append(
            Figure(
                f"{gesture}, {routes} route(s)",
                f"{took:.1f} ms",
                baseline,
                f"at most {TARGET_MS} ms",
                took <= TARGET_MS,
            )
        )
    report(f"Median CPU time to read {POINTS:,} points against {AGENTS:,} selected agents", figures)


if __name__ == "__main__":
    main()
