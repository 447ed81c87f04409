"""Whether everyone arrives, on seeded random strokes over real maps: `./run bench arrivals`.

Strokes go through the product's treatment, planner and simulation, in one process. Arriving is
judged from the tracks: resting on one of the 2N cells nearest the end by walking distance.
Following is passing within 10 cells of each part of the route in order, apart from the ground that
the group starts and gathers on.
"""

import argparse
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from sketchpath.bench import baselines
from sketchpath.bench.cases import bare_ground, packed_crowd, random_stroke
from sketchpath.bench.report import Figure, find_data, report
from sketchpath.exports.trajectories import RunHistory
from sketchpath.maps.formats import read_map
from sketchpath.maps.scenes import LoadedScene
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Floats, Ints, pack_floats
from sketchpath.protocol.commands import Assign, Assignment, Command
from sketchpath.protocol.messages import Submit
from sketchpath.protocol.plans import ARRIVE
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.values import Agent, Kind
from sketchpath.services.common.world.grid import cells_at, cells_under, places_of
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.planner.dispatcher import Dispatcher
from sketchpath.services.planner.warm_up import warm_up
from sketchpath.services.simulation.rules import Rules
from sketchpath.services.sketch.treatment import treat

MAPS = ("den520d", "Paris_1_256", "room-64-64-8")
AGENTS, FOLLOWING_CELLS, STEP_SECONDS = 200, 10, 0.25


@dataclass
class Tally:
    strokes: int = 0
    complete: int = 0
    arrived: int = 0
    followed: int = 0
    collided: int = 0
    cpu_seconds: float = 0.0

    def add(self, ground: Ground, route: Floats, tracks: list[Floats], cpu_seconds: float) -> None:
        grid, count = ground.grid(Kind()), len(tracks)
        cells = cells_under(grid, route)
        near_start, near_end = (
            ground.searcher.flood(grid, [c], most=2 * count) for c in cells[[0, -1]]
        )
        arrived = int(np.isin(cells_under(grid, [track[-1] for track in tracks]), near_end).sum())
        first = np.isin(cells, near_start[:count]).argmin()
        end = len(cells) - np.isin(cells[::-1], near_end[:count]).argmin()
        self.followed += sum(follows(track, route[first:end:4]) for track in tracks)
        self.strokes, self.arrived = self.strokes + 1, self.arrived + arrived
        self.complete += arrived == count
        self.cpu_seconds += cpu_seconds

    def __str__(self) -> str:
        agents = self.strokes * AGENTS
        shares = (
            f"{number / agents:.1%}" for number in (self.arrived, self.followed, self.collided)
        )
        return "{} of {} strokes; {} arrive, {} follow, {} collide; {:.2f} s a stroke".format(
            self.complete, self.strokes, *shares, self.cpu_seconds / self.strokes
        )


def follows(track: Floats, route: Floats) -> bool:
    place = 0
    for near in np.abs((route @ (1, 1j))[:, None] - track @ (1, 1j)) <= FOLLOWING_CELLS:
        if not near[place:].any():
            return False
        place += int(near[place:].argmax())
    return True


def collisions(tracks: list[Floats]) -> int:
    """How many come within 0.7 cell of another, at the times at which the baselines step."""
    times, found = np.arange(0, max(track[-1, 0] for track in tracks), STEP_SECONDS), set[int]()
    axes = [[np.interp(times, track[:, 0], track[:, axis]) for track in tracks] for axis in (1, 2)]
    for places in np.transpose(axes):
        found.update(*KDTree(places).query_pairs(0.7))
    return len(found)


def plan_whole(terrain: Terrain, agents: list[Agent], route: Floats) -> tuple[RunHistory, float]:
    """The run's history, and the planner's CPU seconds. The simulation checks every batch."""
    start = LoadedScene(Scene("bench", agents=agents), terrain).snapshot()
    rules, history, world = Rules(start), RunHistory(start), WorldState(start)
    dispatcher, cpu_seconds = Dispatcher(world), 0.0
    command: Command | None = Assign([Assignment([a.id for a in agents], pack_floats(route))])
    while command or dispatcher.wake_tick() is not None:
        entry = command and rules.enter(0, Submit("bench", world.sequence + 1, command))
        began = time.process_time()
        if entry:
            world.apply(entry)
            dispatcher.note(entry)
        command = dispatcher.propose(0, dispatcher.next_budget(), dispatcher.wake_tick() or 0)
        cpu_seconds += time.process_time() - began
        if entry:
            assert not entry.refusal, entry.refusal
            history.apply(entry)
    history.tick = int(world.plans.last_rows()[:, ARRIVE].max())
    return history, cpu_seconds


def measure(name: str, terrain: Terrain, strokes: int, baseline_strokes: int) -> list[Figure]:
    ground, ours = bare_ground(terrain), Tally()
    others = {baselines.leader_and_pauses: Tally(), baselines.local_repair: Tally()}
    grid = ground.grid(Kind())
    for seed in range(strokes):
        stroke = random_stroke(ground, seed)
        agents = packed_crowd(ground, stroke[0], AGENTS)
        crowded = Ground(WorldState(LoadedScene(Scene("bench", agents=agents), terrain).snapshot()))
        route = treat(crowded, np.arange(AGENTS), "walk", stroke, 2.0).route
        history, cpu_seconds = plan_whole(terrain, agents, route)
        timed = list(history.tracks("grid").values())
        ours.add(ground, route, [track[:, 1:3] for track in timed], cpu_seconds)
        ours.collided += collisions(timed)
        starts: Ints = cells_at(grid, [agent.at for agent in agents])
        for method, tally in others.items() if seed < baseline_strokes else ():
            began = time.process_time()
            tracks = method(ground, starts, cells_under(grid, route))
            took = time.process_time() - began
            tally.add(ground, route, [places_of(grid, t).astype(np.float64) for t in tracks], took)
            tally.collided += baselines.collisions(tracks)
    tallies = zip(("  the thesis's method", "  local-repair A*"), others.values(), strict=True)
    return [
        Figure(name, str(ours), target="all arrive", met=ours.complete == strokes),
        *(Figure(method, "", str(tally)) for method, tally in tallies if tally.strokes),
    ]


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strokes", type=int, default=100)
    parser.add_argument("--baseline-strokes", type=int, default=10, help="they are slow")
    options = parser.parse_args(arguments)
    warm_up()
    figures = []
    for name in MAPS:
        if path := find_data(f"movingai/mapf/{name}.map"):
            figures += measure(name, read_map(path), options.strokes, options.baseline_strokes)
    report(f"{AGENTS} agents on random strokes of 300 cells", figures)


if __name__ == "__main__":
    main(sys.argv[1:])
