"""Tracks at a fixed frame rate, and the way that an agent faces."""

import math

import numpy as np

from sketchpath.exports.run import Run
from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.protocol.errors import BadInput

FPS = 30.0
MOST_ROWS = 500_000_000
ROUNDING = 1e-6  # of a frame, or of a cell
SETTLING_SPEED = 0.02  # in cells a second; a body that settles on its cell does not turn for that


def frame_rate(run: Run) -> float:
    """Refuses a rate at which the file could not be of use."""
    fps = run.settings.fps or FPS
    rows = sum(life.track[-1, 0] - life.track[0, 0] for life in run.all_lives) * fps
    if max(rows, 10 * (run.last_seconds - run.first_seconds) * fps) > MOST_ROWS:
        raise BadInput(f"--fps {fps:g}: that makes {rows:,.0f} rows; lower it, or give --until")
    return fps


def frames_of(track: Floats, fps: float, run: Run) -> Longs:
    """Those in the track's time. An agent that lives to the end has one more, to show its end."""
    first, last = track[[0, -1], 0].tolist()
    lives_on = last >= run.last_seconds
    final = math.ceil(last * fps - ROUNDING) if lives_on else math.floor(last * fps + ROUNDING)
    return np.arange(math.ceil(first * fps - ROUNDING), final + 1)


def positions_at(track: Floats, seconds: Floats) -> Floats:
    return np.column_stack([np.interp(seconds, track[:, 0], axis) for axis in track.T[1:]])


def directions_at(track: Floats, seconds: Floats) -> Floats:
    """(x, y) of the step under way. At rest, of the last step; before any, of the first."""
    steps = np.diff(track[:, 1:3], axis=0)
    least = np.maximum(SETTLING_SPEED * np.diff(track[:, 0]), ROUNDING)
    moves = np.flatnonzero(np.abs(steps).max(axis=1, initial=0) > least)
    if not len(moves):
        return np.tile([1.0, 0.0], (len(seconds), 1))
    latest = np.searchsorted(track[moves, 0], seconds + ROUNDING**2, "right") - 1
    return np.asarray(steps[moves[latest.clip(0)]])
