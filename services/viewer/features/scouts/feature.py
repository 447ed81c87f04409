"""The scouts' row of the toolbar, what it switches, and which panel is shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sketchpath.protocol.arrays import pack_floats
from sketchpath.protocol.messages import Drawing, Entry, Message, Summon
from sketchpath.protocol.stored import OWNER
from sketchpath.protocol.values import Tool
from sketchpath.services.common.documents.scouting import NODE
from sketchpath.services.common.people import WINDOW
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.common.tools.buttons import has_waypoints
from sketchpath.services.common.tools.icons import EARLIER, SQUARE, Line, arc, line, mirrored
from sketchpath.services.common.tools.rows import MODE_ROWS, Groups
from sketchpath.services.viewer.features.feature import Feature
from sketchpath.services.viewer.features.scouts import panels
from sketchpath.services.viewer.features.scouts.pictures import PANEL_WIDTH, HopTable
from sketchpath.services.viewer.features.scouts.reading import (
    Replay,
    ScoutReader,
    analyst,
    places,
    selected_scouts,
    waypoint_users,
)
from sketchpath.services.viewer.input.actions import UiAction, action_of
from sketchpath.services.viewer.render.polylines import on_ground
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.ui.layers import Layer, Sprite
from sketchpath.services.viewer.ui.scrubber import is_replay
from sketchpath.services.viewer.ui.toolbar import Box, ToolbarLayout
from sketchpath.services.viewer.ui.widgets import Table

STEPS_PER_SECOND, LONGEST_PLAY_SECONDS = 4, 40
IN_SIGHT_SHARE = 0.75  # of the window, about its middle
RESEND_SECONDS = 0.5
CLOUD = [
    arc(8, 14, 4.5, 90, 270),
    arc(13, 10, 5, 185, 355),
    arc(17.5, 14.2, 4.3, -85, 90),
    line(8, 18.5, 17.5, 18.5),
]
TAG = [line(3, 6, 21, 6, 21, 15, 15, 15, 12, 19, 9, 15, 3, 15, 3, 6), line(7, 10.5, 17, 10.5)]
GRID = [SQUARE, line(12, 4, 12, 20), line(4, 12, 20, 12)]
BACK = [line(15, 5, 8, 12, 15, 19)]


@dataclass
class ShownScouts:
    """Screenshots and videos have these as they are here."""

    fog: bool = True
    names: bool = True
    workings: bool = True
    step: float | None = None  # of an A*; None for the whole of it

    def steps_of(self, replay: Replay) -> int:
        last = len(replay.closings)
        return last if self.step is None else min(int(self.step), last)


class ScoutsFeature(Feature):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.shown, self._reader, self._race = ShownScouts(), ScoutReader(), panels.Race()
        self._stepped: Replay | None = None  # the search that `shown.step` is of
        self._played_at: float | None = None  # while an A* plays: when it was last moved on
        self._asked: tuple[Drawing, float] | None = None  # for waypoints, and when to ask again
        self._panels: list[Box] = []

    @property
    def is_placing(self) -> bool:
        return self.session.settings.mode == "waypoints" and not self.session.settings.brush

    def actions(self) -> dict[str, UiAction]:
        def stepping(label: str, tip: str, run: Callable[[], None], **more: Any) -> UiAction:
            return UiAction(
                label, tip, lambda _: run(), is_possible=lambda _: self._replay(), **more
            )

        return {
            "fog": self._switch("fog", "Darken what the selected scouts have not seen", CLOUD, "j"),
            "names": self._switch("names", "Label each scout with its style", TAG),
            "workings": self._switch("workings", "Its memory grid, waypoints or A*", GRID),
            "search_play": stepping(
                "Play A*",
                "Play its search, or pause it",
                self._play,
                icon=mirrored(EARLIER),
                is_on=lambda _: self._played_at,
            ),
            "search_back": stepping(
                "Back", "The step before", lambda: self._step(-1), icon=BACK, key=","
            ),
            "search_next": stepping(
                "Next",
                "The next step, or the first",
                lambda: self._step(1),
                icon=mirrored(BACK),
                key=";",
            ),
            "points_auto": action_of("points_auto", lambda _: self._ask()),
            "points_clear": action_of("points_clear"),
        }

    def row(self) -> Groups:
        groups: list[tuple[str, ...]] = []
        if selected_scouts(self.session.state):
            groups.append(("fog", "names", "workings"))
        if self._replay():
            groups.append(("search_play", "search_back", "search_next"))
        if self.is_placing and not is_replay(self.session):
            groups += MODE_ROWS["waypoints"]
        return tuple(groups)

    def hear(self, message: Message, entries: Sequence[Entry]) -> None:
        self._race.hear(entries)

    def layers(self, layout: ToolbarLayout) -> list[Layer]:
        self._panels, box, scale = [], layout.right_panel, layout.scale
        if self.session.settings.mode == "behaviour":
            return []
        picture = self._panel()
        if picture is None:
            return []
        height = picture.height if isinstance(picture, HopTable) else 20 * len(picture.rows) + 16
        self._panels = [Box(box.left, box.top, PANEL_WIDTH * scale, height * scale)]
        return [Sprite(picture, box.left + box.width, box.top, scale, (1.0, 0.0))]

    def covers(self, layout: ToolbarLayout, x: float, y: float) -> bool:
        return any(box.holds(x, y) for box in self._panels)

    def poll(self) -> None:
        session, shown = self.session, self.shown
        replay = self._replay() if shown.step is not None else None
        if replay is not self._stepped:
            shown.step = self._played_at = self._stepped = None
        if replay and self._played_at is not None:
            last = len(replay.closings)
            rate = max(STEPS_PER_SECOND, last / LONGEST_PLAY_SECONDS)
            shown.step = (shown.step or 0) + (session.now - self._played_at) * rate
            self._played_at = session.now
            self._keep_in_sight(replay)
            if shown.step >= last:
                shown.step = self._played_at = None
        if self._asked and self._asked[1] <= session.now:
            drawing = self._asked[0]
            is_answered = session.state.applied.get(drawing.sender, 0) >= drawing.number
            self._asked = None if is_answered else (drawing, session.now + RESEND_SECONDS)
            session.outbox += [] if is_answered else [Summon(OWNER), drawing]

    def is_lively(self) -> bool:
        return self._played_at is not None

    def _switch(self, name: str, tip: str, icon: list[Line], key: str = "") -> UiAction:
        def is_on(_: Session) -> bool:
            return bool(getattr(self.shown, name))

        label = "Working" if name == "workings" else name.title()
        return UiAction(
            label, tip, lambda s: setattr(self.shown, name, not is_on(s)), key, is_on, icon=icon
        )

    def _replay(self) -> Replay | None:
        found = self._reader.replay(self.session.state) if self.shown.workings else None
        return found[1] if found else None

    def _play(self) -> None:
        self._played_at = self.session.now if self._played_at is None else None
        self.shown.step, self._stepped = self.shown.step or 1, self._replay()

    def _step(self, change: int) -> None:
        if replay := self._replay():
            steps = self.shown.steps_of(replay) + change
            self.shown.step, self._played_at = (steps - 1) % len(replay.closings) + 1, None
            self._stepped = replay
            self._keep_in_sight(replay)

    def _ask(self) -> None:
        """As a loop round the whole map does."""
        session, terrain = self.session, self.session.rig.terrain
        sender, size = f"{session.replica.name}.points", (terrain.width, terrain.height)
        angles = np.linspace(0, 2 * np.pi, 33)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        ground, screen = pack_floats((circle + 0.5) * size), pack_floats(100 * circle)
        number = session.state.applied.get(sender, 0) + 1
        drawing = Drawing(
            sender, number, sender, [ground], [screen], Tool("waypoints", person=WINDOW)
        )
        self._asked = drawing, session.now

    def _panel(self) -> Table | HopTable | None:
        state, reader = self.session.state, self._reader
        if self.is_placing:
            return panels.hop_table(state, reader) if has_waypoints(state) else None
        return (self._workings() if self.shown.workings else None) or self._race.standings(state)

    def _workings(self) -> Table | HopTable | None:
        state, reader = self.session.state, self._reader
        if analyst(state) is not None:
            return panels.GRID_KEY
        if found := reader.replay(state):
            return panels.search_step(state, reader, *found, self.shown.steps_of(found[1]))
        return panels.hop_table(state, reader) if waypoint_users(state) else None

    def _keep_in_sight(self, replay: Replay) -> None:
        """The figures can be read only from so near that most of a search is out of the window."""
        rig, row = self.session.rig, replay.closings[self.shown.steps_of(replay) - 1]
        place = places([replay.rows[row, NODE]], rig.terrain.width).astype(np.float64)
        half = np.array([rig.camera.width_pixels, rig.camera.height_pixels]) / 2
        pixel = to_pixels(rig.camera, on_ground(rig.terrain, place))[0]
        if not (np.abs(pixel - half) < IN_SIGHT_SHARE * half).all():
            rig.look_at(*place[0].tolist())
