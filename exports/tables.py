"""Rows of positions at a fixed frame rate: CSV, and PedPy's trajectory text."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sketchpath.exports.frames import directions_at, frame_rate, frames_of, positions_at
from sketchpath.exports.progress import tell
from sketchpath.exports.run import Run
from sketchpath.maps.units import METRES, axes_of, in_metres, to_units
from sketchpath.protocol.arrays import Floats
from sketchpath.protocol.errors import JobFailed
from sketchpath.protocol.files import write_atomically
from sketchpath.protocol.values import Units

AGENT, FRAME, SECONDS, X, Y, Z, HEADING = range(7)
ROWS_AT_ONCE = 2**16


def write_csv(run: Run, path: Path) -> None:
    blocks = _blocks(run, run.units, frame_rate(run))
    with write_atomically(path) as file:
        file.write(b"agent,frame,t,x,y,z,heading\n")
        for rows in blocks:
            file.write(_text(b"%d,%d,%.12g,%.12g,%.12g,%.12g,%.6g\n", rows))


def write_pedpy(run: Run, path: Path) -> None:
    units, fps = run.units, frame_rate(run)
    if not run.all_lives:
        raise JobFailed(f"{path}: the run has no agents, and PedPy takes no empty file")
    if units.name != METRES:
        tell("the map is not in metres, so a cell counts as 1 m; --cell-size changes that")
        units = in_metres(units, 1.0)
    with write_atomically(path) as file:
        file.write(f"# Sketchpath\n# framerate: {fps:.12g}\n# id frame x/m y/m z/m\n".encode())
        for rows in _blocks(run, units, fps):
            file.write(_text(b"%d\t%d\t%.12g\t%.12g\t%.12g\n", rows[:, [AGENT, FRAME, X, Y, Z]]))


def _blocks(run: Run, units: Units, fps: float) -> Iterator[Floats]:
    written = -1, -1  # an id that is given out again at once must not have a frame twice
    for life in run.lives("Writing agents"):
        frames = frames_of(life.track, fps, run)
        frames = frames[frames > written[1]] if life.agent == written[0] else frames
        for first in range(0, len(frames), ROWS_AT_ONCE):
            block = frames[first : first + ROWS_AT_ONCE]
            seconds, written = block / fps, (life.agent, block[-1])
            places = to_units(units, positions_at(life.track, seconds))
            east, north = axes_of(units) @ directions_at(life.track, seconds).T
            headings = np.degrees(np.arctan2(north, east)).round(3) % 360
            rows = np.column_stack(
                [np.full(len(block), life.agent), block, seconds, places, headings]
            )
            yield rows.round(6) + 0  # the sum takes the sign off a zero


def _text(row: bytes, rows: Floats) -> bytes:
    return (row * len(rows)) % tuple(rows.ravel().tolist())
