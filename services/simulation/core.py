"""The simulation: it keeps the clock and the journal, and never searches.

On the live clock, ticks follow the wall clock. On the stepped clock nothing depends on timing:
at each tick that has something due, the script's steps go first, one at a time, and then the
planner has turns until it is done. Both clocks make their entries by the same code.
"""

from collections.abc import Callable, Iterable

import msgspec

from protocol import commands
from protocol.codec import pack
from protocol.messages import (
    REPLAY,
    Clock,
    Cue,
    Done,
    Entry,
    Health,
    Message,
    SnapshotChunk,
    SnapshotRequest,
    Submit,
    Turn,
)
from protocol.plans import ARRIVE
from protocol.replica import RESEND_SECONDS
from protocol.values import TICKS_PER_SECOND
from services.common.runfiles import Start
from services.common.setup import Options
from services.simulation.rules import Rules
from services.simulation.script import Script, ticks_of

CLOCK_SECONDS = 0.1
LONGEST_STRIDE_SECONDS = 0.5  # after a freeze or a laptop's sleep, time goes on and does not leap
CHUNK_BYTES = 2**20
NEEDED_ROLES = ("input", "sketch", "planner")


class Simulation:
    listens: tuple[type[Message], ...] = (Submit, SnapshotRequest, Health, Done)
    is_ready = True

    def __init__(
        self,
        start: Start,
        options: Options,
        write: Callable[[Entry], None],
        journal: Iterable[Entry] = (),
    ) -> None:
        """`write` must keep an entry safe before it returns; `journal` is what it kept earlier."""
        self.rules = Rules(start.snapshot)
        for entry in journal:
            self.rules.enter(entry.tick, entry.submit)
        self._script, self._write = Script(start.script), write
        self._stepped = options.clock == "stepped"
        until = options.until_seconds
        self._last_tick = None if until is None else ticks_of(until)
        self._waiting_for = [*NEEDED_ROLES, *(["viewer"] if options.window else [])]
        self._ticks = float(self.rules.world.tick)
        self._due_tick = self.rules.next_due_tick()
        self._advanced: float | None = None
        self._planned_through = -1  # the journal position at which the planner was last done
        self._asked: tuple[Message | None, float] = None, 0.0
        self._clock_sent: tuple[Clock | None, float] = None, 0.0

    def patience_seconds(self, now: float) -> float:
        if self._due_tick is not None and self._due_tick <= self._ticks:
            return 0.0
        rate = self._rate() * TICKS_PER_SECOND
        if not rate or (wake := self._next_stop()) is None:
            return CLOCK_SECONDS / 2
        return min(CLOCK_SECONDS / 2, max(0.001, (wake - self._ticks) / rate))

    def handle(self, message: Message, now: float) -> list[Message]:
        world = self.rules.world
        match message:
            case Submit() if message.number > world.applied.get(message.sender, 0):
                out = self._advance(now)
                return out if world.controls.finished else out + self._submit(message)
            case SnapshotRequest():
                return self._snapshot(message)
            case Health(status="ready") if message.role in self._waiting_for:
                self._waiting_for.remove(message.role)
            case Done():
                self._planned_through = max(self._planned_through, message.sequence)
        return []

    def poll(self, now: float) -> list[Message]:
        out = self._advance(now)
        while not (self._waiting_for or self.rules.world.controls.finished):
            step = self._next_action()
            if step is None:
                break
            if not isinstance(step, Submit):
                out += self._ask(step, now)
                break
            out += self._submit(step)
        return out + self._tell_time(now)

    def _next_action(self) -> Submit | Cue | Turn | None:
        """What is due now. On the stepped clock, time moves on until something is."""
        world = self.rules.world
        while True:
            if (again := self.rules.history.to_replay) and again[0][0] <= self._ticks:
                return Submit(REPLAY, world.applied.get(REPLAY, 0) + 1, again[0][1])
            scripted = self._script.next_tick(world)
            if scripted is not None and scripted <= self._ticks:
                return self._script.next_step(world)
            finish = Submit("simulation", 1, commands.Finish())
            if self._last_tick is not None and self._ticks >= self._last_tick:
                return finish
            if not self._stepped:
                return None
            if self._planned_through < world.sequence:
                return Turn(world.sequence, int(self._ticks))
            if self._due_tick is not None and self._due_tick <= self._ticks:
                return None  # the next poll enters it
            rest = int(world.plans.last_rows()[:, ARRIVE].max(initial=0))
            if scripted is None and not again and self._due_tick is None and rest <= self._ticks:
                return finish
            stops = [self._next_stop(), rest if rest > self._ticks else None]
            self._ticks = min(stop for stop in stops if stop is not None)

    def _next_stop(self) -> int | None:
        stops = [self._script.next_tick(self.rules.world), self._due_tick, self._last_tick]
        stops += [tick for tick, _ in self.rules.history.to_replay[:1]]
        return min((stop for stop in stops if stop is not None), default=None)

    def _advance(self, now: float) -> list[Message]:
        """Move the live clock on, and enter what has fallen due, each at its own tick."""
        if self._advanced is not None:
            elapsed = min(now - self._advanced, LONGEST_STRIDE_SECONDS)
            self._pass(elapsed * self._rate() * TICKS_PER_SECOND)
        self._advanced = now
        out: list[Message] = []
        while self._due_tick is not None and self._due_tick <= self._ticks:
            out.append(self._enter(self._due_tick, None))
        return out

    def _pass(self, ticks: float) -> None:
        self._ticks += ticks
        if self._last_tick is not None:
            self._ticks = min(self._ticks, self._last_tick)

    def _rate(self) -> float:
        controls = self.rules.world.controls
        stands = self._stepped or self._waiting_for or controls.paused or controls.finished
        return 0.0 if stands else controls.speed

    def _submit(self, submit: Submit) -> list[Message]:
        entry = self._enter(int(self._ticks), submit)
        if isinstance(submit.command, commands.Pace) and submit.command.paused:
            self._pass(submit.command.step_ticks)
        if isinstance(submit.command, commands.Restart):
            self._ticks, self._clock_sent = 0.0, (None, 0.0)
        return [entry]

    def _enter(self, tick: int, submit: Submit | None) -> Entry:
        entry = self.rules.enter(tick, submit)
        self._write(entry)
        self._due_tick = self.rules.next_due_tick()
        return entry

    def _ask(self, question: Message, now: float) -> list[Message]:
        asked, when = self._asked
        if question == asked and now - when < RESEND_SECONDS:
            return []
        self._asked = question, now
        return [question]

    def _tell_time(self, now: float) -> list[Message]:
        world, waiting_for = self.rules.world, list(self._waiting_for)
        over = world.controls.finished
        clock = Clock(world.sequence, self._ticks, self._rate(), self._stepped, waiting_for, over)
        sent, when = self._clock_sent
        news = not sent or (sent.rate, sent.waiting_for, sent.finished) != (
            clock.rate,
            waiting_for,
            over,
        )
        if not news and now - when < CLOCK_SECONDS:
            return []
        self._clock_sent = clock, now
        return [clock]

    def _snapshot(self, request: SnapshotRequest) -> list[Message]:
        snapshot = self.rules.world.snapshot()
        if request.terrain_hash == snapshot.terrain_hash:
            snapshot = msgspec.structs.replace(snapshot, terrain=None)
        data = pack(snapshot)
        chunks = [data[at : at + CHUNK_BYTES] for at in range(0, len(data), CHUNK_BYTES)]
        return [
            SnapshotChunk(request.sender, snapshot.sequence, index, len(chunks), chunk)
            for index, chunk in enumerate(chunks)
        ]
