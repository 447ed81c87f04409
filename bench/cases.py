"""Seeded crowds and strokes for the benchmarks."""

from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from sketchpath.maps.native import format_terrain
from sketchpath.maps.scenes import LoadedScene
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Bools, Floats, Longs
from sketchpath.protocol.scene import Scene, Step
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Agent, Kind
from sketchpath.services.common.strokes.continuity import arc_lengths
from sketchpath.services.common.world.grid import cells_under, places_of
from sketchpath.services.common.world.ground import Ground

STROKE_CELLS = 300


def largest_part(terrain: Terrain) -> Bools:
    labels, _ = ndimage.label(terrain.walkable)
    return np.asarray(labels == np.bincount(labels[labels > 0]).argmax())


def bare_ground(terrain: Terrain) -> Ground:
    return Ground(State(LoadedScene(Scene("bench"), terrain).snapshot()))


def packed_crowd(ground: Ground, point: ArrayLike, count: int) -> list[Agent]:
    """On the cells nearest this point by walking distance."""
    grid = ground.grid(Kind())
    cells = ground.searcher.flood(grid, cells_under(grid, point), most=count)
    return [Agent(n, (x, y)) for n, (x, y) in enumerate(places_of(grid, cells).tolist(), start=1)]


def random_stroke(ground: Ground, seed: int) -> Floats:
    """From and to the largest part. Even seeds keep to walkable ground; odd ones ignore walls."""
    random = np.random.default_rng(seed)
    cells = np.flatnonzero(largest_part(ground.terrain))
    return (_freehand if seed % 2 else _between_walls)(ground, cells, random)


def _between_walls(ground: Ground, cells: Longs, random: np.random.Generator) -> Floats:
    grid, way = ground.grid(Kind()), [int(random.choice(cells))]
    while arc_lengths(points := places_of(grid, way).astype(np.float64))[-1] < STROKE_CELLS:
        near = ground.searcher.flood(grid, way[-1:], within_cells=random.uniform(15, 90))
        way += ground.searcher.trace(grid, random.choice(near[len(near) // 2 :]))[-2::-1].tolist()
    return points[: np.searchsorted(arc_lengths(points), STROKE_CELLS) + 1]


def _freehand(ground: Ground, cells: Longs, random: np.random.Generator) -> Floats:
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


def open_field(side_cells: int) -> Terrain:
    return Terrain.flat(np.zeros((side_cells, side_cells), np.uint8))


def wavy_stroke(left: float, y: float) -> Floats:
    """STROKE_CELLS long, from left to right."""
    along = np.linspace(0, 1.2, 400)
    points = np.column_stack([left + 280 * along, y + 22 * np.sin(7 * along)])
    return points[: np.searchsorted(arc_lengths(points), STROKE_CELLS) + 1]


def write_scene(
    folder: Path, terrain: Terrain, agents: list[Agent], script: list[Step] | None = None
) -> Path:
    (folder / "bench.terrain").write_text(format_terrain(terrain))
    scene = Scene("bench.terrain", agents=agents, script=script or [])
    (folder / "bench.json").write_bytes(msgspec.json.encode(scene))
    return folder / "bench.json"
