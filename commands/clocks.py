"""Which clock a run's flags ask for."""

from enum import StrEnum
from typing import Literal

from sketchpath.protocol.errors import BadInput


class ClockName(StrEnum):
    LIVE = "live"
    STEPPED = "stepped"
    EXTERNAL = "external"


def choose_clock(
    named: ClockName | None, headless: bool, realtime: bool, web: bool
) -> Literal["live", "stepped", "external"]:
    if named is None:
        return "stepped" if headless and not (realtime or web) else "live"
    if named is ClockName.LIVE:
        return "live"
    if realtime:
        raise BadInput(f"--realtime asks for the live clock, and --clock for the {named} one")
    return "external" if named is ClockName.EXTERNAL else "stepped"
