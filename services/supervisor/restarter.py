"""One service through all its lives: when it is dead or hung, and when it starts again."""

from collections import deque
from collections.abc import Callable

from sketchpath.protocol.errors import JobFailed
from sketchpath.protocol.messages import Health, ServiceStatus
from sketchpath.services.supervisor.children import ChildProcess, Process

MOST_FAILURES, FAILURE_WINDOW_SECONDS = 5, 30.0
FIRST_BACK_OFF_SECONDS = 0.05  # doubled for each failure in the window
START_SECONDS = 5.0  # without any work before the first heartbeat: a cold disk is no hang
LEAST_WORK_SHARE = 0.02  # of a core. Receiving messages alone, with the loop stuck, takes less.


class GaveUp(JobFailed):
    """A service keeps failing."""


class Restarter:
    """`now` must not count time in which the launcher itself was not running."""

    _status: str
    _restart_at: float | None  # None while it runs
    _sample: tuple[float, float] | None  # a time in its silence, and the CPU seconds used by then

    def __init__(self, process: Process, start: Callable[[str], ChildProcess], now: float) -> None:
        self.process, self._start = process, start
        self.restarts = 0
        self._failures: deque[float] = deque()
        self._begin(now)

    def hear(self, health: Health, now: float) -> None:
        if health.sender == self.child.setup.name and self._restart_at is None:
            self._status, self._heard, self._sample = health.status, now, None

    def watch(self, now: float) -> str:
        """Returns what there is to tell, if anything. Raises GaveUp on giving up."""
        if self._restart_at is not None:
            if now >= self._restart_at:
                self.restarts += 1
                self._begin(now)
            return ""
        if (status := self.child.exit_status()) is not None:
            ending = f"was killed by signal {-status}" if status < 0 else f"ended with {status}"
            return self._fail(ending, now)
        if self._is_hung(now):
            return self._fail(f"hung: no heartbeat for {now - self._heard:.0f} s", now)
        return ""

    def status(self) -> ServiceStatus:
        alive = self._restart_at is None
        status = "restarting" if not alive else "silent" if self._sample else self._status
        return ServiceStatus(self.process.role, self.child.pid, alive, self.restarts, False, status)

    def _begin(self, now: float) -> None:
        self.child = self._start(f"{self.process.role}.{self.restarts + 1}")
        self._status, self._heard = "launched", now
        self._restart_at = self._sample = None

    def _is_hung(self, now: float) -> bool:
        """A silent service that works is searching or compiling, for as long as that can take."""
        patience = START_SECONDS if self._status == "launched" else self.process.silent_seconds
        if now - self._heard < patience / 2:
            return False
        if now - self._heard > self.process.busy_seconds:
            return True
        if self._sample and now - self._sample[0] < patience / 2:
            return False
        before, self._sample = self._sample, (now, self.child.cpu_seconds())
        if before is None or self.child.is_kept_waiting():
            return False
        return abs(self._sample[1] - before[1]) < LEAST_WORK_SHARE * (now - before[0])

    def _fail(self, how: str, now: float) -> str:
        self.child.kill()
        self._failures.append(now)
        while now - self._failures[0] > FAILURE_WINDOW_SECONDS:
            self._failures.popleft()
        role, lines = self.process.role, self.child.last_lines
        if len(self._failures) >= MOST_FAILURES:
            raise GaveUp(
                f"giving up: the {role} service failed {MOST_FAILURES} times in "
                f"{FAILURE_WINDOW_SECONDS:g} s; the last time it {how}, "
                + (f"saying: {lines[-1]}" if lines else "and said nothing")
            )
        self._restart_at = now + FIRST_BACK_OFF_SECONDS * 2 ** (len(self._failures) - 1)
        return f"the {role} service {how}; starting it again"
