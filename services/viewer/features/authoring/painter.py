"""The unfinished sentence in the world: its ink on the ground, and rings round those in it."""

import numpy as np

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.state import State
from sketchpath.services.common.art import palette
from sketchpath.services.common.documents.sentence import ink_of, marks_of, sentences_in
from sketchpath.services.common.people import WINDOW, colour_of
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.viewer.render.accents import Accents
from sketchpath.services.viewer.render.painter import Frame, Painter
from sketchpath.services.viewer.render.polylines import circle, on_ground, resampled
from sketchpath.services.viewer.ui.layers import Layer, outlined, pinned
from sketchpath.services.viewer.ui.toolbar import scale_for
from sketchpath.services.viewer.ui.widgets import Label

INK_PIXELS, MOST_INK_POINTS, INK_SPACING_CELLS = 1.7, 200, 0.25
BLUE = (40, 120, 255)
# A ring's colour, and how far it lies outside the footprint, in cells.
RINGS = {
    "group": (BLUE, 0.65),
    "subject": (palette.SELECTED, 0.35),
    "target": (palette.TROUBLE, 0.35),
    "tapped": (palette.HIGHLIGHTED, 0.1),
}
LABEL_CELLS = 1.5  # above the feet


class AuthoringPainter(Painter):
    @classmethod
    def is_wanted(cls, state: State, accents: Accents) -> bool:
        return bool(sentences_in(state.documents))

    def layers(self, frame: Frame) -> list[Layer]:
        camera = frame.view.camera
        scale, layers = scale_for((camera.width_pixels, camera.height_pixels)), list[Layer]()

        def draw(line: Floats, colour: palette.Colour) -> None:
            pixels = to_pixels(camera, on_ground(frame.terrain, line))
            layers.extend(outlined(pixels, INK_PIXELS * scale, colour))

        for person in sentences_in(frame.state.documents):
            colour = palette.TEXT if person == WINDOW else colour_of(person)
            for line in ink_of(frame.state, frame.ticks, person):
                draw(resampled(np.array(line), INK_SPACING_CELLS, MOST_INK_POINTS), colour)
            for mark in marks_of(frame.state, frame.ticks, person) if person != WINDOW else ():
                draw(circle(mark.x, mark.y, mark.size / 2 + RINGS[mark.role][1]), colour)
        for role, x, y, size, noun, _ in marks_of(frame.state, frame.ticks):
            colour, margin = RINGS[role]
            draw(circle(x, y, size / 2 + margin), colour)
            if role in ("subject", "target"):
                above = x, y, float(frame.terrain.top_at(x, y)) + LABEL_CELLS * size
                layers += pinned(Label(noun, 11, ink=palette.TEXT), camera, above, scale)
        return layers
