"""When to take a checkpoint: often enough for a quick recovery, and if possible in a lull."""

BYTES_AN_ENTRY = 20_000  # so many bytes take about as long to enter again as one more entry
IN_A_LULL, AT_THE_LATEST = 50, 400  # entries since the last checkpoint
LULL_SECONDS = 0.5
LEAST_SECONDS = 0.25  # between two, however fast the stepped clock goes


class Checkpoints:
    def __init__(self) -> None:
        self._weight, self._entered, self._taken = 0.0, 0.0, 0.0

    def note(self, entry_bytes: int, now: float) -> None:
        self._weight += 1 + entry_bytes / BYTES_AN_ENTRY
        self._entered = now

    def take(self, now: float) -> bool:
        """Whether one is due; if so, it counts as taken."""
        enough = IN_A_LULL if now - self._entered >= LULL_SECONDS else AT_THE_LATEST
        if self._weight < enough or now - self._taken < LEAST_SECONDS:
            return False
        self._weight, self._taken = 0.0, now
        return True
