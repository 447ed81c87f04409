"""What scouts see and remember, in the window."""

from services.viewer.feature import Feature


class ScoutsFeature(Feature):
    pass
