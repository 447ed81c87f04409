"""For each stroke, the time that each service took, from its input to its answer."""

from dataclasses import dataclass, field
from itertools import pairwise

from sketchpath.protocol.commands import Assign
from sketchpath.protocol.messages import SCRIPT, Cue, Entry, Pen, Stroke, Submit

SERVICES = ("input", "sketch", "simulation", "planner")


@dataclass
class StrokePassage:
    """When each of the services was asked, and at last when the planner answered."""

    source: str
    heard: list[float | None]
    gesture: str = ""


@dataclass
class StrokeTimes:
    _passages: dict[tuple[str, int], StrokePassage] = field(default_factory=dict)
    _pen_ups: dict[str, float] = field(default_factory=dict)
    _touching: set[str] = field(default_factory=set)
    _unplanned: list[StrokePassage] = field(default_factory=list)
    _cued: int = 0

    def hear(self, message: object, seconds: float) -> None:
        match message:
            case Pen(source=source, samples=[*_, last]):
                touched = source in self._touching or any(one.contact for one in message.samples)
                if last.contact:
                    self._touching.add(source)
                elif touched:
                    self._touching.discard(source)
                    self._pen_ups[source] = seconds
            case Cue() if message.number != self._cued:
                self._cued, self._pen_ups[SCRIPT] = message.number, seconds
            case Stroke(whole=True) if (message.sender, message.number) not in self._passages:
                heard = [self._pen_ups.pop(message.source, None), seconds]
                self._passages[message.sender, message.number] = StrokePassage(
                    message.source, heard
                )
            case Submit(is_proposal=True):
                for passage in self._unplanned:
                    passage.heard.append(seconds)
                self._unplanned = []
            case Submit():
                self._advance(message, 2, seconds)
            case Entry(submit=Submit() as submit):
                entered = self._advance(submit, 3, seconds)
                if entered and isinstance(submit.command, Assign) and not message.refusal:
                    self._unplanned.append(entered)

    def rows(self) -> list[dict[str, object]]:
        """Milliseconds; None where a service had no part, or its input was not on the bus."""
        rows: list[dict[str, object]] = []
        for passage in self._passages.values():
            times = [_milliseconds(*pair) for pair in pairwise([*passage.heard, None, None, None])]
            spent = {f"{name}_ms": time for name, time in zip(SERVICES, times, strict=False)}
            at = round(passage.heard[1] or 0, 3)
            rows.append({"t": at, "source": passage.source, "gesture": passage.gesture, **spent})
        return rows

    def _advance(self, submit: Submit, stage: int, seconds: float) -> StrokePassage | None:
        passage = self._passages.get((submit.sender, submit.number))
        if passage is None or len(passage.heard) != stage:
            return None
        passage.heard.append(seconds)
        passage.gesture = submit.gesture
        return passage


def _milliseconds(asked: float | None, answered: float | None) -> float | None:
    return None if asked is None or answered is None else round((answered - asked) * 1000, 1)
