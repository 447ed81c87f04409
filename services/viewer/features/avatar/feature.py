"""The buttons, keys and presses for props and for third-person control."""

import math

import numpy as np
import pygame
from msgspec.structs import replace

from sketchpath.protocol.commands import Select
from sketchpath.protocol.messages import PenSample, Summon
from sketchpath.protocol.props import Prop, Shape
from sketchpath.protocol.values import Camera, Tool
from sketchpath.services.common.art import palette
from sketchpath.services.common.motion.shown import shown_positions
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.common.tools.buttons import after
from sketchpath.services.common.tools.rows import Groups
from sketchpath.services.viewer.features.avatar.chase import Chase, glided
from sketchpath.services.viewer.features.avatar.following import (
    AHEAD_KEYS,
    BODY_CELLS,
    TURN_KEYS,
    Following,
)
from sketchpath.services.viewer.features.avatar.placing import (
    HEIGHTS_CELLS,
    PropChoice,
    PropPlacer,
    Rubbing,
    outlines,
)
from sketchpath.services.viewer.features.feature import Feature, Grip
from sketchpath.services.viewer.input.actions import UiAction
from sketchpath.services.viewer.render.polylines import circle
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.ui.layers import Layer, outlined
from sketchpath.services.viewer.ui.scrubber import is_replay
from sketchpath.services.viewer.ui.toolbar import ToolbarLayout

STEER_ROW: Groups = (("hold", "draw"), ("next", "leave"))
WATCH_ROW: Groups = (("next", "leave"),)
PROP_HINTS: dict[Shape | None, str] = {
    "beam": "Tap, or drag along the ground under the beam",
    "branch": "Tap, or drag from the branch's root to its tip",
    "pole": "Tap where the pole is to stand",
    "door": "Tap a cell, or drag from one post to the other",
    "food": "Tap, or drag to strew food",
    None: "Rub over props to take them away",
}
PICK_PIXELS = 40.0
LONGEST_FRAME_SECONDS = 0.25


