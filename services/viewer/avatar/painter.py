"""Humanoids, props and third-person control in the window."""

from services.viewer.painter import Painter


class AvatarPainter(Painter):
    pass
