"""The player speaks as a simulation does, so the window needs no second way to get its world.

It numbers a journal of its own: the recorded entries as they fall due, the answers to the
window's buttons, and for each leap an entry that loads the state there.
"""

from msgspec.structs import replace

from sketchpath.protocol import changes, commands
from sketchpath.protocol.chunks import in_chunks
from sketchpath.protocol.codec import pack
from sketchpath.protocol.messages import (
    Clock,
    Entry,
    Health,
    Message,
    Seek,
    SnapshotRequest,
    Submit,
)
from sketchpath.protocol.recording import RecordedRun
from sketchpath.protocol.replica import COAST_SECONDS
from sketchpath.protocol.state import Snapshot
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.player.timeline import Timeline, is_a_leap

CLOCK_SECONDS = 0.1
FRAME_SECONDS = 0.02
RECORDED = "recorded"  # in place of the senders of then, whose names the processes of now may have
READ_ONLY = "this is a recording, which cannot be changed"


class Player:
    listens: tuple[type[Message], ...] = (Submit, Seek, SnapshotRequest, Health)
    is_ready = True

    def __init__(self, run: RecordedRun, ends: bool = False) -> None:
        """With `ends`, the run is over when the recording is; otherwise it pauses there."""
        self._ends = ends
        self._reel, self._controls = Timeline(run), changes.Controls()
        self._playhead, self._sequence = 0.0, 0
        self._sought: float | None = None
        self._applied: dict[str, int] = {}
        self._waiting_for = ["viewer"]
        self._advanced: float | None = None
        self._told = -CLOCK_SECONDS

    def patience_seconds(self, now: float) -> float:
        return FRAME_SECONDS if self._rate() else CLOCK_SECONDS

    def handle(self, message: Message, now: float) -> list[Message]:
        match message:
            case Submit() if message.number > self._applied.get(message.sender, 0):
                self._applied[message.sender] = message.number
                return self.poll(now) + self._obey(message)
            case Seek():
                self._sought = message.ticks  # of a drag's many, only the latest is worth the work
            case SnapshotRequest():
                return in_chunks(self._snapshot(), message.sender, self._sequence)
            case Health(role="viewer", status="ready"):
                self._waiting_for = []
        return []

    def poll(self, now: float) -> list[Message]:
        elapsed = 0.0 if self._advanced is None else min(now - self._advanced, COAST_SECONDS)
        self._advanced = now
        if self._sought is None:
            out = self._play(elapsed * self._rate() * TICKS_PER_SECOND)
        else:
            out, self._sought = [self._leap(self._sought)], None
        if self._playhead == self._reel.length_ticks and self._rate():
            out.append(self._set(None, paused=True, finished=self._ends))
        if out or now - self._told >= CLOCK_SECONDS:
            self._told = now
            out.append(self._clock())
        return out

    def _obey(self, submit: Submit) -> list[Message]:
        out: list[Message]
        match submit.command:
            case commands.Pace(paused, speed, step_ticks):
                out = self._play(step_ticks if paused else 0)
                if not paused and self._playhead == self._reel.length_ticks:
                    out.append(self._leap(0))
                out.append(self._set(submit, paused=paused, speed=speed))
            case commands.Restart():
                out = [self._leap(0), self._set(submit, paused=False)]
            case commands.Finish():
                out = [self._set(submit, finished=True)]
            case None:
                out = [self._number(Entry(0, self._tick(), submit, events=submit.notices))]
            case _:
                out = [self._number(Entry(0, self._tick(), submit, READ_ONLY))]
        return [*out, self._clock()]

    def _play(self, ticks: float) -> list[Message]:
        self._playhead = min(self._playhead + ticks, self._reel.length_ticks)
        entries = self._reel.play_to(self._playhead)
        if any(map(is_a_leap, entries)):
            return [self._leap(self._playhead)]
        return [self._number(_as_played(entry)) for entry in entries]

    def _leap(self, playhead: float) -> Entry:
        self._playhead = min(max(playhead, 0), self._reel.length_ticks)
        self._reel.wind_to(self._playhead)
        there = changes.Restarted(pack(replace(self._snapshot(), terrain=None)))
        return self._number(Entry(0, self._tick(), changes=[there]))

    def _set(self, submit: Submit | None, **controls: float) -> Entry:
        self._controls = replace(self._controls, **controls)
        return self._number(Entry(0, self._tick(), submit, changes=[self._controls]))

    def _number(self, entry: Entry) -> Entry:
        self._sequence += 1
        return replace(entry, sequence=self._sequence)

    def _snapshot(self) -> Snapshot:
        snapshot, applied = self._reel.state.snapshot(), list(self._applied.items())
        return replace(snapshot, sequence=self._sequence, controls=self._controls, applied=applied)

    def _tick(self) -> int:
        return int(self._reel.ticks_at(self._playhead))

    def _rate(self) -> float:
        stands = self._waiting_for or self._controls.paused or self._controls.finished
        return 0.0 if stands else self._controls.speed

    def _clock(self) -> Clock:
        return Clock(
            self._sequence,
            self._reel.ticks_at(self._playhead),
            self._rate(),
            waiting_for=self._waiting_for,
            finished=self._controls.finished,
            playhead=(self._playhead, self._reel.length_ticks),
        )


def _as_played(entry: Entry) -> Entry:
    """Without the pauses and the ending of then: the controls are now the watcher's."""
    kept = [change for change in entry.changes if not isinstance(change, changes.Controls)]
    submit = entry.submit and replace(entry.submit, sender=RECORDED)
    return replace(entry, submit=submit, changes=[*kept])
