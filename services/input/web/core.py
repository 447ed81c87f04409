"""All open pages without their sockets: requests become messages, and the state becomes frames."""

import itertools
from dataclasses import dataclass, field
from typing import cast

import msgspec
import numpy as np

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol import commands
from sketchpath.protocol.arrays import pack_ints
from sketchpath.protocol.messages import Message, Pen, Preview, Save
from sketchpath.protocol.replica import LISTENS, Replica
from sketchpath.protocol.state import State
from sketchpath.protocol.values import DRAWING_SECONDS, TICKS_PER_SECOND, Order
from sketchpath.services.common.documents.sentence import takes_more
from sketchpath.services.common.runtime.notices import Notices
from sketchpath.services.common.strokes import painting
from sketchpath.services.common.strokes.camera import SCRIPT_CAMERA
from sketchpath.services.input.web import requests
from sketchpath.services.input.web.frames import Parts, moving_parts, standing_parts

STEP_TICKS = TICKS_PER_SECOND // 4
FRAME_SECONDS = 1 / 40
HEARTBEAT_SECONDS = 1.0  # an empty frame, by which a page knows that its connection lives


@dataclass
class Visitor:
    """One open page."""

    source: str
    wants_frame: bool = True
    is_drawing: bool = False
    pause_ends: float = -np.inf  # until then, a drawing may get another stroke
    preview: Preview | None = None
    has: Parts = field(default_factory=dict)
    framed: float = -np.inf  # when it last got one
    looked: float = -np.inf  # when one was last considered

    def drop_stale_preview(self, now: float) -> None:
        if not self.is_drawing and now >= self.pause_ends:
            self.preview = None


class Pages:
    listens: tuple[type[Message], ...] = (*LISTENS, Preview)

    def __init__(self, name: str, title: str) -> None:
        self.replica, self._title = Replica(name, State), title
        self.visitors: dict[str, Visitor] = {}
        self._numbers = itertools.count(1)
        self._notices = Notices()
        self._highest_id = 0
        self._standing: tuple[int, Parts] = -1, {}

    def arrive(self) -> Visitor:
        visitor = Visitor(f"web.{next(self._numbers)}")
        self.visitors[visitor.source] = visitor
        return visitor

    def leave(self, visitor: Visitor) -> list[Message]:
        del self.visitors[visitor.source]
        return [Pen(visitor.source, SCRIPT_CAMERA, [], cancel=True)] if visitor.is_drawing else []

    def handle(self, message: Message, now: float) -> None:
        for entry in self.replica.handle(message, now):
            self._notices.hear(entry, now)
        if state := self.replica.state:
            self._highest_id = max(self._highest_id, int(state.ids.max(initial=0)))
        if isinstance(message, Preview) and (visitor := self.visitors.get(message.source)):
            visitor.preview = message
            visitor.drop_stale_preview(now)

    def take(self, visitor: Visitor, request: requests.Request, now: float) -> list[Message]:
        match request:
            case requests.Next():
                visitor.wants_frame = True
            case requests.Draw(camera, samples, tool, cancel):
                visitor.is_drawing = not cancel and bool(samples) and samples[-1].contact
                pauses = takes_more(tool, self.replica.state) and not cancel
                visitor.pause_ends = now + DRAWING_SECONDS * pauses
                visitor.drop_stale_preview(now)
                return [Pen(visitor.source, camera, samples, tool, cancel)]
            case requests.Press("save"):
                return [Save(self.replica.name)]
            case _:
                if (state := self.replica.state) and (
                    command := self._command(request, state, now)
                ):
                    self.replica.submit(command)
                    return self.replica.poll(now)
        return []

    def frame(self, visitor: Visitor, now: float) -> bytes | None:
        """JSON, if the page is ready for more and there is any."""
        state = self.replica.state
        if state is None or not visitor.wants_frame or now - visitor.looked < FRAME_SECONDS:
            return None
        visitor.drop_stale_preview(now)
        visitor.looked, parts = now, self._parts(state, now) | {"preview": visitor.preview}
        news = {name: part for name, part in parts.items() if visitor.has.get(name, ...) != part}
        if not news and now - visitor.framed < HEARTBEAT_SECONDS:
            return None
        visitor.has, visitor.wants_frame, visitor.framed = parts, False, now
        return msgspec.json.encode(news)

    def _parts(self, state: State, now: float) -> Parts:
        if self._standing[0] != state.sequence:
            self._standing = state.sequence, standing_parts(state) | {"title": self._title}
        standing = self._standing[1]
        orders = cast(list[Order], standing["orders"])
        notices = [
            {"text": notice.text, "trouble": notice.is_trouble, "at": notice.event.at}
            for notice in self._notices.current(now)
        ]
        return (
            standing | moving_parts(state, orders, self.replica.ticks(now)) | {"notices": notices}
        )

    def _command(
        self, request: requests.Request, state: State, now: float
    ) -> commands.Command | None:
        controls = state.controls
        match request:
            case requests.Paint():
                return self._paint(request, state, now)
            case requests.Speed(speed):
                return commands.Pace(controls.paused, speed)
            case requests.GroupRequest(number, store):
                if store:
                    self._notices.say(f"The selection is now group {number}", now)
                return commands.Group(number, store)
            case requests.Press(button):
                stopping = state.selection if len(state.selection) else state.ids
                buttons: dict[str, commands.Command] = {
                    "undo": commands.Undo(),
                    "redo": commands.Redo(),
                    "stop": commands.Stop(stopping.tolist()),
                    "pause": commands.Pace(not controls.paused, controls.speed),
                    "step": commands.Pace(True, controls.speed, STEP_TICKS),
                    "restart": commands.Restart(),
                    "all": commands.Select(state.ids.tolist()),
                }
                return buttons[button]
        return None

    def _paint(self, paint: requests.Paint, state: State, now: float) -> commands.Command | None:
        line, scale = np.array(paint.line), paint.pixels_per_cell
        if paint.brush == "remove":
            shown = state.positions(self.replica.ticks(now))[:, :2] * scale
            if (near := painting.rubbed(shown, state.sizes, line * scale)).any():
                return commands.Remove(state.ids[near].tolist())
        elif len(
            cells := painting.cells_painted(
                state, Terrain.from_data(state.terrain), paint.brush, line
            )
        ):
            if paint.brush != "spawn":
                return commands.Block(pack_ints(cells), closed=paint.brush == "block")
            spawn = painting.spawn_on(cells, state, self._highest_id)
            self._highest_id = spawn.agents[-1].id
            return spawn
        self._notices.say(painting.NOTHING_PAINTED[paint.brush], now)
        return None
