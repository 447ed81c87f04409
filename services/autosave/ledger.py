"""What a run's journal comes to: the state, and the commands that led to it."""

from sketchpath.protocol import commands
from sketchpath.protocol.messages import REPLAY, SCRIPT, Entry
from sketchpath.protocol.scene import Step
from sketchpath.protocol.state import State
from sketchpath.services.common.runtime.runfiles import Start

UNSCRIPTED = commands.Propose, commands.Pace, commands.Restart, commands.Finish
Timed = tuple[int, commands.Command, int]  # the tick, and after the command the person


class Ledger:
    def __init__(self, start: Start) -> None:
        self.start, self.state = start, State(start.snapshot)
        self.tick = self.state.tick  # the latest that is known, from an entry or from the clock
        self.given: list[Timed] = []
        self.to_replay: list[Timed] = []  # given before a restart, and not yet given again
        self.worked_at = 0  # the journal position of the last thing done that is worth keeping

    def enter(self, entry: Entry) -> None:
        """Entries must come in order. Those that are known already are passed over."""
        if entry.sequence != self.state.sequence + 1:
            return
        self.state.apply(entry)
        self.tick = max(self.tick, entry.tick)
        if entry.submit is None or (command := entry.submit.command) is None:
            return
        if entry.submit.sender == REPLAY:
            del self.to_replay[:1]
        if isinstance(command, commands.Restart):
            self.to_replay = sorted(self.given + self.to_replay, key=lambda timed: timed[0])
            self.given, self.tick = [], 0
        elif not (entry.refusal or isinstance(command, UNSCRIPTED) or commands.is_unasked(command)):
            self.given.append((entry.tick, commands.as_asked(command), entry.submit.person))
            if entry.submit.sender not in (SCRIPT, REPLAY) and type(command) is not commands.Select:
                self.worked_at = entry.sequence

    def steps_to_come(self) -> list[Step]:
        """Of the script that the run began with."""
        script = sorted(self.start.script, key=lambda step: step.t)
        return script[self.state.applied.get(SCRIPT, 0) :]
