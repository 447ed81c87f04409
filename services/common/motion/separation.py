"""Keeping the bodies apart, and off the walls, under a proof.

For two agents and one tick, take a direction n along which their plans are 0.72 apart all through
that tick: of those, the one nearest to how the bodies lay just before. If the bodies are 0.72 apart
along n at both ends of the tick, they are so all through it. A wall is treated likewise. These
half-planes hold the plans themselves, so they always have a solution, and moving every body
towards its plan by the same share ends in one.

Nothing here needs more of the plans than that they are safe. So `stepping.py` can also put the
bodies' own last places in their stead. That also ends the one case in which there may be no
solution: a driven body on its line may round a corner before its plan does, so its walls'
half-planes hold its own last place, and not the plan.
"""

import math
from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Bools, Bytes, Floats, Ints, Longs
from sketchpath.services.common.jit.kernels import inlined, kernel

APART_CELLS = 0.72  # the promised 0.7, and room for the rounding in files
WALL_CELLS = (
    0.862  # from a wall's centre along an axis: half a cell, a body's radius, and that room
)
TOLERANCE_CELLS = 0.004
TURNED_WITHIN_CELLS, MOST_TURN = 1.8, 1.5  # further apart, n is just where the plans are nearest
TORUS_BITS = 8  # near agents are found on a grid of this size, onto which the map is folded
WALL = -1
UNLED, LED, ON_ITS_LINE = range(3)  # a driven body is led, and may be far from its plan
REACH_CELLS = 0.6  # how far a led body is expected to go on
USUAL_LEEWAY_CELLS = 0.9  # one that is further from its plan, as when driven, lists all its pairs

Pair = tuple[float, float]

# Columns of a half-plane: n . (p[ONE] - p[OTHER]) >= LEAST. Against a wall, p[OTHER] is zero.
ONE, OTHER, NORMAL_X, NORMAL_Y, LEAST = range(5)


class Discs(NamedTuple):
    """By slot. Places are of a footprint's top left."""

    sizes: Ints
    flies: Bools
    grounds: Ints  # the row of `walls`
    is_free: Bools  # it may leave its plan
    plans: Floats  # [slot, before | now | after, x | y]
    places: Floats  # [slot, x | y]
    earlier: Floats  # [slot, two ticks ago | one tick ago, x | y]: the bodies
    leading: Ints  # [slot, a tick ago | now]


class Neighbours(NamedTuple):
    width: int
    height: int
    walls: Bytes  # [ground, cell]: 2 for a wall, 1 for a cell within two of one or of the edge
    heads: Ints  # of the torus's chains; all -1 between uses
    chains: Ints
    leeways: Floats  # scratch, by slot
    planes: Floats
    listed: Longs  # how many planes; if it exceeds their room, the bodies fall back to the plans


@kernel
def list_planes(crowd: Discs, around: Neighbours, gap: float, margin: float) -> None:
    """Every half-plane that the places come within the margin of. `gap` is added to each bound.

    A wall does not bind a body that was inside it a tick ago, as after a cell has closed on it.
    """
    plans, places, mask, reach = crowd.plans, crowd.places, (1 << TORUS_BITS) - 1, 0.0
    around.listed[0], largest, stride = 0, 1, 0.0
    usual = 0.0
    for slot in range(len(places)):
        key = (int(plans[slot, 1, 1] + 0.5) & mask) << TORUS_BITS | int(
            plans[slot, 1, 0] + 0.5
        ) & mask
        around.chains[slot], around.heads[key] = around.heads[key], slot
        for when in range(2):
            x, y = (
                plans[slot, when + 1, 0] - plans[slot, when, 0],
                plans[slot, when + 1, 1] - plans[slot, when, 1],
            )
            stride = max(stride, abs(x) + abs(y))
        around.leeways[slot] = leeway = _leeway(crowd, slot)
        reach, largest = max(reach, leeway), max(largest, crowd.sizes[slot] + 0)
        if leeway <= USUAL_LEEWAY_CELLS or not crowd.is_free[slot]:
            usual = max(usual, leeway)
    for slot in range(len(places)):
        if not crowd.is_free[slot]:
            continue
        x, y, size = plans[slot, 1, 0], plans[slot, 1, 1], crowd.sizes[slot] + 0
        is_wide = around.leeways[slot] > USUAL_LEEWAY_CELLS
        far = max(
            APART_CELLS + gap + margin + around.leeways[slot] + (reach if is_wide else usual),
            TURNED_WITHIN_CELLS + 2 * stride,
        )
        top, bottom = math.floor(y - far - largest + 1.5), math.floor(y + far + size - 0.5)
        left, right = math.floor(x - far - largest + 1.5), math.floor(x + far + size - 0.5)
        for line in range(top, bottom + 1):
            for column in range(left, right + 1):
                other = around.heads[np.uint64((line & mask) << TORUS_BITS | column & mask)] + 0
                while other >= 0:
                    is_alike = (around.leeways[np.uint64(other)] > USUAL_LEEWAY_CELLS) == is_wide
                    is_ours = (other > slot if is_alike else is_wide) or not crowd.is_free[other]
                    if is_ours and crowd.flies[other] == crowd.flies[slot]:
                        _list_pair(crowd, around, slot, other, gap, margin)
                    other = around.chains[np.uint64(other)] + 0
        cell = int(y + 0.5) * around.width + int(x + 0.5)
        cells = max(math.ceil(around.leeways[slot] + 0.4), 2)  # more only for one that is driven
        if size > 1 or cells > 2 or around.walls[crowd.grounds[slot], cell]:
            _list_walls(crowd, around, slot, cells, gap, margin)
    for slot in range(len(places)):
        key = (int(plans[slot, 1, 1] + 0.5) & mask) << TORUS_BITS | int(
            plans[slot, 1, 0] + 0.5
        ) & mask
        around.heads[key] = -1


