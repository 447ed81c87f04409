"""Makes the bundled maps and scenes: `python -m sketchpath.maps.make_bundled`."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import interpolate, ndimage, spatial

from sketchpath.maps.formats import BUNDLED, MAP_SUFFIX, SCENE_SUFFIX
from sketchpath.maps.native import format_terrain
from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol.arrays import Bools, Floats
from sketchpath.protocol.files import write_atomically

Points = Sequence[tuple[float, float]]
STEEPEST_WALKABLE = 0.72  # rise over run
BEACH_HEIGHT_CELLS, BANK_SLOPE = 0.42, 0.24
HEIGHT_STEP_CELLS = 1 / 64  # heights are rounded to this, so that the files compress
DECK_HEIGHT_CELLS, ARCH_CELLS = 0.9, 0.9


class Land:
    """A landscape in the making. The water level is 0."""

    def __init__(self, width: int, height: int, seed: int, relief_cells: float) -> None:
        self._random = np.random.default_rng(seed)
        self.y, self.x = np.mgrid[:height, :width].astype(np.float64)
        self.heights: Floats = 1.2 + np.logaddexp(0, relief_cells * (self.noise(8) + 0.4))
        self._roads = np.zeros((height, width), np.bool_)
        self._kept_clear = np.zeros((height, width), np.bool_)
        self._bridges: list[tuple[int, int]] = []

    def noise(self, size_cells: float) -> Floats:
        field = ndimage.gaussian_filter(self._random.normal(size=self.x.shape), size_cells)
        return np.asarray((field - field.mean()) / field.std())

    def hill(self, x: float, y: float, radius_cells: float, height_cells: float) -> None:
        shape = np.exp(-((np.hypot(self.x - x, self.y - y) / radius_cells) ** 2))
        crags = 1.1 - 0.2 * np.abs(self.noise(3.5)) + 0.02 * self.noise(1.2)
        self.heights += height_cells * shape * crags

    def meadow(self, x: float, y: float, radius_cells: float) -> None:
        distance = np.hypot(self.x - x, self.y - y) / radius_cells
        self.heights += (1.6 - self.heights) * 0.8 * np.exp(-((distance / 1.3) ** 4))
        self._kept_clear |= distance < 1

    def water(self, course: Points, half_width_cells: float) -> None:
        self.flood(self._distance_to(course) - half_width_cells + 0.6 * self.noise(4))

    def flood(self, inland_cells: Floats) -> None:
        """Water where the argument is negative, and banks that rise gently from it."""
        bank = np.where(inland_cells < 0, 0.45, BANK_SLOPE) * inland_cells
        self.heights = np.minimum(
            self.heights, bank.clip(-2) + (inland_cells.clip(3) - 3) ** 2 / 14
        )

    def road(self, course: Points) -> None:
        distance = self._distance_to(course)
        self._roads |= distance < 1.6
        self._kept_clear |= distance < 4
        eased = ndimage.gaussian_filter(self.heights.clip(0), 3)
        share = np.exp(-((distance / 4) ** 2)) * (self.heights > 1)
        self.heights += (eased - self.heights) * share

    def bridge(self, x: int, y: int) -> None:
        """Four cells wide, from west to east over the water at (x, y)."""
        self._bridges.append((x, y))

    def terrain(self, woodedness: float) -> Terrain:
        surface = np.full(self.x.shape, Surface.GRASS, np.uint8)
        steep = np.hypot(*np.gradient(self.heights)) > STEEPEST_WALKABLE
        steep = ndimage.binary_closing(steep, iterations=2) | steep
        surface[self._trees(woodedness)] = Surface.TREE
        surface[steep | (self.heights > 15)] = Surface.ROCK
        surface[self.heights < BEACH_HEIGHT_CELLS] = Surface.SAND
        surface[self._roads & ~steep] = Surface.ROAD
        surface[self.heights < 0] = Surface.WATER
        heights = self.heights.copy()
        for x, y in self._bridges:
            rows = slice(y - 2, y + 2)
            dry = np.flatnonzero((self.heights[rows] > 0.1).all(axis=0))
            west, east = dry[dry < x].max(), dry[dry > x].min()
            along = np.linspace(0, np.pi, east - west + 1)
            beside = np.s_[y - 3 : y + 3, west + 1 : east]  # so that rails run its whole length
            surface[beside], heights[beside] = Surface.WATER, heights[beside].clip(max=-0.1)
            surface[rows, west : east + 1] = Surface.BRIDGE
            heights[rows, west : east + 1] = DECK_HEIGHT_CELLS + ARCH_CELLS * np.sin(along)
            for end in (west, east):
                off = np.hypot(self.x - end, (np.abs(self.y - y + 0.5) - 1.5).clip(0))
                ramp = (surface <= Surface.SAND) & (off < 4)
                heights[ramp] = np.maximum(heights, DECK_HEIGHT_CELLS - 0.05 * off**2)[ramp]
        rounded = np.round(heights / HEIGHT_STEP_CELLS) * HEIGHT_STEP_CELLS
        return Terrain(surface, rounded.astype(np.float32))

    def _trees(self, woodedness: float) -> Bools:
        chance = (self.noise(4.5) + woodedness).clip(0, 1) * 0.3 + 0.003
        grows = ~self._kept_clear & (self.heights > 0.7) & (self.heights < 12)
        return np.asarray(grows & (self._random.random(self.x.shape) < chance))

    def _distance_to(self, course: Points) -> Floats:
        tree = spatial.KDTree(curve(course, 2000))
        return np.asarray(tree.query(np.stack([self.x, self.y], axis=-1))[0])


def curve(points: Points, count: int) -> Floats:
    spline = interpolate.CubicSpline(np.arange(len(points)), points, bc_type="natural")
    return np.asarray(spline(np.linspace(0, len(points) - 1, count)))


def valley() -> Terrain:
    land = Land(144, 120, seed=3, relief_cells=1.5)
    for hill in ((44, 34, 12, 11), (22, 20, 18, 20), (112, 22, 17, 19), (118, 98, 14, 9)):
        land.hill(*hill)
    land.hill(20, 98, 13, 8)
    land.meadow(54, 70, 12)
    land.meadow(94, 52, 11)
    land.water([(76, 0), (66, 20), (70, 42), (72, 62), (74, 80), (83, 100), (78, 119)], 3.8)
    land.road([(0, 66), (22, 72), (44, 66), (60, 61.5), (72, 61.5), (83, 61), (104, 56), (143, 66)])
    land.bridge(72, 62)
    return land.terrain(woodedness=-0.15)


def highlands() -> Terrain:
    land = Land(256, 256, seed=11, relief_cells=2.2)
    for hill in ((40, 44, 26, 26), (84, 24, 17, 17), (214, 50, 25, 25), (206, 214, 23, 20)):
        land.hill(*hill)
    land.hill(40, 214, 19, 14)
    land.meadow(100, 134, 26)
    land.meadow(176, 120, 18)
    land.water([(150, 0), (134, 40), (138, 76), (142, 126), (128, 170), (134, 206), (120, 255)], 4)
    land.water([(118, 172), (100, 180), (88, 176)], 11)
    land.road([(0, 120), (50, 134), (110, 127), (142, 125.5), (170, 125), (220, 136), (255, 128)])
    land.road([(84, 131), (96, 96), (118, 76.5), (138, 75.5), (158, 77), (178, 98), (182, 126)])
    land.bridge(142, 126)
    land.bridge(138, 76)
    return land.terrain(woodedness=-0.35)


def islands() -> Terrain:
    land = Land(128, 96, seed=5, relief_cells=1.4)
    land.hill(26, 28, 10, 11)
    land.hill(100, 26, 9, 8)
    land.meadow(42, 52, 11)
    isles = (36, 44, 27), (96, 36, 22), (92, 77, 12)
    inland = np.max([radius - np.hypot(land.x - x, land.y - y) for x, y, radius in isles], axis=0)
    spit = 3.5 - np.hypot(land.x - 95, (np.abs(land.y - 60) - 10).clip(0))
    land.flood(np.maximum(inland + 1.3 * land.noise(4), spit))
    land.road([(34, 56), (50, 42), (60, 39.5), (69, 39.5), (80, 39.5), (94, 48), (94, 76)])
    land.bridge(69, 40)
    return land.terrain(woodedness=0.1)


def demo() -> dict[str, Any]:
    """A hundred agents in loose ranks on the valley's west bank, two of them carts."""
    cells = [(x, y) for y in range(60, 80) for x in range(44, 65) if (x + y) % 2 == 0]
    cells.sort(key=lambda cell: float(np.hypot(cell[0] - 54, cell[1] - 69.3)))
    agents: list[dict[str, Any]] = [{"at": cell} for cell in cells[:98]]
    agents += [{"at": cell, "kind": "cart"} for cell in ((44, 66), (44, 70))]
    return {
        "format": 1,
        "map": "valley",
        "kinds": {"cart": {"speed": 3, "size": 2}},
        "agents": [{"id": number, **agent} for number, agent in enumerate(agents, start=1)],
    }


