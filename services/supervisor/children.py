"""Starting a service as a child process, and being one.

A child reads its setup from standard input, and ends when that pipe closes. So it cannot outlive
the launcher, however the launcher ends, on any system.
"""

import importlib
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import msgspec

from services.common.setup import Setup

GRACE_SECONDS = 1.5
REMEMBERED_LINES = 20
# Each process works on one core; a pool of threads in each would only slow the start.
ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
}


@dataclass(frozen=True)
class Process:
    """A line of the process table."""

    role: str
    module: str  # has main(setup)
    needs_window: bool = False


@dataclass(frozen=True)
class ProcessTable:
    launcher: Path
    processes: tuple[Process, ...]


class Child:
    def __init__(self, launcher: Path, setup: Setup) -> None:
        self.setup = setup
        self.last_lines: deque[str] = deque(maxlen=REMEMBERED_LINES)
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(launcher), "service", setup.role],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=ENVIRONMENT | dict(os.environ),
            bufsize=0,
        )
        assert self._process.stdin is not None
        self._process.stdin.write(msgspec.json.encode(setup) + b"\n")
        self._relay = threading.Thread(target=self._relay_output, daemon=True)
        self._relay.start()

    @property
    def pid(self) -> int:
        return self._process.pid

    def exit_status(self) -> int | None:
        """None while it runs. Once it has ended, `last_lines` is complete."""
        if (status := self._process.poll()) is not None:
            self._relay.join(GRACE_SECONDS)
        return status

    def ask_to_end(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()

    def wait(self, seconds: float = GRACE_SECONDS) -> None:
        try:
            self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _relay_output(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as output:
            for raw in output:
                line = raw.decode(errors="replace").rstrip()
                self.last_lines.append(line)
                print(f"[{self.setup.role}] {line}", file=sys.stderr, flush=True)


def be_child(table: ProcessTable, role: str) -> None:
    # Ctrl-C reaches the whole process group; the launcher alone decides what follows.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    setup = msgspec.json.decode(sys.stdin.buffer.readline(), type=Setup)
    threading.Thread(target=_end_with_the_launcher, daemon=True).start()
    module = next(process.module for process in table.processes if process.role == role)
    importlib.import_module(module).main(setup)


def _end_with_the_launcher() -> None:
    while os.read(sys.stdin.fileno(), 4096):
        pass
    os._exit(0)