class AvatarFeature(Feature):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.choice = PropChoice()
        self.following: Following | None = None
        self._placing: PropPlacer | Rubbing | None = None
        self._is_picking = self._draws = self._is_gliding = self._has_steered = False
        self._way_back: Camera | None = None
        self._aimed_at = session.now

    @property
    def ghosts(self) -> list[Prop]:
        """The props that are being put down."""
        return self._placing.props if isinstance(self._placing, PropPlacer) else []

    def actions(self) -> dict[str, UiAction]:
        # fmt: off
        return {
            "follow": UiAction("Steer", "Follow one agent from behind, and steer it", self._switch,
                             "v", lambda _: self.following or self._is_picking),
            "hold": UiAction("Hold", "It walks towards the held pen", lambda _: self._draw(False),
                           is_on=lambda _: not self._draws),
            "draw": UiAction("Draw", "It walks the path that you draw", lambda _: self._draw(True),
                           is_on=lambda _: self._draws),
            "next": UiAction("Next", "Follow the next agent", lambda _: self._follow_next()),
            "leave": UiAction("Leave", "Back to the overview", lambda _: self._leave()),
            **{shape or "unplace": self._prop_action(shape) for shape in PROP_HINTS},
            "height": UiAction("Height", "Of the next prop, in cells", self._next_height,
                             is_possible=lambda _: self.choice.height,
                             value=lambda _: f"{self.choice.height:g}"),
        }
        # fmt: on

    def row(self) -> Groups:
        return (WATCH_ROW if is_replay(self.session) else STEER_ROW) if self.following else ()

    def hint(self) -> str | None:
        if self._is_picking:
            return "Tap the agent to follow"
        if self.session.settings.brush == "prop":
            return PROP_HINTS[self.choice.shape]
        if not self._steers:
            return None
        if self._has_steered:
            return ""
        held = "Hold the pen where it should go, below it for backwards; or use W A S D"
        return "Draw its path" if self._draws else held

    def layers(self, layout: ToolbarLayout) -> list[Layer]:
        lines = []
        if isinstance(self._placing, Rubbing):
            lines += [part for p in self._placing.props for part in outlines(self.session, p)[::2]]
        if self.following and (pen := self.following.pen):
            lines.append(circle(pen.x, pen.y, 14 * layout.scale))
        width = 1.6 * layout.scale
        return [layer for line in lines for layer in outlined(line, width, palette.HIGHLIGHTED)]

    def press(self, sample: PenSample, layout: ToolbarLayout) -> Tool | Grip | None:
        session = self.session
        if self._is_picking:
            self._pick(sample, layout.scale)
            return Grip()
        if session.settings.brush == "prop" and not (sample.barrel[0] or is_replay(session)):
            shape, height = None if sample.eraser else self.choice.shape, self.choice.height
            self._placing = (
                PropPlacer(session, shape, height, sample) if shape else Rubbing(session, sample)
            )
            return self._placing
        if not (self.following and self._steers) or sample.eraser:
            return None
        self._has_steered = True
        if not (self._draws or sample.barrel[0]):
            return self.following
        self._select(self.following.agent)
        return replace(session.tool, add=False)

    def key(self, name: str, event: pygame.Event) -> bool:
        if not self.following or is_replay(self.session) or name not in AHEAD_KEYS | TURN_KEYS:
            return False
        self.following.key(name, event.type == pygame.KEYDOWN)
        self._has_steered = True
        return True

    def escape(self) -> bool:
        """Another tool is put down first."""
        if not (self._is_picking or (self.following and self._has_plain_pen)):
            return False
        self._leave()
        return True

    def let_go(self) -> None:
        if self.following:
            self.following.keys.clear()

    def poll(self) -> None:
        settings = self.session.settings
        if settings.brush == "prop" and "build" not in settings.drawers:
            settings.brush = None
        if self.following and (slot := self.following.slot) is not None:
            self.following.poll(slot)
        elif self.following:
            self._leave()

    def begin_frame(self) -> None:
        rig, now = self.session.rig, self.session.now
        before, seconds = rig.camera, min(now - self._aimed_at, LONGEST_FRAME_SECONDS)
        if self.following and (slot := self.following.slot) is not None:
            self.following.aim_camera(slot, seconds)
        elif self._way_back:
            rig.camera = glided(rig.camera, self._way_back, rig.terrain, seconds)
            if seconds and rig.camera == before:
                self._way_back = None
        self._aimed_at, self._is_gliding = now, rig.camera != before

    def is_lively(self) -> bool:
        return self._is_gliding

    @property
    def _has_plain_pen(self) -> bool:
        return (self.session.settings.brush or self.session.settings.mode) == "path"

    @property
    def _steers(self) -> bool:
        return bool(self.following) and self._has_plain_pen and not is_replay(self.session)

    def _prop_action(self, shape: Shape | None) -> UiAction:
        def is_on(session: Session) -> bool:
            return session.settings.brush == "prop" and self.choice.shape == shape

        def run(session: Session) -> None:
            session.settings.brush = None if is_on(session) else "prop"
            self.choice.shape, self._is_picking = shape, False

        return UiAction((shape or "erase").title(), PROP_HINTS[shape], run, is_on=is_on)

    def _next_height(self, _: Session) -> None:
        self.choice.heights[self.choice.shape] = after(HEIGHTS_CELLS, self.choice.height)

    def _draw(self, draws: bool) -> None:
        settings = self.session.settings
        self._draws, self._has_steered, settings.mode, settings.brush = draws, False, "path", None

    def _switch(self, session: Session) -> None:
        """With no doubt about who is meant, there is nobody to pick."""
        state = session.state
        groups = state.selection, np.array([*state.steered]), state.ids[state.humanoids], state.ids
        meant = [ids for ids in groups if len(ids)]
        if self.following or self._is_picking:
            self._leave()
        elif not meant:
            session.notices.say("There is nobody to follow", session.now)
        elif len(meant[0]) == 1:
            self._follow(int(meant[0][0]))
        else:
            self._is_picking = True

    def _pick(self, sample: PenSample, scale: float) -> None:
        session = self.session
        middles = shown_positions(session.state, session.ticks) + np.array([0, 0, BODY_CELLS])
        offsets = to_pixels(session.rig.camera, middles) - (sample.x, sample.y)
        gaps = np.nan_to_num(np.hypot(*offsets.T), nan=math.inf)
        reach = max(PICK_PIXELS * scale, session.rig.pixels_per_cell)
        if gaps.min(initial=math.inf) <= reach:
            self._follow(int(session.state.ids[gaps.argmin()]))
        else:
            session.notices.say("There is no agent there", session.now)

    def _follow_next(self) -> None:
        ids = self.session.state.ids
        if self.following and len(ids):
            self._follow(int(after(sorted(ids.tolist()), self.following.agent)))

    def _follow(self, agent: int) -> None:
        session, earlier = self.session, self.following
        overview = earlier.chase.overview if earlier else self._way_back or session.rig.camera
        self._leave()
        size = int(session.state.sizes[session.state.slots([agent])[0]])
        session.rig.chase = chase = Chase(session.rig.camera, overview, size)
        self.following, self._way_back = Following(session, agent, chase), None
        self._aimed_at, self._is_gliding = session.now, True
        if not is_replay(session):
            self._draw(self._draws)
            self._select(agent)
            session.settings.drawers.discard("build")
            if self.following.kind.body == "humanoid":
                session.outbox.append(Summon("avatar"))  # so that it is up by the first step

    def _leave(self) -> None:
        if self.following:
            if self.following.slot is not None and not is_replay(self.session):
                self.following.driver.let_go()
            self._way_back, self._is_gliding = self.following.chase.overview, True
        self.following, self._is_picking, self.session.rig.chase = None, False, None

    def _select(self, agent: int) -> None:
        if self.session.state.selection.tolist() != [agent]:
            self.session.replica.submit(Select([agent]))
