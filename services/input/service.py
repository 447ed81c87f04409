"""The input service's process. Tablets and the page each have a thread, and a place on the bus."""

import os
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path

from sketchpath.protocol.bus import Bus
from sketchpath.services.common.motion.shown import load_in_background
from sketchpath.services.common.runtime.serving import Core, serve
from sketchpath.services.common.runtime.setup import Setup
from sketchpath.services.common.runtime.web_address import read_web_address
from sketchpath.services.input.core import Input

RESCAN_SECONDS = 1.0
SWITCH_SECONDS = 0.0005  # a stroke waits this long for the page's thread, at each call to a socket


def main(setup: Setup) -> None:
    def build() -> Core:
        core = Input(setup.name)
        if setup.options.window and sys.platform == "linux":
            _in_a_thread(lambda: _read_tablets(setup, core.announcer.say))
        if address := read_web_address(Path(setup.folder)):
            from sketchpath.services.input.web.service import Server

            load_in_background()
            sys.setswitchinterval(SWITCH_SECONDS)
            _in_a_thread(Server(setup, address).run)
        return core

    serve(setup, build)


def _read_tablets(setup: Setup, announce: Callable[[str], None]) -> None:
    from sketchpath.services.input.tablets import Tablets

    def say(text: str) -> None:
        print(text, flush=True)
        announce(text)

    tablets = Tablets(say)
    with Bus(setup.address, f"{setup.name}.tablets", ()) as bus:
        while True:
            tablets.scan()
            bus.publish(*tablets.read(RESCAN_SECONDS))


def _in_a_thread(work: Callable[[], None]) -> None:
    """If it fails the process ends, so that the launcher sees it and starts another."""

    def run() -> None:
        try:
            work()
        except Exception:
            traceback.print_exc()
        os._exit(1)

    threading.Thread(target=run, daemon=True).start()
