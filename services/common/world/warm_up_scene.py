"""A tiny world on which a service runs its kernels once, so that no user waits for the compiler."""

import numpy as np

from sketchpath.maps.scenes import LoadedScene
from sketchpath.maps.terrain import Surface, Terrain
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.state import Snapshot
from sketchpath.protocol.values import Agent


def tiny_snapshot() -> Snapshot:
    """Agent 1 at (0, 0); agent 2 in the one gap of a wall at x = 4."""
    surface = np.zeros((4, 12), np.uint8)
    surface[1:, 4] = Surface.WALL
    scene = Scene("rehearsal", agents=[Agent(1, (0, 0)), Agent(2, (4, 0))])
    return LoadedScene(scene, Terrain.flat(surface)).snapshot()
