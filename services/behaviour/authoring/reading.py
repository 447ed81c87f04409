"""Reading one drawing into a sentence.

Every stroke is answered at once, though the next may show it to have been half of a double tap or
of a sign. So the sentence keeps itself as it was before, and the whole is then read from there.
"""

from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.values import Tool
from sketchpath.services.behaviour.authoring.gestures import SIGNS, Misfit, Said, read_drop
from sketchpath.services.behaviour.authoring.lesson import MISPLACED, Lesson
from sketchpath.services.behaviour.authoring.sight import Sight
from sketchpath.services.behaviour.authoring.signs import Sign, may_be_half, recognise
from sketchpath.services.behaviour.authoring.strokes import TAP_PIXELS, Strokes
from sketchpath.services.common.documents.sentence import Sentence, Tap, Thing

MOST_LOOSE_STROKES, MOST_INK_STROKES = 2, 24
MAY_BE_HALVES = "arrow", "check"  # a bare head looks like these, and so does a line with a flick
HALF_A_SIGN = "cross that line to make an X, or give it a head to make an arrow"


def read(sentence: Sentence, sight: Sight, tool: Tool, strokes: Strokes) -> Lesson:
    """A gesture that does not fit leaves the sentence as it was, and gets a notice."""
    lesson = Lesson(_settled(sentence), sight)
    try:
        if not strokes.each:
            raise Misfit("the stroke has no points")
        if tool.destroy:
            lesson.say(Said("destroy"))
        elif tool.animation:
            lesson.say(*read_drop(lesson.setting, tool.animation, strokes.screen[-1][-1]))
        elif strokes.are_taps and tool.icon:
            lesson.say(Said("open", name=tool.icon))
        elif strokes.are_taps:
            for stroke in strokes.screen:
                lesson = _tap(sentence, sight, stroke[0])
                sentence = lesson.sentence
        elif whole := _completed(sentence, sight.tick, tool, strokes):
            return _sign(sentence.earlier or lesson.sentence, sight, tool, *whole)
        elif sentence.awaits_icon and not tool.icon:
            lesson.say(Said("icon", name=tool.save_as or "", icon=strokes.as_icon()))
        elif sign := recognise(strokes.screen):
            return _sign(lesson.sentence, sight, tool, sign, strokes)
        else:
            return _half(sentence, sight, tool, strokes)
    except Misfit as misfit:
        return _refused(_settled(sentence), sight, misfit)
    return lesson


def _settled(sentence: Sentence) -> Sentence:
    return replace(sentence, tap=None, loose=None, earlier=None)


def _refused(sentence: Sentence, sight: Sight, misfit: Misfit) -> Lesson:
    lesson = Lesson(sentence, sight)
    lesson.notice = f"{misfit}. {sentence.hint}"
    return lesson


# Taps


def _tap(sentence: Sentence, sight: Sight, pixel: Floats) -> Lesson:
    settled, under = _settled(sentence), sight.under(pixel)
    subject = sentence.clauses[-1].subject if sentence.clauses else None
    if sentence.tap and _is_second(sentence.tap, under, sight, pixel):
        lesson = Lesson(sentence.earlier or settled, sight)
        if sentence.tap.thing != subject or sentence.awaits_icon:
            lesson.say(Said("subject", sentence.tap.thing))
        return lesson
    thing, lesson = _meant(under, sentence), Lesson(settled, sight)
    if thing != subject and (thing.is_prop or lesson.allows("target")):
        lesson.say(Said("target", thing))
    elif thing != subject and not lesson.allows("subject"):
        raise Misfit(MISPLACED["target"])
    if not thing.is_prop:
        tap = Tap(thing, (float(pixel[0]), float(pixel[1])))
        lesson.sentence = replace(lesson.sentence, tap=tap, earlier=settled)
        lesson.label = lesson.label or "tap again"
    return lesson


def _is_second(first: Tap, under: list[Thing], sight: Sight, pixel: Floats) -> bool:
    """The pen may follow a walker, or come down where it did, though another is there by now."""
    is_same_place = np.hypot(*(pixel - first.at)) <= TAP_PIXELS
    return sight.has(first.thing) and bool(is_same_place or under[:1] == [first.thing])


def _meant(under: list[Thing], sentence: Sentence) -> Thing:
    """The nearest of the things under the pen that can be meant at this point."""
    if not under:
        raise Misfit("nothing is there")
    if sentence.group:
        fitting = [each for each in under if not each.is_prop and each.id in sentence.group]
    elif not sentence.clauses:
        fitting = [each for each in under if not each.is_prop]
    else:
        fitting = [each for each in under if each != sentence.clauses[-1].subject]
    return (fitting or under)[0]


# Signs


def _sign(before: Sentence, sight: Sight, tool: Tool, sign: Sign, strokes: Strokes) -> Lesson:
    lesson, earlier = Lesson(before, sight), None
    try:
        if tool.icon is None:
            lesson.say(*SIGNS[sign.shape](lesson.setting, sign, strokes))
        elif sign.shape == "x":
            lesson.say(Said("delete", name=tool.icon))
        else:
            raise Misfit("tap an icon to edit it, or X it to delete it")
    except Misfit as misfit:
        lesson = _refused(before, sight, misfit)
    else:
        if not lesson.sentence.readings:  # it is complete
            return lesson
        ink = [*lesson.sentence.ink, *strokes.ink][-MOST_INK_STROKES:]
        lesson.sentence, earlier = replace(lesson.sentence, ink=ink), before
    if sign.shape in MAY_BE_HALVES and len(strokes.each) <= MOST_LOOSE_STROKES:
        loose = strokes.as_loose(sight.tick, tool.icon)
        lesson.sentence = replace(lesson.sentence, loose=loose, earlier=earlier)
    return lesson


def _half(sentence: Sentence, sight: Sight, tool: Tool, strokes: Strokes) -> Lesson:
    if len(strokes.each) > 1 or not may_be_half(strokes.screen[0]):
        raise Misfit("that is no sign")
    unread = [] if sentence.earlier else _waiting(sentence, sight.tick, tool)
    loose = Strokes([*unread, *strokes.each][-MOST_LOOSE_STROKES:]).as_loose(sight.tick, tool.icon)
    lesson = Lesson(replace(_settled(sentence), loose=loose), sight)
    lesson.notice, lesson.label = HALF_A_SIGN, "line"
    return lesson


def _completed(
    sentence: Sentence, tick: float, tool: Tool, strokes: Strokes
) -> tuple[Sign, Strokes] | None:
    """The sign that these strokes make with those before them, or with the last of those.

    What was a sign already gives way only to an X, or to a stroke that is nothing by itself.
    """
    waiting = _waiting(sentence, tick, tool)
    stands = sentence.earlier and waiting and (sentence.awaits_icon or recognise(strokes.screen))
    for first in range(len(waiting)):
        both = Strokes([*waiting[first:], *strokes.each])
        if (sign := recognise(both.screen)) and not (stands and not _is_cross(sign, both)):
            return sign, both
    return None


def _is_cross(sign: Sign, strokes: Strokes) -> bool:
    """An X that takes both of two strokes."""
    alone = (recognise([stroke]) for stroke in strokes.screen)
    is_either = any(each and each.shape == "x" for each in alone)
    return sign.shape == "x" and len(strokes.each) == 2 and not is_either


def _waiting(sentence: Sentence, tick: float, tool: Tool) -> list[Floats]:
    if (loose := sentence.loose) and loose.is_fresh(tick) and loose.icon == tool.icon:
        with suppress(ValueError):  # any client can write a document
            return Strokes.left_in(loose).each
    return []
