"""Teaching behaviours by gesture in the window."""

from services.viewer.painter import Painter


class AuthoringPainter(Painter):
    pass
