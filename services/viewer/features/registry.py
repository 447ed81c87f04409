"""The window's features, asked as one."""

from sketchpath.protocol.messages import PenSample
from sketchpath.protocol.values import Tool
from sketchpath.services.common.tools.buttons import KEYS
from sketchpath.services.common.tools.rows import Groups
from sketchpath.services.viewer.features.authoring.feature import AuthoringFeature
from sketchpath.services.viewer.features.avatar.feature import AvatarFeature
from sketchpath.services.viewer.features.creatures.feature import CreaturesFeature
from sketchpath.services.viewer.features.feature import Feature, Grip
from sketchpath.services.viewer.features.files.feature import FilesFeature
from sketchpath.services.viewer.features.scouts.feature import ScoutsFeature
from sketchpath.services.viewer.features.timeline.feature import TimelineFeature
from sketchpath.services.viewer.features.timing.feature import TimingFeature
from sketchpath.services.viewer.input.actions import ACTIONS, open_row
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.ui.rows import BRINGING_ROWS
from sketchpath.services.viewer.ui.toolbar import ToolbarLayout

# The earlier ones are asked first, and their panels lie on top.
FEATURES: tuple[type[Feature], ...] = (
    FilesFeature,
    TimelineFeature,
    TimingFeature,
    AuthoringFeature,
    CreaturesFeature,
    ScoutsFeature,
    AvatarFeature,
)


class Features(list[Feature]):
    def __init__(self, session: Session) -> None:
        super().__init__(kind(session) for kind in FEATURES)
        self._session = session
        own = {name: action for feature in self for name, action in feature.actions().items()}
        self.actions = ACTIONS | own
        self.keys = KEYS | {action.key: name for name, action in own.items() if action.key}

    def run(self, name: str) -> Grip | None:
        """What a button does. One that is dragged takes the pen."""
        done = self.actions[name].run(self._session)
        if name in BRINGING_ROWS:
            open_row(self._session, None)
        return done if isinstance(done, Grip) else None

    @property
    def rows(self) -> tuple[Groups, ...]:
        return tuple(row for feature in self if (row := feature.row()))

    @property
    def hint(self) -> str | None:
        return next((hint for feature in self if (hint := feature.hint()) is not None), None)

    def press(self, sample: PenSample, layout: ToolbarLayout) -> Tool | Grip | None:
        for feature in self:
            if taken := feature.press(sample, layout):
                return taken
            if feature.covers(layout, sample.x, sample.y):
                return Grip()
        return None
