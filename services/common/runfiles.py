"""What a run keeps in its folder: how it began, and the journal of all that happened since."""

import struct
from collections.abc import Iterator
from pathlib import Path

from protocol.codec import pack, unpack
from protocol.files import write_atomically
from protocol.messages import Entry
from protocol.scene import Step
from protocol.state import Snapshot
from protocol.values import Wire

LENGTH = struct.Struct("<I")


class Start(Wire, frozen=True):
    snapshot: Snapshot
    script: list[Step]


def write_start(folder: Path, start: Start) -> None:
    with write_atomically(folder / "start") as file:
        file.write(pack(start))


def read_start(folder: Path) -> Start:
    return unpack((folder / "start").read_bytes(), Start, trusted=True)


def read_journal(folder: Path) -> Iterator[Entry]:
    """Every whole entry. One that a dying writer left torn was never acknowledged."""
    for record in _records(folder / "journal"):
        yield unpack(record, Entry, trusted=True)


class JournalWriter:
    def __init__(self, folder: Path) -> None:
        path = folder / "journal"
        whole = sum(LENGTH.size + len(record) for record in _records(path))
        self._file = path.open("ab")
        self._file.truncate(whole)

    def append(self, entry: Entry) -> None:
        """On return the entry outlives this process."""
        record = pack(entry)
        self._file.write(LENGTH.pack(len(record)) + record)
        self._file.flush()


def _records(path: Path) -> Iterator[bytes]:
    if not path.exists():
        return
    with path.open("rb") as file:
        while len(header := file.read(LENGTH.size)) == LENGTH.size:
            (length,) = LENGTH.unpack(header)
            if len(record := file.read(length)) < length:
                return
            yield record
