"""Drawings for formations, and measures of how agents stand."""

import numpy as np

from sketchpath.protocol.arrays import unpack_ints
from tests.support.checks import positions
from tests.support.rig import circle

SELECT = {"t": 0, "select": "all"}


def star(x, y, radius, turn=0.0):
    corners = np.arange(11)
    radii, angles = np.where(corners % 2, 0.42, 1) * radius, corners * np.pi / 5 + turn
    return [np.column_stack([x + radii * np.sin(angles), y - radii * np.cos(angles)]).tolist()]


def ring(x, y, radius):
    return [circle(x, y, radius, 0.97), circle(x, y, 0.55 * radius, 1.05, start=2)]


def disc(x, y, radius):
    return [circle(x, y, radius)]


def letter_h(x, y, size):
    bars = [[(-0.7, -1), (-0.7, 1)], [(0.7, -1), (0.7, 1)], [(-0.68, 0), (0.68, 0)]]
    return [(np.array(bar) * size + (x, y)).tolist() for bar in bars]


def drawn(mode, strokes, t=0, **more):
    return {"t": t, "mode": mode, "strokes": strokes, **more}


def places_of(order):
    return {(x, y) for _, x, y, _ in unpack_ints(order.placement.places, 4).tolist()}


def standing(outcome, seconds, agents=None):
    agents = sorted(outcome.tracks) if agents is None else agents
    seconds = min(seconds, outcome.seconds)
    return np.array([positions(outcome.tracks[agent], [seconds])[0] for agent in agents])


def distortion(shape, points):
    """The mean distance of each agent from its place, were the shape moved and turned to fit."""
    ours, theirs = (each @ (1, 1j) - (each @ (1, 1j)).mean() for each in (shape, points))
    turn = np.angle(np.vdot(ours, theirs))
    return np.abs(ours * np.exp(1j * turn) - theirs).mean(), np.degrees(turn)
