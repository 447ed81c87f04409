"""The journal's latest entries, kept for readers that missed some."""

from collections import deque

from protocol.codec import pack
from protocol.limits import MAX_FRAME_BYTES
from protocol.messages import Entry

MOST_ENTRIES = 2048  # half of a reader's queue
MOST_BYTES = MAX_FRAME_BYTES  # so an entry too large for the bus is never kept


class Backlog:
    def __init__(self) -> None:
        self._entries: deque[tuple[Entry, int]] = deque()
        self._bytes = 0

    def add(self, entry: Entry) -> int:
        """Returns the entry's size in bytes."""
        size = len(pack(entry))
        self._entries.append((entry, size))
        self._bytes += size
        while len(self._entries) > MOST_ENTRIES or self._bytes > MOST_BYTES:
            self._bytes -= self._entries.popleft()[1]
        return size

    def after(self, sequence: int) -> list[Entry] | None:
        """None if they are not all here: then the reader needs a snapshot."""
        if not self._entries or self._entries[0][0].sequence > sequence + 1:
            return None
        return [entry for entry, _ in self._entries if entry.sequence > sequence]
