"""Events, as a program reads them."""

from typing import NamedTuple

from .values import TICKS_PER_SECOND, Event


class _Fields(NamedTuple):
    t: float
    event: str
    agents: list[int]
    reason: str
    gesture: str


class Happening(_Fields):
    """An event, with the fields of a line of `events.jsonl`. As a tuple it has the first five."""

    order: int = 0  # what `order` or `follow` returned; 0 if it is about no order
    code: str = ""  # the reason, for a program to compare


def happening_of(event: Event, tick: int) -> Happening:
    details = event.event, list(event.agents), event.reason, event.gesture
    found = Happening(tick / TICKS_PER_SECOND, *details)
    found.order, found.code = event.order, event.code
    return found
