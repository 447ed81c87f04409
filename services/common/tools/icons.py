"""The buttons' icons, as lines on a grid of 24 by 24."""

import math

Line = list[tuple[float, float]]


def arc(x: float, y: float, radius: float, start: float = 0, end: float = 360) -> Line:
    """Degrees run clockwise from the right."""
    angles = (math.radians(start + (end - start) * step / 24) for step in range(25))
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


def line(*numbers: float) -> Line:
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def mirrored(lines: list[Line]) -> list[Line]:
    return [[(24 - x, y) for x, y in points] for points in lines]


PERSON = [arc(9, 7, 3.4), arc(9, 21, 7, 180, 360)]
ROCK = line(3, 20, 4, 12, 10, 5, 17, 7, 21, 14, 20, 20, 3, 20)
BACK = [[(4, 9), *arc(14.5, 14.5, 5.5, -90, 90), (8, 20)], line(9, 4, 4, 9, 9, 14)]
TURN = [arc(12, 12, 8, -150, 150), line(4, 3, 4.6, 8.4, 10, 8)]
LENS = [arc(10, 10, 7), line(15.5, 15.5, 21, 21), line(7, 10, 13, 10)]
SQUARE = line(4, 4, 20, 4, 20, 20, 4, 20, 4, 4)
EARLIER = [line(12, 6, 6, 12, 12, 18), line(19, 6, 13, 12, 19, 18)]
CROSS = [line(5, 5, 19, 19), line(19, 5, 5, 19)]

