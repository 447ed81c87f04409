"""The recorder's process: the launcher's child, or one that joins a running stack."""

import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

from sketchpath.protocol.bus import MOST_AT_ONCE, Bus
from sketchpath.protocol.topics import BY_MESSAGE
from sketchpath.services.common.runtime.serving import Heartbeat
from sketchpath.services.common.runtime.setup import LEAVE, Setup
from sketchpath.services.recorder.core import Recorder
from sketchpath.services.recorder.mcap_writer import McapWriter

FLUSH_SECONDS = 0.5  # so SIGKILL loses less than a second
WAIT_SECONDS = 0.25
PARTING_SECONDS = 1.0  # to hear the last of a run


def main(setup: Setup) -> None:
    assert setup.options.record is not None
    signal.signal(signal.SIGTERM, lambda *_: LEAVE.set())
    with Bus(setup.address, setup.name, BY_MESSAGE) as bus:
        bus.join()
        writer = McapWriter(Path(setup.options.record), lambda line: print(line, file=sys.stderr))
        record(setup, bus, writer, lambda recorder, silent_seconds: LEAVE.is_set())


def record(
    setup: Setup, bus: Bus, writer: McapWriter, is_over: Callable[[Recorder, float], bool]
) -> None:
    """`is_over` is also told for how many seconds nothing has been heard."""
    recorder, heartbeat = Recorder(setup.name, writer.open(time.time_ns())), Heartbeat(setup)
    heard = flushed = time.monotonic()
    parting: float | None = None
    while True:
        batch = bus.receive_frames(WAIT_SECONDS if parting is None else WAIT_SECONDS / 5)
        now, stamp = time.monotonic(), time.time_ns()
        for frames in batch:
            heard = now
            writer.write(recorder.hear(frames, stamp))
        if drained := len(batch) < MOST_AT_ONCE:
            writer.write(recorder.caught_up(stamp))
        ready = recorder.is_in_step or writer.has_failed
        bus.publish(*recorder.poll(now), *heartbeat.poll("ready" if ready else "starting", now))
        if now - flushed >= FLUSH_SECONDS:
            flushed = now
            writer.flush()
        if parting is None and is_over(recorder, now - heard):
            parting = now
        if parting is not None and (
            (drained and ready and recorder.run_is_over) or now - parting > PARTING_SECONDS
        ):
            return writer.close()
