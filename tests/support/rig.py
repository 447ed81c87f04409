"""The whole system in one process: every service's core, joined by a list in place of the hub."""

from collections import deque

import numpy as np

from sketchpath.exports.trajectories import RunHistory
from sketchpath.maps.movingai import LEGEND
from sketchpath.maps.scenes import LoadedScene
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol import codec
from sketchpath.protocol.messages import Health, Submit, Summon
from sketchpath.protocol.scene import scene_from_json
from sketchpath.services.avatar.core import Avatar
from sketchpath.services.behaviour.core import Behaviours
from sketchpath.services.common.runtime.runfiles import Start
from sketchpath.services.common.runtime.setup import Options
from sketchpath.services.formation.core import Formations
from sketchpath.services.formation.templates import templates_folder
from sketchpath.services.input.core import Input
from sketchpath.services.planner.core import Planner
from sketchpath.services.simulation.core import Simulation
from sketchpath.services.sketch.core import Sketch
from tests.support.checks import Outcome


def terrain_of(rows, heights=None):
    """From rows of MovingAI characters, or from an array that is true where it is walkable."""
    if isinstance(rows, np.ndarray):
        rows = ["".join("." if cell else "@" for cell in row) for row in rows]
    surface = np.array([[LEGEND[cell] for cell in row] for row in rows], np.uint8)
    return Terrain.flat(surface) if heights is None else Terrain(surface, np.float32(heights))


def open_ground(width, height):
    return np.ones((height, width), bool)


def block_of(left, top, columns, count, first_id=1, spacing=1, **more):
    """Agents in rows, as a scene lists them."""
    return [
        {"id": first_id + n, "at": [left + n % columns * spacing, top + n // columns * spacing]}
        | more
        for n in range(count)
    ]


def circle(x, y, radius, turns=1.0, start=0.0):
    angles = start + np.linspace(0, 2 * np.pi * turns, int(48 * turns))
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)]).tolist()


def summoned(role, name):
    if role == "behaviour":
        return Behaviours(name)
    if role == "avatar":
        return Avatar(name)
    return Formations(name, templates_folder())


class Rig:
    """`network(message, receiver)` may return the delays, in seconds, of a message's copies."""

    def __init__(
        self, terrain, agents, script=(), clock="stepped", until=None, network=None, **more
    ):
        self.terrain = terrain if isinstance(terrain, Terrain) else terrain_of(terrain)
        document = {"map": "test", "agents": agents, "script": list(script), **more}
        self.scene = scene_from_json(document, "test")
        self.start = Start(LoadedScene(self.scene, self.terrain).snapshot(), self.scene.script)
        self.options = Options(clock=clock, until_seconds=until)
        self.journal, self.now, self._network = [], 0.0, network
        self._queue, self._delayed, self._submitted = deque(), [], 0
        self.cores = {
            "simulation": Simulation(self.start, self.options, self.journal.append),
            "input": Input("input"),
            "sketch": Sketch("sketch"),
            "planner": Planner("planner"),
        }
        self.heard = []  # every message of the types in `overhear`
        self.overhear = ()
        self.publish(*(Health(role, role, 1, "ready") for role in ("input", "sketch", "planner")))

    @property
    def world(self):
        return self.cores["simulation"].rules.world

    def publish(self, *messages):
        for message in messages:
            message = codec.decode(codec.encode(message))
            if isinstance(message, Summon) and message.role not in self.cores:
                name = f"{message.role}.{len(self.journal)}"
                self.cores[message.role] = summoned(message.role, name)
                self.publish(Health(name, message.role, 1, "ready"))
            if isinstance(message, self.overhear):
                self.heard.append(message)
            for role, core in self.cores.items():
                if isinstance(message, core.listens):
                    for delay in self._network(message, role) if self._network else [0]:
                        if delay:
                            self._delayed.append((self.now + delay, role, message))
                        else:
                            self._queue.append((role, message))

    def submit(self, command):
        """Returns its entry."""
        self._submitted += 1
        submit = Submit("test", self._submitted, command)
        self.publish(*self.cores["simulation"].handle(submit, self.now))
        return self.journal[-1]

    def turn(self, seconds=0.005):
        self.now += seconds
        due = [item for item in self._delayed if item[0] <= self.now]
        self._delayed = [item for item in self._delayed if item[0] > self.now]
        self._queue.extend(item[1:] for item in sorted(due, key=lambda item: item[0]))
        for core in list(self.cores.values()):
            self.publish(*core.poll(self.now))
            while self._queue:
                role, message = self._queue.popleft()
                if role in self.cores:
                    self.publish(*self.cores[role].handle(message, self.now))

    def run_until(self, condition, seconds=0.005, most_turns=100_000):
        for _ in range(most_turns):
            if condition():
                return
            self.turn(seconds)
        raise AssertionError("the condition never came true")

    def run(self, seconds=0.005):
        """To the end. Separation, walls and speed are checked on the way out."""
        self.run_until(lambda: self.world.controls.finished, seconds)
        return self.outcome()

    def outcome(self):
        outcome = Outcome(self.scene, self.terrain, RunHistory(self.start.snapshot, self.journal))
        outcome.check()
        return outcome


def play(terrain, agents, script, **more):
    return Rig(terrain, agents, script, **more).run()


def draw(terrain, agents, *strokes, **more):
    """Select everyone and draw these strokes at time zero."""
    script = [{"t": 0, "select": "all"}, *({"t": 0, "stroke": stroke} for stroke in strokes)]
    return play(terrain, agents, script, **more)
