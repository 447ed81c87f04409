"""Draws the animated bodies, instanced, and the selected agent's perception fans."""

from pathlib import Path

import numpy as np

from sketchpath.protocol import behaviours
from sketchpath.protocol.arrays import Bools, Floats, Longs
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.art.models import COARSE
from sketchpath.services.common.documents import sentence
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.viewer.features.creatures import animations, bodies, fans
from sketchpath.services.viewer.features.creatures.feature import CreaturesFeature
from sketchpath.services.viewer.features.creatures.motion import (
    CELLS,
    HEADING,
    LIFT,
    MOVES,
    WEIGHTS,
    CreatureMotion,
)
from sketchpath.services.viewer.render import crowd, gl
from sketchpath.services.viewer.render.accents import Accents
from sketchpath.services.viewer.render.painter import Frame, Painter
from sketchpath.services.viewer.ui import layers
from sketchpath.services.viewer.ui.widgets import Label

SHADERS = Path(__file__).parent / "shaders"
COAT_VARIETY = 0.14


class CreaturesPainter(Painter):
    bodies = ("pigeon", "dog", "fish")

    def __init__(self, thrifty: bool) -> None:
        super().__init__(thrifty)
        self._program = gl.Program("creature", fragment="prop", folder=SHADERS)
        self._patch_program = gl.Program("patch", folder=SHADERS)
        self._patches = gl.Batch.square((3, 3, 3, 3, 4))
        self._batches: dict[tuple[str, int], gl.Batch] = {}
        self._motion = CreatureMotion()
        self._fans: list[tuple[fans.Fan, Floats, Floats]] = []  # each with its apex and its rim

    @classmethod
    def is_wanted(cls, state: State, accents: Accents) -> bool:
        return _is_acted_in(state) or super().is_wanted(state, accents)

    def takes(self, state: State) -> Bools:
        """Plain figures too, once there is more for them to show than a walk."""
        names = map(bodies.body_name, state.kinds.values())
        return np.array(
            [bool(name) and (name != "walker" or _is_acted_in(state)) for name in names]
        )

    def draw_ground(self, frame: Frame) -> None:
        state, feature, self._fans = frame.state, frame.feature(CreaturesFeature), []
        self._motion.update(state, frame.ticks, frame.poses, frame.terrain)
        if feature is None or (slot := feature.watched()) is None:
            return
        centre, heading = frame.poses.positions[slot, :2], self._motion.rows[slot, HEADING]
        self._patch_program.use(**frame.view.uniforms)
        for fan in fans.fans_of(state, self._motion.reader.minds(state), slot, frame.ticks):
            rim = fans.rim_of(fan.percept, centre, heading, int(state.sizes[slot]))
            self._fans.append((fan, centre, rim))
            if fan.is_active:
                self._patches.draw_each(fans.patches_of(fan, centre, rim, frame.terrain))

    def draw_solids(self, frame: Frame, slots: Longs, dyes: Floats) -> None:
        names = np.array([bodies.body_name(kind) or "" for kind in frame.state.kinds.values()])
        kinds = frame.state.agents["kind"][slots]
        counts = np.bincount(kinds, minlength=len(names))
        present = {name: int(counts[names == name].sum()) for name in names[counts > 0].tolist()}
        grade = self._grade(frame.view.pixels_per_cell, present)
        for name in present:
            ours = (names == name)[kinds]
            self._program.use(hips=tuple(map(float, bodies.HIPS[name])), **frame.view.uniforms)
            self._batch(name, grade).draw_each(self._rows(frame, name, slots[ours], dyes[ours]))

    def layers(self, frame: Frame) -> list[layers.Layer]:
        found: list[layers.Layer] = []
        for fan, centre, rim in self._fans:
            is_round = fan.percept.range_degrees >= 360
            line = fans.within(frame.terrain, rim if is_round else np.vstack([centre, rim, centre]))
            pixels = to_pixels(frame.view.camera, line)
            found.append(layers.polyline(pixels, 1.3 if fan.is_active else 0.8, fan.colour))
            if is_round:
                label = Label(" ".join(fan.percept.target.split()) or "agent", 11, ink=fan.colour)
                found += layers.pinned(
                    label, frame.view.camera, line[len(line) // 2], anchor=(0.5, 0.5)
                )
        return found

    def _rows(self, frame: Frame, name: str, slots: Longs, dyes: Floats) -> Floats:
        motion, places = self._motion.rows[slots], frame.poses.positions[slots]
        quirks = np.sin(frame.state.ids[slots] * 12.9898)  # so that no two keep time
        seconds = frame.ticks / TICKS_PER_SECOND * (1 + 0.1 * quirks) + 40 * quirks
        sizes = frame.state.sizes[slots]
        cells = motion[:, CELLS] / sizes
        pose = animations.pose(name, motion[:, WEIGHTS:], seconds, cells, motion[:, MOVES])
        scales = np.maximum(sizes, crowd.LEAST_FIGURE_PIXELS / frame.view.pixels_per_cell)
        coats = 1 + COAT_VARIETY * quirks * (name != "walker")
        heights = places[:, 2] + motion[:, LIFT]
        return np.column_stack(
            [places[:, :2], heights, scales, dyes, coats, motion[:, HEADING], pose]
        )

    def _grade(self, pixels_per_cell: float, counts: dict[str, int]) -> int:
        most = crowd.SOFTWARE_TRIANGLES * 2 if self.thrifty else crowd.TRIANGLES
        for grade, pixels in enumerate(crowd.GRADE_PIXELS):
            triangles = sum(n * len(bodies.body(name, grade)[1]) for name, n in counts.items())
            if pixels_per_cell >= pixels and triangles <= most:
                return grade
        return COARSE

    def _batch(self, name: str, grade: int) -> gl.Batch:
        if (name, grade) not in self._batches:
            layouts = (3, 3, 4, 4), (4, 4, 4, 4, 4)
            self._batches[name, grade] = gl.Batch(*bodies.body(name, grade), *layouts)
        return self._batches[name, grade]


def _is_acted_in(state: State) -> bool:
    return behaviours.DOCUMENT in state.documents or bool(sentence.sentences_in(state.documents))
