"""The poses that the window would show of a run's humanoids, tick by tick."""

from typing import NamedTuple

import numpy as np

from sketchpath.exports.progress import progress
from sketchpath.exports.run import Run
from sketchpath.protocol.arrays import Bools, Longs
from sketchpath.protocol.errors import JobFailed
from sketchpath.protocol.keyframes import TICK
from sketchpath.protocol.plans import ARRIVE
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.humanoid.kinematics import Bodies
from sketchpath.services.common.humanoid.shown import LEAP_TICKS, Display
from sketchpath.services.common.motion.shown import SETTLING_TICKS

MOST_POSES = 8_000_000  # about a gigabyte


class Poses(NamedTuple):
    bodies: Bodies
    touching: Bools  # so the window would leave it out

    def take(self, rows: Longs) -> "Poses":
        return Poses(self.bodies.take(rows), self.touching[rows])


def shown_poses(run: Run) -> dict[int, Poses]:
    """By agent, a row for each tick, or fewer while no humanoid moves."""
    history, entries = run.history, run.history.journal
    state, display, samples = State(history.start), Display(), list[Bodies]()
    state.motion = run.motion
    touching: list[Bools] = []
    applied = count = 0
    is_still, last = False, round(run.last_seconds * TICKS_PER_SECOND)
    for tick in progress(range(state.tick, last + 1), last + 1 - state.tick, "Posing"):
        earlier = applied
        while applied < len(entries) and entries[applied].tick <= tick:
            state.apply(entries[applied])
            applied += 1
        # The display forgets after a longer gap, so even a rest is looked at now and then.
        next_tick = entries[applied].tick if applied < len(entries) else last
        if is_still and applied == earlier and tick % LEAP_TICKS and tick < next_tick - 1:
            continue
        bodies = display.update(state, tick)
        is_same = bool(samples) and np.array_equal(bodies.keys[:, 1:], samples[-1].keys[:, 1:])
        is_still = is_same and _all_rest(state, tick)
        samples.append(bodies)
        touching.append(display.touching(bodies))
        if (count := count + len(bodies.ids)) > MOST_POSES:
            raise JobFailed("there are too many poses for glTF; shorten the run with --until")
    return _by_agent(Poses(Bodies.joined(samples), np.concatenate(touching)))


def _by_agent(whole: Poses) -> dict[int, Poses]:
    order = np.argsort(whole.bodies.ids, kind="stable")
    agents, firsts = np.unique(whole.bodies.ids[order], return_index=True)
    rows = np.split(order, firsts)[1:]
    return {agent: whole.take(own) for agent, own in zip(agents.tolist(), rows, strict=True)}


def _all_rest(state: State, tick: int) -> bool:
    arrivals = state.plans.last_rows()[state.humanoids, ARRIVE]
    tick -= SETTLING_TICKS * (state.motion == "natural")
    keyed = (keys[-1, TICK] > tick for keys in state.poses.values())
    return not (arrivals > tick).any() and not any(keyed)
