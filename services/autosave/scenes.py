"""A run as a scene: how things stand now, or how they began with all that was done since."""

import json
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from sketchpath.maps.placement import passable
from sketchpath.maps.stock_kinds import STOCK_KINDS
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol import commands, stored
from sketchpath.protocol._agents import agents_on
from sketchpath.protocol._cameras import CameraTrack
from sketchpath.protocol._targets import Area, Escape, target_of
from sketchpath.protocol.arrays import Ints, pack_ints
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_bytes
from sketchpath.protocol.plans import ARRIVE, DEPART, PROGRESS, X, Y
from sketchpath.protocol.scene import FORMAT, Scene, Step
from sketchpath.protocol.state import DEFAULT_KIND, IDLE, State
from sketchpath.protocol.values import TICKS_PER_SECOND, Agent, Cell, Order
from sketchpath.services.autosave.ledger import SaveLedger
from sketchpath.services.common.script.writing import (
    step_of,
    with_fences_renumbered,
    without_strangers,
)


def scene_now(ledger: SaveLedger, blank: Scene) -> Scene:
    """This moment becomes time zero. Whatever was still to happen stays in the script."""
    state, tick = ledger.state, ledger.tick
    rows = _nearest_rows(state, tick)
    agents = _agents(state, rows)
    cleared = _on_cleared_ground(state, agents)
    setting = [*_terrain_edits(state, cleared), *_fences(state), *_orders(state, tick, rows)]
    setting += [*_queued(state), *_drives(state)]
    steps = [step_of(0, command, state.terrain) for command in (*setting, *_selections(state))]
    numbers = {fence: number for number, fence in enumerate(sorted(state.fences), start=1)}
    for step in ledger.script(past=False):
        step = replace(step, t=max(0.0, round(step.t - tick / TICKS_PER_SECOND, 6)))
        steps.append(with_fences_renumbered(step, numbers, state.last_fence))
    scene = _scene(state, blank, [agent for agent in agents if agent not in cleared], steps)
    return replace(scene, cameras=[_from(tick / TICKS_PER_SECOND, each) for each in scene.cameras])


def _from(seconds: float, track: CameraTrack) -> CameraTrack:
    """With that time as zero. Of the keys before it, the latest stays."""
    keys = sorted(track.keys, key=lambda key: key.t)
    shifted = {max(0.0, round(key.t - seconds, 6)): key for key in keys}
    return replace(track, keys=[replace(key, t=t) for t, key in shifted.items()])


def scene_as_played(ledger: SaveLedger, blank: Scene) -> Scene:
    """The start, and every command at its time. Strokes appear as the orders that they made."""
    start = State(ledger.start.snapshot)
    start.cameras, steps = ledger.state.cameras, ledger.script()
    agents = _agents(start, start.plans.last_rows())
    # Those whom a person placed at time zero belong to the scene, unless an undo may mean them.
    is_final = not any(step.undo for step in steps)
    leading = takewhile(lambda step: not (step.t or step.unblock or step.remove), steps)
    placed = [step for step in leading if is_final and step.spawn and step.person]
    agents += [agent for step in placed for agent in step.spawn or []]
    return _scene(start, blank, agents, [step for step in steps if step not in placed])


class SceneFormatter:
    """One agent or step to a line, and no key that only says its default.

    It keeps the lines of the last scene, so a draft costs little more than what is new in it.
    """

    def __init__(self) -> None:
        self._lines: dict[tuple[str, int], tuple[object, str]] = {}  # by key and place

    def format(self, scene: Scene) -> bytes:
        lines = []
        for key, value in ({"format": FORMAT} | _given_fields(scene)).items():
            if isinstance(value, list | tuple):
                items = (self._line((key, place), item) for place, item in enumerate(value))
                text = "[\n" + ",\n".join(items) + "\n  ]"
            else:
                text = json.dumps(_plain(value))
            lines.append(f'  "{key}": {text}')
        return ("{\n" + ",\n".join(lines) + "\n}\n").encode()

    def _line(self, place: tuple[str, int], item: object) -> str:
        if place not in self._lines or self._lines[place][0] != item:
            self._lines[place] = item, f"    {json.dumps(_plain(item))}"
        return self._lines[place][1]


