"""How a package draws in the world: in the window, and in screenshots, videos and replays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Bools, Bytes, Floats, Longs
from sketchpath.protocol.state import State
from sketchpath.services.viewer.render import gl
from sketchpath.services.viewer.render.accents import Accents
from sketchpath.services.viewer.render.crowd import CrowdRenderer
from sketchpath.services.viewer.render.poses import FigurePoses
from sketchpath.services.viewer.render.scenery import Scenery
from sketchpath.services.viewer.render.view import View
from sketchpath.services.viewer.ui.layers import Layer

T = TypeVar("T")


@dataclass(frozen=True)
class Frame:
    """What is being drawn. Time may leap either way from one frame to the next."""

    state: State
    ticks: float
    view: View
    poses: FigurePoses
    scenery: Scenery
    crowd: CrowdRenderer
    accents: Accents

    @property
    def terrain(self) -> Terrain:
        return self.scenery.terrain

    def feature(self, kind: type[T]) -> T | None:
        """The window's feature of this class. Screenshots and videos have none."""
        return next((each for each in self.accents.features if isinstance(each, kind)), None)

    def draw_cells(self, cells: Floats) -> None:
        """Level squares, as rows of x, y, z, half the width, and RGBA."""
        self.crowd.draw_cells(self.view, cells)


class Painter:
    """Made in the first frame that wants it, and called only in those that do."""

    bodies: Sequence[str] = ()  # it draws the agents of kinds with these, all but shadow and ring

    def __init__(self, thrifty: bool) -> None:
        self.thrifty = thrifty

    @classmethod
    def is_wanted(cls, state: State, accents: Accents) -> bool:
        """Asked in every frame."""
        ours = [kind.body in cls.bodies for kind in state.kinds.values()]
        return any(ours) and bool(np.array(ours)[state.agents["kind"]].any())

    def takes(self, state: State) -> Bools:
        """By kind, whether it draws those agents."""
        return np.array([kind.body in self.bodies for kind in state.kinds.values()])

    def draw_ground(self, frame: Frame) -> None:
        """In the decal pass, over the scenery and under routes and agents."""

    def draw_solids(self, frame: Frame, slots: Longs, dyes: Floats) -> None:
        """In the solid pass. `slots` are the agents in sight that it takes, each with a colour."""

    def layers(self, frame: Frame) -> list[Layer]:
        """Lines and labels over the finished world, in the camera's pixels."""
        return []


class Tint:
    """A colour for each cell, draped over the ground: fog, say."""

    def __init__(self, smooth: bool = False) -> None:
        self._program = gl.Program("ground", fragment="tint", defines=["LIFTED"])
        self._texture, self._box = gl.Texture(smooth=smooth), (0.0, 0.0, 1.0, 1.0)

    def write(self, texels: Bytes, corner: tuple[int, int] = (0, 0)) -> None:
        """Rows of RGBA, from this cell on. Beyond them, their edge's colour goes on."""
        self._texture.write(np.asarray(texels))
        self._box = (*corner, texels.shape[1], texels.shape[0])

    def draw(self, frame: Frame, lift_cells: float = 0.1) -> None:
        """It also covers whatever stands less than `lift_cells` nearer the eye than the ground."""
        self._program.use(tint=self._texture.bind(3), tint_box=self._box, lift=float(lift_cells))
        frame.scenery.ground.draw_with(self._program, frame.view, 0.0)
