"""The gesture table: which word a drawing is, by its shape and by what it was drawn on."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.behaviours import ANIMATIONS, NAVIGATING_ANIMATIONS, Animation, Steering
from sketchpath.services.behaviour.authoring.grammars import Word
from sketchpath.services.behaviour.authoring.sight import Sight
from sketchpath.services.behaviour.authoring.signs import Shape, Sign
from sketchpath.services.behaviour.authoring.strokes import Strokes, points_of
from sketchpath.services.common.documents.sentence import Line, Sentence, Thing, Way

DROP_PIXELS = 40.0
BY_PIXELS = 60.0  # an arrow is this near to what it speaks of, or half its own length
X_REACH, ARROW_END = 0.35, 0.25  # as shares of the sign's size


class Misfit(Exception):
    """The gesture changes nothing, and this says why."""


@dataclass(frozen=True)
class Said:
    word: Word
    thing: Thing | None = None
    members: list[int] = field(default_factory=list)
    way: Way | None = None
    animation: Animation = "stand"
    name: str = ""  # of a behaviour
    icon: list[Line] = field(default_factory=list)


@dataclass(frozen=True)
class Setting:
    """What a gesture is read against."""

    sentence: Sentence
    sight: Sight

    @property
    def subject(self) -> Thing:
        if not self.sentence.clauses:
            raise Misfit("nobody is being taught yet")
        return self.sentence.clauses[-1].subject

    @property
    def target(self) -> Thing | None:
        target = self.sentence.clauses[-1].target if self.sentence.clauses else None
        return target if target and self.sight.has(target) else None


def read_drop(setting: Setting, name: str, pixel: Floats) -> list[Said]:
    """An animation from the palette. The subject may have walked on, so its ink counts too."""
    if name not in ANIMATIONS:
        raise Misfit(f"the animations are {', '.join(ANIMATIONS)}")
    sight = setting.sight
    things = [thing for thing in (setting.subject, setting.target) if thing]
    gaps = (sight.on_screen(np.array(line)) - pixel for line in setting.sentence.ink)
    is_on_ink = any((np.hypot(*gap.T) <= DROP_PIXELS).any() for gap in gaps)
    if not is_on_ink and not any(sight.is_on(thing, pixel[None], DROP_PIXELS) for thing in things):
        raise Misfit(f"{name} was dropped on nothing")
    return [Said("gait" if name in NAVIGATING_ANIMATIONS else "act", animation=name)]


def _x(setting: Setting, sign: Sign, strokes: Strokes) -> list[Said]:
    under = setting.sight.under(sign.pixels[0], X_REACH * strokes.size_pixels)
    if not under:
        raise Misfit("that X is on nothing")
    if not setting.sentence.readings:
        return [Said("remove", under[0])]
    subject, target = setting.subject, setting.target
    if under[0] == subject and (setting.sentence.editing or target not in under):
        return [Said("strike")]
    if not target or all(thing.type != target.type or thing == subject for thing in under):
        raise Misfit(f"that X is not on the {target.noun}" if target else "that X is on another")
    return [Said("destroy")]


def _arrow(setting: Setting, sign: Sign, strokes: Strokes) -> list[Said]:
    """An arrow that points at something makes it the target, if there is none yet."""
    sight, subject, size = setting.sight, setting.subject, strokes.size_pixels
    if (target := setting.target or _implied_target(setting, sign, size)) is None:
        raise Misfit("an arrow needs something to point to or away from")
    if not any(sight.is_on(t, sign.pixels, max(BY_PIXELS, size / 2)) for t in (subject, target)):
        raise Misfit("that arrow is far from both of them")
    shaft, tail = strokes.on_ground(sign.pixels), sign.pixels[:1]
    from_tail = sight.gap_pixels(target, tail)
    starts_on_target = from_tail < min(ARROW_END * size, sight.gap_pixels(subject, tail))
    nears = (shaft[-1] - shaft[0]) @ (sight.place(target) - shaft[0]) > 0
    steering: Steering = "pursuit" if nears and not starts_on_target else "flight"
    arrow = Said("arrow", way=Way(steering, points_of(shaft)))
    return [arrow] if setting.target else [Said("target", target), arrow]


def _implied_target(setting: Setting, sign: Sign, size_pixels: float) -> Thing | None:
    sight, group = setting.sight, setting.sentence.group
    ends = (sight.under(end, ARROW_END * size_pixels) for end in sign.pixels[[-1, 0]])
    pointed_at = [thing for under in ends for thing in under if thing != setting.subject]
    members = [thing for thing in sight.things if thing.id in group and not thing.is_prop]
    fitting = (thing for thing in pointed_at if not group or thing in members)
    return next(fitting, None) or sight.nearest(setting.subject, members)


def _wander(setting: Setting, sign: Sign, strokes: Strokes) -> list[Said]:
    return [Said("wander", way=Way("wander", points_of(strokes.on_ground(sign.pixels))))]


def _circle(setting: Setting, sign: Sign, strokes: Strokes) -> list[Said]:
    return [Said("group", members=setting.sight.encircled(sign.pixels))]


def _check(setting: Setting, sign: Sign, strokes: Strokes) -> list[Said]:
    return [Said("check")]


SIGNS: dict[Shape, Callable[[Setting, Sign, Strokes], list[Said]]] = {
    "x": _x,
    "arrow": _arrow,
    "wander": _wander,
    "circle": _circle,
    "check": _check,
}
