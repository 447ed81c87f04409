"""The recording of a `World`. It holds the one course of events that led to the world's end."""

import time
import warnings
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from sketchpath.protocol._overwriting import Output, check_outputs
from sketchpath.protocol.codec import pack
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import cause_of, write_atomically
from sketchpath.protocol.messages import Clock, Done, Entry, Message
from sketchpath.protocol.opening import Opening
from sketchpath.protocol.recording import OPENING, SPARE, Record, Recording, RecordingWriter
from sketchpath.protocol.topics import BY_MESSAGE
from sketchpath.services.recorder.core import bytes_between_spares
from sketchpath.services.recorder.mcap_writer import McapWriter

FLUSH_SECONDS = 0.5


@dataclass(frozen=True)
class Bookmark:
    recorder: object
    spans: tuple[range, ...]  # the numbers of the records that led to this moment
    clock: Clock | None


class WorldRecorder:
    """Records go straight to the file until a snapshot is restored.

    MCAP cannot be wound back, so later ones wait in memory, and `close` writes the file again.
    """

    def __init__(self, name: str | PathLike[str], overwrite: bool, opening: Opening) -> None:
        self._path = _claimed(name, overwrite, opening.inputs)
        self._writer = McapWriter(self._path, lambda text: warnings.warn(text, stacklevel=2))
        self._writer.open(time.time_ns())
        self._identity, self._count = object(), 0
        self._earlier_spans: tuple[range, ...] = ()
        self._span_start, self._flushed = 0, time.monotonic()
        self._held: list[Record] | None = None
        self._clock: Clock | None = None
        self._is_closed = False
        self._write(OPENING, pack(opening))
        self.add_spare(opening)
        self._writer.flush()

    @property
    def is_spare_due(self) -> bool:
        return self._bytes_to_spare <= 0

    def add_spare(self, opening: Opening) -> None:
        self._write(SPARE, data := pack(opening))
        self._bytes_to_spare = bytes_between_spares(data)

    def add(self, message: Message) -> None:
        if not isinstance(message, Done):
            self._write(BY_MESSAGE[type(message)].name, data := pack(message))
            self._bytes_to_spare -= len(data) * isinstance(message, Entry)

    def tell_time(self, sequence: int, ticks: float) -> None:
        self._clock = Clock(sequence, ticks, 0, stepped=True, external=True)
        if self._held is None and time.monotonic() - self._flushed >= FLUSH_SECONDS:
            self.add(self._clock)
            self._writer.flush()
            self._flushed = time.monotonic()

    def bookmark(self) -> Bookmark:
        spans = *self._earlier_spans, range(self._span_start, self._count)
        return Bookmark(self._identity, spans, self._clock)

    def go_back(self, bookmark: Bookmark | None) -> None:
        if bookmark is None or bookmark.recorder is not self._identity:
            raise BadInput("snapshot: a world that records can restore only its own snapshots")
        if self._held is None:
            self._writer.close()
            self._held = []
        self._earlier_spans, self._span_start = bookmark.spans, self._count
        self._clock = bookmark.clock

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        if self._clock:
            self.add(self._clock)
        if self._held is None:
            self._writer.close()
        elif not self._writer.has_failed:
            records = [*Recording(self._path), *self._held]
            with write_atomically(self._path) as file:
                writer = RecordingWriter(file)
                for span in self.bookmark().spans:
                    for number in span:
                        writer.add(records[number])
                writer.finish()

    def _write(self, topic: str, data: bytes) -> None:
        record = Record(topic, time.time_ns(), data)
        self._count += 1
        if self._held is None:
            self._writer.write([record])
        else:
            self._held.append(record)


def _claimed(name: str | PathLike[str], overwrite: bool, inputs: list[str]) -> Path:
    """The file, made and empty."""
    if not isinstance(name, str | PathLike):
        raise BadInput(f"record: give the name of a file, not {name!r:.40}")
    path = Path(name).absolute()
    check_outputs([Output(path, "the recording")], inputs)
    try:
        path.open("wb" if overwrite else "xb").close()
    except (OSError, ValueError) as error:
        if isinstance(error, FileExistsError) and path.is_file():
            raise BadInput(f"record: {path} exists already; overwrite=True replaces it") from None
        raise BadInput(f"record: {path} cannot be written: {cause_of(error)}") from None
    return path
