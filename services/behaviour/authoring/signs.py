"""The recogniser of signs. It has no templates, only rules that no turn or stretch upsets.

Strokes are in pixels with y down. The rules ask where lines cross, on which side of a line a point
lies, and how a straight leg is divided; the rest they measure after undoing the stroke's stretch.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sketchpath.protocol.arrays import Floats
from sketchpath.services.behaviour.authoring import arrows, lines
from sketchpath.services.behaviour.authoring.lines import Line
from sketchpath.services.common.strokes.loop_detection import loop_in

Shape = Literal["x", "check", "arrow", "circle", "wander"]

DOT_PIXELS, DOT_SHARE = 4.0, 0.04  # a stroke this small beside the others is a slip of the pen
SKIP_SHARE = 0.1  # of the drawing: after a gap this small, the same stroke goes on
FLICK_SHARE, FLICK_DEGREES, FLICK_POINTS = 0.12, 80.0, 3  # a sharp turn this near an end
MOST_STROKES = 4
MOST_LEG_BOW, MOST_LINK_BOW = 0.33, 0.55  # the short ways between and before legs are rounder
CROSS_RANGE = 0.12, 0.88  # where along each leg the other may cross
MOST_LINKED_CROSS = 0.76  # later on the first leg, it is an arrow's head that crosses its shaft
LEAST_OPENING = 0.3  # between its ends, against its link: a circle's ends cross close together
CORNER_DEGREES, CORNER_POINTS = 45.0, 8
MOST_FLOURISH_BOW, BEND_DEGREES = 0.42, 70.0  # of a check's long leg
LEAST_CHECK_DEGREES = 20.0  # by which it turns from one leg's chord to the other's
LEAST_POINTEDNESS = 0.55  # the share of that turn which is made at its point: a U has less
LEAST_SPREAD_DEGREES = 12.0  # between two legs; any less is a line drawn there and back
CHECK_RATIOS = 1.1, 7.0  # of the second leg to the first
LEAST_UPRIGHT_RATIO = 0.7  # a check that stands on its point may have nearly equal legs
LEAST_ROUNDNESS, LEAST_OPEN_ROUNDNESS, WIDEST_GAP = 0.4, 0.8, 0.25
LEAST_SWINGS, LEAST_SWING_SHARE = 3, 0.3  # of the widest swing
WAVE_WIDTHS, MOST_RETREAT = (0.04, 1.5), 0.25  # as shares of the way that a wave covers


@dataclass(frozen=True)
class Sign:
    shape: Shape
    pixels: Floats  # an X's middle, a check's point, a loop, a wave, or a shaft from tail to tip


def recognise(strokes: Sequence[Floats]) -> Sign | None:
    """None for a plain line or a scribble."""
    for reading in _readings([lines.as_line(stroke) for stroke in strokes if len(stroke)]):
        for shape, rule in ONE_STROKE if len(reading) == 1 else ():
            if (found := rule(reading[0])) is not None:
                return Sign(shape, lines.as_points(found))
        for shape, rule_of_several in SEVERAL_STROKES if 1 < len(reading) <= MOST_STROKES else ():
            if (found := rule_of_several(reading)) is not None:
                return Sign(shape, lines.as_points(found))
    return None


def may_be_half(stroke: Floats) -> bool:
    """Whether it is a plain line or a bare head, such as a further stroke could make a sign of."""
    line = lines.evened(lines.as_line(stroke))
    return lines.are_legs(line, lines.corners(line, 2), MOST_LEG_BOW)


def _readings(strokes: list[Line]) -> Iterator[list[Line]]:
    """The strokes as drawn, and then with the pen's accidents mended."""
    size = max(map(lines.extent, strokes), default=0.0)
    kept = [each for each in strokes if lines.extent(each) > max(DOT_PIXELS, DOT_SHARE * size)]
    yield [lines.evened(each) for each in kept]
    joined = kept[:1]
    for stroke in kept[1:]:
        if abs(stroke[0] - joined[-1][-1]) <= SKIP_SHARE * size:
            joined[-1] = np.concatenate([joined[-1], stroke])
        else:
            joined.append(stroke)
    joined = [lines.evened(each) for each in joined]
    if len(joined) < len(kept):
        yield joined
    yield [lines.evened(_after_flick(_after_flick(each)[::-1])[::-1]) for each in joined]


def _after_flick(line: Line) -> Line:
    start = line[: round(FLICK_SHARE * len(line)) + FLICK_POINTS]
    came, goes = start[:-FLICK_POINTS] - start[0], start[FLICK_POINTS:] - start[:-FLICK_POINTS]
    turns = np.abs(np.angle(goes * came.conj(), deg=True)) * (came != 0)
    return line[int(turns.argmax()) :] if turns.max() >= FLICK_DEGREES else line


def _cross(one: Line, other: Line, most_share: float) -> Line | None:
    if (found := lines.crossing(one, other)) is None:
        return None
    ours, theirs = found[0] / len(one), found[1] / len(other)
    meets = CROSS_RANGE[0] <= ours <= most_share and CROSS_RANGE[0] <= theirs <= CROSS_RANGE[1]
    turn = lines.degrees_between(one[-1] - one[0], other[-1] - other[0])
    return one[found[:1],] if meets and min(turn, 180 - turn) >= LEAST_SPREAD_DEGREES else None


