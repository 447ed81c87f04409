"""Simulating a recording's commands again, to see that they come to the same states."""

from dataclasses import dataclass

import msgspec

from sketchpath.protocol.changes import Change, Restarted
from sketchpath.protocol.codec import unpack
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.recording import Stretch
from sketchpath.protocol.state import Snapshot, State
from sketchpath.services.simulation.recovery import rules_at

ENTRIES_A_HASH = 100  # entries are compared one by one; hashing every state would be quadratic


@dataclass(frozen=True)
class Difference:
    tick: int
    sequence: int
    what: str


def first_difference(stretch: Stretch) -> Difference | None:
    rules, recorded = rules_at(stretch.opening), State(stretch.opening.snapshot)
    for count, entry in enumerate(stretch.entries, start=1):
        try:
            what = _compare(entry, rules.enter(entry.tick, entry.submit))
            if not what:
                recorded.apply(entry)
        except Exception as error:  # a file can hold anything
            what = f"it cannot be carried out: {error!r}"
        told = stretch.digests.get(entry.sequence)
        if not what and (told or count % ENTRIES_A_HASH == 0 or count == len(stretch.entries)):
            digest, expected = rules.world.digest(), told or recorded.digest()
            if digest != expected:
                what = f"the state's hash is {digest[:12]}, and was {expected[:12]}"
        if what:
            return Difference(entry.tick, entry.sequence, what)
    return None


def _compare(recorded: Entry, again: Entry) -> str:
    submit = recorded.submit
    if submit and submit.command is None:  # a command that failed was journalled without itself
        again = msgspec.structs.replace(again, refusal=recorded.refusal)
    cause = type(submit.command).__name__.lower() if submit and submit.command else "time"
    for field in ("refusal", "changes", "events"):
        was, now = getattr(recorded, field), getattr(again, field)
        if field == "changes":
            was, now = [*map(_unpacked, was)], [*map(_unpacked, now)]
        if was != now:
            return f"after {cause}, the {field} came out as {_brief(now)}, and not {_brief(was)}"
    return ""


def _unpacked(change: Change) -> Change | Snapshot:
    """A snapshot's bytes gain a key with each field that is added."""
    return unpack(change.snapshot, Snapshot) if isinstance(change, Restarted) else change


def _brief(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 160 else f"{text[:157]}..."
