"""Point-cloud recognition after $P and $P+: stroke order, direction and count do not matter.

A point carries the slant of the ink and how sharply it bends, beside its position. All templates
are compared in one matrix product. The few nearest are compared again after the drawing has been
bent a little towards each, which forgives a writer's slant and proportions but no real turn.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sketchpath.protocol.arrays import Floats, Longs, Singles
from sketchpath.services.common.strokes.continuity import arc_lengths, resample

POINTS = 40
SLANT_WEIGHT, BEND_WEIGHT = 0.35, 0.5  # against positions, whose mean square is 1
SQUARING = 0.5  # 0 keeps a drawing's proportions, and 1 makes every drawing as wide as high
FINALISTS, BENDINGS = 8, 2
STIFFNESS, BENDING_COST = 0.08, 0.1
INK_COST = 0.12  # for each factor of e between the two lengths: a scribble is near to everything
HALF_SCORE_DISTANCE = 0.5
LEAST_SCORE = 0.62  # random scribbles stay below it
MOST_TURN_DEGREES = 45

Strokes = Sequence[Floats]
Complexes = NDArray[np.complex128]


@dataclass(frozen=True)
class Match:
    index: int  # of the nearest template
    score: float  # 1 for the same drawing

    @property
    def is_good(self) -> bool:
        return self.score >= LEAST_SCORE


@dataclass(frozen=True)
class Cloud:
    features: Singles  # rows of x, y, the slant's doubled angle as a vector, and the bend
    ink: float  # the logarithm of its length over its size


class Recogniser:
    def __init__(self, templates: Sequence[Strokes]) -> None:
        clouds = [cloud_of(strokes) for strokes in templates]
        self._features = np.stack([cloud.features for cloud in clouds])
        # Templates run along the last axis, where numpy takes minima fastest.
        self._columns = _as_columns(self._features).transpose(1, 2, 0).copy()
        self._inks = np.array([cloud.ink for cloud in clouds])

    def match(self, strokes: Strokes) -> Match:
        cloud = cloud_of(strokes)
        ink_costs = INK_COST * np.abs(self._inks - cloud.ink)
        rough = _distances(_as_rows(cloud.features) @ self._columns) + ink_costs
        finalists = np.argsort(rough, kind="stable")[:FINALISTS]
        fine = _bent_distances(cloud.features, self._features[finalists]) + ink_costs[finalists]
        score = 0.5 ** ((float(fine.min()) / HALF_SCORE_DISTANCE) ** 2)
        return Match(int(finalists[fine.argmin()]), score)


def cloud_of(strokes: Strokes) -> Cloud:
    lines = _sampled(strokes)
    points = np.concatenate(lines)
    middle, spread = points.mean(axis=0), points.std(axis=0)
    size = max(float(np.hypot(*spread)), 1e-9)
    stretch = np.maximum(spread / size, 0.3) ** -SQUARING
    stretch /= max(float(np.hypot(*(spread * stretch))), 1e-9)
    lines = [(line - middle) * stretch for line in lines]
    length = sum(np.hypot(*(line[1:] - line[:-1]).T).sum() for line in lines)
    features = np.concatenate([_features(line) for line in lines]).astype(np.float32)
    return Cloud(features, math.log(max(length, 1.0)))


def fit_turn(drawn: Strokes, template: Strokes) -> float:
    """The angle in radians, within 45 degrees, that lays the template best on the drawing."""
    target, source = (_as_complex(standardised(strokes)[0]) for strokes in (drawn, template))
    degrees = np.arange(-MOST_TURN_DEGREES, MOST_TURN_DEGREES + 1, 5)
    degrees = _best_turn(source, target, degrees) + np.arange(-3, 4)
    degrees = degrees.clip(-MOST_TURN_DEGREES, MOST_TURN_DEGREES)
    return math.radians(_best_turn(source, target, degrees))


def _best_turn(source: Complexes, target: Complexes, degrees: Longs) -> int:
    gaps = np.abs(np.exp(1j * np.radians(degrees))[:, None, None] * source[:, None] - target)
    costs = gaps.min(axis=1).mean(axis=1) + gaps.min(axis=2).mean(axis=1)
    # Of turns that fit alike, as all do for a circle, the least is meant.
    return int(degrees[(costs * (1 + 0.004 * np.abs(degrees))).argmin()])


def standardised(strokes: Strokes) -> tuple[Floats, Floats, float]:
    """Even points on the ink, centred and of size 1; and the centre and size that they had."""
    points = np.concatenate(_sampled(strokes, 2 * POINTS))
    middle, size = points.mean(axis=0), max(float(np.hypot(*points.std(axis=0))), 1e-9)
    return (points - middle) / size, middle, size


def _as_complex(points: Floats) -> Complexes:
    return np.asarray(points[:, 0] + 1j * points[:, 1])


def _sampled(strokes: Strokes, count: int = POINTS) -> list[Floats]:
    """Exactly `count` points, shared out by length. Even a dot gets two."""
    lengths = np.array([arc_lengths(stroke)[-1] for stroke in strokes]) + 1e-9
    kept = np.argsort(-lengths, kind="stable")[: count // 2]
    marks = np.rint(np.cumsum(lengths[kept]) / lengths[kept].sum() * (count - 2 * len(kept)))
    counts = np.diff(marks, prepend=0).astype(np.int64) + 2
    return [resample(strokes[index], share) for index, share in zip(kept, counts, strict=True)]


def _features(line: Floats) -> Floats:
    steps = np.diff(_as_complex(line))
    headings = steps / (np.abs(steps) + 0.02)  # a dot has no slant
    before, after = np.concatenate([headings[:1], headings]), np.append(headings, headings[-1])
    slant = SLANT_WEIGHT * (before**2 + after**2) / 2
    return np.column_stack([line, slant.real, slant.imag, BEND_WEIGHT * np.abs(after - before) / 2])


def _as_rows(features: Singles) -> Singles:
    """The product of such a row and such a column is the squared distance of their points."""
    squares = (features * features).sum(axis=-1, keepdims=True)
    return np.concatenate([-2 * features, squares, np.ones_like(squares)], axis=-1)


def _as_columns(features: Singles) -> Singles:
    squares = (features * features).sum(axis=-1, keepdims=True)
    return np.concatenate([features, np.ones_like(squares), squares], axis=-1)


def _distances(squared_gaps: Singles) -> Singles:
    """From gaps by [point, point, template]. Each point counts its nearest in the other cloud."""
    both = (squared_gaps.min(axis=0) + squared_gaps.min(axis=1)).sum(axis=0)
    return np.asarray(np.sqrt(np.maximum(both, 0) / (2 * POINTS)))


def _bent_distances(drawn: Singles, templates: Singles) -> Singles:
    """After a stiff quadratic warp of the drawing towards each template."""
    x, y = drawn[:, 0], drawn[:, 1]
    basis = np.column_stack([np.ones_like(x), x, y, x * x / 2, x * y, y * y / 2])
    stiffness = 2 * POINTS * STIFFNESS * np.eye(basis.shape[1], dtype=np.float32) + basis.T @ basis
    bent, rows = np.repeat(drawn[None], len(templates), axis=0), np.arange(len(templates))[:, None]
    columns, goals = _as_columns(templates).swapaxes(1, 2).copy(), templates[..., :2].copy()
    for _ in range(BENDINGS):
        gaps = _as_rows(bent) @ columns
        theirs, ours = gaps.argmin(axis=2), gaps.argmin(axis=1)
        terms = basis.take(ours, axis=0)
        pulls = basis.T @ (goals[rows, theirs] - drawn[:, :2])
        pulls += terms.swapaxes(1, 2) @ (goals - terms[..., 1:3])
        warp = np.linalg.solve(terms.swapaxes(1, 2) @ terms + stiffness, pulls)
        bent[..., :2] = drawn[:, :2] + basis @ warp
    gaps = np.ascontiguousarray((_as_rows(bent) @ columns).transpose(1, 2, 0))
    return np.asarray(_distances(gaps) + BENDING_COST * np.sqrt((warp**2).sum(axis=(1, 2))))
