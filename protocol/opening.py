"""What a recording begins with."""

from .scene import Step
from .state import Snapshot
from .values import Wire


class Opening(Wire, frozen=True):
    """All that it takes to go on simulating from one moment of a run."""

    snapshot: Snapshot  # that moment, with the terrain
    zero: Snapshot  # the scene at time zero, without the terrain
    script: list[Step]
    history: bytes  # what there is to undo and redo, in the simulation's own form
    inputs: list[str] = []  # the paths of the files that the run read: no export replaces them
    rules: int = 1  # the version of the simulation's rules that the run followed
