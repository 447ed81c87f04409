"""A take: a shot played to its end on the stepped clock, with its state at any moment."""

from bisect import bisect_right

import msgspec
from msgspec.structs import replace

from sketchpath.protocol.changes import Restarted
from sketchpath.protocol.codec import unpack
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.scene import Step
from sketchpath.protocol.state import Snapshot, State
from sketchpath.protocol.values import Count, TerrainData, Wire

FILE = "take"  # in the run's folder


class StepOutcome(msgspec.Struct):
    """What came of one step."""

    end_tick: int  # when the last of its agents had arrived, given up, or got another order
    arrived: bool = False  # they all got there
    trouble: str = ""


class Keyframe(Wire, frozen=True):
    entries: Count  # that lie behind it
    snapshot: bytes  # without the terrain; packed, so that reading a take is quick


class Take(Wire, frozen=True):
    revision: Count  # of the shot
    script: list[Step]  # in order of time, with each stroke as the command that it gave
    outcomes: list[StepOutcome]  # for each step
    entries: list[Entry]
    keyframes: list[Keyframe]  # the first is time zero
    last_tick: Count
    through: Count = 0  # if the script came from the live journal, its position then

    def start(self, terrain: TerrainData) -> Snapshot:
        return replace(unpack(self.keyframes[0].snapshot, Snapshot, trusted=True), terrain=terrain)


class TakePlayer:
    """One state that is moved through a take, either way, from the nearest keyframe."""

    def __init__(self, take: Take, terrain: TerrainData) -> None:
        self.take, self._state, self._played = take, State(take.start(terrain)), 0
        self._ticks: float | None = None

    def state_at(self, ticks: float) -> State:
        if ticks == self._ticks:  # a frame asks many times
            return self._state
        entries, keyframes, self._ticks = self.take.entries, self.take.keyframes, ticks
        wanted = bisect_right(entries, ticks, key=lambda entry: entry.tick)
        nearest = keyframes[bisect_right(keyframes, wanted, key=lambda key: key.entries) - 1]
        if not nearest.entries <= self._played <= wanted:
            self._state.change(Restarted(nearest.snapshot))
            self._played = nearest.entries
        for entry in entries[self._played : wanted]:
            self._state.apply(entry)
        self._played, self._state.tick = wanted, int(ticks)
        return self._state
