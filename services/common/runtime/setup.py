"""What the launcher tells a service when it starts it."""

import threading
from typing import Literal

from sketchpath.protocol.bus import Address
from sketchpath.protocol.values import Motion, Wire

NO_WINDOW = 3  # the viewer's exit status where there is no screen or no OpenGL 3.3
PLANNING_BUDGET = 12_000  # about 3 ms
LEAVE = threading.Event()  # set when it is time to go, in a process that has to tidy up first


class Options(Wire, frozen=True):
    """How this run was asked for."""

    clock: Literal["live", "stepped", "external"] = "live"
    window: bool = False
    until_seconds: float | None = None
    title: str = ""
    screenshot: str | None = None  # where the window saves its last view
    record: str | None = None  # the file that the recorder writes
    overwrite: bool = False  # it may exist already
    listen: str | None = None  # HOST:PORT, for other machines
    replay: str | None = None  # the recording that plays in place of a simulation
    motion: Motion | None = None  # in place of the scene's
    planning_budget: int = PLANNING_BUDGET  # the planner's work in one tick of the external clock


class Setup(Wire, frozen=True):
    role: str
    name: str  # on the bus; new for each start, so that two lives' numbers cannot be confused
    address: Address
    folder: str  # the run's own: the journal lives there
    options: Options
    remote: bool = False  # started by hand with a join file, and not by the launcher
