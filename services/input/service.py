"""The input service's process."""

from services.common.loop import serve
from services.common.setup import Setup
from services.input.core import Input


def main(setup: Setup) -> None:
    serve(setup, lambda: Input(setup.name))
