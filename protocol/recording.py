"""The recording format: MCAP, with a channel for each topic and the bus's own bytes as messages.

Three channels are not on the bus. An `Opening` lets the file stand alone, a spare one lets it be
read on after damage, and a `Gap` marks where traffic is missing. Files are read as a stream, so one
that was cut short reads up to the tear.
"""

import mmap
import os
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

from mcap import records
from mcap.writer import Writer

from . import _mcap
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
SPARE = "recording/spare"
_DAMAGED = "the file is damaged"
MAX_RECORD_BYTES, DAMAGE = _mcap.MAX_RECORD_BYTES, _mcap.FAULTS


class Gap(Wire, frozen=True):
    """Traffic is missing before this record."""

    reason: str
    lost_entries: Count = 0  # of the journal; with none, the run can still be replayed

    @property
    def words(self) -> str:
        lost = f"{self.lost_entries} entries of the journal are lost"
        return f"{self.reason}; {lost if self.lost_entries else 'other traffic may be missing'}"


TYPES: dict[str, type[Wire]] = {topic.name: topic.message for topic in TOPICS}
TYPES |= {OPENING: Opening, SPARE: Opening, GAP: Gap}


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
        self._writer, self._channels = Writer(file, enable_data_crcs=True), dict[str, int]()
        self._writer.start(f"{PROFILE}/{FORMAT}")

    def add(self, record: Record) -> None:
        topic, time, data = record
        if topic == SPARE:
            self.flush()  # damage takes a whole chunk, so a spare has one to itself
        if topic not in self._channels:
            self._channels[topic] = self._writer.register_channel(topic, "msgpack", schema_id=0)
        self._writer.add_message(self._channels[topic], time, data, time)
        if topic == SPARE:
            self.flush()

    def flush(self) -> None:
        self._writer.flush()  # type: ignore[no-untyped-call]

    def finish(self) -> None:
        self._writer.finish()  # type: ignore[no-untyped-call]


class Recording:
    """Iterate for the records that can be read.

    After that, `is_torn` says whether the file lacks its end, and `damaged_at` has the first byte
    of each part that is not as it was written.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.is_torn, self.damaged_at = path, False, list[int]()

    def __iter__(self) -> Iterator[Record]:
        try:
            with (
                self.path.open("rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                if os.fstat(file.fileno()).st_size
                else nullcontext(b"") as data,
            ):
                if not _mcap.is_mcap(data):
                    raise BadInput(f"{self.path}: is not an MCAP recording")
                yield from self._records(data)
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
                    if record.topic not in (OPENING, SPARE, GAP):
                        continue
                    where = f"{self.path}: message {number}, on {record.topic}"
                    raise BadInput(f"{where}: {error}") from None

    def _records(self, data: _mcap.Data) -> Iterator[Record]:
        topics, self.damaged_at = dict[int, str](), []
        for record in _mcap.walk(data):
            match record:
                case records.Message() if record.channel_id in topics:
                    yield Record(topics[record.channel_id], record.log_time, record.data)
                case records.Channel():
                    topics[record.id] = record.topic
                case records.Header() if not _is_misspelt(record.profile, data):
                    self._check_profile(record.profile)
                case _mcap.Flaw(is_tear=True):
                    self.is_torn = True
                case _mcap.Flaw():
                    self.damaged_at.append(record.at)
                    topics = {each.id: each.topic for each in _mcap.listed_channels(data)} | topics

    def _check_profile(self, profile: str) -> None:
        name, _, version = profile.partition("/")
        if name != PROFILE or not version.isdecimal():
            raise BadInput(f"{self.path}: is an MCAP file, but no recording of Sketchpath's")
        if int(version) > FORMAT:
            raise BadInput(
                f"{self.path}: this is recording format {version}, "
                f"and this Sketchpath reads up to format {FORMAT}"
            )


def _is_misspelt(profile: str, data: _mcap.Data) -> bool:
    """Whether damage, and not another program or release, made the profile what it is."""
    ours = f"{PROFILE}/{FORMAT}"
    return (
        len(profile) == len(ours)
        and sum(map(str.__ne__, profile, ours)) == 1
        and any(isinstance(each, _mcap.Flaw) and not each.is_tear for each in _mcap.walk(data))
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
    damaged_at: list[int] = field(default_factory=list)  # bytes of the file


def read_run(path: Path) -> RecordedRun:
    recording, gaps = Recording(path), list[Gap]()
    entries, digests, told = dict[int, Entry](), dict[int, str](), dict[int, int]()
    stretches, flaws_met = list[Stretch](), 0
    for record, message in recording.messages(OPENING, SPARE, GAP, "journal", "digest", "clock"):
        match message:
            case Opening() if record.topic == OPENING:
                stretches.append(Stretch(message, digests=digests))
            case Opening() if len(recording.damaged_at) > flaws_met:
                flaws_met = len(recording.damaged_at)
                reached = stretches[-1].sequence if stretches else 0
                while stretches and reached + 1 in entries:
                    reached += 1
                if (lost := message.snapshot.sequence - reached) > 0 or not stretches:
                    gaps.append(Gap(_DAMAGED, lost))
                    stretches.append(Stretch(message, digests=digests))
            case Gap():
                gaps.append(message)
            case Entry():
                entries[message.sequence] = message
            case Digest():
                digests[message.sequence] = message.digest
            case Clock():
                told[message.sequence] = int(message.ticks)
    if recording.damaged_at and not stretches:
        at = recording.damaged_at[0]
        raise _mcap.Damaged(f"{path}: is damaged at byte {at}, and its scene is lost")
    if not stretches:
        raise BadInput(f"{path}: the recording ends before it holds a scene")
    for stretch, following in zip(stretches, [*stretches[1:], None], strict=True):
        while (entry := entries.get(stretch.sequence + 1)) and not (
            following and entry.sequence > following.opening.snapshot.sequence
        ):
            stretch.entries.append(entry)
        last = stretch.entries[-1] if stretch.entries else stretch.opening.snapshot
        stretch.last_tick = max(last.tick, told.get(stretch.sequence, 0))
    reached = stretches[-1].sequence
    if len(recording.damaged_at) > flaws_met and (
        lost := max(0, *entries, *told, reached) - reached
    ):
        gaps.append(Gap(_DAMAGED, lost))
    elif lost := sum(sequence > reached for sequence in entries):
        gaps.append(Gap("the recording ended before missing entries came", lost))
    return RecordedRun(stretches, gaps, recording.is_torn, recording.damaged_at)


def read_journal(path: Path) -> tuple[Snapshot, list[Entry]]:
    """A recording's first state, and the entries from there to its end or its first lost entry."""
    return journal_of(read_run(path).stretches[0])


def journal_of(stretch: Stretch) -> tuple[Snapshot, list[Entry]]:
    """Where the run's end was not recorded, an empty entry stands at the last time that was."""
    start, entries = stretch.opening.snapshot, list(stretch.entries)
    if stretch.last_tick > (entries[-1] if entries else start).tick:
        entries.append(Entry(stretch.sequence + 1, stretch.last_tick))
    return start, entries
