"""The pen page: its script time a frame in Chromium, and pen-up to first step with many pages.

Script time is the CPU time of all the page's JavaScript, over the frames that it drew. For the
latency, each page is a WebSocket that takes every frame and draws 60 samples a second, so that the
figure is the run's and not that of eight browsers on its cores.
"""

import asyncio
import json
import random
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Origin

from sketchpath.bench.cases import bare_ground, open_field, packed_crowd, write_scene
from sketchpath.bench.devtools import BrowserWindow, debugging, find_chromium
from sketchpath.bench.latency import Hand
from sketchpath.bench.report import Figure, report
from sketchpath.bench.stacks import running, wait_for
from sketchpath.protocol import commands
from sketchpath.protocol.arrays import pack_floats
from sketchpath.protocol.messages import Submit
from sketchpath.protocol.plans import DEPART
from sketchpath.protocol.state import UNPLANNED
from sketchpath.protocol.values import TICKS_PER_SECOND, Agent
from sketchpath.services.common.strokes.camera import SCRIPT_CAMERA, SCRIPT_PIXELS_PER_CELL

SIDE_CELLS, WALKERS, WATCHED_SECONDS = 128, 1000, 8
PAGES, CROWD_SIDE, STROKES, SAMPLES = 8, 5, 96, 60
COUNT_DRAWINGS = """{
    const clear = CanvasRenderingContext2D.prototype.clearRect;
    window.drawn = 0;
    CanvasRenderingContext2D.prototype.clearRect = function (...box) {
        drawn++;
        clear.apply(this, box);
    };
}"""


@contextmanager
def served(agents: list[Agent]) -> Iterator[tuple[Hand, str, Path]]:
    """A live run on open ground, its page's address, and a folder."""
    with tempfile.TemporaryDirectory() as name:
        scene = write_scene(folder := Path(name), open_field(SIDE_CELLS), agents)
        with running(scene, folder, "--web") as (_, join_file):
            address = wait_for(lambda: re.search(r"http://\S+", (folder / "log").read_text()))[0]
            hand = Hand(join_file)
            yield hand, address, folder
            hand.close()