def tour() -> dict[str, Any]:
    turn = np.linspace(0, 2.1 * np.pi, 48)
    lasso = np.stack([53 + 12 * np.cos(turn), 69 + 11 * np.sin(turn)], axis=1)
    way = curve([(59, 65), (64, 62), (72, 61.5), (81, 61.5), (91, 60), (97, 55), (94, 49)], 60)
    strokes = (0, lasso), (0.5, way)
    hint = "Watch: a script circles the crowd and draws its way over the bridge"
    return demo() | {
        "hint": hint,
        "script": [{"t": t, "stroke": xy.round(2).tolist()} for t, xy in strokes],
    }


def format_scene(scene: dict[str, Any]) -> str:
    """JSON with an agent or a step on each line."""

    def entry(key: str, value: Any) -> str:
        if not isinstance(value, list):
            return f'  "{key}": {json.dumps(value)}'
        return f'  "{key}": [\n' + ",\n".join(f"    {json.dumps(row)}" for row in value) + "\n  ]"

    return "{\n" + ",\n".join(entry(key, value) for key, value in scene.items()) + "\n}\n"


def main() -> None:
    maps = {m.__name__ + MAP_SUFFIX: format_terrain(m()) for m in (valley, highlands, islands)}
    scenes = {scene.__name__ + SCENE_SUFFIX: format_scene(scene()) for scene in (demo, tour)}
    for name, text in (maps | scenes).items():
        with write_atomically(BUNDLED / name) as file:
            file.write(text.encode())


if __name__ == "__main__":
    main()
