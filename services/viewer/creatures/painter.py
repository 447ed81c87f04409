"""Animals, their food and their minds in the window."""

from services.viewer.painter import Painter


class CreaturesPainter(Painter):
    pass
