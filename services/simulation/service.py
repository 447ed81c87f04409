"""The simulation's process."""

from pathlib import Path

from sketchpath.services.common.runtime.runfiles import RunFiles, read_start
from sketchpath.services.common.runtime.serving import Core, serve
from sketchpath.services.common.runtime.setup import Setup


def main(setup: Setup) -> None:
    def build() -> Core:
        folder = Path(setup.folder)
        start, files = read_start(folder), RunFiles(folder)
        from sketchpath.services.simulation.core import Simulation
        from sketchpath.services.simulation.warm_up import warm_up

        warm_up()
        simulation = Simulation(start, setup.options, files.append, files=files)
        simulation.rules.world.prepare()
        return simulation

    serve(setup, build)
