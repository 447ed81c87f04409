"""The services' cores in one process. Calls take the place of the hub, and all share one state.

A core is made when a message first needs it, and runs only while it has a question to answer.
"""

from collections import deque
from collections.abc import Callable
from functools import cache
from typing import Any, Protocol

from sketchpath.protocol.errors import JobFailed
from sketchpath.protocol.messages import (
    Clock,
    Cue,
    Done,
    Drawing,
    Entry,
    Message,
    Stroke,
    Submit,
    Turn,
)
from sketchpath.protocol.replica import Replica
from sketchpath.protocol.state import DEFAULT_KIND
from sketchpath.protocol.values import FORMATION_MODES
from sketchpath.services.common.runtime.runfiles import Start
from sketchpath.services.common.runtime.setup import PLANNING_BUDGET, Options
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation.core import Simulation

NOW = 0.0  # the cores take the wall clock as an argument, and here nothing may depend on it
CLOCK = Clock(0, 0, 0, stepped=True, external=True)


class Reader(Protocol):
    """A core that follows the journal."""

    replica: Replica[Any]

    def handle(self, message: Message, now: float) -> list[Message]: ...

    def poll(self, now: float) -> list[Message]: ...


class SharedReplica(Replica[WorldState]):
    """The simulation's own state in a replica's place. Each entry is in it when it is heard."""

    def __init__(self, name: str, simulation: Simulation) -> None:
        super().__init__(name, WorldState)
        self.state, self.clock, self._simulation = simulation.rules.world, CLOCK, simulation

    def ticks(self, now: float) -> float:
        return self._simulation.ticks

    def handle(self, message: Message, now: float) -> list[Entry]:
        return [message] if isinstance(message, Entry) else []


class Cores:
    def __init__(
        self, start: Start, hear: Callable[[Message], None], budget: int = PLANNING_BUDGET
    ) -> None:
        """`hear` is given every message. It is given an entry as soon as the state has it."""
        self._hear, self._readers = hear, dict[str, Reader]()
        self._latest: Entry | None = None
        self.simulation = Simulation(
            start, Options("external", planning_budget=budget), self._publish, alone=True
        )

    def prepare(self) -> None:
        """Do now what the first order's frame would otherwise wait for."""
        _load_kernels()
        world = self.simulation.rules.world
        world.ground.parts(world.kinds[DEFAULT_KIND])
        self._reader("planner")

    def send(self, message: Submit | Stroke) -> Entry:
        self._deliver([message])
        entry = self._latest
        if not (entry and entry.submit and entry.submit.sender == message.sender):
            raise JobFailed("no service answered the stroke")
        return entry

    def step(self, ticks: int) -> None:
        self.simulation.begin_step(ticks)
        self.finish_step()

    def finish_step(self) -> None:
        simulation = self.simulation
        while simulation.is_stepping:
            question = simulation.go_on(NOW)[1]
            if isinstance(question, Turn):
                self._give_turn(question)
            elif question:
                self._play(question)

    def _give_turn(self, turn: Turn) -> None:
        core, out = self._reader(turn.role), list[Message]()
        core.handle(turn, NOW)
        while not any(isinstance(message, Submit | Done) for message in out):
            out += core.poll(NOW)
        self._deliver(out)

    def _play(self, cue: Cue) -> None:
        before = self._latest
        self._deliver([cue])
        if self._latest is before:
            raise JobFailed(f"no service answered the stroke of the script's step {cue.number}")

    def _deliver(self, messages: list[Message]) -> None:
        waiting = deque(messages)
        while waiting:
            self._hear(message := waiting.popleft())
            if isinstance(message, Submit | Done):
                self.simulation.handle(message, NOW)  # its entries come by way of `_publish`
            elif role := _role_for(message):
                waiting += self._reader(role).handle(message, NOW)

    def _publish(self, entry: Entry) -> None:
        self._latest = entry
        for core in self._readers.values():
            core.handle(entry, NOW)
        self._hear(entry)

    def _reader(self, role: str) -> Reader:
        if role not in self._readers:
            core = _new_core(role)
            core.replica = SharedReplica(role, self.simulation)
            core.handle(CLOCK, NOW)
            self._readers[role] = core
        return self._readers[role]


@cache
def _load_kernels() -> None:
    """Once in a process, so that no frame has to wait for an import or for the compiler."""
    from sketchpath.services.common.motion import bodies
    from sketchpath.services.planner import warm_up as planning
    from sketchpath.services.simulation import warm_up as simulating

    for module in planning, simulating, bodies:
        module.warm_up()


def _role_for(message: Message) -> str | None:
    match message:
        case Cue():
            return "input"
        case Stroke():
            return "sketch"
        case Drawing():
            return "formation" if message.tool.mode in FORMATION_MODES else "behaviour"
    return None


def _new_core(role: str) -> Reader:
    """Each is imported here, so that a program pays only for the services that it uses."""
    match role:
        case "planner":
            from sketchpath.services.planner.core import Planner

            return Planner(role)
        case "input":
            from sketchpath.services.input.core import Input

            return Input(role)
        case "sketch":
            from sketchpath.services.sketch.core import Sketch

            return Sketch(role)
        case "behaviour":
            from sketchpath.services.behaviour.core import Behaviours

            return Behaviours(role)
        case "formation":
            from sketchpath.services.formation.core import Formations
            from sketchpath.services.formation.templates import templates_folder

            return Formations(role, templates_folder())
        case "avatar":
            from sketchpath.services.avatar.core import Avatar

            return Avatar(role)
    raise ValueError(f"there is no service {role!r}")
