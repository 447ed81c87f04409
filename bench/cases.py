"""Seeded crowds and strokes for the benchmarks."""

import numpy as np
from scipy import ndimage

from maps.scenes import Stage
from maps.terrain import Terrain
from protocol.arrays import Bools, Floats
from protocol.scene import Scene
from protocol.state import State
from protocol.values import Agent, Kind
from services.common.continuity import arc_lengths
from services.common.grid import places_of
from services.common.ground import Ground

STROKE_CELLS = 300


def largest_part(terrain: Terrain) -> Bools:
    labels, _ = ndimage.label(terrain.walkable)
    return np.asarray(labels == np.bincount(labels[labels > 0]).argmax())


def bare_ground(terrain: Terrain) -> Ground:
    return Ground(State(Stage(Scene("bench"), terrain).snapshot()))


def packed_crowd(ground: Ground, x: float, y: float, count: int) -> list[Agent]:
    """On the cells nearest this one by walking distance."""
    grid = ground.grid(Kind())
    cells = ground.searcher.flood(grid, [round(y) * grid.width + round(x)], most=count)
    return [Agent(n, (x, y)) for n, (x, y) in enumerate(places_of(grid, cells).tolist(), start=1)]


def random_stroke(ground: Ground, seed: int) -> Floats:
    """From and to the largest part. Even seeds keep to walkable ground; odd ones ignore walls."""
    random = np.random.default_rng(seed)
    cells = np.flatnonzero(largest_part(ground.terrain))
    return (_freehand if seed % 2 else _between_walls)(ground, cells, random)


def _between_walls(ground: Ground, cells: np.typing.NDArray[np.intp], random: np.random.Generator) -> Floats:
    grid, way = ground.grid(Kind()), [int(random.choice(cells))]
    while arc_lengths(points := places_of(grid, way).astype(np.float64))[-1] < STROKE_CELLS:
        near = ground.searcher.flood(grid, way[-1:], within_cells=random.uniform(15, 90))
        way += ground.searcher.trace(grid, random.choice(near[len(near) // 2 :]))[-2::-1].tolist()
    return points[: np.searchsorted(arc_lengths(points), STROKE_CELLS) + 1]


def _freehand(ground: Ground, cells: np.typing.NDArray[np.intp], random: np.random.Generator) -> Floats:
    size = np.array([ground.terrain.width, ground.terrain.height]) - 1
    while True:
        bends = ndimage.gaussian_filter1d(random.normal(0, 0.4, STROKE_CELLS), 6)
        headings = random.uniform(0, 2 * np.pi) + np.cumsum(bends)
        steps = np.column_stack([np.cos(headings), np.sin(headings)])
        start = np.array(np.divmod(random.choice(cells), size[0] + 1)[::-1])
        free = start + np.concatenate([[[0, 0]], np.cumsum(steps, axis=0)])
        points: Floats = size - np.abs(free % (2 * size) - size)  # reflected at the map's edges
        if np.rint(points[-1]) @ (1, size[0] + 1) in cells:
            return points
