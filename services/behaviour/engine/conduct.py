"""Section 3.4 of the paper: choosing behaviours, climbing their stages and falling back.

Our additions: a behaviour that begins with flight interrupts the others; an action without
steering runs its time before the next stage is tried; a pursuit that gets nowhere is given up.
"""

import math
from collections.abc import Iterator

import numpy as np

from sketchpath.protocol.arrays import Bools, Longs
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.behaviour.engine.beat import Beat, Luck, bearings
from sketchpath.services.behaviour.engine.perception import Senses
from sketchpath.services.behaviour.engine.repertoire import Deed, Routine
from sketchpath.services.behaviour.engine.targets import Targets, gaps_between
from sketchpath.services.common.documents.minds import (
    A_PROP,
    ALTERNATIVE,
    BEGAN,
    BEHAVIOUR,
    NEVER_SATED,
    NOTHING,
    SATED,
    SHUNNED,
    SHUNNED_UNTIL,
    STAGE,
    TARGET,
    UNTIL,
)

TOUCHING_CELLS = 0.2  # between edges; more than nothing, since the other may be on the move
PATIENCE_TICKS = 2 * TICKS_PER_SECOND  # for which a pursuer may fail to take a step
SHUNNING_TICKS = 15 * TICKS_PER_SECOND
LEAST_WEIGHT = 1e-9  # a threshold of 0 is met by an intention of 0


