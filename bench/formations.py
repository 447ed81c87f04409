"""Recognition, places and assignment. Times are CPU time on one core."""

import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from sketchpath.bench.report import Figure, find_data, report
from sketchpath.protocol.arrays import Floats
from sketchpath.services.formation.assignment import assign
from sketchpath.services.formation.figure import figure_of
from sketchpath.services.formation.places import lay_out
from sketchpath.services.formation.recogniser import Recogniser, standardised
from sketchpath.services.formation.room import Room
from sketchpath.services.formation.templates import arrays, shipped

OPEN = Room(np.ones((512, 512), np.bool_))
STAR = [20 * s + 256 for t in shipped() if t.name == "star" for s in arrays(t.strokes)]
CIRCLE = [20 * s + 256 for t in shipped() if t.name == "circle" for s in arrays(t.strokes)]


def accuracy(
    path: Path, own: bool, each: int, draws: int, asked: int
) -> tuple[float, float, float]:
    """The share read rightly, the same for plain nearest points, and the seconds a drawing.

    For each writer, `draws` times: `each` random templates a class, and `asked` other drawings.
    """
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    strokes = [[np.array(s, np.float64)[:, :2] for s in row["strokes"] if s] for row in rows]
    labels, writers = (np.array([row[key] for row in rows]) for key in ("label", "writer"))
    chance, right, plain, seconds = np.random.default_rng(0), [], [], 0.0
    for writer in np.repeat(np.unique(writers), draws):
        pools = (((writers == writer) == own) & (labels == label) for label in np.unique(labels))
        known = np.concatenate([chance.choice(np.flatnonzero(p), each, False) for p in pools])
        tried = chance.permutation(np.setdiff1d(np.flatnonzero(writers == writer), known))[:asked]
        began, recogniser = time.process_time(), Recogniser([strokes[i] for i in known])
        matches = [recogniser.match(strokes[i]) for i in tried]
        seconds += time.process_time() - began
        right += [
            match.is_good and labels[known[match.index]] == labels[i]
            for match, i in zip(matches, tried, strict=True)
        ]
        clouds = np.concatenate([standardised(strokes[i])[0][::2] for i in known])
        plain += [labels[known[_nearest(strokes[i], clouds)]] == labels[i] for i in tried]
    return float(np.mean(right)), float(np.mean(plain)), seconds / len(right)


def _nearest(strokes: list[Floats], clouds: Floats) -> int:
    points = standardised(strokes)[0][::2]
    gaps = cdist(clouds, points, "sqeuclidean").reshape(-1, len(points), len(points))
    return int((gaps.min(axis=1) + gaps.min(axis=2)).sum(axis=1).argmin())


def _seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return float(np.median(times))


def _recognition() -> Iterator[Figure]:
    for name in ("unistroke", "mmg"):
        if (path := find_data(f"strokes/{name}.jsonl")) is None:
            continue
        for own, each, target in ((True, 3, 0.994), (False, 4, 0.98)):
            share, plain, seconds = accuracy(path, own, each, draws=4, asked=120)
            what = f"{name}, {each} templates from {'the writer' if own else 'other writers'}"
            baseline = f"{plain:.2%} (nearest points alone)"
            yield Figure(what, f"{share:.2%}", baseline, f"{target:.1%}", share >= target)
        measured = f"{seconds * 1e3:.2f} ms"
        yield Figure(f"{name}, a drawing with 64 templates", measured, "", "2 ms", seconds <= 2e-3)


def _star(count: int) -> Floats:
    return lay_out(figure_of(STAR), count, OPEN).cells.astype(np.float64)


def _places() -> Iterator[Figure]:
    for count, target in ((1000, 0.05), (10_000, 0.5)):
        seconds = _seconds(partial(_star, count))
        times = f"{seconds * 1e3:.0f} ms", "", f"{target * 1e3:.0f} ms"
        yield Figure(f"{count:,} places in a star", *times, seconds <= target)


def _assignment() -> Iterator[Figure]:
    disc = lay_out(figure_of(CIRCLE), 2000, OPEN).cells.astype(np.float64)
    for name, places in (("star", _star(1000)), ("star", _star(2000)), ("disc", disc)):
        rows = np.arange(count := len(places))
        block = np.column_stack(np.divmod(rows, int(count**0.5))).astype(np.float64)
        costs = cdist(block - block.mean(axis=0), places - places.mean(axis=0), "sqeuclidean")
        began, best = time.process_time(), costs[linear_sum_assignment(costs)].sum()
        baseline = f"{time.process_time() - began:.2f} s (scipy, exact)"
        began, excess = time.process_time(), costs[rows, assign(block, places)].sum() / best - 1
        measured = f"{time.process_time() - began:.2f} s, {excess:.2%} over the optimum"
        limit = 0.05 if count > 1000 else 1e-9
        what = f"a block of {count:,} to a {name}"
        yield Figure(what, measured, baseline, f"{limit:.0%} over", bool(excess <= limit))


def main() -> None:
    report("Formations", [*_recognition(), *_places(), *_assignment()])


if __name__ == "__main__":
    main()
