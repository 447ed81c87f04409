"""mapf-visualizer's text: a line per step, `0:(18,26),(29,21),`."""

import re
from collections.abc import Iterator

from sketchpath.protocol.arrays import Ints

POINT = re.compile(r"\((\d+),(\d+)\),")


def format_steps(points: Ints) -> Iterator[str]:
    line = "{}:" + "({},{})," * points.shape[1] + "\n"
    for step, placing in enumerate(points):
        yield line.format(step, *placing.ravel().tolist())


def parse_steps(text: str) -> list[list[tuple[int, int]]]:
    """Lines that are not steps, such as the headers that other solvers write, are passed over."""
    lines = [line for line in text.splitlines() if line.partition(":")[0].isdigit()]
    return [[(int(x), int(y)) for x, y in POINT.findall(line)] for line in lines]