class Conduct:
    """One beat's thinking for the agents of one kind. It changes the beat's table."""

    def __init__(
        self, beat: Beat, targets: Targets, senses: Senses, routines: list[Routine]
    ) -> None:
        self._beat, self._targets, self._senses, self._routines = beat, targets, senses, routines
        self._table = beat.table
        self.destroyed: set[int] = set()  # targets

    def think(self, slots: Longs) -> None:
        self._start_intentions(slots)
        self._carry_on(slots)
        self._carry_on(self._choose(slots))  # one who is at the food already does not walk first

    def deeds(self, slots: Longs) -> Iterator[tuple[Deed, Longs]]:
        """Each deed that any of these agents are at, with those that are."""
        return ((deed, doers) for _, _, deed, doers in self._sorted_out(slots))

    def _sorted_out(self, slots: Longs) -> Iterator[tuple[Routine, int, Deed, Longs]]:
        """Lowest stages first. Whoever climbs meanwhile comes again."""
        for routine in self._routines:
            ours = slots[self._table[slots, BEHAVIOUR] == routine.number]
            for level, deeds in enumerate(routine.stages if len(ours) else ()):
                for number, deed in enumerate(deeds):
                    places = self._table[ours, BEHAVIOUR : ALTERNATIVE + 1]
                    if len(doers := ours[(places == (routine.number, level, number)).all(axis=1)]):
                        yield routine, level, deed, doers

    def _start_intentions(self, slots: Longs) -> None:
        """Anywhere below the threshold, so that a flock does not act as one."""
        for routine in self._routines:
            new = slots[self._table[slots, SATED + routine.number] == NEVER_SATED]
            ticks = min(routine.threshold / routine.growth * TICKS_PER_SECOND, 2.0**52)
            grown = ticks * self._beat.chance(new, Luck.INTENTION, routine.number)
            self._table[new, SATED + routine.number] = self._beat.tick - grown.astype(np.int64)

    def _choose(self, slots: Longs) -> Longs:
        """By chance, in proportion to the intentions that can be acted on. Returns who began."""
        urgent = [routine for routine in self._routines if routine.is_urgent]
        calm = [routine for routine in self._routines if not routine.is_urgent]
        is_fleeing = np.isin(self._table[slots, BEHAVIOUR], [routine.number for routine in urgent])
        alarmed = self._choose_among(urgent, slots[~is_fleeing])
        free = slots[self._table[slots, BEHAVIOUR] == NOTHING]
        return np.concatenate([alarmed, self._choose_among(calm, free)])

    def _choose_among(self, routines: list[Routine], slots: Longs) -> Longs:
        beat, shape = self._beat, (len(routines), len(slots))
        if 0 in shape:
            return slots[:0]
        weights, alternatives, targets = np.zeros(shape), *np.full((2, *shape), NOTHING)
        for row, routine in enumerate(routines):
            intentions = beat.minds.intentions(slots, routine.number, beat.tick)
            able = np.flatnonzero(intentions >= routine.threshold)
            holds, seen = self._senses.check(routine.ground, slots[able])
            able, seen = able[holds], seen[holds]
            alternatives[row, able], found = self._options(routine.stages[0], slots[able])
            targets[row, able] = np.where(found == NOTHING, seen, found)
            weights[row] = (intentions + LEAST_WEIGHT) * (alternatives[row] != NOTHING)
        totals = weights.cumsum(axis=0)
        chosen = (totals <= totals[-1] * beat.chance(slots, Luck.BEHAVIOUR)).sum(axis=0)
        for row, routine in enumerate(routines):
            won = chosen == row
            self._begin(routine, 0, slots[won], alternatives[row, won], targets[row, won])
        return slots.compress(chosen < len(routines))

    def _carry_on(self, slots: Longs) -> None:
        for routine, level, deed, doers in self._sorted_out(slots):
            self._act(routine, level, deed, self._keep_to(routine, level, deed, doers))

    def _keep_to(self, routine: Routine, level: int, deed: Deed, slots: Longs) -> Longs:
        """Returns those whose percepts still hold. The rest have escaped, or fall back."""
        holds, targets = self._senses.check(deed, slots, under_way=True)
        self._table[slots[holds], TARGET] = targets[holds]
        if len(lost := slots[~holds]):
            if deed.steering == "flight" and level + 1 < len(routine.stages):
                lost = self._enter(routine, level + 1, lost)
            for lower in range(level, -1, -1):
                lost = self._enter(routine, lower, lost)
            self._release(lost)
        return slots[holds]

    def _act(self, routine: Routine, level: int, deed: Deed, slots: Longs) -> None:
        following = routine.stages[level + 1] if level + 1 < len(routine.stages) else []
        is_done = is_over = self._table[slots, UNTIL] <= self._beat.tick
        if deed.steering == "pursuit":
            is_done = self._arrive(slots, following)
            is_over = is_over | is_done | self._is_stalled(slots)
            self._shun(slots[is_over & ~is_done])
        if deed.influence == "destroy":
            self.destroyed.update(self._table[slots[is_done], TARGET].tolist())
        elif deed.influence == "feed":
            self._beat.is_feeding[slots[is_done]] = True
        ended = slots[is_over]
        if following:
            unable = self._enter(routine, level + 1, slots[is_done])
            ended = np.append(slots[is_over & ~is_done], unable)
            if deed.steering != "none" and deed.influence == "none":
                self._enter(routine, level + 1, slots[~is_over], early=True)
        # Giving up spends the intention too, or the agent would try again at once.
        self._table[ended, SATED + routine.number] = self._beat.tick
        self._release(ended)

    def _arrive(self, slots: Longs, following: list[Deed]) -> Bools:
        """Who touches its target. It turns so that the next stage's percept can find it."""
        beat, codes = self._beat, self._table[slots, TARGET]
        squares = self._targets.squares(codes)
        offsets = squares.centres - beat.centres[slots]
        is_there = gaps_between(offsets, squares.sizes + beat.sizes[slots]) <= TOUCHING_CELLS
        is_there &= beat.is_resting[slots] | (codes < A_PROP)
        axes = [math.radians(deed.aim.axis_degrees) for deed in following if deed.aim] or [0.0]
        is_apart = is_there & offsets.any(axis=1)
        picks = (len(axes) * beat.chance(slots[is_apart], Luck.HEADING)).astype(np.int64)
        beat.turn(slots[is_apart], bearings(offsets[is_apart]) - np.take(axes, picks))
        return is_there

    def _is_stalled(self, slots: Longs) -> Bools:
        since = np.maximum(self._beat.end_ticks[slots], self._table[slots, BEGAN])
        return np.asarray(self._beat.tick - since > PATIENCE_TICKS)

    def _shun(self, slots: Longs) -> None:
        self._table[slots, SHUNNED] = self._table[slots, TARGET]
        self._table[slots, SHUNNED_UNTIL] = self._beat.tick + SHUNNING_TICKS

    def _release(self, slots: Longs) -> None:
        self._table[slots, BEHAVIOUR : TARGET + 1] = NOTHING

    def _enter(self, routine: Routine, level: int, slots: Longs, early: bool = False) -> Longs:
        """Returns those for whom no alternative of the stage holds."""
        if not len(slots):
            return slots
        alternatives, targets = self._options(routine.stages[level], slots, early)
        can = alternatives != NOTHING
        self._begin(routine, level, slots[can], alternatives[can], targets[can])
        return slots.compress(~can)

    def _options(self, deeds: list[Deed], slots: Longs, early: bool = False) -> tuple[Longs, Longs]:
        """For each agent, one of the alternatives that hold, by chance; and its target."""
        alternatives, targets = np.full((2, len(slots)), NOTHING)
        best = np.full(len(slots), -1.0)
        for number, deed in enumerate(deeds if len(slots) else ()):
            if deed.waits_to_perceive or not early:
                holds, found = self._senses.check(deed, slots)
                lots = self._beat.chance(slots, Luck.ALTERNATIVE, number) if deeds[1:] else best + 1
                won = holds & (lots > best)
                alternatives[won], targets[won], best[won] = number, found[won], lots[won]
        return alternatives, targets

    def _begin(
        self, routine: Routine, level: int, slots: Longs, alternatives: Longs, targets: Longs
    ) -> None:
        if not len(slots):
            return
        beat, table = self._beat, self._table
        times = [(d.seconds, d.variety, d.steering == "none") for d in routine.stages[level]]
        seconds, variety, is_still = np.array(times)[alternatives].T
        seconds *= 1 + variety * (2 * beat.chance(slots, Luck.DURATION) - 1)
        # An action on the spot begins where the plan ends.
        began = np.where(is_still, beat.end_ticks[slots].clip(beat.tick), beat.tick)
        table[slots, BEHAVIOUR], table[slots, STAGE] = routine.number, level
        table[slots, ALTERNATIVE], table[slots, TARGET] = alternatives, targets
        table[slots, BEGAN] = began
        table[slots, UNTIL] = began + np.ceil(seconds * TICKS_PER_SECOND)
