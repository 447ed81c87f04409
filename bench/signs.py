"""The recogniser of signs on real strokes, by writers whom its rules were not fitted to."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from sketchpath.bench.report import Figure, find_data, report
from sketchpath.protocol.arrays import Floats
from sketchpath.services.behaviour.authoring.signs import recognise
from sketchpath.services.formation.recogniser import Recogniser
from sketchpath.services.formation.templates import rotated

FILES = "strokes/unistroke.jsonl", "strokes/mmg.jsonl"
FITTED_TO = {"s02", "s03", "s04", "10", "12", "28", "41", "61"}
SHAPES = {"x": "x", "X": "x", "check": "check", "circle": "circle", "arrow": "arrow"}
SHAPES |= {"arrowhead": "arrow"}
POINTING = {"arrow": (0.8, -0.6), "arrowhead": (1.0, 0.0)}  # as the writers were shown them
MOST_STRETCH, MOST_DEGREES, TARGET = 2.0, 20.0, 0.97
BASELINE_TURNS = 12
CURVE_KNOTS, CURVES_EACH, CURVE_PIXELS = (3, 4, 5, 6, 8), 100, 200


@dataclass(frozen=True)
class Sample:
    shape: str
    writer: str
    strokes: list[Floats]
    way: Floats | None  # of an arrow, from its tail to its tip

    def distorted(self, chance: np.random.Generator) -> "Sample":
        """Stretched along any axis, turned to any angle, and put back on whole pixels."""
        before, after = chance.uniform(0, 2 * np.pi, 2)
        stretch = chance.uniform(1, MOST_STRETCH), 1
        matrix = rotated(rotated(np.eye(2), before) * stretch, after)
        strokes = [np.rint(stroke @ matrix) for stroke in self.strokes]
        return Sample(
            self.shape, self.writer, strokes, self.way if self.way is None else self.way @ matrix
        )


def read_samples(path: Path) -> Iterator[Sample]:
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        if shape := SHAPES.get(row["label"]):
            strokes = [np.array(each, np.float64)[:, :2] for each in row["strokes"] if each]
            way = _way(strokes, POINTING[row["label"]]) if shape == "arrow" else None
            yield Sample(shape, str(row["writer"]), strokes, way)


def _way(strokes: list[Floats], pointing: tuple[float, float]) -> Floats:
    """From the back of the shaft, which is the flattest long stroke, to the foremost point."""
    width = max(np.ptp(stroke[:, 0]) for stroke in strokes)
    long = (stroke for stroke in strokes if np.ptp(stroke[:, 0]) > width / 3)
    shaft, points = min(long, key=lambda stroke: np.ptp(stroke[:, 1])), np.concatenate(strokes)
    return np.asarray(points[(points @ pointing).argmax()] - shaft[(shaft @ pointing).argmin()])


def unseen(samples: list[Sample], distorts_all: bool = False) -> list[Sample]:
    """The other writers' signs, with the arrows distorted."""
    chance = np.random.default_rng(0)
    theirs = (each for each in samples if each.writer not in FITTED_TO)
    return [s.distorted(chance) if distorts_all or s.shape == "arrow" else s for s in theirs]


def is_right(sample: Sample) -> bool:
    sign = recognise(sample.strokes)
    if sign is None or sign.shape != sample.shape or sample.way is None:
        return sign is not None and sign.shape == sample.shape
    turn = complex(*(sign.pixels[-1] - sign.pixels[0])) / complex(*sample.way)
    return bool(abs(np.angle(turn, deg=True)) <= MOST_DEGREES)


def curves_taken_for_signs() -> float:
    """The share of splines through random points. Loops apart: any loop is meant to encircle."""
    chance, shapes = np.random.default_rng(1), []
    for knots in CURVE_KNOTS * CURVES_EACH:
        spline = CubicSpline(range(knots), chance.uniform(0, CURVE_PIXELS, (knots, 2)))
        sign = recognise([np.rint(spline(np.linspace(0, knots - 1, 80)))])
        shapes.append(sign is not None and sign.shape != "circle")
    return float(np.mean(shapes))


def _baseline(samples: list[Sample]) -> Callable[[Sample], bool]:
    """As in the paper: templates, and for the arrow a set of them in different directions."""
    known = {(each.shape, each.writer): each for each in samples if each.writer in FITTED_TO}
    turns = np.linspace(0, 2 * np.pi, BASELINE_TURNS, endpoint=False)
    rows = [(s, turn) for s in known.values() for turn in (turns if s.way is not None else [0.0])]
    recogniser = Recogniser([[rotated(each, turn) for each in s.strokes] for s, turn in rows])

    def is_matched(sample: Sample) -> bool:
        template, turn = rows[recogniser.match(sample.strokes).index]
        if template.way is None or sample.way is None:
            return template.shape == sample.shape
        off = complex(*rotated(template.way, turn)) / complex(*sample.way)
        return bool(abs(np.angle(off, deg=True)) <= MOST_DEGREES)

    return is_matched


def _figures(samples: list[Sample]) -> Iterator[Figure]:
    asked, baseline = unseen(samples), _baseline(samples)
    groups = {"all signs, arrows turned and stretched": asked}
    groups |= {f"  {s}": [each for each in asked if each.shape == s] for s in SHAPES.values()}
    groups |= {"all signs turned and stretched": unseen(samples, distorts_all=True)}
    for what, group in groups.items():
        ours, theirs = (float(np.mean([*map(judge, group)])) for judge in (is_right, baseline))
        shares = f"{ours:.1%}", f"{theirs:.1%} (templates)", f"{TARGET:.0%}"
        yield Figure(f"{what} ({len(group)})", *shares, ours >= TARGET)
    taken = f"{curves_taken_for_signs():.0%}"
    yield Figure("random curves read as a sign other than a circle", taken, "templates refuse none")
    times = []
    for judge in (is_right, baseline):
        began = time.process_time()
        sum(map(judge, asked))
        times.append(f"{(time.process_time() - began) / len(asked) * 1e3:.1f} ms")
    yield Figure("CPU time for a sign", times[0], times[1])


def main() -> None:
    samples = [each for name in FILES if (path := find_data(name)) for each in read_samples(path)]
    report("Signs", _figures(samples) if samples else [])


if __name__ == "__main__":
    main()
