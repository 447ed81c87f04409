"""The simulation: it keeps the clock and the journal, and never searches.

On the live clock, ticks follow the wall clock. On the stepped clock nothing depends on timing:
at each tick that has something due, the script's steps go first, one at a time, and then the
services have their turns. The external clock is the stepped one, going only as far as a
client has said. All make their entries by the same code.
"""

import math
import traceback
from collections.abc import Callable, Iterable

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol import commands
from sketchpath.protocol.behaviours import DOCUMENT as BEHAVIOURS
from sketchpath.protocol.chunks import in_chunks
from sketchpath.protocol.codec import pack
from sketchpath.protocol.messages import (
    REPLAY,
    Clock,
    Cue,
    Digest,
    Done,
    Entry,
    Health,
    Message,
    SnapshotRequest,
    Submit,
    Summon,
    Turn,
)
from sketchpath.protocol.plans import ARRIVE
from sketchpath.protocol.replica import COAST_SECONDS, RESEND_SECONDS
from sketchpath.protocol.state import IDLE, STUCK
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.runtime.runfiles import Position, RunFiles, Saved, Start
from sketchpath.services.common.runtime.setup import Options
from sketchpath.services.common.script.playing import Script, ticks_of
from sketchpath.services.simulation.backlog import Backlog
from sketchpath.services.simulation.checkpoints import Checkpoints
from sketchpath.services.simulation.orders import only_patrols_are_left
from sketchpath.services.simulation.recovery import opening_of, recover
from sketchpath.services.simulation.replaying import giving_way
from sketchpath.services.simulation.roster import Roster
from sketchpath.services.simulation.turns import Turns, owners_in

CLOCK_SECONDS = 0.1
AFTERPLAY_TICKS = 60 * TICKS_PER_SECOND  # for behaviours, once the script is over
STANDING = -1  # the external clock's horizon between steps


