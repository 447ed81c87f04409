"""The window's Export buttons: the launcher hands the run so far to an `export` of its own."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sketchpath.exports.formats import FORMATS
from sketchpath.exports.progress import tell
from sketchpath.protocol.bus import Address, Bus
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.messages import Clock, Export
from sketchpath.protocol.replica import LISTENS, Replica
from sketchpath.protocol.state import State
from sketchpath.services.common.runtime.announcer import Announcer

NAME = "exporter"
POLL_SECONDS = 0.05
# Given a scratch folder and the tick that the window shows, what `export` is to read.
Source = Callable[[Path, int], Path]


def run_so_far(folder: Path) -> Source:
    """Of the live run that keeps its files in this folder."""

    def copy(scratch: Path, tick: int) -> Path:
        from sketchpath.exports.journal import NAME as JOURNAL
        from sketchpath.exports.journal import write_journal
        from sketchpath.services.common.runtime.runfiles import read_journal, read_start

        write_journal(read_start(folder).snapshot, read_journal(folder), tick, scratch / JOURNAL)
        return scratch

    return copy


@dataclass
class Exporter:
    """One export at a time, into a new file in the working folder."""

    launcher: Path
    title: str
    source: Source
    over: threading.Event

    def serve(self, bus: Bus, address: Address) -> None:
        tick, number, waiting = 0, 0, list[str]()
        with bus:
            while waiting or not self.over.is_set():
                for message in bus.receive(0 if waiting else POLL_SECONDS):
                    if isinstance(message, Clock):
                        tick = int(message.ticks)
                    elif isinstance(message, Export) and message.format in FORMATS.keys() - waiting:
                        waiting.append(message.format)
                if waiting:
                    number += 1
                    self._export(waiting.pop(0), tick, address, f"{NAME}-{number}")

    def _export(self, kind: str, tick: int, address: Address, name: str) -> None:
        from sketchpath.services.autosave.places import unused

        out = unused(Path.cwd() / f"{self.title}-{kind}", *FORMATS[kind].suffixes)
        replica, announcer = Replica(name, State), Announcer(name)
        announcer.say(f"Exporting {out.name}")
        work = threading.Thread(target=lambda: announcer.say(self._write(kind, tick, out)))
        work.start()
        with Bus(address, name, LISTENS) as bus:
            # Until the window has been told of both the start and the end.
            while not self.over.is_set() and not (
                replica.state and replica.state.applied.get(name) == 2
            ):
                for message in bus.receive(POLL_SECONDS):
                    replica.handle(message, time.monotonic())
                now = time.monotonic()
                bus.publish(*replica.poll(now), *announcer.poll(replica.state, replica.clock, now))
        if work.is_alive():
            tell(f"finishing {out}")
        work.join()

    def _write(self, kind: str, tick: int, out: Path) -> str:
        """Returns what to tell the user."""
        try:
            with tempfile.TemporaryDirectory(
                prefix="sketchpath-", ignore_cleanup_errors=True
            ) as scratch:
                source = self.source(Path(scratch), tick)
                words = [self.launcher, "export", source, out, "--format", kind]
                done = subprocess.run(
                    [sys.executable, "-P", *map(str, words)],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                )
        except (OSError, BadInput) as error:
            tell(f"not exported: {error}")
            return f"Not exported: {error}"
        print(done.stderr, end="", file=sys.stderr, flush=True)
        if done.returncode == 0:
            return f"Exported as {out.name} in {out.parent}"
        cause = done.stderr.strip().rpartition("\n")[2].removeprefix("sketchpath: ")
        return f"Not exported: {cause.removeprefix(f'{out}: ') or 'it was interrupted'}"


@contextmanager
def exporting(launcher: Path, title: str, source: Source) -> Iterator[Callable[[Address], None]]:
    """Enter after the stack. Yields what to call once it is ready; leaving waits for the files."""
    exporter, threads = Exporter(launcher, title, source, threading.Event()), []

    def begin(address: Address) -> None:
        bus = Bus(address, NAME, (Export, Clock))
        bus.join()
        threads.append(threading.Thread(target=exporter.serve, args=(bus, address), daemon=True))
        threads[0].start()

    try:
        yield begin
    finally:
        exporter.over.set()
        for thread in threads:
            thread.join()
