"""The scene file: a map, agents, and a script of what happens when."""

from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from ._cameras import CameraTracks
from .behaviours import Behaviour, Behaviours
from .documents import convert
from .errors import BadInput
from .limits import (
    MAX_AGENTS,
    MAX_ERRAND_CELLS,
    MAX_MAP_SIDE_CELLS,
    MAX_PROPS,
    MAX_REGION_CELLS,
    MAX_STROKES,
)
from .props import Prop, numbered
from .sources import MapOptions, Scatter
from .values import (
    Agent,
    AgentId,
    Cell,
    Count,
    Kind,
    Marks,
    Mode,
    Motion,
    Name,
    Point,
    Reach,
    Real,
    Seconds,
    Speed,
    Staging,
    Team,
    Value,
)
from .waypoints import Waypoints

FORMAT = 1
Agents = list[AgentId] | Literal["all"]
GroupNumber = Annotated[int, Meta(ge=0, le=9)]
Line = Annotated[list[Point], Meta(min_length=1)]
# [x, y] is one cell, and [x, y, n] is n cells from there to the right.
Run = Annotated[
    list[Annotated[int, Meta(ge=0, le=MAX_MAP_SIDE_CELLS)]], Meta(min_length=2, max_length=3)
]
Runs = Annotated[list[Run], Meta(min_length=1)]
Props = Annotated[list[Prop], Meta(max_length=MAX_PROPS)]


class ScriptedOrder(Value, frozen=True):
    """An order that names its agents and needs no gesture. Give one of the five targets.

    An order with `places` needs none of them; with a `path` as well, it is a march.
    """

    agents: Agents
    path: Line | None = None
    goal: Point | None = None
    area: Annotated[list[Point], Meta(min_length=3)] | None = None  # a polygon
    cells: Runs | None = None  # an area, cell by cell
    remainder: list[Point] = []  # the dimmed part beyond a deleted stretch
    shared: Count = 0  # an edit: so many of the first points are those of the present route
    staging: Staging | None = None  # in place of the step's
    # An order that is already under way. The first two have a number for each of `agents`.
    progress: list[Count] | None = None  # how many of the path's points lie behind it
    wait: list[Seconds] | None = None  # until it sets off, in place of the staging's delays
    arrived: list[AgentId] = []
    places: list[tuple[AgentId, Count, Count, Count]] | None = None  # agent, x, y, role
    ranks: list[Cell] = []  # for each of `places`, its offset from the centre while marching
    # The way to face at the end, in degrees. With `places`, the heading of `ranks`, in radians.
    facing: Real | None = None
    document: Name | None = None
    speed: Speed | None = None  # nobody walks faster
    marks: Marks = ()
    follow: AgentId | None = None  # the agent to keep near
    within: Reach = 1.5
    queue: bool = False  # each agent begins it when its earlier orders are done

    @property
    def is_under_way(self) -> bool:
        return self.progress is not None or self.wait is not None or bool(self.arrived)


class ScriptedDocument(Value, frozen=True):
    """What a service, such as `formation`, keeps with its orders."""

    key: Name
    owner: Name
    body: str
    version: Count = 1


class ScriptedFence(Value, frozen=True):
    """Give `loop` or `line`. With `cells`, those are fenced, and the shape is only shown."""

    loop: Line | None = None
    line: Line | None = None
    cells: Runs | None = None


class ScriptedSteering(Value, frozen=True):
    """The agent drops its order and walks these neighbouring cells. With none, it stops."""

    agent: AgentId
    cells: Annotated[list[Cell], Meta(max_length=MAX_ERRAND_CELLS)] = []
    backwards: bool = False


class ScriptedSetting(Value, frozen=True):
    """Change these agents at once. They keep their orders."""

    agents: Agents
    speed: Speed | None = None
    team: Team | None = None
    hold: bool | None = None


class ScriptedDrive(Value, frozen=True):
    """The agent drops its orders and keeps this velocity, in cells a second."""

    agent: AgentId
    velocity: Point
    backwards: bool = False


class ScriptedTeleport(Value, frozen=True):
    """The agent drops its orders, and is at once on the free cell nearest to this one."""

    agent: AgentId
    to: Cell


