"""`log`: making recordings, and looking into them."""

import json
import math
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from sketchpath.commands.joined import (
    SILENT_SECONDS,
    AsJson,
    Host,
    JoinFile,
    guest_name,
    inputs_of_run,
)
from sketchpath.commands.replay import RecordingFile, fail_if_damaged
from sketchpath.commands.verify import rerun, verify
from sketchpath.protocol._overwriting import check_outputs
from sketchpath.protocol.codec import BadMessage
from sketchpath.protocol.errors import BadInput, JobFailed
from sketchpath.protocol.joining import join, read_join_file
from sketchpath.protocol.messages import Clock
from sketchpath.protocol.topics import BY_MESSAGE, BY_NAME
from sketchpath.services.common.runtime.setup import Options, Setup
from sketchpath.services.supervisor.stack import catching_signals

app = Typer(help="Record a run's traffic, and look into recordings.", no_args_is_help=True)

Topics = Annotated[
    list[str] | None, Option("--topic", metavar="NAME", help="Only this topic; may be repeated.")
]
WithBytes = Annotated[bool, Option("--bytes", help="Give arrays in base64, and not their sizes.")]


@app.command()
def info(file: RecordingFile, as_json: AsJson = False) -> None:
    """Count the messages by topic, and time each stroke through the services."""
    from sketchpath.exports.traffic import summarise
    from sketchpath.protocol.recording import Recording

    summary = summarise(Recording(file))
    print(json.dumps(summary) if as_json else "\n".join(_in_words(summary)))
    fail_if_damaged(file, summary["damaged_at"])


@app.command()
def show(
    file: RecordingFile,
    topics: Topics = None,
    since: Annotated[float, Option("--from", metavar="SECONDS", help="From this time on.")] = 0.0,
    until: Annotated[float, Option("--to", metavar="SECONDS", help="Up to this time.")] = math.inf,
    with_bytes: WithBytes = False,
) -> None:
    """Print the messages as JSON Lines. Times count from the recording's beginning."""
    from sketchpath.exports.traffic import json_line
    from sketchpath.protocol.recording import GAP, OPENING, SPARE, Recording

    _check_topics(topics, [*BY_NAME, OPENING, SPARE, GAP])
    recording, began = Recording(file), None
    for record in recording:
        began = record.nanoseconds if began is None else began
        wanted = not topics or record.topic in topics
        if wanted and since <= (record.nanoseconds - began) / 1e9 <= until:
            print(json_line(record, began, with_bytes))
    if recording.is_torn:
        print(f"sketchpath: {file} was cut short; it is read up to the tear", file=sys.stderr)
    fail_if_damaged(file, recording.damaged_at)


@app.command()
def tail(
    join_file: JoinFile, topics: Topics = None, host: Host = None, with_bytes: WithBytes = False
) -> None:
    """Print a running stack's messages as JSON Lines, until it ends."""
    from sketchpath.exports.traffic import json_line
    from sketchpath.protocol.recording import Record

    _check_topics(topics, list(BY_NAME))
    listens = {Clock, *(BY_NAME[name].message for name in topics or BY_NAME)}
    with join(join_file, guest_name("tail"), listens, host=host) as bus, catching_signals() as end:
        began, heard = time.time_ns(), time.monotonic()
        while not end.is_set():
            for topic, *_, body in (frames for frames in bus.receive_frames(0.2) if frames[1:]):
                record = Record(topic.decode(errors="replace"), time.time_ns(), body)
                if not topics or record.topic in topics:
                    print(json_line(record, began, with_bytes), flush=True)
                with suppress(BadMessage):
                    if record.topic == "clock" and isinstance(clock := record.decode(), Clock):
                        heard = time.monotonic()
                        if clock.finished:
                            end.set()
            if time.monotonic() - heard > SILENT_SECONDS:
                raise JobFailed(f"{join_file}: the run has been silent for {SILENT_SECONDS:g} s")


@app.command()
def record(
    file: Annotated[Path, Argument(metavar="FILE.mcap", help="Where to record.")],
    join_file: JoinFile,
    host: Host = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing file.")] = False,
) -> None:
    """Record a running stack, until it ends or Ctrl-C."""
    from sketchpath.services.recorder import service
    from sketchpath.services.recorder.claim import claimed, recording_outputs
    from sketchpath.services.recorder.core import Recorder
    from sketchpath.services.recorder.mcap_writer import McapWriter

    name, address = guest_name("recorder"), read_join_file(join_file, host)
    check_outputs(recording_outputs(file), [join_file, *inputs_of_run(join_file)])
    setup = Setup("recorder", name, address, "", Options(), remote=True)
    with (
        join(join_file, name, BY_MESSAGE, host=host) as bus,
        claimed(str(file), overwrite),
        catching_signals() as end,
    ):
        tape = McapWriter(file, lambda line: print(f"sketchpath: {line}", file=sys.stderr))

        def is_over(recorder: Recorder, silent_seconds: float) -> bool:
            gone = recorder.run_is_over or silent_seconds > SILENT_SECONDS
            return gone or end.is_set() or tape.has_failed

        service.record(setup, bus, tape, is_over)
    if tape.has_failed:
        raise JobFailed(f"{file}: the recording is incomplete")


app.command()(verify)
app.command()(rerun)


def _check_topics(topics: list[str] | None, known: list[str]) -> None:
    for topic in topics or []:
        if topic not in known:
            raise BadInput(f"--topic {topic}: the topics are {', '.join(known)}")


def _in_words(summary: dict[str, Any]) -> list[str]:
    lines = [
        f"{summary['messages']} messages in {summary['seconds']:g} s, "
        f"up to {summary['simulated_seconds']:g} s of simulated time",
        *["the file was cut short"] * summary["torn"],
        *(
            f"gap at {gap['t']:g} s: {gap['reason']}; {gap['lost_entries']} entries lost"
            for gap in summary["gaps"]
        ),
        f"\n{'topic':<20}{'messages':>10}{'a second':>10}{'bytes':>14}",
    ]
    for topic, count in summary["topics"].items():
        rate, size = summary["rates"][topic], summary["bytes"][topic]
        lines.append(f"{topic:<20}{count:>10}{rate:>10.1f}{size:>14,}")
    if strokes := summary["strokes"]:
        lines.append("\n" + "".join(f"{key:<15}" for key in strokes[0]).rstrip())
        for stroke in strokes:
            cells = ("-" if value is None else value for value in stroke.values())
            lines.append("".join(f"{cell!s:<14} " for cell in cells).rstrip())
    return lines
