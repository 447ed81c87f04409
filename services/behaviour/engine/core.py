"""Decides who thinks when, and turns what they decide into one act."""

from protocol.commands import Act
from services.common.ground import Ground


class Engine:
    def __init__(self, ground: Ground) -> None:
        self._ground = ground

    def think(self, tick: int) -> Act | None:
        return None

    def wake_tick(self, tick: int) -> int | None:
        return None
