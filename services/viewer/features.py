"""The window's features, asked as one."""

from protocol.messages import PenSample
from protocol.values import Tool
from services.viewer.actions import ACTIONS, KEYS
from services.viewer.authoring.feature import AuthoringFeature
from services.viewer.avatar.feature import AvatarFeature
from services.viewer.creatures.feature import CreaturesFeature
from services.viewer.feature import Feature, Grip
from services.viewer.scouts.feature import ScoutsFeature
from services.viewer.session import Session
from services.viewer.toolbar import Groups, Layout

# The earlier ones are asked first, and their panels lie on top.
FEATURES: tuple[type[Feature], ...] = (
    AuthoringFeature,
    CreaturesFeature,
    ScoutsFeature,
    AvatarFeature,
)


class Features(list[Feature]):
    def __init__(self, session: Session) -> None:
        super().__init__(kind(session) for kind in FEATURES)
        own = {name: action for feature in self for name, action in feature.actions().items()}
        self.actions = ACTIONS | own
        self.keys = KEYS | {action.key: name for name, action in own.items() if action.key}

    @property
    def rows(self) -> tuple[Groups, ...]:
        return tuple(row for feature in self if (row := feature.row()))

    @property
    def hint(self) -> str | None:
        return next((hint for feature in self if (hint := feature.hint()) is not None), None)

    def press(self, sample: PenSample, layout: Layout) -> Tool | Grip | None:
        for feature in self:
            if taken := feature.press(sample, layout):
                return taken
            if feature.covers(layout, sample.x, sample.y):
                return Grip()
        return None
