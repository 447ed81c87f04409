"""Animals, their food and their minds in the window."""

from services.viewer.feature import Feature


class CreaturesFeature(Feature):
    pass
