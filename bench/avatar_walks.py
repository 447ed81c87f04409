"""Scripted runs of humanoids in one process, on the stepped clock, for the avatar's benchmark."""

import time
from collections import deque
from typing import NamedTuple

import msgspec
import numpy as np

from sketchpath.bench.avatar_judge import Verdict, judge, shown
from sketchpath.bench.cases import open_field
from sketchpath.maps.scenes import LoadedScene, load_scene
from sketchpath.protocol.arrays import unpack_ints
from sketchpath.protocol.commands import Pose
from sketchpath.protocol.messages import Entry, Health, Message
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.state import Snapshot, State
from sketchpath.services.avatar.core import Avatar
from sketchpath.services.avatar.keyqueue import KeyQueue, QueueSettings
from sketchpath.services.avatar.surroundings import WalkTrack
from sketchpath.services.common.runtime.runfiles import Start
from sketchpath.services.common.runtime.serving import Core
from sketchpath.services.common.runtime.setup import Options
from sketchpath.services.input.core import Input
from sketchpath.services.planner.core import Planner
from sketchpath.services.simulation.core import Simulation
from sketchpath.services.sketch.core import Sketch

PATIENCE_SECONDS = 30.0  # the paper's, for one walk
MOST_SHIFT_CELLS = 2.0  # one cycle of the gait
SAMPLES_PER_TICK = 4  # under 1 cm of a walk
WIDTH, HEIGHT, THICKET_PROPS = 22, 13, 15


class TimedQueue(KeyQueue):
    def __init__(self, settings: QueueSettings) -> None:
        super().__init__(settings)
        self.seconds: list[float] = []  # of CPU, for each key frame
        self.failures = 0

    def push(self, track: WalkTrack, known: int) -> bool:
        began = time.thread_time()
        found = super().push(track, known)
        self.seconds.append(time.thread_time() - began)
        self.failures += not found
        return found


class Walk(NamedTuple):
    start: Snapshot
    journal: list[Entry]
    has_passed: bool  # it reached the lane's end in time, without leaving the lane
    stops: int  # how often it was held or barred

    def verdict(self) -> Verdict:
        return judge(shown(self.start, self.journal, SAMPLES_PER_TICK))


def seeded(name: str, seed: int) -> LoadedScene:
    """The seed also moves the obstacles along the lane, so that key frames fall differently."""
    stage, shift = load_scene(name), np.random.default_rng(seed).uniform(0, MOST_SHIFT_CELLS)
    props = [msgspec.structs.replace(p, at=(p.at[0] + shift, p.at[1])) for p in stage.scene.props]
    return LoadedScene(msgspec.structs.replace(stage.scene, props=props, seed=seed), stage.terrain)


def random_props(chance: np.random.Generator, count: int) -> list[dict[str, object]]:
    """As a scene lists them, in the middle of a field of WIDTH by HEIGHT."""
    return [
        {
            "shape": shape,
            "at": chance.uniform((6, 2), (WIDTH - 6, HEIGHT - 3)).round(2).tolist(),
            "turn": chance.uniform(0, 360),
            "length": chance.uniform(0.5, 1.2 if shape == "door" else 5),
            "height": chance.uniform(0.9, 2.0),
            "radius": chance.uniform(0.01, 0.1),
            "tilt": chance.uniform(-15, 15),
        }
        for shape in chance.choice(["beam", "branch", "pole", "door"], count).tolist()
    ]


def thicket(seed: int) -> LoadedScene:
    """Five humanoids are sent through random props."""
    rows = range(2, HEIGHT - 2, 2)
    scene = {
        "map": "field",
        "seed": seed,
        "kinds": {"walker": {"body": "humanoid", "speed": 1.4}},
        "agents": [{"id": y, "at": [1, y], "kind": "walker"} for y in rows],
        "props": random_props(np.random.default_rng(seed), THICKET_PROPS),
        "script": [{"t": 0, "order": [{"agents": [y], "goal": [WIDTH - 2, y]} for y in rows]}],
    }
    return LoadedScene(msgspec.convert(scene, Scene), open_field(WIDTH))


def walk(stage: LoadedScene, queue: KeyQueue) -> Walk:
    start, journal = stage.snapshot(), list[Entry]()
    options = Options(clock="stepped", until_seconds=PATIENCE_SECONDS)
    simulation = Simulation(Start(start, stage.scene.script), options, journal.append)
    cores: list[Core] = [simulation, Input("input"), Sketch("sketch"), Planner("planner")]
    cores.append(Avatar("avatar", queue))
    roles = "input", "sketch", "planner", "avatar"
    waiting, now = deque[Message](Health(role, role, 1, "ready") for role in roles), 0.0
    while not simulation.rules.world.controls.finished:
        now += 0.005
        waiting.extend(message for core in cores for message in core.poll(now))
        while waiting:
            message = waiting.popleft()
            for core in cores:
                waiting.extend(
                    core.handle(message, now) if isinstance(message, core.listens) else ()
                )
    commands = [entry.submit.command for entry in journal if entry.submit]
    poses = [command for command in commands if isinstance(command, Pose)]
    stops = sum(len(unpack_ints(p.held, 4)) + len(unpack_ints(p.barred, 3)) for p in poses)
    return Walk(start, journal, _has_passed(stage, simulation.rules.world), stops)


def _has_passed(stage: LoadedScene, state: State) -> bool:
    steering, place = stage.scene.script[0].steer, tuple(state.positions(state.tick)[0, :2])
    return bool(steering and place == tuple(steering.cells[-1]) and not len(state.barred))
