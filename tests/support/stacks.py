"""A small live stack, and asking how it is doing."""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen

import psutil

from sketchpath.bench.stacks import BusProbe
from tests.support.processes import live_stack, wait_for, write_scene

ROWS = ["." * 40] * 20
AGENTS = [{"id": number, "at": [2, 2 * number]} for number in range(1, 7)]


@dataclass
class Running:
    launcher: Popen
    folder: Path
    probe: BusProbe

    @property
    def join(self):
        return self.folder / "run.join"

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def service(self, role, remote=False):
        services = self.probe.status().services
        return next((one for one in services if (one.name, one.remote) == (role, remote)), None)

    def process(self, role):
        return psutil.Process(wait_for(lambda: self.probe.ready_pid(role), f"the {role}"))


@contextmanager
def small_stack(folder, *flags, clock=("--realtime",), script=(), **options):
    """Six agents at the left of an open field of 40 x 20."""
    folder.mkdir(exist_ok=True)
    scene = write_scene(folder, ROWS, AGENTS, script)
    with (
        live_stack(scene, folder, "--headless", *clock, *flags, **options) as launcher,
        BusProbe(folder / "run.join") as probe,
    ):
        yield Running(launcher, folder, probe)