class Simulation:
    listens: tuple[type[Message], ...] = (Submit, SnapshotRequest, Health, Done)
    is_ready = True

    def __init__(
        self,
        start: Start,
        options: Options,
        write: Callable[[Entry], None],
        journal: Iterable[Entry] = (),
        files: RunFiles | None = None,
        alone: bool = False,
    ) -> None:
        """`write` must keep an entry safe before it returns; `journal` is what it kept earlier.

        With `files` the journal is read from there, and checkpoints and the time are kept too.
        With `alone` every reader shares this state: none is waited for, and none misses an entry.
        """
        saved = files.recover() if files else Saved(None, list(journal), None)
        self.rules = recover(start.snapshot, saved.checkpoint, saved.entries)
        self._start, self._write, self._files = start, write, files
        self._script, self._checkpoints = Script(start.script), Checkpoints()
        self._backlog, self._alone = Backlog(), alone
        self._stepped, self._external = options.clock != "live", options.clock == "external"
        until = options.until_seconds
        self._last_tick = None if until is None else ticks_of(until)
        has_begun = alone or saved.position is not None
        self._roster = Roster(options, has_begun, owners_in(self.rules.world))
        self._due: tuple[int, int | None] = -1, None  # a journal position, and what was next due
        self._calm: tuple[int, float] = -1, 0  # a position, and the tick until which nothing is due
        self._advanced: float | None = None
        self._untold_seconds = 0.0  # how far the clock has run since it was last sent
        self._turns, self._budget, self._to_the_end = Turns(), options.planning_budget, False
        self._asked: tuple[Message | None, float] = None, 0.0
        self._clock_sent: tuple[Clock | None, float] = None, 0.0
        position = saved.position or Position(0, 0.0, STANDING)
        _, self._ticks, self._horizon_tick = position
        for entry in saved.entries:
            self._backlog.add(entry)
            if entry.sequence > position.sequence:
                self._set_clock_by(entry)

    @property
    def ticks(self) -> float:
        return self._ticks

    @property
    def is_stepping(self) -> bool:
        return self._horizon_tick != STANDING and not self.rules.world.controls.finished

    def begin_step(self, ticks: int) -> None:
        """As `Pace` does on the external clock, but with no entry, so a calm step costs nothing."""
        horizon, (sequence, until) = max(self._horizon_tick, int(self._ticks)) + ticks, self._calm
        is_calm = sequence == self.rules.world.sequence and horizon < until
        if ticks and is_calm and not self.is_stepping:
            self._ticks = horizon
        else:
            self._horizon_tick = horizon
            self._plan_to_the_end(not ticks)

    def _plan_to_the_end(self, wanted: bool) -> None:
        """A step of no time plans all that has been ordered, however long that takes."""
        self._to_the_end = wanted
        if wanted and self._turns.wake_tick(self.rules.world) is not None:
            self._turns.rouse_planner()

    def go_on(self, now: float) -> tuple[list[Message], Cue | Turn | None]:
        """Enter what is due, until a service is needed. Returns the news, and the question."""
        out = self._advance(now)
        while not (self._roster.waiting_for or self.rules.world.controls.finished):
            step = self._next_action()
            if not isinstance(step, Submit):
                return out, step
            step = giving_way(step, int(self._ticks), self.rules.world, self.rules.history)
            out += self._submit(step, now)
        return out, None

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
                return out if world.controls.finished else out + self._submit(message, now)
            case SnapshotRequest():
                return self._answer(message)
            case Health():
                self._roster.hear(message, now)
            case Done() if message.sequence == world.sequence:
                self._turns.hear(message)
        return []

    def poll(self, now: float) -> list[Message]:
        out, question = self.go_on(now)
        if question:
            out += self._ask(question, now)
        if self._files and self._checkpoints.take(now):
            bare = replace(self.rules.world.snapshot(), terrain=None)
            self._files.save_checkpoint(bare, pack(self.rules.history))
            out.append(Digest(bare.sequence, self.rules.world.digest()))
        return out + self._tell_time(now)

    @property
    def _due_tick(self) -> int | None:
        """When time alone next changes something. Between two external steps it changes nothing."""
        if self._external and self._horizon_tick == STANDING:
            return None
        if self._due[0] != self.rules.world.sequence:
            self._due = self.rules.world.sequence, self.rules.next_due_tick()
        return self._due[1]

    def _next_action(self) -> Submit | Cue | Turn | None:
        """What is due now. On the stepped clock, time moves on until something is."""
        world = self.rules.world
        while not (self._external and self._horizon_tick == STANDING):
            if (again := self.rules.history.to_replay) and again[0].tick <= self._ticks:
                number = world.applied.get(REPLAY, 0) + 1
                return Submit(REPLAY, number, again[0].command, person=again[0].person)
            scripted = self._script.next_tick(world)
            if scripted is not None and scripted <= self._ticks:
                return self._script.next_step(world)
            finish = Submit("simulation", 1, commands.Finish())
            if self._last_tick is not None and self._ticks >= self._last_tick:
                return finish
            if not self._stepped:
                return None
            endless = scripted is None and not (again or self._external or self._last_tick)
            if endless and only_patrols_are_left(world):
                # A patrol never ends, so without --until this lap is its last.
                self._ticks = max(self._ticks, int(world.plans.last_rows()[:, ARRIVE].max()))
                return finish
            if endless and self._only_behaviours_are_left():
                return finish
            if turn := self._turns.next(world, int(self._ticks)):
                if not self._external or turn.role != "planner":
                    return turn
                budget = None if self._to_the_end else self._budget
                return replace(turn, budget=budget, to_the_end=self._to_the_end)
            if self._due_tick is not None and self._due_tick <= self._ticks:
                return None  # the next poll enters it
            if self._external:
                if self._ticks >= self._horizon_tick:
                    stop = self._next_stop()
                    self._calm = world.sequence, math.inf if stop is None else stop
                    self._horizon_tick = STANDING
                else:
                    self._ticks = min(self._next_stop() or self._horizon_tick, self._horizon_tick)
                continue
            rest = int(world.plans.last_rows()[:, ARRIVE].max(initial=0))
            to_come = scripted, self._due_tick, self._turns.wake_tick(world)
            if to_come == (None, None, None) and not again and rest <= self._ticks:
                return finish
            stops = [self._next_stop(), rest if rest > self._ticks else None]
            self._ticks = min(stop for stop in stops if stop is not None)
        return None

    def _only_behaviours_are_left(self) -> bool:
        """They never end, so without --until they get a while after the script's last step."""
        world = self.rules.world
        if self._ticks < self._script.last_tick + AFTERPLAY_TICKS:
            return False
        is_behaving = BEHAVIOURS in world.documents and self._turns.wake_tick(world) is not None
        return is_behaving and bool(np.isin(world.agents["phase"], (IDLE, STUCK)).all())

    def _next_stop(self) -> int | None:
        if self._external and self._horizon_tick == STANDING:
            return None
        stops = [self._script.next_tick(self.rules.world), self._due_tick, self._last_tick]
        stops += [given.tick for given in self.rules.history.to_replay[:1]]
        stops += [self._turns.wake_tick(self.rules.world)] if self._stepped else []
        return min((stop for stop in stops if stop is not None), default=None)

    def _advance(self, now: float) -> list[Message]:
        """Move the live clock on, and enter what has fallen due, each at its own tick."""
        if self._advanced is not None:
            # After a freeze or a laptop's sleep, time goes on from where the readers stopped.
            elapsed = min(now - self._advanced, COAST_SECONDS - self._untold_seconds)
            self._untold_seconds += elapsed
            self._ticks = self._later_by(elapsed * self._rate() * TICKS_PER_SECOND)
        self._advanced = now
        out: list[Message] = []
        while self._due_tick is not None and self._due_tick <= self._ticks:
            out.append(self._enter(self._due_tick, None, now))
        return out

    def _later_by(self, ticks: float) -> float:
        later = self._ticks + ticks
        return later if self._last_tick is None else min(later, self._last_tick)

    def _rate(self) -> float:
        controls = self.rules.world.controls
        stands = self._stepped or self._roster.waiting_for or controls.paused or controls.finished
        return 0.0 if stands else controls.speed

    def _submit(self, submit: Submit, now: float) -> list[Message]:
        entry, world = self._enter(int(self._ticks), submit, now), self.rules.world
        self._set_clock_by(entry)
        return (
            [entry, Digest(world.sequence, world.digest())] if world.controls.finished else [entry]
        )

    def _set_clock_by(self, entry: Entry) -> None:
        self._ticks = max(self._ticks, entry.tick)
        match entry.submit and entry.submit.command:
            case commands.Pace(step_ticks=ticks) if self._external:
                self._horizon_tick = max(self._horizon_tick, entry.tick) + ticks
                self._turns.spare_planner(entry.sequence)
                self._plan_to_the_end(not ticks)
            case commands.Pace(paused=True, step_ticks=ticks):
                self._ticks = self._later_by(ticks)
            case commands.Restart() | commands.Revise():
                self._ticks, self._horizon_tick = float(entry.tick), STANDING
            case _:
                return
        self._clock_sent = None, 0.0

    def _enter(self, tick: int, submit: Submit | None, now: float) -> Entry:
        try:
            entry = self.rules.enter(tick, submit)
        except Exception as error:
            # Its sender would repeat it to every new simulation. Take back its half, and refuse it.
            if self._files is None or submit is None:
                raise
            traceback.print_exc()
            self.rules = recover(self._start.snapshot, *self._files.recover()[:2])
            entry = self.rules.enter(tick, Submit(submit.sender, submit.number, None))
            entry = replace(entry, refusal=f"the command failed: {error!r:.200}")
        self._write(entry)
        if not self._alone:
            self._checkpoints.note(self._backlog.add(entry), now)
        return entry

    def _ask(self, question: Message, now: float) -> list[Message]:
        asked, when = self._asked
        if question == asked and now - when < RESEND_SECONDS:
            return []
        self._asked = question, now
        return [question]

    def _tell_time(self, now: float) -> list[Message]:
        world, (sent, when) = self.rules.world, self._clock_sent
        clock = Clock(
            world.sequence,
            self._ticks,
            self._rate(),
            self._stepped,
            list(self._roster.waiting_for),
            world.controls.finished,
            planner=self._roster.planner(now),
            external=self._external,
            stepping=self._horizon_tick != STANDING,
        )
        news = not sent or clock != replace(sent, sequence=clock.sequence, ticks=clock.ticks)
        if not news and now - when < CLOCK_SECONDS:
            return []
        self._clock_sent, self._untold_seconds = (clock, now), 0.0
        if self._files and not clock.waiting_for:
            # Should this be the last word, readers coast this far. Going on from there, none jumps.
            coasted = self._later_by(COAST_SECONDS * clock.rate * TICKS_PER_SECOND)
            self._files.save_position(Position(world.sequence, coasted, self._horizon_tick))
        return [clock, *map(Summon, owners_in(world))]

    def _answer(self, request: SnapshotRequest) -> list[Message]:
        world = self.rules.world
        if request.after is not None and (missed := self._backlog.after(request.after)) is not None:
            return [*missed]
        if request.opening:
            return in_chunks(opening_of(self.rules, self._start), request.sender, world.sequence)
        snapshot = world.snapshot()
        if request.terrain_hash == snapshot.terrain_hash:
            snapshot = replace(snapshot, terrain=None)
        return in_chunks(snapshot, request.sender, world.sequence)
