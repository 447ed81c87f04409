"""One humanoid's next key frames, and what is to be done where the queue is blocked.

In order: stand a moment first, to duck or turn; take the step without turning; do both; and if the
move fits from some other pose, try it facing sideways and backwards. Only then is it barred.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.keyframes import NO_KEYS, TICK, joined
from sketchpath.protocol.plans import ARRIVE, DEPART
from sketchpath.services.avatar.closures import Closures
from sketchpath.services.avatar.course import WalkCourse
from sketchpath.services.avatar.passage import Passages, PropPassage

MOST_STEPS = 10  # at a time; then whoever is due soonest has a turn
SHORT_HOLD_TICKS, LONG_HOLD_TICKS = 16, 56
HOLD_SLACK_TICKS = 6  # a wait that is this much shorter is taken to be the hold that was asked for
ODD_TURNS = (np.pi / 2, -np.pi / 2, np.pi)
UNCUTTABLE_TICKS = 40  # in a crowd, a step this close may be one that others already rely on


class Answer(NamedTuple):
    keys: Floats = NO_KEYS
    blocked: int | None = None  # the step before which the plan must be cut
    hold_ticks: int = 0  # with none, the move is barred
    is_caught: bool = False  # it stands where no pose fits
    is_stranded: bool = False  # the move fits, but not from the pose that it is in


class Poser:
    def __init__(self, passages: Passages, closures: Closures) -> None:
        self._passages, self._closures = passages, closures

    def due_tick(self, course: WalkCourse) -> int | None:
        """When it next needs keys that it lacks."""
        if course.first_unposed is not None:
            return int(course.rows[course.first_unposed, DEPART])
        is_new = not len(course.keys) and len(course.rows) == 1 and course.near[0]
        if course.is_unsettled or (is_new and self._passages.is_in_reach(course)):
            return int(course.rows[-1, ARRIVE])
        return None

    def answer(self, course: WalkCourse) -> Answer:
        if (first := course.first_unposed) is None:
            rest = self._passages.rest(course)
            return Answer(rest.keys, is_caught=rest.is_caught)
        last = first + int(np.argmin(np.r_[course.wanted[first : first + MOST_STEPS], False])) - 1
        closed = self._first_closed(course, first, last)
        if closed == first:
            return Answer(blocked=closed)
        passage = self._walk(course, first, last if closed is None else closed - 1)
        onward = course.posed(passage.keys)
        if passage.blocked is not None:
            answer = self._remedy(onward, passage.blocked)
        elif onward.is_unsettled:
            answer = Answer(self._passages.rest(onward).keys)
        else:
            answer = Answer(blocked=None if passage.is_caught else closed)
        keys = joined(passage.keys, answer.keys, -np.inf) if len(answer.keys) else passage.keys
        return answer._replace(keys=keys, is_caught=passage.is_caught)

    def _first_closed(self, course: WalkCourse, first: int, last: int) -> int | None:
        for step in range(first, last + 1):
            if self._closures.is_closed(course.move(step)) and not (
                step == first and self._passages.is_caught(course, step)
            ):
                return step
        return None

    def _walk(self, course: WalkCourse, first: int, last: int) -> PropPassage:
        if not (course.is_steered and last == len(course.rows) - 1):
            return self._passages.walk(course, first, last)
        guessed, ahead = course.continued(), last
        while ahead + 1 < len(guessed.rows) and not self._closures.is_closed(
            guessed.move(ahead + 1)
        ):
            ahead += 1
        keys, blocked, is_caught = self._passages.walk(guessed, first, ahead)
        keys = keys[keys[:, TICK] <= course.rows[last, ARRIVE]]
        return PropPassage(
            keys, blocked if blocked is not None and blocked <= last else None, is_caught
        )

    def _remedy(self, course: WalkCourse, step: int) -> Answer:
        if answer := self._hold(course, step, 0.0) or self._face(course, step, None):
            return answer
        if not self._passages.fits_afresh(course.delayed(step, LONG_HOLD_TICKS), step):
            return Answer(blocked=step)
        for turn in ODD_TURNS:
            if answer := self._face(course, step, turn):
                return answer
        return Answer(blocked=step, is_stranded=True)

    def _face(self, course: WalkCourse, step: int, turn: float | None) -> Answer | None:
        passage = self._passages.walk(course, step, step, turn)
        return Answer(passage.keys) if passage.blocked is None else self._hold(course, step, turn)

    def _hold(self, course: WalkCourse, step: int, turn: float | None) -> Answer | None:
        """A wait that gets it through, before this step or the one that leads to it."""
        ahead = course.rows[step - 1, DEPART] - course.soon
        may_be_earlier = step > 1 and ahead >= (UNCUTTABLE_TICKS if course.wait(step) else 0)

        def helps(place: int, ticks: int) -> bool:
            return (
                course.wait(place) < ticks - HOLD_SLACK_TICKS
                and self._passages.walk(course.delayed(place, ticks), place, step, turn).blocked
                is None
            )

        for place in (step, step - 1) if may_be_earlier else (step,):
            if helps(place, LONG_HOLD_TICKS):
                ticks = SHORT_HOLD_TICKS if helps(place, SHORT_HOLD_TICKS) else LONG_HOLD_TICKS
                return Answer(blocked=place, hold_ticks=ticks)
        return None
