"""How far ahead of the live clock a batch must start, so as not to arrive late."""

import math

from sketchpath.protocol.values import TICKS_PER_SECOND

MARGIN = 1.5
FADING = 0.8  # of a bad experience, with each good one
MOST_SECONDS = 5.0


class LatencyEstimator:
    """Learns the planner's own speed and the delay to the simulation. It needs no shared clock."""

    def __init__(self) -> None:
        self._seconds_per_work = 4e-7
        self._round_trip_seconds = 0.004
        self._caution_seconds = 0.0

    def start_tick(self, ticks: float, rate: float, budget: int) -> int:
        seconds = MARGIN * (budget * self._seconds_per_work + self._round_trip_seconds)
        ahead = (seconds * rate + self._caution_seconds * max(rate, 1)) * TICKS_PER_SECOND
        # A step may start in the tick that is under way when it arrives, so rounding up is slack.
        return math.ceil(ticks + ahead - 0.5)

    def round_trip_budget(self) -> int:
        """The work that takes as long as a round trip."""
        return int(self._round_trip_seconds / self._seconds_per_work)

    def worked(self, budget: int, seconds: float) -> None:
        measured = min(max(seconds / budget, 1e-8), 5e-6)
        self._seconds_per_work += 0.3 * (measured - self._seconds_per_work)

    def answered(self, round_trip_seconds: float, total_seconds: float, late: bool) -> None:
        faded = self._round_trip_seconds * FADING
        self._round_trip_seconds = min(max(round_trip_seconds, faded), MOST_SECONDS)
        if late:
            longer = max(2 * self._caution_seconds, total_seconds, 1 / TICKS_PER_SECOND)
            self._caution_seconds = min(longer, 10 * MOST_SECONDS)
        else:
            self._caution_seconds *= 0.5
