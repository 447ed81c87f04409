"""The planner's process: the launcher's child, or one that joins from anywhere."""

import sys
from typing import TYPE_CHECKING

from sketchpath.protocol.errors import JobFailed
from sketchpath.services.common.runtime.serving import serve
from sketchpath.services.common.runtime.setup import Setup

if TYPE_CHECKING:
    from sketchpath.services.planner.core import Planner

GIVE_UP_SECONDS = 120.0


def main(setup: Setup) -> None:
    serve(setup, lambda: _build(setup))


def main_remote(setup: Setup) -> None:
    """Returns when the run is over. Says, as it goes, what the planner is doing."""
    planner, said = None, ""

    def build() -> "Planner":
        nonlocal planner
        planner = _build(setup)
        return planner

    def is_over(now: float) -> bool:
        nonlocal said
        if planner is None or (clock := planner.replica.clock) is None:
            return False
        if now - planner.replica.clock_heard > GIVE_UP_SECONDS:
            raise JobFailed(f"{setup.address.publish} has been silent for {GIVE_UP_SECONDS:g} s")
        if clock.finished:
            words = "the run is over"
        elif not planner.is_ready:
            words = "waiting to hear from the run"
        else:
            words = "planning for the run" if clock.planner == setup.name else "standing by"
        if words != said:
            print(f"sketchpath: {(said := words)}", file=sys.stderr, flush=True)
        return clock.finished

    serve(setup, build, is_over)


def _build(setup: Setup) -> "Planner":
    from sketchpath.services.planner.core import Planner
    from sketchpath.services.planner.warm_up import warm_up

    warm_up()
    return Planner(setup.name, setup.remote)
