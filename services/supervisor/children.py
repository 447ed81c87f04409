"""Starting a service as a child process, and being one.

A child reads its setup from standard input, and ends when that pipe closes. So it cannot outlive
the launcher, however the launcher ends, on any system.
"""

import ctypes
import gc
import importlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import psutil

from sketchpath.services.common.runtime.setup import LEAVE, Options, Setup

GRACE_SECONDS = 1.5
TIDY_SECONDS = 2.0
REMEMBERED_LINES = 20
YOUNG_OBJECTS = 20_000  # between collections; at the default, they are a tenth of the start
PR_SET_PDEATHSIG = 1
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
    module: str  # within the package; it has main(setup)
    wanted: Callable[[Options], object] = lambda options: options.replay is None
    silent_seconds: float = 2.0  # it is hung after so long without a heartbeat or any work
    busy_seconds: float = 30.0  # or after so long without a heartbeat, however hard it works
    tidies: bool = False  # it watches LEAVE, and is given time to end by itself
    on_demand: bool = False  # it starts at the first `Summon` that names it


@dataclass(frozen=True)
class ProcessTable:
    launcher: Path
    processes: tuple[Process, ...]


class ChildProcess:
    def __init__(self, launcher: Path, setup: Setup) -> None:
        self.setup = setup
        self.last_lines: deque[str] = deque(maxlen=REMEMBERED_LINES)
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(launcher), "service", setup.role],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=ENVIRONMENT | dict(os.environ) | {"PYTHONIOENCODING": "utf-8:backslashreplace"},
            bufsize=0,
        )
        assert self._process.stdin is not None
        with suppress(OSError):  # it is dead already, which `exit_status` will show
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

    def cpu_seconds(self) -> float:
        """With its children: on Windows, an environment's python.exe starts the real one."""
        try:
            process = psutil.Process(self.pid)
            return sum(map(_cpu_seconds, (process, *process.children())))
        except psutil.Error:
            return 0.0

    def is_kept_waiting(self) -> bool:
        """Whether it would run, given a core or its disk. Only Linux tells that from sleeping."""
        try:
            waits = psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP
            return bool(psutil.LINUX and psutil.Process(self.pid).status() in waits)
        except psutil.Error:
            return False

    def kill(self) -> None:
        if psutil.WINDOWS and self._process.poll() is None:
            with suppress(psutil.Error):  # an environment's python.exe only starts the real one
                for real in psutil.Process(self.pid).children():
                    real.kill()
        self._process.kill()
        self.ask_to_end()
        self._process.wait()

    def ask_to_end(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()

    def wait(self, seconds: float = GRACE_SECONDS) -> None:
        try:
            self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            self.kill()
        self._relay.join(GRACE_SECONDS)

    def _relay_output(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as output:
            for raw in output:
                line = raw.decode(errors="replace").rstrip()
                self.last_lines.append(line)
                say(line, f"[{self.setup.role}]")


def _cpu_seconds(process: psutil.Process) -> float:
    """On Windows it falls when a thread ends: Wine tells only the times of threads truly."""
    if psutil.WINDOWS:
        return float(sum(each.user_time + each.system_time for each in process.threads()))
    return float(sum(process.cpu_times()[:2]))


def say(line: str, mark: str = "sketchpath:") -> None:
    """One write for a line, so that threads' lines do not mix. A closed log stops nothing."""
    with suppress(OSError):
        sys.stderr.write(f"{mark} {line}\n")
        sys.stderr.flush()


def be_child(table: ProcessTable, role: str) -> None:
    # Ctrl-C reaches the whole process group; the launcher alone decides what follows.
    for name in {"SIGINT", "SIGBREAK"} & set(dir(signal)):
        signal.signal(getattr(signal, name), signal.SIG_IGN)
    setup = msgspec.json.decode(sys.stdin.buffer.readline(), type=Setup)
    process = next(process for process in table.processes if process.role == role)
    if sys.platform == "linux":  # one that is stopped must wake up to see its pipe close
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGCONT)
    pipe = _take_standard_input()
    threading.Thread(target=_end_with_the_launcher, args=(process, pipe), daemon=True).start()
    gc.set_threshold(YOUNG_OBJECTS)
    importlib.import_module(f"sketchpath.{process.module}").main(setup)


def _take_standard_input() -> int:
    """On Windows a library that is being loaded looks at it, and waits for a read to end."""
    pipe, nothing = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    return pipe


def _end_with_the_launcher(process: Process, pipe: int) -> None:
    while os.read(pipe, 4096):
        pass
    if process.tidies:
        LEAVE.set()
        time.sleep(TIDY_SECONDS)
    os._exit(0)
