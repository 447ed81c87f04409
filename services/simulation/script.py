"""A scene's script, step by step. The journal says how far it has got."""

import math

import numpy as np

from protocol import commands
from protocol.arrays import pack_floats, pack_ints
from protocol.messages import SCRIPT, Cue, Submit
from protocol.scene import Agents, ScriptedOrder, Step
from protocol.state import State
from protocol.values import TICKS_PER_SECOND, Staging, Tool


def ticks_of(seconds: float) -> int:
    return math.ceil(seconds * TICKS_PER_SECOND - 1e-6)


class Script:
    def __init__(self, steps: list[Step]) -> None:
        self._steps = sorted(steps, key=lambda step: step.t)

    def next_tick(self, state: State) -> int | None:
        done = state.applied.get(SCRIPT, 0)
        return ticks_of(self._steps[done].t) if done < len(self._steps) else None

    def next_step(self, state: State) -> Cue | Submit:
        """A step that draws goes to `input` as a cue, and comes back from `sketch` as a submit."""
        number = state.applied.get(SCRIPT, 0) + 1
        step = self._steps[number - 1]
        if step.stroke is None and step.strokes is None:
            return Submit(SCRIPT, number, _command(step, state))
        points = step.stroke or [point for stroke in step.strokes or [] for point in stroke]
        tool = Tool(step.mode, step.add, step.lookahead, step.staging)
        return Cue(number, pack_floats(points), tool, step.hold, ticks_of(step.t))


def _command(step: Step, state: State) -> commands.Command:
    if step.select is not None:
        return commands.Select(_ids(step.select, state))
    if step.order is not None:
        return commands.Assign([_assignment(step.order, step.staging, state)])
    if step.stop is not None:
        return commands.Stop(_ids(step.stop, state))
    if step.spawn is not None:
        return commands.Spawn(step.spawn)
    if step.remove is not None:
        return commands.Remove(step.remove)
    if step.lift is not None:
        return commands.Lift(step.lift)
    if step.undo or step.redo:
        return commands.Undo() if step.undo else commands.Redo()
    return commands.Block(pack_ints(step.block or step.unblock or []), step.unblock is None)


def _assignment(order: ScriptedOrder, staging: Staging, state: State) -> commands.Assignment:
    agents = _ids(order.agents, state)
    if order.area is None:
        return commands.Assignment(agents, pack_floats(order.path or order.goal), staging=staging)
    from services.common.regions import cells_inside  # shapely is slow to import

    cells = cells_inside(np.array(order.area), state.terrain.width, state.terrain.height)
    return commands.Assignment(agents, area=pack_ints(cells), staging=staging)


def _ids(agents: Agents, state: State) -> list[int]:
    return state.ids.tolist() if agents == "all" else agents
