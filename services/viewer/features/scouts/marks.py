"""What is drawn for scouts, as rows of squares and as layers. There is no OpenGL here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Bytes, Floats, Ints, Longs
from sketchpath.protocol.waypoints import name_of
from sketchpath.services.common.art import palette
from sketchpath.services.common.art.palette import Colour
from sketchpath.services.common.documents.scouting import (
    CRUMB_CELL,
    CRUMB_TICK,
    CRUMB_TICKS,
    IS_CLOSED,
    NODE,
    NOWHERE,
    Chart,
    G,
    H,
    terrain_values,
    unsqueezed,
)
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.viewer.features.scouts.pictures import COSTS_WIDTH, Costs, ScoutFigure
from sketchpath.services.viewer.features.scouts.reading import Replay, places
from sketchpath.services.viewer.render.polylines import on_ground
from sketchpath.services.viewer.render.view import View
from sketchpath.services.viewer.ui.layers import Layer, LayerPicture, Sprite, outlined, segments

OPEN, CLOSED, CURRENT = (150, 232, 246), (226, 170, 130), palette.SELECTED
CRUMB, LINK, ONE_WAY = (255, 244, 214), palette.TEXT, palette.TROUBLE
VALUE_COLOURS = {-1: (240, 150, 120), 1: (236, 236, 230), 2: palette.AREA, 3: palette.SELECTED}
MOST_VALUES, MOST_COSTS, MOST_PINS = 700, 220, 200  # sprites; the overlay keeps 512 pictures
LEAST_VALUE_PIXELS, LEAST_COSTS_PIXELS = 13, 42  # of a cell, for its figures to be read
BARB_PIXELS = 9


@dataclass(frozen=True)
class Canvas:
    """The ground as one camera sees it, for agents of one size."""

    terrain: Terrain
    view: View
    size: int = 1

    def points(self, cells: Ints | list[int]) -> Floats:
        corners = places(cells, self.terrain.width).astype(np.float64)
        return on_ground(self.terrain, corners + (self.size - 1) / 2)

    def pixels(self, cells: Ints | list[int]) -> Floats:
        return to_pixels(self.view.camera, self.points(cells))

    def squares(self, cells: Ints, half: ArrayLike, colour: Colour, alpha: ArrayLike) -> Floats:
        rest = np.broadcast_arrays(cells, half, *palette.unit(colour), alpha)[1:]
        return np.column_stack([self.points(cells), *rest])

    def sprites(
        self,
        cells: Ints,
        most: int,
        picture: Callable[[int], LayerPicture],
        scale: float,
        top: float = 0.5,
    ) -> list[Layer]:
        """For the cells in sight that are nearest to the window's middle, by their index."""
        pixels, camera = self.pixels(cells), self.view.camera
        half = np.array([camera.width_pixels, camera.height_pixels]) / 2
        seen: Longs = np.flatnonzero((np.abs(pixels - half) < half).all(axis=1))
        seen = seen[np.argsort(np.hypot(*(pixels[seen] - half).T))[:most]]
        shown = zip(seen.tolist(), pixels[seen].tolist(), strict=True)
        return [Sprite(picture(index), x, y, scale, (0.5, top)) for index, (x, y) in shown]


def crumb_squares(canvas: Canvas, crumbs: Ints, ticks: float) -> Floats:
    """They shrink and fade as they decay."""
    life = 1 - (ticks - crumbs[:, CRUMB_TICK]) / CRUMB_TICKS
    cells, life = crumbs[is_there := (life > 0) & (life <= 1), CRUMB_CELL], life[is_there]
    return canvas.squares(cells, 0.07 + 0.11 * life, CRUMB, 0.25 + 0.75 * life)


def value_squares(canvas: Canvas, marks: Bytes) -> Floats:
    cells = np.flatnonzero(marks).astype(np.int32)
    values = terrain_values(marks.ravel()[cells])
    return np.concatenate(
        [
            canvas.squares(cells[values == n], 0.44, dye, 0.7)
            for n, dye in VALUE_COLOURS.items()
            if n > 0
        ]
    )


