"""The pose that each humanoid shows at a tick: its key frames, or else a plain walk."""

import numpy as np

from sketchpath.protocol import props
from sketchpath.protocol.arrays import Bools, Floats, Ints, Longs
from sketchpath.protocol.keyframes import TICK
from sketchpath.protocol.plans import ARRIVE, DEPART, X, Y
from sketchpath.protocol.state import State
from sketchpath.services.common.humanoid import gait
from sketchpath.services.common.humanoid.contact import clearances
from sketchpath.services.common.humanoid.kinematics import Bodies
from sketchpath.services.common.humanoid.skeleton import HEADING, RADIANS_PER_TICK
from sketchpath.services.common.motion.shown import (
    SETTLING_TICKS,
    lag_ticks,
    shown,
    shown_positions,
)

TURN_TICKS = 14  # the plain walk takes this long over a turn, or the whole step if that is shorter
RESTING_HEADING_RADIANS = 0.0
CATCHING_UP = 2.0  # times the speed limits, so that planned motion is followed exactly
LEAP_TICKS = 20  # after a longer jump in time, poses are taken at once
STANDING = gait.goals(np.zeros(1))[0]


def wrapped(radians: Floats) -> Floats:
    """The same turn, the short way round."""
    return (radians + np.pi) % (2 * np.pi) - np.pi


def courses_of(sources: Ints, targets: Ints) -> Floats:
    return np.asarray(np.arctan2(targets[:, Y] - sources[:, Y], targets[:, X] - sources[:, X]))


def key_at(keys: Floats, step: Ints, tick: float) -> Floats | None:
    """The keyed pose at a tick, given the latest step to depart by then. None if it has none.

    Keys that an earlier passage left behind, or that wait for a later one, do not count.
    """
    after = int(np.searchsorted(keys[:, TICK], tick, side="right"))
    is_resting = tick >= step[ARRIVE]
    if after == 0 or keys[after - 1, TICK] < step[ARRIVE if is_resting else DEPART]:
        return None
    if after == len(keys):
        return keys[-1].copy() if is_resting else None
    before, following = keys[after - 1], keys[after]
    if not is_resting and following[TICK] > step[ARRIVE]:
        return None
    share = (tick - before[TICK]) / (following[TICK] - before[TICK])
    return np.asarray(before + (following - before) * share)


def posed(state: State, tick: float, slots: Longs | None = None) -> Bodies:
    """Every humanoid's pose, or that of these slots, from the state alone."""
    return _posed(state, tick, state.humanoids if slots is None else slots)[0]


class Display:
    """Poses for one frame after another. A state forgets the steps behind an agent, and keys may
    come late; this carries each body smoothly over such gaps, unless that would touch a prop.
    """

    def __init__(self) -> None:
        self._last: Bodies | None = None
        self._tick = 0.0
        self._props: list[props.Prop] = []
        self._capsules: Floats = np.zeros((0, 7))

    def update(self, state: State, tick: float) -> Bodies:
        """A row for each of `state.humanoids`."""
        if (present := list(state.props.values())) != self._props:
            self._props, self._capsules = present, props.capsules(present, state.terrain)
        bodies, has_heading = _posed(state, tick, state.humanoids)
        if self._last is not None and abs(tick - self._tick) <= LEAP_TICKS:
            bodies = self._checked(self._follow(self._last, bodies, has_heading, tick), bodies)
        self._last, self._tick = bodies, tick
        return bodies

    def touching(self, bodies: Bodies) -> Bools:
        """The check before display: which of the latest update's bodies must not be shown.

        They are new ones whose first key has yet to come, and those put where no pose fits.
        """
        return clearances(bodies, self._capsules) <= 0

    def _follow(self, last: Bodies, wanted: Bodies, has_heading: Bools, tick: float) -> Bodies:
        _, new, old = np.intersect1d(wanted.ids, last.ids, assume_unique=True, return_indices=True)
        change = wanted.keys[new] - last.keys[old]
        change[:, HEADING] = wrapped(change[:, HEADING])
        most = CATCHING_UP * RADIANS_PER_TICK[1:] * abs(tick - self._tick)
        lag = change[:, 1:] - change[:, 1:].clip(-most, most)
        lag[:, 0] = np.where(has_heading[new], lag[:, 0], change[:, HEADING])
        keys = wanted.keys.copy()
        keys[new, 1:] -= lag
        return wanted._replace(keys=keys)

    def _checked(self, eased: Bodies, wanted: Bodies) -> Bodies:
        """Planned poses are clear; those that lag behind them may not be."""
        if len(lagging := np.flatnonzero((eased.keys != wanted.keys).any(axis=1))):
            touching = lagging[self.touching(eased.take(lagging))]
            eased.keys[touching] = wanted.keys[touching]
        return eased


def _posed(state: State, tick: float, slots: Longs) -> tuple[Bodies, Bools]:
    """Also whether the state says which way each one faces."""
    plans, ids, is_natural = state.plans, state.ids[slots], state.motion == "natural"
    places, headings = shown_positions(state, tick)[slots], shown(state, tick).heading[slots]
    shown_tick, tick = tick, tick - lag_ticks(state)
    planned = state.positions(tick)[slots]
    is_on_plan = np.abs(places - planned)[:, :2].max(axis=1, initial=0) < 1e-9
    places[is_on_plan] = planned[is_on_plan]
    current, first = plans.current(tick)[slots], plans.first[slots]
    step, source, earlier = (plans.rows[np.maximum(current - back, first)] for back in range(3))
    elapsed, duration = tick - step[:, DEPART], np.maximum(step[:, ARRIVE] - step[:, DEPART], 1)
    phases = gait.phases(ids, source, step, (elapsed / duration).clip(0, 1))
    courses, has_heading = courses_of(source, step), current > first
    keys = gait.goals(phases)
    turned = _eased(elapsed / np.minimum(duration, TURN_TICKS))
    turn = wrapped(courses - courses_of(earlier, source)) * (current > first + 1)
    if is_natural:
        courses, turn, has_heading = headings, 0 * turn, has_heading | (headings != 0)
    backwards = np.array([state.steered.get(agent, False) for agent in ids.tolist()], np.bool_)
    facing = courses + np.pi * backwards
    keys[:, HEADING] = np.where(has_heading, facing, RESTING_HEADING_RADIANS)
    if is_natural:  # a state that came in a snapshot knows only the last step's course
        has_heading &= tick < step[:, ARRIVE] + SETTLING_TICKS
    fading = np.zeros_like(keys)  # how the pose in which the step began differs from the plain one
    fading[:, HEADING] = -turn
    for row, own in enumerate(map(state.poses.get, ids.tolist())):
        if own is None:
            continue
        if (key := key_at(own, step[row], tick)) is not None:
            keys[row], fading[row], has_heading[row] = key, 0, True
        elif (key := key_at(own, source[row], float(step[row, DEPART]))) is not None:
            fading[row] = key - STANDING
            fading[row, HEADING] = wrapped(key - keys[row])[HEADING]
    keys += fading * (1 - turned[:, None])
    keys[:, TICK] = shown_tick
    return Bodies(ids, places, keys, phases, courses), has_heading


def _eased(share: Floats) -> Floats:
    share = share.clip(0, 1)
    return share * share * (3 - 2 * share)
