"""Calling a template up by a drawing, and laying it where that was drawn."""

import math
from dataclasses import dataclass
from pathlib import Path

from sketchpath.protocol.arrays import Floats
from sketchpath.services.formation.recogniser import LEAST_SCORE, Recogniser, fit_turn, standardised
from sketchpath.services.formation.templates import (
    Template,
    TemplateVariant,
    arrays,
    read_templates,
    rotated,
)

TRIED_DEGREES = (0, -20, 20, -38, 38)
DOUBT_PER_DEGREE = 0.002  # of two templates that fit alike, the one that is less turned is meant


@dataclass(frozen=True)
class Recall:
    template: Template
    score: float
    turn: float  # radians, clockwise on the screen

    @property
    def is_good(self) -> bool:
        return self.score >= LEAST_SCORE

    def laid_on(self, ground: list[Floats], yaw: float) -> list[Floats]:
        """The template's strokes, with the centre and the size of those drawn."""
        strokes = arrays(self.template.strokes)
        (_, centre, size), (_, own_centre, own_size) = standardised(ground), standardised(strokes)
        scale = size / own_size
        return [rotated(s - own_centre, self.turn + yaw) * scale + centre for s in strokes]


class Library:
    """It reads the folder again whenever that has changed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.complaints: list[str] = []
        self._seen: list[tuple[str, int]] | None = None

    def recall(self, screen: list[Floats]) -> Recall:
        self._refresh()
        tries = []
        for degrees in TRIED_DEGREES:
            match = self._recogniser.match([rotated(s, -math.radians(degrees)) for s in screen])
            tries.append((match.score - DOUBT_PER_DEGREE * abs(degrees), match.score, match.index))
        _, score, index = max(tries)
        template, child = self._entries[index]
        turn = fit_turn(screen, arrays(child.strokes)) + math.radians(child.turn_degrees)
        return Recall(template, score, turn)

    def _refresh(self) -> None:
        try:
            stamps = sorted((path.name, path.stat().st_mtime_ns) for path in self.folder.iterdir())
        except OSError:
            stamps = []
        if stamps == self._seen:
            return
        self._seen, (templates, self.complaints) = stamps, read_templates(self.folder)
        self._entries = [
            (template, child)
            for template in reversed(templates.values())  # of two alike, the user's own wins
            for child in (TemplateVariant(template.strokes), *template.children)
        ]
        self._recogniser = Recogniser([arrays(child.strokes) for _, child in self._entries])
