"""Every humanoid of one state: who needs key frames soonest, and the `Pose` that gives them."""

import numpy as np

from sketchpath.protocol.arrays import pack_ints
from sketchpath.protocol.commands import Pose
from sketchpath.protocol.keyframes import NO_KEYS, pack_keys
from sketchpath.protocol.plans import DEPART, X, Y
from sketchpath.protocol.props import Prop, capsules
from sketchpath.protocol.values import Event
from sketchpath.services.avatar.closures import Closures, Move
from sketchpath.services.avatar.course import WalkCourse
from sketchpath.services.avatar.keyqueue import KeyQueue
from sketchpath.services.avatar.passage import Passages
from sketchpath.services.avatar.posing import Answer, Poser
from sketchpath.services.common.world.ground import Ground

BATCH_KEYS = 200  # of work; then the batch is sent, so that the soonest do not wait for the rest
CAUGHT = "no pose fits at [{}, {}]; it is not shown until it has walked clear of the prop"
STRANDED = "it cannot get into a pose for the step to [{}, {}] from where it stands"


class Humanoids:
    def __init__(self, ground: Ground, queue: KeyQueue) -> None:
        self.ground, self._queue = ground, queue
        self._props: list[Prop] = []
        self._seen: dict[int, tuple[int, int]] = {}  # by agent: its revision, and its keys' end
        self._due: dict[int, int] = {}  # by agent: the tick at which it needs keys
        self._furnish()

    def pose(self, tick: int, soon: int) -> Pose | None:
        """A bounded amount of what is due. Keys before `soon` stay, if they can."""
        state = self.ground.state
        if [prop for prop in state.props.values() if prop.is_solid] != self._props:
            self._furnish()
        self._review(tick, soon)
        answers: list[tuple[WalkCourse, Answer]] = []
        self._queue.work = 0
        for agent in sorted(self._due, key=lambda agent: (self._due[agent], agent)):
            del self._due[agent]
            course = self._course(int(state.slots([agent])[0]), tick, soon)
            if self._poser.due_tick(course) is not None:
                answers.append((course, self._poser.answer(course)))
                # Barring a move cuts many plans, which need not be posed first.
                if self._queue.work >= BATCH_KEYS or _is_barred(answers[-1][1]):
                    break
        return self._command(answers, (state.sequence, tick, soon)) if answers else None

    def _furnish(self) -> None:
        state, terrain = self.ground.state, self.ground.terrain
        self._props = [prop for prop in state.props.values() if prop.is_solid]
        props = capsules(self._props, state.terrain)
        self._near = self.ground.near_props().reshape(terrain.height, terrain.width)
        self._closures = Closures(terrain, props, self._near)
        self._poser = Poser(Passages(props, self._queue, state.seed), self._closures)
        self._seen.clear()

    def _review(self, tick: int, soon: int) -> None:
        """Looks again at those whose plan or keys have changed, or whose time has come.

        An answer that is passed over changes nothing, so it is not given twice.
        """
        state, seen = self.ground.state, {}
        slots = state.humanoids
        agents, revisions = state.ids[slots].tolist(), state.agents["revision"][slots].tolist()
        for slot, agent, revision in zip(slots.tolist(), agents, revisions, strict=True):
            keys = state.poses.get(agent, NO_KEYS)
            seen[agent] = revision, hash(keys[-1:].tobytes())
            if seen[agent] != self._seen.get(agent) or self._due.get(agent, soon) < soon:
                self._due.pop(agent, None)
                if (due := self._poser.due_tick(self._course(slot, tick, soon))) is not None:
                    self._due[agent] = due
        self._seen, self._due = seen, {a: due for a, due in self._due.items() if a in seen}

    def _course(self, slot: int, tick: int, soon: int) -> WalkCourse:
        return WalkCourse.of(self.ground.state, slot, self._near, tick, soon)

    def _command(
        self, answers: list[tuple[WalkCourse, Answer]], seen: tuple[int, int, int]
    ) -> Pose:
        tracks, barred, held, reports = [], [], [], []
        closed: set[Move] = set()
        for course, answer in answers:
            plan = course.agent, self._seen[course.agent][0]
            if len(answer.keys):
                tracks.append((*plan, len(answer.keys)))
            if answer.is_caught and not len(course.keys):
                reports.append(_notice(course, CAUGHT, 0))
            if answer.blocked is None:
                continue
            step = *plan, int(course.rows[answer.blocked, DEPART])
            if answer.hold_ticks:
                held.append((*step, answer.hold_ticks))
            else:
                if answer.is_stranded and not course.is_steered:
                    reports.append(_notice(course, STRANDED, answer.blocked))
                barred.append(step)
                closed |= self._closures.around(*course.cell(answer.blocked))
        return Pose(
            tracks=pack_ints(tracks),
            keys=pack_keys(np.vstack([answer.keys for _, answer in answers])),
            barred=pack_ints(barred),
            closed=pack_ints(self._newly_closed(closed)),
            held=pack_ints(held),
            reports=reports,
            seen=seen,
        )

    def _newly_closed(self, moves: set[Move]) -> list[Move]:
        """Moves from where a humanoid stands are left for it to try: it may be caught there."""
        if not moves:
            return []
        state = self.ground.state
        rests = state.plans.last_rows()[state.humanoids, X : Y + 1]
        cramped = {(x, y) for x, y in rests.tolist() if self._closures.is_shut_in(x, y)}
        moves = moves - set(map(tuple, state.barred.tolist()))
        return sorted(move for move in moves if not {move[:2], move[2:]} & cramped)


def _is_barred(answer: Answer) -> bool:
    return answer.blocked is not None and not answer.hold_ticks


def _notice(course: WalkCourse, words: str, row: int) -> Event:
    x, y = course.cell(row)
    return Event("notice", [course.agent], reason=words.format(x, y), at=(x, y))
