"""Changes to a shot's script. Each returns a new script, in order of time."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol.scene import ScriptedOrder, Step
from sketchpath.protocol.state import State
from sketchpath.services.common.script.writing import narrowed

SAME_SECONDS = 1e-6


class EditedScript(NamedTuple):
    script: list[Step]
    replaced: list[float]  # the times of the orders that gave way


def agents_of(step: Step) -> list[int]:
    """Those that it sends or stops."""
    named = [*(order.agents for order in step.orders), step.stop or []]
    return [agent for agents in named if agents != "all" for agent in agents]


def without(script: list[Step], old: Step) -> list[Step]:
    return [step for step in script if step is not old]


def with_step(script: list[Step], new: Step) -> list[Step]:
    """It comes after the others of its time."""
    return sorted([*script, new], key=lambda step: step.t)


def changed(script: list[Step], old: Step, new: Step) -> list[Step]:
    if new.t != old.t:
        return with_step(without(script, old), new)
    return [new if step is old else step for step in script]


def written(script: list[Step], new: Step, state: State) -> EditedScript:
    """A new order replaces, for its agents, whatever would have overruled it before its end.

    An edit of the route that they are on leaves the order that gave them that route.
    """
    ours, kept, replaced = set(agents_of(new)) if new.orders else set(), [], []
    is_an_edit = any(order.shared or order.is_under_way for order in new.orders)
    first = new.t + (SAME_SECONDS if is_an_edit else -SAME_SECONDS)
    last = new.t + max((_seconds_for(order, new, state) for order in new.orders), default=0)
    for step in script:
        if not (first <= step.t <= last and ours.intersection(agents_of(step))):
            kept.append(step)
            continue
        replaced.append(step.t)
        kept += _for_only(step, set(agents_of(step)) - ours)
    return EditedScript(with_step(kept, new), replaced)


def _for_only(step: Step, agents: set[int]) -> list[Step]:
    if not agents:
        return []
    if step.stop is not None:
        return [replace(step, stop=sorted(agents))]
    orders = [order for each in step.orders if (order := narrowed(each, agents)).agents]
    return [with_orders(step, orders)]


def with_orders(step: Step, orders: Collection[ScriptedOrder]) -> Step:
    return replace(step, order=next(iter(orders)) if len(orders) == 1 else list(orders))


def _seconds_for(order: ScriptedOrder, step: Step, state: State) -> float:
    """Until the first of its agents could be at the end, on open ground."""
    slots = state.slots([] if order.agents == "all" else order.agents)
    ends = [(x, y) for x, y, *_ in order.cells or []] or [p[1:3] for p in order.places or []]
    way = order.path or ([order.goal] if order.goal else [np.mean(ends, axis=0)] if ends else [])
    if not len(slots) or not way:
        return 0.0
    points = np.array(way)[order.shared :] if order.shared < len(way) else np.array(way[-1:])
    approach = np.hypot(*(state.positions(state.tick)[slots, :2] - points[0]).T).min()
    cells = float(approach + np.hypot(*np.diff(points, axis=0).T).sum())
    speed = min(state.kind_of(slot).speed for slot in slots.tolist())
    return (order.staging or step.staging).delay + cells / speed
