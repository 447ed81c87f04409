"""The Staging row. It shows the selection's order and changes it; with none, the next order."""

from collections.abc import Callable
from dataclasses import replace as replace_action
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol.limits import MAX_MARKS, MIN_SPEED
from sketchpath.protocol.messages import PenSample
from sketchpath.protocol.values import TICKS_PER_SECOND, Mark, Tool
from sketchpath.services.common.art import palette
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.common.strokes.continuity import arc_lengths
from sketchpath.services.common.tools.buttons import BUTTONS, Dials, Switches, after
from sketchpath.services.common.tools.icons import arc, line
from sketchpath.services.viewer.features.feature import Feature, Grip
from sketchpath.services.viewer.features.timing import arrivals
from sketchpath.services.viewer.features.timing.orders import Timing, retime, timing_of
from sketchpath.services.viewer.input.actions import ACTIONS, UiAction
from sketchpath.services.viewer.render.polylines import on_ground, resampled
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.ui.layers import Layer, outlined, pinned
from sketchpath.services.viewer.ui.toolbar import ToolbarLayout
from sketchpath.services.viewer.ui.widgets import Label

TAP_PIXELS, PIXELS_A_NOTCH, REACH_PIXELS = 4.0, 4.0, 22.0
RELABEL_SECONDS = 0.25
PIN = [arc(12, 8, 5), line(12, 13, 12, 22)]
SLIDES = "; drag sideways for any value"
NO_ROUTE = np.zeros((0, 2))


class Dial(NamedTuple):
    read: Callable[[Timing], float]
    write: Callable[[Timing, float], Timing]
    tapped: Callable[[float], float]
    notch: float
    most: float


class Slide(Grip):
    """A drag across a button sets its value, and a tap takes the next usual one."""

    def __init__(self, dial: Dial, value: float, done: Callable[[float], object]) -> None:
        self.dial, self.value, self._first, self._done = dial, value, value, done
        self._x: float | None = None
        self._has_moved = self.is_over = False

    def move(self, sample: PenSample) -> None:
        self._x = sample.x if self._x is None else self._x
        self._has_moved |= abs(sample.x - self._x) > TAP_PIXELS
        if self._has_moved:
            value = self._first + round((sample.x - self._x) / PIXELS_A_NOTCH) * self.dial.notch
            self.value = round(min(max(value, 0), self.dial.most), 2)

    def release(self, sample: PenSample) -> None:
        self.is_over = True
        self._done(self.value if self._has_moved else self.dial.tapped(self.value))

    def cancel(self) -> None:
        self.is_over = True


