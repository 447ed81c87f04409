"""Formations in the window: places on the ground, and the name of a template to be saved."""

import time

import numpy as np
import pygame

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Floats, Ints
from sketchpath.services.common.art import palette
from sketchpath.services.viewer.session import Session, ToolSettings

PLACE_CELLS = 0.36  # half a mark's width
MOST_CHARACTERS = 64
ROLE_DYES = np.array([palette.unit(colour) for colour in palette.ROLES])


def place_marks(terrain: Terrain, places: Ints) -> Floats:
    """From rows of (x, y, role), to rows for `Crowd.draw_cells`."""
    x, y, roles = places[terrain.contains(places[:, 0], places[:, 1])].T
    sizes, opaque = np.full(len(x), PLACE_CELLS), np.full(len(x), 0.85)
    return np.column_stack([x, y, terrain.top[y, x], sizes, ROLE_DYES[roles.clip(0, 1)], opaque])


def begin_naming(session: Session, as_child: bool) -> None:
    """The name that is offered will do, so a pen alone can save a template."""
    settings = session.settings
    if settings.save_as is not None:
        settings.save_as = None
        return
    fresh = time.strftime("shape %m-%d %H:%M:%S")
    settings.save_as = (as_child and settings.last_saved) or fresh
    settings.mode, settings.brush, settings.is_name_typed = "template", None, False


def type_name(settings: ToolSettings, event: pygame.Event) -> bool:
    """Returns whether the key was for the name."""
    if settings.save_as is None or event.type != pygame.KEYDOWN or event.key == pygame.K_ESCAPE:
        return False
    name = settings.save_as if settings.is_name_typed else ""
    if event.key == pygame.K_BACKSPACE:
        settings.save_as, settings.is_name_typed = name[:-1], True
    elif event.unicode and event.unicode.isprintable():
        settings.save_as, settings.is_name_typed = (name + event.unicode)[:MOST_CHARACTERS], True
    else:
        return False
    return True
