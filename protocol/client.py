"""The Python client of a running stack."""

import math
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from . import commands, plans, requests
from .arrays import pack_ints
from .behaviours import Behaviour
from .bus import MOST_AT_ONCE, QUEUE_MESSAGES
from .commands import Command
from .errors import BadInput, JobFailed
from .joining import JOIN_SECONDS, join
from .limits import MAX_SECONDS
from .messages import Clock, Entry, Stroke, Submit
from .props import Prop
from .replica import LISTENS, Replica
from .requests import Cells, Points
from .state import State
from .stored import documents_of
from .values import TICKS_PER_SECOND, Agent, Mode, Staging

POLL_SECONDS = 0.02
REMEMBERED_EVENTS = 10_000
IDLE_STEP_SECONDS = 0.25
LONGEST_STEP_TICKS = 2**20

Position = tuple[float, float, float]


class Waypoint(NamedTuple):
    """An agent's centre at a time. Between two waypoints it moves in a straight line."""

    t: float
    x: float
    y: float
    z: float


class Happening(NamedTuple):
    """An event, with the fields of a line of `events.jsonl`."""

    t: float
    event: str
    agents: list[int]
    reason: str
    gesture: str


class Client:
    """Calls return once they are applied. For one thread at a time.

    They raise BadInput for a malformed argument, JobFailed if the simulation refuses or the run
    is over, and TimeoutError if it does not answer; then the command may still be applied later.
    """

    def __init__(self, join_file: Path, timeout: float) -> None:
        name = f"client.{secrets.token_hex(6)}"
        self._timeout, self._replica = timeout, Replica(name, State)
        self._events: deque[Happening] = deque(maxlen=REMEMBERED_EVENTS)
        self._answer: Entry | None = None
        self._ahead_ticks = 0.0  # the external clock goes by whole ticks, so it may overshoot
        self._bus = join(join_file, name, LISTENS, min(timeout, JOIN_SECONDS))
        try:
            self._wait(lambda: self._replica.in_step, "the state")
        except BaseException:
            self.close()
            raise

    def order(
        self,
        ids: Iterable[int],
        *,
        path: Points | None = None,
        goal: Sequence[float] | None = None,
        area: Points | None = None,
        staging: Staging | None = None,
    ) -> None:
        """Send these agents along a path, to a point, or into a polygon."""
        terrain = self.state.terrain
        self.submit(requests.order(terrain, self._known(ids), path, goal, area, staging))

    def stop(self, ids: Iterable[int]) -> None:
        self.submit(commands.Stop(self._known(ids)))

    def spawn(
        self, at: Cells, kind: str | None = None, ids: Iterable[int] | None = None
    ) -> list[int]:
        """An agent on each cell, all or none. Returns their ids: by default the next free ones."""
        cells, first = requests.cells(at, "at").tolist(), int(self.state.ids.max(initial=0)) + 1
        chosen = requests.ids(range(first, first + len(cells)) if ids is None else ids)
        if len(chosen) != len(cells):
            raise BadInput(f"spawn: {len(chosen)} ids for {len(cells)} cells")
        agents = [Agent(key, (x, y), kind) for key, (x, y) in zip(chosen, cells, strict=True)]
        self.submit(commands.Spawn(agents))
        return chosen

    def remove(self, ids: Iterable[int]) -> None:
        """Those that are gone already are passed over."""
        self.submit(commands.Remove(requests.ids(ids)))

    def fence(self, polygon: Points) -> int:
        """Keep everyone out of the polygon. Returns the fence's id."""
        entry = self.submit(requests.fence(self.state.terrain, polygon))
        return requests.fence_raised_by(entry) or self.state.last_fence

    def lift(self, fence: int) -> None:
        self.submit(commands.Lift([fence]))

    def block(self, cells: Cells) -> None:
        self.submit(requests.block(self.state.terrain, cells, closed=True))

    def unblock(self, cells: Cells) -> None:
        self.submit(requests.block(self.state.terrain, cells, closed=False))

    def place(self, props: Iterable[Prop]) -> list[int]:
        """Add props, all or none. Returns their ids."""
        before = set(self.state.props)
        placed = requests.props_placed_by(self.submit(commands.Place(list(props))))
        return placed or sorted(self.state.props.keys() - before)

    def unplace(self, props: Iterable[int]) -> None:
        self.submit(commands.Unplace(requests.ids(props)))

    def steer(self, agent: int, cells: Cells = (), backwards: bool = False) -> None:
        """The agent drops its order and walks these neighbouring cells. With none, it stops."""
        way = pack_ints(requests.cells(cells, "cells")) if len(cells) else b""
        self.submit(commands.Steer(self._known([agent])[0], way, backwards))

    def teach(self, behaviours: Iterable[Behaviour]) -> None:
        """These replace the scene's behaviours."""
        self.submit(commands.Store(documents_of(list(behaviours), None)))

    def select(self, ids: Iterable[int]) -> None:
        """Only this and `stroke` touch the selection."""
        self.submit(commands.Select(self._known(ids)))

    def stroke(self, points: Points, mode: Mode = "path", add: bool = False) -> str:
        """Draw, as a scene's script does. Returns the gesture that it was read as."""
        entry = self._send(requests.stroke(self._replica.name, points, mode, add))
        return entry.submit.gesture if entry and entry.submit else ""

    def submit(self, command: Command) -> Entry | None:
        """Any command. Returns its entry, unless a snapshot came in the entry's place."""
        return self._send(Submit(self._replica.name, 0, command))

    def step(self, seconds: float) -> None:
        """Under `run --clock external`: plan what has been ordered, and move time on."""
        if not self._clock.external:
            raise JobFailed("step needs a run that was started with --clock external")
        if not 0 <= seconds <= MAX_SECONDS:
            raise BadInput(f"step: give seconds from 0 to {MAX_SECONDS:.0f}, not {seconds}")
        wanted = seconds * TICKS_PER_SECOND - self._ahead_ticks
        left = ticks = max(math.ceil(wanted - 1e-9), 0)
        while True:
            self.submit(commands.Pace(step_ticks=min(left, LONGEST_STEP_TICKS)))
            self._wait(self._has_stepped, "the step", math.inf)
            if (left := left - LONGEST_STEP_TICKS) <= 0:
                break
        self._ahead_ticks = max(ticks - wanted, 0.0)

    @property
    def state(self) -> State:
        """The client's own copy. Read it; do not change it."""
        self._pump(0)
        assert self._replica.state is not None
        return self._replica.state

    @property
    def time(self) -> float:
        """In simulated seconds."""
        self._pump(0)
        return self._ticks() / TICKS_PER_SECOND

    def positions(self) -> dict[int, Position]:
        state = self.state
        places = state.positions(self._ticks()).tolist()
        return dict(zip(state.ids.tolist(), map(tuple, places), strict=True))

    def plans(self, ids: Iterable[int] | None = None) -> dict[int, list[Waypoint]]:
        """Each agent's accepted way from now on. It rests at the last waypoint."""
        known, state, ticks = None if ids is None else self._known(ids), self.state, self._ticks()
        slots = np.arange(len(state.ids)) if known is None else state.slots(known)
        here, middles, found = state.positions(ticks), (state.sizes - 1) / 2, {}
        for slot in slots:
            ahead = plans.waypoints(state.plans.of(slot), ticks)
            ahead[:, 1:3] += middles[slot]
            rows = np.vstack([[ticks, *here[slot]], ahead]) / (TICKS_PER_SECOND, 1, 1, 1)
            found[int(state.ids[slot])] = list(map(Waypoint._make, rows.tolist()))
        return found

    def events(self) -> list[Happening]:
        """What has happened since the last call, or since connecting."""
        self._pump(0)
        return [self._events.popleft() for _ in range(len(self._events))]

    def is_idle(self) -> bool:
        return self.state.is_idle(self._ticks())

    def wait_until_idle(self, timeout: float = 60.0) -> None:
        """Returns when everyone is at rest. An external clock is stepped until then."""

        def has_come_to_rest() -> bool:
            while self._clock.external and time.monotonic() < deadline and not self.is_idle():
                self.step(IDLE_STEP_SECONDS)
            return self.is_idle()

        deadline = time.monotonic() + timeout
        self._wait(has_come_to_rest, "everyone to come to rest", timeout)

    def close(self) -> None:
        self._bus.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _clock(self) -> Clock:
        assert self._replica.clock is not None
        return self._replica.clock

    def _ticks(self) -> float:
        return max(self._replica.ticks(time.monotonic()) - self._ahead_ticks, 0.0)

    def _has_stepped(self) -> bool:
        clock, answered = self._clock, self._answer.sequence if self._answer else 0
        over = clock.finished or not clock.stepping
        return over and clock.sequence >= answered and self._replica.in_step

    def _known(self, ids: Iterable[int]) -> list[int]:
        named = requests.ids(ids)
        if strangers := set(named) - set(self.state.ids.tolist()):
            raise BadInput(f"there is no agent with the id {min(strangers)}")
        return named

    def _send(self, message: Submit | Stroke) -> Entry | None:
        requests.check(message)
        self._answer = None
        number = self._replica.send(message)
        self._wait(lambda: not self._replica.is_submitting, "an acknowledgement")
        answer: Entry | None = self._answer
        if not (answer and answer.submit and answer.submit.number == number):
            return None
        if answer.refusal:
            raise JobFailed(answer.refusal)
        return answer

    def _wait(self, condition: Callable[[], bool], what: str, seconds: float | None = None) -> None:
        began, seconds = time.monotonic(), self._timeout if seconds is None else seconds
        self._pump(0)
        while not condition():
            now, replica = time.monotonic(), self._replica
            if replica.clock and replica.clock.finished and replica.in_step:
                raise JobFailed(f"the run ended while this client waited for {what}")
            if now - began > seconds or now - max(began, replica.clock_heard) > self._timeout:
                raise TimeoutError(f"waited {now - began:.1f} s for {what}")
            self._pump(POLL_SECONDS)

    def _pump(self, seconds: float) -> None:
        heard, batch = 0, MOST_AT_ONCE
        while batch == MOST_AT_ONCE:
            messages = self._bus.receive(0 if heard else seconds)
            heard += (batch := len(messages))
            for message in messages:
                for entry in self._replica.handle(message, time.monotonic()):
                    self._note(entry)
        self._bus.publish(*self._replica.poll(time.monotonic()))
        if heard >= QUEUE_MESSAGES:  # after a long pause the queue held only the oldest news
            since, replica = time.monotonic(), self._replica
            self._wait(lambda: replica.clock_heard > since and replica.in_step, "the state")

    def _note(self, entry: Entry) -> None:
        seconds = entry.tick / TICKS_PER_SECOND
        for event in entry.events:
            details = event.event, event.agents, event.reason, event.gesture
            self._events.append(Happening(seconds, *details))
        if entry.submit and entry.submit.sender == self._replica.name:
            self._answer = entry


def connect(join_file: str | PathLike[str], timeout: float = 30.0) -> Client:
    """Join the stack that wrote this file with `run --join-file`.

    `timeout` is how many seconds any call waits for a simulation that does not answer.
    """
    return Client(Path(join_file), timeout)
