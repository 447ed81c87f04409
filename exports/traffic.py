"""A recording's traffic as figures and as JSON."""

import base64
from collections import Counter
from typing import Any

import msgspec

from sketchpath.exports.stroke_times import StrokeTimes
from sketchpath.protocol.codec import BadMessage
from sketchpath.protocol.messages import Clock, Entry
from sketchpath.protocol.recording import GAP, Gap, Record, Recording
from sketchpath.protocol.values import TICKS_PER_SECOND

READ_TOPICS = (GAP, "clock", "journal", "pen", "cue", "stroke", "submit")


def summarise(recording: Recording) -> dict[str, Any]:
    counts, sizes, strokes, gaps = Counter[str](), Counter[str](), StrokeTimes(), []
    began, seconds, ticks = None, 0.0, 0.0
    for record in recording:
        began = record.nanoseconds if began is None else began
        seconds = max(seconds, (record.nanoseconds - began) / 1e9)
        counts[record.topic] += 1
        sizes[record.topic] += len(record.data)
        try:
            message = record.decode() if record.topic in READ_TOPICS else None
        except BadMessage:
            continue
        strokes.hear(message, seconds)
        if isinstance(message, Gap):
            gaps.append({"t": round(seconds, 3), **msgspec.structs.asdict(message)})
        elif isinstance(message, Clock | Entry):
            ticks = message.ticks if isinstance(message, Clock) else message.tick
    return {
        "messages": counts.total(),
        "seconds": round(seconds, 3),
        "simulated_seconds": round(ticks / TICKS_PER_SECOND, 3),
        "topics": dict(sorted(counts.items())),
        "rates": {topic: round(counts[topic] / (seconds or 1), 2) for topic in sorted(counts)},
        "bytes": dict(sorted(sizes.items())),
        "torn": recording.is_torn,
        "damaged_at": recording.damaged_at,
        "gaps": gaps,
        "strokes": strokes.rows(),
    }


def json_line(record: Record, began_nanoseconds: int, with_bytes: bool) -> str:
    line: dict[str, object] = {
        "t": round((record.nanoseconds - began_nanoseconds) / 1e9, 6),
        "topic": record.topic,
    }
    try:
        body = msgspec.to_builtins(record.decode(), builtin_types=(bytes,))
        line["message"] = _without_bytes(body, with_bytes)
    except BadMessage as error:
        line["error"] = str(error)
    return msgspec.json.encode(line).decode()


def _without_bytes(value: object, as_base64: bool) -> object:
    match value:
        case bytes():
            return base64.b64encode(value).decode() if as_base64 else f"{len(value)} bytes"
        case dict():
            return {key: _without_bytes(item, as_base64) for key, item in value.items()}
        case list() | tuple():
            return [_without_bytes(item, as_base64) for item in value]
    return value
