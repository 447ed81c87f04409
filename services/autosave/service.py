"""The keeper's thread in the launcher, for as long as a run lasts."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sketchpath.protocol.bus import Address, Bus
from sketchpath.services.autosave.core import NAME, Keeper
from sketchpath.services.autosave.places import SceneFiles
from sketchpath.services.autosave.unsaved import Reopen, unsaved_folder
from sketchpath.services.common.runtime.home import HOME_VARIABLE
from sketchpath.services.common.runtime.runfiles import Start, read_journal
from sketchpath.services.common.runtime.setup import Options
from sketchpath.services.common.runtime.web_address import read_web_address

POLL_SECONDS = 0.05


@contextmanager
def keeping_work(
    start: Start, places: SceneFiles, folder: Path, options: Options
) -> Iterator[Callable[[Address], None]]:
    """Yields what to call once the stack is ready. A headless run saves at its end, if asked.

    Leaving raises Reopen if the user opened a file, or the work of an earlier run.
    """
    live = options.clock != "stepped"
    attended = options.window or read_web_address(folder) is not None
    drafts = live and (attended or bool(os.environ.get(HOME_VARIABLE)))
    over, threads = threading.Event(), list[threading.Thread]()
    keepers: list[Keeper] = []

    def begin(address: Address) -> None:
        if not (live or places.scene or places.script):
            return
        journal = partial(read_journal, folder)
        kept_in = unsaved_folder() if drafts else None
        asks = attended and not options.record  # a recording holds one scene
        keepers.append(Keeper(start, places, journal, _report, kept_in, asks))
        if live:
            bus = Bus(address, NAME, Keeper.listens)
            bus.join()
            threads.append(
                threading.Thread(target=_serve, args=(keepers[0], bus, over), daemon=True)
            )
            threads[0].start()

    completed = False
    try:
        yield begin
        completed = True
    finally:
        over.set()
        for thread in threads:
            thread.join()
        for keeper in keepers:
            _end(keeper, places, completed, options.window)
    if keepers and (taken := keepers[0].taken):
        raise Reopen(taken, read_web_address(folder))
    if keepers and (opened := keepers[0].opened):
        raise Reopen(Path(opened.path), read_web_address(folder), opened.empty)


def _end(keeper: Keeper, places: SceneFiles, completed: bool, window: bool) -> None:
    try:
        if completed and not window and (places.scene or places.script):
            keeper.catch_up()
            keeper.save(scene=bool(places.scene), script=bool(places.script))
    finally:
        keeper.close(time.monotonic(), aloud=window)


def _serve(keeper: Keeper, bus: Bus, over: threading.Event) -> None:
    with bus:
        while not over.is_set():
            for message in bus.receive(POLL_SECONDS):
                keeper.handle(message)
            bus.publish(*keeper.poll(time.monotonic()))


def _report(text: str) -> None:
    print(f"sketchpath: {text}", file=sys.stderr, flush=True)
