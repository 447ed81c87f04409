"""The window's Export buttons: the launcher hands the run so far to an `export` of its own."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from sketchpath.commands.export_job import ExportJob
from sketchpath.exports.formats import FORMATS, OPTIONS
from sketchpath.exports.progress import tell
from sketchpath.protocol.bus import Address, Bus
from sketchpath.protocol.codec import unpack
from sketchpath.protocol.files import read_bytes
from sketchpath.protocol.messages import Clock, Export, Exporting, Message
from sketchpath.protocol.replica import LISTENS, Replica
from sketchpath.protocol.state import State
from sketchpath.services.common.runtime.announcer import Announcer

NAME, CANCEL = "exporter", "cancel"
POLL_SECONDS, PROGRESS_SECONDS = 0.05, 0.2
# Given a scratch folder, the tick that the window shows and its request, what `export` is to read.
Source = Callable[[Path, int, Export], Path]


def run_so_far(folder: Path) -> Source:
    """Of the live run that keeps its files in this folder, or of its time line's take."""

    def copy(scratch: Path, tick: int, request: Export) -> Path:
        from sketchpath.exports.journal import NAME as JOURNAL
        from sketchpath.exports.journal import write_journal
        from sketchpath.services.common.runtime.runfiles import read_journal, read_start
        from sketchpath.services.common.shots.take import FILE, Take

        start = read_start(folder).snapshot
        if request.take and start.terrain:
            take = unpack(read_bytes(folder / FILE), Take, trusted=True)
            start = replace(take.start(start.terrain), cameras=request.cameras)
            write_journal(start, take.entries, take.last_tick, scratch / JOURNAL)
        else:
            write_journal(start, read_journal(folder), tick, scratch / JOURNAL)
        return scratch

    return copy


def flags_of(request: Export) -> list[str]:
    """Those that its format heeds."""
    flags = {"--clean": ""} if request.clean else {}
    flags |= {"--walk": ""} if request.walk else {}
    if request.camera:
        flags["--camera"] = f"={request.camera}"
    elif (key := request.view) and key.at:
        numbers = *key.at, key.distance, key.yaw, key.pitch, key.height
        flags["--view"] = "=" + ",".join(map(str, numbers))
    span = [f"--from={request.from_seconds}"]
    span += [f"--until={request.until_seconds}"] * (request.until_seconds is not None)
    return span + [flag + text for flag, text in flags.items() if request.format in OPTIONS[flag]]


@dataclass
class Exporter:
    """One export at a time, into a new file in the working folder."""

    launcher: Path
    title: str
    source: Source
    over: threading.Event

    def serve(self, bus: Bus, address: Address) -> None:
        waiting: dict[str, tuple[int, Export]] = {}
        tick = number = 0
        with bus:
            while waiting or not self.over.is_set():
                tick, _ = _hear(bus.receive(0 if waiting else POLL_SECONDS), tick, waiting)
                if waiting:
                    number += 1
                    job = self._begin(*waiting.pop(next(iter(waiting))))
                    for _ in self._attend(job, address, f"{NAME}-{number}"):
                        tick, is_cancelled = _hear(bus.receive(0), tick, waiting)
                        if is_cancelled:
                            job.cancel()

    def _begin(self, tick: int, request: Export) -> ExportJob:
        from sketchpath.services.autosave.places import unused

        kind = request.format
        out = unused(Path.cwd() / f"{self.title}-{kind}", *FORMATS[kind].suffixes)
        flags = ["--format", kind, *flags_of(request)]
        return ExportJob(self.launcher, lambda to: self.source(to, tick, request), out, flags)

    def _attend(self, job: ExportJob, address: Address, name: str) -> Iterator[None]:
        """Yields now and then, until the window has been told of the end."""
        replica, announcer, is_told = Replica(name, State), Announcer(name), False
        title = job.out.name.encode(errors="replace").decode()
        with Bus(address, name, LISTENS) as bus:
            while not (self.over.is_set() or (replica.state and replica.state.applied.get(name))):
                for message in bus.receive(PROGRESS_SECONDS):
                    replica.handle(message, time.monotonic())
                if not (is_told or job.thread.is_alive()):
                    is_told = True
                    announcer.say(job.outcome or "Not exported: it failed")
                now = time.monotonic()
                bus.publish(*replica.poll(now), *announcer.poll(replica.state, replica.clock, now))
                bus.publish(Exporting("" if is_told else title, job.share))
                yield
        if job.thread.is_alive():
            tell(f"finishing {job.out}")
        job.thread.join()


def _hear(
    messages: Iterable[Message], tick: int, waiting: dict[str, tuple[int, Export]]
) -> tuple[int, bool]:
    """Returns the window's tick, and whether Cancel was pressed."""
    is_cancelled = False
    for message in messages:
        if isinstance(message, Clock):
            tick = int(message.ticks)
        elif isinstance(message, Export) and message.format == CANCEL:
            waiting.clear()
            is_cancelled = True
        elif isinstance(message, Export) and message.format in FORMATS:
            waiting[message.format] = tick, message
    return tick, is_cancelled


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
