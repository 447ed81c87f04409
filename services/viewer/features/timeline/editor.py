"""The shot under the time line: its revisions, the latest take, and the playhead.

Scrubbing and playing read the take, in this process. Wherever the playhead comes to rest, the
simulation is put at that moment, so strokes are read as ever. What they give is written into the
shot, and the `director` service makes a new take.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol import commands
from sketchpath.protocol._cameras import CameraTrack
from sketchpath.protocol.codec import pack, unpack
from sketchpath.protocol.files import read_bytes
from sketchpath.protocol.limits import MAX_FRAME_BYTES
from sketchpath.protocol.messages import REPLAY, SCRIPT, Entry, Retake, Summon, Taken
from sketchpath.protocol.replica import RESEND_SECONDS
from sketchpath.protocol.scene import Step
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.script.playing import ticks_of
from sketchpath.services.common.script.writing import is_a_step, step_of
from sketchpath.services.common.shots import edits
from sketchpath.services.common.shots.take import StepOutcome, Take, TakePlayer
from sketchpath.services.viewer.session import Session

UNDO_DEPTH = 200
MOST_BYTES = MAX_FRAME_BYTES - 2**12  # of one `revise`


class Shot(NamedTuple):
    script: list[Step]
    cameras: list[CameraTrack]


class ShotEditor:
    def __init__(self, session: Session, revision: int) -> None:
        """Revisions must go on from those of any earlier editor."""
        self._session, self.revision = session, revision
        self.shot = Shot([], session.state.cameras)
        self.ticks, self.speed, self.is_playing = float(int(session.ticks)), 1.0, False
        self.undoable: list[Shot] = []
        self.redoable: list[Shot] = []
        self.redrawn: Step | None = None  # the next order takes this one's place
        self.chosen: Step | None = None  # tapped on the time line, or just written or changed
        self.taking_seconds: float | None = 0.0  # how far the next take has got
        self.failure = ""
        self.from_seconds = 0.0  # of what is exported
        self.until_seconds: float | None = None
        self._player: TakePlayer | None = None
        self._outcomes: dict[int, tuple[Step, StepOutcome]] = {}  # by the step's identity
        self._early: list[Entry] = []  # heard before the first take
        self._asked_at, self._polled_at = -math.inf, session.now
        self._request = self._retake(None)
        self._wound: tuple[int, Shot, TakePlayer] | None = None  # what the simulation was given
        self._shown: object = None  # what the take's state was last given the selection for
        self._winding = 0  # the number of that command
        session.replica.submit(commands.Pace(True, session.controls.speed))

    @property
    def is_open(self) -> bool:
        """Whether there is a take."""
        return self._player is not None

    @property
    def last_tick(self) -> int:
        return self._player.take.last_tick if self._player else 0

    @property
    def seconds(self) -> float:
        return int(self.ticks) / TICKS_PER_SECOND

    @property
    def is_winding(self) -> bool:
        """The simulation has not yet got to where it was sent."""
        replica = self._session.replica
        return self._live.applied.get(replica.name, 0) < self._winding

    @property
    def state(self) -> State:
        """At the playhead. The simulation's own if it is there, which has what was just drawn."""
        live = self._live
        is_there = self._wound and self._wound[0] == self.ticks and not self.is_winding
        if self._player is None or is_there:
            return live
        state = self._player.state_at(self.ticks)
        if self._shown == (
            shown := (state, state.plans, state.sequence, live.sequence, self.shot.cameras)
        ):
            return state
        self._shown = shown
        _, ours, theirs = np.intersect1d(state.ids, live.ids, True, return_indices=True)
        state.agents["selected"][:] = 0
        state.agents["selected"][ours] = live.agents["selected"][theirs]
        state.groups, state.cameras = dict(live.groups), self.shot.cameras
        return state

    @property
    def _live(self) -> State:
        assert self._session.replica.state is not None
        return self._session.replica.state

    def outcome_of(self, step: Step) -> StepOutcome | None:
        """None until a take has the step."""
        return self._outcomes.get(id(step), (step, None))[1]

    def seek(self, ticks: float) -> None:
        self.ticks, self.is_playing = float(round(min(max(ticks, 0), self.last_tick))), False

    def switch_start(self) -> None:
        self.from_seconds = 0.0 if self.from_seconds == self.seconds else self.seconds
        if self.until_seconds is not None and self.until_seconds <= self.from_seconds:
            self.until_seconds = None

    def switch_end(self) -> None:
        self.until_seconds = None if self.seconds in (0, self.until_seconds) else self.seconds
        if self.until_seconds is not None and self.until_seconds <= self.from_seconds:
            self.from_seconds = 0.0

    def play(self) -> None:
        self.is_playing, self._polled_at = True, self._session.now
        if self.ticks >= self.last_tick:
            self.ticks = 0.0

    def hold(self) -> None:
        """Stop, and put the simulation at the playhead, with the shot as it is now."""
        if self._player is None:
            return
        self.ticks, self.is_playing = float(int(self.ticks)), False
        wound, tick = self._wound, int(self.ticks)
        if wound and wound[0] == tick and wound[1] is self.shot and wound[2] is self._player:
            return
        moment = self._player.state_at(tick).snapshot()
        moment = replace(moment, terrain=None, cameras=self.shot.cameras)
        revise = commands.Revise(pack(self.shot.script), pack(moment))
        if len(revise.script) + len(revise.moment) > MOST_BYTES:
            self.failure, self._player = "its plans are too large for the time line", None
            return
        self._winding = self._session.replica.submit(revise)
        self._wound = tick, self.shot, self._player

    def change(self, shot: Shot) -> None:
        self.undoable, self.redoable = [*self.undoable[1 - UNDO_DEPTH :], self.shot], []
        self._adopt(shot)

    def change_step(self, old: Step, new: Step | None) -> None:
        script = self.shot.script
        script = edits.without(script, old) if new is None else edits.changed(script, old, new)
        self.chosen = new
        self.change(self.shot._replace(script=script))

    def delete_chosen(self) -> None:
        if self.chosen:
            self.change_step(self.chosen, None)

    @property
    def earlier_work(self) -> Step | None:
        """What Undo takes back once all that was done on the time line has been."""
        done = (step for step in reversed(self.shot.script) if step.person)
        return next((step for step in done if step.select is None and step.recall is None), None)

    def undo(self) -> None:
        if self.undoable:
            self.redoable.append(self.shot)
            self._adopt(self.undoable.pop())
        elif step := self.earlier_work:
            self.redoable.append(self.shot)
            self._adopt(self.shot._replace(script=edits.without(self.shot.script, step)))

    def redo(self) -> None:
        if self.redoable:
            self.undoable.append(self.shot)
            self._adopt(self.redoable.pop())

    def hear(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            if self._player is None:
                self._early.append(entry)
            elif entry.submit and not entry.refusal and entry.submit.sender not in (SCRIPT, REPLAY):
                self._write(entry.submit.command, entry.tick, entry.submit.person)

    def hear_take(self, answer: Taken) -> None:
        if self.taking_seconds is None or answer.revision != self.revision:
            return
        self.taking_seconds, self.failure = answer.seconds, answer.failure
        if answer.failure:
            self.taking_seconds = None
        elif answer.file:
            self._take_up(unpack(read_bytes(Path(answer.file)), Take, trusted=True))

    def poll(self) -> None:
        session = self._session
        elapsed, self._polled_at = session.now - self._polled_at, session.now
        if self.is_playing:
            self.ticks = min(self.ticks + elapsed * self.speed * TICKS_PER_SECOND, self.last_tick)
            if self.ticks == self.last_tick:
                self.hold()
        if self.taking_seconds is not None and session.now - self._asked_at >= RESEND_SECONDS:
            self._asked_at = session.now
            session.outbox += [Summon("director"), self._request]

    def _retake(self, script: list[Step] | None) -> Retake:
        name, packed = self._session.replica.name, None if script is None else pack(script)
        return Retake(name, self.revision, packed, self._live.last_order, _last_key(self.shot))

    def _adopt(self, shot: Shot) -> None:
        """The simulation hears of it at once, so that Save and the draft have it."""
        is_stale = shot.script is not self.shot.script or _last_key(shot) > self.last_tick
        self.shot, self.redrawn = shot, None
        if not any(step is self.chosen for step in shot.script):
            self.chosen = None
        if is_stale:
            self.revision += 1
            self._request, self._asked_at = self._retake(shot.script), -math.inf
            self.taking_seconds = 0.0
        if not self._is_in_simulation(shot):
            self.hold()

    def _is_in_simulation(self, shot: Shot) -> bool:
        return self._wound is not None and self._wound[1] is shot

    def _write(self, command: commands.Command | None, tick: int, person: int) -> None:
        if isinstance(command, commands.Restart | commands.Pace | commands.Undo | commands.Redo):
            self._wound = None  # someone else has moved the simulation; it is put back
        if command is None or not is_a_step(command):
            return
        if isinstance(command, commands.Select | commands.Undo | commands.Redo):
            return
        live, script = self._live, self.shot.script
        if isinstance(command, commands.Group):
            if not command.store:
                return
            selected = commands.Select(live.selection_of(person).tolist())
            script = edits.with_step(script, step_of(tick, selected, live.terrain, person))
        step = step_of(tick, commands.as_asked(command), live.terrain, person)
        if step.orders and self.redrawn:
            script, replaced = edits.changed(script, self.redrawn, step), list[float]()
        else:
            script, replaced = edits.written(script, step, live)
        if replaced:
            times = ", ".join(f"{seconds:g} s" for seconds in sorted(set(replaced)))
            words = f"This replaces their order at {times}. Undo brings it back"
            self._session.notices.say(words, self._session.now)
        shot, self.chosen = self.shot._replace(script=script), step
        if self._wound and self._wound[1] is self.shot and not (replaced or self.redrawn):
            self._wound = self._wound[0], shot, self._wound[2]  # it has the command already
        self.change(shot)

    def _take_up(self, take: Take) -> None:
        is_first, self.taking_seconds = self._player is None, None
        self._player = TakePlayer(take, self._live.terrain)
        if is_first:
            self.shot = self.shot._replace(script=take.script)
            self.ticks = self.ticks if self.ticks <= take.last_tick else 0.0
        told = {outcome.trouble for _, outcome in self._outcomes.values()}
        # Later takes have nothing left to resolve, so their steps are the shot's, one for one.
        pairs = zip(self.shot.script, take.outcomes, strict=True)
        self._outcomes = {id(step): (step, outcome) for step, outcome in pairs}
        for trouble in {outcome.trouble for outcome in take.outcomes} - told - {""}:
            self._session.notices.say(trouble, self._session.now)
        self.ticks = min(self.ticks, take.last_tick)
        early, self._early = self._early, []
        self.hear([entry for entry in early if entry.sequence > take.through])

    @property
    def is_behind(self) -> bool:
        """The simulation has an earlier take's moment, or another moment."""
        wound = self._wound
        return self.is_open and not (wound and wound[0] == self.ticks and wound[2] is self._player)


def _last_key(shot: Shot) -> int:
    return ticks_of(max((key.t for track in shot.cameras for key in track.keys), default=0))
