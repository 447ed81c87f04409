"""Asking the window whether to open the unsaved work of an earlier run."""

import math
from pathlib import Path

from sketchpath.maps.scenes import load_scene
from sketchpath.protocol.commands import Finish
from sketchpath.protocol.messages import Message, Offer, Submit
from sketchpath.services.autosave import unsaved

NAME = "reopener"
REPEAT_SECONDS = 0.5  # also once answered, for a window that missed it or has started again


class Question:
    """Until it is answered, the work counts as not yet offered."""

    def __init__(self, path: Path, about: str) -> None:
        self._path, self._about, self._sent = path, about, -math.inf
        self.taken: Path | None = None
        unsaved.set_offered(path, False)

    def answer(self, take: bool) -> None:
        """Raises BadInput for work that no longer opens, and then this run goes on."""
        if not self._about:
            return
        self._about, self._sent = "", -math.inf
        unsaved.set_offered(self._path, True)
        if take:
            load_scene(str(self._path))
            self.taken = self._path

    def poll(self, now: float) -> list[Message]:
        if now - self._sent < REPEAT_SECONDS:
            return []
        self._sent = now
        return [Submit(NAME, 1, Finish()) if self.taken else Offer(self._about)]
