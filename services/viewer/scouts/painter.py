"""What scouts see and remember, in the window."""

from services.viewer.painter import Painter


class ScoutsPainter(Painter):
    pass
