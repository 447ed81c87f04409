"""Load time and memory of each map format at three sizes, and how soon too large a map is refused.

Each load runs in a process of its own. The baseline is the same format at the middle size: a
cell of the largest map may cost up to twice as much.
"""

import base64
import json
import os
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from sketchpath.bench.report import Figure, report
from sketchpath.maps.glest import HEADER
from sketchpath.maps.movingai import format_map
from sketchpath.maps.native import format_terrain
from sketchpath.maps.ros import write_ros
from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Bools, Singles
from sketchpath.protocol.limits import MAX_MAP_SIDE_CELLS
from sketchpath.protocol.values import Units

SIDES = (512, 1600, MAX_MAP_SIDE_CELLS)
MOST_GROWTH, REFUSAL_SECONDS = 2.0, 1.0
ROOT = Path(__file__).resolve().parents[1]
# The best of three, since a virtual machine is slow to hand out pages for the first time. Memory
# is traced in a further load, since tracing slows it. Pillow's pixels are not traced.
LOAD = """
import sys, time, timeit, tracemalloc, pathlib, sketchpath.maps.tiled.collision
from sketchpath.maps.formats import read_map
path = pathlib.Path(sys.argv[1])
load = lambda: read_map(path)
seconds = min(timeit.repeat(load, timer=time.process_time, number=1, repeat=3))
tracemalloc.start()
load()
print(seconds, tracemalloc.get_traced_memory()[1])
"""
Writer = Callable[[Bools, Singles, Path], object]


def _glest(walls: Bools, heights: Singles, path: Path) -> None:
    header = HEADER.pack(2, 1, *walls.shape, 2, 4, b"", b"", b"", 0, 5, 0) + struct.pack(
        "<2i", 1, 1
    )
    path.write_bytes(header + (heights * 20).tobytes() + bytes(walls.size) + walls.tobytes())


def _tmx(walls: Bools, _: Singles, path: Path) -> None:
    size = f'width="{len(walls)}" height="{len(walls)}"'
    data = base64.b64encode(zlib.compress(walls.astype("<u4").tobytes(), 1)).decode()
    layer = f'<layer name="walls" {size}><data encoding="base64" compression="zlib">{data}</data>'
    path.write_text(f'<map {size} tilewidth="8" tileheight="8">{layer}</layer></map>')


def _tmj(walls: Bools, _: Singles, path: Path) -> None:
    tiles = np.where(walls, b"1,", b"0,").tobytes().decode()[:-1]
    size = {"width": len(walls), "height": len(walls), "tilewidth": 8, "tileheight": 8}
    path.write_text(f'{{"layers": [{{"name": "walls", "data": [{tiles}]}}], {json.dumps(size)[1:]}')


def _npy(_: Bools, heights: Singles, path: Path) -> None:
    with path.open("wb") as file:
        np.save(file, heights)


def _png(pixels: np.ndarray, path: Path) -> None:
    Image.fromarray(pixels).save(path, "PNG", compress_level=1)


WRITERS: dict[str, Writer] = {
    "MovingAI": lambda walls, _, path: path.write_text(format_map(Terrain.walled(walls, Units()))),
    "Glest": _glest,
    "16-bit PNG": lambda _, heights, path: _png((heights * 65535).astype(np.uint16), path),
    ".npy": _npy,
    "floor plan": lambda walls, _, path: _png(~walls, path),
    "ROS": lambda walls, _, path: write_ros(walls, Units(), path),
    "Tiled XML, zlib": _tmx,
    "Tiled JSON, list": _tmj,
    ".terrain": lambda walls, heights, path: path.write_text(
        format_terrain(Terrain(Terrain.walled(walls, Units()).surface, heights))
    ),
}


def _land(side: int) -> tuple[Bools, Singles]:
    wave = np.sin(np.linspace(0, 20, side, dtype=np.float32))
    walls = np.random.default_rng(0).integers(0, 5, (side, side), np.uint8) == 0
    return walls, (np.outer(wave, wave) + 1) / 2


def _load(write: Writer, side: int, path: Path) -> tuple[float, float]:
    """CPU seconds and peak bytes."""
    write(*_land(side), path)
    seconds, peak = subprocess.check_output([sys.executable, "-c", LOAD, path], cwd=ROOT).split()
    return float(seconds), float(peak)


def _refusal(name: str, path: Path) -> Figure:
    """Of a real file one cell too large, by the whole command."""
    WRITERS[name](*_land(MAX_MAP_SIDE_CELLS + 1), path)
    before = sum(os.times()[2:4])
    done = subprocess.run(
        [sys.executable, ROOT / "launcher.py", "map", "info", path], capture_output=True
    )
    seconds = sum(os.times()[2:4]) - before
    met = done.returncode == 2 and seconds < REFUSAL_SECONDS
    return Figure(f"{name}: refusal", f"{seconds:.2f} s", target=f"{REFUSAL_SECONDS:g} s", met=met)


def main() -> None:
    figures = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "map"
        for name, write in WRITERS.items():
            costs = np.array([_load(write, side, path) for side in SIDES])
            growth = costs[2] / costs[1] / (SIDES[2] / SIDES[1]) ** 2
            measured = "; ".join(f"{seconds:.3f} s, {peak / 1e6:.0f} MB" for seconds, peak in costs)
            relative = f"a cell: {growth[0]:.1f}x time, {growth[1]:.1f}x memory"
            met = bool(growth.max() <= MOST_GROWTH)
            figures += [
                Figure(name, measured, relative, f"{MOST_GROWTH:g}x", met),
                _refusal(name, path),
            ]
    report(f"Reading maps of {', '.join(map(str, SIDES))} cells a side, in CPU seconds", figures)


if __name__ == "__main__":
    main()
