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
from sketchpath.services.planner.search.sipp import Sipp

IDLE_SECONDS = 0.1
DEAF_SECONDS = 1.5  # without the clock for this long, it asks to be passed over
LARGEST_BUDGET = 16 * FULL_BUDGET


class Planner:
    listens: tuple[type[Message], ...] = (*LISTENS, Turn)

    def __init__(self, name: str, remote: bool = False) -> None:
        self.replica, self._remote = Replica(name, WorldState), remote
        self._search, self._latency = Sipp(), LatencyEstimator()
        self._dispatcher: Dispatcher | None = None
        self._turn: Turn | None = None
        self._idle_at = -1  # the journal position at which there was nothing to do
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
        return 0.0 if unsent or self._may_work() else IDLE_SECONDS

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
        if self._may_work():
            out += self._work(now)
        return out

    def _may_work(self) -> bool:
        replica, world = self.replica, self.replica.state
        if not (world and replica.clock and replica.in_step) or replica.is_submitting:
            return False
        if replica.clock.planner != (replica.name if self._remote else ""):
            return False
        if replica.clock.stepped:
            return self._turn is not None and self._turn.sequence == world.sequence
        return self._idle_at != world.sequence

    def _work(self, now: float) -> list[Message]:
        dispatcher, clock, turn = self._dispatcher, self.replica.clock, self._turn
        assert dispatcher is not None
        assert clock is not None
        if not dispatcher.has_work():
            self._idle_at, self._turn = dispatcher.world.sequence, None
            return [Done(self._idle_at)] if clock.stepped else []
        batch = self.replica.name, dispatcher.world.sequence, self._fresh
        self._fresh = False
        if dispatcher.prepare():
            return [Work(*batch)]  # the start tick is chosen on the next poll, by a fresh time
        self._budget, self._began = dispatcher.next_budget(), now
        if self._remote and not clock.stepped:
            # It idles for a round trip after each batch, so it works at least as long.
            self._budget = max(self._budget, min(self._latency.round_trip_budget(), LARGEST_BUDGET))
        start_tick = self._latency.start_tick(self.replica.ticks(now), clock.rate, self._budget)
        start_tick = turn.tick if clock.stepped and turn else start_tick
        if proposal := dispatcher.propose(start_tick, self._budget):
            self.replica.submit(proposal)
            self._sent = None
        return [Work(*batch, start_tick, self._budget)]

    def _start_afresh(self, world: WorldState) -> None:
        self._dispatcher, self._idle_at, self._fresh = Dispatcher(world, self._search), -1, True

    def _note(self, entry: Entry, now: float) -> None:
        assert self._dispatcher is not None
        self._dispatcher.note(entry)
        if not (entry.submit and entry.submit.is_proposal):
            return
        if entry.submit.sender != self.replica.name:
            if not entry.refusal:  # another planner has moved on what this one had in mind
                self._start_afresh(self._dispatcher.world)
        elif self._sent is not None and self._timing:
            self._latency.answered(now - self._sent, now - self._began, entry.refusal == LATE)
