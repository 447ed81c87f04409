"""Taking a run up in the middle: after a crash, or from a recording."""

from collections.abc import Iterable

from msgspec.structs import replace

from sketchpath.protocol._rules import RULES
from sketchpath.protocol.codec import pack, unpack
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.opening import Opening
from sketchpath.protocol.state import Snapshot
from sketchpath.services.common.runtime.runfiles import Checkpoint, Start
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.simulation.history import History
from sketchpath.services.simulation.rules import Rules


def opening_of(rules: Rules, start: Start) -> Opening:
    zero = replace(start.snapshot, terrain=None)
    history = pack(rules.history)
    return Opening(rules.world.snapshot(), zero, start.script, history, start.inputs, RULES)


def rules_at(opening: Opening) -> Rules:
    zero = replace(opening.zero, terrain=opening.snapshot.terrain)
    return _resume(zero, opening.snapshot, opening.history)


def recover(start: Snapshot, checkpoint: Checkpoint | None, entries: Iterable[Entry]) -> Rules:
    rules = _resume(start, checkpoint.snapshot, checkpoint.history) if checkpoint else Rules(start)
    for entry in entries:
        if entry.sequence > rules.world.sequence:
            rules.enter(entry.tick, entry.submit)
    return rules


def _resume(start: Snapshot, snapshot: Snapshot, history: bytes) -> Rules:
    rules = Rules(start)
    rules.world = WorldState(replace(snapshot, terrain=start.terrain))
    rules.history = unpack(history, History, trusted=True)
    return rules
