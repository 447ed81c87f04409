"""The journal's latest entries, kept for readers that missed some."""

from collections import deque

from sketchpath.protocol.codec import pack
from sketchpath.protocol.limits import MAX_FRAME_BYTES
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.values import TICKS_PER_SECOND

MOST_ENTRIES = 2048  # half of a reader's queue
MOST_BYTES = MAX_FRAME_BYTES  # so an entry too large for the bus is never kept
# Only a burst may take more, or a long run's memory would creep up to the limit.
USUAL_BYTES, RECENT_TICKS = 4 * 2**20, 60 * TICKS_PER_SECOND


class Backlog:
    def __init__(self) -> None:
        self._entries: deque[tuple[Entry, int]] = deque()
        self._bytes = 0

    def add(self, entry: Entry) -> int:
        """Returns the entry's size in bytes."""
        size = len(pack(entry))
        self._entries.append((entry, size))
        self._bytes += size
        while self._entries and self._is_too_much(entry.tick):
            self._bytes -= self._entries.popleft()[1]
        return size

    def _is_too_much(self, tick: int) -> bool:
        is_old = abs(tick - self._entries[0][0].tick) > RECENT_TICKS
        most_bytes = USUAL_BYTES if is_old else MOST_BYTES
        return len(self._entries) > MOST_ENTRIES or self._bytes > most_bytes

    def after(self, sequence: int) -> list[Entry] | None:
        """None if they are not all here: then the reader needs a snapshot."""
        if not self._entries or self._entries[0][0].sequence > sequence + 1:
            return None
        return [entry for entry, _ in self._entries if entry.sequence > sequence]
