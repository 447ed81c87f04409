"""What recording costs: CPU time with 1,000 agents walking, and the size of an idle minute."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from sketchpath.bench.report import Figure, report
from sketchpath.bench.stacks import field_scene, running
from sketchpath.protocol.client import connect

AGENTS, WIDTH, HEIGHT = 1000, 256, 128
WALK_SECONDS, IDLE_SECONDS = 40.0, 60.0


def cpu_seconds(launcher: psutil.Process) -> tuple[float, float]:
    """Of the whole stack, and of its recorder."""
    used = {p.cmdline()[-1]: sum(p.cpu_times()[:2]) for p in launcher.children()}
    return sum(launcher.cpu_times()[:2]) + sum(used.values()), used.get("recorder", 0.0)


def walk(folder: Path, *flags: str) -> tuple[float, float]:
    """CPU seconds from the order on: the stack's, and the recorder's part of that."""
    folder.mkdir()
    with running(field_scene(folder, WIDTH, HEIGHT, AGENTS), folder, *flags) as (launcher, file):
        with connect(file) as world:
            before = cpu_seconds(launcher)
            world.order(range(1, AGENTS + 1), path=[(50, 64), (150, 30), (230, 64)])
        time.sleep(WALK_SECONDS)
        after = cpu_seconds(launcher)
    return after[0] - before[0], after[1] - before[1]


def idle_bytes(folder: Path) -> int:
    recording = folder / "idle.mcap"
    with running(field_scene(folder, WIDTH, HEIGHT, AGENTS), folder, "--record", str(recording)):
        time.sleep(1)
        before = recording.stat().st_size
        time.sleep(IDLE_SECONDS)
    return recording.stat().st_size - before


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ThreadPoolExecutor(1) as pool:  # side by side, so that any other load slows both alike
            without = pool.submit(walk, folder / "plain")
            recorded, own = walk(folder / "recorded", "--record", str(folder / "walk.mcap"))
            plain, _ = without.result()
        size, idle = (folder / "walk.mcap").stat().st_size / 1e6, idle_bytes(folder) / 1e6
    added, share = recorded / plain - 1, own / (recorded - own)
    figures = [
        Figure("the stack's CPU time, s", f"{recorded:.2f}", f"{plain:.2f} without recording"),
        Figure("added by recording, run against run", f"{added:.1%}", "", "10%", added < 0.1),
        Figure("the recorder against the rest, in one run", f"{share:.1%}", "", "10%", share < 0.1),
        Figure("the file, MB", f"{size:.2f}"),
        Figure("an idle minute, MB", f"{idle:.3f}", "", "1", idle < 1),
    ]
    report(f"Recording {AGENTS:,} agents that walk for {WALK_SECONDS:g} s, live", figures)


if __name__ == "__main__":
    main()
