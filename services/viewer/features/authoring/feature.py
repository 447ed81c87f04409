"""Teaching behaviours in the window: dragging animations, drawing on icons, and the buttons."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol.behaviours import Animation
from sketchpath.protocol.messages import Pen, PenSample
from sketchpath.protocol.values import Tool
from sketchpath.services.common.art import palette
from sketchpath.services.common.documents.minds import behaviours_of
from sketchpath.services.common.documents.sentence import Sentence, sentence_in
from sketchpath.services.common.tools.rows import MODE_ROWS, Groups
from sketchpath.services.viewer.features.authoring import exchange, guidance
from sketchpath.services.viewer.features.authoring.panels import (
    GAP,
    ListRow,
    PaletteTile,
    page_of,
    rows_in,
    tiles_in,
)
from sketchpath.services.viewer.features.feature import Feature, Grip
from sketchpath.services.viewer.input.actions import UiAction, action_of
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.ui import scrubber
from sketchpath.services.viewer.ui.layers import Layer, Sprite, outlined
from sketchpath.services.viewer.ui.toolbar import Box, ToolbarLayout

SOURCE = "window.panels"
INK_PIXELS = 1.9
HOW_TO_IMPORT = "Drop behaviour files, tagged text or XML, on this window"


class TargetTrail(Grip):
    """A stroke that begins on a panel. What it means is known only when it ends."""

    def __init__(self, ended: Callable[[list[PenSample]], None]) -> None:
        self.samples: list[PenSample] = []
        self._ended = ended

    def move(self, sample: PenSample) -> None:
        self.samples.append(sample)

    def release(self, sample: PenSample) -> None:
        samples, self.samples = [*self.samples, replace(sample, contact=True)], []
        self._ended(samples)

    def cancel(self) -> None:
        self.samples = []


class AuthoringFeature(Feature):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._page = 0
        self._listed = {each.name for each in behaviours_of(session.state)}
        self._dropped: list[Path] = []
        self._trail = TargetTrail(lambda samples: None)
        self._dragged: Animation | None = None
        self._armed: Animation | None = None  # tapped, not dragged: the next tap drops it

    def actions(self) -> dict[str, UiAction]:
        take_in = UiAction(
            "Import",
            HOW_TO_IMPORT,
            lambda session: session.notices.say(HOW_TO_IMPORT, session.now),
            icon=[[(4, 6), (10, 6), (12, 9), (20, 9), (20, 19), (4, 19), (4, 6)]],
        )
        exports = {"to text": _export(".txt", "tagged text"), "to xml": _export(".xml", "XML")}
        return {
            "cancel": action_of("cancel", lambda _: self._cancel()),
            "destroy": action_of("destroy", lambda _: self._say(Tool("behaviour", destroy=True))),
            **exports,
            "import": take_in,
        }

    def row(self) -> Groups:
        is_pending = self._sentence.is_begun and not scrubber.is_replay(self.session)
        return MODE_ROWS["behaviour"] if self._is_teaching else (("cancel",),) * is_pending

    def hint(self) -> str | None:
        is_armed = self._armed and self._is_teaching and not self.session.settings.brush
        return f"Tap where to drop {self._armed}" if is_armed else None

    def drop_file(self, path: Path) -> bool:
        if not scrubber.is_replay(self.session):
            self._dropped.append(path)
        return True

    def poll(self) -> None:
        """Files come one by one, and each import must build on the one before."""
        session = self.session
        if self._dropped and not session.replica.is_submitting:
            (store, words), self._dropped = exchange.take_in(session.state, self._dropped), []
            session.notices.say(words, session.now)
            if store:
                session.replica.submit(store)

    def layers(self, layout: ToolbarLayout) -> list[Layer]:
        if not self._is_teaching:
            return []
        scale, samples = layout.scale, self._trail.samples
        layers: list[Layer] = [
            Sprite(PaletteTile(each, each == self._armed, box.width / scale - GAP), *box[:2], scale)
            for each, box in tiles_in(layout).items()
        ]
        layers += [Sprite(row, box.left, box.top, scale) for row, box in self._rows(layout)]
        layers += guidance.layers_for(self.session.state, layout)
        if samples and self._dragged:
            ghost = PaletteTile(self._dragged, is_lit=True)
            return [*layers, Sprite(ghost, samples[-1].x, samples[-1].y, scale, (0.0, 1.0))]
        inks = [[(each.x, each.y) for each in samples]] if samples else []
        if (loose := self._sentence.loose) and loose.icon and loose.is_fresh(self.session.ticks):
            inks += loose.screen
        lines = (outlined(np.array(ink), INK_PIXELS * scale, palette.TROUBLE) for ink in inks)
        return [*layers, *(layer for line in lines for layer in line)]

    def covers(self, layout: ToolbarLayout, x: float, y: float) -> bool:
        if not self._is_teaching:
            return False
        boxes = [*tiles_in(layout).values(), *(box for _, box in self._rows(layout))]
        return any(box.holds(x, y) for box in boxes)

    def press(self, sample: PenSample, layout: ToolbarLayout) -> Tool | Grip | None:
        armed, self._armed = self._armed, None
        if not self.covers(layout, sample.x, sample.y):
            is_drop = armed and self._is_teaching
            return replace(self.session.tool, animation=armed) if is_drop else None
        tiles = (each for each, box in tiles_in(layout).items() if box.holds(sample.x, sample.y))
        self._dragged = next(tiles, None)
        if self._dragged:
            self._trail = TargetTrail(lambda samples: self._drop(samples[-1], layout, armed))
        else:
            self._trail = TargetTrail(lambda samples: self._draw_on_list(samples, layout))
        return self._trail

    def escape(self) -> bool:
        armed, self._armed = self._armed, None
        return armed is not None

    def _drop(self, sample: PenSample, layout: ToolbarLayout, was_armed: Animation | None) -> None:
        assert self._dragged is not None
        if tiles_in(layout)[self._dragged].holds(sample.x, sample.y):
            self._armed = None if was_armed == self._dragged else self._dragged
        elif not (self.covers(layout, sample.x, sample.y) or layout.covers(sample.x, sample.y)):
            self._send([sample], Tool("behaviour", animation=self._dragged))

    def _draw_on_list(self, samples: list[PenSample], layout: ToolbarLayout) -> None:
        """An X may be larger than its row, so the row is the one at the stroke's middle."""
        middle = (min(each.y for each in samples) + max(each.y for each in samples)) / 2
        if rows := self._rows(layout):
            row, _ = min(rows, key=lambda each: abs(each[1].centre[1] - middle))
            if row.icon:
                self._send(samples, Tool("behaviour", icon=row.name))
            else:
                self._page += 1

    def _cancel(self) -> None:
        if self.row():  # its key works at any time
            self._say(Tool("behaviour", cancel=True))

    def _say(self, tool: Tool) -> None:
        """What a button adds to the sentence."""
        session, self._armed = self.session, None
        # An icon that is half drawn would otherwise arrive after it.
        session.outbox.append(Pen("window", session.rig.camera, [], cancel=True))
        self._send([PenSample(0, 0, session.now, contact=True)], tool)

    def _send(self, samples: list[PenSample], tool: Tool) -> None:
        whole = [*samples, replace(samples[-1], contact=False)]
        self.session.outbox.append(Pen(SOURCE, self.session.rig.camera, whole, tool))

    def _rows(self, layout: ToolbarLayout) -> list[tuple[ListRow, Box]]:
        """The list turns to the page of a behaviour that is new in it."""
        behaviours = behaviours_of(self.session.state)
        if new := [each.name for each in behaviours if each.name not in self._listed]:
            self._page = page_of(layout, behaviours, new[-1])
        self._listed = {each.name for each in behaviours}
        return rows_in(layout, behaviours, self._page, self._sentence.editing)

    @property
    def _sentence(self) -> Sentence:
        return sentence_in(self.session.state.documents)

    @property
    def _is_teaching(self) -> bool:
        return self.session.settings.mode == "behaviour" and not scrubber.is_replay(self.session)


def _export(suffix: str, form: str) -> UiAction:
    return UiAction(
        "Export",
        f"Write each behaviour to a file of {form}",
        lambda session: session.notices.say(exchange.export(session.state, suffix), session.now),
        is_possible=lambda session: bool(behaviours_of(session.state)),
        value=lambda session: suffix[1:].upper(),
    )
