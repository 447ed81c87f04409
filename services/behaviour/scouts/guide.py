"""The scouts' part of the behaviour service."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from protocol.commands import Act
    from protocol.messages import Drawing, Preview, Submit
    from services.common.ground import Ground


class Scouts:
    def __init__(self, ground: Ground) -> None:
        self._ground = ground

    def think(self, tick: int) -> Act | None:
        return None

    def wake_tick(self, tick: int) -> int | None:
        return None

    def answer(self, drawing: Drawing, tick: float) -> Submit | Preview:
        raise NotImplementedError
