"""The player's process."""

from pathlib import Path

from protocol.recording import read_run
from services.common.loop import serve
from services.common.setup import Setup
from services.player.core import Player


def main(setup: Setup) -> None:
    assert setup.options.replay is not None
    path = Path(setup.options.replay)
    serve(setup, lambda: Player(read_run(path), ends=setup.options.until_seconds is not None))
