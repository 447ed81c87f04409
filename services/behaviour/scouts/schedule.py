"""When each led scout has its next turn. It follows from the state alone."""

import numpy as np

from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.protocol.plans import ARRIVE, X, Y
from sketchpath.protocol.state import State
from sketchpath.services.common.documents.scouting import NOBODY, Outing

BEAT_TICKS = 8  # scouts think together, at multiples of this
LEAD_TICKS = 16  # the next errand is sent at least this long before the plan ends
DOZE_TICKS = 10 * BEAT_TICKS  # in a queue that stands still, where a turn would change nothing


def due_ticks(state: State, led: Longs, outings: dict[int, Outing]) -> Floats:
    """Never, while the planner has its errand. `outings` are by id, for the present orders."""
    agents, ends = state.ids[led].tolist(), state.plans.last_rows()[led]
    ready = np.maximum(ends[:, ARRIVE], state.agents["earliest"][led])
    cells = dict(zip(agents, (ends[:, Y] * state.terrain.width + ends[:, X]).tolist(), strict=True))
    queueing = {
        agent: outing.blocker
        for agent, outing in outings.items()
        if cells.get(outing.blocker) == outing.blocker_cell
    }
    dozing = queueing.keys() - _in_rings(queueing)

    def earliest(agent: int) -> float:
        if agent in state.errands:
            return np.inf
        return outings[agent].retry_tick + DOZE_TICKS * (agent in dozing) if agent in outings else 0

    beats = (ready - LEAD_TICKS) // BEAT_TICKS * BEAT_TICKS
    return np.asarray(np.maximum(beats, np.array([earliest(agent) for agent in agents], float)))


def _in_rings(awaited: dict[int, int]) -> set[int]:
    """Those who wait, through others, for themselves."""
    rings, reached_from = set[int](), dict[int, int]()
    for first in awaited:
        agent = first
        while agent != NOBODY and agent not in reached_from:
            reached_from[agent], agent = first, awaited.get(agent, NOBODY)
        while reached_from.get(agent) == first and agent not in rings:
            rings.add(agent)
            agent = awaited[agent]
    return rings