class TimingFeature(Feature):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._slide: Slide | None = None
        self._is_pinning = False
        self._mark = -1  # the number of the one that was pinned last
        self._labels: tuple[float, list[arrivals.Labelled]] = -np.inf, []

    @property
    def _timing(self) -> Timing:
        return timing_of(self.session) or Timing(
            self.session.settings.staging, None, (), NO_ROUTE, 0
        )

    def actions(self) -> dict[str, UiAction]:
        own = {name: self._staging_action(name) for name in ("delay", "stagger", "vary")}
        own |= {name: self._staging_action(name) for name in ("together", "spread", "patrol")}
        pace = Dial(
            lambda timing: timing.speed or self._top_speed(),
            lambda timing, speed: timing._replace(
                speed=max(speed, MIN_SPEED) if speed < self._top_speed() else None
            ),
            lambda speed: speed - 0.5 if speed > 0.5 else self._top_speed(),
            0.05,
            np.inf,
        )
        time = Dial(self._mark_seconds, self._with_mark_at, lambda t: t // 1 + 1, 0.1, 86_400)
        # fmt: off
        return own | {
            "pace": self._dialling(pace, "{:g}", UiAction(
                "Pace", "The order's speed, in cells a second", _nothing,
                is_on=lambda _: self._timing.speed, is_possible=timing_of)),
            "pin": UiAction("Pin", "Pin a point of the route to a second", self._switch_pinning,
                            is_on=lambda _: self._is_pinning,
                            is_possible=lambda _: len(self._timing.route) > 1, icon=PIN),
            "pin time": self._dialling(time, "{:g} s", UiAction(
                "Pin at", "When the first of them passes the latest pin", _nothing,
                is_possible=lambda _: self._timing.marks)),
        }
        # fmt: on

    def _staging_action(self, name: str) -> UiAction:
        does = BUTTONS[name].does
        assert isinstance(does, Dials | Switches)
        field = does.field.removeprefix("staging.")

        def read(timing: Timing) -> float:
            return float(getattr(timing.staging, field))

        def write(timing: Timing, value: float) -> Timing:
            return timing._replace(staging=replace(timing.staging, **{field: value}))

        action = replace_action(ACTIONS[name], is_on=lambda _: read(self._timing))
        if isinstance(does, Switches):
            return replace_action(action, run=lambda _: self._set(write, not read(self._timing)))
        notch, most = (0.01, 0.9) if name == "vary" else (0.1, 86_400)
        dial = Dial(read, write, lambda value: after(does.choices, value), notch, most)
        return self._dialling(dial, does.form, action)

    def _dialling(self, dial: Dial, form: str, action: UiAction) -> UiAction:
        def face(_: Session) -> str:
            is_sliding = self._slide and self._slide.dial is dial
            value = self._slide.value if self._slide and is_sliding else dial.read(self._timing)
            return form.format(min(value, self._top_speed()) if dial.most == np.inf else value)

        def grip(_: Session) -> Grip:
            self._slide = Slide(dial, dial.read(self._timing), lambda v: self._set(dial.write, v))
            return self._slide

        return replace_action(action, tip=action.tip + SLIDES, run=grip, value=face)

    def _set(self, write: Callable[[Timing, float], Timing], value: float) -> None:
        timing = write(self._timing, value)
        if not (self.session.editor and timing_of(self.session)):
            self.session.settings.staging = timing.staging
        retime(self.session, timing)

    def _top_speed(self) -> float:
        state = self.session.state
        numbers = np.unique(state.agents["kind"][state.slots(state.selection)]).tolist()
        speeds = [kind.speed for kind in state.kinds.values()]
        return float(max(speeds[number] for number in numbers or [0]))

    def _mark_seconds(self, timing: Timing) -> float:
        return timing.marks[min(self._mark, len(timing.marks) - 1)].t if timing.marks else 0.0

    def _with_mark_at(self, timing: Timing, seconds: float) -> Timing:
        marks, number = list(timing.marks), min(self._mark, len(timing.marks) - 1)
        if marks:
            marks[number] = replace(marks[number], t=seconds)
        return timing._replace(marks=tuple(marks))

    def _switch_pinning(self, session: Session) -> None:
        self._is_pinning = not self._is_pinning

    def hint(self) -> str | None:
        return (
            "Tap the route where they are to be at a set time; tap a pin to lift it"
            if self._is_pinning
            else None
        )

    def escape(self) -> bool:
        was_pinning, self._is_pinning = self._is_pinning, False
        return was_pinning

    def poll(self) -> None:
        if self._slide and self._slide.is_over:
            self._slide = None

    def press(self, sample: PenSample, layout: ToolbarLayout) -> Tool | Grip | None:
        session = self.session
        if not self._is_pinning:
            if "staging" in session.settings.drawers:  # what is drawn gets what the row shows
                session.settings.staging = self._timing.staging
            return None
        timing, self._is_pinning = self._timing, False
        lifted = self._nearest(np.array([mark.at for mark in timing.marks]), sample, layout.scale)
        points = resampled(timing.route, 0.25, most=4000) if len(timing.route) > 1 else NO_ROUTE
        if lifted is not None:
            retime(
                session, timing._replace(marks=timing.marks[:lifted] + timing.marks[lifted + 1 :])
            )
        elif (number := self._nearest(points, sample, layout.scale)) is None:
            session.notices.say("That is not on the selection's route", session.now)
        elif len(timing.marks) < MAX_MARKS:
            x, y = points[number].round(2).tolist()
            mark, self._mark = Mark((x, y), self._seconds_at(timing, points[: number + 1])), -1
            retime(session, timing._replace(marks=(*timing.marks, mark)))
        return Grip()

    def _seconds_at(self, timing: Timing, way: np.ndarray) -> float:
        """On the time line the playhead's, once the order has begun; else an easy walk's."""
        session = self.session
        if session.editor and session.editor.seconds > timing.began_seconds:
            return session.editor.seconds
        walk = arc_lengths(way)[-1] / (timing.speed or self._top_speed())
        easy = timing.began_seconds + timing.staging.delay + 1.25 * walk
        return float(np.ceil(max(easy, session.ticks / TICKS_PER_SECOND + 1)))

    def _nearest(self, points: np.ndarray, sample: PenSample, scale: float) -> int | None:
        rig = self.session.rig
        if not len(points):
            return None
        pixels = to_pixels(rig.camera, on_ground(rig.terrain, points))
        distances = np.nan_to_num(np.hypot(*(pixels - (sample.x, sample.y)).T), nan=np.inf)
        return int(distances.argmin()) if distances.min() <= REACH_PIXELS * scale else None

    def layers(self, layout: ToolbarLayout) -> list[Layer]:
        session, rig, layers = self.session, self.session.rig, list[Layer]()
        if session.now - self._labels[0] >= RELABEL_SECONDS:
            editor = session.editor
            found = (
                arrivals.labels_of_shot(editor)
                if editor
                else arrivals.labels_of_state(session.state)
            )
            self._labels = session.now, found
        for point, words, is_mark in [] if rig.chase else self._labels[1]:
            place = on_ground(rig.terrain, np.array([point]))
            label = (
                Label(words, 12, palette.SELECTED, palette.PANEL) if is_mark else Label(words, 12)
            )
            if is_mark:
                layers += outlined(to_pixels(rig.camera, place), 4 * layout.scale, palette.SELECTED)
            layers += pinned(
                label, rig.camera, place[0], layout.scale, (0.5, 1.4 if is_mark else -0.7)
            )
        return layers


def _nothing(session: Session) -> None:
    """In place of what `_dialling` makes a button do."""
