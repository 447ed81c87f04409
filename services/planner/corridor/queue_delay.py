"""Holding members at their start while a long queue is ahead of them.

A search that sets off now tries every gap in the queue, though those before it have found none.
With a thousand agents at one door that is most of the planner's work, and it gains nothing.
"""

from collections import deque

from sketchpath.protocol.values import TICKS_PER_SECOND

LONGEST_QUEUE_TICKS = 40 * TICKS_PER_SECOND  # members still walk up to a queue this long
WITNESSES = 4  # so that one unlucky member does not hold up the next


class QueueDelay:
    def __init__(self) -> None:
        self._recent: deque[tuple[int, int]] = deque([(0, 0)], maxlen=WITNESSES)

    def note(self, unhindered_tick: int, arrival_tick: int) -> None:
        self._recent.append((arrival_tick, arrival_tick - unhindered_tick))

    def wait_ticks(self, unhindered_tick: int) -> int:
        """For a member that would arrive then, if it set off at once and met nobody."""
        delay = min(min(arrival - unhindered_tick, delay) for arrival, delay in self._recent)
        return max(delay - LONGEST_QUEUE_TICKS, 0)
