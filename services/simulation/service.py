"""The simulation's process."""

from pathlib import Path

from services.common.loop import Core, serve
from services.common.runfiles import JournalWriter, read_journal, read_start
from services.common.setup import Setup


def main(setup: Setup) -> None:
    def build() -> Core:
        from services.simulation.core import Simulation
        from services.simulation.warm_up import warm_up

        warm_up()
        folder = Path(setup.folder)
        writer = JournalWriter(folder)
        simulation = Simulation(
            read_start(folder), setup.options, writer.append, read_journal(folder)
        )
        simulation.rules.world.prepare()
        return simulation

    serve(setup, build)
