"""The calls that `World` and `Client` share. A call that is added here is added to both.

The two differ only in how a command reaches the simulation: see the abstract methods at the end.
"""

import math
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from . import changes, commands, plans, requests
from ._arguments import NotInScene, duration, typed
from ._happenings import Happening as Happening
from ._happenings import happening_of
from ._repeats import is_repeat
from ._targets import POINT_BYTES
from .arrays import Floats, Ints, pack_floats, pack_ints
from .behaviours import Behaviour, Behaviours
from .commands import Command
from .errors import BadInput
from .limits import MAX_AGENTS, MAX_SECONDS
from .messages import Entry, Stroke, Submit
from .opening import Opening
from .props import Prop
from .requests import Cells, Points
from .state import DEFAULT_KIND, State
from .stored import documents_of
from .values import (
    TICKS_PER_SECOND,
    Agent,
    Mark,
    Marks,
    Mode,
    Reach,
    Real,
    Speed,
    Staging,
    Team,
    Tool,
)

REMEMBERED_EVENTS = 10_000
SETTLING_TICKS = 2 * TICKS_PER_SECOND
IDLE_STEP_SECONDS = 0.25

Position = tuple[float, float, float]


class Waypoint(NamedTuple):
    """An agent's centre at a time. Between two waypoints it moves in a straight line."""

    t: float
    x: float
    y: float
    z: float


class BodyArrays(NamedTuple):
    """The bodies at one moment, a row for each of `state.ids`."""

    xy: Floats
    velocity: Floats
    heading: Floats


