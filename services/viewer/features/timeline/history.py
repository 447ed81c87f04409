"""The time line's undo and redo, kept while it is closed."""

from collections.abc import Sequence

from sketchpath.protocol import commands
from sketchpath.protocol.messages import REPLAY, SCRIPT, Entry
from sketchpath.protocol.scene import Step
from sketchpath.protocol.values import TerrainData
from sketchpath.services.common.script.writing import is_a_step, step_of
from sketchpath.services.viewer.features.timeline.editor import UNDO_DEPTH, Shot, ShotEditor


class KeptHistory:
    """What is done in live play meanwhile comes on top of it, so Undo takes that back first."""

    def __init__(self, editor: ShotEditor) -> None:
        self._shot, self._undoable, self._redoable = editor.shot, editor.undoable, editor.redoable
        self._done: list[Step] = []
        self._undone: list[Step] = []

    @property
    def is_latest(self) -> bool:
        """Whether the last thing done, and not taken back, was done on the time line."""
        return bool(self._undoable) and not self._done

    def hear(self, entries: Sequence[Entry], terrain: TerrainData) -> None:
        for entry in entries:
            if not (submit := entry.submit) or entry.refusal or submit.sender in (SCRIPT, REPLAY):
                continue
            match command := submit.command:
                case commands.Undo():
                    _move_last(submit.person, self._done, self._undone)
                case commands.Redo():
                    _move_last(submit.person, self._undone, self._done)
                case None | commands.Select() | commands.Group():
                    pass
                case _ if is_a_step(command):
                    asked, self._redoable = commands.as_asked(command), []
                    self._done.append(step_of(entry.tick, asked, terrain, submit.person))

    def give_to(self, editor: ShotEditor) -> None:
        counts = range(len(self._done))[-UNDO_DEPTH:]
        editor.undoable = [*self._undoable, *map(self._shot_after, counts)][-UNDO_DEPTH:]
        editor.redoable = list(self._redoable)

    def _shot_after(self, count: int) -> Shot:
        steps = self._shot.script + self._done[:count]
        return self._shot._replace(script=sorted(steps, key=lambda step: step.t))


def _move_last(person: int, source: list[Step], target: list[Step]) -> None:
    if theirs := [place for place, step in enumerate(source) if step.person == person]:
        target.append(source.pop(theirs[-1]))
