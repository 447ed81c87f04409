"""Commands as script steps: the reverse of what `services/common/script/playing.py` does."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol import commands, stored
from sketchpath.protocol.arrays import Ints, unpack_ints
from sketchpath.protocol.scene import (
    Agents,
    ScriptedDocument,
    ScriptedDrive,
    ScriptedFence,
    ScriptedOrder,
    ScriptedSetting,
    ScriptedSteering,
    ScriptedTeleport,
    Step,
)
from sketchpath.protocol.values import TICKS_PER_SECOND, Point, TerrainData

FARTHEST_CELLS = 1e9  # what a scene may hold
UNSCRIPTED = commands.Pace, commands.Restart, commands.Revise, commands.Finish


def is_a_step(command: commands.Command) -> bool:
    """Whether it is given again after a restart, and saved in a script."""
    return not (isinstance(command, UNSCRIPTED) or commands.is_unasked(command))


def step_of(tick: int, command: commands.Command, terrain: TerrainData, person: int = 0) -> Step:
    return Step(tick / TICKS_PER_SECOND, person=person, **_action(command, terrain))


def _action(command: commands.Command, terrain: TerrainData) -> dict[str, Any]:
    match command:
        case commands.Select(agents) | commands.Stop(agents) | commands.Remove(agents):
            return {type(command).__name__.lower(): agents}
        case commands.Spawn(newcomers, near):
            return {"spawn": newcomers, "near": near}
        case commands.Set(agents, speed, team, hold):
            return {"set": ScriptedSetting(agents, speed, team, hold)}
        case commands.Drive(agent, velocity, backwards):
            return {"drive": ScriptedDrive(agent, velocity, backwards)}
        case commands.Teleport(agent, cell):
            return {"teleport": ScriptedTeleport(agent, cell)}
        case commands.Assign(assignments, documents):
            kept = [
                ScriptedDocument(d.key, d.owner, d.body.decode(errors="replace"), d.version)
                for d in documents
            ]
            return _orders(assignments, terrain) | {"documents": kept}
        case commands.Block(cells, closed):
            listed = [(x, y) for x, y in _on_map(cells, terrain).tolist()]
            return {"block" if closed else "unblock": listed}
        case commands.Enclose(cells, outline, closed):
            shape = {"loop" if closed else "line": _points(outline) or None}
            return {"fence": replace(ScriptedFence(cells=_runs(cells, terrain)), **shape)}
        case commands.Lift(fences):
            return {"lift": fences}
        case commands.Group(number, store):
            return {"store" if store else "recall": number}
        case commands.Place(props):
            return {"place": props}
        case commands.Unplace(keys):
            return {"unplace": keys}
        case commands.Steer(agent, cells, backwards):
            way = [(x, y) for x, y in unpack_ints(cells, 2).tolist()]
            return {"steer": ScriptedSteering(agent, way, backwards)}
        case commands.Store([document]):
            return stored.contents_of({document.key: document})
        case commands.Undo() | commands.Redo():
            return {type(command).__name__.lower(): True}
    raise TypeError(f"a script has no step for {type(command).__name__}")


def _orders(assignments: list[commands.Assignment], terrain: TerrainData) -> dict[str, Any]:
    # A patrol shows on the step, where a headless run looks to see whether it would ever end.
    staging = max((each.staging for each in assignments), key=lambda staging: staging.patrol)
    orders = [
        replace(_order(each, terrain), staging=None if each.staging == staging else each.staging)
        for each in assignments
    ]
    return {"order": orders if len(orders) > 1 else orders[0], "staging": staging}


def _order(assignment: commands.Assignment, terrain: TerrainData) -> ScriptedOrder:
    route = _points(assignment.route)
    is_area = not (route or assignment.placement) and assignment.leader is None
    order = ScriptedOrder(
        assignment.agents,
        path=route if len(route) > 1 else None,
        goal=route[0] if len(route) == 1 else None,
        cells=_runs(assignment.area, terrain) if is_area else None,
        follow=assignment.leader,
        within=assignment.within,
        remainder=_points(assignment.remainder),
        shared=assignment.shared_points,
        speed=assignment.speed,
        marks=assignment.marks,
        document=assignment.document or None,
        facing=assignment.heading,
        queue=assignment.queue,
    )
    if placement := assignment.placement:
        places = [(a, x, y, role) for a, x, y, role in unpack_ints(placement.places, 4).tolist()]
        ranks = [(x, y) for x, y in unpack_ints(placement.ranks, 2).tolist()]
        order = replace(order, places=places or None, ranks=ranks, facing=placement.facing or None)
    if not assignment.resume:
        return order
    rows = {row[0]: row for row in unpack_ints(assignment.resume, 4).tolist()}
    _, progress, waits, arrived = np.array([rows.get(a, [a, 0, 0, 0]) for a in assignment.agents]).T
    return replace(
        order,
        progress=progress.tolist(),
        wait=(waits / TICKS_PER_SECOND).tolist() if waits.any() else None,
        arrived=np.array(assignment.agents)[arrived != 0].tolist(),
    )


def _points(packed: bytes) -> list[Point]:
    """With the fewest digits that read back as the same float32, so that a replay is exact."""
    singles = np.frombuffer(packed, "<f4").clip(-FARTHEST_CELLS, FARTHEST_CELLS)
    return [(float(x), float(y)) for x, y in singles.astype(str).reshape(-1, 2).tolist()]


def _on_map(packed: bytes, terrain: TerrainData) -> Ints:
    cells = unpack_ints(packed, 2)
    return cells[((cells >= 0) & (cells < (terrain.width, terrain.height))).all(axis=1)]


def _runs(packed: bytes, terrain: TerrainData) -> list[list[int]]:
    stride = terrain.width + 1  # the spare column ends every run with its row
    numbers = np.unique(_on_map(packed, terrain) @ (1, stride))
    starts = np.flatnonzero(np.diff(numbers, prepend=-2) != 1)
    y, x = np.divmod(numbers[starts], stride)
    rows = np.column_stack([x, y, np.diff(starts, append=len(numbers))]).tolist()
    return [row if row[2] > 1 else row[:2] for row in rows]


def without_strangers(steps: Iterable[Step], agents: Iterable[int]) -> list[Step]:
    """A run passes over the ids of agents that are not there, but a scene refuses them."""
    alive, kept = set(agents), []  # those who may be alive, given that a person can undo
    certain = set(alive)
    for step in steps:
        if step.spawn:
            step = replace(step, spawn=[agent for agent in step.spawn if agent.id not in certain])
            alive.update(agent.id for agent in step.spawn or [])
            certain.update(agent.id for agent in step.spawn or [] if not step.person)
        for name in ("select", "stop", "remove"):
            if (named := getattr(step, name)) is not None:
                step = replace(step, **{name: _among(named, alive)})
        if (one := step.steer or step.drive or step.teleport) and one.agent not in alive:
            continue
        if step.set:
            step = replace(step, set=replace(step.set, agents=_among(step.set.agents, alive)))
        certain.difference_update(step.remove or [])
        alive.difference_update([] if step.person else step.remove or [])
        if step.orders:
            orders = [order for each in step.orders if (order := narrowed(each, alive)).agents]
            step = replace(step, order=orders[0] if len(orders) == 1 else orders or None)
        if step.actions:
            kept.append(step)
    return kept


def _among(agents: Agents, alive: set[int]) -> Agents:
    return agents if agents == "all" else [agent for agent in agents if agent in alive]


def narrowed(order: ScriptedOrder, alive: set[int]) -> ScriptedOrder:
    if order.agents == "all":
        return order
    places = [place for place, agent in enumerate(order.agents) if agent in alive]
    columns = {"agents": order.agents, "progress": order.progress, "wait": order.wait}
    kept = {name: [column[at] for at in places] for name, column in columns.items() if column}
    return replace(order, arrived=_among(order.arrived, alive), **kept)


def with_fences_renumbered(step: Step, numbers: Mapping[int, int], last_fence: int) -> Step:
    """`numbers` has the new number of each fence that stands. Later ones follow on from those."""
    if step.lift is None:
        return step
    standing = [numbers[fence] for fence in step.lift if fence in numbers]
    later = [fence - last_fence + len(numbers) for fence in step.lift if fence > last_fence]
    return replace(step, lift=standing + later or None)
