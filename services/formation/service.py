"""The formation service's process. The launcher starts it when it is first needed."""

from sketchpath.services.common.runtime.serving import Core, serve
from sketchpath.services.common.runtime.setup import Setup


def main(setup: Setup) -> None:
    def build() -> Core:
        from sketchpath.services.formation.core import Formations
        from sketchpath.services.formation.templates import templates_folder

        return Formations(setup.name, templates_folder())

    serve(setup, build)