class Step(Value, frozen=True):
    """One action, at `t` seconds. The fields from `mode` to `icon` qualify a stroke or order."""

    t: Seconds
    stroke: list[Point] | None = None
    strokes: Annotated[list[list[Point]], Meta(max_length=MAX_STROKES)] | None = None
    select: Agents | None = None
    order: ScriptedOrder | Annotated[list[ScriptedOrder], Meta(min_length=1)] | None = None
    stop: Agents | None = None
    spawn: list[Agent] | None = None
    remove: list[AgentId] | None = None
    block: list[Cell] | None = None
    unblock: list[Cell] | None = None
    fence: ScriptedFence | None = None
    lift: list[Count] | None = None
    store: GroupNumber | None = None
    recall: GroupNumber | None = None
    undo: Literal[True] | None = None
    redo: Literal[True] | None = None
    mode: Mode = "path"
    add: bool = False
    hold: Seconds = 0.0  # how long the pen stays down: a long press is one point, held
    lookahead: Annotated[float, Meta(ge=0, le=200)] = 2.0
    staging: Staging = Staging()
    detail: Annotated[float, Meta(ge=0, le=1)] = 0.5
    close: bool = False
    save_as: Name | None = None
    documents: list[ScriptedDocument] = []
    animation: Name | None = None
    icon: Name | None = None
    place: Props | None = None
    cancel: Literal[True] | None = None  # the sentence under way in the mode `behaviour`
    unplace: list[Count] | None = None
    steer: ScriptedSteering | None = None
    behaviours: Behaviours | None = None
    waypoints: Waypoints | None = None
    set: ScriptedSetting | None = None
    drive: ScriptedDrive | None = None
    teleport: ScriptedTeleport | None = None
    person: Count = 0  # who does it: 1 is the window, and pages follow
    near: bool = False  # each agent of `spawn` takes the free cell nearest to its own

    @property
    def actions(self) -> list[str]:
        return [name for name in ACTIONS if getattr(self, name) is not None]

    @property
    def orders(self) -> list[ScriptedOrder]:
        return [self.order] if isinstance(self.order, ScriptedOrder) else self.order or []


_FIELDS = Step.__struct_fields__
ACTIONS = (
    _FIELDS[1 : _FIELDS.index("mode")] + _FIELDS[_FIELDS.index("place") : _FIELDS.index("person")]
)


class Scene(Value, frozen=True):
    map: Annotated[str, Meta(min_length=1)]
    format: int = FORMAT
    seed: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] = 0
    kinds: Annotated[dict[Name, Kind], Meta(max_length=256)] = {}
    agents: Annotated[list[Agent], Meta(max_length=MAX_AGENTS)] = []
    script: list[Step] = []
    map_options: MapOptions = MapOptions()
    agents_from: Annotated[str, Meta(min_length=1)] | None = None  # the path of a CSV file
    scatter: list[Scatter] = []
    props: Props = []
    behaviours: Behaviours = []
    waypoints: Waypoints | None = None
    cameras: CameraTracks = []
    hint: Annotated[str, Meta(max_length=200)] = ""  # the window shows it until work begins
    motion: Motion = "natural"


def scene_from_json(document: Any, path: Path) -> Scene:
    """Checks all that can be checked without the map."""
    if isinstance(document, dict):  # the key that tells an editor where the JSON Schema is
        document = {key: value for key, value in document.items() if key != "$schema"}
    scene = convert(document, Scene, path, FORMAT)
    _check_props(scene.props, f"{path}: at props")
    _check_behaviours(scene, scene.behaviours, f"{path}: at behaviours")
    names = [camera.name for camera in scene.cameras]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise BadInput(f"{path}: at cameras: two have the name {repeated!r}")
    if scene.agents_from or scene.scatter:  # the script may name agents that are still to come
        _check_agents(scene, scene.agents, "agents", {}, path)
    else:
        check_ids(scene, path)
    return scene


def check_ids(scene: Scene, path: Path) -> None:
    """Follows the script, with every agent of the start listed."""
    known: dict[int, str] = {}  # where each id was given out; empty once it is free again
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
        _check_props(step.place or [], f"{path}: at {place}.place")
        _check_behaviours(scene, step.behaviours or [], f"{path}: at {place}.behaviours")
        known.update(dict.fromkeys(step.remove or [], ""))
        if step.person:  # who may undo it
            known.update((agent.id, "") for agent in step.spawn or [])
    for index, camera in enumerate(scene.cameras):
        _check_known(camera.follow, known, f"{path}: at cameras[{index}].follow")


