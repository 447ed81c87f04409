"""The labels on routes: when the last agent gets to the end, and each mark's time."""

import numpy as np

from sketchpath.protocol.arrays import unpack_floats
from sketchpath.protocol.plans import ARRIVE, PROGRESS, X, Y
from sketchpath.protocol.state import IDLE, STUCK, UNPLANNED, State
from sketchpath.protocol.values import TICKS_PER_SECOND, Mark, Order, Point
from sketchpath.services.common.strokes.continuity import arc_lengths
from sketchpath.services.viewer.features.timeline.editor import ShotEditor
from sketchpath.services.viewer.features.timing.orders import timing_of_step

MOST_LABELLED = 8
AT_THE_END_CELLS = 3  # after a mark as near to the end as this, a group does not speed up
Labelled = tuple[Point, str, bool]  # with whether it is a mark


def labels_of_shot(editor: ShotEditor) -> list[Labelled]:
    """Of the chosen order, and of those under way."""
    labels: list[Labelled] = []
    for step in editor.shot.script:
        outcome = editor.outcome_of(step)
        end = outcome.end_tick / TICKS_PER_SECOND if outcome else step.t
        if step.orders and (step is editor.chosen or step.t <= editor.seconds < end):
            timing = timing_of_step(step)
            labels += _of_marks(timing.marks)
            if outcome and outcome.arrived and len(timing.route):
                labels.append((tuple(timing.route[-1].tolist()), f"arrive {end:.1f} s", False))
    return labels[: 4 * MOST_LABELLED]


def labels_of_state(state: State) -> list[Labelled]:
    labels: list[Labelled] = []
    phases, last = state.agents["phase"], state.plans.last_rows()
    keys = np.unique(state.agents["order"][phases != IDLE]).tolist()
    for key in keys if len(keys) <= MOST_LABELLED else []:
        order, ours = state.orders.get(key), state.agents["order"] == key
        if (
            order is None
            or not order.route
            or order.staging.patrol
            or (phases[ours] == STUCK).any()
        ):
            continue
        ticks = np.maximum(last[ours, ARRIVE], state.agents["earliest"][ours]).clip(state.tick)
        seconds, unplanned = ticks / TICKS_PER_SECOND, phases[ours] == UNPLANNED
        seconds += unplanned * _seconds_left(state, order, np.flatnonzero(ours))
        if order.marks:
            seconds = _with_marks(state, order, np.flatnonzero(ours), seconds)
        is_a_guess = unplanned.any() or order.marks
        words = f"about {seconds.max():.0f} s" if is_a_guess else f"{seconds.max():.1f} s"
        x, y = unpack_floats(order.route, 2)[-1].tolist()
        labels += [*_of_marks(order.marks), ((x, y), f"arrive {words}", False)]
    return labels


def _seconds_left(state: State, order: Order, slots: np.ndarray) -> np.ndarray:
    """From the end of each plan, which the planner has not yet made whole."""
    route, last = unpack_floats(order.route, 2), state.plans.last_rows()[slots]
    ahead, arc = last[:, PROGRESS].clip(max=len(route) - 1), arc_lengths(route)
    cells = arc[-1] - arc[ahead] + np.hypot(*(route[ahead] - last[:, X : Y + 1]).T)
    return np.asarray(cells / _speeds(state, order, slots).clip(max=order.pace or np.inf))


def _with_marks(state: State, order: Order, slots: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The plans keep the next mark's pace to the end, but the group changes it at each mark."""
    route, first, last = unpack_floats(order.route, 2), order.marks[0], order.marks[-1]
    arc, speeds = arc_lengths(route), _speeds(state, order, slots)
    begin, end = (arc[np.hypot(*(route - mark.at).T).argmin()] for mark in (first, last))
    paces = speeds.clip(max=order.pace or np.inf)
    cells = ((seconds - first.t) * paces - (end - begin)).clip(0)  # left at the last mark's time
    keeps_pace = max(arc[-1] - end, np.hypot(*(route[-1] - last.at))) < AT_THE_END_CELLS
    return np.asarray(last.t + cells / (paces if keeps_pace else speeds))


def _speeds(state: State, order: Order, slots: np.ndarray) -> np.ndarray:
    speeds = np.array([kind.speed for kind in state.kinds.values()])[state.agents["kind"][slots]]
    return np.asarray(speeds.clip(max=order.speed or np.inf))


def _of_marks(marks: tuple[Mark, ...]) -> list[Labelled]:
    return [(mark.at, f"{mark.t:g} s", True) for mark in marks]
