"""The viewer without window, sockets or clock: events and messages in, frames and messages out."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pygame
from msgspec.structs import replace

from sketchpath.protocol import replica
from sketchpath.protocol.arrays import Floats, unpack_floats, unpack_ints
from sketchpath.protocol.messages import (
    Exporting,
    Health,
    Message,
    Offer,
    Pen,
    Preview,
    Stroke,
    Submit,
    Taken,
    Treated,
)
from sketchpath.protocol.plans import ARRIVE
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.art import palette
from sketchpath.services.common.documents.mind_reader import MindReader
from sketchpath.services.common.motion.shown import SETTLING_TICKS
from sketchpath.services.common.people import WINDOW
from sketchpath.services.viewer.features.formations import place_marks
from sketchpath.services.viewer.input.devices import Devices
from sketchpath.services.viewer.render import debug
from sketchpath.services.viewer.render.accents import Accents
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.ui import hud, scrubber
from sketchpath.services.viewer.ui.layers import Layer
from sketchpath.services.viewer.ui.offer import offer_layers
from sketchpath.services.viewer.ui.vitals import Vitals
from sketchpath.services.viewer.ui.waiting import hold_up, waiting_layers

if TYPE_CHECKING:  # importing it needs OpenGL
    from sketchpath.services.viewer.render.renderer import Renderer

LISTENS: tuple[type[Message], ...] = (
    *replica.LISTENS,
    Exporting,
    Health,
    Offer,
    Taken,
    Pen,
    Preview,
    Stroke,
    Submit,
    Treated,
)
LIVELY_SECONDS = 0.4  # after anything happens: turns finish and ink fades in this time
TABLE_SECONDS = 0.5


@dataclass(frozen=True)
class Workspace:
    """What there is once the world has arrived."""

    session: Session
    devices: Devices
    minds: MindReader = field(default_factory=MindReader)


class Viewer:
    def __init__(self, name: str, size: tuple[int, int]) -> None:
        self.replica, self.vitals = replica.Replica(name, State), Vitals()
        self.workspace: Workspace | None = None
        self._size = size
        self._stages: list[debug.Stage] = []
        self._stirred_at = 0.0
        self._table: tuple[float, list[Layer]] = (-np.inf, [])

    @property
    def is_finished(self) -> bool:
        return self.replica.state is not None and self.replica.state.controls.finished

    def resize(self, size: tuple[int, int]) -> None:
        if size != self._size:
            self._size = size
            if self.workspace:
                self.workspace.session.rig.resize(size)

    def handle_event(self, event: pygame.Event, now: float) -> None:
        self._stirred_at = now
        if workspace := self._workspace_at(now):
            workspace.devices.handle(event)

    def handle(self, message: Message, now: float) -> None:
        if not isinstance(message, Pen) or message.source == "window":
            self.vitals.hear(message, now)
        entries = self.replica.handle(message, now)
        if not (workspace := self._workspace_at(now)):
            return
        session = workspace.session
        for entry in entries:
            session.notices.hear(entry, now)
            session.taught.hear(entry, session.state)
            session.highest_id = max(session.highest_id, int(session.state.ids.max(initial=0)))
        if isinstance(message, Preview):
            workspace.devices.pointer.hear(message)
        elif isinstance(message, Stroke):
            session.others_ink.hear(message, session.rig.terrain, now)
        elif isinstance(message, Offer):
            session.offer = message.about
        elif isinstance(message, Treated):
            self._take_stages(message)
        elif isinstance(message, Pen):
            workspace.devices.hear_tablet(message)
        for feature in workspace.devices.pointer.features:
            feature.hear(message, entries)
        if entries or isinstance(message, Preview | Pen | Stroke):
            self._stirred_at = now

    def poll(self, now: float) -> list[Message]:
        """What there is to send."""
        out: list[Message] = []
        if workspace := self._workspace_at(now):
            camera = workspace.session.rig.camera
            workspace.devices.poll()
            if workspace.session.rig.camera != camera:
                self._stirred_at = now
            session = workspace.session
            if not (session.editor and session.editor.is_winding):  # a stroke waits for its moment
                out, session.outbox = session.outbox, []
        return [_signed(message) for message in out + self.replica.poll(now)]

    def is_lively(self, now: float) -> bool:
        """Whether the picture is changing."""
        state, clock = self.replica.state, self.replica.clock
        if now - self._stirred_at < LIVELY_SECONDS:
            return True
        if self.workspace and any(
            each.is_lively() for each in self.workspace.devices.pointer.features
        ):
            return True
        if state is None or clock is None or not clock.rate:
            return False
        settled = self.replica.ticks(now) - LIVELY_SECONDS * TICKS_PER_SECOND - SETTLING_TICKS
        return bool(state.plans.rows[state.plans.end - 1, ARRIVE].max(initial=-(2**30)) > settled)

    def draw(self, renderer: "Renderer", size_pixels: tuple[int, int], now: float) -> None:
        renderer.begin(size_pixels)
        trouble = hold_up(self.vitals, self.replica.clock, now)
        if workspace := self._workspace_at(now):
            session = workspace.session
            for feature in workspace.devices.pointer.features:
                feature.begin_frame()
            renderer.draw_world(
                session.state, session.rig.camera, session.ticks, _accents(workspace)
            )
            layers = self._layers(workspace, renderer.poses.positions, trouble)
        else:
            renderer.draw_nothing()
            layers = waiting_layers(self._size, trouble, now)
        renderer.draw_overlay(layers, size_pixels[0] / self._size[0])

    def _workspace_at(self, now: float) -> Workspace | None:
        if self.workspace is None and self.replica.state is not None:
            session = Session(self.replica, self._size, now)
            self.workspace, self._stirred_at = Workspace(session, Devices(session)), now
        if self.workspace:
            self.workspace.session.now = now
        return self.workspace

    def _take_stages(self, treated: Treated) -> None:
        with suppress(ValueError):  # points that are no numbers: keep the stages before
            self._stages = [(name, unpack_floats(points, 2)) for name, points in treated.stages]

    def _layers(self, workspace: Workspace, positions: Floats, trouble: str) -> list[Layer]:
        session, pointer = workspace.session, workspace.devices.pointer
        layout, hint = pointer.layout, pointer.features.hint
        hint = hud.hint_for(session) if hint is None else hint
        if "debug" not in session.settings.drawers:
            self._table = -np.inf, []
        elif session.now - self._table[0] > TABLE_SECONDS:  # or its figures could not be read
            table = debug.debug_table(session, self.vitals, self._stages, layout.scale)
            self._table = session.now, [table]
        return [
            *debug.stage_lines(session, self._stages, layout.scale),
            *(layer for each in reversed(pointer.features) for layer in each.layers(layout)),
            *hud.ink_layers(session, pointer, layout.scale),
            *hud.minimap_layers(session, layout, positions),
            *self._table[1],
            *hud.message_layers(session, layout, trouble or hint),
            *scrubber.scrubber_layers(session, layout),
            *offer_layers(session, layout),
            *hud.toolbar_layers(session, pointer, layout),
            *hud.card_layers(session, layout),
            *hud.pen_layers(session, pointer, layout, workspace.devices.tablet_is_active),
        ]


def _signed(message: Message) -> Message:
    """Whatever is done here is the window's doing."""
    if isinstance(message, Pen):
        return replace(message, tool=replace(message.tool, person=WINDOW))
    return replace(message, person=WINDOW) if isinstance(message, Submit) else message


def _accents(workspace: Workspace) -> Accents:
    session, pointer = workspace.session, workspace.devices.pointer
    cells, highlighted = debug.debug_cells(session), None
    if pointer.brush == "remove":
        highlighted = pointer.rubbed
    elif pointer.brush:
        cells.append(debug.squares(session.rig.terrain, pointer.painted, 0.45, palette.SELECTED))
    elif pointer.preview and pointer.preview.gesture == "select":
        highlighted = pointer.preview.agents
    elif session.settings.mode == "behaviour" and session.taught.names(WINDOW):
        doers = session.taught.doers(WINDOW, session.state, workspace.minds.minds(session.state))
        highlighted = session.state.ids[doers].tolist()
    if pointer.preview and pointer.preview.places:
        cells.append(place_marks(session.rig.terrain, unpack_ints(pointer.preview.places, 3)))
    bands = session.settings.shows("heights")
    squares = np.concatenate(cells) if cells else None
    return Accents(highlighted, bands, cells=squares, features=pointer.features)
