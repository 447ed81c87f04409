"""The agents: a shadow or a ring for each, and an instanced figure."""

from collections.abc import Sequence

import numpy as np

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Bools, Floats, Longs
from sketchpath.protocol.state import STUCK, State
from sketchpath.services.common.art import models, palette
from sketchpath.services.common.art.dyes import colours_of, team_colours
from sketchpath.services.common.art.palette import TEAMS
from sketchpath.services.common.people import FIRST_PAGE, WINDOW
from sketchpath.services.common.world.roles import NO_ROLE, places_to_fill, roles_of
from sketchpath.services.viewer.features.formations import ROLE_DYES, place_marks
from sketchpath.services.viewer.render import gl
from sketchpath.services.viewer.render.accents import Accents
from sketchpath.services.viewer.render.poses import FigurePoses
from sketchpath.services.viewer.render.view import View

GRADE_PIXELS = (13.0, 6.0)  # that a cell needs for the fine and the plain figures
TRIANGLES, SOFTWARE_TRIANGLES = 3_000_000, 24_000  # for all figures in sight
LEAST_FIGURE_PIXELS = 4.5  # far away, figures grow so that they can still be seen
RING_CELLS = 0.62
REACH_CELLS = np.full(3, 3.0)
NO_RING, STUCK_RING, SELECTED_RING, HIGHLIGHTED_RING, FIRST_PAGES_RING = range(5)
RINGS = np.array(
    [(0, 0, 0, 0)]
    + [(*palette.unit(c), 1) for c in (palette.TROUBLE, palette.SELECTED, palette.HIGHLIGHTED)]
    + [(*palette.unit(colour), 1) for colour in palette.PEOPLE.values()]
)


class CrowdRenderer:
    def __init__(self, software: bool) -> None:
        self._triangles = SOFTWARE_TRIANGLES if software else TRIANGLES
        self._figure_program = gl.Program("figure", fragment="prop")
        self._ring_program = gl.Program("spot")
        self._cell_program = gl.Program("spot", defines=["SQUARE"])
        self._spots = gl.Batch.square((4, 4))
        self._figures: dict[tuple[str, int], gl.Batch] = {}
        self._colours: tuple[object, Floats] = None, np.zeros((0, 3))  # of these kinds
        self._dyed: tuple[State, int, Floats, Floats] | None = None

    def draw_cells(self, view: View, cells: Floats) -> None:
        """Rows of x, y, z, half the width, and RGBA."""
        self._cell_program.use(**view.uniforms)
        self._spots.draw_each(cells)

    def draw(
        self,
        view: View,
        state: State,
        terrain: Terrain,
        poses: FigurePoses,
        accents: Accents,
        taken: Bools,
    ) -> tuple[Longs, Floats]:
        """Returns the slots in sight and their colours. Kinds that are `taken` get no figure.

        While some are highlighted, as the selection to be, only they have rings.
        """
        seen = np.flatnonzero(view.sees(poses.positions, REACH_CELLS))
        kinds, places = state.agents["kind"][seen], poses.positions[seen]
        scales = np.maximum(state.sizes[seen], LEAST_FIGURE_PIXELS / view.pixels_per_cell)
        headings = poses.headings[seen]
        figures = np.column_stack(
            [places, scales, np.cos(headings), np.sin(headings), poses.strides[seen]]
        )
        dyes, marks = self._dyes_and_marks(state, terrain, accents.clean)
        rings = _rings(state, accents.highlighted)[seen] * (not accents.clean)
        figures = np.hstack([figures, dyes[seen]])
        spots = np.column_stack([places, scales * RING_CELLS, RINGS[rings]])
        names = np.array([models.model_name(kind) for kind in state.kinds.values()])
        if "bird" in names:
            aloft = (names == "bird")[kinds]
            spots[aloft, 2] = terrain.top_at(places[aloft, 0], places[aloft, 1])
        gl.set_pass("decal")
        if len(marks):
            self.draw_cells(view, marks)
        self._ring_program.use(**view.uniforms)
        self._spots.draw_each(spots)
        gl.set_pass("solid")
        self._figure_program.use(**view.uniforms)
        own = ~taken
        grade = self._grade(view, int(own[kinds].sum()))
        for name in set(names[own].tolist()):
            self._batch(name, grade).draw_each(figures[(own & (names == name))[kinds]])
        return seen, dyes[seen]

    def _dyes_and_marks(self, state: State, terrain: Terrain, clean: bool) -> tuple[Floats, Floats]:
        """An agent has its team's colour, or else its role's in a formation, or else its kind's."""
        if self._colours[0] is not state.kinds:
            self._colours = state.kinds, np.array(colours_of(state.kinds)) / 255
        if state.agents["team"].any():
            marks = np.zeros((0, 8)) if clean else place_marks(terrain, places_to_fill(state))
            return np.array(TEAMS)[team_colours(state)] / 255, marks
        if clean or not state.documents:
            return self._colours[1][state.agents["kind"]], np.zeros((0, 8))
        if self._dyed is None or self._dyed[:2] != (state, state.sequence):
            dyes, roles = self._colours[1][state.agents["kind"]], roles_of(state)
            dyes[roles != NO_ROLE] = ROLE_DYES[roles[roles != NO_ROLE]]
            self._dyed = state, state.sequence, dyes, place_marks(terrain, places_to_fill(state))
        return self._dyed[2:]

    def _grade(self, view: View, count: int) -> int:
        for grade, pixels in enumerate(GRADE_PIXELS):
            triangles = count * len(models.figure("walker", grade).triangles)
            if view.pixels_per_cell >= pixels and triangles <= self._triangles:
                return grade
        return models.COARSE

    def _batch(self, name: str, grade: int) -> gl.Batch:
        if (name, grade) not in self._figures:
            mesh = models.figure(name, grade)
            self._figures[name, grade] = gl.Batch(*mesh, (3, 3, 3, 2), (4, 3, 3))
        return self._figures[name, grade]


def _rings(state: State, highlighted: Sequence[int] | None) -> Longs:
    rings = np.where(state.agents["phase"] == STUCK, STUCK_RING, NO_RING)
    pages = state.agents["selected"] - FIRST_PAGE
    rings[pages >= 0] = FIRST_PAGES_RING + pages[pages >= 0] % len(palette.PEOPLE)
    if highlighted is None:
        rings[state.agents["selected"] == WINDOW] = SELECTED_RING
    else:
        rings[state.slots(highlighted)] = HIGHLIGHTED_RING
    return rings
