"""Draws a state, under a camera, at a time."""

from collections.abc import Hashable, Sequence
from functools import reduce

import numpy as np
from PIL import Image

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol._targets import Area, target_of
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND, Camera
from sketchpath.services.common.art import palette
from sketchpath.services.viewer.features.authoring.painter import AuthoringPainter
from sketchpath.services.viewer.features.avatar.painter import AvatarPainter
from sketchpath.services.viewer.features.creatures.painter import CreaturesPainter
from sketchpath.services.viewer.features.scouts.painter import ScoutsPainter
from sketchpath.services.viewer.render import gl
from sketchpath.services.viewer.render.accents import Accents
from sketchpath.services.viewer.render.crowd import CrowdRenderer
from sketchpath.services.viewer.render.overlay import Overlay
from sketchpath.services.viewer.render.painter import Frame, Painter
from sketchpath.services.viewer.render.poses import FigurePoses
from sketchpath.services.viewer.render.routes import Routes, orders_to_show
from sketchpath.services.viewer.render.scenery import Scenery
from sketchpath.services.viewer.render.sky import Sky
from sketchpath.services.viewer.render.targets import Offscreen, Target, WindowCopy
from sketchpath.services.viewer.render.view import View
from sketchpath.services.viewer.ui.layers import Layer

SAMPLES = 4
PAINTERS: tuple[type[Painter], ...] = (
    ScoutsPainter,
    CreaturesPainter,
    AvatarPainter,
    AuthoringPainter,
)


class Renderer:
    """A frame is `begin`, then `draw_world` and `draw_overlay` as wanted.

    With `thrifty`, for software OpenGL, it draws straight on the window without antialiasing, uses
    coarser meshes, and copies the scenery from an earlier frame while the camera stands still.
    """

    def __init__(self, thrifty: bool) -> None:
        self.poses = FigurePoses()
        self._thrifty = thrifty
        self._crowd, self._routes, self._overlay = CrowdRenderer(thrifty), Routes(), Overlay()
        self._sky = Sky()
        self._painters: dict[type[Painter], Painter] = {}
        self._scenery: Scenery | None = None
        self._terrain_hash = ""
        self._view: View | None = None
        self._window = self._canvas = self._spare = Target((0, 0))
        self._last_seen: tuple[Camera, str, int] | None = None
        self._kept: Hashable = None

    def begin(self, size_pixels: gl.Size) -> None:
        if size_pixels == self._window.size:
            return
        self._canvas.release()
        self._spare.release()
        self._window = Target(size_pixels)
        if self._thrifty:
            self._canvas, self._spare = self._window, WindowCopy(size_pixels)
        else:
            self._canvas, self._spare = Offscreen(size_pixels, SAMPLES), Offscreen(size_pixels)
        self._kept = None

    def draw_nothing(self) -> None:
        self._canvas.clear(palette.BACKDROP)

    def draw_world(
        self, state: State, camera: Camera, ticks: float, accents: Accents | None = None
    ) -> None:
        accents, seconds = accents or Accents(), ticks / TICKS_PER_SECOND
        if self._view is None or self._view.camera != camera:
            self._view = View(camera)
        view, scenery = self._view, self.scenery_of(state)
        orders = [] if accents.clean else orders_to_show(state, accents.finished_routes)
        self.poses.update(state, ticks)
        areas = [order for order in orders if isinstance(target_of(order), Area)]
        scenery.update(state, areas, accents.height_bands)
        self._routes.update(scenery.terrain, orders)
        self._draw_scenery(scenery, view, seconds, accents.clean)
        frame = Frame(state, ticks, view, self.poses, scenery, self._crowd, accents)
        painters = [self._painter(kind) for kind in PAINTERS if kind.is_wanted(state, accents)]
        annotating = [] if accents.clean else painters
        for painter in annotating:
            gl.set_pass("decal")
            painter.draw_ground(frame)
        gl.set_pass("decal")
        if accents.cells is not None:
            self._crowd.draw_cells(view, accents.cells)
        progress = None if accents.finished_routes else self.poses.progress
        self._routes.draw(view, state, progress, seconds)
        self._draw_solids(frame, painters)
        if layers := [layer for painter in annotating for layer in painter.layers(frame)]:
            self.draw_overlay(layers, self._canvas.size[0] / camera.width_pixels)

    def draw_overlay(self, layers: Sequence[Layer], density: float) -> None:
        """`density` is the screen's pixels for each of the layers' pixels."""
        self._overlay.draw(layers, self._canvas.size, density)

    def present(self) -> None:
        """Put the frame in the window's back buffer."""
        if self._canvas is not self._window:
            self._resolved().copy_to(self._window)

    def picture(self) -> Image.Image:
        return self._resolved().read()

    def scenery_of(self, state: State) -> Scenery:
        if self._scenery is None or state.terrain_hash != self._terrain_hash:
            if self._scenery:
                self._scenery.release()
            self._scenery = Scenery(Terrain.from_data(state.terrain), self._thrifty)
            self._terrain_hash = state.terrain_hash
        return self._scenery

    def _painter(self, kind: type[Painter]) -> Painter:
        if kind not in self._painters:
            self._painters[kind] = kind(self._thrifty)
        return self._painters[kind]

    def _draw_solids(self, frame: Frame, painters: Sequence[Painter]) -> None:
        state, shares = frame.state, [painter.takes(frame.state) for painter in painters]
        taken = reduce(np.logical_or, shares, np.zeros(len(state.kinds), np.bool_))
        seen, dyes = self._crowd.draw(
            frame.view, state, frame.terrain, self.poses, frame.accents, taken
        )
        for painter, kinds in zip(painters, shares, strict=True):
            own = kinds[state.agents["kind"][seen]]
            gl.set_pass("solid")
            painter.draw_solids(frame, seen[own], dyes[own])

    def _resolved(self) -> Target:
        """The frame with one sample a pixel. A window's format may not be fit to resolve into."""
        if self._canvas is self._window:
            return self._window
        self._canvas.copy_to(self._spare)
        return self._spare

    def _draw_scenery(self, scenery: Scenery, view: View, seconds: float, steady: bool) -> None:
        seen = view.camera, self._terrain_hash, scenery.version
        moved = self._last_seen is not None and self._last_seen[0] != view.camera
        if seen == self._kept:
            self._spare.mirror_to(self._canvas)
        else:
            self._canvas.clear(palette.PLAIN)
            scenery.draw(view, seconds, hurried=self._thrifty and moved and not steady)
            self._sky.draw(view)
            if self._thrifty and seen == self._last_seen:
                self._canvas.mirror_to(self._spare)
                self._canvas.bind()
                self._kept = seen
        self._last_seen = seen
