"""The planner's process."""

from services.common.loop import Core, serve
from services.common.setup import Setup


def main(setup: Setup) -> None:
    def build() -> Core:
        from services.planner.core import Planner
        from services.planner.warm_up import warm_up

        warm_up()
        return Planner(setup.name)

    serve(setup, build)
