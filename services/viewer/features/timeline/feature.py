"""The time line's buttons, and what the pen does on its panel."""

from collections.abc import Callable, Sequence
from dataclasses import replace as replace_action
from functools import partial

import numpy as np
import pygame
from msgspec.structs import replace

from sketchpath.protocol import commands
from sketchpath.protocol._cameras import CameraKey
from sketchpath.protocol.messages import Entry, Message, PenSample, Taken
from sketchpath.protocol.scene import Step
from sketchpath.protocol.values import TICKS_PER_SECOND, Mark
from sketchpath.services.common.art import palette
from sketchpath.services.common.script.playing import ticks_of
from sketchpath.services.common.shots.edits import agents_of
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.common.tools.buttons import SPEEDS, STEP_TICKS, after
from sketchpath.services.common.tools.icons import CROSS, ICONS, arc, line, mirrored
from sketchpath.services.common.tools.rows import Groups
from sketchpath.services.viewer.features.feature import Feature, Grip
from sketchpath.services.viewer.features.timeline import panel
from sketchpath.services.viewer.features.timeline.cameras import CameraControls
from sketchpath.services.viewer.features.timeline.editor import ShotEditor
from sketchpath.services.viewer.features.timeline.grips import Drag, Scrub
from sketchpath.services.viewer.features.timeline.history import KeptHistory
from sketchpath.services.viewer.features.timeline.panel import Bar, Geometry
from sketchpath.services.viewer.features.timing.orders import retimed, timing_of_step
from sketchpath.services.viewer.input.actions import ACTIONS, UiAction
from sketchpath.services.viewer.render.polylines import on_ground
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.ui.layers import Layer, Sprite, polyline
from sketchpath.services.viewer.ui.scrubber import is_replay
from sketchpath.services.viewer.ui.toolbar import ToolbarLayout
from sketchpath.services.viewer.ui.widgets import Label

ROW: Groups = (
    ("restart", "step", "speed"),
    ("start here", "end here"),
    ("redraw", "delete order"),
    ("camera", "new camera", "camera key", "camera follows", "camera name", "delete camera"),
)
BARS = [line(3, 6, 14, 6), line(8, 12, 21, 12), line(5, 18, 16, 18)]
CAMERA = [line(2, 7, 15, 7, 15, 18, 2, 18, 2, 7), line(15, 11, 22, 7, 22, 18, 15, 14)]
PLUS = [line(8.5, 10, 8.5, 15), line(6, 12.5, 11, 12.5)]
BRACKET = [line(12, 4, 6, 4, 6, 20, 12, 20), line(11, 12, 20, 12)]
NAME = [line(5, 20, 12, 4, 19, 20), line(8, 14, 16, 14)]


