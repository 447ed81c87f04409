"""Solutions as MAPF solvers write them: a line for each step, or a line for each agent."""

import re
from pathlib import Path

import numpy as np

from sketchpath.protocol.arrays import Ints
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import read_text
from sketchpath.protocol.limits import MAX_AGENTS

LINE = re.compile(r"(agent\s*)?([0-9]{1,9})\s*:(.*)", re.IGNORECASE)
HEADING = r"(?:[,;]?\s*[XYxy]_[A-Za-z]{4,5}\s*|[,;]\s*)?"  # as in X_PLUS: it only turns the picture
POINT = re.compile(
    rf"\s*\(\s*(-?[0-9]{{1,9}})\s*[,;]\s*(-?[0-9]{{1,9}})\s*{HEADING}\)\s*(?:[,;]|->)?"
)
MOST_POINTS = 2**27


def read_solution(path: Path) -> Ints:
    """(x, y) by step and agent. Lines above the first numbered one are the solver's own header.

    `0:(18,26),(29,21),` is a step in (x, y). `Agent 0: (26,18)->(26,19)->` is a path in
    (row, column), and the agent stays at its end.
    """
    rows: list[Ints] = []
    by_agent, first = False, 0
    for number, line in enumerate(read_text(path).split("\n"), 1):
        match, where = LINE.fullmatch(line := line.strip()), f"{path}: line {number}"
        if not line or line.startswith("#") or not (match or rows):
            continue
        if not match or (rows and bool(match[1]) != by_agent):
            raise BadInput(f"{where}: expected a line like those above, found {line[:40]!r}")
        if not rows:
            by_agent, first = bool(match[1]), int(bool(match[1]) and int(match[2]) == 1)
        if int(match[2]) != first + len(rows):
            raise BadInput(f"{where}: expected the number {first + len(rows)}, found {match[2]}")
        rows.append(_points(match[3], where))
        if (len(rows) if by_agent else len(rows[0])) > MAX_AGENTS:
            raise BadInput(f"{where}: over the limit of {MAX_AGENTS} agents")
        if not by_agent and len(rows[-1]) != len(rows[0]):
            raise BadInput(
                f"{where}: the step has {len(rows[-1])} agents, and step 0 {len(rows[0])}"
            )
    if not rows:
        raise BadInput(f"{path}: has no line like '0:(18,26),(29,21),' or 'Agent 0: (26,18)->'")
    return _by_step(rows, path) if by_agent else np.stack(rows)


def _points(text: str, where: str) -> Ints:
    if (rest := POINT.sub("", text)).strip() or not text.strip():
        raise BadInput(f"{where}: expected points like (18,26), found {rest.strip()[:40]!r}")
    return np.array(POINT.findall(text), np.int32)


def _by_step(paths: list[Ints], path: Path) -> Ints:
    steps = max(map(len, paths))
    if steps * len(paths) > MOST_POINTS:
        raise BadInput(f"{path}: {len(paths)} agents over {steps} steps are too many to hold")
    return np.stack([p[np.arange(steps).clip(max=len(p) - 1), ::-1] for p in paths], axis=1)
