"""Live stacks for the benchmarks: starting one, asking after it, and judging what it did."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
import psutil

from sketchpath.exports.trajectories import RunHistory
from sketchpath.protocol.joining import join
from sketchpath.protocol.messages import Inquiry, Status

T = TypeVar("T")

LAUNCHER = Path(__file__).resolve().parents[1] / "launcher.py"
PATIENCE_SECONDS = 200.0
UNSEEN = {"SDL_VIDEODRIVER": "offscreen", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}


def wait_for(condition: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the stack did not get there")
        time.sleep(0.02)
    return value


def field_scene(folder: Path, width: int, height: int, agents: int) -> Path:
    """A crowd on the left, and down the middle a wall with a gap in every ten cells."""
    wall = "." * (width // 2) + "@" + "." * (width - width // 2 - 1)
    rows = [wall if y % 10 < 6 else "." * width for y in range(height)]
    header = ["type octile", f"height {height}", f"width {width}", "map"]
    (folder / "field.map").write_text("\n".join([*header, *rows, ""]))
    column = height // 2 - 2
    crowd = [{"id": n + 1, "at": [2 + n // column * 2, 2 + n % column * 2]} for n in range(agents)]
    (folder / "field.json").write_text(json.dumps({"map": "field.map", "agents": crowd}))
    return folder / "field.json"


@contextmanager
def running(
    scene: Path, folder: Path, *flags: str, window: bool = False
) -> Iterator[tuple[psutil.Process, Path]]:
    """Yields the launcher of a live stack, and its join file. A window draws off screen."""
    join_file, log = folder / "run.join", folder / "log"
    join_file.unlink(missing_ok=True)
    arguments = ["run", str(scene), "--join-file", str(join_file), *flags]
    if not window:
        arguments += ["--headless"] if "--clock" in flags else ["--headless", "--realtime"]
    environment = os.environ | UNSEEN | {"SKETCHPATH_HOME": str(folder)}
    with log.open("w") as output:
        launcher = subprocess.Popen(
            [sys.executable, LAUNCHER, *arguments], stdout=output, stderr=output, env=environment
        )
    try:
        wait_for(lambda: join_file.exists() or launcher.poll() is not None)
        yield psutil.Process(launcher.pid), join_file
    except BaseException:
        print(log.read_text()[-4000:], file=sys.stderr)
        raise
    finally:
        launcher.terminate()
        launcher.wait()


class BusProbe:
    """Asks for the status over one connection, and remembers every process that it names."""

    def __init__(self, join_file: Path) -> None:
        self._bus = join(join_file, f"probe.{time.time_ns()}", (Status,))
        self.seen: dict[int, psutil.Process] = {}

    def status(self) -> Status:
        self._bus.receive(0)
        status = wait_for(self._ask)
        for service in status.services:
            with suppress(psutil.NoSuchProcess):
                if service.pid not in self.seen and not service.remote:
                    self.seen[service.pid] = psutil.Process(service.pid)
        return status

    def ready_pid(self, role: str) -> int | None:
        ready = (one for one in self.status().services if one.status == "ready" and not one.remote)
        return next((service.pid for service in ready if service.name == role), None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bus.close()

    def _ask(self) -> Status | None:
        self._bus.publish(Inquiry(self._bus.name))
        return next((one for one in self._bus.receive(0.25) if isinstance(one, Status)), None)


def least_separation(history: RunHistory) -> float:
    """Between any two agents, all alive throughout. Exact: between waypoints all go straight."""
    tracks = history.tracks().values()
    times = np.unique(np.concatenate([track[:, 0] for track in tracks]))
    places = np.array([np.interp(times, t[:, 0], t[:, 1] + 1j * t[:, 2]) for t in tracks])
    least = np.inf
    for index in range(1, len(places)):
        gaps = places[:index] - places[index]
        start, change = gaps[:, :-1], np.diff(gaps)
        share = -(start * change.conj()).real / np.maximum(np.abs(change) ** 2, 1e-18)
        least = min(least, np.abs(start + share.clip(0, 1) * change).min())
    return float(least)
