"""Key frames for a run of steps: where they start from, and how far the queue gets along them."""

import math
from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.keyframes import COLUMNS, TICK
from sketchpath.protocol.plans import ARRIVE
from sketchpath.services.avatar import tracks
from sketchpath.services.avatar.course import WalkCourse
from sketchpath.services.avatar.fitting import first_touching, fit
from sketchpath.services.avatar.keyqueue import KeyQueue
from sketchpath.services.common.humanoid.contact import gaps
from sketchpath.services.common.humanoid.shown import RESTING_HEADING_RADIANS, STANDING, courses_of
from sketchpath.services.common.humanoid.skeleton import HEADING, HEIGHT, REACH

TURNS_TO_FIT = tuple(math.radians(degrees) for degrees in (0, 45, -45, 90, -90, 135, -135, 180))
STANDING_RADIUS_CELLS = 0.35


class PropPassage(NamedTuple):
    keys: Floats  # they end at a waypoint, or at rest
    blocked: int | None  # the step that they could not get through
    is_caught: bool = False  # it stands where no pose fits, so that prop is left out


class Passages:
    def __init__(self, props: Floats, queue: KeyQueue, seed: int) -> None:
        self._props, self._queue, self._seed = props, queue, seed

    def walk(
        self, course: WalkCourse, first: int, last: int, turn: float | None = 0.0
    ) -> PropPassage:
        """The steps from first to last, facing `turn` off its usual way. None: without turning."""
        queue, props = self._start(course, first)
        is_caught = len(props) < len(self._props)
        last = first if is_caught else last
        coming = list(tracks.beats(course.rows[first - 1 : last + 1], queue[-1, TICK], False))
        keys = self._run(course, queue, coming, props, turn)
        if keys[-1, TICK] == course.rows[last, ARRIVE]:
            return PropPassage(keys, None, is_caught)
        blocked = int(np.searchsorted(course.rows[:, ARRIVE], keys[-1, TICK], side="right"))
        until = max(course.rows[blocked - 1, ARRIVE], queue[-1, TICK])
        return PropPassage(keys[keys[:, TICK] <= until], blocked, is_caught)

    def rest(self, course: WalkCourse) -> PropPassage:
        """After its last step it straightens up, as far as the props let it."""
        queue, props = self._start(course, len(course.rows))
        coming = list(tracks.beats(course.rows[-1:], queue[-1, TICK], True))
        keys = self._run(course, queue[-1:], coming, props, None)
        if len(keys) == 1:
            keys = np.vstack([keys, np.r_[coming[0].tick, keys[0, TICK + 1 :]]])
        return PropPassage(keys, None, len(props) < len(self._props))

    def is_caught(self, course: WalkCourse, step: int) -> bool:
        """Whether no pose fits where it stands before this step."""
        return len(self._start(course, step)[1]) < len(self._props)

    def fits_afresh(self, course: WalkCourse, step: int) -> bool:
        """Whether the step could be taken from some other pose than the one it is in."""
        for turn in (0.0, math.pi):
            key = self._standing(course, step)
            key[HEADING] = self._course_of(course, step) + turn
            fitted = self._fitted(course, key, self._props)
            if fitted is not None and self.walk(course.posed(fitted), step, step).blocked is None:
                return True
        return False

    def _run(
        self,
        course: WalkCourse,
        queue: Floats,
        coming: list[tracks.KeyTime],
        props: Floats,
        turn: float | None,
    ) -> Floats:
        """The keys that are clear."""
        added = np.zeros((len(coming), COLUMNS))
        added[:, TICK] = [beat.tick for beat in coming]
        offset = None if turn is None else turn + math.pi * course.is_backwards
        added[:, HEADING] = tracks.headings(queue[-1], coming, offset)
        track = tracks.track_of(course.agent, course.rows, np.vstack([queue, added]), props)
        seed = hash((self._seed, course.agent, int(queue[-1, TICK])))
        return track.keys[: self._queue.run(track, len(queue) - 1, seed) + 1]

    def _start(self, course: WalkCourse, step: int) -> tuple[Floats, Floats]:
        """The keys to go on from, of which the last fits, and the props to keep clear of."""
        queue = course.queue_before(step, self._queue.size)
        key = queue[-1] if len(queue) else self._standing(course, step)
        if self._is_clear(course, key, self._props):
            return queue if len(queue) else key[None], self._props
        if (fitted := self._fitted(course, key, self._props)) is not None:
            return fitted, self._props
        # A scene can put a humanoid inside a pole. It must be able to walk out.
        foot = tracks.track_of(course.agent, course.rows, key[None], self._props).frames[0, :3]
        column = np.r_[foot, foot[:2], foot[2] + HEIGHT, STANDING_RADIUS_CELLS]
        others = self._props[gaps(column, self._props) > 0]
        fitted = self._fitted(course, key, others)
        return key[None] if fitted is None else fitted, others

    def _standing(self, course: WalkCourse, step: int) -> Floats:
        """The pose of one that has no keys, as nearly as the state tells."""
        key: Floats = STANDING.copy()
        key[TICK], key[HEADING] = course.standing_since(step), RESTING_HEADING_RADIANS
        if step > 1 or (len(course.rows) > 1 and not self.is_in_reach(course)):
            key[HEADING] = self._course_of(course, max(step - 1, 1)) + math.pi * course.is_backwards
        return key

    def is_in_reach(self, course: WalkCourse) -> bool:
        """Whether some pose at its first row could touch a prop."""
        level = self._props * (1, 1, 0, 1, 1, 0, 1)
        x, y = course.cell(0)
        return bool((gaps(np.array([x, y, 0, x, y, 0, REACH]), level) <= 0).any())

    @staticmethod
    def _course_of(course: WalkCourse, step: int) -> float:
        return float(courses_of(course.rows[step - 1 : step], course.rows[step : step + 1])[0])

    @staticmethod
    def _is_clear(course: WalkCourse, key: Floats, props: Floats) -> bool:
        track = tracks.track_of(course.agent, course.rows, key[None].copy(), props)
        return first_touching(track, 0) > 0

    @staticmethod
    def _fitted(course: WalkCourse, key: Floats, props: Floats) -> Floats | None:
        for turn in TURNS_TO_FIT:
            turned = key[None].copy()
            turned[0, HEADING] += turn
            track = tracks.track_of(course.agent, course.rows, turned, props)
            if fit(track, 0):
                return track.keys
        return None
