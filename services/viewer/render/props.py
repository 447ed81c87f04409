"""What stands on a piece of the map, as one mesh: trees, walls, bridges, boulders and fences."""

import numpy as np

from sketchpath.maps.picture import DECK, WALL
from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol.arrays import Bools, Bytes, Floats, Longs
from sketchpath.services.common.art import models, palette
from sketchpath.services.common.art.meshes import Mesh, beams, join, quads, scattered
from sketchpath.services.viewer.render.polylines import on_ground, resampled

BOULDER = 8  # a surface of the viewer's own: a cell that was closed during the run
WALL_CELLS, FOOTING_CELLS = 0.8, 0.6
COPING = (186, 184, 182)
RAIL_CELLS, PLANKS_PER_CELL, PIER_EVERY_CELLS = 0.55, 3, 3
SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))
UP = np.array([0.0, 0.0, 1.0])


class Plot:
    """A square of cells, and the ring of cells round it."""

    def __init__(self, terrain: Terrain, surface: Bytes, corner: tuple[int, int], side: int):
        self.terrain, self.corner = terrain, np.array(corner)
        left, top = corner
        x = np.arange(left - 1, min(left + side, terrain.width) + 1)
        y = np.arange(top - 1, min(top + side, terrain.height) + 1)
        cells = np.ix_(y.clip(0, terrain.height - 1), x.clip(0, terrain.width - 1))
        self._surface = np.where(terrain.contains(x, y[:, None]), surface[cells], Surface.GRASS)
        self.heights = terrain.top[cells][1:-1, 1:-1].astype(np.float64)

    def has(self, kind: int, x: int = 0, y: int = 0) -> Bools:
        """For each cell, whether the one at this offset from it is of that kind."""
        rows, columns = self.heights.shape
        return np.asarray(self._surface[1 + y :, 1 + x :][:rows, :columns] == kind)

    def amid(self, kind: int) -> Bools:
        return np.asarray(np.all([self.has(kind, x - 1, y - 1) for x, y in np.ndindex(3, 3)], 0))

    def centres(self, cells: Bools) -> Floats:
        y, x = np.nonzero(cells)
        return np.column_stack([x + self.corner[0], y + self.corner[1], self.heights[y, x]])


def build_props(plot: Plot, grade: int) -> Mesh:
    builders = {
        Surface.TREE: _trees,
        Surface.WALL: _walls,
        Surface.BRIDGE: _bridge,
        BOULDER: _rocks,
    }
    return join(*(build(plot, grade) for kind, build in builders.items() if plot.has(kind).any()))


def build_fence(terrain: Terrain, outline: Floats, closed: bool) -> Mesh:
    posts = resampled(np.vstack([outline, outline[:1]]) if closed else outline, 1.5, most=2000)
    posts = on_ground(terrain, posts[terrain.contains(*posts.T)])
    near = np.linalg.norm(np.diff(posts, axis=0), axis=1) < 6  # not where it left the map
    starts, ends = posts[:-1][near], posts[1:][near]
    rails = [beams(starts + UP * z, ends + UP * z, 0.09, models.CANVAS) for z in (0.35, 0.72)]
    return join(beams(posts - UP * 0.3, posts + UP * 0.95, 0.2, palette.FENCE), *rails)


def _chance(places: Floats, salt: int) -> Floats:
    """From 0 to 1, and the same for a cell whenever it is built."""
    return np.asarray(np.sin(places[:, :2] @ (12.9898, 78.233) + salt) * 43758.5453 % 1)


def _trees(plot: Plot, grade: int) -> Mesh:
    """A solid wood is a few large trees within a low hedge, which hides nobody who walks past."""
    wood, deep = plot.has(Surface.TREE), plot.amid(Surface.TREE)
    company = np.sum([plot.has(Surface.TREE, x, y) for x, y in SIDES], axis=0)
    hedge, every = wood & ~deep & (company >= 2), 3 if grade == models.COARSE else 2
    inner = plot.centres(deep)
    inner = inner[(inner[:, :2] % every == 0).all(axis=1)]
    lone = plot.centres(wood & ~deep & ~hedge)
    places = np.vstack([lone, inner])
    sizes = np.repeat([0.8, 0.2 + every * 0.42], [len(lone), len(inner)])
    leafy = _chance(places, 3) < 0.5 - (places[:, 2] - plot.terrain.top_range[0]) / 12
    return join(
        _planted(models.broadleaf(grade), places[leafy], sizes[leafy]),
        _planted(models.pine(grade), places[~leafy], sizes[~leafy]),
        _planted(models.bush(grade), plot.centres(hedge), 1.0),
    )


def _planted(plant: Mesh, places: Floats, sizes: Floats | float) -> Mesh:
    tints = 0.85 + np.outer(_chance(places, 2), (0.4, 0.25, 0.1))
    scales, turns = sizes * (0.85 + 0.35 * _chance(places, 1)), _chance(places, 4) * 2 * np.pi
    stray = (scales**3 * 0.12)[:, None] * np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])
    return scattered(plant, places + stray, scales, turns, tints)


