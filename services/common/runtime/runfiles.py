"""What a run keeps in its folder: how it began, and the journal of all that happened since.

Beside them lie the latest checkpoint and the clock's position, from which a new simulation goes
on. All of it outlives a process, and none of it needs to outlive the machine.
"""

import struct
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sketchpath.protocol.codec import pack, unpack
from sketchpath.protocol.files import write_atomically
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.scene import Step
from sketchpath.protocol.state import Snapshot
from sketchpath.protocol.values import Wire

LENGTH = struct.Struct("<I")
POSITION = struct.Struct("<qdq")
REREAD_ENTRIES = 256  # from before a checkpoint, for readers that missed them


class Start(Wire, frozen=True):
    snapshot: Snapshot
    script: list[Step]
    inputs: list[str] = []  # the paths of the files that it was read from


class Checkpoint(Wire, frozen=True):
    snapshot: Snapshot  # without the terrain
    history: bytes
    offset: int  # of an entry in the journal, at or before the snapshot


class Position(NamedTuple):
    """Where the clock stood when the journal was `sequence` long."""

    sequence: int
    ticks: float
    horizon_tick: int  # how far the external clock may go, or -1 while it may not


class Saved(NamedTuple):
    checkpoint: Checkpoint | None
    entries: list[Entry]  # all that follow the checkpoint, and some before it
    position: Position | None


def write_start(folder: Path, start: Start) -> None:
    with write_atomically(folder / "start") as file:
        file.write(pack(start))


def read_start(folder: Path) -> Start:
    return unpack((folder / "start").read_bytes(), Start, trusted=True)


def read_journal(folder: Path) -> Iterator[Entry]:
    """Every whole entry. One that a dying writer left torn was never acknowledged."""
    for record in _records(folder / "journal", 0):
        yield unpack(record, Entry, trusted=True)


class RunFiles:
    """The simulation's hand on the folder. Call `recover` before anything else."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._journal = (folder / "journal").open("ab")
        (folder / "clock").touch()
        self._clock = (folder / "clock").open("r+b", buffering=0)
        self._offsets = deque([0], maxlen=REREAD_ENTRIES)  # the last is the journal's end

    def recover(self) -> Saved:
        checkpoint, entries, path = None, [], self._folder / "checkpoint"
        if path.exists():
            checkpoint = unpack(path.read_bytes(), Checkpoint, trusted=True)
        self._offsets.clear()
        self._offsets.append(checkpoint.offset if checkpoint else 0)
        for record in _records(self._folder / "journal", self._offsets[0]):
            entries.append(unpack(record, Entry, trusted=True))
            self._offsets.append(self._offsets[-1] + LENGTH.size + len(record))
        self._journal.truncate(self._offsets[-1])
        self._clock.seek(0)
        data = self._clock.read(POSITION.size)
        return Saved(checkpoint, entries, Position(*POSITION.unpack(data)) if data else None)

    def append(self, entry: Entry) -> None:
        """On return the entry outlives this process."""
        record = pack(entry)
        self._journal.write(LENGTH.pack(len(record)) + record)
        self._journal.flush()
        self._offsets.append(self._offsets[-1] + LENGTH.size + len(record))

    def save_position(self, position: Position) -> None:
        self._clock.seek(0)
        self._clock.write(POSITION.pack(*position))

    def save_checkpoint(self, snapshot: Snapshot, history: bytes) -> None:
        """Without waiting for the disk, which would hold up orders. If it fails, the last stays."""
        draft = self._folder / "checkpoint.part"
        with suppress(OSError):
            draft.write_bytes(pack(Checkpoint(snapshot, history, self._offsets[0])))
            draft.replace(self._folder / "checkpoint")


def _records(path: Path, offset: int) -> Iterator[bytes]:
    if not path.exists():
        return
    with path.open("rb") as file:
        file.seek(offset)
        while len(header := file.read(LENGTH.size)) == LENGTH.size:
            (length,) = LENGTH.unpack(header)
            if len(record := file.read(length)) < length:
                return
            yield record
