"""Small random scenes: each must end, with nobody too near, and `stuck` only where that is true.

`./run bench endings [SCENES]`; it also plays a fifth as many of each kind of puzzle.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial.distance import pdist

from sketchpath.bench.puzzles import mixed_puzzle, puzzle, scrambled_puzzle
from sketchpath.bench.random_scenes import RandomScene, mixed_scene
from sketchpath.bench.report import Figure, report
from sketchpath.engine.world import World

LONGEST_SECONDS, FRAME_SECONDS = 900, 0.1
PATROL_SECONDS = 30  # after the script; a patrol is not meant to end
PUZZLES = {
    puzzle: ("puzzles of size 1", "exhaustive search"),
    mixed_puzzle: ("puzzles of mixed sizes", "exhaustive search"),
    scrambled_puzzle: ("scrambled puzzles", "all have a solution"),
}


def played(scene: RandomScene, folder: Path) -> tuple[bool, float, bool]:
    """Whether it ended, the least distance between two bodies, and whether any was stuck."""
    world, closest, is_stuck = World(scene.saved(folder)), np.inf, False
    script_end = max((step["t"] for step in scene.script), default=0)
    while world.time < script_end + LONGEST_SECONDS:
        world.step(FRAME_SECONDS)
        closest = min(closest, pdist(world.xy).min(initial=np.inf))
        is_stuck |= any(happening.event == "stuck" for happening in world.events())
        patrols = any(order.staging.patrol for order in world.state.orders.values())
        if world.time > script_end + PATROL_SECONDS * patrols and (patrols or world.is_idle()):
            return True, closest, is_stuck
    return False, closest, is_stuck


def figures(count: int) -> Iterator[Figure]:
    endless, too_near, misjudged = [], [], {make: list[int]() for make in PUZZLES}
    scenes = [(make, seed) for make in PUZZLES for seed in range(count // 5)]
    for make, seed in [*((None, seed) for seed in range(count)), *scenes]:
        known = make(seed) if make else None
        with TemporaryDirectory() as folder:
            scene = known.scene if known else mixed_scene(seed)
            has_ended, closest, is_stuck = played(scene, Path(folder))
        endless += [seed] * (not has_ended)
        too_near += [seed] * bool(closest < 0.7)
        if make and known and is_stuck == (make is scrambled_puzzle or known.is_solvable()):
            misjudged[make].append(seed)
    for what, seeds, baseline in (
        ("scenes that run on", endless, ""),
        ("scenes in which two come within 0.7 cell", too_near, ""),
        *(
            (f"{what} where `stuck` is wrong", misjudged[make], judge)
            for make, (what, judge) in PUZZLES.items()
        ),
    ):
        yield Figure(what, f"{len(seeds)} {seeds[:5] or ''}", baseline, "0", not seeds)


if __name__ == "__main__":
    scenes = int(sys.argv[1]) if sys.argv[1:] else 5000
    report(f"{scenes:,} random scenes", figures(scenes))
