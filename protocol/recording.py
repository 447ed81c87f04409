"""The recording format: MCAP, with a channel for each topic and the bus's own bytes as messages.

Two channels are not on the bus. An `Opening` lets the file stand alone, and a `Gap` marks where
traffic is missing. Files are read as a stream, so one that was cut short reads up to the tear.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

import zstandard
from mcap import records
from mcap.exceptions import McapError
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC, Writer

from .codec import BadMessage, unpack
from .errors import BadInput
from .files import cause_of
from .messages import Clock, Digest, Entry
from .opening import Opening
from .state import Snapshot
from .topics import TOPICS
from .values import Count, Wire

FORMAT = 1
PROFILE = "sketchpath"  # the header's profile is this, a slash, and the format
OPENING, GAP = "recording/opening", "recording/gap"
MAX_RECORD_BYTES = 2**30
DAMAGE = McapError, struct.error, ValueError, KeyError, OverflowError, zstandard.ZstdError


class Gap(Wire, frozen=True):
    """Traffic is missing before this record."""

    reason: str
    lost_entries: Count = 0  # of the journal; with none, the run can still be replayed

    @property
    def words(self) -> str:
        lost = f"{self.lost_entries} entries of the journal are lost"
        return f"{self.reason}; {lost if self.lost_entries else 'other traffic may be missing'}"


TYPES: dict[str, type[Wire]] = {topic.name: topic.message for topic in TOPICS}
TYPES |= {OPENING: Opening, GAP: Gap}


class Record(NamedTuple):
    topic: str
    nanoseconds: int  # when the recorder heard it, since 1970
    data: bytes

    def decode(self) -> Wire:
        """Raises BadMessage if it is of no known topic, or malformed."""
        if self.topic not in TYPES:
            raise BadMessage(f"unknown topic {self.topic!r}")
        return unpack(self.data, TYPES[self.topic], trusted=True)


class RecordingWriter:
    """Its methods raise OSError if the file cannot take more."""

    def __init__(self, file: BinaryIO) -> None:
        self._writer, self._channels = Writer(file), dict[str, int]()
        self._writer.start(f"{PROFILE}/{FORMAT}")

    def add(self, record: Record) -> None:
        topic, time, data = record
        if topic not in self._channels:
            self._channels[topic] = self._writer.register_channel(topic, "msgpack", schema_id=0)
        self._writer.add_message(self._channels[topic], time, data, time)

    def flush(self) -> None:
        self._writer.flush()  # type: ignore[no-untyped-call]

    def finish(self) -> None:
        self._writer.finish()  # type: ignore[no-untyped-call]


class Recording:
    """Iterate for the records. After that, `is_torn` says whether the file lacks its end."""

    def __init__(self, path: Path) -> None:
        self.path, self.is_torn = path, False

    def __iter__(self) -> Iterator[Record]:
        try:
            with self.path.open("rb") as file:
                if file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
                    raise BadInput(f"{self.path}: is not an MCAP recording")
                file.seek(0)
                yield from self._records(file)
        except OSError as error:
            raise BadInput(f"{self.path}: cannot be read: {cause_of(error)}") from None

    def messages(self, *topics: str) -> Iterator[tuple[Record, Wire]]:
        """The records of these topics, each with its message.

        Rubbish that was on the bus is passed over, as every service passed it over.
        """
        for number, record in enumerate(self, start=1):
            if record.topic in topics:
                try:
                    yield record, record.decode()
                except BadMessage as error:
                    if record.topic not in (OPENING, GAP):
                        continue
                    where = f"{self.path}: message {number}, on {record.topic}"
                    raise BadInput(f"{where}: {error}") from None

    def _records(self, file: BinaryIO) -> Iterator[Record]:
        topics: dict[int, str] = {}
        reader = StreamReader(file, validate_crcs=True, record_size_limit=MAX_RECORD_BYTES)
        try:
            for record in reader.records:
                if isinstance(record, records.Message):
                    yield Record(topics[record.channel_id], record.log_time, record.data)
                elif isinstance(record, records.Channel):
                    topics[record.id] = record.topic
                elif isinstance(record, records.Header):
                    self._check_profile(record.profile)
        except BadInput:
            raise
        except (*DAMAGE, MemoryError):  # a damaged length can ask for any amount
            self.is_torn = True

    def _check_profile(self, profile: str) -> None:
        name, _, version = profile.partition("/")
        if name != PROFILE or not version.isdecimal():
            raise BadInput(f"{self.path}: is an MCAP file, but no recording of Sketchpath's")
        if int(version) > FORMAT:
            raise BadInput(
                f"{self.path}: this is recording format {version}, "
                f"and this Sketchpath reads up to format {FORMAT}"
            )


@dataclass
class Stretch:
    """A part of the run in which no entry is missing."""

    opening: Opening
    entries: list[Entry] = field(default_factory=list)
    digests: dict[int, str] = field(default_factory=dict)  # the simulation's own, by sequence
    last_tick: int = 0  # the latest known, which may be after the last entry

    @property
    def sequence(self) -> int:
        return self.opening.snapshot.sequence + len(self.entries)


@dataclass
class RecordedRun:
    stretches: list[Stretch]  # at least one; a new one begins after lost entries
    gaps: list[Gap]
    is_torn: bool


def read_run(path: Path) -> RecordedRun:
    recording, stretches, gaps = Recording(path), list[Stretch](), list[Gap]()
    entries, digests, told = dict[int, Entry](), dict[int, str](), dict[int, int]()
    for _, message in recording.messages(OPENING, GAP, "journal", "digest", "clock"):
        match message:
            case Opening():
                stretches.append(Stretch(message, digests=digests))
            case Gap():
                gaps.append(message)
            case Entry():
                entries[message.sequence] = message
            case Digest():
                digests[message.sequence] = message.digest
            case Clock():
                told[message.sequence] = int(message.ticks)
    if not stretches:
        raise BadInput(f"{path}: the recording ends before it holds a scene")
    for stretch, following in zip(stretches, [*stretches[1:], None], strict=True):
        while (entry := entries.get(stretch.sequence + 1)) and not (
            following and entry.sequence > following.opening.snapshot.sequence
        ):
            stretch.entries.append(entry)
        last = stretch.entries[-1] if stretch.entries else stretch.opening.snapshot
        stretch.last_tick = max(last.tick, told.get(stretch.sequence, 0))
    if lost := sum(sequence > stretches[-1].sequence for sequence in entries):
        gaps.append(Gap("the recording ended before missing entries came", lost))
    return RecordedRun(stretches, gaps, recording.is_torn)


def read_journal(path: Path) -> tuple[Snapshot, list[Entry]]:
    """A recording's first state, and the entries from there to its end or its first lost entry."""
    return journal_of(read_run(path).stretches[0])


def journal_of(stretch: Stretch) -> tuple[Snapshot, list[Entry]]:
    """Where the run's end was not recorded, an empty entry stands at the last time that was."""
    start, entries = stretch.opening.snapshot, list(stretch.entries)
    if stretch.last_tick > (entries[-1] if entries else start).tick:
        entries.append(Entry(stretch.sequence + 1, stretch.last_tick))
    return start, entries
