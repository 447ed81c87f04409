"""Signs as points, and sentences of them as script steps."""

import numpy as np

from tests.support.rig import circle

KINDS = {"pigeon": {"body": "pigeon", "speed": 3}, "dog": {"body": "dog", "speed": 5}}


def placed(shape, at, size=1.0):
    return (np.array(shape, float) * size + at).tolist()


def arrow(tail, tip, head="barbs"):
    """As strokes. The head is "barbs", "hook", "apart" or "three" (a stroke for each barb)."""
    tail, tip = complex(*tail), complex(*tip)
    left, right = (tip + (tail - tip) * 0.3 * np.exp(turn * 1j) for turn in (0.55, -0.55))
    strokes = {
        "barbs": [[tail, tip, left, tip, right]],
        "hook": [[tail, tip, left]],
        "apart": [[tail, tip], [left, tip, right]],
        "three": [[tail, tip], [tip, left], [tip, right]],
    }[head]
    return [[[float(point.real), float(point.imag)] for point in stroke] for stroke in strokes]


def x_on(at, size=1.5):
    return [placed([(-1, -1), (1, 1), (1, -1), (-1, 1)], at, size)]


def x_in_two(at, size=1.5):
    return [placed([(-1, -1), (1, 1)], at, size), placed([(1, -1), (-1, 1)], at, size)]


def check(at=(20, 25), size=1.5):
    return [placed([(-1, 0), (0, 1), (2, -2)], at, size)]


def wave(at, length=8, waves=2.5):
    along = np.linspace(0, 1, 40)
    return [placed(np.column_stack([along, np.sin(along * waves * 2 * np.pi) / 8]), at, length)]


def letter_e(at=(30, 25)):
    return [placed([(1, -1), (-1, -1), (-1, 1), (1, 1)], at, 2), placed([(-1, 0), (0.5, 0)], at, 2)]


def sign(strokes, **more):
    return {"mode": "behaviour", "strokes": strokes, **more}


def tap(at, **more):
    return sign([[list(at)]], **more)


def drop(animation, at):
    return tap(at, animation=animation)


def one_by_one(strokes, **more):
    return [sign([stroke], **more) for stroke in strokes]


def timed(steps, first=0.0, every=0.25):
    return [{"t": first + number * every, **step} for number, step in enumerate(steps)]


def forage(pigeon, food):
    middle = np.add(pigeon, food) / 2
    return [
        *(tap(pigeon), tap(pigeon), tap(food)),
        *(sign(arrow(pigeon, food)), drop("walk", middle.tolist()), drop("eat", food)),
        *(tap(food), sign(x_on(food)), sign(check()), sign(letter_e())),
    ]


def chase_and_flee(dog, pigeon):
    way, middle = np.subtract(pigeon, dog), np.add(dog, pigeon) / 2
    return [
        sign([circle(*middle, np.hypot(*way) * 0.75)]),
        *(tap(dog), tap(dog), tap(pigeon), sign(arrow(dog, pigeon)), drop("run", middle.tolist())),
        *(tap(pigeon), tap(pigeon), tap(dog), sign(arrow(pigeon, (pigeon + way).tolist()))),
        *(drop("fly", (pigeon + way / 2).tolist()), sign(check()), sign(letter_e())),
    ]
