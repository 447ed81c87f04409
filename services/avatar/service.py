"""The avatar service's process. The launcher starts it when it is first needed."""

from sketchpath.services.common.runtime.serving import Core, serve
from sketchpath.services.common.runtime.setup import Setup


def main(setup: Setup) -> None:
    def build() -> Core:
        from sketchpath.services.avatar.core import Avatar
        from sketchpath.services.avatar.warm_up import warm_up

        warm_up()
        return Avatar(setup.name)

    serve(setup, build)
