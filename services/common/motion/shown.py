"""What every screen, export and call shows of the agents: their bodies, or with `grid` their plans.

This module loads no numba until somebody walks, so a window opens without waiting for it.
"""

import threading
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec.structs import astuple

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.plans import ARRIVE, DEPART, X, Y
from sketchpath.protocol.state import THOUSANDTHS, State
from sketchpath.protocol.values import TICKS_PER_SECOND

if TYPE_CHECKING:
    from sketchpath.services.common.motion.bodies import NaturalBodies

LONGEST_LAG_TICKS = 14
LAG_CELLS = 2.3  # at most, for the fastest kind: its body must stop short of a cell that closes
SETTLING_TICKS = 2 * TICKS_PER_SECOND  # so long after its plan ends, a body is at rest on its cell

_loading: list[threading.Thread] = []


class Shown(NamedTuple):
    """A row for each of the state's agents."""

    xy: Floats  # of the centre
    velocity: Floats  # in cells a second
    heading: Floats  # in radians, from +x towards +y


def natural_lag_ticks(state: State) -> int:
    fastest = (
        max(kind.speed * max(astuple(kind.terrain)) for kind in state.kinds.values())
        / TICKS_PER_SECOND
    )
    return min(max(int(LAG_CELLS / fastest), 1), LONGEST_LAG_TICKS)


def lag_ticks(state: State) -> int:
    """How far what is shown is behind the plans."""
    return natural_lag_ticks(state) if state.motion == "natural" else 0


def shown(state: State, ticks: float) -> Shown:
    """Ask for one time after another. A leap, or a step back, costs a short run-up."""
    if bodies := _bodies_of(state):
        return bodies.at(ticks)
    pool, current = state.plans, state.plans.current(ticks)
    step, before = pool.rows[current], pool.rows[np.maximum(current - 1, pool.first)]
    way = step[:, X : Y + 1] - before[:, X : Y + 1]
    lasts = np.maximum(step[:, ARRIVE] - step[:, DEPART], 1)
    rate = (step[:, ARRIVE] > ticks) * TICKS_PER_SECOND / lasts
    facings, headings = facings_of(state), np.arctan2(way[:, 1], way[:, 0])
    headings = np.where(np.isnan(facings) | (rate > 0), headings, facings)
    return Shown(state.positions(ticks)[:, :2], way * rate[:, None], headings)


def facings_of(state: State) -> Floats:
    """By slot: the heading that its order gave it for the end, in radians, or NaN."""
    facings = state.agents["facing"]
    return np.where(facings, np.radians(facings / THOUSANDTHS), np.nan)


def shown_positions(state: State, ticks: float) -> Floats:
    """(x, y, z) of each agent's centre."""
    if bodies := _bodies_of(state):
        return bodies.positions(ticks)
    return state.positions(ticks)


def load_in_background() -> None:
    """For a process that must not pause. Until the kernels are there, it shows the plans."""

    def load() -> None:
        from sketchpath.services.common.motion.bodies import warm_up

        warm_up()

    _loading.append(threading.Thread(target=load, daemon=True))
    _loading[-1].start()


def _bodies_of(state: State) -> "NaturalBodies | None":
    if state.motion != "natural" or (_loading and _loading[-1].is_alive()):
        return None
    if state._bodies is None and (state.plans.end - state.plans.first > 1).any():
        from sketchpath.services.common.motion.bodies import NaturalBodies

        state._bodies = NaturalBodies(state)
    bodies: NaturalBodies | None = state._bodies
    return bodies