@inlined
def _leeway(crowd: Discs, slot: int) -> float:
    """How far the body is from its plan, at any time in the two ticks."""
    x, y, most = crowd.places[slot, 0], crowd.places[slot, 1], 0.0
    for when in range(3):
        most = max(
            most, (x - crowd.plans[slot, when, 0]) ** 2 + (y - crowd.plans[slot, when, 1]) ** 2
        )
    return math.sqrt(most)


@inlined
def _list_pair(
    crowd: Discs, around: Neighbours, one: int, other: int, gap: float, margin: float
) -> None:
    plans, size, their_size = crowd.plans, crowd.sizes[one], crowd.sizes[other]
    dx, dy = plans[one, 1, 0] - plans[other, 1, 0], plans[one, 1, 1] - plans[other, 1, 1]
    body_x, body_y = (
        crowd.places[one, 0] - crowd.places[other, 0],
        crowd.places[one, 1] - crowd.places[other, 1],
    )
    if size == 1 and their_size == 1 and dx * dx + dy * dy > 0.99:
        # Most pairs move in step, with their bodies as their plans are.
        change = abs(body_x - dx) + abs(body_y - dy)
        for when in range(2):
            for axis in range(2):
                planned = plans[one, 2 * when, axis] - plans[other, 2 * when, axis]
                shown = crowd.earlier[one, when, axis] - crowd.earlier[other, when, axis]
                now = dy if axis else dx
                change += abs(planned - now) + abs(shown - now)
        if change < 0.27 - gap - margin:
            return
    for up in range(1 - their_size, size):  # a footprint is as many bodies as it has cells
        for across in range(1 - their_size, size):
            x, y = dx + across, dy + up
            for when in range(2):
                to_x = plans[one, 2 * when, 0] - plans[other, 2 * when, 0] + across
                to_y = plans[one, 2 * when, 1] - plans[other, 2 * when, 1] + up
                was_x = crowd.earlier[one, when, 0] - crowd.earlier[other, when, 0] + across
                was_y = crowd.earlier[one, when, 1] - crowd.earlier[other, when, 1] + up
                is_led = crowd.leading[one, when] != UNLED or crowd.leading[other, when] != UNLED
                normal_x, normal_y, distance = _separating(x, y, to_x, to_y, was_x, was_y, is_led)
                least = (
                    min(APART_CELLS, distance + TOLERANCE_CELLS)
                    + gap
                    - normal_x * across
                    - normal_y * up
                )
                if normal_x * body_x + normal_y * body_y < least + margin:
                    _add(around, one, other, normal_x, normal_y, least)


@inlined
def _separating(
    x: float, y: float, to_x: float, to_y: float, was_x: float, was_y: float, is_led: bool
) -> tuple[float, float, float]:
    """For two plans that go from one offset to another: a direction, and their least distance."""
    closing = x * (x - to_x) + y * (y - to_y)
    share = min(closing / ((to_x - x) ** 2 + (to_y - y) ** 2), 1.0) if closing > 1e-12 else 0.0
    near_x, near_y = x + share * (to_x - x), y + share * (to_y - y)
    distance = math.sqrt(near_x * near_x + near_y * near_y)
    along_x, along_y = near_x / distance, near_y / distance
    if distance <= APART_CELLS or not (is_led or distance < TURNED_WITHIN_CELLS):
        return along_x, along_y, distance
    # The tangent of the angle by which it turns towards the bodies, as far as both ends allow.
    aside = was_y * along_x - was_x * along_y
    side = math.copysign(1.0, aside)
    turn = abs(aside) / max(was_x * along_x + was_y * along_y, 0.1)
    if not is_led:
        turn = min(turn, MOST_TURN) * min((TURNED_WITHIN_CELLS - distance) * 2, 1.0)
    for end_x, end_y in ((x, y), (to_x, to_y)):
        ahead, across = (
            end_x * along_x + end_y * along_y,
            side * (end_y * along_x - end_x * along_y),
        )
        spare = math.sqrt(ahead * ahead + across * across - APART_CELLS**2)
        sine, cosine = across * APART_CELLS + ahead * spare, ahead * APART_CELLS - across * spare
        turn = min(turn, sine / cosine) if cosine > 0 else turn
    scale, turn = 1 / math.sqrt(1 + turn * turn), side * turn
    return (along_x - turn * along_y) * scale, (along_y + turn * along_x) * scale, distance


