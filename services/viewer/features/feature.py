"""How a package adds controls and panels to the window. There is no OpenGL here: see `painter`."""

from collections.abc import Sequence
from pathlib import Path

import pygame

from sketchpath.protocol.messages import Entry, Message, PenSample
from sketchpath.protocol.values import Tool
from sketchpath.services.common.tools.rows import Groups
from sketchpath.services.viewer.input.actions import UiAction
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.ui.layers import Layer
from sketchpath.services.viewer.ui.toolbar import ToolbarLayout


class Grip:
    """A press that a feature has taken, until the pen lifts. A plain one swallows it."""

    def move(self, sample: PenSample) -> None:
        """Each sample in contact, the first included."""

    def release(self, sample: PenSample) -> None:
        """The pen has lifted."""

    def cancel(self) -> None:
        """In place of `release`: Esc was pressed, or the focus lost."""


class Feature:
    """Made once the world has arrived. Each method does nothing until it is overridden."""

    def __init__(self, session: Session) -> None:
        self.session = session

    def actions(self) -> dict[str, UiAction]:
        """Its buttons and their keys, by names of their own. Asked once."""
        return {}

    def row(self) -> Groups:
        """The actions to show now, in a further row of the toolbar."""
        return ()

    def hint(self) -> str | None:
        """In place of the usual hint at the top."""
        return None

    def layers(self, layout: ToolbarLayout) -> list[Layer]:
        """Its panels and labels in this frame."""
        return []

    def covers(self, layout: ToolbarLayout, x: float, y: float) -> bool:
        """Whether a panel is there, so that the pen neither draws nor pans the camera."""
        return False

    def press(self, sample: PenSample, layout: ToolbarLayout) -> Tool | Grip | None:
        """A tool makes it an ordinary stroke with that tool; None leaves it to others."""
        return None

    def key(self, name: str, event: pygame.Event) -> bool:
        """A key went down or up, without Ctrl. Returns whether it was used up."""
        return False

    def escape(self) -> bool:
        """Esc, with no stroke under way. Returns whether it was used up."""
        return False

    def drop_file(self, path: Path) -> bool:
        """A file was dropped on the window. Returns whether it was used up."""
        return False

    def let_go(self) -> None:
        """The focus was lost, and keys that are held will not be heard to lift."""

    def hear(self, message: Message, entries: Sequence[Entry]) -> None:
        """Any message that the window hears, and the entries that it brought into the state."""

    def poll(self) -> None:
        """Each turn of the window's loop."""

    def begin_frame(self) -> None:
        """At the very moment that is drawn: the time to move the camera."""

    def is_lively(self) -> bool:
        """Whether it needs frames at the full rate though nobody walks."""
        return False
