"""The planner: it serves whatever order is unfinished in its replica.

One proposal is under way at a time, and the planner takes it up only from the journal, like any
other reader. So a refusal leaves nothing to undo. Several planners may be there; the one that
the simulation names works, and the others only keep up.
"""

from sketchpath.protocol.commands import LATE
from sketchpath.protocol.messages import Done, Entry, Message, Turn, Work
from sketchpath.protocol.replica import LISTENS, Replica
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.planner.dispatcher import FULL_BUDGET, Dispatcher
from sketchpath.services.planner.latency import LatencyEstimator

IDLE_SECONDS, WAKEFUL_SECONDS = 0.1, 0.01
DEAF_SECONDS = 1.5  # without the clock for this long, it asks to be passed over
WORK_PER_BATCH = 1500
LARGEST_BUDGET = 16 * FULL_BUDGET


class Planner:
    listens: tuple[type[Message], ...] = (*LISTENS, Turn)

    def __init__(self, name: str, remote: bool = False) -> None:
        self.replica, self._remote = Replica(name, WorldState), remote
        self._latency = LatencyEstimator()
        self._dispatcher: Dispatcher | None = None
        self._turn: Turn | None = None
        self._idle_at = -1  # the journal position at which there was nothing to do
        self._wake_tick: int | None = None  # and when there would be something
        self._spent = -1, 0  # a tick, and the work done in it
        self._began = 0.0
        self._sent: float | None = None
        self._budget = 0
        self._fresh = True  # the dispatcher has done nothing yet
        self._hears = True
        self._timing = False  # the proposal under way is a fair measure of the link

    @property
    def is_ready(self) -> bool:
        return self._dispatcher is not None and self._hears

    def patience_seconds(self, now: float) -> float:
        unsent = self.replica.is_submitting and self._sent is None
        if unsent or self._may_work(now):
            return 0.0
        return IDLE_SECONDS if self._wake_tick is None else WAKEFUL_SECONDS

    def handle(self, message: Message, now: float) -> list[Message]:
        if isinstance(message, Turn) and message.role == "planner":
            self._turn = message
        entries, world = self.replica.handle(message, now), self.replica.state
        if world and (self._dispatcher is None or self._dispatcher.world is not world):
            world.prepare(parts=True)
            self._start_afresh(world)
        for entry in entries:
            self._note(entry, now)
        return []

    def poll(self, now: float) -> list[Message]:
        self._hears = now - self.replica.clock_heard < DEAF_SECONDS
        self._timing &= self._hears
        if self.replica.is_submitting and self._sent is None:
            self._sent, self._timing = now, True
            self._latency.worked(self._budget, now - self._began)
        out = self.replica.poll(now)
        if self._may_work(now):
            out += self._work(now)
        return out

    def _may_work(self, now: float) -> bool:
        replica, world = self.replica, self.replica.state
        if not (world and replica.clock and replica.in_step) or replica.is_submitting:
            return False
        if replica.clock.planner != (replica.name if self._remote else ""):
            return False
        if replica.clock.stepped:
            return self._turn is not None and self._turn.sequence == world.sequence
        is_due = self._wake_tick is not None and self._wake_tick <= self._start_tick(now)
        return is_due or self._idle_at != world.sequence

    def _start_tick(self, now: float) -> int:
        clock = self.replica.clock
        assert clock is not None
        if clock.stepped and self._turn:
            return self._turn.tick
        return self._latency.start_tick(self.replica.ticks(now), clock.rate, self._budget)

    def _work(self, now: float) -> list[Message]:
        dispatcher, clock, turn = self._dispatcher, self.replica.clock, self._turn
        assert dispatcher is not None
        assert clock is not None
        sequence, wake, ahead = dispatcher.world.sequence, dispatcher.wake_tick(), 0
        start_tick, allowance = self._start_tick(now), LARGEST_BUDGET
        if clock.stepped and turn:
            self._spent = self._spent if self._spent[0] == turn.tick else (turn.tick, 0)
            if turn.to_the_end and wake is not None and wake > turn.tick:
                ahead = dispatcher.ahead_tick(turn.tick) or 0
                wake = 0 if ahead else dispatcher.wake_tick()
            elif turn.budget is not None and (allowance := turn.budget - self._spent[1]) <= 0:
                wake = wake if wake is None else max(wake, turn.tick + 1)
        if wake is None or wake > start_tick:
            self._idle_at, self._wake_tick, self._turn = sequence, wake, None
            return [Done(sequence, wake_tick=wake)] if clock.stepped else []
        batch = self.replica.name, sequence, self._fresh
        self._budget, self._began = min(dispatcher.next_budget(), allowance), now
        if self._remote and not clock.stepped:
            # It idles for a round trip after each batch, so it works at least as long.
            self._budget = max(self._budget, min(self._latency.round_trip_budget(), LARGEST_BUDGET))
        start_tick, self._fresh, self._idle_at = max(wake, self._start_tick(now)), False, -1
        if proposal := dispatcher.propose(start_tick, self._budget, ahead):
            self.replica.submit(proposal)
            self._sent = None
        self._spent = self._spent[0], self._spent[1] + dispatcher.work + WORK_PER_BATCH
        return [Work(*batch, start_tick, self._budget, ahead)]

    def _start_afresh(self, world: WorldState) -> None:
        self._dispatcher, self._idle_at, self._fresh = Dispatcher(world), -1, True

    def _note(self, entry: Entry, now: float) -> None:
        assert self._dispatcher is not None
        proposer = entry.submit.sender if entry.submit and entry.submit.is_proposal else None
        if proposer in (None, self.replica.name):
            self._dispatcher.note(entry)
        if not (entry.submit and proposer):
            return
        if proposer != self.replica.name:
            if not entry.refusal:  # another planner has moved on what this one had in mind
                self._start_afresh(self._dispatcher.world)
        elif self._sent is not None and self._timing:
            self._latency.answered(now - self._sent, now - self._began, entry.refusal == LATE)
