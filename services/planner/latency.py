"""How far ahead of the live clock a batch must start, so as not to arrive late."""

import math
from dataclasses import dataclass, replace

from sketchpath.protocol.values import TICKS_PER_SECOND

MARGIN = 1.5
FADING = 0.8  # of a bad experience, with each good one
MOST_SECONDS = 5.0
CHECKING_SECONDS_PER_WORK = 1e-6  # for the simulation, until it has been measured


@dataclass
class BatchCosts:
    seconds_per_work: float = 4e-7
    round_trip_seconds: float = 0.004
    caution_seconds: float = 0.0


class LatencyEstimator:
    """Learns the planner's own speed and the delay to the simulation. It needs no shared clock.

    Each size of batch is learnt apart, or a new order would wait as long as a full batch needs.
    """

    def __init__(self) -> None:
        self._latest, self._by_size = BatchCosts(), dict[int, BatchCosts]()

    def start_tick(self, ticks: float, rate: float, budget: int) -> int:
        costs = self._costs_of(budget)
        seconds = MARGIN * (budget * costs.seconds_per_work + costs.round_trip_seconds)
        ahead = (seconds * rate + costs.caution_seconds * max(rate, 1)) * TICKS_PER_SECOND
        # A step may start in the tick that is under way when it arrives, so rounding up is slack.
        return math.ceil(ticks + ahead - 0.5)

    def round_trip_budget(self) -> int:
        """The work that takes as long as a round trip."""
        return int(self._latest.round_trip_seconds / self._latest.seconds_per_work)

    def worked(self, budget: int, seconds: float) -> None:
        costs = self._latest = self._by_size[budget.bit_length()] = self._costs_of(budget)
        measured = min(max(seconds / budget, 1e-8), 5e-6)
        costs.seconds_per_work += 0.3 * (measured - costs.seconds_per_work)

    def answered(self, round_trip_seconds: float, total_seconds: float, late: bool) -> None:
        faded = self._latest.round_trip_seconds * FADING
        self._latest.round_trip_seconds = min(max(round_trip_seconds, faded), MOST_SECONDS)
        if late:
            longer = max(2 * self._latest.caution_seconds, total_seconds, 1 / TICKS_PER_SECOND)
            self._latest.caution_seconds = min(longer, 10 * MOST_SECONDS)
        else:
            self._latest.caution_seconds *= 0.5

    def _costs_of(self, budget: int) -> BatchCosts:
        seconds = max(self._latest.round_trip_seconds, budget * CHECKING_SECONDS_PER_WORK)
        return self._by_size.get(budget.bit_length()) or replace(
            self._latest, round_trip_seconds=seconds
        )