def _check_agents(
    scene: Scene, agents: list[Agent], place: str, known: dict[int, str], path: Path
) -> None:
    for index, agent in enumerate(agents):
        here = f"{place}[{index}]"
        if known.get(agent.id):
            raise BadInput(
                f"{path}: at {here}: the id {agent.id} is repeated; {known[agent.id]} has it too"
            )
        if agent.kind is not None and agent.kind not in scene.kinds:
            raise BadInput(f"{path}: at {here}: the kind {agent.kind!r} is not among the kinds")
        known[agent.id] = here


def _check_props(props: list[Prop], where: str) -> None:
    try:
        numbered(props, ())
    except ValueError as error:
        raise BadInput(f"{where}: {error}") from None


def _check_behaviours(scene: Scene, behaviours: list[Behaviour], where: str) -> None:
    kinds, seen = {"", *map(str.casefold, scene.kinds)}, set()
    for index, behaviour in enumerate(behaviours):
        if behaviour.kind.casefold() not in kinds:
            raise BadInput(f"{where}[{index}]: the kind {behaviour.kind!r} is not among the kinds")
        if behaviour.key in seen:
            raise BadInput(f"{where}[{index}]: its kind already has a {behaviour.name!r}")
        seen.add(behaviour.key)


def _check_step(step: Step, known: dict[int, str], where: str) -> None:
    where = f"{where}.{step.actions[0]}"
    _check_known(
        [one.agent for one in (step.steer, step.drive, step.teleport) if one], known, where
    )
    _check_known(step.set.agents if step.set else [], known, where)
    _check_known(step.select or step.stop or step.remove or [], known, where)
    for index, order in enumerate(step.orders):
        here = f"{where}[{index}]" if isinstance(step.order, list) else where
        _check_known(order.agents, known, here)
        _check_known([] if order.follow is None else [order.follow], known, here)
        _check_order(order, here)
    if fence := step.fence:
        if (fence.loop and fence.line) or not (fence.loop or fence.line or fence.cells):
            raise BadInput(f"{where}: a fence has a loop or a line, or only cells")
        _check_runs(fence.cells or [], where)


def _check_known(named: Agents, known: dict[int, str], where: str) -> None:
    if named != "all" and (strangers := [agent for agent in named if agent not in known]):
        raise BadInput(f"{where}: there is no agent with the id {strangers[0]}")


def _check_order(order: ScriptedOrder, where: str) -> None:
    targets = order.path, order.goal, order.area, order.cells, order.follow
    if sum(target is not None for target in targets) not in ((0, 1) if order.places else (1,)):
        raise BadInput(f"{where}: an order has one of path, goal, area, cells and follow")
    _check_runs(order.cells or [], where)
    if order.marks and not (order.path or order.goal):
        raise BadInput(f"{where}.marks: marks lie on a path, or on the way to a goal")
    if order.queue and (order.places or order.shared or order.document or order.is_under_way):
        raise BadInput(
            f"{where}.queue: a formation, an edit or an order under way cannot be queued"
        )
    if not order.is_under_way:
        return
    if order.agents == "all":
        raise BadInput(f'{where}: progress, wait and arrived need a list of agents, not "all"')
    for name, numbers in (("progress", order.progress), ("wait", order.wait)):
        if numbers is not None and len(numbers) != len(order.agents):
            counts = f"it has {len(numbers)}, and agents has {len(order.agents)}"
            raise BadInput(f"{where}.{name}: give a number for each agent; {counts}")
    if strangers := set(order.arrived) - set(order.agents):
        raise BadInput(f"{where}.arrived: {min(strangers)} is not among the order's agents")


def _check_runs(runs: list[list[int]], where: str) -> None:
    if sum(run[2] if run[2:] else 1 for run in runs) > MAX_REGION_CELLS:
        raise BadInput(f"{where}.cells: there can be no more than {MAX_REGION_CELLS} cells")