def _rocks(plot: Plot, grade: int) -> Mesh:
    places = plot.centres(plot.has(BOULDER))
    tints = 0.85 + np.outer(_chance(places, 1), (0.3, 0.3, 0.3))
    scales, turns = 0.9 + 0.25 * _chance(places, 2), 7 * _chance(places, 3)
    return scattered(models.boulder(grade), places, scales, turns, tints)


def _walls(plot: Plot, _grade: int) -> Mesh:
    wall, inner, parts = plot.has(Surface.WALL), plot.amid(Surface.WALL), []
    for cells, colour in ((inner, WALL), (wall & ~inner, COPING)):
        first, last = _runs(plot, cells, along_x=True)
        spans = (first, -0.5, -0.5), (last, 0.5, -0.5), (last, 0.5, 0.5), (first, -0.5, 0.5)
        corners = [np.add(end, (x, y, WALL_CELLS)) for end, x, y in spans]
        parts.append(quads(np.stack(corners, axis=1), palette.unit(colour)))
    for x, y in SIDES:
        first, last = _runs(plot, wall & ~plot.has(Surface.WALL, x, y), along_x=x == 0)
        start, end = (first, last) if x - y > 0 else (last, first)
        start, end = start + np.array([x + y, y - x, 0]) / 2, end + np.array([x - y, y + x, 0]) / 2
        low, high = -UP * FOOTING_CELLS, UP * WALL_CELLS
        corners = [start + low, end + low, end + high, start + high]
        parts.append(quads(np.stack(corners, axis=1), np.multiply(palette.unit(COPING), 0.8)))
    return join(*parts)


def _runs(plot: Plot, cells: Bools, along_x: bool) -> tuple[Floats, Floats]:
    """The first and last centre of each level, straight run of cells."""
    levels = np.where(cells, plot.heights, np.nan)
    padded = np.pad(levels if along_x else levels.T, ((0, 0), (1, 1)), constant_values=np.nan)
    middle, found = padded[:, 1:-1], []
    for neighbour in (padded[:, :-2], padded[:, 2:]):
        line, place = np.nonzero(~np.isnan(middle) & (middle != neighbour))
        x, y = (place, line) if along_x else (line, place)
        found.append(np.column_stack([x + plot.corner[0], y + plot.corner[1], middle[line, place]]))
    return found[0], found[1]


def _bridge(plot: Plot, _grade: int) -> Mesh:
    deck = plot.has(Surface.BRIDGE)
    beside = [plot.centres(deck & plot.has(Surface.WATER, x, y)) for x, y in SIDES]
    spans_x = len(beside[1]) + len(beside[3]) >= len(beside[0]) + len(beside[2])
    parts = [_planks(plot.terrain, plot.centres(deck), spans_x)]
    for (x, y), cells in zip(SIDES, beside, strict=True):
        edge, along = cells[:, :2] + np.array([x, y]) * 0.46, np.array([-y, x]) / 2
        start, end = _on_deck(plot.terrain, edge - along), _on_deck(plot.terrain, edge + along)
        posts = np.unique(np.vstack([start, end]).round(3), axis=0)
        piers = _on_deck(
            plot.terrain, edge[cells[:, :2] @ (abs(y), abs(x)) % PIER_EVERY_CELLS == 0]
        )
        beds = np.column_stack([piers[:, :2], np.full(len(piers), plot.terrain.water_level - 0.3)])
        parts += [
            beams(start + UP * RAIL_CELLS, end + UP * RAIL_CELLS, 0.11, models.WOOD),
            beams(start - UP * 0.14, end - UP * 0.14, 0.32, models.DARK_WOOD),
            beams(posts, posts + UP * (RAIL_CELLS + 0.14), 0.14, models.DARK_WOOD),
            beams(beds, piers - UP * 0.1, 0.6, COPING),
        ]
    return join(*parts)


def _planks(terrain: Terrain, cells: Floats, spans_x: bool) -> Mesh:
    along = np.array([1.0, 0.0] if spans_x else [0.0, 1.0])
    offsets = (np.arange(PLANKS_PER_CELL) + 0.5) / PLANKS_PER_CELL - 0.5
    middles = (cells[:, None, :2] + offsets[:, None] * along).reshape(-1, 2)
    half = (along / PLANKS_PER_CELL + along[::-1]) / 2
    corners = [
        _on_deck(terrain, middles + half * way) for way in ((-1, -1), (1, -1), (1, 1), (-1, 1))
    ]
    shades = 1.0 + 0.25 * _chance(middles * along, 1)
    return quads(np.stack(corners, axis=1), np.outer(shades, palette.unit(DECK)))


def _on_deck(terrain: Terrain, points: Floats) -> Floats:
    """Like `on_ground`, but a deck stays level out to its edge."""
    total, weight = np.zeros(len(points)), np.full(len(points), 1e-9)
    for offset in np.ndindex(2, 2):
        cells: Longs = np.floor(points).astype(np.int64) + offset
        x, y = cells.clip(0, (terrain.width - 1, terrain.height - 1)).T
        share = (1 - np.abs(points - cells)).prod(axis=1) * np.where(
            terrain.walkable[y, x], 1, 1e-3
        )
        total, weight = total + share * terrain.top[y, x], weight + share
    return np.column_stack([points, total / weight + 0.03])
