"""A scene's script, step by step. The journal says how far it has got."""

import math

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Ints, pack_floats, pack_ints
from sketchpath.protocol.codec import unpack
from sketchpath.protocol.limits import MAX_MAP_SIDE_CELLS
from sketchpath.protocol.messages import SCRIPT, Cue, Submit
from sketchpath.protocol.scene import Agents, ScriptedFence, ScriptedOrder, Step
from sketchpath.protocol.state import State
from sketchpath.protocol.stored import documents_of
from sketchpath.protocol.values import TICKS_PER_SECOND, Document, Placement, Point, Staging, Tool

ALL_STEPS = 2**31 - 1  # as the number of the latest step: none is left to play


def ticks_of(seconds: float) -> int:
    return math.ceil(seconds * TICKS_PER_SECOND - 1e-6)


class Script:
    def __init__(self, steps: list[Step]) -> None:
        self._steps = sorted(steps, key=lambda step: step.t)

    @property
    def last_tick(self) -> int:
        return ticks_of(self._steps[-1].t) if self._steps else 0

    def next_tick(self, state: State) -> int | None:
        done = state.applied.get(SCRIPT, 0)
        return ticks_of(self._steps[done].t) if done < len(self._steps) else None

    def next_step(self, state: State) -> Cue | Submit:
        """A step that draws goes to `input` as a cue, and comes back from `sketch` as a submit."""
        number = state.applied.get(SCRIPT, 0) + 1
        step = self._steps[number - 1]
        if step.cancel:
            tool = Tool("behaviour", cancel=True, person=step.person)
            return Cue(number, pack_floats([(0, 0)]), tool, tick=ticks_of(step.t))
        if step.stroke is None and step.strokes is None:
            return Submit(SCRIPT, number, _command(step, state), person=step.person)
        points = step.stroke or [point for stroke in step.strokes or [] for point in stroke]
        shaping = step.detail, step.close, step.save_as, step.animation, step.icon
        mode = "behaviour" if step.animation or step.icon else step.mode
        tool = Tool(mode, step.add, step.lookahead, step.staging, *shaping, person=step.person)
        breaks = np.cumsum([len(stroke) for stroke in step.strokes or []])[:-1].tolist()
        return Cue(number, pack_floats(points), tool, step.hold, ticks_of(step.t), breaks)


def timed_commands(script: bytes, state: State) -> list[tuple[int, commands.Command, int]]:
    """Those of `Revise.script`, each after its tick and before its person."""
    steps = unpack(script, list[Step], trusted=True)
    return [(ticks_of(step.t), _command(step, state), step.person) for step in steps]


def _command(step: Step, state: State) -> commands.Command:
    if step.select is not None:
        return commands.Select(_ids(step.select, state))
    if step.order is not None:
        return commands.Assign(
            [_assignment(order, step.staging, state) for order in step.orders],
            [Document(d.key, d.owner, d.version, d.body.encode()) for d in step.documents],
        )
    if step.stop is not None:
        return commands.Stop(_ids(step.stop, state))
    if step.spawn is not None:
        return commands.Spawn(step.spawn, step.near)
    if setting := step.set:
        return commands.Set(_ids(setting.agents, state), setting.speed, setting.team, setting.hold)
    if drive := step.drive:
        return commands.Drive(drive.agent, drive.velocity, drive.backwards)
    if step.teleport:
        return commands.Teleport(step.teleport.agent, step.teleport.to)
    if step.remove is not None:
        return commands.Remove(step.remove)
    if step.fence is not None:
        return _enclosure(step.fence, state)
    if step.store is not None:
        return commands.Group(step.store, store=True)
    if step.recall is not None:
        return commands.Group(step.recall)
    if step.lift is not None:
        return commands.Lift(step.lift)
    if step.place is not None:
        return commands.Place(step.place)
    if step.unplace is not None:
        return commands.Unplace(step.unplace)
    if steer := step.steer:
        return commands.Steer(steer.agent, pack_ints(steer.cells), steer.backwards)
    if stored := documents_of(step.behaviours, step.waypoints):
        return commands.Store(stored)
    if step.undo or step.redo:
        return commands.Undo() if step.undo else commands.Redo()
    return commands.Block(pack_ints(step.block or step.unblock or []), step.unblock is None)


def _assignment(order: ScriptedOrder, staging: Staging, state: State) -> commands.Assignment:
    agents = _ids(order.agents, state)
    if order.agents == "all" and order.follow in agents:
        agents.remove(order.follow)
    area = _cells_under(order.area, True, state) if order.area else _cells_of(order.cells or [])
    return commands.Assignment(
        agents,
        route=pack_floats(order.path or order.goal or []),
        area=pack_ints(area),
        remainder=pack_floats(order.remainder),
        staging=order.staging or staging,
        shared_points=order.shared,
        speed=order.speed,
        marks=order.marks,
        resume=_standing(order, agents) if order.is_under_way else b"",
        placement=Placement(pack_ints(order.places), pack_ints(order.ranks), order.facing or 0.0)
        if order.places
        else None,
        document=order.document or "",
        heading=None if order.places else order.facing,
        queue=order.queue,
        leader=order.follow,
        within=order.within,
    )


def _standing(order: ScriptedOrder, agents: list[int]) -> bytes:
    zeros = [0] * len(agents)
    waits = [ticks_of(seconds) for seconds in order.wait or zeros]
    columns = agents, order.progress or zeros, waits, np.isin(agents, order.arrived).tolist()
    return pack_ints(np.column_stack(columns))


def _enclosure(fence: ScriptedFence, state: State) -> commands.Enclose:
    outline, closed = fence.loop or fence.line or [], fence.line is None
    cells = _cells_of(fence.cells) if fence.cells else _cells_under(outline, closed, state)
    return commands.Enclose(pack_ints(cells), pack_floats(outline), closed)


def _cells_under(points: list[Point], closed: bool, state: State) -> Ints:
    from sketchpath.maps.polygons import cells_inside  # shapely is slow to import
    from sketchpath.services.common.strokes.rasterising import cells_along

    size = state.terrain.width, state.terrain.height
    if closed:
        return cells_inside(np.array(points), *size)
    # Far-off points would take long to fill in between, and end on the map's edge anyway.
    return cells_along(np.clip(points, -MAX_MAP_SIDE_CELLS, 2 * MAX_MAP_SIDE_CELLS), *size)


def _cells_of(runs: list[list[int]]) -> Ints:
    cells = [(x + step, y) for x, y, *count in runs for step in range(count[0] if count else 1)]
    return np.array(cells, np.int32)


def _ids(agents: Agents, state: State) -> list[int]:
    return state.ids.tolist() if agents == "all" else agents
