"""The sketch service's process."""

from services.common.loop import Core, serve
from services.common.setup import Setup


def main(setup: Setup) -> None:
    def build() -> Core:
        from services.sketch.core import Sketch
        from services.sketch.warm_up import warm_up

        warm_up()
        return Sketch(setup.name)

    serve(setup, build)
