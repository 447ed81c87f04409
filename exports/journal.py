"""`run.journal`: the file that lets a run's folder stand alone.

It holds the first state, with the terrain, and what changed since. Who sent what, and whatever
was refused, is left out, so that equal runs give equal bytes.
"""

import zlib
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from sketchpath.protocol.changes import Noted
from sketchpath.protocol.codec import BadMessage, pack, unpack
from sketchpath.protocol.commands import Act, Command, Pose, Propose, Store
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_bytes, write_atomically
from sketchpath.protocol.messages import Entry, Submit
from sketchpath.protocol.state import Snapshot
from sketchpath.protocol.values import Wire

NAME = "run.journal"
SIGNATURE, FORMAT = b"sketchpath journal ", 1
QUICKEST = 1


class Journal(Wire, frozen=True):
    start: Snapshot
    entries: list[Entry]
    last_tick: int


def write_journal(start: Snapshot, entries: Iterable[Entry], last_tick: int, path: Path) -> None:
    kept = [entry for entry in entries if entry.changes]
    journal = Journal(
        replace(start, sequence=0, applied=[]),
        [_anonymous(entry, sequence) for sequence, entry in enumerate(kept, 1)],
        last_tick,
    )
    with write_atomically(path) as file:
        file.write(SIGNATURE + b"%d\n" % FORMAT + zlib.compress(pack(journal), QUICKEST))


def read_journal(path: Path) -> Journal:
    first_line, _, body = read_bytes(path).partition(b"\n")
    version = first_line.removeprefix(SIGNATURE)
    if not (first_line.startswith(SIGNATURE) and version.isdigit()):
        raise BadInput(f"{path}: is not the journal of a run")
    if version != b"%d" % FORMAT:
        raise BadInput(
            f"{path}: this is journal format {version[:9].decode()}, "
            f"and this Sketchpath reads up to format {FORMAT}"
        )
    try:
        return unpack(zlib.decompress(body), Journal, trusted=True)
    except (zlib.error, BadMessage) as error:
        raise BadInput(f"{path}: the file is damaged: {error}") from None


def _anonymous(entry: Entry, sequence: int) -> Entry:
    command = _needed_command(entry)
    submit = Submit("run", sequence, command) if command else None
    return Entry(sequence, entry.tick, submit, changes=entry.changes)


def _needed_command(entry: Entry) -> Command | None:
    """Steps, key frames and working documents are held by the command, not by its changes."""
    command = entry.submit.command if entry.submit else None
    act = command.act if isinstance(command, Store) else command
    if isinstance(act, Act) and any(isinstance(change, Noted) for change in entry.changes):
        return Act(documents=act.documents)
    return command if isinstance(command, Propose | Pose) else None
