"""All open pages without their sockets: requests become messages, and the state becomes frames."""

import msgspec
import numpy as np
from msgspec.structs import replace

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol import commands
from sketchpath.protocol.arrays import pack_ints
from sketchpath.protocol.messages import (
    Message,
    Offer,
    Pen,
    PenSample,
    Preview,
    Reply,
    Save,
    Stroke,
    Submit,
    Summon,
)
from sketchpath.protocol.replica import LISTENS, Replica
from sketchpath.protocol.state import State
from sketchpath.protocol.values import DRAWING_SECONDS, Camera, Event, Tool
from sketchpath.services.common import people
from sketchpath.services.common.documents.sentence import key_of, takes_more
from sketchpath.services.common.strokes import painting
from sketchpath.services.common.strokes.camera import SCRIPT_CAMERA
from sketchpath.services.common.strokes.others_ink import OthersInk
from sketchpath.services.common.tools import buttons, hints
from sketchpath.services.input.web import requests, tools
from sketchpath.services.input.web.frames import Frames, Parts, shown_positions
from sketchpath.services.input.web.visitors import Visitor, Visitors

FRAME_SECONDS = 1 / 40
HEARTBEAT_SECONDS = 1.0  # an empty frame, by which a page knows that its connection lives
ABANDONED_SECONDS = 300.0  # then a lesson is dropped, since it keeps its characters standing


