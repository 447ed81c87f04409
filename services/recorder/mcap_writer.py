"""The recorder's file. Whatever goes wrong with it stops the recording, and nothing else."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from sketchpath.protocol._windows import once_closed
from sketchpath.protocol.codec import pack, unpack
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import cause_of
from sketchpath.protocol.recording import GAP, Gap, Record, Recording, RecordingWriter, read_run
from sketchpath.services.recorder.claim import earlier_of

RESTARTED = "the recorder was started again"


class McapWriter:
    def __init__(self, path: Path, say: Callable[[str], None]) -> None:
        self._path, self._say = path, say
        self._earlier = earlier_of(path)
        self._file: BinaryIO | None = None
        self._writer: RecordingWriter | None = None
        self.has_failed = False

    def open(self, nanoseconds: int) -> int | None:
        """Returns the journal position that an earlier recorder reached in this file, if any."""
        through = None
        try:
            if self._earlier.exists():  # the last recorder died in the middle of copying
                once_closed(lambda: self._earlier.replace(self._path))
            if self._path.is_file() and self._path.stat().st_size:
                with suppress(BadInput):
                    through = read_run(self._path).stretches[-1].sequence
            if through is None:
                self._begin()
            else:
                self._continue()
                self.write([Record(GAP, nanoseconds, pack(Gap(RESTARTED)))])
        except (OSError, BadInput) as error:
            self._fail(error)
        return through

    def write(self, records: Iterable[Record]) -> None:
        for record in records:
            self._attempt(RecordingWriter.add, record)
            if record.topic == GAP and not self.has_failed:
                self._say(f"{self._path} has a gap: {unpack(record.data, Gap).words}")

    def flush(self) -> None:
        self._attempt(RecordingWriter.flush)

    def close(self) -> None:
        self._attempt(RecordingWriter.finish)
        try:
            if self._file:
                self._file.close()
        except OSError as error:
            self._fail(error)

    def _begin(self) -> RecordingWriter:
        self._file = self._path.open("wb")
        self._writer = RecordingWriter(self._file)
        return self._writer

    def _continue(self) -> None:
        """By copying: MCAP cannot be appended to, as its index covers the whole file."""
        once_closed(lambda: self._path.replace(self._earlier))
        try:
            writer = self._begin()
            for record in Recording(self._earlier):
                writer.add(record)
            writer.flush()
        except OSError:
            self._let_go()
            self._earlier.replace(self._path)
            raise
        once_closed(self._earlier.unlink)

    def _attempt(self, action: Callable[..., None], *arguments: Record) -> None:
        try:
            if self._writer:
                action(self._writer, *arguments)
        except OSError as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self.has_failed = True
        self._say(
            f"the recording has stopped, and the run goes on: {self._path}: {cause_of(error)}"
        )
        self._let_go()

    def _let_go(self) -> None:
        file, self._file, self._writer = self._file, None, None
        with suppress(OSError):
            if file:
                file.close()
