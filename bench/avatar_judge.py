"""A collision check of its own for what humanoids show, sampled finely in time and along each limb.

It takes the capsules that the window draws. The planner has other kinematics and other distances.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Bools, Floats
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.props import capsules
from sketchpath.protocol.state import Snapshot, State
from sketchpath.services.common.humanoid.kinematics import Bodies, body_capsules
from sketchpath.services.common.humanoid.shown import Display
from sketchpath.services.common.humanoid.skeleton import CAPSULES

SHARES = np.linspace(0, 1, 25)[:, None]  # of a limb: points at most 2 cm apart
FAR_CELLS = 1.5  # from the root, seen from above
NAMES = [capsule.name for capsule in CAPSULES]
TRUNK = ("pelvis", "left_chest", "right_chest", "shoulders", "neck", "head")
# An upper arm is joined to the shoulders, so it always touches those.
OWN_PAIRS = [
    (NAMES.index(arm), NAMES.index(part))
    for arm in NAMES
    for part in TRUNK
    if arm.endswith("forearm") or (arm.endswith("upper_arm") and part != "shoulders")
]
CHUNK_BODIES = 256


class Verdict(NamedTuple):
    """The least gaps of a run, in metres."""

    props: float
    own: float

    @property
    def is_clear(self) -> bool:
        return self.props > 0 and self.own > 0


def shown(
    start: Snapshot, journal: Iterable[Entry], per_tick: int, after_ticks: int = 40
) -> Iterator[tuple[Bodies, Floats]]:
    """A run's poses, with the props' capsules at that time; also those that a window would hide.

    There are so many for each tick while someone is near a prop, and otherwise one.
    """
    state, display, entries = State(start), Display(), list(journal)
    props = capsules(state.props.values(), state.terrain)
    waiting = entries[::-1]
    for tick in range(start.tick, entries[-1].tick + after_ticks):
        while waiting and waiting[-1].tick <= tick:
            state.apply(waiting.pop())
            props = capsules(state.props.values(), state.terrain)
        yield (bodies := display.update(state, tick)), props
        if per_tick > 1 and _are_near(bodies.roots[:, None], props).any():
            yield from (
                (display.update(state, tick + n / per_tick), props) for n in range(1, per_tick)
            )


def judge(frames: Iterable[tuple[Bodies, Floats]]) -> Verdict:
    verdicts = [_judge(bodies, props) for bodies, props in _gathered(frames)]
    return Verdict(min(v.props for v in verdicts), min(v.own for v in verdicts))


def _gathered(frames: Iterable[tuple[Bodies, Floats]]) -> Iterator[tuple[Bodies, Floats]]:
    """Frames with the same props, as one array."""
    run: list[Bodies] = []
    props = np.zeros((0, 7))
    for bodies, present in frames:
        if run and (present is not props or len(run) * len(bodies.ids) >= CHUNK_BODIES):
            yield Bodies.joined(run), props
            run = []
        run, props = [*run, bodies], present
    yield Bodies.joined(run), props


def _judge(bodies: Bodies, props: Floats) -> Verdict:
    limbs, least = body_capsules(bodies), np.inf
    for prop in props:
        least = min(least, _least_gap(limbs[_are_near(bodies.roots, prop)], prop))
    own = min(_least_gap(limbs[:, arm], limbs[:, part, None]) for arm, part in OWN_PAIRS)
    return Verdict(least, own)


def _are_near(roots: Floats, props: Floats) -> Bools:
    return _point_gaps(roots * (1, 1, 0), props * (1, 1, 0, 1, 1, 0, 1)) < FAR_CELLS


def _least_gap(limbs: Floats, others: Floats) -> float:
    points = limbs[..., None, :3] * (1 - SHARES) + limbs[..., None, 3:6] * SHARES
    return float((_point_gaps(points, others) - limbs[..., 6:]).min(initial=np.inf))


def _point_gaps(points: Floats, others: Floats) -> Floats:
    axis, offsets = others[..., 3:6] - others[..., :3], points - others[..., :3]
    length = np.maximum(np.einsum("...i,...i", axis, axis), 1e-12)
    share = (np.einsum("...i,...i", offsets, axis) / length).clip(0, 1)
    across = offsets - share[..., None] * axis
    return np.asarray(np.sqrt(np.einsum("...i,...i", across, across)) - others[..., 6])
