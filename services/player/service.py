"""The player's process."""

from pathlib import Path

from sketchpath.protocol.recording import read_run
from sketchpath.services.common.runtime.serving import serve
from sketchpath.services.common.runtime.setup import Setup
from sketchpath.services.player.core import Player


def main(setup: Setup) -> None:
    assert setup.options.replay is not None
    path = Path(setup.options.replay)
    serve(setup, lambda: Player(read_run(path), ends=setup.options.until_seconds is not None))
