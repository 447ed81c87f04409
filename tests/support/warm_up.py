"""Compiling every kernel once, on two cores, before a test gives a process a time limit."""

import subprocess
import sys

from tests.support.processes import ROOT

# Each is run by a process of its own. From an empty cache the two take about as long.
HALVES = (
    """
from sketchpath.services.planner.warm_up import warm_up as planner
planner()
""",
    """
from sketchpath.services.avatar.warm_up import warm_up as avatar
from sketchpath.services.behaviour.scouts import warm_up as scouts
from sketchpath.services.common.motion.bodies import warm_up as bodies
from sketchpath.services.simulation.warm_up import warm_up as simulation
from sketchpath.services.sketch.warm_up import warm_up as sketch
avatar(), bodies(), simulation(), sketch(), scouts()
""",
)


def warm_up():
    processes = [subprocess.Popen([sys.executable, "-c", half], cwd=ROOT) for half in HALVES]
    assert [process.wait() for process in processes] == [0, 0], "the kernels did not compile"
