"""The behaviour service alone on a recording, in the state that each of its commands saw."""

from collections.abc import Iterator

from sketchpath.protocol.commands import Act, Store
from sketchpath.protocol.messages import Drawing, Submit
from sketchpath.protocol.recording import Recording, Stretch
from sketchpath.protocol.values import BEHAVIOUR_MODES
from sketchpath.services.behaviour.core import Parts
from sketchpath.services.common.runtime.rerun import Rerun, states_at


def rerun_behaviours(recording: Recording, stretch: Stretch) -> Iterator[Rerun]:
    drawings = {
        (each.sender, each.number): each
        for _, each in recording.messages("drawing")
        if isinstance(each, Drawing) and each.whole and each.tool.mode in BEHAVIOUR_MODES
    }
    given: list[tuple[int, int, Submit]] = []  # the journal position and the tick that it saw
    for entry in stretch.entries:
        match entry.submit:
            case Submit(command=Act(seen=seen) | Store(act=Act(seen=seen))) if seen:
                given.append((*seen, entry.submit))
            case Submit(sender, number) if (sender, number) in drawings:
                given.append((entry.sequence - 1, entry.tick, entry.submit))
    first, parts = stretch.opening.snapshot.sequence, None
    given = sorted((each for each in given if each[0] >= first), key=lambda each: each[0])
    states = states_at(stretch, (sequence for sequence, *_ in given))
    for (_, tick, submit), state in zip(given, states, strict=True):
        parts = parts if parts and parts.state is state else Parts.of(state)
        label = f"{submit.number} of {submit.sender}, at tick {tick}"
        if drawing := drawings.get((submit.sender, submit.number)):
            yield Rerun(f"drawing {label}", submit, parts.answer(drawing, tick))
        else:
            yield Rerun(f"act {label}", submit.command, parts.think(tick))
