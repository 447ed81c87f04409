"""What the window says while the other services start, compile, or are silent."""

import math

import numpy as np

from sketchpath.protocol.messages import Clock
from sketchpath.services.common.art import palette
from sketchpath.services.viewer.ui.layers import Layer, Sprite, polyline
from sketchpath.services.viewer.ui.toolbar import scale_for
from sketchpath.services.viewer.ui.vitals import ROLES, Vitals
from sketchpath.services.viewer.ui.widgets import Label

FIRST_START = "This happens once, and can take a minute."
CENTRE = (0.5, 0.5)


def hold_up(vitals: Vitals, clock: Clock | None, now: float) -> str:
    """Why the world is not running, or nothing if it is."""
    statuses = {role: vitals.status(role, now) for role in ROLES}
    if compiling := [role for role, status in statuses.items() if status == "compiling"]:
        return f"Compiling the {_listed(compiling)}. {FIRST_START}"
    if silent := [role for role, status in statuses.items() if status.startswith("silent")]:
        return f"Waiting for the {_listed(silent)} to answer"
    if clock is None:
        return "Starting"
    awaited = [role for role in clock.waiting_for if role != "viewer"]
    return f"Starting the {_listed(awaited)}" if awaited else ""


def waiting_layers(size: tuple[int, int], words: str, now: float) -> list[Layer]:
    """The name, a stroke that draws itself, and the words."""
    scale, x, y = scale_for(size), size[0] / 2, size[1] / 2
    turn = np.linspace(0, 2 * math.pi, 90)
    eight = np.column_stack([x + 70 * scale * np.sin(turn), y + 26 * scale * np.sin(2 * turn)])
    head = np.roll(eight, -int(now * 40) % len(eight), axis=0)[:24]
    return [
        Sprite(Label("Sketchpath", 40, palette.BACKDROP), x, y - 90 * scale, scale, CENTRE),
        polyline(eight, 2 * scale, palette.BUTTON),
        polyline(head, 3 * scale, palette.SELECTED),
        Sprite(Label(words or "Starting", 17, palette.BACKDROP), x, y + 80 * scale, scale, CENTRE),
    ]


def _listed(roles: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(roles[:-1]), roles[-1]]))
