"""What the launcher tells a service when it starts it."""

from typing import Literal

from protocol.bus import Address
from protocol.values import Wire

NO_WINDOW = 3  # the viewer's exit status where there is no screen or no OpenGL 3.3


class Options(Wire, frozen=True):
    """How this run was asked for."""

    clock: Literal["live", "stepped"] = "live"
    window: bool = False
    until_seconds: float | None = None
    title: str = ""
    screenshot: str | None = None  # where the window saves its last view


class Setup(Wire, frozen=True):
    role: str
    name: str  # on the bus; new for each start, so that two lives' numbers cannot be confused
    address: Address
    folder: str  # the run's own: the journal lives there
    options: Options