class Calls(ABC):
    def __init__(self, name: str) -> None:
        self._name, self._highest_id = name, 0
        self._events: deque[Happening] = deque(maxlen=REMEMBERED_EVENTS)
        self._ahead_ticks = 0.0  # the external clock goes by whole ticks, so it may overshoot
        self._shown: tuple[tuple[int, float], BodyArrays] | None = None

    def order(
        self,
        ids: Iterable[int],
        *,
        path: Points | None = None,
        goal: Sequence[float] | Floats | None = None,
        goals: Points | None = None,
        area: Points | None = None,
        staging: Staging | None = None,
        speed: float | None = None,
        marks: Iterable[Mark | Mapping[str, Any]] = (),
        facing: float | None = None,
        queue: bool = False,
    ) -> int:
        """Send these agents along a path, to a point, each to a point, or into a polygon.

        Nobody walks faster than `speed`. Each of `marks` has a point `at`, which the first of
        them is to pass at the time `t`. In the end they face `facing`, in degrees.
        Returns the number by which events name the order, or 0 if there are no agents.
        """
        known = self._known(ids)
        staging = None if staging is None else typed(staging, Staging, "staging")
        details = _timing(speed, marks, path is not None or goal is not None) | {
            "heading": None if facing is None else typed(facing, Real, "facing"),
            "queue": queue is not False and typed(queue, bool, "queue"),
        }
        if goals is None:
            command = requests.order(self.state.terrain, known, path, goal, area, staging)
        elif not (path is None and goal is None and area is None):
            raise BadInput("goals: an order with a goal for each has no path, goal or area")
        elif known or not _is_empty(goals):
            command = _to_separate_goals(known, goals, staging or Staging())
        if not known:
            return 0
        return self._assign([replace(each, **details) for each in command.assignments])

    def follow(
        self, ids: Iterable[int], target: int, within: float = 1.5, *, queue: bool = False
    ) -> int:
        """These agents keep near that one, and are told `in_range` on getting there."""
        known, leader = self._known(ids), typed(target, int, "target")
        if not self.state._listed_slots([leader]):
            raise BadInput(f"target: there is no agent with the id {leader}")
        if leader in known:
            raise BadInput(f"target: agent {leader} cannot follow itself")
        within, queue = (
            typed(within, Reach, "within"),
            queue is not False and typed(queue, bool, "queue"),
        )
        assignment = commands.Assignment(known, leader=leader, within=within, queue=queue)
        if not known or is_repeat(self.state, assignment):
            return self._ticket_of(known)
        return self._assign([assignment])

    def stop(self, ids: Iterable[int]) -> None:
        self._command(commands.Stop(self._known(ids)))

    def set(
        self,
        ids: Iterable[int],
        *,
        speed: float | None = None,
        team: int | None = None,
        hold: bool | None = None,
    ) -> None:
        """At once, and they keep their orders. With `hold`, an agent makes way for nobody."""
        self._command(
            commands.Set(
                self._known(ids),
                None if speed is None else typed(speed, Speed, "speed"),
                None if team is None else typed(team, Team, "team"),
                None if hold is None else typed(hold, bool, "hold"),
            )
        )

    def drive(self, id: int, velocity: Sequence[float] | Floats) -> None:
        """A player's character: it keeps this velocity, in cells a second, until the next call."""
        (key,), wanted = (
            self._known([typed(id, int, "id")]),
            typed(velocity, tuple[Real, Real], "velocity"),
        )
        state = self.state
        if not (
            (had := state.drives.get(key)) and had.velocity == wanted and not state.steered[key]
        ):
            self._command(commands.Drive(key, wanted))

    def teleport(self, id: int, to: Sequence[float] | Floats) -> None:
        """To the nearest free cell. It drops its orders."""
        (key,) = self._known([typed(id, int, "id")])
        x, y = self._on_map([to], "to")[0].tolist()
        self._command(commands.Teleport(key, (x, y)))

    def spawn(
        self,
        at: Cells | None = None,
        kind: str | None = None,
        ids: Iterable[int] | None = None,
        *,
        near: Sequence[float] | Floats | None = None,
        count: int | None = None,
        team: int = 0,
    ) -> list[int]:
        """An agent on each cell, or `count` on the free cells nearest to a point. All or none.

        Returns their ids: by default the next ones that this caller has never been given.
        """
        if (at is None) == (near is None) or (near is None and count is not None):
            raise BadInput("spawn: give either at, or near and perhaps count")
        state, team = self.state, typed(team, Team, "team")
        named = None if ids is None else requests.ids(ids)
        cells = self._on_map(at, "at") if near is None else self._on_map([near], "near")
        if near is not None:
            count = (
                (1 if named is None else len(named))
                if count is None
                else typed(count, int, "count")
            )
            if not 0 <= count <= MAX_AGENTS:
                raise BadInput(f"count: give 0 to {MAX_AGENTS}, not {count}")
            cells = cells.repeat(count, axis=0)
        first = max(int(state.ids.max(initial=0)), self._highest_id) + 1
        chosen = list(range(first, first + len(cells))) if named is None else named
        if len(chosen) != len(cells):
            raise BadInput(f"spawn: {len(chosen)} ids for {len(cells)} cells")
        if kind is not None and typed(kind, str, "kind") not in state.kinds:
            names = ", ".join(name for name in state.kinds if name != DEFAULT_KIND) or "none"
            raise NotInScene(f"kind: the scene has no kind {kind!r}; it has {names}")
        rows = zip(chosen, cells.tolist(), strict=True)
        agents = [Agent(key, (x, y), kind, team) for key, (x, y) in rows]
        self._command(
            typed(commands.Spawn(agents, near is not None), commands.Spawn, "ids or kind")
        )
        if named is None:
            self._highest_id = first + len(cells) - 1
        return chosen

    def remove(self, ids: Iterable[int]) -> None:
        """Those that are gone already are passed over."""
        self._command(typed(commands.Remove(requests.ids(ids)), commands.Remove, "ids"))

    def fence(self, polygon: Points) -> int:
        """Keep everyone out of the polygon. Returns the fence's id."""
        entry = self._command(requests.fence(self.state.terrain, polygon))
        return requests.fence_raised_by(entry) or self.state.last_fence

    def lift(self, fence: int) -> None:
        if (key := typed(fence, int, "fence")) not in self.state.fences:
            raise NotInScene(f"fence: there is no such fence as {key}")
        self._command(commands.Lift([key]))

    def block(self, cells: Cells) -> None:
        self._command(requests.block(self.state.terrain, cells, closed=True))

    def unblock(self, cells: Cells) -> None:
        self._command(requests.block(self.state.terrain, cells, closed=False))

    def place(self, props: Iterable[Prop]) -> list[int]:
        """Add props, all or none. Returns their ids."""
        before, command = set(self.state.props), commands.Place(typed(props, list[Prop], "props"))
        placed = requests.props_placed_by(self._command(command))
        return placed or sorted(self.state.props.keys() - before)

    def unplace(self, props: Iterable[int]) -> None:
        self._command(
            typed(commands.Unplace(typed(props, list[int], "props")), commands.Unplace, "props")
        )

    def steer(self, agent: int, cells: Cells = (), backwards: bool = False) -> None:
        """The agent drops its order and walks these neighbouring cells. With none, it stops."""
        way = b"" if _is_empty(cells) else pack_ints(requests.cells(cells, "cells"))
        (key,) = self._known([typed(agent, int, "agent")])
        self._command(commands.Steer(key, way, typed(backwards, bool, "backwards")))

    def teach(self, behaviours: Iterable[Behaviour]) -> None:
        """These replace the scene's behaviours."""
        checked: list[Behaviour] = typed(behaviours, Behaviours, "behaviours")
        self._command(commands.Store(documents_of(checked, None)))

    def select(self, ids: Iterable[int]) -> None:
        """Only this and `stroke` touch the selection."""
        self._command(commands.Select(self._known(ids)))

    def stroke(self, points: Points, mode: Mode = "path", add: bool = False) -> str:
        """Draw, as a scene's script does. Returns the gesture that it was read as."""
        tool = typed(Tool(mode, add), Tool, "mode or add")
        entry = self._send(requests.stroke(self._name, points, tool.mode, tool.add))
        return entry.submit.gesture if entry and entry.submit else ""

    def submit(self, command: Command) -> Entry | None:
        """Any command. Returns its entry, unless a snapshot came in the entry's place."""
        return self._send(typed(Submit(self._name, 0, command), Submit, "the command"))

    def step(self, seconds: float) -> None:
        """Plan what has been ordered, and move time on. A client needs `--clock external`."""
        wanted = duration(seconds, "step", MAX_SECONDS) * TICKS_PER_SECOND - self._ahead_ticks
        ticks = max(math.ceil(wanted - 1e-9), 0)
        if ticks or not seconds:
            self._advance(ticks)
        self._ahead_ticks = max(ticks - wanted, 0.0)

    def wait_until_idle(self, timeout: float = 60.0) -> None:
        """Returns when everyone is at rest. A clock that this side drives is stepped until then.

        `timeout` is in seconds of the wall clock.
        """
        began, most = time.monotonic(), typed(timeout, float, "timeout")
        while not self.is_idle():
            if not (waited := time.monotonic() - began) <= most:
                raise TimeoutError(f"waited {waited:.1f} s for everyone to come to rest")
            self._pass_time(most - waited)
        state, ticks = self._moment()
        if (
            state.motion == "natural" and self._drives_time()
        ):  # the bodies come to rest a little later
            ends = state.plans.last_rows()[state.plans.end - state.plans.first > 1, plans.ARRIVE]
            if (left := ends.max(initial=-SETTLING_TICKS) + SETTLING_TICKS - ticks) > 0:
                self.step(left / TICKS_PER_SECOND)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a scene that begins at this moment. A map with no file is written beside it."""
        # An import against the layers: writing a scene needs `maps`. Only this call loads it.
        from sketchpath.engine.saving import save_scene

        if not isinstance(path, str | PathLike):
            raise BadInput(f"path: give the name of a file, not {path!r:.40}")
        save_scene(Path(path), self._opening(), self._ticks(), self._source_files())

    @property
    def time(self) -> float:
        """In simulated seconds."""
        return self._moment()[1] / TICKS_PER_SECOND

    @property
    def ids(self) -> Ints:
        """In rising order. `xy`, `velocity` and `heading` have a row for each."""
        return self.state.ids.copy()

    @property
    def teams(self) -> Ints:
        """A row for each of `ids`."""
        return self.state.agents["team"].copy()

    @property
    def xy(self) -> Floats:
        """Each body's centre, in cells."""
        return self._shown_now().xy.copy()

    @property
    def velocity(self) -> Floats:
        """In cells a second."""
        return self._shown_now().velocity.copy()

    @property
    def heading(self) -> Floats:
        """Where each body faces, in degrees from +x towards +y, from 0 up to 360."""
        return self._shown_now().heading.copy()

    def positions(self) -> dict[int, Position]:
        state, ticks = self._moment()
        places = state.positions(ticks).tolist()
        return dict(zip(state.ids.tolist(), map(tuple, places), strict=True))

    def plans(self, ids: Iterable[int] | None = None) -> dict[int, list[Waypoint]]:
        """Each agent's accepted way from now on. It rests at the last waypoint."""
        known = None if ids is None else self._known(ids)
        state, ticks = self._moment()
        slots = np.arange(len(state.ids)) if known is None else state.slots(known)
        here, middles, found = state.positions(ticks), (state.sizes - 1) / 2, {}
        for slot in slots:
            ahead = plans.waypoints(state.plans.of(slot), ticks)
            ahead[:, 1:3] += middles[slot]
            rows = np.vstack([[ticks, *here[slot]], ahead]) / (TICKS_PER_SECOND, 1, 1, 1)
            found[int(state.ids[slot])] = list(map(Waypoint._make, rows.tolist()))
        return found

    def events(self) -> list[Happening]:
        """What has happened since the last call, or since the beginning."""
        self._moment()
        return [self._events.popleft() for _ in range(len(self._events))]

    def is_idle(self) -> bool:
        state, ticks = self._moment()
        return state.is_idle(ticks)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _bodies(self, state: State, ticks: float) -> BodyArrays:
        from sketchpath.services.common.motion.shown import (
            shown,  # against the layers, as in `save`
        )

        xy, velocity, radians = shown(state, ticks)
        return BodyArrays(xy, velocity, np.degrees(radians) % 360 % 360)

    def _shown_now(self) -> BodyArrays:
        state, ticks = self._moment()
        if self._shown is None or self._shown[0] != (state.sequence, ticks):
            self._shown = (state.sequence, ticks), self._bodies(state, ticks)
        return self._shown[1]

    def _note(self, entry: Entry) -> None:
        """Called with each entry, once the state has it."""
        self._events.extend(happening_of(event, entry.tick) for event in entry.events)

    def _moment(self) -> tuple[State, float]:
        return self.state, self._ticks()

    def _ticks(self) -> float:
        return max(self._clock_ticks() - self._ahead_ticks, 0.0)

    def _known(self, ids: Iterable[int]) -> list[int]:
        named, state = requests.ids(ids), self.state
        if len(state._listed_slots(named)) < len(named):
            stranger = min(set(named) - set(state.ids.tolist()))
            raise BadInput(f"ids: there is no agent with the id {stranger}")
        return named

    def _on_map(self, given: Any, what: str) -> Ints:
        cells, terrain = requests.cells(given, what), self.state.terrain
        if len(off := cells[((cells < 0) | (cells >= (terrain.width, terrain.height))).any(1)]):
            size = f"{terrain.width} x {terrain.height}"
            raise NotInScene(
                f"{what}: one cannot stand at {off[0].tolist()}, outside the {size} map"
            )
        return cells

    def _assign(self, assignments: list[commands.Assignment]) -> int:
        entry = self._command(commands.Assign(assignments))
        for change in entry.changes if entry else ():
            if isinstance(change, changes.Ordered | changes.Queued):
                return change.order.ticket
        return self._ticket_of(assignments[0].agents)

    def _ticket_of(self, agents: list[int]) -> int:
        """Of the latest order that the first of them has."""
        state = self.state
        if agents and (queue := state.queues.get(agents[0])):
            return state.queued[queue[-1]].ticket
        for slot in state._listed_slots(agents[:1]):
            if order := state.orders.get(state.agents["order"].item(slot)):
                return order.ticket
        return 0

    def _command(self, command: Command) -> Entry | None:
        """For a command that is made of checked arguments."""
        return self._send(Submit(self._name, 0, command))

    def _drives_time(self) -> bool:
        return True

    def _source_files(self) -> Any:
        """For `save`: where the scene and its map were opened, if that is known here."""
        return None

    @property
    @abstractmethod
    def state(self) -> State:
        """The whole state, up to date. Read it; do not change it."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _send(self, message: Submit | Stroke) -> Entry | None:
        """Number the message, and return once it is applied. Raises JobFailed for a refusal."""

    @abstractmethod
    def _advance(self, ticks: int) -> None:
        """Move the external clock on."""

    @abstractmethod
    def _pass_time(self, most_seconds: float) -> None:
        """Let the agents get on with their orders."""

    @abstractmethod
    def _clock_ticks(self) -> float: ...

    @abstractmethod
    def _opening(self) -> Opening:
        """This moment, with the scene's script."""


