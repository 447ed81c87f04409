"""The scene file: a map, agents, and a script of what happens when."""

from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from .documents import convert
from .errors import BadInput
from .limits import MAX_AGENTS
from .values import Agent, AgentId, Cell, Count, Kind, Mode, Name, Point, Seconds, Staging, Value

FORMAT = 1
Agents = list[AgentId] | Literal["all"]


class ScriptedOrder(Value, frozen=True):
    """An order that names its agents and needs no gesture. Give `path`, `goal` or `area`."""

    agents: Agents
    path: Annotated[list[Point], Meta(min_length=1)] | None = None
    goal: Point | None = None
    area: Annotated[list[Point], Meta(min_length=3)] | None = None  # a polygon


class Step(Value, frozen=True):
    """One action, at `t` seconds. The fields after the actions qualify a stroke or an order."""

    t: Seconds
    stroke: list[Point] | None = None
    strokes: list[list[Point]] | None = None
    select: Agents | None = None
    order: ScriptedOrder | None = None
    stop: Agents | None = None
    spawn: list[Agent] | None = None
    remove: list[AgentId] | None = None
    block: list[Cell] | None = None
    unblock: list[Cell] | None = None
    lift: list[Count] | None = None
    undo: Literal[True] | None = None
    redo: Literal[True] | None = None
    mode: Mode = "path"
    add: bool = False
    hold: Seconds = 0.0  # how long the pen stays down: a long press is one point, held
    lookahead: Annotated[float, Meta(ge=0, le=200)] = 2.0
    staging: Staging = Staging()

    @property
    def actions(self) -> list[str]:
        return [name for name in ACTIONS if getattr(self, name) is not None]


ACTIONS = Step.__struct_fields__[1 : Step.__struct_fields__.index("mode")]


class Scene(Value, frozen=True):
    map: Annotated[str, Meta(min_length=1)]
    format: int = FORMAT
    seed: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] = 0
    kinds: Annotated[dict[Name, Kind], Meta(max_length=256)] = {}
    agents: Annotated[list[Agent], Meta(max_length=MAX_AGENTS)] = []
    script: list[Step] = []


def scene_from_json(document: Any, path: Path) -> Scene:
    """Checks all that can be checked without the map."""
    scene = convert(document, Scene, path, FORMAT)
    known: dict[int, str] = {}
    _check_agents(scene, scene.agents, "agents", known, path)
    for index, step in sorted(enumerate(scene.script), key=lambda pair: pair[1].t):
        place = f"script[{index}]"
        if len(step.actions) != 1:
            found = " and ".join(step.actions) or "none"
            raise BadInput(
                f"{path}: at {place}: a step has one of {', '.join(ACTIONS)}; this has {found}"
            )
        _check_agents(scene, step.spawn or [], f"{place}.spawn", known, path)
        _check_step(step, known, f"{path}: at {place}")
    return scene


def _check_agents(
    scene: Scene, agents: list[Agent], place: str, known: dict[int, str], path: Path
) -> None:
    for index, agent in enumerate(agents):
        here = f"{place}[{index}]"
        if agent.id in known:
            raise BadInput(
                f"{path}: at {here}: the id {agent.id} is repeated; {known[agent.id]} has it too"
            )
        if agent.kind is not None and agent.kind not in scene.kinds:
            raise BadInput(f"{path}: at {here}: the kind {agent.kind!r} is not among the kinds")
        known[agent.id] = here


def _check_step(step: Step, known: dict[int, str], where: str) -> None:
    named = step.order.agents if step.order else step.select or step.stop or step.remove or []
    if named != "all" and (strangers := [agent for agent in named if agent not in known]):
        raise BadInput(f"{where}.{step.actions[0]}: there is no agent with the id {strangers[0]}")
    if step.order:
        targets = step.order.path, step.order.goal, step.order.area
        if sum(target is not None for target in targets) != 1:
            raise BadInput(f"{where}.order: an order has one of path, goal and area")
