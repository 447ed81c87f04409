"""Running one service's core alone, on the messages and times of a recording."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from sketchpath.protocol.changes import Restarted
from sketchpath.protocol.chunks import in_chunks
from sketchpath.protocol.messages import Clock, Message, SnapshotChunk, Stroke
from sketchpath.protocol.opening import Opening
from sketchpath.protocol.recording import OPENING, Recording, Stretch
from sketchpath.protocol.replica import Replica
from sketchpath.protocol.state import State
from sketchpath.protocol.topics import BY_MESSAGE
from sketchpath.services.common.runtime.serving import Core

NAME = "rerun"
LONGEST_WAIT_POLLS = 100


class RecordedFeed(Core, Protocol):
    replica: Replica[State]


@dataclass(frozen=True)
class Rerun:
    """One thing that a service sent, then and now. Either is None if it sent nothing."""

    label: str
    recorded: object
    again: object

    @property
    def is_same(self) -> bool:
        return self.recorded == self.again


# Gives the label and the content of a message that is one of the service's results.
Result = Callable[[Message], tuple[Hashable, object] | None]


def rerun(recording: Recording, core: RecordedFeed, result_of: Result) -> list[Rerun]:
    """The core must be named NAME. Of a result that was repeated, the first counts."""
    recorded, again = dict[Hashable, object](), dict[Hashable, object]()
    for message, is_recorded in _traffic(recording, core):
        if result := result_of(message):
            (recorded if is_recorded else again).setdefault(*result)
    return [Rerun(str(key), recorded.get(key), again.get(key)) for key in recorded | again]


def states_at(stretch: Stretch, positions: Iterable[int]) -> Iterator[State]:
    """The state at each of these rising journal positions. After a restart it is a new object."""
    state, entries = State(stretch.opening.snapshot), iter(stretch.entries)
    for sequence in positions:
        while state.sequence < sequence:
            state.apply(entry := next(entries))
            if any(isinstance(change, Restarted) for change in entry.changes):
                state = State(state.snapshot())
        yield state


def _traffic(recording: Recording, core: RecordedFeed) -> Iterator[tuple[Message, bool]]:
    topics = [topic.name for message, topic in BY_MESSAGE.items() if message is not SnapshotChunk]
    began, now = 0, 0.0
    for record, message in recording.messages(OPENING, *topics):
        began = began or record.nanoseconds
        heard, out = (record.nanoseconds - began) / 1e9, []
        for _ in range(LONGEST_WAIT_POLLS):
            if (now := now + max(core.patience_seconds(now), 1e-4)) >= heard:
                break
            out += core.poll(now)
        now, inputs = heard, []
        if isinstance(message, Opening):
            start = message.snapshot
            inputs = [Clock(start.sequence, start.tick, 0), *in_chunks(start, NAME, start.sequence)]
        elif isinstance(message, Message):
            inputs = [message] if isinstance(message, core.listens) else []
            yield message, True
        for given in inputs:
            out += core.handle(given, now)
        for sent in out + core.poll(now):
            if isinstance(sent, Stroke) and sent.whole and core.replica.state:
                # The recorded journal acknowledges it only under the name that its sender had then.
                core.replica.state.applied[NAME] = sent.number
            yield sent, False
