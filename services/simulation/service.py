"""The simulation's process."""

from pathlib import Path

from services.common.loop import Core, serve
from services.common.runfiles import RunFiles, read_start
from services.common.setup import Setup


def main(setup: Setup) -> None:
    def build() -> Core:
        folder = Path(setup.folder)
        start, files = read_start(folder), RunFiles(folder)
        from services.simulation.core import Simulation
        from services.simulation.warm_up import warm_up

        warm_up()
        simulation = Simulation(start, setup.options, files.append, files=files)
        simulation.rules.world.prepare()
        return simulation

    serve(setup, build)
