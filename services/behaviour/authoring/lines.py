"""Measures of a drawn line. Points are complex numbers, so that a division changes the frame."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sketchpath.protocol.arrays import Floats
from sketchpath.services.common.strokes.continuity import resample

Line = NDArray[np.complex128]

POINTS = 128
MOST_STRETCH = 3.0  # undoing more would make a shape of a straight line's wobble
SWEEP_POINTS, MOST_DETOUR = 10, 1.12  # so few points pass over the shake of a hand
TINY = 1e-9


def as_line(points: Floats) -> Line:
    return np.asarray(points[:, 0] + 1j * points[:, 1])


def as_points(line: Line) -> Floats:
    return np.column_stack([line.real, line.imag])


def evened(line: Line) -> Line:
    return as_line(resample(as_points(line), POINTS))


def length(line: Line) -> float:
    return float(np.abs(np.diff(line)).sum())


def extent(line: Line) -> float:
    return float(np.hypot(np.ptp(line.real), np.ptp(line.imag)))


def framed(line: Line, origin: complex, unit: complex) -> Line:
    """As it lies when `origin` is put at 0, and `unit` at 1."""
    return np.asarray((line - origin) / (unit - origin or TINY))


def bow(line: Line) -> float:
    """How far it strays from its chord, as a share of the chord."""
    return float(_off_chord(line, line[0], line[-1]).max()) / max(abs(line[-1] - line[0]), TINY)


def is_leg(line: Line, most_bow: float) -> bool:
    """Whether it goes from end to end in one sweep, without waves or doubling back."""
    sweep = length(line[np.linspace(0, len(line) - 1, SWEEP_POINTS).round().astype(np.int64)])
    bowed = bow(line)
    arc = (1 + 8 / 3 * bowed**2) * abs(line[-1] - line[0])  # of a circle that is bowed as much
    return bowed <= most_bow and bool(sweep <= MOST_DETOUR * arc)


def rounded(line: Line) -> Line:
    """Point for point, stretched to be as wide as it is long: its proportions no longer show."""
    centred = as_points(line - line.mean())
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return as_line(centred @ axes / np.sqrt(variances.clip(variances[-1] / MOST_STRETCH**2 + TINY)))


def corners(line: Line, legs: int) -> list[int]:
    """The ends and corners of the longest line of so many straight legs through its points."""
    gaps = np.abs(line[:, None] - line)
    gaps[np.tril_indices(len(line))] = -np.inf
    longest, choices = gaps[0], []
    for _ in range(legs - 1):
        sums = longest[:, None] + gaps
        longest = sums.max(axis=0)
        choices.append(sums.argmax(axis=0))
    found = [len(line) - 1]
    for choice in reversed(choices):
        found.append(int(choice[found[-1]]))
    return [0, *reversed(found)]


def are_legs(line: Line, marks: list[int], most_bow: float) -> bool:
    return all(is_leg(line[first : last + 1], most_bow) for first, last in pairwise(marks))


def trunk(line: Line) -> Line:
    """What lies between its two farthest points: a straight stroke without the pen's flicks."""
    gaps = np.abs(line[:, None] - line)
    first, last = sorted(np.unravel_index(gaps.argmax(), gaps.shape))
    return line[first : last + 1]


def crossing(one: Line, other: Line) -> tuple[int, int] | None:
    """The point of each at which they meet."""
    gaps = np.abs(one[:, None] - other)
    ours, theirs = np.unravel_index(gaps.argmin(), gaps.shape)
    step = max(np.abs(np.diff(one)).max(initial=0), np.abs(np.diff(other)).max(initial=0))
    return (int(ours), int(theirs)) if gaps.min() <= step else None


def degrees_between(one: complex, other: complex) -> float:
    return float(abs(np.angle(other * one.conjugate(), deg=True)))


def turns_degrees(line: Line, reach: int) -> Floats:
    """How sharply it turns at each point, judged by the points so many before and after."""
    padded = np.pad(line, reach, mode="edge")
    came, goes = line - padded[: len(line)], padded[2 * reach :] - line
    return np.asarray(np.abs(np.angle(goes * came.conj(), deg=True)) * (came * goes != 0))


def off_triangle(line: Line, one: complex, other: complex, third: complex) -> float:
    """How far it strays from the sides of this triangle."""
    sides = pairwise([one, other, third, one])
    return float(np.min([_off_chord(line, *side) for side in sides], axis=0).max())


def _off_chord(line: Line, start: complex, end: complex) -> Floats:
    own = framed(line, start, end)
    return np.asarray(np.abs(own - own.real.clip(0, 1)) * max(abs(end - start), TINY))