def _is_empty(rows: object) -> bool:
    return not rows.size if isinstance(rows, np.ndarray) else isinstance(rows, Sized) and not rows


def _timing(speed: Any, marks: Any, has_a_way: bool) -> dict[str, Any]:
    timing: dict[str, Any] = {} if speed is None else {"speed": typed(speed, Speed, "speed")}
    if not isinstance(marks, tuple) or marks:
        timing["marks"] = typed(
            list(marks) if isinstance(marks, Iterator) else marks, Marks, "marks"
        )
    if timing.get("marks") and not has_a_way:
        raise BadInput("marks: they lie on a path, or on the way to a goal")
    return timing


def _to_separate_goals(ids: list[int], goals: Points, staging: Staging) -> commands.Assign:
    points = requests.points(goals, "goals", MAX_AGENTS)
    if len(points) != len(ids):
        raise BadInput(f"goals: there are {len(points)} for {len(ids)} agents; give one for each")
    if len(set(ids)) < len(ids):
        raise BadInput("ids: an agent is named twice, and can have only one of the goals")
    packed = pack_floats(points)
    routes = (packed[at : at + POINT_BYTES] for at in range(0, len(packed), POINT_BYTES))
    pairs = zip(ids, routes, strict=True)
    return commands.Assign([commands.Assignment([key], way, staging=staging) for key, way in pairs])