def format_scene(scene: Scene) -> bytes:
    return SceneFormatter().format(scene)


def is_saved_shot(path: Path) -> bool:
    """Whether the file is just as `format_scene` writes it, so that no hand's work is in it."""
    with suppress(BadInput, msgspec.DecodeError, UnicodeError, RecursionError):
        scene = msgspec.json.decode(data := read_bytes(path), type=Scene)
        return format_scene(scene) == data and not (
            scene.scatter or scene.agents_from or scene.hint
        )
    return False


def _given_fields(value: msgspec.Struct) -> dict[str, Any]:
    kind, fields = type(value), value.__struct_fields__
    defaults = dict(zip(fields[::-1], kind.__struct_defaults__[::-1], strict=False))
    # An empty list as a default is stored as a factory, and so does not compare equal.
    return {
        name: item
        for name, item in msgspec.structs.asdict(value).items()
        if name not in defaults
        or (item != defaults[name] and (item not in ([], {}) or defaults[name] is None))
    }


def _plain(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        value = _given_fields(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _scene(state: State, blank: Scene, agents: list[Agent], steps: list[Step]) -> Scene:
    script = without_strangers(steps, (agent.id for agent in agents))
    held: dict[str, Any] = {
        "props": list(state.props.values()),
        "behaviours": [],
        "waypoints": None,
        "cameras": _cameras(state.cameras, agents, script),
    }
    held |= stored.contents_of(state.documents)
    taught = [*held["behaviours"], *(each for step in script for each in step.behaviours or [])]
    used = {agent.kind for agent in agents + [new for step in script for new in step.spawn or []]}
    used |= {
        name for name in STOCK_KINDS if f'"{name}"'.encode() in msgspec.json.encode(taught).lower()
    }
    kinds = {
        name: kind
        for name, kind in state.kinds.items()
        if name != DEFAULT_KIND and (name in used or kind != STOCK_KINDS.get(name))
    }
    return replace(
        blank,
        seed=state.seed,
        motion=state.motion,
        kinds=kinds,
        agents=agents,
        script=script,
        **held,
    )


def _cameras(
    tracks: list[CameraTrack], agents: list[Agent], steps: list[Step]
) -> list[CameraTrack]:
    """A scene refuses a camera that follows an agent whom it does not have."""
    known = {agent.id for agent in agents + [new for step in steps for new in step.spawn or []]}
    kept = []
    for track in tracks:
        follow = [agent for agent in track.follow if agent in known]
        if follow or (track.keys and all(key.at for key in track.keys)):
            kept.append(replace(track, follow=follow))
    return kept


def _nearest_rows(state: State, tick: int) -> Ints:
    """The nearer end of each agent's step. Of two that would share a cell, the first goes on."""
    plans = state.plans
    current = plans.current(tick)
    early = 2 * tick < plans.rows[current, DEPART].astype(np.int64) + plans.rows[current, ARRIVE]
    chosen = np.maximum(current - early, plans.first)
    flies = np.array([kind.moves == "fly" for kind in state.kinds.values()])[state.agents["kind"]]
    offsets = np.array(list(np.ndindex(3, 3)))
    slots, parts = np.nonzero(offsets.max(axis=1) < state.sizes[:, None])
    while True:
        rows = plans.rows[chosen[slots]]
        cells = np.column_stack([rows[:, X : Y + 1] + offsets[parts], flies[slots]])
        order = np.lexsort((rows[:, ARRIVE], *cells.T))
        sharing = slots[order[:-1][~np.diff(cells[order], axis=0).any(axis=1)]]
        if not len(sharing := sharing[chosen[sharing] + 1 < plans.end[sharing]]):
            return np.asarray(plans.rows[chosen])
        chosen[sharing] += 1


def _agents(state: State, rows: Ints) -> list[Agent]:
    return agents_on(state, np.arange(len(rows)), rows[:, X : Y + 1])


def _on_cleared_ground(state: State, agents: list[Agent]) -> dict[Agent, list[Cell]]:
    """Those that stand where the map has an obstacle, with those cells. They are spawned."""
    terrain, found = Terrain.from_data(state.terrain), {}
    allowed = {kind.moves: passable(terrain, kind.moves) for kind in state.kinds.values()}
    for agent in agents if state.edits else []:
        kind, (left, top) = state.kinds[agent.kind or DEFAULT_KIND], agent.at
        covered = [(left + x, top + y) for x in range(kind.size) for y in range(kind.size)]
        if cells := [(x, y) for x, y in covered if not allowed[kind.moves][y, x]]:
            found[agent] = cells
    return found


def _terrain_edits(state: State, cleared: dict[Agent, list[Cell]]) -> list[commands.Command]:
    closed = sorted(cell for cell, is_closed in state.edits.items() if is_closed)
    opened = sorted((state.edits.keys() - set(closed)).union(*cleared.values()))
    return [
        *([commands.Block(pack_ints(opened), closed=False)] if opened else []),
        *([commands.Spawn(list(cleared))] if cleared else []),
        *([commands.Block(pack_ints(closed))] if closed else []),
    ]


def _fences(state: State) -> list[commands.Command]:
    fences = (state.fences[key] for key in sorted(state.fences))
    return [commands.Enclose(fence.cells, fence.outline, fence.closed) for fence in fences]


def _orders(state: State, tick: int, rows: Ints) -> list[commands.Command]:
    """One command for the orders that editing made of one, so that they are undone together."""
    waits, arrived = np.maximum(state.agents["earliest"] - tick, 0), state.agents["phase"] == IDLE
    standings = np.column_stack([state.ids, rows[:, PROGRESS], waits, arrived])
    groups: dict[int, list[commands.Assignment]] = {}
    for key, order in sorted(state.orders.items()):
        ours = state.agents["order"] == key
        if _is_worth_saving(order, bool(arrived[ours].all())):
            details = order.route, order.area, order.remainder, order.staging
            groups.setdefault(order.group, []).append(
                commands.Assignment(
                    state.ids[ours].tolist(),
                    *details,
                    resume=pack_ints(standings[ours]),
                    speed=order.speed,
                    marks=tuple(
                        replace(mark, t=round(mark.t - tick / TICKS_PER_SECOND, 6))
                        for mark in order.marks
                        if mark.t * TICKS_PER_SECOND > tick
                    ),
                    placement=order.placement,
                    document=order.document,
                    leader=order.leader,
                    within=order.within,
                    heading=order.heading,
                )
            )
    return [
        commands.Assign(
            assignments,
            [
                d
                for key, d in state.documents.items()
                if any(a.document == key for a in assignments)
            ],
        )
        for assignments in groups.values()
    ]


def _queued(state: State) -> list[commands.Command]:
    members: dict[int, list[int]] = {key: [] for key in sorted(state.queued)}
    for agent, keys in sorted(state.queues.items()):
        for key in keys:
            members[key].append(agent)
    shared = set(commands.Assignment.__struct_fields__) & set(Order.__struct_fields__)
    return [
        commands.Assign(
            [
                commands.Assignment(
                    agents,
                    queue=True,
                    **{name: getattr(state.queued[key], name) for name in shared},
                )
            ]
        )
        for key, agents in members.items()
        if (leader := state.queued[key].leader) is None or leader in state.ids
    ]


def _drives(state: State) -> list[commands.Command]:
    return [
        commands.Drive(agent, drive.velocity, state.steered[agent])
        for agent, drive in state.drives.items()
    ]


def _is_worth_saving(order: Order, all_arrived: bool) -> bool:
    match target_of(order):
        case Escape():
            return False  # the fence that is saved gives it again
        case Area():
            return not all_arrived or order.heading is not None
    return True


def _selections(state: State) -> list[commands.Command]:
    found: list[commands.Command] = []
    for number, group in sorted(state.groups.items()):
        found += [commands.Select(group.agents), commands.Group(number, store=True)]
    if found or len(state.selection):
        found.append(commands.Select(state.selection.tolist()))
    return found
