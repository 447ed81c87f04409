"""Draws humanoids and props."""

from pathlib import Path

import numpy as np

from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.protocol.props import Prop, capsules
from sketchpath.protocol.state import State
from sketchpath.services.common.art import models
from sketchpath.services.common.art.meshes import POINT, Mesh
from sketchpath.services.common.humanoid.kinematics import Bodies, joint_frames
from sketchpath.services.common.humanoid.shown import Display
from sketchpath.services.viewer.features.avatar.feature import AvatarFeature
from sketchpath.services.viewer.features.avatar.figure import joint_meshes
from sketchpath.services.viewer.features.avatar.furniture import food_mesh, shadow_mesh, solid_mesh
from sketchpath.services.viewer.render import gl
from sketchpath.services.viewer.render.accents import Accents
from sketchpath.services.viewer.render.crowd import LEAST_FIGURE_PIXELS
from sketchpath.services.viewer.render.painter import Frame, Painter
from sketchpath.services.viewer.render.polylines import on_ground

SHADERS = Path(__file__).parent / "shaders"
GRADE_PIXELS = np.array([45.0, 14.0])  # that a cell needs for the fine and the plain figure
MOST_BY_GRADE, SOFTWARE_MOST_BY_GRADE = (300, 2000), (3, 30)


class Furnishing:
    """Some props, uploaded when they change."""

    def __init__(self) -> None:
        self.solids: gl.Batch | None = None
        self.shadows: gl.Batch | None = None
        self.food: Floats = np.zeros((0, 4))  # x, y, z, and a turn that looks like chance
        self._shown: tuple[str, list[Prop]] = "", []
        self._built: tuple[str, list[Prop]] = "", []

    def update(self, frame: Frame, props: list[Prop]) -> None:
        state = frame.state
        if (shown := (state.terrain_hash, props)) == self._shown:
            return
        solid, self._shown = [prop for prop in props if prop.is_solid], shown
        food = np.reshape([(*prop.at, prop.id) for prop in props if not prop.is_solid], (-1, 3))
        self.food = np.column_stack([on_ground(frame.terrain, food[:, :2]), food[:, 2]])
        if (built := (state.terrain_hash, solid)) == self._built:  # food comes and goes often
            return
        for batch in filter(None, (self.solids, self.shadows)):
            batch.release()
        self._built, self.solids, self.shadows = built, None, None
        if solid:
            self.solids = _upload(solid_mesh(solid, state.terrain))
            shadows = shadow_mesh(capsules(solid, state.terrain), frame.terrain)
            self.shadows = gl.Batch(shadows.vertices[:, POINT], shadows.triangles, (3,))


class AvatarPainter(Painter):
    bodies = ("humanoid",)

    def __init__(self, thrifty: bool) -> None:
        super().__init__(thrifty)
        self._limb_program = gl.Program("limb", fragment="prop", folder=SHADERS)
        self._shadow_program = gl.Program("shadow", folder=SHADERS)
        self._display, self._food = Display(), _upload(food_mesh())
        self._standing, self._ghosts = Furnishing(), Furnishing()
        self._joints: dict[int, list[gl.Batch]] = {}

    @classmethod
    def is_wanted(cls, state: State, accents: Accents) -> bool:
        placing = (each.ghosts for each in accents.features if isinstance(each, AvatarFeature))
        return bool(state.props) or super().is_wanted(state, accents) or any(placing)

    def draw_ground(self, frame: Frame) -> None:
        feature = frame.feature(AvatarFeature)
        self._standing.update(frame, list(frame.state.props.values()))
        self._ghosts.update(frame, feature.ghosts if feature else [])
        self._shadow_program.use(**frame.view.uniforms)
        for shadows in filter(None, (self._standing.shadows, self._ghosts.shadows)):
            shadows.draw()

    def draw_solids(self, frame: Frame, slots: Longs, dyes: Floats) -> None:
        self._limb_program.use(**frame.view.uniforms)
        growth = max(1.0, LEAST_FIGURE_PIXELS / frame.view.pixels_per_cell)
        for props in (self._standing, self._ghosts):
            if props.solids:
                props.solids.draw_each(_upright(np.zeros((1, 4)), 1.0))
            self._food.draw_each(_upright(props.food, growth))
        if len(humanoids := frame.state.humanoids):
            bodies = self._display.update(frame.state, frame.ticks)
            bodies = bodies.take(np.searchsorted(humanoids, slots))
            clear = np.flatnonzero(~self._display.touching(bodies))
            self._draw_bodies(frame, bodies.take(clear), dyes[clear], growth)

    def _draw_bodies(self, frame: Frame, bodies: Bodies, dyes: Floats, growth: float) -> None:
        places, rotations = joint_frames(bodies)
        roots = bodies.roots[:, None]
        rows = np.empty((*places.shape[:2], 15), np.float32)
        rows[..., :3], rows[..., 12:] = roots + (places - roots) * growth, dyes[:, None]
        rows[..., 3:12] = rotations.reshape(*places.shape[:2], 9) * growth
        grades = self._grades(frame.view.pixels_per_cell_at(bodies.roots))
        for grade in set(grades.tolist()):
            if grade not in self._joints:
                self._joints[grade] = [_upload(mesh) for mesh in joint_meshes(grade)]
            for joint, batch in enumerate(self._joints[grade]):
                batch.draw_each(rows[grades == grade, joint])

    def _grades(self, pixels: Floats) -> Longs:
        """By size on the screen; of many, only the nearest are fine."""
        ranks = np.argsort(np.argsort(-pixels))[:, None]
        most = SOFTWARE_MOST_BY_GRADE if self.thrifty else MOST_BY_GRADE
        lacking = (pixels[:, None] < GRADE_PIXELS) | (ranks >= most)
        return np.asarray(lacking.sum(axis=1).clip(max=models.COARSE))


def _upload(mesh: Mesh) -> gl.Batch:
    return gl.Batch(*mesh, (3, 3, 3, 2), (3, 3, 3, 3, 3))


def _upright(places: Floats, scale: float) -> Floats:
    """Instances, from rows of x, y, z and radians about the vertical."""
    rows, cos, sin = np.zeros((len(places), 15)), np.cos(places[:, 3]), np.sin(places[:, 3])
    rows[:, :3], rows[:, 11] = places[:, :3], scale
    rows[:, [3, 4, 6, 7]] = np.column_stack([cos, -sin, sin, cos]) * scale
    return rows
