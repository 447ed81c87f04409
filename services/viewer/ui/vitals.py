"""Each service's health, and how long it last took to answer, as seen from the window."""

import math

from sketchpath.protocol.commands import Assign, Propose
from sketchpath.protocol.messages import Entry, Health, Message, Pen, Stroke, Submit

SILENT_SECONDS = 2.0
STALE_SECONDS = 10.0  # a question this old went unanswered
ROLES = ("input", "sketch", "simulation", "planner", "viewer")


class Vitals:
    """A latency runs from hearing what a service must answer to hearing its answer."""

    def __init__(self) -> None:
        self.latency_seconds: dict[str, float] = {}
        self._heard: dict[str, tuple[Health, float]] = {}
        self._asked: dict[str, float] = {}

    def roles(self) -> list[str]:
        return [*ROLES, *sorted(self._heard.keys() - ROLES)]

    def status(self, role: str, now: float) -> str:
        if role == "viewer":  # or nobody would be asking
            return "ready"
        if role not in self._heard:
            return "not heard"
        health, at = self._heard[role]
        return f"silent for {now - at:.0f} s" if now - at > SILENT_SECONDS else health.status

    def hear(self, message: Message, now: float) -> None:
        match message:
            case Health():
                self._heard[message.role] = message, now
            case Pen(samples=[*_, last]) if not last.contact:
                self._asked["input"] = now
            case Stroke(whole=True):
                self._pass_on("input", "sketch", now)
            case Submit():
                self._pass_on("sketch" if message.gesture else "", "simulation", now)
            case Entry(submit=Submit(command=command)):
                self._pass_on("simulation", "planner" if isinstance(command, Assign) else "", now)
                if isinstance(command, Propose):
                    self._pass_on("planner", "", now)

    def _pass_on(self, answering: str, asked: str, now: float) -> None:
        if (seconds := now - self._asked.pop(answering, -math.inf)) < STALE_SECONDS:
            self.latency_seconds[answering] = seconds
        if asked:
            self._asked[asked] = now
