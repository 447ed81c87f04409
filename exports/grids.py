"""A run as files for planners: a ROS keep-out mask, and a MovingAI map and scenario."""

from pathlib import Path

import numpy as np

from sketchpath.exports.progress import tell
from sketchpath.exports.run import Run
from sketchpath.maps.movingai import format_map
from sketchpath.maps.ros import write_ros
from sketchpath.maps.scenario import format_scenario
from sketchpath.maps.terrain import Surface
from sketchpath.protocol.errors import JobFailed
from sketchpath.protocol.files import write_atomically


def write_keepout(run: Run, path: Path) -> None:
    if not (fenced := run.fenced()).any():
        tell("no fence stands at the end of the run, so the mask is empty")
    write_ros(fenced, run.units, path)


def write_map(run: Run, path: Path) -> None:
    terrain = run.edited_terrain()
    terrain.surface[run.fenced()] = Surface.WALL
    with write_atomically(path) as file:
        file.write(format_map(terrain).encode())


def write_scenario(run: Run, path: Path) -> None:
    """A row for each walker that lives to the end: where it began, and where it is to rest."""
    from sketchpath.services.planner.mapf.octile import route_lengths

    history, free = run.history, run.edited_terrain().walkable & ~run.fenced()
    homes = dict(zip(history.ids.tolist(), map(tuple, history.homes().tolist()), strict=True))
    latest = {life.agent: life for life in run.all_lives}
    goals: dict[tuple[int, int], tuple[int, int]] = {}  # by start
    for agent, goal in homes.items():
        life = latest[agent]
        x, y = np.rint(life.track[0, 1:3] - (life.kind.size - 1) / 2).astype(int).tolist()
        if life.kind.moves == "walk" and free[y, x] and free[goal[::-1]]:
            goals.setdefault((x, y), goal)
    starts, ends = (
        np.array(list(side), np.int32).reshape(-1, 2) for side in (goals, goals.values())
    )
    lengths = np.array(route_lengths(free, starts, ends, "jps") if goals else [], np.float64)
    if not (fit := np.isfinite(lengths)).any():
        raise JobFailed(
            f"{path}: no walker that lives to the end has a way from its start to its goal"
        )
    if left_out := len(latest) - int(fit.sum()):
        tell(
            f"{left_out} of {len(latest)} agents have no row: they were removed, fly or swim, "
            "share a start, or have no way on the map as it is at the end"
        )
    text = format_scenario(f"{path.stem}.map", free, starts[fit], ends[fit], lengths[fit])
    with write_atomically(path) as file:
        file.write(text.encode(errors="replace"))
