"""What the recorder writes: every frame as it came, and what makes the file stand alone.

It keeps no state of the world. It only follows the journal's numbers, asks again for entries that
it missed, and marks a gap where they, or anything else, may be lost for good.
"""

from sketchpath.protocol.bus import QUEUE_MESSAGES
from sketchpath.protocol.chunks import Collector
from sketchpath.protocol.codec import BadMessage, decode, pack, unpack
from sketchpath.protocol.messages import Clock, Entry, Message, SnapshotChunk, SnapshotRequest
from sketchpath.protocol.opening import Opening
from sketchpath.protocol.recording import GAP, OPENING, SPARE, Gap, Record
from sketchpath.protocol.replica import REQUEST_SECONDS, Sequencer

FOLLOWED = ("journal", "clock", "snapshot")
BEHIND = "the recorder fell behind"
# A spare opening is due once the journal has grown by this much, and by so many times an opening.
SPARE_AFTER_BYTES, SPARE_AFTER_OPENINGS = 2**17, 8


def bytes_between_spares(opening: bytes) -> int:
    return max(SPARE_AFTER_BYTES, SPARE_AFTER_OPENINGS * len(opening))


class Recorder:
    def __init__(self, name: str, through: int | None = None) -> None:
        """`through` is the journal position that the file has reached, if it is being continued."""
        self.name, self._through = name, through
        self.run_is_over = False
        self._sequencer, self._collector = Sequencer(), Collector()
        self._heard_clock, self._requested = False, -REQUEST_SECONDS
        self._backlog = 0
        self._bytes_to_spare, self._awaits_spare = SPARE_AFTER_BYTES, False

    @property
    def is_in_step(self) -> bool:
        return self._through is not None and self._through >= self._sequencer.latest

    def hear(self, frames: list[bytes], nanoseconds: int) -> list[Record]:
        if len(frames) != 2:
            return []
        records = [Record(frames[0].decode(errors="replace"), nanoseconds, frames[1])]
        self._backlog += 1
        if records[0].topic in FOLLOWED:
            records += [Record(topic, nanoseconds, data) for topic, data in self._follow(frames)]
        return records

    def caught_up(self, nanoseconds: int) -> list[Record]:
        """Call when nothing is waiting. The hub drops only for a reader whose queue is full."""
        backlog, self._backlog = self._backlog, 0
        return [Record(GAP, nanoseconds, pack(Gap(BEHIND)))] if backlog >= QUEUE_MESSAGES else []

    def poll(self, now: float) -> list[Message]:
        if self.is_in_step:
            self._requested = -REQUEST_SECONDS
            if self._bytes_to_spare <= 0 and not self.run_is_over:
                self._bytes_to_spare, self._awaits_spare = SPARE_AFTER_BYTES, True
                return [SnapshotRequest(self.name, opening=True)]
        elif self._heard_clock and now - self._requested >= REQUEST_SECONDS:
            self._requested = now
            return [SnapshotRequest(self.name, after=self._through, opening=True)]
        return []

    def _follow(self, frames: list[bytes]) -> list[tuple[str, bytes]]:
        try:
            message = decode(frames)
        except BadMessage:
            return []
        added = []
        if isinstance(message, Clock):
            self._heard_clock, self.run_is_over = True, message.finished
        if isinstance(message, Entry):
            self._bytes_to_spare -= len(frames[1])
        if isinstance(message, Clock | Entry):
            self._sequencer.hear(message)
        elif isinstance(message, SnapshotChunk) and message.receiver == self.name:
            added = self._open(data) if (data := self._collector.add(message)) else []
        if self._through is not None:
            self._through += len(self._sequencer.take_after(self._through))
        return added

    def _open(self, data: bytes) -> list[tuple[str, bytes]]:
        self._bytes_to_spare = bytes_between_spares(data)
        if self._awaits_spare:
            self._awaits_spare = False
            return [(SPARE, data)]
        before, sequence = self._through, unpack(data, Opening, trusted=True).snapshot.sequence
        if before is not None and sequence <= before:
            return []
        self._through = sequence
        gaps = [] if before is None else [(GAP, pack(Gap(BEHIND, sequence - before)))]
        return [*gaps, (OPENING, data), (SPARE, data)]
