"""Teaching behaviours by gesture in the window."""

from services.viewer.feature import Feature


class AuthoringFeature(Feature):
    pass
