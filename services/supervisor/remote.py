"""The services that joined by the join file, as far as their heartbeats tell."""

from sketchpath.protocol.messages import Health, ServiceStatus

SILENT_SECONDS = 2.0
REMEMBERED = 16


class RemoteServices:
    def __init__(self) -> None:
        self._heard: dict[str, tuple[Health, float]] = {}

    def hear(self, health: Health, now: float) -> None:
        if health.sender not in self._heard:  # a newcomer takes the place of its silent forerunners
            self._heard = {
                name: (other, at)
                for name, (other, at) in list(self._heard.items())[1 - REMEMBERED :]
                if other.role != health.role or now - at < SILENT_SECONDS
            }
        self._heard[health.sender] = health, now

    def statuses(self, planner: str, now: float) -> list[ServiceStatus]:
        found = []
        for health, at in self._heard.values():
            alive = now - at < SILENT_SECONDS
            active = health.sender == planner if health.role == "planner" else alive
            status = health.status if alive else "silent"
            found.append(ServiceStatus(health.role, health.pid, alive, 0, True, status, active))
        return found