@kernel
def _list_walls(
    crowd: Discs, around: Neighbours, slot: int, cells: int, gap: float, margin: float
) -> None:
    plans, size, walls = crowd.plans, crowd.sizes[slot] + 0, around.walls[crowd.grounds[slot]]
    x, y, span = plans[slot, 1, 0], plans[slot, 1, 1], size - 1
    for line in range(int(y + 0.5) - cells, int(y + 0.5) + size + cells):
        for column in range(int(x + 0.5) - cells, int(x + 0.5) + size + cells):
            is_on_map = 0 <= column < around.width and 0 <= line < around.height
            if is_on_map and walls[line * around.width + column] < 2:
                continue
            # The footprint's top left must stay out of a box round this middle.
            middle_x, middle_y, half = column - span / 2, line - span / 2, WALL_CELLS + span / 2
            inside = max(
                abs(crowd.earlier[slot, 1, 0] - middle_x), abs(crowd.earlier[slot, 1, 1] - middle_y)
            )
            if inside < half - 2 * TOLERANCE_CELLS and not gap:
                continue
            last_x = last_y = 0.0
            for when in range(2):
                leading, was = crowd.leading[slot, when], crowd.earlier[slot, when]
                from_x, from_y = x - middle_x, y - middle_y
                to_x, to_y = (
                    plans[slot, 2 * when, 0] - middle_x,
                    plans[slot, 2 * when, 1] - middle_y,
                )
                body = on = was[0] - middle_x, was[1] - middle_y
                if leading == ON_ITS_LINE:
                    was, place = crowd.earlier[slot, 1], crowd.places[slot]
                    body = from_x, from_y = to_x, to_y = was[0] - middle_x, was[1] - middle_y
                    on = place[0] - middle_x, place[1] - middle_y
                elif leading == LED:
                    on = _further(((from_x + to_x) / 2, (from_y + to_y) / 2), body)
                normal_x, normal_y = _away_from_box(
                    half - 2 * TOLERANCE_CELLS, from_x, from_y, to_x, to_y
                )
                if leading != UNLED:
                    normal_x, normal_y = _past_box(
                        half, (from_x, from_y), (to_x, to_y), body, on, (normal_x, normal_y)
                    )
                if normal_x == last_x and normal_y == last_y:
                    continue
                last_x, last_y = normal_x, normal_y
                edge = half * (abs(normal_x) + abs(normal_y))
                room = (
                    min(normal_x * from_x + normal_y * from_y, normal_x * to_x + normal_y * to_y)
                    - edge
                )
                least = (
                    normal_x * middle_x
                    + normal_y * middle_y
                    + edge
                    + min(gap, room + TOLERANCE_CELLS)
                )
                there = normal_x * crowd.places[slot, 0] + normal_y * crowd.places[slot, 1]
                if (
                    room > -3 * TOLERANCE_CELLS
                    and (normal_x or normal_y)
                    and there < least + margin
                ):
                    _add(around, slot, WALL, normal_x, normal_y, least)


@inlined
def _further(plan: Pair, body: Pair) -> Pair:
    """Where a body that leads its plan is expected to go."""
    x, y = body[0] - plan[0], body[1] - plan[1]
    share = REACH_CELLS / max(math.hypot(x, y), REACH_CELLS / 4)
    return body[0] + share * x, body[1] + share * y


@kernel
def _past_box(half: float, start: Pair, end: Pair, was: Pair, on: Pair, usual: Pair) -> Pair:
    """Of the directions that part a plan from a box, the best for a body that goes `on`."""
    inner, best, most = half - 2 * TOLERANCE_CELLS, usual, -math.inf
    for normal in (
        usual,
        (math.copysign(1.0, was[0]), 0.0),
        (0.0, math.copysign(1.0, was[1])),
        _away_from_box(inner, start[0], start[1], was[0], was[1]),
        _away_from_box(inner, start[0], start[1], on[0], on[1]),
        _away_from_box(inner, end[0], end[1], on[0], on[1]),
        _tangent(half, start, end, was),
    ):
        planned = min(_room(half, normal, start), _room(half, normal, end))
        if (normal[0] or normal[1]) and planned > -2 * TOLERANCE_CELLS:
            room = _room(half, normal, was)
            room = min(room, _room(half, normal, on)) + 10 * min(room + 2 * TOLERANCE_CELLS, 0.0)
            if room > most:
                best, most = normal, room
    return best


