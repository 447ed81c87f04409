"""A recorded run on one time line, with its state at any point of it."""

from bisect import bisect_right
from typing import NamedTuple

from msgspec.structs import replace

from sketchpath.protocol.changes import Restarted
from sketchpath.protocol.codec import pack
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.recording import RecordedRun, journal_of
from sketchpath.protocol.state import Snapshot, State

ENTRIES_A_KEYFRAME = 500


class TimelineFrame(NamedTuple):
    at: int  # ticks from the beginning of the recording
    entry: Entry


class Timeline:
    """The run's own clock may go back, at a restart, or leap, over a gap. The playhead does not."""

    def __init__(self, run: RecordedRun) -> None:
        self._frames = _frames_of(run)
        self.length_ticks = self._frames[-1].at if self._frames else 0
        self._keyframes: list[Snapshot] = [run.stretches[0].opening.snapshot]
        self.state, self._played = State(self._keyframes[0]), 0

    def ticks_at(self, playhead: float) -> float:
        """The run's own time. The timeline must have been moved to `playhead`."""
        return (
            self.state.tick + playhead - (self._frames[self._played - 1].at if self._played else 0)
        )

    def play_to(self, playhead: float) -> list[Entry]:
        """Forwards; returns the entries that were passed."""
        passed = []
        while self._played < len(self._frames) and self._frames[self._played].at <= playhead:
            passed.append(entry := self._frames[self._played].entry)
            self.state.apply(entry)
            self._played += 1
            if self._played == len(self._keyframes) * ENTRIES_A_KEYFRAME:
                self._keyframes.append(self.state.snapshot())
        return passed

    def wind_to(self, playhead: float) -> None:
        wanted = bisect_right(self._frames, playhead, key=lambda frame: frame.at)
        nearest = min(wanted // ENTRIES_A_KEYFRAME, len(self._keyframes) - 1)
        if not nearest * ENTRIES_A_KEYFRAME <= self._played <= wanted:
            self.state, self._played = State(self._keyframes[nearest]), nearest * ENTRIES_A_KEYFRAME
        self.play_to(playhead)


def is_a_leap(entry: Entry) -> bool:
    return any(isinstance(change, Restarted) for change in entry.changes)


def _frames_of(run: RecordedRun) -> list[TimelineFrame]:
    frames, at = [], 0
    for stretch in run.stretches:
        start, entries = journal_of(stretch)
        if stretch is not run.stretches[0]:
            leap = Restarted(pack(replace(start, terrain=None)))
            frames.append(TimelineFrame(at, Entry(start.sequence, start.tick, changes=[leap])))
        tick = start.tick
        for entry in entries:
            # A restart's entry bears the tick that it leads to; the old time line ends before it.
            at, tick = at + max(entry.tick - tick, 0), entry.tick
            frames.append(TimelineFrame(at, entry))
    return frames