def _x_in_two(strokes: list[Line]) -> Line | None:
    legs = [leg for leg in map(arrows.straight_part, strokes) if leg is not None]
    return _cross(legs[0], legs[1], CROSS_RANGE[1]) if len(legs) == len(strokes) == 2 else None


def _x_in_one(line: Line) -> Line | None:
    """Two legs that cross, and the pen's way from one to the other, which may be round."""
    _, first, second, _ = lines.corners(fair := lines.rounded(line), 3)
    is_x = (
        lines.is_leg(fair[: first + 1], MOST_LEG_BOW)
        and lines.is_leg(fair[first : second + 1], MOST_LINK_BOW)
        and lines.is_leg(fair[second:], MOST_LEG_BOW)
        and abs(fair[-1] - fair[0]) >= LEAST_OPENING * abs(fair[second] - fair[first])
    )
    return _cross(line[: first + 1], line[second:], MOST_LINKED_CROSS) if is_x else None


def _check(line: Line) -> Line | None:
    """A short leg and then a longer one. The other way round, it is an arrow with a hook."""
    turns = lines.turns_degrees(line, CORNER_POINTS)
    point = CORNER_POINTS + int(turns[CORNER_POINTS:-CORNER_POINTS].argmax())
    down, up = np.diff(line[marks := [0, point, len(line) - 1]])
    turn = lines.degrees_between(down, up)
    least = LEAST_UPRIGHT_RATIO if down.imag > 0 > up.imag else CHECK_RATIOS[0]
    is_check = (
        least * abs(down) <= abs(up) <= CHECK_RATIOS[1] * abs(down)
        and LEAST_CHECK_DEGREES <= turn <= 180 - LEAST_SPREAD_DEGREES
        and turns[point] >= max(CORNER_DEGREES, LEAST_POINTEDNESS * turn)
        and turns[point + 2 * CORNER_POINTS : -CORNER_POINTS].max(initial=0) < BEND_DEGREES
        and lines.is_leg(line[: point + 1], MOST_LINK_BOW)
        and lines.is_leg(line[point:], MOST_FLOURISH_BOW)
    )
    return line[marks[1:2]] if is_check else None


def _circle(line: Line) -> Line | None:
    """A loop that is no tangle, or a very round stroke that leaves a gap."""
    if part := loop_in(lines.as_points(line)):
        return line[part] if _roundness(lines.rounded(line[part])) >= LEAST_ROUNDNESS else None
    fair = lines.rounded(line)
    is_nearly_shut = abs(fair[-1] - fair[0]) <= WIDEST_GAP * lines.length(fair)
    return line if is_nearly_shut and _roundness(fair) >= LEAST_OPEN_ROUNDNESS else None


def _roundness(loop: Line) -> float:
    """1 for a circle, 0.6 for a triangle, 0.2 for a star."""
    area = abs((loop.conj() * np.roll(loop, -1)).imag.sum()) / 2
    return float(4 * np.pi * area / lines.length(np.append(loop, loop[0])) ** 2)


def _wander(line: Line) -> Line | None:
    """A wave or a zigzag: the pen swings from side to side, and gets steadily farther."""
    slope, start = np.polyfit(np.linspace(0, 1, len(line)), line, 1)
    wave = lines.framed(line, start, start + slope)
    width = float(np.ptp(wave.imag))
    turns = _turning_points(wave.imag, LEAST_SWING_SHARE * width)
    is_wave = (
        len(turns) >= LEAST_SWINGS
        and WAVE_WIDTHS[0] <= width <= WAVE_WIDTHS[1]
        and width * abs(slope) > DOT_PIXELS
        and lines.are_legs(lines.rounded(line), turns, MOST_LEG_BOW)
        and _goes_on(wave.real[: turns[0] + 1], wave.real[turns[-1] :])
        and all((np.diff(wave.real[[0, *turns, -1][side::2]]) > 0).all() for side in (0, 1))
    )
    return line if is_wave else None


def _goes_on(*ends: Floats) -> bool:
    """A wave may begin and end anywhere in a swing, but not by going back along its way."""
    return all((np.maximum.accumulate(end) - end).max() <= MOST_RETREAT for end in ends)


def _turning_points(values: Floats, least_swing: float) -> list[int]:
    """The peaks and troughs that have such a swing on both sides."""
    found, low, high, rising = list[int](), 0, 0, None
    for index, value in enumerate(values.tolist()):
        low, high = index if value < values[low] else low, index if value > values[high] else high
        if rising is not True and value - values[low] > least_swing:
            found += [] if rising is None else [low]
            high, rising = index, True
        elif rising is not False and values[high] - value > least_swing:
            found += [] if rising is None else [high]
            low, rising = index, False
    return found


# The first rule that fits wins.
ONE_STROKE: list[tuple[Shape, Callable[[Line], Line | None]]] = [
    ("x", _x_in_one),
    ("circle", _circle),
    ("arrow", arrows.in_one_stroke),
    ("wander", _wander),
    ("check", _check),
]
SEVERAL_STROKES: list[tuple[Shape, Callable[[list[Line]], Line | None]]] = [
    ("x", _x_in_two),
    ("arrow", arrows.in_several_strokes),
]
