"""Maps for scouts, and scenes of them."""

import json
from pathlib import Path
from typing import get_args

import numpy as np

from sketchpath.protocol.values import Navigation
from tests.support.rig import Rig

STYLES = get_args(Navigation)
SURE = ("trace", "terrain", "breadcrumbs", "waypoints", "astar", "astar-waypoints", "explore")
KINDS = {style: {"navigation": style} for style in STYLES}

# Seven waypoints, linked as in Sklar's lecture, and the table that it prints for them.
LECTURE_FILE = Path(__file__).parents[1] / "protocol" / "samples" / "waypoints-1.json"
LECTURE = json.loads(LECTURE_FILE.read_text())
LECTURE_TABLE = ["-BBBBBB", "A-CDDDD", "BB-DDDD", "BBC-EFF", "DDDD-FF", "EEEEE-G", "FFFFFF-"]


def free_of(rows):
    return np.array([[cell == "." for cell in row] for row in rows])


def maze(seed, columns, rows, passage_cells=1):
    """One way between any two places."""
    chance, free = np.random.default_rng(seed), np.zeros((2 * rows + 1, 2 * columns + 1), bool)
    free[1, 1], open_ends = True, [(1, 1)]
    while open_ends:
        y, x = open_ends[index := -1 if chance.random() < 0.75 else chance.integers(len(open_ends))]
        onward = [
            (dy, dx)
            for dy, dx in ((0, 1), (1, 0), (0, -1), (-1, 0))
            if 0 < y + 2 * dy < 2 * rows and 0 < x + 2 * dx < 2 * columns
            if not free[y + 2 * dy, x + 2 * dx]
        ]
        if onward:
            dy, dx = onward[chance.integers(len(onward))]
            free[y + dy, x + dx] = free[y + 2 * dy, x + 2 * dx] = True
            open_ends.append((y + 2 * dy, x + 2 * dx))
        else:
            open_ends.pop(index)
    return np.kron(free, np.ones((passage_cells,) * 2, bool))


def scouts(*placed):
    """From (kind, x, y); ids count from 1, and a kind of None is no scout."""
    return [{"id": n, "at": [x, y], "kind": kind} for n, (kind, x, y) in enumerate(placed, 1)]


def send(agents, x, y, t=0):
    return {"t": t, "order": {"agents": list(agents), "goal": [x, y]}}


def scouting(terrain, agents, *script, kinds=KINDS, until=300, **more):
    return Rig(terrain, agents, script, kinds=kinds, until=until, **more)
