"""Where each figure stands, the way it faces and how far it is through its stride."""

import numpy as np

from sketchpath.protocol.arrays import Floats, Ints
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.motion.shown import lag_ticks, shown, shown_positions

TURN_SECONDS = 0.13  # in which a figure makes about two thirds of a turn
SETTLE_SECONDS = 0.08  # likewise for starting to swing its legs, and stopping
FIRST_TURN_SECONDS = 0.04  # a body turns smoothly by itself, but for the way that it first stands
FASTEST_TURN = 12.0  # radians a second
FULL_STRIDE = 2.0  # its legs swing fully from half its speed on
STRIDES_PER_CELL = 0.55
RESTING_HEADING_RADIANS, RESTING_SPREAD_RADIANS = 0.9, 0.5


class FigurePoses:
    """Rows follow the state's slots. Headings are radians from +x towards +y."""

    def __init__(self) -> None:
        self.positions: Floats = np.zeros((0, 3))
        self.progress: Ints = np.zeros(0, np.int32)
        self._ids: Ints = np.zeros(0, np.int32)
        self._motion: Floats = np.zeros((4, 0))  # heading, where it turns to, gait, vigour
        self._ticks: float | None = None

    @property
    def headings(self) -> Floats:
        return np.asarray(self._motion[0])

    @property
    def strides(self) -> Floats:
        """From -1 to 1, and 0 at rest."""
        return np.asarray(np.sin(self._motion[2]) * self._motion[3])

    def update(self, state: State, ticks: float) -> None:
        positions, bodies = shown_positions(state, ticks), shown(state, ticks)
        if not np.array_equal(state.ids, self._ids):
            self._follow(state.ids, positions)
        speeds = np.array([kind.speed for kind in state.kinds.values()])[state.agents["kind"]]
        effort = (np.hypot(*bodies.velocity.T) / speeds * FULL_STRIDE).clip(max=1)
        has_stepped = (effort > 0) | (bodies.heading != 0)
        # The first pose, and one after a leap back in time, is taken at once.
        leapt = self._ticks is None or ticks < self._ticks - TICKS_PER_SECOND / 2
        seconds = np.inf if leapt else max(0.0, ticks - (self._ticks or 0)) / TICKS_PER_SECOND
        heading, aim, gait, vigour = self._motion
        aim[has_stepped] = bodies.heading[has_stepped]
        turning_seconds = TURN_SECONDS if state.motion == "grid" else FIRST_TURN_SECONDS
        turn = ((aim - heading + np.pi) % (2 * np.pi) - np.pi) * _eased(seconds, turning_seconds)
        heading += turn.clip(-FASTEST_TURN * seconds, FASTEST_TURN * seconds)
        vigour += (effort - vigour) * _eased(seconds, SETTLE_SECONDS)
        gait += np.hypot(*(positions - self.positions).T[:2]) * (2 * np.pi * STRIDES_PER_CELL)
        self.positions, self.progress, self._ticks = (
            positions,
            state.progress(ticks - lag_ticks(state)),
            ticks,
        )

    def _follow(self, ids: Ints, positions: Floats) -> None:
        """Agents came or went: keep what is known of the rest."""
        quirk = np.sin(ids * 12.9898)
        heading = RESTING_HEADING_RADIANS + RESTING_SPREAD_RADIANS * quirk
        motion = np.stack([heading, heading, quirk * 40, np.zeros(len(ids))])
        _, new, old = np.intersect1d(ids, self._ids, assume_unique=True, return_indices=True)
        motion[:, new] = self._motion[:, old]
        self._ids, self._motion, self.positions = ids.copy(), motion, positions


def _eased(seconds: float, time_constant: float) -> float:
    return float(1 - np.exp(-seconds / time_constant))