class TimelineFeature(Feature):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.cameras = CameraControls(session)
        self._revision, self._is_closing = 0, False
        self._kept: KeptHistory | None = None
        self._undoes_when_open = False
        self._drag: Drag | None = None
        self._bars: tuple[object, object, list[Bar]] = None, None, []

    @property
    def editor(self) -> ShotEditor | None:
        """Once there is a take."""
        editor = self.session.editor
        return editor if editor and editor.is_open else None

    @property
    def bars(self) -> list[Bar]:
        if (editor := self.editor) is None:
            return []
        script, is_taken = editor.shot.script, editor.taking_seconds is None
        if self._bars[0] is not script or self._bars[1] != is_taken:
            self._bars = script, is_taken, panel.bars_of(editor, self._bars[2])
        return self._bars[2]

    def geometry(self, layout: ToolbarLayout) -> Geometry:
        assert self.editor is not None
        return self._drag.at if self._drag else Geometry.of(layout, self.editor, self.bars)

    def actions(self) -> dict[str, UiAction]:
        cameras = self.cameras

        def of_shot(
            label: str,
            tip: str,
            run: Callable[[ShotEditor], object],
            icon: Sequence[list[tuple[float, float]]],
            possible: Callable[[ShotEditor], object] = lambda _: True,
            on: Callable[[ShotEditor], object] = lambda _: False,
        ) -> UiAction:
            is_possible = self._asking(possible, lambda _: False)
            return UiAction(
                label,
                tip,
                self._asking(lambda e: possible(e) and run(e), lambda _: None),
                is_on=self._asking(on, lambda _: False),
                is_possible=is_possible,
                icon=icon,
            )

        def has_camera(_: object) -> object:
            return cameras.chosen

        # fmt: off
        return self._clock_actions() | {
            "timeline": UiAction("Timeline", "Scrub and revise the shot, and set its cameras",
                                 self._switch, "g", lambda s: s.editor, _can_open, icon=BARS),
            "start here": of_shot("Start", "Exports begin at this time; press again to undo that",
                                  ShotEditor.switch_start, BRACKET, on=lambda e: e.from_seconds),
            "end here": of_shot("End", "Exports end at this time; press again to undo that",
                                ShotEditor.switch_end, mirrored(BRACKET),
                                on=lambda e: e.until_seconds),
            "redraw": of_shot("Redraw", "Draw the chosen order again", self._redraw, ICONS["path"],
                              lambda e: e.chosen and e.chosen.orders, lambda e: e.redrawn),
            "delete order": of_shot("Delete", "Take the chosen bar out of the shot",
                                    ShotEditor.delete_chosen, CROSS, lambda e: e.chosen),
            "camera": UiAction("Camera", "Look through the next camera, and film with it",
                               lambda _: cameras.choose_next(), "j", has_camera,
                               lambda s: s.cameras,
                               lambda s: s.camera[:9] if cameras.chosen else "free"),
            "new camera": of_shot("New", "A new camera, with this view as its key at this time",
                                  cameras.add, CAMERA + PLUS),
            "camera key": of_shot("Key", "At this time the camera has this view", cameras.set_key,
                                  [line(12, 4, 20, 12, 12, 20, 4, 12, 12, 4)], on=cameras.key_here),
            "camera follows": of_shot("Follow", "The camera keeps the selection in its middle",
                                      cameras.switch_following, [arc(12, 12, 9), arc(12, 12, 2)],
                                      on=lambda _: cameras.chosen and cameras.chosen.follow),
            "camera name": of_shot("Name", "Type another name for the camera",
                                   cameras.begin_naming, NAME, has_camera,
                                   lambda _: cameras.naming),
            "delete camera": of_shot("Drop", "Delete the key at this time, or with none the camera",
                                     cameras.delete, [*CAMERA, line(3, 22, 20, 3)], has_camera),
        }
        # fmt: on

    def _clock_actions(self) -> dict[str, UiAction]:
        """With the time line open, these move the playhead and take back changes to the shot."""

        def taken_over(name: str, **fields: Callable[[ShotEditor], object]) -> UiAction:
            live = ACTIONS[name]
            own = {key: self._asking(ask, getattr(live, key)) for key, ask in fields.items()}
            return replace_action(live, **own)  # type: ignore[arg-type]

        return {
            "pause": taken_over(
                "pause",
                run=lambda e: e.hold() if e.is_playing else e.play(),
                is_on=lambda e: not e.is_playing,
            ),
            "step": taken_over("step", run=lambda e: e.seek(e.ticks + STEP_TICKS)),
            "speed": taken_over(
                "speed",
                run=lambda e: setattr(e, "speed", after(SPEEDS, e.speed)),
                value=lambda e: f"{e.speed:g}x",
            ),
            "restart": taken_over("restart", run=lambda e: setattr(e, "ticks", 0.0)),
            "undo": replace_action(
                ACTIONS["undo"],
                run=self._asking(ShotEditor.undo, self._undo_in_live_play),
                is_possible=self._asking(
                    lambda e: e.undoable or e.earlier_work,
                    lambda s: self._was_revised_last or ACTIONS["undo"].is_possible(s),
                ),
            ),
            "redo": taken_over("redo", run=ShotEditor.redo, is_possible=lambda e: e.redoable),
        }

    @property
    def _was_revised_last(self) -> bool:
        return self._kept is not None and self._kept.is_latest

    def _undo_in_live_play(self, session: Session) -> None:
        if not self._was_revised_last:
            ACTIONS["undo"].run(session)
            return
        if session.editor is None:
            self._switch(session)
        self._undoes_when_open = session.editor is not None

    def _asking(
        self, of_editor: Callable[[ShotEditor], object], otherwise: Callable[[Session], object]
    ) -> Callable[[Session], object]:
        return lambda session: of_editor(self.editor) if self.editor else otherwise(session)

    def row(self) -> Groups:
        return ROW if self.editor else ()

    def hint(self) -> str | None:
        if (editor := self.session.editor) is None:
            return None
        if naming := self.cameras.naming:
            return f"Type the camera's name, then press Enter:  {naming.text}_"
        if not editor.is_open:
            return f"Playing the shot for the time line: {editor.taking_seconds or 0:.0f} s"
        return "Draw the order again" if editor.redrawn else None

    def key(self, name: str, event: pygame.Event) -> bool:
        return bool(self.editor and self.cameras.type_name(self.editor, event))

    def escape(self) -> bool:
        was_busy = bool(self.cameras.naming or (self.editor and self.editor.redrawn))
        self.cameras.naming = None
        if self.editor:
            self.editor.redrawn = None
        return was_busy

    def covers(self, layout: ToolbarLayout, x: float, y: float) -> bool:
        return bool(self.editor) and self.geometry(layout).box.holds(x, y)

    def press(self, sample: PenSample, layout: ToolbarLayout) -> Grip | None:
        if (editor := self.editor) is None:
            return None
        if not self.covers(layout, sample.x, sample.y):
            editor.hold()
            return None
        self._drag = self._drag_at(editor, self.geometry(layout), sample)
        return self._drag or Scrub(editor, self.geometry(layout))

    def _drag_at(self, editor: ShotEditor, at: Geometry, sample: PenSample) -> Drag | None:
        track, x, y = self.cameras.chosen, sample.x, sample.y
        keys = track.keys if track and abs(y - at.keys_y) <= panel.KEYS / 2 * at.scale else []
        if key := next((key for key in keys if at.is_near(key.t, x)), None):
            return Drag(key, key.t, sample, at, partial(self._put_key, editor, key))
        for bar in self.bars:
            marks = bar.step.orders[0].marks if bar.step.orders else ()
            for mark in marks if abs(y - at.y_of(bar)) <= at.lane_pixels / 2 else ():
                if at.is_near(mark.t, x):
                    return Drag(mark, mark.t, sample, at, partial(self._put_mark, bar.step, mark))
        if step := next((bar.step for bar in reversed(self.bars) if at.is_on(bar, x, y)), None):
            return Drag(step, step.t, sample, at, partial(self._put, editor, step))
        return None

    def _put_key(self, editor: ShotEditor, key: CameraKey, moved: float | None) -> None:
        editor.seek(ticks_of(key.t if moved is None else moved))
        if moved is not None:
            self.cameras.move_key(editor, key, moved)

    def _put_mark(self, step: Step, mark: Mark, moved: float | None) -> None:
        if self.editor and moved is not None:
            timing = timing_of_step(step)
            marks = tuple(replace(m, t=moved) if m is mark else m for m in timing.marks)
            self.editor.change_step(step, step := retimed(step, timing._replace(marks=marks)))
        if self.editor:
            self._put(self.editor, step, None)

    def _put(self, editor: ShotEditor, step: Step, moved: float | None) -> None:
        editor.chosen = step
        if moved is not None and moved != step.t:
            editor.change_step(step, replace(step, t=moved))
        if agents := agents_of(step) or [agent.id for agent in step.spawn or []]:
            self.session.submit(commands.Select(agents))

    def _redraw(self, editor: ShotEditor) -> None:
        if editor.redrawn or editor.chosen is None:
            editor.redrawn = None
            return
        step = editor.chosen
        editor.seek(ticks_of(step.t))
        self.session.submit(commands.Select(agents_of(step)))
        settings = self.session.settings
        editor.redrawn, settings.staging, settings.brush = step, step.staging, None

    def _switch(self, session: Session) -> None:
        if session.editor:
            self._is_closing = True
        elif _can_open(session):
            session.editor = ShotEditor(session, self._revision + 1)
            session.settings.drawers.clear()
            if self._kept:
                self._kept.give_to(session.editor)

    def _close(self) -> None:
        if editor := self.session.editor:
            self._revision, self.session.editor = editor.revision, None
            self.cameras.naming = self._drag = None
            if editor.is_open:
                self._kept = KeptHistory(editor)
        self._is_closing = self._undoes_when_open = False

    def hear(self, message: Message, entries: Sequence[Entry]) -> None:
        if (editor := self.session.editor) is None:
            if self._kept:
                self._kept.hear(entries, self.session.state.terrain)
            return
        editor.hear(entries)
        if isinstance(message, Taken) and message.receiver == self.session.replica.name:
            editor.hear_take(message)
        given = (entry.submit.command for entry in entries if entry.submit)
        if editor.is_open and any(isinstance(c, commands.Pace) and not c.paused for c in given):
            self._close()  # someone else has started the clock

    def poll(self) -> None:
        if self._drag and self._drag.is_over:
            self._drag = None
        if editor := self.session.editor:
            if editor.is_open:
                if self._undoes_when_open:
                    editor.undo()
                self._kept, self._undoes_when_open = None, False
            editor.poll()
            if editor.is_behind and not (editor.is_playing or self.session.is_pen_busy):
                editor.hold()
            if editor.failure:
                words, editor.failure = f"The shot was not played: {editor.failure}", ""
                self.session.notices.say(words, self.session.now)
                self._is_closing |= not editor.is_open
            if self._is_closing and (editor.taking_seconds is None or not editor.is_open):
                editor.hold()  # live play goes on from here
                self._close()

    def begin_frame(self) -> None:
        self.cameras.look()

    def is_lively(self) -> bool:
        editor = self.session.editor
        if editor is None:
            return bool(self.cameras.chosen) and not self.session.controls.paused
        return editor.is_playing

    def layers(self, layout: ToolbarLayout) -> list[Layer]:
        if (editor := self.editor) is None:
            return []
        at, drag = self.geometry(layout), self._drag
        layers = self._chosen_route(editor, at.scale) + panel.ruler_layers(at)
        layers += panel.range_layers(at, editor.from_seconds, editor.until_seconds)

        def shown(held: object, seconds: float) -> float:
            return drag.moved if drag and drag.held is held and drag.moved is not None else seconds

        for bar in self.bars:
            is_chosen = bar.step is (drag.held if drag else editor.chosen)
            if (seconds := shown(bar.step, bar.step.t)) != bar.step.t:
                bar = bar._replace(step=replace(bar.step, t=seconds))
            layers += panel.bar_layers(at, bar, is_chosen)
            if bar.step.orders and (marks := bar.step.orders[0].marks):
                times = [shown(mark, mark.t) for mark in marks]
                layers += panel.dot_layers(at, times, at.y_of(bar), palette.SELECTED)
        if track := self.cameras.chosen:
            times = [shown(key, key.t) for key in track.keys]
            layers += panel.dot_layers(at, times, at.keys_y, palette.AREA)
        if drag and drag.moved is not None:
            time = Label(f"{drag.moved:g} s", 13, palette.SELECTED, palette.PANEL)
            layers.append(Sprite(time, at.x_of(drag.moved), at.box.top - 4, at.scale, (0.5, 1)))
        if editor.taking_seconds is not None:
            busy = Label(f"Playing it again: {editor.taking_seconds:.0f} s", 12)
            layers.append(Sprite(busy, at.box.left, at.box.top - 4, at.scale, (0, 1)))
        return layers + panel.playhead_layers(at, editor.ticks / TICKS_PER_SECOND)

    def _chosen_route(self, editor: ShotEditor, scale: float) -> list[Layer]:
        """Also before and after its time, when it has no ribbon."""
        rig, orders = self.session.rig, editor.chosen.orders if editor.chosen else []
        ways = (on_ground(rig.terrain, np.array(order.path)) for order in orders if order.path)
        return [
            polyline(to_pixels(rig.camera, w), 1.2 * scale, palette.SELECTED, 0.8) for w in ways
        ]


def _can_open(session: Session) -> bool:
    clock = session.replica.clock
    return clock is not None and not (clock.stepped or is_replay(session))
