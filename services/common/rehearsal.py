"""A tiny world on which a service runs its kernels once, so that no user waits for the compiler."""

import numpy as np

from maps.scenes import Stage
from maps.terrain import Surface, Terrain
from protocol.scene import Scene
from protocol.state import Snapshot
from protocol.values import Agent


def tiny_snapshot() -> Snapshot:
    """Agent 1 at (0, 0); agent 2 in the one gap of a wall at x = 4."""
    surface = np.zeros((4, 12), np.uint8)
    surface[1:, 4] = Surface.WALL
    scene = Scene("rehearsal", agents=[Agent(1, (0, 0)), Agent(2, (4, 0))])
    return Stage(scene, Terrain.flat(surface)).snapshot()
