"""The formation service alone on a recording, asked for each command when it gave that."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from sketchpath.protocol.chunks import in_chunks
from sketchpath.protocol.messages import Clock, Drawing, Entry, Message, Submit, Turn
from sketchpath.protocol.opening import Opening
from sketchpath.protocol.recording import OPENING, Recording
from sketchpath.protocol.values import FORMATION_MODES
from sketchpath.services.common.runtime.rerun import NAME, Rerun
from sketchpath.services.formation.core import Formations
from sketchpath.services.formation.document import OWNER
from sketchpath.services.formation.templates import templates_folder


def rerun_formations(recording: Recording) -> Iterator[Rerun]:
    """It starts when first needed, so it may have answered long after it was first asked."""
    core, turn = Formations(NAME, templates_folder()), None
    drawings, seen = dict[tuple[str, int], Drawing](), set[tuple[str, int]]()
    topics = OPENING, "journal", "clock", "turn", "drawing", "submit"
    for record, message in recording.messages(*topics):
        now = record.nanoseconds / 1e9
        match message:
            case Opening(snapshot=start):
                core.handle(Clock(start.sequence, start.tick, 0), now)
                for chunk in in_chunks(start, NAME, start.sequence):
                    core.handle(chunk, now)
            case Entry() | Clock():
                core.handle(message, now)
            case Turn() if message.role == OWNER:
                turn = message
            case Drawing(whole=True) if message.tool.mode in FORMATION_MODES:
                drawings[message.sender, message.number] = message
            case Submit(sender, number) if (sender, number) not in seen and core.is_ready:
                seen.add((sender, number))
                if drawing := drawings.pop((sender, number), None):
                    yield _compared("drawing", message, core.handle(drawing, now))
                elif sender.startswith(f"{OWNER}."):
                    tick = turn.tick if turn else core.replica.ticks(now)
                    yield _compared("command", message, core.upkeep(tick))
    for (sender, number), drawing in drawings.items():
        again = next(iter(core.handle(drawing, now)), None)
        yield Rerun(f"drawing {number} of {sender}", None, again)


def _compared(what: str, recorded: Submit, answers: Sequence[Message]) -> Rerun:
    again = next(iter(answers), None)
    if isinstance(again, Submit):
        again = replace(again, sender=recorded.sender, number=recorded.number)
    return Rerun(f"{what} {recorded.number} of {recorded.sender}", recorded, again)
