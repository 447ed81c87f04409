"""The behaviour service's process. The launcher starts it when it is first needed."""

from sketchpath.services.common.runtime.serving import Core, serve
from sketchpath.services.common.runtime.setup import Setup


def main(setup: Setup) -> None:
    def build() -> Core:
        from sketchpath.services.behaviour.core import Behaviours
        from sketchpath.services.behaviour.engine import warm_up

        warm_up()
        return Behaviours(setup.name)

    serve(setup, build)
