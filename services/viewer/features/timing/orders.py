"""The selection's order, to read and to change: on the time line a step, and live the order."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Floats, pack_ints, unpack_floats
from sketchpath.protocol.scene import Step
from sketchpath.protocol.state import IDLE, State
from sketchpath.protocol.values import TICKS_PER_SECOND, Mark, Order, Staging
from sketchpath.services.common.people import WINDOW, selected_by
from sketchpath.services.common.shots.edits import agents_of, with_orders
from sketchpath.services.common.world.staging import start_delays
from sketchpath.services.viewer.session import Session


class Timing(NamedTuple):
    staging: Staging
    speed: float | None
    marks: tuple[Mark, ...]
    route: Floats
    began_seconds: float


def timing_of(session: Session) -> Timing | None:
    """None if the selection has no order to carry out."""
    if session.editor:
        step = selected_step(session)
        return timing_of_step(step) if step else None
    if not (orders := _live_orders(session.state)):
        return None
    order = orders[0]
    route, began = unpack_floats(order.route, 2), order.given_tick / TICKS_PER_SECOND
    return Timing(order.staging, order.speed, order.marks, route, began)


def timing_of_step(step: Step) -> Timing:
    order = step.orders[0]
    route = np.array(order.path or ([order.goal] if order.goal else [])).reshape(-1, 2)
    return Timing(order.staging or step.staging, order.speed, order.marks, route, step.t)


def selected_step(session: Session) -> Step | None:
    """The chosen bar if it is the selection's; or else the order that they are on."""
    editor, selection = session.editor, set(session.state.selection.tolist())
    if editor is None or not selection:
        return None
    ours = [s for s in editor.shot.script if s.orders and not selection.isdisjoint(agents_of(s))]
    if any(step is editor.chosen for step in ours):
        return editor.chosen
    step = next((step for step in reversed(ours) if step.t <= editor.seconds), None)
    outcome = step and editor.outcome_of(step)
    return None if outcome and outcome.end_tick < editor.ticks else step


def retimed(step: Step, timing: Timing) -> Step:
    orders = [
        replace(order, staging=None, speed=timing.speed, marks=timing.marks * bool(order.path))
        for order in step.orders
    ]
    return replace(with_orders(step, orders), staging=timing.staging)


def retime(session: Session, timing: Timing) -> None:
    if session.editor:
        if (step := selected_step(session)) and (new := retimed(step, timing)) != step:
            session.editor.change_step(step, new)
    elif orders := _live_orders(session.state):
        state = session.state
        keys = dict.fromkeys(
            order.document for order in orders if order.document in state.documents
        )
        assignments = [_taken_up(state, order, timing, int(session.ticks)) for order in orders]
        session.submit(commands.Assign(assignments, [state.documents[key] for key in keys]))


def _live_orders(state: State) -> list[Order]:
    is_busy = selected_by(state, WINDOW) & (state.agents["phase"] != IDLE)
    keys = np.unique(state.agents["order"][is_busy])[::-1].tolist()
    orders = (state.orders[key] for key in keys if key in state.orders)
    return [order for order in orders if order.route or order.area or order.placement]


def _taken_up(state: State, order: Order, timing: Timing, tick: int) -> commands.Assignment:
    """The same order from where each agent is. A longer delay makes them wait out the rest."""
    slots = np.flatnonzero(selected_by(state, WINDOW) & (state.agents["order"] == order.id))
    ids, new = state.ids[slots], replace(order, staging=timing.staging)
    longer = start_delays(new, state.seed, ids) - start_delays(order, state.seed, ids)
    waits = (state.agents["earliest"][slots] + longer - tick).clip(0)
    standings = ids, state.progress(tick)[slots], waits, state.agents["phase"][slots] == IDLE
    return commands.Assignment(
        ids.tolist(),
        order.route,
        order.area,
        order.remainder,
        timing.staging,
        resume=pack_ints(np.column_stack(standings)),
        placement=order.placement,
        document=order.document,
        speed=timing.speed,
        marks=timing.marks,
    )
