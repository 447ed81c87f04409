"""Running the real launcher, and waiting on conditions."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[2]
LAUNCHER = [sys.executable, str(ROOT / "launcher.py")]
PATIENCE_SECONDS = 200  # a first start compiles, perhaps beside other tests


def sketchpath(*arguments, **options):
    command = [*LAUNCHER, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False, **options
    )


def wait_for(condition, what="the condition", seconds=PATIENCE_SECONDS):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


def write_scene(folder, rows, agents, script=(), **more):
    header = ["type octile", f"height {len(rows)}", f"width {len(rows[0])}", "map"]
    (folder / "test.map").write_text("\n".join([*header, *rows, ""]))
    scene = {"format": 1, "map": "test.map", "agents": agents, "script": list(script), **more}
    (folder / "test.json").write_text(json.dumps(scene))
    return folder / "test.json"


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def live_stack(scene, folder, *flags, **options):
    """Yields the launcher's process once `folder/run.join` is there. Its log is `folder/log`."""
    join, log = folder / "run.join", folder / "log"
    command = [*LAUNCHER, "run", str(scene), "--join-file", str(join), *map(str, flags)]
    with log.open("w") as output:
        launcher = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        wait_for(lambda: join.exists() or launcher.poll() is not None, "the join file")
        assert join.exists(), log.read_text()
        yield launcher
    finally:
        launcher.terminate()
        try:
            launcher.wait(30)
        finally:
            launcher.kill()
