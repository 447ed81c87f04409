"""The panel of the selected agent's mind."""

from sketchpath.services.common.documents.mind_reader import MindReader
from sketchpath.services.common.documents.minds import behaviours_of
from sketchpath.services.viewer.features.creatures.fans import watched_slot
from sketchpath.services.viewer.features.creatures.panel import MindPanel, panel_of
from sketchpath.services.viewer.features.feature import Feature
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.ui.layers import Layer, Sprite
from sketchpath.services.viewer.ui.toolbar import ToolbarLayout

REPAINT_TICKS = 5  # intentions grow all the time, and text is slow to paint


class CreaturesFeature(Feature):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._reader = MindReader()

    def watched(self) -> int | None:
        """The slot whose mind is shown. While teaching, the panel's place is the icons'."""
        state = self.session.state
        if self.session.settings.mode == "behaviour" or not behaviours_of(state):
            return None
        return watched_slot(state, self._reader.minds(state))

    def layers(self, layout: ToolbarLayout) -> list[Layer]:
        panel, box = self._panel(layout), layout.left_panel
        return [Sprite(panel, box.left, box.top, layout.scale)] if panel else []

    def covers(self, layout: ToolbarLayout, x: float, y: float) -> bool:
        box = layout.left_panel
        panel = self._panel(layout) if box.holds(x, y) else None
        return panel is not None and y < box.top + panel.height * layout.scale

    def is_lively(self) -> bool:
        session = self.session
        return bool(behaviours_of(session.state)) and not session.controls.paused

    def _panel(self, layout: ToolbarLayout) -> MindPanel | None:
        if (slot := self.watched()) is None:
            return None
        state, ticks = self.session.state, self.session.ticks // REPAINT_TICKS * REPAINT_TICKS
        room = layout.left_panel.height / layout.scale
        return panel_of(state, self._reader.minds(state), slot, ticks, room)
