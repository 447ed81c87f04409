"""Table I of Hsu and Li on reconstructed scenes, the time for a key frame, and a live crowd.

`./run bench avatar [SEEDS]`. Times for key frames are CPU time on one core.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path

import msgspec
import numpy as np

from sketchpath.bench.avatar_judge import judge, shown
from sketchpath.bench.avatar_walks import TimedQueue, Walk, seeded, thicket, walk
from sketchpath.bench.cases import open_field
from sketchpath.bench.report import Figure, report
from sketchpath.bench.stacks import LAUNCHER
from sketchpath.exports import journal
from sketchpath.exports.trajectories import RunHistory
from sketchpath.maps.native import format_terrain
from sketchpath.maps.scenes import LoadedScene
from sketchpath.protocol.changes import Cut
from sketchpath.protocol.messages import Entry
from sketchpath.protocol.plans import ARRIVE, X
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.avatar.keyqueue import QueueSettings
from sketchpath.services.avatar.warm_up import warm_up

SEEDS = 20
PAPER_SIZES = range(3, 8)
# Per cent, for those sizes: passed at the first attempt, and passed within 30 s.
PAPER = {
    "a": ((0, 100, 100, 100, 100), (100,) * 5),
    "b": ((0, 100, 100, 100, 100), (100,) * 5),
    "c": ((0, 67, 100, 100, 67), (100,) * 5),
    "d": ((0,) * 5, (0, 67, 33, 67, 100)),
}
CHOSEN = QueueSettings()
MOST_SECONDS_A_KEY = 0.002
CROWD = 30
LAST_PROP_X = 28
LATEST_SHARE = 1.1  # of the stepped run's time


def _target(scene: str, settings: QueueSettings) -> float | None:
    """For the share that passes at the first attempt."""
    if scene == "d":
        return 0.95 if settings == CHOSEN else None
    return 1.0 if 4 <= settings.size <= 6 else None


def _row(
    scene: str, settings: QueueSettings, seeds: int, judges: Executor
) -> tuple[Figure, list[float]]:
    queue = TimedQueue(settings)
    walks = [walk(seeded(f"obstacles-{scene}", seed), queue) for seed in range(seeds)]
    verdicts = list(judges.map(Walk.verdict, walks))  # only now, so as not to disturb the timing
    passed = np.array([w.has_passed and v.is_clear for w, v in zip(walks, verdicts, strict=True)])
    stops = np.array([each.stops for each in walks])
    straight, target = float((passed & (stops == 0)).mean()), _target(scene, settings)
    measured = (
        f"{straight:.0%}, {passed.mean():.0%}; {stops.mean():.1f} stops; "
        f"{1 - queue.failures / len(queue.seconds):.1%} of {len(queue.seconds) / seeds:.0f}; "
        f"{np.percentile(queue.seconds, 99) * 1e3:.2f} ms; "
        f"{min(min(verdict) for verdict in verdicts) * 1e3:.0f} mm"
    )
    paper = ""
    if settings.size in PAPER_SIZES:
        paper = ", ".join(f"{row[PAPER_SIZES.index(settings.size)]}%" for row in PAPER[scene])
    what = f"{scene.upper()}, queue {settings.size}"
    what += "" if settings.backtracks else ", no backtracking"
    if target is None:
        return Figure(what, measured, paper), queue.seconds
    return Figure(what, measured, paper, f"{target:.0%}", straight >= target), queue.seconds


def _table(seeds: int, judges: Executor) -> Iterator[Figure]:
    for scene in PAPER:
        yield from (_row(scene, QueueSettings(size), seeds, judges)[0] for size in PAPER_SIZES)
        figure, seconds = _row(scene, CHOSEN, seeds, judges)
        yield figure
        yield _time_a_key("  a key frame", seconds)
        gap = _plain_gap(scene)
        yield Figure("  the plain walk", f"{gap * 1e3:.0f} mm", target="collides", met=gap < 0)
    yield _row("d", CHOSEN._replace(backtracks=False), seeds, judges)[0]


def _time_a_key(what: str, seconds: list[float]) -> Figure:
    median, slow, most = np.percentile(seconds, [50, 99, 100]).tolist()
    measured = f"median {median * 1e3:.2f} ms, p99 {slow * 1e3:.2f} ms, most {most * 1e3:.2f} ms"
    return Figure(what, measured, "14.2 frames a second", "p99 2 ms", slow <= MOST_SECONDS_A_KEY)


def _thickets(seeds: int) -> Figure:
    """Many of these searches fail, and failing is what takes time."""
    queue = TimedQueue(CHOSEN)
    for seed in range(seeds):
        walk(thicket(seed), queue)
    failed = queue.failures / len(queue.seconds)
    return _time_a_key(f"a key frame among random props; {failed:.1%} fail", queue.seconds)


def _plain_gap(scene: str) -> float:
    """The walk that it takes with the props gone, judged with them there."""
    stage = seeded(f"obstacles-{scene}", 0)
    bare = LoadedScene(msgspec.structs.replace(stage.scene, props=[]), stage.terrain)
    plain = walk(bare, TimedQueue(CHOSEN))
    return plain._replace(start=stage.snapshot()).verdict().props


def _crowd_scene(folder: Path, speed: float) -> Path:
    """Ranks of ten, drawn under two beams, through a row of door frames, and between poles."""
    rows = range(15, 26)
    props = [
        {"shape": "beam", "at": [14, 20], "turn": 90, "length": 20, "height": 1.5},
        *({"shape": "door", "at": [20, y], "turn": 90, "length": 0.56, "height": 2} for y in rows),
        *({"shape": "pole", "at": [24, y + 0.32], "height": 1.0} for y in rows),
        {"shape": "beam", "at": [LAST_PROP_X, 20], "turn": 80, "length": 20, "height": 1.4},
    ]
    scene = {
        "map": "field.terrain",
        "kinds": {"walker": {"body": "humanoid", "speed": speed}},
        "agents": [
            {"id": n + 1, "at": [8 + n // 10, 15 + n % 10], "kind": "walker"} for n in range(CROWD)
        ],
        "props": props,
        "script": [{"t": 0, "select": "all"}, {"t": 0.5, "stroke": [[11, 20], [36, 20]]}],
    }
    (folder / "field.terrain").write_text(format_terrain(open_field(44)))
    (folder / "crowd.json").write_text(json.dumps(scene))
    return folder / "crowd.json"


def _run(scene: Path, *flags: str) -> journal.Journal:
    out = scene.parent / f"out{len(flags)}"
    arguments = ["run", str(scene), "--headless", "--out", str(out), *flags]
    subprocess.run([sys.executable, LAUNCHER, *arguments], check=True, capture_output=True)
    return journal.read_journal(out / journal.NAME)


def _late_stops(entries: list[Entry]) -> int:
    """Nothing else in this scene cuts a plan without a `pose` command."""
    return sum(not e.submit and any(isinstance(c, Cut) for c in e.changes) for e in entries)


def _seconds_taken(run: journal.Journal) -> float:
    """Until the last is at rest; inf if some never got past the props."""
    last = RunHistory(run.start, run.entries).plans.last_rows()
    is_through = (last[:, X] > LAST_PROP_X).all() and last[:, ARRIVE].max() <= run.last_tick
    return float(last[:, ARRIVE].max() / TICKS_PER_SECOND) if is_through else np.inf


def _crowd(speed: float) -> Figure:
    with tempfile.TemporaryDirectory() as name:
        scene = _crowd_scene(Path(name), speed)
        ideal = _seconds_taken(_run(scene))
        live = _run(scene, "--realtime", "--until", f"{ideal * LATEST_SHARE:.1f}")
    took, late = _seconds_taken(live), _late_stops(live.entries)
    verdict = judge(shown(live.start, live.entries, 2))
    gap = f"least gap {min(verdict) * 1e3:.0f} mm"
    return Figure(
        f"{CROWD} humanoids at {speed:g} m/s, live",
        f"all through in {took:.1f} s; {late} stops for late poses; {gap}",
        f"{ideal:.1f} s, stepped",
        "no stops",
        bool(np.isfinite(took) and not late and verdict.is_clear),
    )


def main() -> None:
    warm_up()
    seeds = int(sys.argv[1]) if sys.argv[1:] else SEEDS
    columns = "first attempt, in 30 s; stops; searches that succeed; p99; least gap"
    with ProcessPoolExecutor() as judges:
        title = f"Table I, {seeds} seeds: {columns}. The baseline is the paper's"
        report(title, _table(seeds, judges))
    report("Beyond the paper", [_thickets(seeds), _crowd(1.4), _crowd(4.0)])


if __name__ == "__main__":
    main()
