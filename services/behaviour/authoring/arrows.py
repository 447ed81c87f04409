"""Arrows: a fairly straight shaft, and a head at one end of it. Lengths are shares of the shaft."""

import numpy as np

from sketchpath.services.behaviour.authoring import lines
from sketchpath.services.behaviour.authoring.lines import Line

MOST_SHAFT_BOW = 0.33
LEAST_TRUNK = 0.7  # of a straight stroke's length; the rest may be flicks
TIP_TURN_DEGREES, TIP_POINTS = 65.0, 4  # the pen turns this far from the shaft, within so many
CORNER_DEGREES = 40.0  # and this far from its latest way, which it does nowhere on an arc
LEAST_TIP_DEGREES, SHARP_POINTS = 70.0, 6  # a tip is a corner, and not a bend
LEAST_SHAFT = 0.5  # of the way to the stroke's farthest point
LEAST_HEAD, LEAST_HEAD_PIXELS = 0.025, (4.0, 9.0)  # across; a head does not grow with a long shaft
LONGEST_HOOK, MOST_HOOK_BOW, WIDEST_HOOK_DEGREES = 0.7, 0.3, 100.0
LONGEST_BARB, MOST_OVERSHOOT = 1.05, 0.55
MOST_STRAY = 0.28  # of a barb, from the triangle that the tip and the barbs make
LEAST_FROM_TAIL = 0.2
MOST_HEAD_INK = 5.5  # in barbs: each drawn out and back, and a bar across
LEAST_SIDE = 0.05  # of a head's width lies on each side of the shaft
LEAST_DEPTH = 0.08  # of its width: a flat head makes a T
APEX_RANGE = 0.75, 2.0  # along the shaft; people leave a gap before a head that they draw apart
MOST_APEX_ASIDE, MOST_LOOSE_HEAD_INK = 0.4, 1.5  # the second in rounds of the head's triangle


def in_one_stroke(line: Line) -> Line | None:
    """The shaft, from tail to tip, if the stroke ends in a hook or in two barbs."""
    tip = _tip(line)
    if tip is None or not lines.is_leg(shaft := line[: tip + 1], MOST_SHAFT_BOW):
        return None
    near_tip = slice(max(tip - TIP_POINTS, 0), tip + TIP_POINTS)
    if lines.turns_degrees(line, SHARP_POINTS)[near_tip].max() < LEAST_TIP_DEGREES:
        return None
    head = lines.framed(line[tip:], shaft[0], shaft[-1]) - 1
    pixels = abs(shaft[-1] - shaft[0])
    if np.ptp(head.imag) * pixels < np.clip(LEAST_HEAD * pixels, *LEAST_HEAD_PIXELS):
        return None
    return shaft if _is_hook(head) or _is_barbed(head) else None


def in_several_strokes(strokes: list[Line]) -> Line | None:
    """The same, if one stroke is a shaft and the others make its head, in any order."""
    for index, stroke in enumerate(strokes):
        head = strokes[:index] + strokes[index + 1 :]
        if (shaft := straight_part(stroke)) is not None:
            for way in (shaft, shaft[::-1]):
                if (apex := _apex(way, head)) is not None:
                    return np.append(way[np.abs(way - way[0]) < abs(apex - way[0])], apex)
        if (shaft := in_one_stroke(stroke)) is not None and _adds_barbs(shaft, head):
            return shaft
    return None


def straight_part(line: Line) -> Line | None:
    trunk = lines.trunk(line)
    is_straight = len(trunk) >= LEAST_TRUNK * len(line) and lines.is_leg(trunk, MOST_SHAFT_BOW)
    return trunk if is_straight else None


def _tip(line: Line) -> int | None:
    """Where the pen first turns sharply, well away from its start."""
    out, on = (line - line[0])[:-TIP_POINTS], line[TIP_POINTS:] - line[:-TIP_POINTS]
    is_sharp = np.abs(np.angle(on * out.conj(), deg=True)) >= TIP_TURN_DEGREES
    is_sharp &= lines.turns_degrees(line, 2 * TIP_POINTS)[:-TIP_POINTS] >= CORNER_DEGREES
    found = np.flatnonzero(is_sharp & (np.abs(out) >= LEAST_SHAFT * np.abs(out).max()))
    if not len(found):
        return None
    first = int(found[0])
    return first + int((line[first : first + TIP_POINTS + 1] * out[first].conj()).real.argmax())


def _is_hook(head: Line) -> bool:
    return bool(
        abs(head[-1]) <= LONGEST_HOOK
        and lines.is_leg(head, MOST_HOOK_BOW)
        and abs(np.angle(-head[-1], deg=True)) <= WIDEST_HOOK_DEGREES
    )


def _is_barbed(head: Line) -> bool:
    one = head[np.abs(head).argmax()]
    other, reach = head[np.abs((head / one).imag).argmax()], abs(one)
    front = head[head.real.argmax()]  # on its way back the pen often passes the tip
    return bool(
        reach <= LONGEST_BARB
        and min(lines.off_triangle(head, tip, one, other) for tip in (0, front))
        <= MOST_STRAY * reach
        and np.abs(head + 1).min() >= LEAST_FROM_TAIL
        and front.real <= MOST_OVERSHOOT * reach
        and lines.length(head) <= MOST_HEAD_INK * reach
        and (_is_on_both_sides(head) or _returns_to_tip(head))
    )


def _is_on_both_sides(head: Line) -> bool:
    return bool(min(head.imag.max(), -head.imag.min()) >= LEAST_SIDE * np.ptp(head.imag))


def _returns_to_tip(head: Line) -> bool:
    """A curved shaft can leave both barbs on one side of its chord."""
    out = np.abs(head)
    farthest = np.maximum.accumulate(out)
    return bool(((farthest >= out.max() / 2) & (out <= farthest / 3)).any())


def _apex(shaft: Line, strokes: list[Line]) -> complex | None:
    """The point of a head that is drawn apart, if it points on from this shaft."""
    drawn = np.concatenate(strokes)
    head = lines.framed(drawn, shaft[0], shaft[-1])
    left, right = head[head.imag.argmin()], head[head.imag.argmax()]
    ahead = -lines.framed(head, left, right).imag
    apex = head[ahead.argmax()]
    barb = max(abs(left - apex), abs(right - apex))
    round_it = lines.length(np.array([left, apex, right, left])) * abs(shaft[-1] - shaft[0])
    is_head = (
        _is_on_both_sides(head)
        and ahead.max() >= max(LEAST_DEPTH, -2 * ahead.min())
        and lines.off_triangle(head, left, apex, right) <= MOST_STRAY * barb
        and APEX_RANGE[0] <= apex.real <= APEX_RANGE[1]
        and abs(apex.imag) <= MOST_APEX_ASIDE * apex.real
        and sum(map(lines.length, strokes)) <= MOST_LOOSE_HEAD_INK * round_it
    )
    return complex(drawn[ahead.argmax()]) if is_head else None


def _adds_barbs(shaft: Line, strokes: list[Line]) -> bool:
    gaps = [np.abs(lines.framed(stroke, shaft[0], shaft[-1]) - 1) for stroke in strokes]
    return all(gap.max() <= LONGEST_HOOK and gap.min() <= gap.max() / 2 for gap in gaps)