ICONS: dict[str, list[Line]] = {
    "path": [
        [(3, 20), *arc(10, 16.5, 3.5, 90, -90), *arc(9, 9.5, 3.5, 90, 270), (21, 6)],
        line(17, 2, 21, 6, 17, 10),
    ],
    "fence": [*(line(x, 4, x, 21) for x in (5, 12, 19)), line(2, 9, 22, 9), line(2, 16, 22, 16)],
    "area": [*(arc(12, 12, 9.5, at, at + 32) for at in range(0, 360, 60)), arc(12, 12, 2.5)],
    "formation": [arc(x, y, 1.6) for x, y in ((12, 5), (8, 12), (16, 12), (4, 19), (20, 19))],
    "behaviour": [
        arc(12, 9, 7, 125, 415),
        line(8, 15, 9, 18, 15, 18, 16, 15),
        line(10, 22, 14, 22),
    ],
    "waypoints": [
        *(arc(x, y, 2.4) for x, y in ((4, 19), (11, 5), (20, 16))),
        line(5.5, 16, 9.5, 8),
        line(13, 7.5, 18, 13.5),
    ],
    "follow": [
        arc(12, 4, 2.4),
        line(5, 13, 12, 8.5, 19, 13),
        line(7, 22, 12, 15, 12, 9, 12, 15, 17, 22),
    ],
    "build": [line(5, 21, 5, 4), line(19, 21, 19, 4), line(2, 8, 22, 8)],
    "beam": [line(2, 8, 22, 8), line(2, 11, 22, 11), line(6, 20, 18, 20)],
    "branch": [line(4, 22, 4, 2), line(4, 14, 21, 8), line(13, 11, 16, 3)],
    "pole": [line(12, 2, 12, 21), line(7, 21, 17, 21)],
    "door": [line(6, 22, 6, 3, 18, 3, 18, 22)],
    "food": [[*arc(12, 17, 9, 180, 360), (3, 17)], line(10, 11, 9, 14), line(15, 11, 14, 14)],
    "unplace": [line(3, 15, 14, 4, 21, 11, 12, 20, 8, 20, 3, 15), line(8, 10, 15, 17)],
    "hold": [arc(12, 12, 2), arc(12, 12, 9)],
    "draw": [line(3, 21, 5, 15, 17, 3, 21, 7, 9, 19, 3, 21)],
    "next": [*PERSON, line(18, 6, 22, 10, 18, 14)],
    "leave": [line(10, 3, 3, 3, 3, 21, 10, 21), line(9, 12, 22, 12), line(17, 7, 22, 12, 17, 17)],
    "line": [arc(x, 24 - x, 1.8) for x in (5, 12, 19)],
    "shape": [line(4, 20, 3, 8, 11, 11, 15, 3, 21, 13, 17, 21, 4, 20)],
    "template": [line(12, 2, 18, 21, 2, 9, 22, 9, 6, 21, 12, 2)],
    "close": [arc(12, 12, 9, 45, 315), line(19, 11, 19, 13)],
    "learn": [SQUARE, line(12, 8, 12, 16), line(8, 12, 16, 12)],
    "child": [line(5, 3, 5, 17, 12, 17), arc(17, 17, 4)],
    "add": [arc(8, 15, 5.5), arc(14, 15, 5.5, -85, 85), line(19, 2, 19, 8), line(16, 5, 22, 5)],
    "spawn": [*PERSON, line(19, 6, 19, 14), line(15, 10, 23, 10)],
    "remove": [*PERSON, line(16, 10, 23, 10)],
    "block": [ROCK, line(10, 5, 11, 12, 20, 20), line(11, 12, 4, 12)],
    "unblock": [ROCK, line(9, 11, 15, 17), line(15, 11, 9, 17)],
    "undo": BACK,
    "redo": mirrored(BACK),
    "stop": [
        line(8, 3, 16, 3, 21, 8, 21, 16, 16, 21, 8, 21, 3, 16, 3, 8, 8, 3),
        line(8, 12, 16, 12),
    ],
    "pause": [line(7, 5, 8, 5, 8, 19, 7, 19, 7, 5), line(16, 5, 17, 5, 17, 19, 16, 19, 16, 5)],
    "step": [line(5, 5, 15, 12, 5, 19, 5, 5), line(19, 5, 19, 19)],
    "restart": [line(19, 5, 9, 12, 19, 19, 19, 5), line(5, 5, 5, 19)],
    "staging": [line(3, 7, 21, 7), line(3, 17, 21, 17), arc(8, 7, 2), arc(16, 17, 2)],
    "groups": [line(10, 4, 8, 20), line(16, 4, 14, 20), line(5, 9, 20, 9), line(4, 15, 19, 15)],
    "view": [arc(12, 17, 11.5, 206, 334), arc(12, 7, 11.5, 26, 154), arc(12, 12, 2)],
    "save": [line(12, 3, 12, 15), line(7, 10, 12, 15, 17, 10), line(4, 16, 4, 20, 20, 20, 20, 16)],
    "export": [line(12, 15, 12, 3), line(7, 8, 12, 3, 17, 8), line(4, 14, 4, 20, 20, 20, 20, 14)],
    "scatter": [arc(12, 12, 10), *(arc(x, y, 0.9) for x, y in ((8, 9), (15, 9), (12, 16)))],
    "debug": [line(2, 12, 7, 12, 10, 4, 14, 20, 17, 12, 22, 12)],
    "help": [[*arc(12, 8, 5, 180, 420), (12, 14), (12, 15.5)], arc(12, 20.5, 0.4)],
    "together": [
        arc(6, 12, 2),
        arc(12, 12, 2),
        arc(18, 12, 2),
        line(3, 6, 21, 6),
        line(3, 18, 21, 18),
    ],
    "spread": [
        part for y in (5, 12, 19) for part in (line(3, y, 20, y), line(18, y - 2, 21, y, 18, y + 2))
    ],
    "patrol": [
        [*arc(8, 12, 6, 90, 270), (15, 6)],
        line(12, 3, 15, 6, 12, 9),
        [*arc(16, 12, 6, -60, 90), (8, 18)],
    ],
    "store": [line(6, 3, 18, 3, 18, 21, 12, 16, 6, 21, 6, 3)],
    "all": [arc(x, y, 2.5) for x in (7, 17) for y in (7, 17)],
    "closer": [*LENS, line(10, 7, 10, 13)],
    "farther": LENS,
    "left": TURN,
    "right": mirrored(TURN),
    "higher": [line(5, 12, 12, 5, 19, 12), line(12, 5, 12, 20)],
    "lower": [line(5, 13, 12, 20, 19, 13), line(12, 5, 12, 20)],
    "find": [
        arc(12, 12, 7),
        line(12, 2, 12, 8),
        line(12, 16, 12, 22),
        line(2, 12, 8, 12),
        line(16, 12, 22, 12),
    ],
    "finger": [
        [(9, 14), *arc(11, 5, 2, 180, 360), (13, 11), (19, 13), (18, 22), (10, 22), (4, 15)],
        line(4, 15, 6, 13, 9, 16),
    ],
    "more": [arc(x, 12, 1.2) for x in (5, 12, 19)],
    "cancel": CROSS,
    "destroy": [arc(12, 12, 9.5), line(8, 8, 16, 16), line(16, 8, 8, 16)],
    "points_auto": [
        *(arc(x, y, 2) for x, y in ((5, 18), (12, 5), (19, 16))),
        line(6, 16, 11, 7),
        line(13, 7, 18, 14),
    ],
    "points_clear": CROSS,
    "heights": [line(2, 20, 12, 4, 22, 20, 2, 20), line(9, 10, 15, 10), line(6, 15, 18, 15)],
    "occupied": [SQUARE, arc(12, 12, 2)],
    "stages": [line(3, 11, 8, 4, 13, 11, 21, 4), line(3, 19, 21, 15)],
    "reserved": [arc(12, 12, 9), line(12, 7, 12, 12, 16, 14)],
    "earlier": EARLIER,
    "later": mirrored(EARLIER),
}
