"""The scouts' row of the toolbar, and the panels: the next-hop table, and the step of an A*."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from protocol.arrays import pack_floats
from protocol.commands import Store
from protocol.messages import Drawing, Summon
from protocol.stored import OWNER, documents_of
from protocol.values import Tool
from protocol.waypoints import Waypoints, name_of, read_waypoints
from services.common.scouting import BY_WAYPOINTS, IS_CLOSED, NODE, G, H, unsqueezed
from services.viewer.actions import Action
from services.viewer.feature import Feature
from services.viewer.icons import EARLIER, SQUARE, Line, arc, line, mirrored
from services.viewer.layers import Layer, Sprite
from services.viewer.scouts import marks
from services.viewer.scouts.pictures import PANEL_WIDTH, HopTable, in_cells
from services.viewer.scouts.reading import Reader, Replay, selected_scouts
from services.viewer.scrubber import is_replay
from services.viewer.session import Session
from services.viewer.toolbar import Box, Groups, Layout
from services.viewer.widgets import Table

STEPS_PER_SECOND, LONGEST_PLAY_SECONDS = 4, 40
MOST_TABLED, MOST_TABLED_WIDE = 14, 8  # the second where names have two letters
RESEND_SECONDS = 0.5
PLACING_HINT = "Tap to place or lift a waypoint. Draw from one to another for a one-way link"
CLOUD = [
    arc(8, 14, 4.5, 90, 270),
    arc(13, 10, 5, 185, 355),
    arc(17.5, 14.2, 4.3, -85, 90),
    line(8, 18.5, 17.5, 18.5),
]
TAG = [line(3, 6, 21, 6, 21, 15, 15, 15, 12, 19, 9, 15, 3, 15, 3, 6), line(7, 10.5, 17, 10.5)]
GRID = [SQUARE, line(12, 4, 12, 20), line(4, 12, 20, 12)]
NET = [arc(5, 18, 2), arc(12, 5, 2), arc(19, 16, 2), line(6, 16, 11, 7), line(13, 7, 18, 14)]
CROSS, BACK = [line(5, 5, 19, 19), line(19, 5, 5, 19)], [line(15, 5, 8, 12, 15, 19)]


@dataclass
class Shown:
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
        self.shown, self._reader = Shown(), Reader()
        self._played_at: float | None = None  # while an A* plays: when it was last moved on
        self._asked: tuple[Drawing, float] | None = None  # for waypoints, and when to ask again
        self._panels: list[Box] = []

    @property
    def is_placing(self) -> bool:
        return self.session.settings.mode == "waypoints" and not self.session.settings.brush

    def actions(self) -> dict[str, Action]:
        def stepping(label: str, tip: str, run: Callable[[], None], **more: Any) -> Action:
            return Action(label, tip, lambda _: run(), is_possible=lambda _: self._replay(), **more)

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
            "points_auto": Action(
                "Auto",
                "Place waypoints over the whole map",
                lambda _: self._ask(),
                is_possible=lambda _: not self._has_points(),
                icon=NET,
            ),
            "points_clear": Action(
                "Clear",
                "Lift all the waypoints",
                lambda s: s.replica.submit(Store(documents_of(None, Waypoints()))),
                is_possible=lambda _: self._has_points(),
                icon=CROSS,
            ),
        }

    def row(self) -> Groups:
        groups: list[tuple[str, ...]] = []
        if selected_scouts(self.session.state):
            groups.append(("fog", "names", "workings"))
        if self._replay():
            groups.append(("search_play", "search_back", "search_next"))
        if self.is_placing and not is_replay(self.session):
            groups.append(("points_auto", "points_clear"))
        return tuple(groups)

    def hint(self) -> str | None:
        return PLACING_HINT if self.is_placing else None

    def layers(self, layout: Layout) -> list[Layer]:
        self._panels, box, scale = [], layout.right_panel, layout.scale
        if self.session.settings.mode == "behaviour":
            return []
        picture = self._search_panel() or self._hop_table()
        if picture is None:
            return []
        height = picture.height if isinstance(picture, HopTable) else 20 * len(picture.rows) + 16
        self._panels = [Box(box.left, box.top, PANEL_WIDTH * scale, height * scale)]
        return [Sprite(picture, box.left + box.width, box.top, scale, (1.0, 0.0))]

    def covers(self, layout: Layout, x: float, y: float) -> bool:
        return any(box.holds(x, y) for box in self._panels)

    def poll(self) -> None:
        session, shown = self.session, self.shown
        if self._played_at is not None:
            last = len(replay.closings) if (replay := self._replay()) else 0
            rate = max(STEPS_PER_SECOND, last / LONGEST_PLAY_SECONDS)
            shown.step = (shown.step or 0) + (session.now - self._played_at) * rate
            self._played_at = session.now
            if shown.step >= last:
                shown.step = self._played_at = None
        if self._asked and self._asked[1] <= session.now:
            drawing = self._asked[0]
            is_answered = session.state.applied.get(drawing.sender, 0) >= drawing.number
            self._asked = None if is_answered else (drawing, session.now + RESEND_SECONDS)
            session.outbox += [] if is_answered else [Summon(OWNER), drawing]

    def is_lively(self) -> bool:
        return self._played_at is not None

    def _switch(self, name: str, tip: str, icon: list[Line], key: str = "") -> Action:
        def is_on(_: Session) -> bool:
            return bool(getattr(self.shown, name))

        label = "Working" if name == "workings" else name.title()
        return Action(
            label, tip, lambda s: setattr(self.shown, name, not is_on(s)), key, is_on, icon=icon
        )

    def _replay(self) -> Replay | None:
        found = self._reader.replay(self.session.state) if self.shown.workings else None
        return found[1] if found else None

    def _play(self) -> None:
        self._played_at = self.session.now if self._played_at is None else None
        self.shown.step = self.shown.step or 1

    def _step(self, change: int) -> None:
        if replay := self._replay():
            steps = self.shown.steps_of(replay) + change
            self.shown.step, self._played_at = (steps - 1) % len(replay.closings) + 1, None

    def _has_points(self) -> bool:
        placed = read_waypoints(self.session.state.documents)
        return bool(placed and placed.points)

    def _ask(self) -> None:
        """As a loop round the whole map does."""
        session, terrain = self.session, self.session.rig.terrain
        sender, size = f"{session.replica.name}.points", (terrain.width, terrain.height)
        angles = np.linspace(0, 2 * np.pi, 33)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        ground, screen = pack_floats((circle + 0.5) * size), pack_floats(100 * circle)
        number = session.state.applied.get(sender, 0) + 1
        drawing = Drawing(sender, number, sender, [ground], [screen], Tool("waypoints"))
        self._asked = drawing, session.now

    def _search_panel(self) -> Table | None:
        state = self.session.state
        if self.is_placing or not self.shown.workings or not (found := self._reader.replay(state)):
            return None
        kind, replay = state.kind_of(found[0]), found[1]
        steps, total = self.shown.steps_of(replay), len(replay.closings)
        row, closed = replay.rows[replay.closings[steps - 1]], replay.after(steps)[:, IS_CLOSED]
        name = "{1}, {0}".format(*divmod(row[NODE], state.terrain.width))
        if kind.navigation in BY_WAYPOINTS and (chart := self._reader.chart(state, kind)):
            nodes = np.flatnonzero(unsqueezed(chart.cells) == row[NODE]).tolist()
            name = name_of(nodes[0]) if nodes else name
        return Table(
            (
                (None, ("A* step", f"{steps} of {total}" + ("" if replay.log.is_whole else "+"))),
                (marks.CURRENT, ("closes", name)),
                (None, ("g, upper right", in_cells(row[G]))),
                (None, ("h, lower right", in_cells(row[H]))),
                (None, ("g + h, lower left", in_cells(row[G] + row[H]))),
                (marks.OPEN, ("open", str((closed == 0).sum()))),
                (marks.CLOSED, ("closed", str(closed.sum()))),
            )
        )

    def _hop_table(self) -> HopTable | None:
        """Of many waypoints, first those that the selected scout goes by."""
        state = self.session.state
        users = [s for s in selected_scouts(state) if state.kind_of(s).navigation in BY_WAYPOINTS]
        if not (self._has_points() if self.is_placing else users and self.shown.workings):
            return None
        chart = self._reader.chart(state, state.kind_of(users[0]) if users else None)
        if chart is None or not chart.table:
            return None
        legs = self._reader.memory(state, users[0]).legs if users else b""
        is_used = np.isin(unsqueezed(chart.cells).ravel(), unsqueezed(legs))
        most = MOST_TABLED if len(name_of(len(is_used) - 1)) == 1 else MOST_TABLED_WIDE
        nodes = sorted(np.argsort(~is_used, kind="stable")[:most].tolist())
        hops = tuple(tuple(chart.table[start][end] for end in nodes) for start in nodes)
        return HopTable(tuple(nodes), hops, len(chart.table))