class Pages:
    listens: tuple[type[Message], ...] = (*LISTENS, Preview, Stroke, Offer)

    def __init__(self, name: str, title: str) -> None:
        self.replica, self._title = Replica(name, State), title
        self.visitors, self._ink = Visitors(), OthersInk()
        self._frames: Frames | None = None
        self._terrain: Terrain | None = None
        self._highest_id, self._offer = 0, ""
        self._moment = -FRAME_SECONDS, 0.0  # that frames show: on the wall clock, and in ticks

    def arrive(self, claim: int = 0, key: str = "") -> tuple[Visitor, list[Message]]:
        """Only once there is a state."""
        assert self.replica.state is not None
        earlier = self.visitors.present.get(claim)
        visitor = self.visitors.arrive(self.replica.state, claim, key)
        return visitor, _lifted(earlier) if earlier and earlier.is_replaced else []

    def leave(self, visitor: Visitor, now: float) -> list[Message]:
        self.visitors.leave(visitor, now)
        return [] if visitor.is_replaced else _lifted(visitor)

    def handle(self, message: Message, now: float) -> None:
        entries, present = self.replica.handle(message, now), self.visitors.present.values()
        if (state := self.replica.state) is None:
            return
        if self._frames is None or self._frames.state is not state:
            self._frames, self._terrain = (
                Frames(state, self._title),
                Terrain.from_data(state.terrain),
            )
        for entry in entries:
            self._frames.taught.hear(entry, state)
            self._highest_id = max(self._highest_id, int(state.ids.max(initial=0)))
            addressed = replace(entry, events=[_addressed(each, state) for each in entry.events])
            for visitor in present:
                visitor.notices.hear(addressed, now)
        match message:
            case Preview(source):
                for visitor in (each for each in present if each.source == source):
                    visitor.preview = message
                    visitor.drop_stale_preview(now)
            case Stroke() if self._terrain:
                self._ink.hear(message, self._terrain, now)
            case Offer(about):
                self._offer = about

    def poll(self, now: float) -> list[Message]:
        state, left = self.replica.state, self.visitors.left
        for person in [each for each, when in left.items() if now - when > ABANDONED_SECONDS]:
            del left[person]
            if state and key_of(person) in state.documents:
                self.replica.submit(commands.Act(dropped=[key_of(person)]))
        return self.replica.poll(now)

    def take(self, visitor: Visitor, request: requests.Request, now: float) -> list[Message]:
        state = self.replica.state
        if state is None or visitor.is_replaced:
            return []
        match request:
            case requests.Next():
                visitor.wants_frame = True
            case requests.Draw(camera, samples, tool, cancel):
                tool = replace(tool, person=visitor.person)
                visitor.is_drawing = not cancel and bool(samples) and samples[-1].contact
                pauses = takes_more(tool, state) and not cancel
                visitor.pause_ends = now + DRAWING_SECONDS * pauses
                visitor.drop_stale_preview(now)
                return [Pen(visitor.source, camera, samples, tool, cancel)]
            case requests.Paint():
                if command := self._paint(request, state, now):
                    return self._submit(visitor, command, now)
                visitor.notices.say(painting.NOTHING_PAINTED[request.brush], now)
            case requests.Press():
                return self._press(visitor, request, state, now)
            case requests.OfferReply(take):
                return [Reply(self.replica.name, take)]
        return []

    def frame(self, visitor: Visitor, now: float) -> bytes | None:
        """JSON, if the page is ready for more and there is any. All pages show the same moments."""
        if now - self._moment[0] >= FRAME_SECONDS:
            self._moment = now, self.replica.ticks(now)
        if self._frames is None or not visitor.wants_frame or visitor.looked == self._moment[0]:
            return None
        visitor.looked, ticks = self._moment[0], max(self._moment[1], self._frames.state.tick)
        visitor.drop_stale_preview(now)
        parts = self._frames.parts(visitor.person, ticks) | self._passing_parts(visitor, now)
        news = {
            name: part
            for name, part in parts.items()
            if (had := visitor.has.get(name, ...)) is not part and had != part
        }
        visitor.has = parts
        if not news and now - visitor.framed < HEARTBEAT_SECONDS:
            return None
        visitor.wants_frame, visitor.framed = False, now
        return msgspec.json.encode(news)

    def _passing_parts(self, visitor: Visitor, now: float) -> Parts:
        """What is not in the state."""
        preview, inks = visitor.preview, self._ink.seen_by(visitor.person, now)
        return {
            "preview": preview and replace(preview, words=hints.words_for(preview)),
            "notices": [
                {"text": notice.text, "trouble": notice.is_trouble, "at": notice.event.at}
                for notice in visitor.notices.current(now)
            ],
            "inks": [(person, line) for person, seen in inks.items() for line in seen.packed_lines],
            "people": [(each, people.name_of(each)) for each in sorted(self.visitors.present)],
            "offer": self._offer,
        }

    def _submit(self, visitor: Visitor, command: commands.Command, now: float) -> list[Message]:
        self.replica.send(Submit(self.replica.name, 0, command, person=visitor.person))
        return self.replica.poll(now)

    def _press(
        self, visitor: Visitor, press: requests.Press, state: State, now: float
    ) -> list[Message]:
        match tools.BUTTONS[press.button].does:
            case buttons.Submits(command):
                return self._submit(visitor, command(state, visitor.person), now)
            case buttons.Recalls(number):
                if press.store:
                    visitor.notices.say(f"The selection is now group {number}", now)
                return self._submit(visitor, commands.Group(number, press.store), now)
            case buttons.SetsMode(mode) | buttons.Opens(_, mode) if mode in buttons.READERS:
                return [Summon(buttons.READERS[mode])]
            case _ if press.button == "save":
                return [Save(self.replica.name)]
            case _ if press.button == "points_auto":
                return [_loop_round_the_map(visitor, state, now)]
        return []

    def _paint(self, paint: requests.Paint, state: State, now: float) -> commands.Command | None:
        assert self._terrain is not None
        line, scale = np.array(paint.line), paint.pixels_per_cell
        if paint.brush == "remove":
            shown = shown_positions(state, self.replica.ticks(now)) * scale
            near = painting.rubbed(shown, state.sizes, line * scale)
            return commands.Remove(state.ids[near].tolist()) if near.any() else None
        cells = painting.cells_painted(state, self._terrain, paint.brush, line, paint.count)
        if not len(cells):
            return None
        if paint.brush in ("block", "unblock"):
            return commands.Block(pack_ints(cells), closed=paint.brush == "block")
        spawn = painting.spawn_on(cells, state, self._highest_id, paint.kind)
        self._highest_id = spawn.agents[-1].id
        return spawn


def _addressed(event: Event, state: State) -> Event:
    """How one person's order is going is no news to the others."""
    if event.event not in ("arrived", "stuck", "rerouted"):
        return event
    keys = np.unique(state.agents["order"][state.slots(event.agents)]).tolist()
    givers = {state.orders[key].person if key in state.orders else people.NOBODY for key in keys}
    return replace(event, person=givers.pop()) if len(givers) == 1 else event


def _lifted(visitor: Visitor) -> list[Message]:
    """A stroke whose connection has gone is dropped."""
    return [Pen(visitor.source, SCRIPT_CAMERA, [], cancel=True)] if visitor.is_drawing else []


def _loop_round_the_map(visitor: Visitor, state: State, now: float) -> Pen:
    width, height = state.terrain.width, state.terrain.height
    camera = Camera(width / 2, height / 2, 0, 2 * max(width, height), 1000, 1000)
    angles = np.linspace(0, 2 * np.pi, 33)
    points = 500 + 450 * np.column_stack([np.cos(angles), np.sin(angles)])
    samples = [PenSample(x, y, now, contact=True) for x, y in points.tolist()]
    whole = [*samples, replace(samples[-1], contact=False)]
    return Pen(visitor.source, camera, whole, Tool("waypoints", person=visitor.person))
