"""Who is there: the roles that the start waits for, and the planner whose turn it is."""

from sketchpath.protocol.messages import Health
from sketchpath.services.common.runtime.setup import Options

NEEDED_ROLES = ("input", "sketch", "planner")
SILENT_SECONDS = 2.0


class Roster:
    def __init__(self, options: Options, has_begun: bool, owners: list[str]) -> None:
        extra = ["viewer"] * options.window + ["recorder"] * bool(options.record)
        self.waiting_for = [] if has_begun else [*NEEDED_ROLES, *extra, *owners]
        self._remote, self._heard = "", 0.0

    def hear(self, health: Health, now: float) -> None:
        ready = health.status == "ready"
        if not health.remote and ready and health.role in self.waiting_for:
            self.waiting_for.remove(health.role)
        if health.remote and health.role == "planner" and self.planner(now) in ("", health.sender):
            self._remote, self._heard = health.sender if ready else "", now

    def planner(self, now: float) -> str:
        """The first remote planner, for as long as it is heard. Empty: the launcher's own."""
        return self._remote if now - self._heard < SILENT_SECONDS else ""