def script_milliseconds(program: str, count: int) -> float:
    """All are in sight, selected and walking, on a tablet's screen."""
    crowd = packed_crowd(bare_ground(open_field(SIDE_CELLS)), (24, 64), count)
    ids = [agent.id for agent in crowd]
    with served(crowd) as (hand, address, folder), debugging(program, folder / "b") as socket:
        window = BrowserWindow(socket)
        window.open(address, density=2)
        window.call("Network.disable")
        wait_for(lambda: window.value("!!document.getElementById('path')"))
        whole = json.dumps({"x": SIDE_CELLS / 2, "y": SIDE_CELLS / 2, "scale": 6})
        window.value(f"import('./main.js').then(main => void Object.assign(main.view, {whole}))")
        window.value(COUNT_DRAWINGS)
        window.call("Performance.enable", timeDomain="threadTicks")
        route = pack_floats([(24, 64), (110, 40), (110, 100), (24, 100)])
        hand.submit(commands.Select(ids))
        hand.submit(commands.Assign([commands.Assignment(ids, route)]))
        hand.seconds_until_moving(count // 2 + 1, time.monotonic())

        def spent() -> tuple[float, int]:
            metrics = window.call("Performance.getMetrics")["metrics"]
            seconds = next(each["value"] for each in metrics if each["name"] == "ScriptDuration")
            return seconds, window.value("drawn")

        before = spent()
        hand.rest(WATCHED_SECONDS)
        seconds, frames = np.subtract(spent(), before)
    return float(1000 * seconds / frames)


def crowd_of(page: int) -> list[Agent]:
    cells = np.ndindex(CROWD_SIDE, CROWD_SIDE)
    return [Agent(100 * page + n, (4 + x, 4 + 15 * page + y)) for n, (x, y) in enumerate(cells)]


async def until(condition: Callable[[], object]) -> None:
    while not condition():
        await asyncio.sleep(0.002)


async def take_frames(socket: ClientConnection) -> None:
    while True:
        await socket.send('{"type": "next"}')
        await socket.recv()


async def draw(socket: ClientConnection, y: float) -> float:
    """A wave across the field, in a second. Returns the time of pen-up."""
    camera, along = msgspec.to_builtins(SCRIPT_CAMERA), np.linspace(0, 1, SAMPLES)
    cells = np.column_stack([6 + 100 * along, y + 3 * np.sin(12 * along)])
    pixels = (cells * SCRIPT_PIXELS_PER_CELL).tolist()
    for number, (across, down) in enumerate([*pixels, pixels[-1]]):
        await asyncio.sleep(1 / SAMPLES)
        now = time.monotonic()
        sample = {"x": across, "y": down, "seconds": now, "contact": number < SAMPLES}
        await socket.send(json.dumps({"type": "draw", "camera": camera, "samples": [sample]}))
    return now


async def direct(hand: Hand, address: str, page: int, strokes: int) -> list[float]:
    """One person's seconds from pen-up to first step. Each stroke finds the crowd at rest."""
    site, _, query = address.partition("/?")
    crowd, chance, found = crowd_of(page), random.Random(page), []
    ids = [agent.id for agent in crowd]

    def departures() -> list[int]:
        plans, slots = hand.state.plans, hand.state.slots(ids)
        walking = slots[plans.end[slots] - plans.first[slots] > 1]
        return list(plans.rows[plans.first[walking] + 1, DEPART].tolist())

    def is_planned() -> bool:
        return bool((hand.state.agents["phase"][hand.state.slots(ids)] != UNPLANNED).all())

    place = f"ws{site.removeprefix('http')}/socket?{query}"
    async with connect(place, origin=Origin(site), proxy=None, max_size=None) as socket:
        person = json.loads(await socket.recv())["you"]
        taking = asyncio.create_task(take_frames(socket))
        for _ in range(strokes):
            hand.replica.submit(commands.Remove(ids))
            hand.replica.submit(commands.Spawn(crowd))
            hand.replica.send(Submit(hand.replica.name, 0, commands.Select(ids), person=person))
            await asyncio.sleep(chance.uniform(0.1, 0.3))
            lifted = await draw(socket, 6 + 15 * page)
            await until(departures)
            ahead = (min(departures()) - hand.ticks()) / TICKS_PER_SECOND
            found.append(time.monotonic() - lifted + max(ahead, 0))
            await until(is_planned)  # or removing them would void a batch that others are in
        taking.cancel()
    return found


async def at_once(hand: Hand, address: str, pages: int) -> list[float]:
    strokes = STROKES // max(pages, 3)
    people = asyncio.gather(*(direct(hand, address, page, strokes + 1) for page in range(pages)))
    while not people.done():
        hand.poll(0)
        await asyncio.sleep(0.002)
    return [seconds for each in await people for seconds in each[1:]]


def latency_milliseconds(pages: int) -> tuple[float, float]:
    """The median, and p95."""
    with served(crowd_of(0)) as (hand, address, _):
        median, slow = np.percentile(asyncio.run(at_once(hand, address, pages)), [50, 95]) * 1000
    return median, slow


def main() -> None:
    figures = []
    if program := find_chromium():
        few, many = (script_milliseconds(program, count) for count in (10, WALKERS))
        what = f"script time for a frame, {WALKERS:,} agents walking"
        figures += [Figure(what, f"{many:.1f} ms", f"{few:.1f} ms, 10 agents", "4 ms", many <= 4)]
    else:
        print("skipped: the script time needs chromium")
    alone, together = latency_milliseconds(1), latency_milliseconds(PAGES)
    figures.append(
        Figure(
            f"pen-up to first step, {PAGES} pages drawing",
            f"{together[1]:.0f} ms p95, {together[0]:.0f} ms median",
            f"{alone[1]:.0f} ms p95, {alone[0]:.0f} ms median, one page",
            "p95 at most twice one page's",
            together[1] <= 2 * alone[1],
        )
    )
    report("The pen page", figures)


if __name__ == "__main__":
    main()
