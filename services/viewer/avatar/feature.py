"""Humanoids, props and third-person control in the window."""

from services.viewer.actions import Action
from services.viewer.feature import Feature


class AvatarFeature(Feature):
    def actions(self) -> dict[str, Action]:
        return {"follow": Action("Steer", "Steer one agent from behind", lambda _: None)}
