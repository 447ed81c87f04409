"""The sketch service's process."""

from sketchpath.services.common.runtime.serving import Core, serve
from sketchpath.services.common.runtime.setup import Setup


def main(setup: Setup) -> None:
    def build() -> Core:
        from sketchpath.services.sketch.core import Sketch
        from sketchpath.services.sketch.warm_up import warm_up

        warm_up()
        return Sketch(setup.name)

    serve(setup, build)
