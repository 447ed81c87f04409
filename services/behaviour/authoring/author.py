"""Answering the drawings of the behaviour mode. All that it knows is in the state's documents."""

import msgspec

from sketchpath.protocol import commands
from sketchpath.protocol.messages import Drawing, Preview, Submit
from sketchpath.protocol.stored import documents_of
from sketchpath.protocol.values import Document, Event
from sketchpath.services.behaviour.authoring import grammars
from sketchpath.services.behaviour.authoring.lesson import Lesson
from sketchpath.services.behaviour.authoring.reading import read
from sketchpath.services.behaviour.authoring.sight import REACTION_TICKS, Sight
from sketchpath.services.behaviour.authoring.strokes import Strokes
from sketchpath.services.common.documents.sentence import (
    FIRST_HINT,
    OWNER,
    Sentence,
    key_of,
    sentence_in,
)
from sketchpath.services.common.people import NOBODY
from sketchpath.services.common.strokes.camera import SCRIPT_CAMERA
from sketchpath.services.common.world.ground import Ground

GESTURE = "behaviour"


class Author:
    def __init__(self, ground: Ground) -> None:
        self._ground = ground

    def answer(self, drawing: Drawing, tick: float) -> Submit | Preview:
        lesson = self._lesson(drawing, tick)
        if not drawing.whole:
            selection = self._ground.state.selection_of(drawing.tool.person).tolist()
            words = lesson.label or "nothing yet"
            return Preview(drawing.source, drawing.number, GESTURE, selection, words=words)
        if gone := lesson.removed:
            can_undo = drawing.tool.person != NOBODY
            lesson.notice = f"the {gone.noun} is removed. Undo brings it back" if can_undo else ""
        notices = [Event("notice", reason=lesson.notice)] if lesson.notice else []
        command = self._command(lesson, drawing)
        return Submit(drawing.sender, drawing.number, command, GESTURE, notices)

    def _lesson(self, drawing: Drawing, tick: float) -> Lesson:
        began = tick if drawing.began_tick is None else min(drawing.began_tick, tick)
        began -= REACTION_TICKS if drawing.tick is None else 0  # a script aims exactly
        sight = Sight(self._ground, drawing.camera or SCRIPT_CAMERA, began, tick)
        state, lesson = self._ground.state, Lesson(Sentence(), sight)
        sentence = sentence_in(state.documents, drawing.tool.person)
        if drawing.tool.cancel:
            lesson.notice = "cancelled" if sentence.is_begun else "there is nothing to cancel"
        elif not _can_go_on(sentence, sight):
            lesson.notice = f"the one that was being taught is gone. {FIRST_HINT}"
        else:
            try:
                strokes = Strokes.of(drawing)
            except ValueError as error:
                lesson.sentence, lesson.notice = sentence, f"the stroke is malformed: {error}"
            else:
                return read(sentence, sight, drawing.tool, strokes)
        return lesson

    def _command(self, lesson: Lesson, drawing: Drawing) -> commands.Command | None:
        key = key_of(drawing.tool.person)
        stored = self._ground.state.documents.get(key)
        if gone := lesson.removed:  # the first stroke of its X must not be used again
            removal = commands.Unplace if gone.is_prop else commands.Remove
            return removal([gone.id], [key] if stored else [])
        if lesson.sentence == Sentence():
            act = commands.Act(dropped=[key]) if stored else None
        else:
            version, body = (
                stored.version + 1 if stored else 1,
                msgspec.json.encode(lesson.sentence),
            )
            act = commands.Act(lesson.errands, [Document(key, OWNER, version, body)])
        if lesson.behaviours is None:
            return act
        return commands.Store(documents_of(lesson.behaviours, None), act)


def _can_go_on(sentence: Sentence, sight: Sight) -> bool:
    """Once only the icon is missing, the subject is no longer needed."""
    lives = sentence.awaits_icon or all(sight.has(each.subject) for each in sentence.clauses[-1:])
    return lives and grammars.is_known(sentence.readings)
