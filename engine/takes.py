"""Making a take: a shot's script is played on the stepped clock, a little at a time."""

from msgspec.structs import replace

from sketchpath.engine.cores import Cores
from sketchpath.protocol import commands
from sketchpath.protocol.codec import pack
from sketchpath.protocol.messages import SCRIPT, Entry, Message
from sketchpath.protocol.scene import Step
from sketchpath.protocol.state import IDLE, Snapshot
from sketchpath.protocol.values import TICKS_PER_SECOND, Event
from sketchpath.services.common.runtime.runfiles import Start
from sketchpath.services.common.script.playing import ticks_of
from sketchpath.services.common.script.writing import step_of
from sketchpath.services.common.shots.edits import agents_of
from sketchpath.services.common.shots.take import Keyframe, StepOutcome, Take

SLICE_TICKS = TICKS_PER_SECOND // 2
SHORTEST_TICKS, TAIL_TICKS = 20 * TICKS_PER_SECOND, TICKS_PER_SECOND
LONGEST_WALK_TICKS = 300 * TICKS_PER_SECOND  # after the last step
ENTRIES_A_KEYFRAME, MOST_KEYFRAMES = 24, 128
ENDINGS = "arrived", "stuck", "removed", "in_range"


class TakeMaker:
    """The take ends a second after every order has; a patrol counts for one lap."""

    def __init__(self, start: Snapshot, script: list[Step], least_ticks: int = 0) -> None:
        script = sorted(script, key=lambda step: step.t)
        self._script: list[Step | None] = list(script)
        self._outcomes = [StepOutcome(ticks_of(step.t)) for step in script]
        self._last_step_tick = max((each.end_tick for each in self._outcomes), default=0)
        self._least_ticks = max(SHORTEST_TICKS, least_ticks)
        self._walking: dict[int, int] = {}  # by agent: the number of the step that it carries out
        self._entries: list[Entry] = []
        self._keyframes = [Keyframe(0, pack(replace(start, terrain=None)))]
        self._spacing = ENTRIES_A_KEYFRAME
        self._cores = Cores(Start(start, script), self._hear)
        self._tick = 0

    @property
    def seconds(self) -> float:
        return self._tick / TICKS_PER_SECOND

    @property
    def is_done(self) -> bool:
        if self._walking:
            return self._tick >= self._last_step_tick + LONGEST_WALK_TICKS
        return self._tick >= self._end_tick

    @property
    def _end_tick(self) -> int:
        ends = (outcome.end_tick + TAIL_TICKS for outcome in self._outcomes)
        return max(self._least_ticks, max(ends, default=0))

    def go_on(self) -> None:
        ticks = SLICE_TICKS if self._walking else min(SLICE_TICKS, self._end_tick - self._tick)
        self._cores.step(ticks)
        self._tick += ticks

    def take(self, revision: int, through: int = 0) -> Take:
        self._end(list(self._walking), self._tick, arrived=False)
        kept = [(s, outcome) for s, outcome in zip(self._script, self._outcomes, strict=True) if s]
        script, outcomes = [step for step, _ in kept], [outcome for _, outcome in kept]
        return Take(revision, script, outcomes, self._entries, self._keyframes, self._tick, through)

    def _hear(self, entry: Message) -> None:
        if not isinstance(entry, Entry):
            return
        if entry.submit and entry.submit.sender == SCRIPT:
            self._begin(entry.submit.number - 1, entry.submit.command, entry)
        for event in entry.events:
            self._note(event, entry)
        self._entries.append(entry)
        if len(self._entries) - self._keyframes[-1].entries >= self._spacing:
            snapshot = replace(self._cores.simulation.rules.world.snapshot(), terrain=None)
            self._keyframes.append(Keyframe(len(self._entries), pack(snapshot)))
        if len(self._keyframes) > MOST_KEYFRAMES:
            self._keyframes, self._spacing = self._keyframes[::2], 2 * self._spacing

    def _begin(self, number: int, command: commands.Command | None, entry: Entry) -> None:
        step, world = self._script[number], self._cores.simulation.rules.world
        assert step is not None
        is_drawn = step.actions[0] in ("stroke", "strokes", "cancel")
        if command is None or commands.is_unasked(command) or (entry.refusal and is_drawn):
            self._script[number] = None
            return
        if is_drawn or "all" in (step.stop, *(order.agents for order in step.orders)):
            given = step_of(entry.tick, commands.as_asked(command), world.terrain, step.person)
            step, self._script[number] = given, given if given.actions else None
        self._outcomes[number].trouble = entry.refusal
        if not entry.refusal:
            agents = world.ids[world.slots(agents_of(step))].tolist()
            self._end(agents, entry.tick, arrived=False)
            self._walking.update(dict.fromkeys(agents if step.orders else [], number))
            self._outcomes[number].arrived = bool(step.orders)
            if step.undo or step.steer:
                busy = set(world.ids[world.agents["phase"] != IDLE].tolist())
                self._end(list(self._walking.keys() - busy), entry.tick, arrived=False)

    def _note(self, event: Event, entry: Entry) -> None:
        is_a_remark = event.person or (entry.submit and entry.submit.is_proposal)
        if event.event == "stuck" or (event.event == "notice" and not is_a_remark):
            for number in {self._walking[a] for a in event.agents if a in self._walking}:
                self._outcomes[number].trouble = event.reason or "some cannot reach the goal"
        if event.event in ENDINGS:
            self._end(event.agents, entry.tick, arrived=event.event != "stuck")

    def _end(self, agents: list[int], tick: int, arrived: bool) -> None:
        for number in {self._walking.pop(agent) for agent in agents if agent in self._walking}:
            self._outcomes[number].end_tick = tick
            self._outcomes[number].arrived &= arrived
