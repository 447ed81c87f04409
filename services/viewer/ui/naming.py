"""A name that is offered, and that the keyboard may replace."""

from dataclasses import dataclass

import pygame

MOST_CHARACTERS = 64


@dataclass
class Typing:
    text: str
    is_typed: bool = False  # the first key replaces what was offered
    is_entered: bool = False

    def take(self, event: pygame.Event) -> bool:
        """Returns whether the key was for the name."""
        if event.type != pygame.KEYDOWN or event.key == pygame.K_ESCAPE:
            return False
        if event.key in (pygame.K_RETURN, pygame.K_KP_ENTER):
            self.is_entered = True
        elif event.key == pygame.K_BACKSPACE:
            self.text, self.is_typed = self.text[:-1], True
        elif event.unicode and event.unicode.isprintable():
            text = (self.text if self.is_typed else "") + event.unicode
            self.text, self.is_typed = text[:MOST_CHARACTERS], True
        return True
