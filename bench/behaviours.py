"""A thousand behaving agents on the real stack and the live clock: `./run bench behaviours`.

The crowd is the plaza's, on the plaza repeated four times each way. The baseline is the same scene
on the stepped clock, where time waits for every service: what the agents would do with no delay.
"""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import psutil
from msgspec.structs import replace

from sketchpath.bench.report import Figure, report
from sketchpath.bench.stacks import LAUNCHER, PATIENCE_SECONDS, running, wait_for
from sketchpath.maps.native import format_terrain
from sketchpath.maps.scenes import load_scene
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol import connect
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.values import Agent
from sketchpath.services.behaviour.engine import warm_up

PIGEONS_GROWTH = {"forage": 1.2, "flee": 30.0}
AGENTS, TILES = 1000, 4
SETTLING_SECONDS, SECONDS = 4, 20
HITCH_SECONDS = 0.3  # a stop shorter than this, between two steps, is no part of any action


@dataclass(frozen=True)
class Walks:
    cells_per_second: float  # for each agent
    hitches_per_minute: float
    closest_cells: float


def tiled_plaza(folder: Path) -> Path:
    stage = load_scene("plaza")
    scene, terrain = stage.scene, stage.terrain
    repeats = TILES, TILES
    large = Terrain(np.tile(terrain.surface, repeats), np.tile(terrain.heights, repeats))
    corners = [(x * terrain.width, y * terrain.height) for x, y in np.ndindex(TILES, TILES)]
    places = [((a.at[0] + x, a.at[1] + y), a.kind) for x, y in corners for a in scene.agents]
    agents = [Agent(number, *place) for number, place in enumerate(places[:AGENTS], start=1)]
    props = [
        replace(prop, at=(prop.at[0] + x, prop.at[1] + y), id=0)
        for x, y in corners
        for prop in scene.props
    ]
    (folder / "plazas.terrain").write_text(format_terrain(large))
    lessons = [  # the pigeons have been taught what the doves know
        replace(each, kind="pigeon", growth=PIGEONS_GROWTH[each.name])
        for each in scene.behaviours
        if each.name in PIGEONS_GROWTH
    ]
    taught = lessons + scene.behaviours
    scene = replace(scene, map="plazas.terrain", agents=agents, props=props, behaviours=taught)
    (folder / "plazas.json").write_bytes(msgspec.json.encode(scene))
    return folder / "plazas.json"


def walks_in(folder: Path, fliers: set[int]) -> Walks:
    rows = np.loadtxt(folder / "trajectories.csv", delimiter=",", skiprows=1)
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    changes, ends = np.diff(rows, axis=0), rows[1:, 1]
    counts = (changes[:, 0] == 0) & (ends > SETTLING_SECONDS) & (ends < SECONDS)
    cells, seconds = np.hypot(changes[counts, 2], changes[counts, 3]), changes[counts, 1]
    lived = AGENTS * (SECONDS - SETTLING_SECONDS)
    hitches = ((cells == 0) & (seconds < HITCH_SECONDS)).sum()
    tracks = np.split(rows, np.flatnonzero(changes[:, 0]) + 1)
    closest = _closest([track for track in tracks if track[0, 0] not in fliers])
    return Walks(cells.sum() / lived, 60 * hitches / lived, closest)


def _closest(tracks: list[Floats]) -> float:
    from scipy.spatial import KDTree

    times = np.arange(0, SECONDS, 1 / 40)
    places = np.array([[np.interp(times, t[:, 1], t[:, axis]) for axis in (2, 3)] for t in tracks])
    return float(min(KDTree(at).query(at, 2)[0][:, 1].min() for at in places.transpose(2, 0, 1)))


def cpu_seconds(launcher: psutil.Process) -> dict[str, float]:
    processes = {"hub": launcher} | {child.cmdline()[-1]: child for child in launcher.children()}
    return {role: sum(process.cpu_times()[:2]) for role, process in processes.items()}


def live(scene: Path, out: Path) -> tuple[float, dict[str, float]]:
    """Simulated seconds for each second, and the share of a core that each process takes."""
    flags = "--until", str(SECONDS + 1), "--out", str(out)
    with running(scene, scene.parent, *flags) as (launcher, join_file):
        with connect(join_file) as world:
            marks = []
            for second in (SETTLING_SECONDS, SECONDS):
                wait_for(lambda second=second: world.time >= second)  # type: ignore[misc]
                marks.append((time.monotonic(), world.time, cpu_seconds(launcher)))
        wait_for(lambda: launcher.status() == psutil.STATUS_ZOMBIE)
    (began, first, before), (ended, last, after) = marks
    cores = {role: (after[role] - before[role]) / (ended - began) for role in before}
    return (last - first) / (ended - began), cores


def stepped(scene: Path, out: Path) -> None:
    flags = ["--headless", "--until", str(SECONDS + 1), "--out", str(out)]
    command = [sys.executable, str(LAUNCHER), "run", str(scene), *flags]
    subprocess.run(command, check=True, capture_output=True, timeout=PATIENCE_SECONDS)


def main() -> None:
    warm_up()
    with tempfile.TemporaryDirectory() as name:
        scene = tiled_plaza(folder := Path(name))
        written = json.loads(scene.read_text())
        flies = {name for name, kind in written["kinds"].items() if kind["moves"] == "fly"}
        fliers = {agent["id"] for agent in written["agents"] if agent["kind"] in flies}
        stepped(scene, folder / "stepped")
        rate, cores = live(scene, folder / "live")
        ours, ideal = walks_in(folder / "live", fliers), walks_in(folder / "stepped", fliers)
    share, total = ours.cells_per_second / ideal.cells_per_second, sum(cores.values())
    busiest = sorted(cores, key=lambda role: -cores[role])[:3]
    figures = [
        Figure(
            "simulated seconds a second",
            f"{rate:.3f}",
            "1, the wall clock",
            "at least 0.99",
            rate >= 0.99,
        ),
        Figure(
            "cells walked a second, by each",
            f"{ours.cells_per_second:.2f}",
            f"{ideal.cells_per_second:.2f}, stepped",
            "at least 95% of that",
            share >= 0.95,
        ),
        Figure(
            f"stops under {HITCH_SECONDS} s, a minute, for each",
            f"{ours.hitches_per_minute:.1f}",
            f"{ideal.hitches_per_minute:.1f}, stepped",
        ),
        Figure(
            "the closest two came, in cells",
            f"{ours.closest_cells:.2f}",
            f"{ideal.closest_cells:.2f}, stepped",
            "at least 0.7",
            ours.closest_cells >= 0.7,
        ),
        Figure("cores that the whole stack takes", f"{total:.2f}", "", "under 1", total < 1),
        *(Figure(f"  {role}", f"{cores[role]:.2f}") for role in busiest),
    ]
    report(f"{AGENTS:,} behaving agents on {TILES**2} plazas, for {SECONDS} s", figures)


if __name__ == "__main__":
    main()