@kernel
def _tangent(half: float, start: Pair, end: Pair, was: Pair) -> Pair:
    """The normal of the plan's line of sight past the box, on the side where the body is."""
    side = math.copysign(1.0, (start[0] + end[0]) * was[1] - (start[1] + end[1]) * was[0])
    for x, y in start, end:
        for corner_x, corner_y in (-half, -half), (-half, half), (half, -half), (half, half):
            scale = side / max(math.hypot(x - corner_x, y - corner_y), 1e-9)
            normal = (corner_y - y) * scale, (x - corner_x) * scale
            if min(_room(half, normal, start), _room(half, normal, end)) > -1e-9:
                return normal
    return 0.0, 0.0


@inlined
def _room(half: float, normal: Pair, place: Pair) -> float:
    return normal[0] * place[0] + normal[1] * place[1] - half * (abs(normal[0]) + abs(normal[1]))


@inlined
def _away_from_box(
    half: float, x: float, y: float, to_x: float, to_y: float
) -> tuple[float, float]:
    """The direction in which a short line is nearest to a box round the origin; 0 if within it."""
    least, found_x, found_y = math.inf, 0.0, 0.0
    dx, dy = to_x - x, to_y - y
    corner_x, corner_y = math.copysign(half, x + to_x), math.copysign(half, y + to_y)
    nearest = ((corner_x - x) * dx + (corner_y - y) * dy) / max(dx * dx + dy * dy, 1e-12)
    for share in (0.0, 1.0, min(max(nearest, 0.0), 1.0)):
        at_x, at_y = x + share * dx, y + share * dy
        out_x, out_y = at_x - min(max(at_x, -half), half), at_y - min(max(at_y, -half), half)
        if out_x * out_x + out_y * out_y < least:
            least, found_x, found_y = out_x * out_x + out_y * out_y, out_x, out_y
    scale = 1 / math.sqrt(least) if least > 0 else 0.0
    return found_x * scale, found_y * scale


@inlined
def _add(around: Neighbours, one: int, other: int, x: float, y: float, least: float) -> None:
    row, planes = min(around.listed[0], len(around.planes) - 1), around.planes
    planes[row, ONE], planes[row, OTHER], planes[row, LEAST] = one, other, least
    planes[row, NORMAL_X], planes[row, NORMAL_Y] = x, y
    around.listed[0] += 1


@inlined
def shortfall(planes: Floats, row: int, places: Floats) -> float:
    one, other = int(planes[row, ONE]), int(planes[row, OTHER])
    x, y = places[one, 0], places[one, 1]
    if other != WALL:
        x, y = x - places[other, 0], y - places[other, 1]
    return float(planes[row, LEAST] - planes[row, NORMAL_X] * x - planes[row, NORMAL_Y] * y)


@kernel
def project(crowd: Discs, around: Neighbours) -> float:
    """One pass over the half-planes, moving bodies onto each. Returns the worst shortfall met."""
    planes, places, worst = around.planes, crowd.places, 0.0
    for row in range(min(around.listed[0], len(planes))):
        short = shortfall(planes, row, places)
        if short > 0:
            one, other, worst = int(planes[row, ONE]), int(planes[row, OTHER]), max(worst, short)
            is_shared = other != WALL and crowd.is_free[other]
            for axis in range(2):
                push = planes[row, NORMAL_X + axis] * short / (1 + is_shared)
                places[one, axis] += push
                if is_shared:
                    places[other, axis] -= push
    return worst


@kernel
def worst_shortfall(crowd: Discs, around: Neighbours) -> float:
    worst = 0.0
    for row in range(around.listed[0]):
        worst = max(worst, shortfall(around.planes, row, crowd.places))
    return worst


@kernel
def fall_back(crowd: Discs, around: Neighbours, spare: Floats) -> None:
    """Move every body towards its plan by the least share that satisfies all the half-planes."""
    planes, places, kept = (
        around.planes,
        crowd.places,
        1.0 * (around.listed[0] <= len(around.planes)),
    )
    for slot in range(len(places)):
        spare[slot, 0], spare[slot, 1] = crowd.plans[slot, 1, 0], crowd.plans[slot, 1, 1]
    for row in range(min(around.listed[0], len(planes))):
        short, on_plan = shortfall(planes, row, places), shortfall(planes, row, spare)
        if short > TOLERANCE_CELLS:
            kept = min(kept, max(TOLERANCE_CELLS - on_plan, 0.0) / (short - on_plan))
    for slot in range(len(places)):
        for axis in range(2):
            places[slot, axis] = spare[slot, axis] + kept * (places[slot, axis] - spare[slot, axis])
