"""Short messages about what happened, some with a place."""

from dataclasses import dataclass

from sketchpath.protocol._people import NOBODY, WINDOW, seat_of
from sketchpath.protocol.commands import is_unasked
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.values import Event, Point

SHOWN_SECONDS, TROUBLE_SECONDS = 3.0, 7.0
READING_CHARACTERS_PER_SECOND = 9  # what was put in words may hold a command to copy out
MOST_NOTICES, MOST_CHARACTERS = 4, 120
# For one agent, and for more.
PHRASES = {
    "arrived": ("has arrived", "have arrived"),
    "removed": ("was removed", "were removed"),
    "stuck": ("cannot reach the goal", "cannot reach the goal"),
    "rerouted": ("takes another way", "take another way"),
}


@dataclass(frozen=True)
class Notice:
    event: Event
    until: float

    @property
    def is_trouble(self) -> bool:
        return self.event.event in ("stuck", "refused")

    @property
    def text(self) -> str:
        event = self.event
        if event.event in PHRASES:
            count = len(event.agents)
            text = f"{count_of(count, 'agent')} {PHRASES[event.event][count != 1]}"
            text += f": {event.reason}" if event.reason else ""
        else:
            text = event.reason[:1].upper() + event.reason[1:]
        text = " ".join(text.split())
        return text if len(text) <= MOST_CHARACTERS else text[: MOST_CHARACTERS - 3] + "..."


class Notices:
    """Those for one person."""

    def __init__(self, person: int = WINDOW) -> None:
        self._person = person
        self._notices: list[Notice] = []

    def current(self, now: float) -> list[Notice]:
        self._notices = [notice for notice in self._notices if notice.until > now]
        return self._notices

    def say(self, text: str, now: float, at: Point | None = None) -> None:
        self._add(Event("notice", reason=text, at=at), now)

    def hear(self, entry: Entry, now: float) -> None:
        submit = entry.submit
        is_ours = submit is not None and seat_of(submit.person) == self._person
        if submit and is_ours and submit.gesture == "behaviour":  # or the last hint contradicts it
            self._notices = [each for each in self._notices if each.event.event != "notice"]
        # The planner's proposals are refused and made again as a matter of course.
        command = submit.command if submit else None
        if entry.refusal and is_ours and not (command and is_unasked(command)):
            self._add(Event("refused", reason=entry.refusal), now)
        for event in entry.events:
            answers_another = submit and submit.gesture and not is_ours and event.event == "notice"
            is_for_us = (
                event.person == self._person if event.person != NOBODY else not answers_another
            )
            if is_for_us and (event.event in PHRASES or event.reason):
                self._add(event, now)

    def _add(self, event: Event, now: float) -> None:
        """Like events add up to one notice: a crowd arrives agent by agent."""
        agents, others = set(event.agents), []
        for notice in self.current(now):
            if (notice.event.event, notice.event.reason) == (event.event, event.reason):
                agents.update(notice.event.agents)
            else:
                others.append(notice)
        merged = Event(event.event, sorted(agents), reason=event.reason, at=event.at)
        seconds = TROUBLE_SECONDS if event.event == "stuck" else SHOWN_SECONDS
        if event.event == "notice":
            characters = min(len(event.reason), MOST_CHARACTERS)
            seconds = max(seconds, characters / READING_CHARACTERS_PER_SECOND)
        self._notices = [*others, Notice(merged, now + seconds)][-MOST_NOTICES:]


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
