"""Reading one drawing into a sentence.

Every stroke is answered at once, though the next may show it to have been half of a double tap or
of a sign. So the sentence keeps itself as it was before, and the whole is then read from there.
"""

from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from protocol.arrays import Floats
from protocol.values import Tool
from services.behaviour.authoring.gestures import SIGNS, Misfit, Said, read_drop
from services.behaviour.authoring.lesson import Lesson
from services.behaviour.authoring.sight import Sight
from services.behaviour.authoring.signs import Sign, may_be_half, recognise
from services.behaviour.authoring.strokes import TAP_PIXELS, Strokes
from services.common.sentence import Sentence, Tap, Thing

MOST_LOOSE_STROKES, MOST_INK_STROKES = 2, 24
HALF_A_SIGN = "cross that line to make an X, or give it a head to make an arrow"


def read(sentence: Sentence, sight: Sight, tool: Tool, strokes: Strokes) -> Lesson:
    """A gesture that does not fit leaves the sentence as it was, and gets a notice."""
    settled = replace(sentence, tap=None, loose=None, earlier=None)
    lesson = Lesson(settled, sight)
    try:
        if not strokes.each:
            raise Misfit("the stroke has no points")
        if tool.animation:
            _say(lesson, read_drop(lesson.setting, tool.animation, strokes.screen[-1][-1]))
        elif strokes.are_taps and tool.icon:
            lesson.say(Said("open", name=tool.icon))
        elif strokes.are_taps:
            for stroke in strokes.screen:
                lesson = _tap(sentence, sight, stroke[0])
                sentence = lesson.sentence
        elif sentence.awaits_icon and not tool.icon:
            lesson.say(Said("icon", name=tool.save_as or "", icon=strokes.as_icon()))
        else:
            return _sign(sentence, sight, tool, strokes)
    except Misfit as misfit:
        return _refused(settled, sight, str(misfit))
    return lesson


def _say(lesson: Lesson, words: list[Said]) -> None:
    for said in words:
        lesson.say(said)


def _refused(sentence: Sentence, sight: Sight, why: str) -> Lesson:
    lesson = Lesson(sentence, sight)
    lesson.notice = f"{why}. {sentence.hint}"
    return lesson


def _tap(sentence: Sentence, sight: Sight, pixel: Floats) -> Lesson:
    settled = replace(sentence, tap=None, loose=None, earlier=None)
    under, lesson = sight.under(pixel), Lesson(settled, sight)
    if sentence.tap and _is_second(sentence.tap, under, sight, pixel):
        lesson = Lesson(sentence.earlier or settled, sight)
        is_subject = any(each.subject == sentence.tap.thing for each in settled.clauses[-1:])
        if not is_subject or settled.awaits_icon:
            lesson.say(Said("subject", sentence.tap.thing))
        return lesson
    if (thing := _meant(under, lesson)) is None:
        raise Misfit("nothing is there")
    is_subject = any(each.subject == thing for each in settled.clauses[-1:])
    if thing.is_prop or (lesson.allows("target") and not is_subject):
        lesson.say(Said("target", thing))
    elif not (is_subject or lesson.allows("subject")):
        raise Misfit("a target does not fit here")
    if not thing.is_prop:
        tap = Tap(thing, (float(pixel[0]), float(pixel[1])))
        lesson.sentence = replace(lesson.sentence, tap=tap, earlier=settled)
        lesson.label = lesson.label or "tap again"
    return lesson


def _is_second(first: Tap, under: list[Thing], sight: Sight, pixel: Floats) -> bool:
    """The pen may follow a walker, or come down where it did, though another is there by now."""
    is_same_place = np.hypot(*(pixel - first.at)) <= TAP_PIXELS
    return sight.has(first.thing) and bool(is_same_place or under[:1] == [first.thing])


def _meant(under: list[Thing], lesson: Lesson) -> Thing | None:
    """The nearest of the things under the pen that can be meant at this point."""
    sentence = lesson.sentence
    if sentence.group:
        fitting = [each for each in under if not each.is_prop and each.id in sentence.group]
    elif not sentence.clauses:
        fitting = [each for each in under if not each.is_prop]
    else:
        fitting = [each for each in under if each != sentence.clauses[-1].subject]
    return next(iter(fitting or under), None)


def _sign(sentence: Sentence, sight: Sight, tool: Tool, strokes: Strokes) -> Lesson:
    before = settled = replace(sentence, tap=None, loose=None, earlier=None)
    sign, loose = recognise(strokes.screen), sentence.loose
    waiting = Strokes([])
    if loose and loose.is_fresh(sight.tick) and loose.icon == tool.icon:
        with suppress(ValueError):
            waiting = Strokes.left_in(loose)
    if not (sign and sentence.earlier) and (whole := _completed(waiting, strokes)):
        (sign, strokes), before = whole, sentence.earlier or settled
    lesson, earlier = Lesson(before, sight), None
    try:
        if sign is None:
            raise Misfit("that is no sign")
        _say(lesson, _words(lesson, sign, strokes, tool))
    except Misfit as misfit:
        lesson = _refused(before, sight, str(misfit))
        if sign is None and len(strokes.each) == 1 and may_be_half(strokes.screen[0]):
            lesson.notice, lesson.label = HALF_A_SIGN, "line"
            strokes = Strokes([*([] if sentence.earlier else waiting.each), *strokes.each])
        elif sign is None or sign.shape not in ("arrow", "check"):  # a bare head looks like those
            return lesson
    else:
        if lesson.sentence.readings:
            ink = [*lesson.sentence.ink, *strokes.ink][-MOST_INK_STROKES:]
            lesson.sentence, earlier = replace(lesson.sentence, ink=ink), before
        if sign.shape != "arrow":  # only an arrow can get more: a second barb
            return lesson
    loose = Strokes(strokes.each[-MOST_LOOSE_STROKES:]).as_loose(sight.tick, tool.icon)
    lesson.sentence = replace(lesson.sentence, loose=loose, earlier=earlier)
    return lesson


def _completed(waiting: Strokes, strokes: Strokes) -> tuple[Sign, Strokes] | None:
    """The sign that these strokes make with those before them, or with the last of those."""
    for first in range(len(waiting.each)):
        both = Strokes([*waiting.each[first:], *strokes.each])
        if sign := recognise(both.screen):
            return sign, both
    return None


def _words(lesson: Lesson, sign: Sign, strokes: Strokes, tool: Tool) -> list[Said]:
    if tool.icon is None:
        return SIGNS[sign.shape](lesson.setting, sign, strokes)
    if sign.shape != "x":
        raise Misfit("tap an icon to edit it, or X it to delete it")
    return [Said("delete", name=tool.icon)]
