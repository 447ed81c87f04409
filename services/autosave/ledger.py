"""What a run's journal comes to: the state, and the commands that led to it."""

from sketchpath.protocol import commands
from sketchpath.protocol._cameras import CameraTrack
from sketchpath.protocol.messages import REPLAY, SCRIPT, Entry
from sketchpath.protocol.scene import Step
from sketchpath.protocol.state import State
from sketchpath.services.common.runtime.runfiles import Start
from sketchpath.services.common.script.playing import timed_commands
from sketchpath.services.common.script.writing import is_a_step, step_of

Timed = tuple[int, commands.Command, int]  # the tick, and after the command the person


class SaveLedger:
    def __init__(self, start: Start) -> None:
        self.start, self.state = start, State(start.snapshot)
        self.tick = self.state.tick  # the latest that is known, from an entry or from the clock
        self.given: list[Timed] = []
        self.to_replay: list[Timed] = []  # given before a restart, and not yet given again
        self.worked_at = 0  # the journal position of the last thing done that is worth keeping
        self._cameras: list[CameraTrack] | None = None  # at the latest revision
        self._steps: dict[int, tuple[Timed, Step]] = {}  # by identity, so each is made only once

    def enter(self, entry: Entry) -> None:
        """Entries must come in order. Those that are known already are passed over."""
        if entry.sequence != self.state.sequence + 1:
            return
        self.state.apply(entry)
        self.tick = max(self.tick, entry.tick)
        if entry.submit and entry.submit.sender == REPLAY:
            del self.to_replay[:1]
        if entry.submit is None or (command := entry.submit.command) is None or entry.refusal:
            return
        if isinstance(command, commands.Restart):
            self.to_replay = sorted(self.given + self.to_replay, key=lambda timed: timed[0])
            self.given, self.tick = [], 0
        elif isinstance(command, commands.Revise):
            self._revise(command, entry)
        elif is_a_step(command):
            self.given.append((entry.tick, commands.as_asked(command), entry.submit.person))
            if entry.submit.sender not in (SCRIPT, REPLAY) and type(command) is not commands.Select:
                self.worked_at = entry.sequence

    def _revise(self, command: commands.Revise, entry: Entry) -> None:
        """Opening the time line and scrubbing are no work."""
        timed = timed_commands(command.script, self.state)
        is_first = self._cameras is None
        had = self.start.snapshot.cameras if is_first else self._cameras
        if self.state.cameras != had or not (is_first or timed == self.given + self.to_replay):
            self.worked_at = entry.sequence
        past = sum(tick <= entry.tick for tick, *_ in timed)
        self.given, self.to_replay, self.tick = timed[:past], timed[past:], entry.tick
        self._cameras = self.state.cameras

    def script(self, past: bool = True) -> list[Step]:
        """All that is still to come, and with `past` all that has been done."""
        timed = self.given * past + self.to_replay
        known, terrain = self._steps, self.state.terrain
        self._steps = {
            id(each): known.get(id(each)) or (each, step_of(each[0], each[1], terrain, each[2]))
            for each in timed
        }
        steps = [self._steps[id(each)][1] for each in timed]
        return sorted([s for s in steps if s.actions] + self.steps_to_come(), key=lambda s: s.t)

    def steps_to_come(self) -> list[Step]:
        """Of the script that the run began with."""
        script = sorted(self.start.script, key=lambda step: step.t)
        return script[self.state.applied.get(SCRIPT, 0) :]
