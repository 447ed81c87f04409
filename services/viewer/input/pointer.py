"""What the pen's tip does: it presses a button, steers the minimap, paints, or draws a stroke."""

from typing import Literal

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.commands import Remove
from sketchpath.protocol.messages import Pen, PenSample, Preview
from sketchpath.protocol.values import DRAWING_SECONDS, Tool
from sketchpath.services.common.documents.sentence import takes_more
from sketchpath.services.common.strokes.painting import NOTHING_PAINTED
from sketchpath.services.viewer.features.feature import Grip
from sketchpath.services.viewer.features.registry import Features
from sketchpath.services.viewer.input import brushes
from sketchpath.services.viewer.session import Brush, Session
from sketchpath.services.viewer.ui import offer, scrubber
from sketchpath.services.viewer.ui.ink import Ink
from sketchpath.services.viewer.ui.toolbar import ToolbarLayout, lay_out

SOURCE = "window"
REPEAT_SECONDS = 0.1  # a pen held still goes on saying so: it may be a long press
Hold = Literal["stroke", "minimap", "scrubber", "grip", "spent"] | Brush


class Pointer:
    """Samples are in the window's pixels. What a press starts on decides what it is to the end."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.features = Features(session)
        self._grip = Grip()
        self._tool: Tool | None = None  # a feature's, for this stroke
        self.sample: PenSample | None = None  # the latest
        self.hold: Hold | None = None
        self.ink: Ink | None = None
        self.earlier: list[Ink] = []  # the finished strokes of a drawing that may get more
        self.preview: Preview | None = None
        self.painted: Ints = np.zeros((0, 2), np.int32)
        self.rubbed: list[int] = []
        self.released_at = -np.inf  # when a stroke last ended
        self._sent_at, self._sent_camera = 0.0, session.rig.camera
        self._paint_is_stale = False

    @property
    def layout(self) -> ToolbarLayout:
        camera, terrain = self._session.rig.camera, self._session.rig.terrain
        drawers = frozenset(self._session.settings.drawers)
        if self._session.settings.brush in ("spawn", "scatter", "remove") and drawers <= {"debug"}:
            drawers = drawers.union(["crowd"])
        size = camera.width_pixels, camera.height_pixels
        return lay_out(size, drawers, (terrain.width, terrain.height), self.features.rows)

    @property
    def brush(self) -> Brush | None:
        """The one that is painting now."""
        hold = self.hold
        return None if hold in ("stroke", "minimap", "scrubber", "grip", "spent") else hold

    def is_over_controls(self, sample: PenSample) -> bool:
        layout, x, y = self.layout, sample.x, sample.y
        return layout.covers(x, y) or any(each.covers(layout, x, y) for each in self.features)

    def take(self, sample: PenSample) -> None:
        self.sample = sample
        if sample.contact and self.hold is None:
            self.hold = self._press(sample)
        if self.hold == "minimap":
            self._steer_by_minimap(sample)
        elif self.hold == "scrubber":
            scrubber.seek(self._session, self.layout, sample.x)
        elif self.hold == "grip":
            (self._grip.move if sample.contact else self._grip.release)(sample)
        elif self.ink and self.hold not in (None, "spent"):
            self.ink.add(sample.x, sample.y, self._session.rig.camera)
            self._paint_is_stale = True
        if self.hold == "stroke":
            self._forward(sample)
        if not sample.contact:
            self._release()
        self._session.is_pen_busy = self.hold is not None

    def poll(self) -> None:
        session = self._session
        self._update_paint()
        if self.earlier and not self.hold and session.now - self.released_at >= DRAWING_SECONDS:
            self.earlier, self.preview, settings = [], None, session.settings
            settings.last_saved, settings.save_as = settings.save_as or settings.last_saved, None
        if self.sample and self.ink and self.hold not in (None, "grip", "spent"):
            moved = session.rig.camera != self._sent_camera
            if moved or session.now - self._sent_at >= REPEAT_SECONDS:
                self._sent_at, self._sent_camera = session.now, session.rig.camera
                self.take(replace(self.sample, seconds=session.now))

    def hear(self, preview: Preview) -> None:
        if (self.hold == "stroke" or self.earlier) and preview.source == SOURCE:
            self.preview = preview

    def cancel(self, whole_drawing: bool = False) -> bool:
        """Drop what the pen is doing, until it is next put down. Returns whether it was busy."""
        session, busy = self._session, self.hold not in (None, "spent")
        if self.hold == "stroke" or (self.earlier and whole_drawing):
            self.earlier, self.preview = [], None
            session.outbox.append(Pen(SOURCE, session.rig.camera, [], session.tool, cancel=True))
        if self.hold == "grip":
            self._grip.cancel()
        if busy:
            self.hold, self.ink, self.preview = "spent", None, None
        return busy

    def _press(self, sample: PenSample) -> Hold:
        session, layout = self._session, self.layout
        action = self.features.actions.get(name := layout.button_at(sample.x, sample.y) or "")
        if session.settings.card:
            session.settings.card = False
        elif action and action.is_possible(session):
            if grip := self.features.run(name):
                self._grip = grip
                return "grip"
        elif offer.press(session, layout, sample.x, sample.y):
            return "spent"
        elif layout.minimap.holds(sample.x, sample.y):
            return "minimap"
        elif scrubber.is_replay(session) and scrubber.box_in(layout).holds(sample.x, sample.y):
            return "scrubber"
        elif not layout.covers(sample.x, sample.y):
            return self._press_world(sample, layout)
        return "spent"

    def _press_world(self, sample: PenSample, layout: ToolbarLayout) -> Hold:
        session, taken = self._session, self.features.press(sample, layout)
        if isinstance(taken, Grip):
            self._grip = taken
            return "grip"
        if scrubber.is_replay(session):  # there is nothing to draw on
            return "spent"
        session.has_drawn = True
        self.ink, self.rubbed, self._tool = Ink(session.rig.terrain), [], taken
        if sample.eraser and not taken:
            return "unblock" if session.settings.brush in ("block", "unblock") else "remove"
        return "stroke" if taken or sample.barrel[0] else session.settings.brush or "stroke"

    def _release(self) -> None:
        if self.hold == "stroke":
            self.released_at = self._session.now
            if self.ink and takes_more(self._tool or self._session.tool, self._session.state):
                self.earlier.append(self.ink)
        elif self.brush:
            self._update_paint()
            self._finish_painting(self.brush)
            self.ink = None
        self.hold, self.preview = None, self.preview if self.earlier else None

    def _forward(self, sample: PenSample) -> None:
        session = self._session
        camera, tool, outbox = session.rig.camera, self._tool or session.tool, session.outbox
        self._sent_at, self._sent_camera = session.now, camera
        last = outbox[-1] if outbox else None
        if isinstance(last, Pen) and (last.camera, last.tool, last.cancel) == (camera, tool, False):
            last.samples.append(sample)
        else:
            outbox.append(Pen(SOURCE, camera, [sample], tool))

    def _update_paint(self) -> None:
        if self.brush and self.ink and self._paint_is_stale:
            self._paint_is_stale, session = False, self._session
            if self.brush == "remove":
                self.rubbed = brushes.rubbed_agents(session, self.ink.pixels(session.rig.camera))
            else:
                self.painted = brushes.painted_cells(session, self.brush, self.ink.ground())

    def _finish_painting(self, brush: Brush) -> None:
        session = self._session
        if not len(self.rubbed if brush == "remove" else self.painted):
            session.notices.say(NOTHING_PAINTED[brush], session.now)
        elif brush == "remove":
            session.replica.submit(Remove(self.rubbed))
        else:
            session.replica.submit(brushes.paint_command(session, brush, self.painted))

    def _steer_by_minimap(self, sample: PenSample) -> None:
        box, rig = self.layout.minimap, self._session.rig
        x, y = (sample.x - box.left) / box.width, (sample.y - box.top) / box.height
        rig.look_at(x * rig.terrain.width - 0.5, y * rig.terrain.height - 0.5)