def value_layers(canvas: Canvas, marks: Bytes) -> list[Layer]:
    if canvas.view.pixels_per_cell < LEAST_VALUE_PIXELS:
        return []
    cells = np.flatnonzero(marks).astype(np.int32)
    values = terrain_values(marks.ravel()[cells])
    figures = {
        n: ScoutFigure(str(n), palette.PANEL, dye if n < 0 else None)
        for n, dye in VALUE_COLOURS.items()
    }
    scale = 0.75 if canvas.view.pixels_per_cell < 30 else 1.0
    return canvas.sprites(cells, MOST_VALUES, lambda index: figures[values[index]], scale)


def search_squares(canvas: Canvas, replay: Replay, steps: int) -> Floats:
    """Closed nodes are also larger than open ones."""
    rows = replay.after(steps)
    is_closed, current = rows[:, IS_CLOSED] != 0, np.array(replay.way(steps)[:1], np.int32)
    return np.concatenate(
        [
            canvas.squares(rows[is_closed, NODE], 0.46, CLOSED, 0.75),
            canvas.squares(rows[~is_closed, NODE], 0.34, OPEN, 0.85),
            canvas.squares(current, 0.5, CURRENT, 1),
        ]
    )


def search_layers(canvas: Canvas, replay: Replay, steps: int, by_waypoints: bool) -> list[Layer]:
    rows, way, cell_pixels = replay.after(steps), replay.way(steps), canvas.view.pixels_per_cell

    def costs(index: int) -> Costs:
        row = rows[index]
        ground = CURRENT if [row[NODE]] == way[:1] else CLOSED if row[IS_CLOSED] else OPEN
        return Costs(int(row[G]), int(row[H]), ground)

    layers = outlined(canvas.pixels(way), 1.6, CURRENT) if way else []
    if by_waypoints:
        return layers + canvas.sprites(rows[:, NODE], MOST_COSTS, costs, 1.0, top=-0.4)
    if cell_pixels < LEAST_COSTS_PIXELS:
        return layers
    scale = min(np.floor(0.98 * cell_pixels / COSTS_WIDTH * 8) / 8, 2.0)  # few sizes to paint
    return layers + canvas.sprites(rows[:, NODE], MOST_COSTS, costs, float(scale))


def link_layers(canvas: Canvas, chart: Chart) -> list[Layer]:
    """One-way links have an arrowhead."""
    cells, links = unsqueezed(chart.cells).ravel(), unsqueezed(chart.links, 2)
    if not len(links):
        return []
    codes = links.astype(np.int64) @ np.array([[len(cells), 1], [1, len(cells)]])
    is_mutual = np.isin(codes[:, 1], codes[:, 0])
    pixels = canvas.pixels(cells.clip(0))
    both = pixels[links[is_mutual & (links[:, 0] < links[:, 1])]]
    start, end = pixels[links[~is_mutual]].transpose(1, 0, 2)
    tip, along = start + 0.6 * (end - start), (end - start) @ np.array([1, 1j])
    barbs = [BARB_PIXELS * np.exp(1j * (np.angle(along) + turn)) for turn in (2.6, -2.6)]
    return [
        segments(both[:, 0], both[:, 1], 0.8, LINK, 0.6),
        segments(start, end, 1.5, ONE_WAY),
        *(segments(tip, tip + np.column_stack([b.real, b.imag]), 1.8, ONE_WAY) for b in barbs),
    ]


def pin_layers(canvas: Canvas, cells: Ints, usable: Ints) -> list[Layer]:
    """Each waypoint's letter, greyed if the ground has closed under it."""

    def pin(index: int) -> ScoutFigure:
        is_usable = index >= len(usable) or usable[index] != NOWHERE
        return ScoutFigure(
            name_of(index), palette.PANEL, palette.TEXT if is_usable else palette.DISABLED
        )

    return canvas.sprites(cells, MOST_PINS, pin, 1.0)
