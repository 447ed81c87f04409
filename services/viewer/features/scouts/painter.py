"""Scouts in the world: fog, crumbs, waypoints, the memory grid, A*, and who has which style."""

import numpy as np

from sketchpath.protocol.arrays import Bytes, Floats
from sketchpath.protocol.state import State
from sketchpath.protocol.waypoints import DOCUMENT, read_waypoints
from sketchpath.services.common.art import palette
from sketchpath.services.common.documents.scouting import (
    BY_WAYPOINTS,
    SENSED,
    scout_slots,
    unsqueezed,
)
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.viewer.features.scouts import marks
from sketchpath.services.viewer.features.scouts.feature import ScoutsFeature, ShownScouts
from sketchpath.services.viewer.features.scouts.marks import Canvas
from sketchpath.services.viewer.features.scouts.names import name_layers
from sketchpath.services.viewer.features.scouts.reading import (
    ScoutReader,
    analyst,
    selected_scouts,
    waypoint_users,
)
from sketchpath.services.viewer.render.accents import Accents
from sketchpath.services.viewer.render.painter import Frame, Painter, Tint
from sketchpath.services.viewer.ui.layers import Layer, outlined
from sketchpath.services.viewer.ui.widgets import Label

FOG, FOG_ALPHA, FOG_LIFT_CELLS = (16, 20, 32), 190, 3.5  # it lies over walls and trees too
MOST_SHARING_SIGHT = 32  # of the selected scouts
MOST_NAMED, FIGURE_CELLS = 40, 1.5
NAME_SIZE = 11


