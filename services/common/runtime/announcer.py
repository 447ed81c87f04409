"""Telling the user something, by a notice in the journal that every screen shows."""

from collections import deque

from sketchpath.protocol.messages import Clock, Message, Submit
from sketchpath.protocol.replica import RESEND_SECONDS
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Event


class Announcer:
    """`say` may be called from any thread."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._texts: deque[str] = deque()
        self._number = 1  # of the first text
        self._sent = -RESEND_SECONDS

    def say(self, text: str) -> None:
        self._texts.append(text.encode(errors="replace").decode())  # a file's name may be no text

    def poll(self, state: State | None, clock: Clock | None, now: float) -> list[Message]:
        if state is None or clock is None or clock.waiting_for:  # no window would show it yet
            return []
        if self._texts and state.applied.get(self._name, 0) >= self._number:
            self._texts.popleft()
            self._number, self._sent = self._number + 1, -RESEND_SECONDS
        if not self._texts or now - self._sent < RESEND_SECONDS:
            return []
        self._sent, notice = now, Event("notice", reason=self._texts[0])
        return [Submit(self._name, self._number, None, notices=[notice])]
