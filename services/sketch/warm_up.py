"""Compiles, or loads from the cache, every kernel that the sketch service uses."""

import numpy as np

from sketchpath.protocol.state import State
from sketchpath.services.common.strokes.camera import SCRIPT_CAMERA
from sketchpath.services.common.strokes.loop_detection import loop_in
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.common.world.warm_up_scene import tiny_snapshot
from sketchpath.services.sketch.projection import project
from sketchpath.services.sketch.treatment import treat


def warm_up() -> None:
    across_the_wall = np.array([[0.0, 0.0], [2.0, 3.0], [8.0, 3.0], [9.0, 1.0]])
    ground = Ground(State(tiny_snapshot()))
    project(ground.terrain, across_the_wall, [(0, SCRIPT_CAMERA)])
    treat(ground, np.array([0]), "walk", across_the_wall, 2.0)
    loop_in(across_the_wall)