class ScoutsPainter(Painter):
    def __init__(self, thrifty: bool) -> None:
        super().__init__(thrifty)
        self._reader, self._fog = ScoutReader(), Tint(smooth=True)
        self._fogged: object = None  # what the fog was last made from
        self._marks: dict[int, tuple[object, Bytes]] = {}  # by slot, each with the same

    @classmethod
    def is_wanted(cls, state: State, accents: Accents) -> bool:
        return DOCUMENT in state.documents or bool(len(scout_slots(state)))

    def draw_ground(self, frame: Frame) -> None:
        shown, selected = _shown(frame), selected_scouts(frame.state)[:MOST_SHARING_SIGHT]
        self._marks = {slot: self._marks[slot] for slot in selected if slot in self._marks}
        # A search is of the whole map, so fog would only hide what it is about.
        is_searched = shown.workings and self._reader.replay(frame.state)
        if shown.fog and selected and not (is_searched and len(selected) == 1):
            self._draw_fog(frame, selected)
        squares = [*self._crumbs(frame), *(self._workings(frame) if shown.workings else [])]
        if squares:
            frame.draw_cells(np.concatenate(squares))

    def layers(self, frame: Frame) -> list[Layer]:
        state, shown, (layers, pins) = frame.state, _shown(frame), self._waypoints(frame)
        if shown.workings and (slot := analyst(state)) is not None:
            layers += marks.value_layers(_canvas(frame, slot), self._marks_of(frame, slot))
        elif shown.workings and (found := self._reader.replay(state)):
            slot, replay = found
            by_waypoints = state.kind_of(slot).navigation in BY_WAYPOINTS
            canvas, steps = _canvas(frame, slot), shown.steps_of(replay)
            layers += marks.search_layers(canvas, replay, steps, by_waypoints)
        return layers + pins + (_names(frame) if shown.names else [])

    def _marks_of(self, frame: Frame, slot: int) -> Bytes:
        state, reader = frame.state, self._reader
        passed = reader.passed(state, slot, frame.poses.positions[slot])
        basis = state.ids[slot], reader.memory(state, slot), passed, state.ground_version
        if slot not in self._marks or self._marks[slot][0] != basis:
            self._marks[slot] = basis, reader.marks(state, frame.terrain, slot, passed)
            reader.mark_line(state, slot, self._marks[slot][1], passed[-1])
        return self._marks[slot][1]

    def _draw_fog(self, frame: Frame, slots: list[int]) -> None:
        known = [self._marks_of(frame, slot) for slot in slots]
        if self._fogged != (basis := [self._marks[slot][0] for slot in slots]):
            height, width = frame.terrain.height, frame.terrain.width
            self._fogged, seen = basis, np.zeros((height, width), np.bool_)
            for slot, theirs in zip(slots, known, strict=True):
                for dy, dx in np.ndindex((frame.state.kind_of(slot).size,) * 2):
                    seen[dy:, dx:] |= theirs[: height - dy, : width - dx] & SENSED > 0
            rows, columns = np.flatnonzero(seen.any(axis=1)), np.flatnonzero(seen.any(axis=0))
            part = np.pad(seen[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], 1)
            texels = np.full((*part.shape, 4), (*FOG, FOG_ALPHA), np.uint8)
            texels[part, 3] = 0
            self._fog.write(texels, (int(columns[0]) - 1, int(rows[0]) - 1))
        self._fog.draw(frame, FOG_LIFT_CELLS)

    def _crumbs(self, frame: Frame) -> list[Floats]:
        state, squares = frame.state, []
        for number, kind in enumerate(state.kinds.values()):
            slots = np.flatnonzero(state.agents["kind"] == number).tolist()
            if kind.navigation == "breadcrumbs" and slots:
                trails = [unsqueezed(self._reader.memory(state, slot).crumbs, 3) for slot in slots]
                canvas = _canvas(frame, slots[0])
                squares.append(marks.crumb_squares(canvas, np.concatenate(trails), frame.ticks))
        return squares

    def _workings(self, frame: Frame) -> list[Floats]:
        if (slot := analyst(frame.state)) is not None:
            return [marks.value_squares(_canvas(frame, slot), self._marks_of(frame, slot))]
        if found := self._reader.replay(frame.state):
            steps = _shown(frame).steps_of(found[1])
            return [marks.search_squares(_canvas(frame, found[0]), found[1], steps)]
        return []

    def _waypoints(self, frame: Frame) -> tuple[list[Layer], list[Layer]]:
        """Links and letters. Only the letters of those placed by hand are always there."""
        state, feature, layers = frame.state, frame.feature(ScoutsFeature), list[Layer]()
        users = waypoint_users(state)
        is_studied = (users and _shown(frame).workings) or (feature and feature.is_placing)
        chart = self._reader.chart(state, state.kind_of(users[0]) if users else None)
        canvas = _canvas(frame, users[0]) if users else Canvas(frame.terrain, frame.view)
        usable = unsqueezed(chart.cells if chart else b"").ravel()
        placed = read_waypoints(state.documents)
        if placed and placed.points:
            cells = (np.array(placed.points) @ (1, frame.terrain.width)).astype(np.int32)
        elif is_studied and not (feature and feature.is_placing):
            cells = usable
        else:
            return [], []
        if chart and is_studied:
            layers += marks.link_layers(canvas, chart)
            if users and len(legs := unsqueezed(self._reader.memory(state, users[0]).legs).ravel()):
                layers += outlined(canvas.pixels(legs), 1.6, palette.SELECTED)
        return layers, marks.pin_layers(canvas, cells, usable)


def _shown(frame: Frame) -> ShownScouts:
    return feature.shown if (feature := frame.feature(ScoutsFeature)) else ShownScouts()


def _canvas(frame: Frame, slot: int) -> Canvas:
    return Canvas(frame.terrain, frame.view, frame.state.kind_of(slot).size)


def _names(frame: Frame) -> list[Layer]:
    state, selected, camera = frame.state, selected_scouts(frame.state), frame.view.camera
    scouts, names = scout_slots(state).tolist(), list(state.kinds)
    named = list(dict.fromkeys(selected + scouts * (len(scouts) <= MOST_NAMED)))[:MOST_NAMED]
    lit = palette.SELECTED, palette.PANEL
    labels = [
        Label(names[state.agents["kind"][slot]], NAME_SIZE, *(lit if slot in selected else ()))
        for slot in named
    ]
    slots = np.r_[named, np.setdiff1d(np.arange(len(state.ids)), named)].astype(np.intp)
    feet = frame.poses.positions[slots]
    heads = feet + np.outer(state.sizes[slots], (0, 0, FIGURE_CELLS))
    size = np.array([camera.width_pixels, camera.height_pixels])
    return name_layers(labels, to_pixels(camera, heads), to_pixels(camera, feet), size)
